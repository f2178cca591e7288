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
    rf"(?:(?P<sign>(?<![\w%)-])-)?(?P<currency>{PREFIX}) ?(?:[$¥£] ?)?|(?P<percent>百分之?)"
    r"|(?P<minus>零下|(?<![胜正欺抱担])负|(?i:\bminus )))\Z",
    re.ASCII,
)
_MAX_BEFORE = 8
# $5k and $2bn, which ``numbers`` doesn't read.
_SHORT_SCALE = lazy(rf"{PREFIX} ?(?P<number>\d{{1,9}}(?:\.\d{{1,9}})?)(?P<scale>[kKmMB]|bn)\b", re.ASCII)
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9, "bn": 10**9}
_MIXED_SCALES = {"千": 10**3, "万": 10**4, "亿": 10**8}
# An amount of time may have no numeral.
_UNSPELLED = lazy(
    r"(?<![\d一二两三四五六七八九十个上下前后])半(?=个?小时|个?钟头|个月|年|天|分钟|斤|公斤|公里)"
    r"|(?i:\b(?:half an?|an?)(?= (?:minute|hour|day|week|month|year|business day|working day)\b))",
    re.ASCII,
)
_ALL = lazy(r"百分之?(?P<all>百)")
_DISCOUNT = lazy("(?<![一二三四五六七八九十])[一二三四五六七八九]{2}(?=折)")
_AND_A_HALF = lazy(r"个半(?=小时|钟头|月)| and a half")
_HALF_AFTER = lazy(r"(?<=[时天年斤米岁])半(?![价票径夜])")
_CHANGE = lazy(
    rf"(?<=[元块])(?:(?P<tenths>{_DIGIT})(?:[角毛](?:(?P<cents>{_DIGIT})分?)?|(?P<bare>(?<=块[^一两])))"
    rf"|[零0](?P<only_cents>{_DIGIT})分)(?![\d.十百千万])钱?"
    r"| and (?P<english_cents>\d\d?) cents?\b"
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
    opens_range: bool = False
    # 3-5天 is 3天到5天, but doesn't say 3天.
    borrows_unit: bool = False


def amounts(text: str) -> Iterator[Token]:
    """Each number, and then its unit, wherever that is written. Both tokens span the whole amount.

    The text has simplified characters and narrow digits.
    """
    found: list[_Amount] = []
    for number in _numbers(text):
        if not found or number.start >= found[-1].end:
            found.append(_amount(text, number, found[-1].end if found else 0))
    for at in range(1, len(found)):
        if joint := _RANGE.fullmatch(text, found[at - 1].end, found[at].start):
            found[at - 1 : at + 1] = _as_range(found[at - 1], found[at], text, joint[0])
    for amount in found:
        yield from _tokens(amount)


def _as_range(low: _Amount, high: _Amount, text: str, joint: str) -> tuple[_Amount, _Amount]:
    """With a unit at both ends, if one end says it for both."""
    # In "$5 to 10 people" the sign is only of the first.
    if not high.units and text[low.end - 1].isdigit() and "to" not in joint:
        high = replace(high, units=low.units)
    if not low.units or low.units & high.units:
        low = replace(low, units=low.units or high.units, opens_range=True, borrows_unit=not low.units)
    return low, high


def _numbers(text: str) -> list[Number]:
    found = [
        Number(
            each.start("number"), each.end(), Decimal(each["number"]) * _SHORT_SCALES[each["scale"].lower()]
        )
        for each in _SHORT_SCALE.finditer(text)
    ]
    found += _joined(numbers(_NOT_OF_NUMBER.sub(lambda match: "|" * len(match[0]), text)), text)
    found += [Number(*each.span("all"), Decimal(100)) for each in _ALL.finditer(text)]
    for each in _DISCOUNT.finditer(text):
        found.append(Number(*each.span(), Decimal(".".join(str(whole_number(digit)) for digit in each[0]))))
    for each in _UNSPELLED.finditer(text):
        found.append(Number(*each.span(), Decimal(1 if each[0].lower() in ("a", "an") else "0.5")))
    return sorted(found, key=lambda each: (each.start, -each.end))


def _joined(found: list[Number], text: str) -> list[Number]:
    """3万5千 and 3万5 are one number."""
    joined: list[Number] = []
    for number in found:
        scale = (
            _MIXED_SCALES.get(text[number.start - 1], 0) if joined and joined[-1].end == number.start else 0
        )
        if 0 < number.value < scale:
            rest = number.value * (scale // 10) if number.end == number.start + 1 else number.value
            joined[-1] = Number(joined[-1].start, number.end, joined[-1].value + rest)
        else:
            joined.append(number)
    return joined


def _amount(text: str, number: Number, free_from: int) -> _Amount:
    start, end, value = number
    units = frozenset[str]()
    if before := _BEFORE.search(text, max(start - _MAX_BEFORE, free_from), start):
        start = before.start()
        if before["minus"]:
            value = -value
        else:
            units = units_named(before["currency"] or "%")
        # Right after an amount, a hyphen joins a range.
        if before["sign"] and start == free_from > 0:
            start += 1
        elif before["sign"]:
            value = -value
    if text.startswith("折", end) and 10 < value < 100:
        # 85折 is 8.5折.
        value /= 10
    if half := _AND_A_HALF.match(text, end):
        end, value = half.end(), value + Decimal("0.5")
        if text.startswith("月", end):
            return _Amount(start, end + 1, value, units_named("个月"))
    if not (unit := unit_at(text, end)) or _is_other_word(text, number, unit):
        return _Amount(start, end, value, units)
    named = units_named(unit[1])
    if units and not (units <= CURRENCIES and named & CURRENCIES):
        return _Amount(start, end, value, units)
    if not (units and unit[1] in _GENERIC):
        units = units & named or named
    end, fraction = _fraction(text, unit.end())
    thousands = unit[1] in ("米", "克", "瓦") and text[number.end - 1] == "千"
    return _Amount(start, end, value + fraction, units, min(units_named(f"千{unit[1]}")) if thousands else "")


def _fraction(text: str, at: int) -> tuple[int, Decimal]:
    """The end and the value of what follows the unit in 三天半, 9块9 and 5元5角."""
    if _HALF_AFTER.match(text, at):
        return at + 1, Decimal("0.5")
    change = _CHANGE.match(text, at)
    if not change or (change["bare"] is not None and counts_something(text, change.end())):
        return at, Decimal(0)
    tenths = whole_number(change["tenths"] or "0") or 0
    cents = whole_number(change["cents"] or change["only_cents"] or change["english_cents"] or "0") or 0
    return change.end(), Decimal(tenths * 10 + cents) / 100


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
        if amount.opens_range:
            name = f"from {name}"
            also = {f"from {each}" for each in also} | (set() if amount.borrows_unit else also)
        yield Token(amount.start, amount.end, name, Kind.UNIT, frozenset(also))


def _digits(value: Decimal) -> str:
    digits = f"{value:f}"
    return digits.rstrip("0").rstrip(".") if "." in digits else digits
