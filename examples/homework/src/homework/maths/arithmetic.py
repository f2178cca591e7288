"""Compares two numbers as people write them: rounded, in another unit, or as a percentage."""

import re
from enum import IntEnum

from sympy import Expr, Rational, pi

from homework.maths.algebra import DIGITS, same
from homework.maths.formulas import Side
from homework.maths.units import factors, units_of

ROUNDING = re.compile(
    r"\b(?:about|approx\w*|round\w*|nearest|roughly|whole|full)\b|d\.?p\b|s\.?f\b|约|取整|保留|进一|去尾|四舍五入",
    re.I,
)


class Truth(IntEnum):
    """The worst last."""

    HOLDS = 0
    NO_CLAIM = 1  # a name, a label or a premise: nothing to check
    UNREAD = 2  # not readable, or true only on some reading
    FALSE = 3  # however it is read


def compare(a: Side, left: Expr, b: Side, right: Expr, *, rounding: bool) -> Truth:
    """Whether the sides, which come to ``left`` and ``right``, may be called equal."""
    scales = {Rational(1), *factors(a.units, b.units), *_percent_scales(a, b)}
    if any(same(x * scale, right) for x in (left, *_with_percent_added(a, left)) for scale in scales):
        return Truth.HOLDS
    if _is_in_radians(a, left, b, right) or _is_in_radians(b, right, a, left):
        return Truth.HOLDS
    if (rounded := _rounded(a, left, b, right, rounding)) is not None:
        return rounded
    units = {unit for side in (a, b) for word in side.words for unit in units_of(word)}
    changes_unit = factors(units, units) - {1} and not (a.is_plain and b.is_plain)
    # "0.75 × 60 = 45" is often shortened to "0.75 = 45 minutes".
    implied = not a.units and any(same(left * scale, right) for scale in _inverses(factors(b.units)))
    return Truth.UNREAD if changes_unit or implied else Truth.FALSE


def _is_in_radians(a: Side, left: Expr, b: Side, right: Expr) -> bool:
    """As in π = 180°, where the degree sign is often left out."""
    return ("π" in a.texts or ("π" not in b.texts and bool(b.words))) and same(
        left * 180 / pi.evalf(DIGITS), right
    )


def _inverses(scales: set[Rational]) -> set[Rational]:
    return {1 / scale for scale in scales if scale.q == 60 or scale.p == 60}


def is_label(a: Side, b: Side) -> bool:
    """As in "Day 1 = 5 miles", "3 boxes = 36 eggs" and "1% = 0.8", and unlike 1/4 = 0.25 or 1 h = 60 min."""
    if not a.is_plain or factors(a.units, b.units) - {1}:
        return False
    # "5% = 0.5" has a misplaced point.
    digits = [re.sub(r"\D", "", "".join(side.texts)).strip("0") for side in (a, b)]
    share = "%" in a.texts and not (digits[0] == digits[1] and b.texts[0].startswith(("0.", ".")))
    return bool(a.words or b.words or a.lead or a.vague or share)


def divides(a: Side, b: Side) -> Truth:
    """17 ÷ 5 = 3 ⋯ 2"""
    dots = b.texts.index("⋯")
    if a.texts[-2:-1] not in (["/"], ["÷"]):
        return Truth.UNREAD
    pieces = a.tokens[:-2], a.tokens[-1:], b.tokens[:dots], b.tokens[dots + 1 :]
    numbers = [number for piece in pieces if (number := Side(piece).value) is not None]
    if len(numbers) < 4:
        return Truth.UNREAD
    total, divisor, quotient, rest = numbers
    return Truth.HOLDS if total == divisor * quotient + rest and 0 <= rest < divisor else Truth.FALSE


def last_place(side: Side) -> Rational | None:
    """The worth of the last digit, if the side is one decimal number."""
    match = re.fullmatch(r"[-+]?[\d, ]*(?:\.(\d+))?(%?)", "".join(side.texts))
    return Rational(1, 10 ** (len(match[1] or "") + 2 * len(match[2]))) if match and side.tokens else None


def is_near(exact: Expr, side: Side) -> bool:
    """Whether the side is the number, rounded or cut short after its point."""
    place = last_place(side)
    return (
        place is not None and place < 1 and side.value is not None and bool(abs(exact - side.value) < place)
    )


def _with_percent_added(side: Side, total: Expr) -> list[Expr]:
    """$50 + 10% adds a tenth of the 50."""
    if side.texts[-1:] == ["%"] and side.texts[-3:-2] in (["+"], ["-"]) and side.texts.count("%") == 1:
        base = Side(side.tokens[:-3]).value
        return [] if base is None else [base * (1 + total - base)]
    return []


def _percent_scales(a: Side, b: Side) -> list[Rational]:
    """People write 20/50 × 100 = 40% and 100% − 20% = 80."""
    if ("%" in a.texts) == ("%" in b.texts):
        return []
    if "100" in a.texts or not (a.is_plain or {"*", "/", "÷"} & set(a.texts)):
        return [Rational(1, 100) if "%" in b.texts else Rational(100)]
    return []


def _rounded(a: Side, left: Expr, b: Side, right: Expr, announced: bool) -> Truth | None:
    gap, place = abs(left - right), last_place(b)
    endless = not left.is_Rational or 10**20 % left.q != 0
    if place is not None and gap < place and not left.is_Integer:
        if announced or (place < 1 and endless) or (place <= Rational(1, 100) and gap <= place / 2):
            return Truth.HOLDS
        if b.words or a.words or place < 1 or (left > 1 and not a.letters and {"/", "÷"} & set(a.texts[-2:])):
            return Truth.UNREAD  # 10 ÷ 4 = 3 buses
    if "π" in a.texts and gap < abs(left) / 1000:  # π as 3.14
        return Truth.HOLDS
    if announced and gap <= abs(left) / 4:  # an estimate
        return Truth.HOLDS if gap <= abs(left) / 200 else Truth.UNREAD
    # An earlier result was rounded, and then used.
    carried = any(re.search(r"\.\d{2}", text) for text in a.texts + b.texts) and (
        endless or not right.is_Rational
    )
    thirds = any(re.search(r"\.\d*(?:33|66|67)$", text) for text in a.texts + b.texts)
    return (
        Truth.UNREAD if (thirds and gap <= abs(left) / 90) or (carried and gap <= abs(left) / 500) else None
    )
