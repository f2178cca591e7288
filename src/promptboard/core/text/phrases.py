"""Find a phrase in a text, whatever its case, width, spacing and way of writing numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from promptboard.core.text.numbers import numbers
from promptboard.core.text.words import HAN, normal

_LETTER = rf"(?:[^\W_{HAN}]|[\u0300-\u036f])"
# Hyphens, emphasis and quotes are left out, like spaces.
_TOKEN = re.compile(
    rf"{_LETTER}++(?:(?<=\d)[.:]\d++|(?<=[nN])['’][tT]\b)*+|[^\s\-－\u2010-\u2013*_`'’‘\"“”\u200b\ufe0f]"
)
_SAME = {"percent": "%"}


class Token(NamedTuple):
    """A word, a Chinese character, a number or a mark, in normal form."""

    start: int
    end: int
    text: str


def tokens(text: str) -> list[Token]:
    """With each number as one token, in plain digits."""
    found: list[Token] = []
    at = 0
    for start, end, value in numbers(text):
        digits = f"{value:f}"
        # Chinese says "percent" before the number.
        lead = len("百分之") if text.endswith("百分之", at, start) else 0
        found += _literal(text, at, start - lead)
        found.append(Token(start - lead, end, digits.rstrip("0").rstrip(".") if "." in digits else digits))
        if lead:
            found.append(Token(end, end, "%"))
        at = end
    return [*found, *_literal(text, at, len(text))]


def places(phrase: str, text: str) -> list[int]:
    """Where the phrase starts in the text, as whole words and whole numbers."""
    if not tokens(phrase):
        return [match.start() for match in re.finditer(re.escape(phrase), text)]
    # A numeral may be a number in the phrase and part of a word in the text: 一次 in 每一次.
    inside = _inside_tokens(text)
    spans = [*_spans(phrase, text, True), *_spans(phrase, text, False)]
    return sorted({start for start, end in spans if start not in inside and end not in inside})


def _literal(text: str, start: int, end: int) -> Iterator[Token]:
    for match in _TOKEN.finditer(text, start, end):
        word = normal(match[0]).replace("’", "'")
        yield Token(*match.span(), _SAME.get(word, word))


@lru_cache(maxsize=4)
def _inside_tokens(text: str) -> set[int]:
    return {at for each in _index(text, True)[0] for at in range(each.start + 1, each.end)}


@lru_cache(maxsize=8)
def _index(text: str, by_value: bool) -> tuple[list[Token], dict[str, list[int]]]:
    found, index = _read(text, by_value), dict[str, list[int]]()
    for at, token in enumerate(found):
        index.setdefault(token.text, []).append(at)
    return found, index


def _read(text: str, by_value: bool) -> list[Token]:
    return tokens(text) if by_value else list(_literal(text, 0, len(text)))


def _spans(phrase: str, text: str, by_value: bool) -> Iterator[tuple[int, int]]:
    wanted, (found, index) = [each.text for each in _read(phrase, by_value)], _index(text, by_value)
    for at in index.get(wanted[0], ()):
        if [each.text for each in found[at : at + len(wanted)]] == wanted:
            yield found[at].start, found[at + len(wanted) - 1].end
