"""The numbers that a solution to a word problem ends with, and their units."""

import re
from dataclasses import dataclass

from sympy import Expr, Rational

from homework.maths.algebra import among, same, value
from homework.maths.arithmetic import is_near
from homework.maths.formulas import Side
from homework.maths.notation import normalise
from homework.maths.units import Unit, factors
from homework.maths.working import ANNOUNCES, Line

NUMBER = r"-?\d{1,9}(?:[./]\d{1,9})?"
ORDERED = re.compile(rf"\({NUMBER}(?:,{NUMBER})+\)|{NUMBER}(?::{NUMBER})+(?![\d.]*[-+*/=÷])")
CLAUSE = re.compile(r"[,;，；。、]|\band\b|和")


@dataclass(frozen=True)
class Quantity:
    value: Expr
    units: set[Unit]
    side: Side
    is_compound: bool = False  # as in "1 hour 39 minutes"

    def matches(self, other: "Quantity") -> bool:
        """In the other's unit, or as the same number if the units can't be converted."""
        scales = factors(self.units, other.units) or {Rational(1)}
        if "%" in self.side.texts and "%" not in other.side.texts and other.value.is_Integer:
            scales.add(Rational(100))  # a key of "40" doesn't say that it is a percentage
        return any(same(self.value * scale, other.value) for scale in scales)

    def may_match(self, other: "Quantity") -> bool:
        """Equal once rounded, in some unit, with another sign, or with a word such as "million"."""
        scales = (
            {Rational(1)}
            if self.units and other.units
            else factors(self.units) | {1 / f for f in factors(other.units)}
        )
        if ("%" in self.side.texts) != ("%" in other.side.texts):
            scales |= {Rational(100), Rational(1, 100)}
        readings = [value(reading.node) for reading in self.side.readings]
        return (
            self.matches(other)
            or any(same(self.value * scale, other.value) for scale in scales)
            or among([other.value], readings)
            or (same(-self.value, other.value) and not (self.side.is_wordless and other.side.is_wordless))
            or (not other.value.is_Integer and is_near(other.value, self.side))
            or (not self.value.is_Integer and is_near(self.value, other.side))
            or (not other.value.is_Rational and bool(abs(self.value - other.value) < abs(other.value) / 500))
        )


def quantities(sides: list[Side]) -> list[Quantity]:
    found: list[Quantity] = []
    for side in sides:
        if side.value is None:
            continue
        before = found[-1] if found else None
        scales = factors(before.units, side.units) if before and before.side.words == side.lead else set()
        if before and len(scales) == 1 and (scale := scales.pop()) > 1:
            found[-1] = Quantity(before.value * scale + side.value, side.units, side, is_compound=True)
        else:
            found.append(Quantity(side.value, side.units, side))
    return found


def conclusion(lines: list[Line], given: list[Expr]) -> tuple[int, list[Quantity]] | None:
    """The last line with results, and those: not the question's numbers, nor any used on the way."""
    for step, line in reversed(list(enumerate(lines))):
        if line.is_check and not line.announces and step:
            continue
        formulas = [formula for formula in line.formulas if not formula.is_inequality]
        start = max((at for at, formula in enumerate(formulas) if ANNOUNCES.search(formula.joint)), default=0)
        formulas = formulas[start:]
        ends = [f.sides[0] if f.relations and f.sides[-1].name else f.sides[-1] for f in formulas]
        worked = [end for end, formula in zip(ends, formulas, strict=True) if formula.relations]
        used = [part for f in formulas[1:] for side in f.sides[:-1] for part in side.part_values]
        found = [q for q in quantities(ends) if q.side.words[:1] != ("nth",)]
        new = [q for q in found if q.side in worked or not among([q.value], given)]
        kept = [q for q in new[:-1] if not among([q.value], used)] + new[-1:] or found
        if kept := [q for at, q in enumerate(kept) if not any(later.matches(q) for later in kept[at + 1 :])]:
            return step, kept
        if line.announces or line.sides:
            return None
    return None


def ordered_numbers(text: str) -> list[str]:
    """Those of the last point, such as (3, -2), or ratio, such as 3:5."""
    found = ORDERED.findall(re.sub("[ $£]", "", normalise(text)))
    return re.findall(NUMBER, found[-1]) if found else []


def are_labelled_alike(given: str, wanted: str) -> bool:
    """False for "35 pretzels and 51 pies" against "51 pretzels and 35 pies"."""
    ours, theirs = _labels(given), _labels(wanted)
    for number, terms in ours.items():
        scores = {other: len(terms & words) for other, words in theirs.items()}
        if number in scores and scores[number] < max(scores.values()):
            return False
    has_labels = any(terms & words for terms in ours.values() for words in theirs.values())
    is_named = any(len(word) > 1 or not word.isascii() for words in theirs.values() for word in words)
    is_in_order = [n for n in ours if n in theirs] == [n for n in theirs if n in ours]
    # x and y may stand for the things the other way round.
    return has_labels or (is_in_order and not (is_named and any(ours.values())))


def _labels(text: str) -> dict[float, set[str]]:
    """For each clause's number, the words that no other clause has."""
    clauses = {}
    for clause in CLAUSE.split(ANNOUNCES.sub("", text.lower())):
        if numbers := re.findall(r"\d+(?:\.\d+)?", clause):
            clauses[float(numbers[-1])] = {word[:3] for word in re.findall(r"[a-z]+|[\u4e00-\u9fff]", clause)}
    return {n: terms.difference(*(t for m, t in clauses.items() if m != n)) for n, terms in clauses.items()}
