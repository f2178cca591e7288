"""What the letters stand for so far, and whether an equation is true of them."""

import re
from dataclasses import dataclass, replace
from itertools import product

from homework.maths.algebra import Equation, Point, among, candidates, holds, identical, value
from homework.maths.arithmetic import Truth, compare, divides, is_label
from homework.maths.formulas import Side
from homework.maths.tasks import Task

MAX_POINTS = 16
MAX_PREMISES = 12  # that are solved, in one solution


@dataclass(frozen=True)
class Knowledge:
    """An equation in the question's letters is checked. One that brings in a letter is a premise."""

    task: Task
    points: tuple[Point, ...]
    premises: tuple[Equation, ...] = ()  # whose letters aren't fixed yet
    settled: frozenset[str] = frozenset()  # the student's letters that were found, and may be used again
    solved: int = 0

    def check(self, a: Side, relation: str, b: Side, *, rounding: bool) -> tuple[Truth, "Knowledge"]:
        if a.is_empty or b.is_empty:
            return Truth.NO_CLAIM, self
        if "⋯" in b.texts:
            return divides(a, b), self
        if a.node is None or b.node is None:
            return Truth.UNREAD, self
        letters = a.letters | b.letters
        if relation not in "=≈":
            return self._inequality(a, relation, b)
        if letters and any(identical(x.node, y.node) for x, y in product(a.readings, b.readings)):
            return Truth.HOLDS, self
        if letters - self.points[0].keys() - self.task.letters:
            is_quoted = not re.search(r"(?<![\^\d])[1-9]", "".join(a.texts + b.texts))  # ax² + bx + c = 0
            is_stray = letters & self.task.letters and not (a.name or b.name or is_quoted)
            return Truth.UNREAD if is_stray else Truth.NO_CLAIM, self._assuming((a.node, b.node))._settling(
                a, b
            )
        truth = self._equal(a, b, rounding or relation == "≈")
        if truth is Truth.FALSE and letters and letters <= self.settled:
            return Truth.UNREAD, self.forgetting(letters)._assuming((a.node, b.node))
        return truth, self._settling(a, b) if truth is Truth.HOLDS else self

    def with_case(self, a: Side, b: Side) -> tuple[Truth, "Knowledge"] | None:
        """After "or", an equation in the student's own letter is another premise, and not a step."""
        letters = a.letters | b.letters
        if len(letters) != 1 or letters & self.task.letters or a.name or not (a.node and b.node):
            return None
        other = self.forgetting(letters)._assuming((a.node, b.node))
        points = tuple(point for point in self.points + other.points if letters <= point.keys())
        return (Truth.NO_CLAIM, replace(other, points=points[:MAX_POINTS])) if points else None

    def forgetting(self, letters: frozenset[str]) -> "Knowledge":
        points = tuple({k: v for k, v in point.items() if k not in letters} for point in self.points)
        return replace(self, points=points, settled=self.settled - letters, premises=())

    def _settling(self, a: Side, b: Side) -> "Knowledge":
        is_found = a.name and a.name not in self.task.letters and b.is_plain
        return replace(self, settled=self.settled | a.letters) if is_found else self

    def _inequality(self, a: Side, relation: str, b: Side) -> tuple[Truth, "Knowledge"]:
        if not a.letters | b.letters:
            pairs = product(a.readings, b.readings)
            if any(holds(value(x.node), relation, value(y.node)) for x, y in pairs):
                return Truth.HOLDS, self
            return Truth.FALSE if a.is_wordless and b.is_wordless and relation != "≠" else Truth.UNREAD, self
        return Truth.NO_CLAIM, self  # judged with its whole formula, where the question is an inequality

    def _equal(self, a: Side, b: Side, rounding: bool) -> Truth:
        letters = a.letters | b.letters
        truths = [
            compare(a, left, b, right, rounding=rounding)
            for x, y in product(a.readings, b.readings)
            for point in (self.points if letters else [{}])
            if (left := value(x.node, point)) is not None and (right := value(y.node, point)) is not None
        ]
        truth = min(truths, default=Truth.UNREAD)
        task = self.task
        if letters and task.unknowns and task.letters == letters and len(letters) == 1:
            return self._has_the_roots(a, b, truth)
        if truth is Truth.HOLDS:
            return truth
        if not letters:
            is_contradiction = task.unknowns and not task.solutions and a.is_plain and b.is_plain
            return Truth.NO_CLAIM if is_contradiction or is_label(a, b) else truth
        if task.region or (task.target and not task.givens and not a.given):
            # A value is tried out, a letter is named, or a factor's zero is looked for.
            return Truth.NO_CLAIM if a.name or (b.value == 0 and not task.region) else truth
        return truth

    def _has_the_roots(self, a: Side, b: Side, truth: Truth) -> Truth:
        """A step may keep some roots, as a case does, or add some, as squaring does, but not swap any."""
        if a.name and not b.letters and self.task.points:
            return truth
        (letter,) = self.task.letters
        allowed = [point[letter] for point in self.task.points if letter in point]
        for x, y in list(product(a.readings, b.readings))[:8]:
            found = candidates([(x.node, y.node)])
            if found is None:
                return Truth.UNREAD if truth is Truth.FALSE and x.node.letters | y.node.letters else truth
            roots, solutions = [point[letter] for point in found], self.task.values_of(letter)
            if (among(roots, allowed) and (roots or not solutions)) or (
                solutions and among(solutions, roots)
            ):
                return Truth.HOLDS
        return Truth.UNREAD if truth is Truth.UNREAD and self.task.solutions else Truth.FALSE

    def _assuming(self, equation: Equation) -> "Knowledge":
        """Solves the newest premise alone, or with the earlier ones in the same letters."""
        known = self.points[0].keys() | self.task.letters

        def unknowns(premise: Equation) -> frozenset[str]:
            return (premise[0].letters | premise[1].letters) - known

        premises = (*self.premises, equation)
        system = [equation]
        if len(unknowns(equation)) > 1:
            system = [each for each in premises if unknowns(each) and unknowns(each) <= unknowns(equation)]
        if self.solved >= MAX_PREMISES or not 0 < len(unknowns(equation)) <= len(system):
            return replace(self, premises=premises[-6:])
        points = [new for point in self.points for new in candidates(system, point) or []]
        if not 0 < len(points) <= MAX_POINTS:
            return replace(self, premises=premises[-6:], solved=self.solved + 1)
        rest = [each for each in premises if each not in system]
        knowledge = replace(self, points=tuple(points), premises=(), solved=self.solved + 1)
        for premise in rest:
            knowledge = knowledge._assuming(premise)
        return knowledge
