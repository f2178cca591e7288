"""Whether a phrase's words are only part of something else in a text: 3天 in 1-3天, SF1029 in SF1029-2."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from promptboard.core.text.codes import codes
from promptboard.core.text.numbers import NARROW
from promptboard.core.text.regexes import lazy
from promptboard.core.text.scripts import simplified
from promptboard.core.text.tokens import tokens
from promptboard.core.text.units import CURRENCIES, unit_at, units_named
from promptboard.core.text.values import RANGE, Kind

# For a unit: the next smaller one, and how many of that it has.
_PARTS = {
    "year": ("month", 12),
    "week": ("day", 7),
    "day": ("hour", 24),
    "hour": ("minute", 60),
    "minute": ("second", 60),
    "foot": ("inch", 12),
    "lb": ("oz", 16),
}
_PERIODS = frozenset(["day", "workday", "week", "month", "year"])
_RANGE, _AND, _PER = lazy(RANGE), lazy("(?: and)? ?|[零又]"), lazy("/| per(?= )")
_FROM = lazy(r"(?:\b[Ff]rom |[从由] ?)\Z", re.ASCII)
_ROUGH = lazy("[几数](?=[十百千万])")
_LUNAR = lazy(r"(?:[农阴旧]历的? ?|\b[Ll]unar )\Z", re.ASCII)
_NEGATIVE_PREFIX = lazy(r"\b(?:non[- \u2010\u2011]|un-)\Z", re.IGNORECASE | re.ASCII)
_VERSION = lazy(r"(?:\b[a-z]{0,5}[A-Z][A-Za-z]{0,30}+|\bversion|版本) ?(\d{1,4}\.\d{1,4})(?!\d)", re.ASCII)
# What makes an address or an id a different one, before it and after it. A subdomain doesn't.
_LONGER = {
    "email": (lazy(r"\w[-_.+]\Z", re.ASCII), lazy(r"[-.][a-z\d]")),
    "site": (lazy(r"\w[-_]\Z", re.ASCII), lazy(r"[-.][a-z\d]")),
    "id": (lazy(r"[A-Z\d][-_]\Z", re.ASCII), lazy(r"[-_.]\d|[-_][A-Z]+(?![a-z])", re.ASCII)),
}
_LOOK_BACK = 8


class _Amount(NamedTuple):
    start: int
    end: int
    value: Decimal
    units: frozenset[str]


def is_part(phrase: str, text: str, start: int, end: int) -> bool:
    """Whether ``text[start:end]``, which has the phrase's words and values, is part of something else."""
    wanted, plain = tokens(phrase), _plain(text)
    back = max(start - _LOOK_BACK, 0)
    if wanted[0].kind is not Kind.WORD and start in joints(text):
        return True
    if wanted[-1].kind is not Kind.WORD and end in joints(text):
        return True
    # 第3天 is one day, and not three.
    if any(each.kind is Kind.UNIT for each in wanted[:2]) and plain.endswith("第", 0, start):
        return True
    # 八月十五, with no digit and no 日, is how a lunar date is written.
    if wanted[0].kind is Kind.DATE and re.search(r"\d|[日号]", phrase) and _LUNAR.search(plain, back, start):
        return True
    for first, last in codes(phrase):
        if code := _kind_of_code(phrase[first:last]):
            before, after = _LONGER[code]
            if first <= wanted[0].start and before.search(plain, back, start):
                return True
            if last >= wanted[-1].end and after.match(plain, end):
                return True
    return bool(_NEGATIVE_PREFIX.search(plain, back, start))


def has_versions(phrase: str, text: str) -> bool:
    """A decimal after a name is a version, and so is compared as written: Python 3.10 is not Python 3.1."""
    phrase = phrase.translate(NARROW)
    with_unit = {each.end for each in tokens(phrase) if each.kind is Kind.UNIT}
    return all(
        re.search(rf"(?<!\d){re.escape(each[1])}(?!\d)", text.translate(NARROW))
        for each in _VERSION.finditer(phrase)
        if each.end() not in with_unit and not unit_at(phrase, each.end())
    )


@lru_cache(maxsize=8)
def joints(text: str) -> frozenset[int]:
    """Where an amount goes on: into a range, a smaller unit, a rate or a rough count."""
    plain, found = _plain(text), list(_amounts(text))
    at = {each.end() for each in _ROUGH.finditer(plain)}
    for one, other in pairwise(found):
        if _is_range(one, other, plain) or _is_sum(one, other, plain):
            at |= {one.end, other.start}
    return frozenset(at | {each.end for each in found if _is_rate(each, plain)})


@lru_cache(maxsize=4)
def _plain(text: str) -> str:
    return simplified(text).translate(NARROW)


def _kind_of_code(code: str) -> str:
    if "@" in code:
        return "email"
    if re.search(r"\.[A-Za-z]", code):
        return "site"
    return "id" if re.match("[#A-Za-z]", code) and tokens(code)[-1].kind is Kind.WORD else ""


def _amounts(text: str) -> Iterator[_Amount]:
    found = tokens(text)
    for number, unit in zip(found, [*found[1:], None], strict=False):
        if number.kind is Kind.NUMBER:
            names = unit.text.rpartition(" ")[2].split("|") if unit and unit.kind is Kind.UNIT else []
            yield _Amount(number.start, number.end, Decimal(number.text), frozenset(names))


def _is_range(low: _Amount, high: _Amount, text: str) -> bool:
    if not (
        low.units & high.units and low.value < high.value and _RANGE.fullmatch(text, low.end, high.start)
    ):
        return False
    # "From $100 to $200" may be a change, which says both amounts.
    has_own_unit = not text[low.start : low.end].isdecimal()
    return not (has_own_unit and _FROM.search(text, max(low.start - _LOOK_BACK, 0), low.start))


def _is_sum(large: _Amount, small: _Amount, text: str) -> bool:
    """1小时30分钟 is one amount, but 7天24小时 is two."""
    units = small.units or ({"minute"} if text.startswith("分", small.end) else set())
    parts = (_PARTS[each] for each in large.units if each in _PARTS)
    fits = any(unit in units and small.value < count for unit, count in parts)
    return fits and bool(_AND.fullmatch(text, large.end, small.start))


def _is_rate(amount: _Amount, text: str) -> bool:
    """5 mg/kg is not 5 mg. A price for each item, or a dose for each day, is still that amount."""
    if not amount.units or amount.units & CURRENCIES or not (per := _PER.match(text, amount.end)):
        return False
    unit = unit_at(text, per.end())
    return unit is not None and not units_named(unit[1]) & _PERIODS
