"""Find a phrase in a text, whatever its case, spacing, script, inflection and way of writing values."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from promptboard.core.text.codes import codes
from promptboard.core.text.inflections import forms
from promptboard.core.text.numbers import numbers
from promptboard.core.text.scripts import simplified
from promptboard.core.text.segments import CONTEXT, is_whole
from promptboard.core.text.tokens import literal_tokens, tokens
from promptboard.core.text.values import Kind, Token

Inflect = Callable[[str], frozenset[str]]


class _Index(NamedTuple):
    tokens: list[Token]
    positions: dict[str, list[int]]


def places(phrase: str, text: str, inflect: Inflect = forms) -> list[int]:
    """Where the phrase starts in the text, as whole words and whole values."""
    if not (wanted := tokens(phrase)):
        return [match.start() for match in re.finditer(re.escape(phrase), text)]
    found = set(_literal_places(phrase, text, inflect))
    for start, end in _spans(phrase, wanted, _index(text, by_value=True), inflect):
        # A value has been read whole already.
        if _is_whole(text, start, end, wanted[0].kind is Kind.WORD, wanted[-1].kind is Kind.WORD):
            found.add(start)
    return sorted(found)


def _literal_places(phrase: str, text: str, inflect: Inflect) -> Iterator[int]:
    """It may be part of a value ("June" in "June 15"), or a value only on its own (一次 in 每一次)."""
    wanted = tokens(phrase)
    # Literal tokens have no minus sign.
    if any(each.kind is Kind.NUMBER and each.text[0] == "-" for each in wanted):
        return
    # A value is not found in a longer one: $5 in HK$5, or 3点 in 3点半.
    inside = _inside(text, any(each.kind not in (Kind.WORD, Kind.NUMBER) for each in wanted))
    for start, end in _spans(phrase, literal_tokens(phrase), _index(text, by_value=False), inflect):
        if start not in inside and end not in inside and _is_whole(text, start, end):
            yield start


def has_token(token: Token, text: str) -> bool:
    """Whether the text has this token of a phrase, read by value."""
    return token.text in _index(text, by_value=True).positions


def _is_whole(text: str, start: int, end: int, at_start: bool = True, at_end: bool = True) -> bool:
    text = _simplified(text)
    before = text[max(start - CONTEXT, 0) : start] if at_start else ""
    return is_whole(before, text[start:end], text[end : end + CONTEXT] if at_end else "")


_simplified = lru_cache(maxsize=4)(simplified)


@lru_cache(maxsize=8)
def _inside(text: str, whole_values: bool) -> set[int]:
    """The positions that cut a number, or any value."""
    values = [each for each in tokens(text) if each.kind is not Kind.WORD] if whole_values else numbers(text)
    return {at for each in values for at in range(each.start + 1, each.end)}


@lru_cache(maxsize=8)
def _index(text: str, *, by_value: bool) -> _Index:
    index = _Index(tokens(text) if by_value else literal_tokens(text), {})
    for at, token in enumerate(index.tokens):
        for name in {token.text, *token.also}:
            index.positions.setdefault(name, []).append(at)
    return index


def _spans(
    phrase: str, wanted: Sequence[Token], index: _Index, inflect: Inflect
) -> Iterator[tuple[int, int]]:
    # The words of an address or an id have no other forms.
    fixed = {at for start, end in codes(phrase) for at in range(start, end)}
    choices = [{each.text} if each.start in fixed else inflect(each.text) for each in wanted]
    for first in choices[0] if choices else ():
        for at in index.positions.get(first, ()):
            run = index.tokens[at : at + len(choices)]
            if len(run) == len(choices) and all(
                token.text in names or token.also & names for token, names in zip(run, choices, strict=True)
            ):
                yield run[0].start, run[-1].end
