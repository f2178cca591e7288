"""Encodings of the files that users write."""

import pytest

from promptboard.core.files import encoding_of, read_text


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
