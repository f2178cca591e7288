"""The numbers that inequalities in one unknown allow. Between two boundaries, one number stands for all."""

import re
from dataclasses import dataclass
from itertools import pairwise

from sympy import Expr, Rational, ceiling, floor

from homework.maths.algebra import among, candidates, critical_values, holds, value
from homework.maths.formulas import Formula
from homework.maths.syntax import Node

MAX_INTEGERS = 50
EITHER = re.compile(r"\bor\b|或|∪", re.I)

Condition = tuple[Node, str, Node]


@dataclass(frozen=True)
class Region:
    letter: str
    cases: tuple[tuple[Condition, ...], ...]  # all the conditions of any one case
    boundaries: tuple[Expr, ...]

    def allows(self, number: Expr) -> bool:
        point = {self.letter: number}
        return any(
            all(holds(value(left, point), relation, value(right, point)) for left, relation, right in case)
            for case in self.cases
        )

    def probes(self, *others: "Region") -> list[Expr]:
        ends = sorted({Rational(0), *(end for region in (self, *others) for end in region.boundaries)})
        return [ends[0] - 1, *ends, *((a + b) / 2 for a, b in pairwise(ends)), ends[-1] + 1]

    def equals(self, other: "Region", *, in_integers: bool = False) -> bool:
        probes = self.probes(other)
        if in_integers:
            probes = [rounded(number) for number in probes for rounded in (floor, ceiling)]
        return all(self.allows(number) == other.allows(number) for number in probes)

    def shares_boundaries(self, other: "Region") -> bool:
        return among(self.boundaries, other.boundaries)

    @property
    def is_empty(self) -> bool:
        return not any(map(self.allows, self.probes()))

    def integers(self, least: int | None) -> list[Expr] | None:
        """None if there are too many to list."""
        probes = self.probes()
        low = floor(probes[0]) if least is None else Rational(least)
        high = ceiling(probes[-1])
        if self.allows(high) or (least is None and self.allows(low)) or high - low > MAX_INTEGERS:
            return None
        return [Rational(number) for number in range(low, high) if self.allows(Rational(number))]


def region_of(cases: list[list[Condition]]) -> Region | None:
    conditions = [condition for case in cases for condition in case]
    letters = {letter for left, _, right in conditions for letter in left.letters | right.letters}
    if len(letters) != 1 or len(conditions) > 8:
        return None
    (letter,) = letters
    boundaries = []
    for left, _, right in conditions:
        if not left.letters | right.letters:
            continue
        if (points := candidates([(left, right)])) is None:
            return None
        boundaries += [point[letter] for point in points]
        boundaries += critical_values(left, letter) + critical_values(right, letter)
    return Region(letter, tuple(map(tuple, cases)), tuple(boundaries))


def conditions_of(formula: Formula) -> list[Condition] | None:
    """In "x < 8 ÷ 2 = 4", the "=" only works the boundary out."""
    conditions = []
    for a, relation, b in formula.links:
        if a.node is None or b.node is None:
            return None
        if relation not in "=≈" or a.letters | b.letters:
            conditions.append((a.node, relation, b.node))
    return conditions


def region_in(formulas: list[Formula]) -> Region | None:
    """What the formulas allow together, where "or" starts another case."""
    cases: list[list[Condition]] = []
    for formula in formulas:
        if (conditions := conditions_of(formula)) is None:
            return None
        if not cases or EITHER.search(formula.joint):
            cases.append([])
        cases[-1] += conditions
    return region_of(cases)
