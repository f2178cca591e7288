"""The parts of a phrase that have one right value, which rules decide better than a judge."""

from __future__ import annotations

import re
from typing import NamedTuple

from promptboard.core.text.codes import codes
from promptboard.core.text.phrases import has_token, places
from promptboard.core.text.scripts import simplified
from promptboard.core.text.segments import segments
from promptboard.core.text.tokens import tokens
from promptboard.core.text.units import MEASURE_WORDS
from promptboard.core.text.values import RANGE, Kind, Token
from promptboard.core.text.wholes import has_versions
from promptboard.core.text.words import HAN, without_numbering

# With no unit, these seldom count: 提供一个方案, 二次确认, "offer one solution".
_ARTICLES = frozenset(["一", "二", "one"])
_CHINESE = re.compile(f"[{HAN}]")
_REST_OF_RANGE = re.compile(rf"{RANGE}[\d一二两三四五六七八九十]")
# A term with one digit, such as B2B, 5G or MP3, has other wordings. Gate B2 doesn't.
_TERM = re.compile(r"[A-Za-z]*\d[A-Za-z]+|[A-Za-z]{2,}\d")
_AFTER_NUMBER = MEASURE_WORDS | {"日", "号"}


class _Parts(NamedTuple):
    values: list[Token]
    codes: list[tuple[int, int]]


def is_exact(phrase: str) -> bool:
    """Whether it is only numbers, amounts, dates, times, ids, phone numbers or addresses."""
    phrase = simplified(phrase.strip())
    parts = _parts(phrase)
    spans = [*parts.codes, *((each.start, each.end) for each in parts.values)]
    covered = {at for start, end in spans for at in range(start, end)}
    # The measure word of 3件 belongs to the amount.
    covered |= {each.end for each in parts.values if phrase[each.end : each.end + 1] in _AFTER_NUMBER}
    rest = [each for each in tokens(phrase) if each.start not in covered and each.text[-1].isalnum()]
    return bool(spans) and not rest


def has_values(phrase: str, text: str) -> bool:
    """Whether the text has every number, amount, date, time, id and address of the phrase, by value."""
    phrase = simplified(without_numbering(phrase.strip()))
    parts = _parts(phrase)
    has_codes = all(places(phrase[start:end], text) for start, end in parts.codes)
    return (
        has_codes
        and has_versions(phrase, text)
        and all(
            # A number may be written as part of something else, as in #12345.
            has_token(each, phrase, text) or (each.kind is Kind.NUMBER and places(each.text, text))
            for each in parts.values
        )
    )


def _parts(phrase: str) -> _Parts:
    values = [each for each in tokens(phrase) if each.kind is not Kind.WORD]
    read = {at for each in values for at in range(each.start, each.end)}
    spans = [span for span in codes(phrase) if _is_code(phrase, *span, read)]
    in_codes = {at for start, end in spans for at in range(start, end)}
    own_codes = [span for span in spans if not _TERM.fullmatch(phrase, *span)]
    with_unit = {each.start for each in values if each.kind is Kind.UNIT}
    return _Parts(
        [
            each
            for each in values
            if each.start not in in_codes and _is_meant(phrase, each, each.start in with_unit)
        ],
        own_codes,
    )


def _is_code(phrase: str, start: int, end: int, read: set[int]) -> bool:
    """The digits of "700km" and "30-day-trial" are values, so those are not ids."""
    unread = "".join(phrase[at] for at in range(start, end) if at not in read)
    # One that ends inside a word of the phrase could never be found.
    return bool(re.search(r"[\d@]|\.[A-Za-z]|^[A-Za-z]+$", unread) and places(phrase[start:end], phrase))


def _is_meant(phrase: str, value: Token, has_unit: bool) -> bool:
    """Whether it counts something, and is not an article or part of a word (七夕, two-factor)."""
    written = phrase[value.start : value.end]
    if written == phrase or value.kind not in (Kind.NUMBER, Kind.UNIT):
        return True
    if has_unit or _REST_OF_RANGE.match(phrase, value.end):
        return not written.lower().startswith(("a ", "an "))
    if written.lower() in _ARTICLES or (written.isalpha() and phrase.startswith("-", value.end)):
        return False
    if not _CHINESE.match(written) or phrase[value.end : value.end + 1] in _AFTER_NUMBER:
        return True
    word = next(each for each in segments(phrase) if each.start <= value.start < each.end)
    return len(written) > 1 and word.start == value.start
