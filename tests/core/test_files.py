"""Encodings of the files that users write."""

from pathlib import Path

import pytest

from promptboard.core.files import encoding_of, read_text, replace_file


@pytest.mark.parametrize(
    ("text", "saved_as", "named"),
    [
        ("€5", "utf-8", "cp1252"),
        ("你好", "utf-8", "gbk"),
        ("你好", "utf-16", "gbk"),
        ("你好", "gbk", "gbk"),
        ("It’s £5", "cp1252", "cp1252"),
        ("Hello", "utf-16-le", "utf-16-le"),
    ],
)
def test_an_encoding_named_for_several_files_applies_to_those_that_need_it(tmp_path, text, saved_as, named):
    (path := tmp_path / "a.md").write_text(text, saved_as)
    assert read_text(path, "file", encoding_of(path, "file", named)) == text


def test_an_encoding_named_for_one_file_is_used_even_if_the_file_is_valid_utf8(tmp_path):
    (path := tmp_path / "a.md").write_text("女", "gbk")
    assert read_text(path, "file", "gbk") == "女"


def test_replacing_a_file_keeps_its_mode_and_the_link_to_it():
    (real := Path("real")).write_text("old")
    real.chmod(0o640)
    (link := Path("link")).symlink_to(real)
    replace_file(link, b"new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o640)
    assert sorted(Path().iterdir()) == [link, real]
