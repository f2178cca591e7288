"""Find a phrase in a text, whatever its case, spacing, script, inflection and way of writing values."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from promptboard.core.text.codes import codes
from promptboard.core.text.derived import derived_places
from promptboard.core.text.inflections import forms, lemma
from promptboard.core.text.numbers import NARROW, numbers
from promptboard.core.text.regexes import lazy
from promptboard.core.text.scripts import simplified
from promptboard.core.text.segments import CONTEXT, is_whole
from promptboard.core.text.tokens import literal_tokens, tokens
from promptboard.core.text.values import Kind, Token
from promptboard.core.text.wholes import has_versions, is_part, joints
from promptboard.core.text.words import STOPWORDS

Inflect = Callable[[str], frozenset[str]]

_ACRONYM = lazy(r"\b(?<![-#])[A-Z]{2,3}\b(?![-$]| ?\d)", re.ASCII)
_SMALL_UNIT = lazy(r"\d[gm]\b", re.ASCII)
_NUMERAL = "[一二三四五六七八九十]"
# Numbers that ``numbers`` reads in pieces, or not at all: 1/2, 三分之一, 1亿5000万 and 八五折.
_IN_PIECES = lazy(
    rf"(?<![\d/])\d\d?/\d\d?(?![\d/])|{_NUMERAL}分之{_NUMERAL}|\d[千万亿萬億]\d|{_NUMERAL}{{2}}(?=折)"
)


class _Index(NamedTuple):
    tokens: list[Token]
    positions: dict[str, list[int]]


def places(phrase: str, text: str, inflect: Inflect = forms, *, lenient: bool = False) -> list[int]:
    """Where the phrase starts in the text, as whole words and whole values.

    With ``lenient``, for a phrase that must not be there, it may also be part of something longer.
    """
    if not (wanted := tokens(phrase)):
        return [match.start() for match in re.finditer(re.escape(phrase), text)]
    spans = set(_literal_spans(phrase, text, inflect, lenient))
    for start, end in _spans(phrase, wanted, _index(text, by_value=True), inflect, lenient):
        # A value has been read whole already.
        if _is_whole(text, start, end, lenient, wanted[0].kind is Kind.WORD, wanted[-1].kind is Kind.WORD):
            spans.add((start, end))
    found = {
        start
        for start, end in spans
        if keeps_spelling(phrase, text[start:end]) and (lenient or not is_part(phrase, text, start, end))
    }
    return sorted(found.union(derived_places(phrase, text)) if lenient else found)


def keeps_spelling(phrase: str, found: str) -> bool:
    """Whether it has the phrase's versions, and the letter case that tells US from "us" and 5g from 5G."""
    found = found.translate(NARROW)
    words = [
        each for each in _acronyms(phrase) if each.lower() in STOPWORDS or lemma(each.lower()) != each.lower()
    ]
    is_other_unit = any(each.upper() in found for each in _SMALL_UNIT.findall(phrase))
    return all(each in found for each in words) and not is_other_unit and has_versions(phrase, found)


def _acronyms(phrase: str) -> list[str]:
    # Every word of CONTACT US is in capitals, so that says nothing of one.
    return [] if phrase.isupper() and re.search("[A-Z] [A-Z]", phrase) else _ACRONYM.findall(phrase)


def _literal_spans(phrase: str, text: str, inflect: Inflect, lenient: bool) -> Iterator[tuple[int, int]]:
    """It may be part of a value ("June" in "June 15"), or a value only on its own (一次 in 每一次)."""
    wanted = tokens(phrase)
    # Literal tokens have no minus sign.
    if any(each.kind is Kind.NUMBER and each.text[0] == "-" for each in wanted):
        return
    # A value is not found in a longer one: $5 in HK$5, or 3点 in 3点半.
    inside = _inside(text, not lenient and any(each.kind not in (Kind.WORD, Kind.NUMBER) for each in wanted))
    for start, end in _spans(phrase, literal_tokens(phrase), _index(text, by_value=False), inflect, lenient):
        if start not in inside and end not in inside and _is_whole(text, start, end, lenient):
            yield start, end


def has_token(token: Token, phrase: str, text: str) -> bool:
    """Whether the text has this token of the phrase by value, as part of a longer value only if it is one."""
    index = _index(text, by_value=True)
    found = (index.tokens[at] for at in index.positions.get(token.text, ()))
    is_joined = not joints(phrase).isdisjoint((token.start, token.end))
    return any(is_joined or joints(text).isdisjoint((each.start, each.end)) for each in found)


def _is_whole(
    text: str, start: int, end: int, lenient: bool, at_start: bool = True, at_end: bool = True
) -> bool:
    text = _simplified(text)
    before = text[max(start - CONTEXT, 0) : start] if at_start else ""
    return is_whole(before, text[start:end], text[end : end + CONTEXT] if at_end else "", lenient=lenient)


_simplified = lru_cache(maxsize=4)(simplified)


@lru_cache(maxsize=8)
def _inside(text: str, whole_values: bool) -> set[int]:
    """The positions that cut a number, or any value."""
    values = [each for each in tokens(text) if each.kind is not Kind.WORD] if whole_values else numbers(text)
    spans = [*((each.start, each.end) for each in values), *(e.span() for e in _IN_PIECES.finditer(text))]
    return {at for start, end in spans for at in range(start + 1, end)}


@lru_cache(maxsize=8)
def _index(text: str, *, by_value: bool) -> _Index:
    index = _Index(tokens(text) if by_value else literal_tokens(text), {})
    for at, token in enumerate(index.tokens):
        for name in {token.text, *token.also}:
            index.positions.setdefault(name, []).append(at)
    return index


def _spans(
    phrase: str, wanted: Sequence[Token], index: _Index, inflect: Inflect, lenient: bool
) -> Iterator[tuple[int, int]]:
    # The words of an address or an id have no other forms, and an acronym has only its plural.
    fixed = {at for start, end in codes(phrase) for at in range(start, end)}
    acronyms = _acronyms(phrase)
    choices: list[frozenset[str]] = []
    for each in wanted:
        if lenient and each.kind is Kind.UNIT:
            choices.append(frozenset([each.text, f"from {each.text}"]))
        elif each.start in fixed:
            choices.append(frozenset([each.text]))
        elif phrase[each.start : each.end] in acronyms:
            choices.append(frozenset([each.text, f"{each.text}s"]))
        else:
            choices.append(inflect(each.text))
    for first in choices[0] if choices else ():
        for at in index.positions.get(first, ()):
            if last := _last_of_run(choices, index.tokens, at):
                yield index.tokens[at].start, last.end


def _last_of_run(choices: Sequence[frozenset[str]], found: Sequence[Token], at: int) -> Token | None:
    for names in choices:
        # 满300减50 leaves out the 元 of 满300元减50元.
        if at < len(found) and "CNY" in found[at].text and not any(map(str.isascii, names)):
            at += 1
        if at >= len(found) or not (found[at].text in names or found[at].also & names):
            return None
        at += 1
    return found[at - 1]
