"""Judges a claim about numbers, allowing for the ways in which people shorten them."""

import re
from dataclasses import replace
from enum import Enum

from sympy import Expr, Rational

from homework.maths.algebra import same
from homework.maths.claims import Claim, Side
from homework.maths.expressions import parse
from homework.maths.units import factors

ROUNDING = re.compile(
    r"\b(?:about|approx\w*|round\w*|nearest|roughly|whole|full)\b|约|取整|保留|进一|去尾|四舍五入", re.I
)


class Truth(Enum):
    HOLDS = "checked, and true"
    FAILS = "false however it is read"
    DOUBT = "not readable, or true only on some reading"
    NO_CLAIM = "a name, a label or a premise: nothing to check"


def judge(claim: Claim, left: Expr, right: Expr, *, rounding: bool) -> Truth:
    """``left`` and ``right`` are the claim's sides as numbers."""
    a, b = claim.left, claim.right
    if claim.relation in "<>≤≥":
        true = claim.relation in "≤≥" if same(left, right) else bool(left < right) == (claim.relation in "<≤")
        return Truth.HOLDS if true else Truth.DOUBT if a.vague or b.vague or a.words else Truth.FAILS
    conversions = factors(a.units, b.units)
    scales = {Rational(1), *conversions, *_percent_scales(a, b)}
    if any(same(x * scale, y) for x in _readings(a, left) for y in _readings(b, right) for scale in scales):
        return Truth.HOLDS
    if (rounded := _rounded(claim, left, right, rounding or claim.relation == "≈")) is not None:
        return rounded
    if a.is_plain and not claim.continues and not conversions - {1} and not _bare(a, b):
        return Truth.NO_CLAIM  # "Day 1 = 5 miles", "3 boxes = 3 × 12 eggs", "1% = 240 ÷ 40"
    mixed = any(factor != 1 for factor in factors(a.units | b.units, a.units | b.units))
    renamed = a.is_plain and b.is_plain and a.words != b.words and bool(a.words and b.words)
    return Truth.DOUBT if a.vague or b.vague or mixed or renamed else Truth.FAILS


def judge_remainder(claim: Claim) -> Truth:
    """17 ÷ 5 = 3 ⋯ 2"""
    a, b = claim.left, claim.right
    strokes = [index for index, text in enumerate(a.texts) if text in ("/", "÷")]
    if not strokes or a.texts[strokes[-1] + 1 :] != a.texts[-1:]:
        return Truth.DOUBT
    dots = b.texts.index("⋯")
    pieces = a.tokens[: strokes[-1]], a.tokens[-1:], b.tokens[:dots], b.tokens[dots + 1 :]
    numbers = [value for piece in pieces if (value := parse(piece)) is not None and value.is_Rational]
    if len(numbers) < 4:
        return Truth.DOUBT
    total, divisor, quotient, rest = numbers
    return Truth.HOLDS if total == divisor * quotient + rest and 0 <= rest < divisor else Truth.FAILS


def last_place(side: Side) -> Rational | None:
    """The worth of the last digit, if the side is one decimal number."""
    match = re.fullmatch(r"-?[\d, ]*(?:\.(\d+))?(%?)", "".join(side.texts))
    return Rational(1, 10 ** (len(match[1] or "") + 2 * len(match[2]))) if match else None


def _bare(a: Side, b: Side) -> bool:
    """Two forms of one number, as in 1/4 = 0.25 and 12 = 3 × 4, rather than a label and its value."""
    # "1% = 0.8" tells a share's worth, but "5% = 0.5" has a misplaced point.
    digits = [re.sub(r"\D", "", "".join(side.texts)).strip("0") for side in (a, b)]
    share = "%" in a.texts and not (digits[0] == digits[1] and b.texts[0].startswith(("0.", ".")))
    return not (a.words or b.words or a.labelled or share) and len(a.tokens) + len(b.tokens) > 2


def _readings(side: Side, value: Expr) -> list[Expr]:
    tight = parse(side.tokens, tight=True) if {"/", "÷"} & set(side.texts) else None
    values = [value] if tight is None or not tight.is_number else [value, tight]
    # "$50 + 10%" adds a tenth of the 50.
    if side.texts[-1] == "%" and side.texts[-3:-2] in (["+"], ["-"]) and side.texts.count("%") == 1:
        base = replace(side, tokens=side.tokens[:-3]).value
        values += [] if base is None or not base.is_number else [base * (1 + value - base)]
    return values


def _percent_scales(a: Side, b: Side) -> list[Rational]:
    """People write 20/50 × 100 = 40% and 100% − 20% = 80."""
    if ("%" in a.texts) == ("%" in b.texts):
        return []
    if "100" in a.texts or not (a.is_plain or {"*", "/", "÷"} & set(a.texts)):
        return [Rational(1, 100) if "%" in b.texts else Rational(100)]
    return []


def _rounded(claim: Claim, left: Expr, right: Expr, announced: bool) -> Truth | None:
    gap, place = abs(left - right), last_place(claim.right)
    endless = not left.is_Rational or 10**20 % left.q != 0
    if place is not None and gap < place and not left.is_Integer:
        if announced or (place < 1 and endless) or (place <= Rational(1, 100) and gap <= place / 2):
            return Truth.HOLDS
        if endless or gap <= place / 2 or {"/", "÷"} & set(claim.left.texts):
            return Truth.DOUBT  # 10 ÷ 4 = 3 buses
    if "π" in claim.left.texts and gap < abs(left) / 1000:  # π as 3.14
        return Truth.HOLDS
    if claim.relation == "≈" and gap <= abs(left) / 4:  # an estimate
        return Truth.HOLDS if gap <= abs(left) / 20 else Truth.DOUBT
    thirds = any(re.search(r"\.\d*(?:33|66|67)$", text) for text in claim.left.texts + claim.right.texts)
    return Truth.DOUBT if (thirds or announced) and gap <= abs(left) / 90 else None
