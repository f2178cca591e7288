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
from promptboard.core.text.values import Kind, Token
from promptboard.core.text.words import HAN, without_numbering

# As often as not, these are an article: 提供一个方案, "offer one solution", "have a day off".
_ARTICLES = frozenset(["一", "one"])
_ARTICLE = re.compile(r"an? ", re.IGNORECASE)
# jieba's parts of speech for numerals, measure words and times.
_COUNTING = frozenset(["m", "mq", "q", "t"])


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
    covered |= {each.end for each in parts.values if phrase[each.end : each.end + 1] in MEASURE_WORDS}
    rest = [each for each in tokens(phrase) if each.start not in covered and each.text[-1].isalnum()]
    return bool(spans) and not rest


def has_values(phrase: str, text: str) -> bool:
    """Whether the text has every number, amount, date, time, id and address of the phrase, by value."""
    phrase = simplified(without_numbering(phrase.strip()))
    parts = _parts(phrase)
    return all(places(phrase[start:end], text) for start, end in parts.codes) and all(
        # A number may be written as part of something else, as in #12345.
        has_token(each, text) or (each.kind is Kind.NUMBER and places(each.text, text))
        for each in parts.values
    )


def _parts(phrase: str) -> _Parts:
    values = [each for each in tokens(phrase) if each.kind is not Kind.WORD]
    words = {each.start for each in tokens(phrase) if each.kind is Kind.WORD and each.text[-1].isalnum()}
    read = {at for each in values for at in range(each.start, each.end)}
    # "700km" and "30-day-trial" look like ids, but their digits have been read.
    own_codes = [
        (start, end)
        for start, end in codes(phrase)
        if any(phrase[at].isdigit() and at not in read for at in range(start, end))
        or (re.search(r"@|\.[a-z]", phrase[start:end], re.IGNORECASE) and words & set(range(start, end)))
    ]
    in_codes = {at for start, end in own_codes for at in range(start, end)}
    with_unit = {each.start for each in values if each.kind is Kind.UNIT}
    return _Parts(
        [
            each
            for each in values
            if each.start not in in_codes and _is_meant(phrase, each, each.start in with_unit)
        ],
        own_codes,
    )


def _is_meant(phrase: str, value: Token, has_unit: bool) -> bool:
    """Whether it counts something, and is not an article or part of a word (五星级, 七夕)."""
    written = phrase[value.start : value.end]
    if written == phrase:
        return True
    if _ARTICLE.match(written):
        return False
    if has_unit or value.kind is not Kind.NUMBER:
        return True
    if written.lower() in _ARTICLES:
        return False
    if not re.match(f"[{HAN}]", written):
        return True
    word = next(each for each in segments(phrase) if each.start <= value.start < each.end)
    return word.tag in _COUNTING or (word.start == value.start and word.end <= value.end)
