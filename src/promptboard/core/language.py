"""Which language the reader has: the one that a browser asks for, or else the one of the process."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import IO, NamedTuple

VARIABLE = "PROMPTBOARD_LANG"
ENGLISH = "en"


class Language(NamedTuple):
    """``tag`` is for HTML and HTTP. A stream that can encode the ``sample`` can show the language."""

    tag: str
    sample: str


LANGUAGES = {ENGLISH: Language("en", ""), "zh": Language("zh-Hans", "简体中文，这没错。")}
# Windows spells a language out. The C locale asks for messages as they were written.
_ALIASES = {"chinese": "zh", "english": ENGLISH, "c": ENGLISH, "posix": ENGLISH}
_LOCALE_VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
_QUALITY = re.compile(r"\s*q\s*=\s*(0(?:\.\d*)?|1(?:\.0*)?)\s*", re.IGNORECASE)
_chosen: ContextVar[str | None] = ContextVar("language", default=None)


def current_language() -> str:
    """A key of ``LANGUAGES``."""
    return _chosen.get() or supported_language(os.environ.get(VARIABLE, "")) or _locale_language()


@contextmanager
def use_language(language: str | None) -> Iterator[None]:
    """For one request among others. None leaves the language to the process."""
    token = _chosen.set(language)
    try:
        yield
    finally:
        _chosen.reset(token)


def supported_language(name: str) -> str | None:
    """The language of a locale or a tag, such as zh_CN.UTF-8 or zh-Hans, if there are messages in it."""
    first = re.split(r"[-_.@ (]", name.strip().lower())[0]
    return first if first in LANGUAGES else _ALIASES.get(first)


def unsupported_setting() -> str:
    """The value of PROMPTBOARD_LANG, if it is ignored."""
    value = os.environ.get(VARIABLE, "").strip()
    return "" if supported_language(value) else value


def browser_language(accept_language: str) -> str | None:
    """The supported language that the header likes best. Of equals, the first."""
    best, best_quality = None, 0.0
    for item in accept_language.split(","):
        tag, has_quality, parameter = item.partition(";")
        found = _QUALITY.fullmatch(parameter)
        quality = float(found[1]) if found else 0.0 if has_quality else 1.0
        if quality > best_quality and (language := supported_language(tag)):
            best, best_quality = language, quality
    return best


def stream_language(stream: IO[str]) -> str:
    """English for a stream such as an ASCII pipe, on which the reader's language would be all escapes."""
    language = current_language()
    try:
        LANGUAGES[language].sample.encode(getattr(stream, "encoding", None) or "utf-8")
    except (UnicodeError, LookupError):
        return ENGLISH
    return language


def _locale_language() -> str:
    """As in gettext, the first variable that is set decides, and may list several languages."""
    names = next(filter(None, map(os.environ.get, _LOCALE_VARIABLES)), None) or _windows_locale()
    return next(filter(None, map(supported_language, names.split(":"))), ENGLISH)


def _windows_locale() -> str:
    """Windows sets none of the variables."""
    if sys.platform == "win32":
        import ctypes
        import locale

        return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    return ""
