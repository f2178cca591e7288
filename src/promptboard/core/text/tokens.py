"""A text as words, Chinese characters, marks and values."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from promptboard.core.text.amounts import amounts
from promptboard.core.text.dates import dates, times
from promptboard.core.text.numbers import NARROW
from promptboard.core.text.regexes import lazy
from promptboard.core.text.scripts import simplified
from promptboard.core.text.values import RANGE, Kind, Token
from promptboard.core.text.words import HAN, normal

_LETTER = rf"(?:[^\W_{HAN}]|[\u0300-\u036f])"
# Hyphens, emphasis and quotes are left out, like spaces.
_TOKEN = lazy(
    rf"{_LETTER}++(?:(?<=\d)[.:]\d++|(?<=[nN])['’][tT]\b)*+|[^\s\-－\u2010-\u2013*_`'’‘\"“”\u200b\ufe0f]"
)
# Taiwan writes 到帳 and 看著, which OpenCC leaves as 到帐 and 看著.
_SAME = {"percent": "%", "帐": "账", "著": "着"}
_NARROW = NARROW | str.maketrans("￥￡￦：\u00a0\u202f", "¥£₩:  ")
_PHONE = lazy(
    r"(?<![\w.#])(?<!\w-)(?:(?:\(\d{3,4}\) ?|\d{3,4}[- ])\d{3,4}[- ]\d{3,4}|0\d{2,3}[- ]\d{7,8})"
    r"(?![\w%]|[-.]\d)",
    re.ASCII,
)
_RANGE = lazy(RANGE)


@lru_cache(maxsize=256)
def _short_tokens(text: str) -> list[Token]:
    return _read(text)


@lru_cache(maxsize=4)
def _long_tokens(text: str) -> list[Token]:
    return _read(text)


def tokens(text: str) -> list[Token]:
    """With each number, unit, date, time and phone number as one token, however it is written."""
    # Many short phrases are looked for in one long text, and must not push it out of the cache.
    return _short_tokens(text) if len(text) < 100 else _long_tokens(text)


def literal_tokens(text: str) -> list[Token]:
    """With nothing read as a value."""
    return list(_literal(simplified(text), 0, len(text)))


def _read(text: str) -> list[Token]:
    text = simplified(text)
    narrow = text.translate(_NARROW)
    found: list[Token] = []
    at = 0
    for value in _values(narrow):
        # A range is its two ends, whatever joins them.
        if at < value.start and not (found and _RANGE.fullmatch(narrow, at, value.start)):
            found += _literal(text, at, value.start)
        found.append(value)
        at = value.end
    return [*found, *_literal(text, at, len(text))]


def _values(text: str) -> list[Token]:
    phones = (Token(*each.span(), re.sub(r"\D", "", each[0]), Kind.PHONE) for each in _PHONE.finditer(text))
    found: list[Token] = []
    for each in sorted([*dates(text), *times(text), *phones], key=lambda each: (each.start, -each.end)):
        if not found or each.start >= found[-1].end:
            found.append(each)
    rest = list(text)
    for each in found:
        rest[each.start : each.end] = "|" * (each.end - each.start)
    return sorted([*found, *amounts("".join(rest))], key=lambda each: each.start)


def _literal(text: str, start: int, end: int) -> Iterator[Token]:
    for match in _TOKEN.finditer(text, start, end):
        word = normal(match[0]).replace("’", "'")
        yield Token(*match.span(), _SAME.get(word, word))
