"""Which language a process, a browser and a terminal get."""

import io
import sys
from types import SimpleNamespace

import pytest

from promptboard.core.language import browser_language, current_language, stream_language


@pytest.fixture
def environment(monkeypatch):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(name, raising=False)
    return monkeypatch


@pytest.mark.parametrize(
    ("variables", "language"),
    [
        *((f"PROMPTBOARD_LANG={each} LANG=en_US", "zh") for each in ("zh", "ZH", "zh_CN.UTF-8", "zh-Hans")),
        ("PROMPTBOARD_LANG=en LANGUAGE=zh_CN", "en"),
        ("PROMPTBOARD_LANG=fr LANG=zh_CN", "zh"),
        ("PROMPTBOARD_LANG= LC_ALL= LANG=zh_TW.Big5", "zh"),
        ("LANGUAGE=fr:zh_CN:en LC_ALL=en_US", "zh"),
        ("LANGUAGE=en:zh LANG=zh_CN", "en"),
        ("LC_ALL=C LC_MESSAGES=zh_CN", "en"),
        ("LC_MESSAGES=de_DE LANG=zh_CN", "en"),
        ("LANG=zha", "en"),
    ],
)
def test_the_variable_wins_and_then_the_locale_counts_in_gettexts_order(environment, variables, language):
    for each in variables.split():
        environment.setenv(*each.split("="))
    assert current_language() == language


def test_windows_gives_its_display_language(environment):
    kernel = SimpleNamespace(GetUserDefaultUILanguage=lambda: 0x0804)
    environment.setattr("ctypes.windll", SimpleNamespace(kernel32=kernel), raising=False)
    with environment.context() as patch:
        patch.setattr(sys, "platform", "win32")
        assert current_language() == "zh"


@pytest.mark.parametrize(
    ("header", "language"),
    [
        ("zh-CN,zh;q=0.9,en;q=0.8", "zh"),
        ("en-US,en;q=0.9,zh;q=0.8", "en"),
        ("fr, en;q=0.3, ZH-hant ; Q=0.7", "zh"),
        ("en,zh", "en"),
        ("zh;q=0,en;q=0.1", "en"),
        *((each, None) for each in ("", "*", "fr,de;q=0.5", "zh;q=0", "zh;q=nan", "zh;q=2", ";,;q=")),
    ],
)
def test_a_browser_gets_the_supported_language_that_it_likes_best(header, language):
    assert browser_language(header) == language


@pytest.mark.parametrize(("encoding", "language"), [("gbk", "zh"), ("ascii", "en"), ("cp1252", "en")])
def test_a_stream_that_cannot_show_chinese_gets_english(chinese, encoding, language):
    assert stream_language(io.TextIOWrapper(io.BytesIO(), encoding)) == language


def test_an_unsupported_language_is_reported_and_changes_no_exit_code(cli, monkeypatch):
    monkeypatch.setenv("PROMPTBOARD_LANG", "klingon")
    done = cli("health")
    assert done.returncode == 3  # There are no traces.
    assert 'PROMPTBOARD_LANG is "klingon", which is not a supported language' in done.stderr
