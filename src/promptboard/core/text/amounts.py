"""Numbers with their currencies and units."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

from promptboard.core.text.numbers import Number, numbers, whole_number
from promptboard.core.text.regexes import lazy
from promptboard.core.text.segments import tag_at
from promptboard.core.text.units import (
    CURRENCIES,
    NAME,
    PREFIX,
    counts_something,
    overlapping,
    unit_at,
    units_named,
)
from promptboard.core.text.values import RANGE, Kind, Token

_DIGIT = r"[\d一二两三四五六七八九]"
# ``numbers`` takes RMB299 and 5kWh for ids, 第三 for a word, and the 千 of 七百千米 for a scale.
_NOT_OF_NUMBER = lazy(
    rf"{PREFIX}(?=\d)|(?<=\d)(?=[A-Za-z]){NAME}|第|零下|百分之"
    r"|(?:(?<=[十百])|(?<=[十百零][一二三四五六七八九]))千(?=[米克瓦])",
    re.ASCII,
)
_BEFORE = lazy(
    rf"(?:(?P<currency>{PREFIX}) ?|(?P<percent>百分之)|(?P<minus>零下|(?<![胜正欺抱担])负|(?i:\bminus )))\Z",
    re.ASCII,
)
_MAX_BEFORE = 8
# $5k and $2bn, which ``numbers`` doesn't read.
_SHORT_SCALE = lazy(rf"{PREFIX} ?(?P<number>\d{{1,9}}(?:\.\d{{1,9}})?)(?P<scale>[kKmMB]|bn)\b", re.ASCII)
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9, "bn": 10**9}
# An amount of time may have no numeral.
_UNSPELLED = lazy(
    r"(?<![\d一二两三四五六七八九十个上下前后])半(?=个?小时|个?钟头|个月|年|天|分钟|斤|公斤|公里)"
    r"|(?i:\b(?:half an?|an?)(?= (?:minute|hour|day|week|month|year|business day|working day)\b))",
    re.ASCII,
)
_AND_A_HALF = lazy(r"个半(?=小时|钟头|月)| and a half")
_HALF_AFTER = lazy(r"(?<=[时天年斤米岁])半")
_CHANGE = lazy(
    rf"(?<=[元块])(?:(?P<tenths>{_DIGIT})(?:[角毛](?:(?P<cents>{_DIGIT})分?)?|(?P<bare>(?<=块[^一两])))"
    rf"|[零0](?P<only_cents>{_DIGIT})分)(?![\d.十百千万])钱?"
)
# These only say that it is money, after a sign that says which: NT$299元.
_GENERIC = frozenset(["元", "圆", "块", "dollar", "dollars"])
_RANGE = lazy(RANGE)
_FEW = 10


@dataclass(frozen=True)
class _Amount:
    start: int
    end: int
    value: Decimal
    units: frozenset[str] = frozenset()
    # 五千米 is 5000 m, and also 5 km.
    in_thousands: str = ""


def amounts(text: str) -> Iterator[Token]:
    """Each number, and then its unit, wherever that is written. Both tokens span the whole amount.

    The text has simplified characters and narrow digits.
    """
    found: list[_Amount] = []
    for number in _numbers(text):
        if not found or number.start >= found[-1].end:
            found.append(_amount(text, number, found[-1].end if found else 0))
    for at in range(1, len(found)):
        # 3-5天, 3天到5天 and $3-5 all get their unit once, at the end.
        low, high = found[at - 1 : at + 1]
        is_shared = high.units == low.units or (not high.units and text[low.end - 1].isdigit())
        if low.units and is_shared and _RANGE.fullmatch(text, low.end, high.start):
            found[at - 1 : at + 1] = replace(low, units=frozenset()), replace(high, units=low.units)
    for amount in found:
        yield from _tokens(amount)


def _numbers(text: str) -> list[Number]:
    found = [
        Number(
            each.start("number"), each.end(), Decimal(each["number"]) * _SHORT_SCALES[each["scale"].lower()]
        )
        for each in _SHORT_SCALE.finditer(text)
    ]
    found += numbers(_NOT_OF_NUMBER.sub(lambda match: "|" * len(match[0]), text))
    for each in _UNSPELLED.finditer(text):
        found.append(Number(*each.span(), Decimal(1 if each[0].lower() in ("a", "an") else "0.5")))
    return sorted(found, key=lambda each: (each.start, -each.end))


def _amount(text: str, number: Number, free_from: int) -> _Amount:
    start, end, value = number
    units = frozenset[str]()
    if before := _BEFORE.search(text, max(start - _MAX_BEFORE, free_from), start):
        start = before.start()
        if before["minus"]:
            value = -value
        else:
            units = units_named(before["currency"] or "%")
    if half := _AND_A_HALF.match(text, end):
        end, value = half.end(), value + Decimal("0.5")
        if text.startswith("月", end):
            return _Amount(start, end + 1, value, units_named("个月"))
    if not (unit := unit_at(text, end)) or _is_other_word(text, number, unit):
        return _Amount(start, end, value, units)
    named = units_named(unit[1])
    if units and not (units <= CURRENCIES and named & CURRENCIES):
        return _Amount(start, end, value, units)
    units, end = units & named or (units if units and unit[1] in _GENERIC else named), unit.end()
    if _HALF_AFTER.match(text, end):
        end, value = end + 1, value + Decimal("0.5")
    elif (change := _CHANGE.match(text, end)) and not (
        change["bare"] is not None and counts_something(text, change.end())
    ):
        tenths, cents = (
            whole_number(each or "0") or 0
            for each in (change["tenths"], change["cents"] or change["only_cents"])
        )
        end, value = change.end(), value + Decimal(tenths * 10 + cents) / 100
    thousands = unit[1] in ("米", "克", "瓦") and text[number.end - 1] == "千"
    return _Amount(start, end, value, units, min(units_named(f"千{unit[1]}")) if thousands else "")


def _is_other_word(text: str, number: Number, unit: re.Match[str]) -> bool:
    """一块 is also "together", 一度 "once", 3块蛋糕 three pieces of cake, and 第二天 is not two days."""
    if text.endswith("第", 0, number.start):
        return True
    if text[number.start : unit.end()] in ("一块", "一度"):
        return not _CHANGE.match(text, unit.end())
    is_few = number.value <= _FEW and number.value == int(number.value)
    return unit[1] == "块" and is_few and tag_at(text, unit.end()).startswith("n")


def _tokens(amount: _Amount) -> Iterator[Token]:
    digits = _digits(amount.value)
    other_number, other_unit = set[str](), set[str]()
    if amount.in_thousands:
        fewer = _digits(amount.value / 1000)
        other_number, other_unit = {fewer}, {f"{fewer} {amount.in_thousands}"}
    yield Token(amount.start, amount.end, digits, Kind.NUMBER, frozenset(other_number))
    if amount.units:
        # With the number in it, a unit can't be matched by that of another amount.
        also = {f"{digits} {'|'.join(sorted(each))}" for each in overlapping(amount.units)} | other_unit
        name = f"{digits} {'|'.join(sorted(amount.units))}"
        yield Token(amount.start, amount.end, name, Kind.UNIT, frozenset(also))


def _digits(value: Decimal) -> str:
    digits = f"{value:f}"
    return digits.rstrip("0").rstrip(".") if "." in digits else digits
