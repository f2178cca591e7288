"""Whether a word problem's answer is worked out from the question: where each number comes from."""

import re
from itertools import permutations

from sympy import Expr, Rational

from homework.maths.algebra import among, same, value
from homework.maths.arithmetic import Truth
from homework.maths.formulas import Formula, formulas_in
from homework.maths.syntax import Node
from homework.maths.tokens import tokenize, units_in
from homework.maths.units import factors
from homework.maths.working import Line

NUMERALS = {
    name: number
    for number, names in {
        2: "two twice double half pair both 二 两 半 双",
        3: "three thrice triple third 三",
        4: "four quarter fourth 四",
        5: "five fifth 五",
        6: "six sixth 六",
        7: "seven 七",
        8: "eight eighth 八",
        9: "nine 九",
        10: "ten tenth 十",
        11: "eleven",
        12: "twelve dozen",
        15: "fifteen",
        20: "twenty",
        30: "thirty",
        40: "forty",
        50: "fifty",
    }.items()
    for name in names.split()
}
NUMERAL = re.compile("|".join(rf"\b{name}s?\b" if name.isascii() else name for name in NUMERALS), re.I)
MAX_RECALLED = 12
SHIFTS = [Rational(10) ** power for power in (-3, -2, -1, 1, 2, 3)]
CONSTANTS = [Rational(1), Rational(2), Rational(1, 2), Rational(100)]

Sources = frozenset[Expr]  # the numbers of the question that a number is made from


def numbers_in(question: str) -> list[Expr]:
    sides = [side for formula in formulas_in(tokenize(question)) for side in formula.sides if side.node]
    return [number for side in sides if side.node for number in _operands(side.node)]


def _is_fraction(node: Node) -> bool:
    return node.op == "/" and all(arg.op == "number" for arg in node.args)


def _operands(node: Node) -> list[Expr]:
    """Its numbers, where 3/4 and 15% are each one, and a square is none."""
    is_one = node.op in ("number", "%") or _is_fraction(node)
    if is_one and (number := value(node)) is not None:
        return [number]
    return [number for arg in _counted_args(node) for number in _operands(arg)]


def _counted_args(node: Node) -> tuple[Node, ...]:
    """The 2 of a square and the 3 of a cube come from no question."""
    return node.args[:1] if node.op == "^" and node.args[1].text in ("2", "3") else node.args


class Provenance:
    """The numbers that are known so far, each with the numbers of the question that it is made from."""

    def __init__(self, question: str) -> None:
        self.given = numbers_in(question)
        scales = [scale for scale in factors(units_in(question)) if 1 in (scale.p, scale.q)]
        self.named = [
            Rational(NUMERALS[name.lower().removesuffix("s")]) for name in NUMERAL.findall(question)
        ]
        self.known: dict[Expr, Sources] = dict.fromkeys([*CONSTANTS, *scales], frozenset())
        self.known |= {form: frozenset([number]) for number in self.named for form in (number, 1 / number)}
        for number in self.given:
            forms = [number * scale for scale in scales if scale in SHIFTS]
            if number < 1:  # 15% off is also written with 15, 85 and 0.85
                forms += [share * scale for share in (number, 1 - number, 1 + number) for scale in (1, 100)]
            if number.is_Rational and f"{number.p}/{number.q}" in question:
                forms += [Rational(number.p), Rational(number.q)]
            self.known |= {form: frozenset([number]) for form in forms if not self.known.get(form)}
        self.known |= {number: frozenset([number]) for number in self.given}
        self.algebra: Sources = frozenset()  # what the equations so far are made from

    def sources(self, node: Node) -> Sources | None:
        """None if one of its numbers comes from nowhere."""
        if node.op in ("number", "%"):
            return self.of(value(node))
        parts = self._of_parts(node)
        return self.of(value(node)) if parts is None and _is_fraction(node) else parts

    def _of_parts(self, node: Node) -> Sources | None:
        parts = [self.sources(arg) for arg in _counted_args(node)]
        if node.op in ("+", "-") and frozenset() in parts and not node.letters and not self._is_share(node):
            return None  # a constant may scale a number, but adding one is a way to reach any answer
        own = self.algebra if node.op == "letter" else frozenset()
        return None if None in parts else own.union(*filter(None, parts))

    def _is_share(self, node: Node) -> bool:
        """As 1 − 15% is."""
        return node.has("%") or any((value(arg) or 1) < 1 for arg in node.args)

    def of(self, number: Expr | None) -> Sources | None:
        return (
            None if number is None else next((s for n, s in self.known.items() if same(n, abs(number))), None)
        )

    def add(self, number: Expr | None, sources: Sources) -> None:
        if number is not None:
            key = next((n for n in self.known if same(n, abs(number))), abs(number))
            self.known[key] = self.known.get(key, frozenset()) | sources

    def trace(self, lines: list[Line]) -> list[tuple[Expr, Sources]]:
        """Each result that is made from known numbers."""
        results = []
        for line in lines:
            for formula, truth in zip(line.formulas, line.truths, strict=True):
                if not formula.relations and line is not lines[-1]:
                    self._add_mental_step(formula.sides[0].value)
                if (sources := self._of_formula(formula, truth)) is not None:
                    for side in formula.sides:
                        if side.value is not None and (
                            side is not formula.sides[0] or formula.sides[-1].name
                        ):
                            self.add(side.value, sources)
                            results.append((side.value, sources))
        return results

    def _add_mental_step(self, number: Expr | None) -> None:
        """In "720 in all, which leaves 160", one operation on two known numbers isn't written out."""
        if number is None or self.of(number) is not None:
            return
        traced = [(known, sources) for known, sources in self.known.items() if sources][-MAX_RECALLED:]
        for (a, first), (b, second) in permutations(traced, 2):
            if b != 0 and number in (a + b, a - b, a * b, a / b):
                self.add(number, first | second)
                return

    def _of_formula(self, formula: Formula, truth: Truth) -> Sources | None:
        if not formula.relations:
            return None
        found = [self.sources(side.node) for side in formula.sides if side.node]
        if not formula.letters:
            worked = [
                s
                for s, side in zip(found, formula.sides, strict=False)
                if s is not None and not side.is_plain
            ]
            converts = formula.sides[0].is_plain and formula.sides[-1].is_plain and found[:1] != [None]
            if truth is Truth.HOLDS and (worked or converts):
                return worked[0] if worked else found[0]
            return None
        first = formula.sides[0]
        if (
            first.name and formula.sides[-1].is_plain and len(formula.sides) == 2
        ):  # a result, if it was checked
            return self.algebra if truth is Truth.HOLDS and self.algebra else None
        if None not in found[:2]:
            self.algebra = self.algebra.union(*filter(None, found[:2]))
            return self.algebra if first.name else None
        return self.algebra if truth is Truth.HOLDS and first.name and self.algebra else None


def is_derived(question: str, answers: list[Expr], student: list[Line], teacher: list[Line]) -> bool:
    """It must draw on each number of the question that the teacher's does, or on all if none is shown."""
    provenance = Provenance(question)
    needed: Sources = frozenset()
    calculations = [f for line in teacher for f in line.formulas if f.relations and not f.is_inequality]
    # One sum that starts from the teacher's last result but one may as well have been made up.
    is_one_sum = sum(bool(formula.relations) for line in student for formula in line.formulas) < 2
    withheld = [formula.sides[-1].value for formula in calculations if is_one_sum]
    for formula in calculations:
        written = [number for side in formula.sides if side.node for number in _operands(side.node)]
        work = [n for side in formula.sides if side.node and not side.is_plain for n in _operands(side.node)]
        needed |= {
            number for number in provenance.given if among([number], written if formula.letters else work)
        }
        for number in written:  # the student may have found it in their head
            if not among([number], [*answers, *provenance.given, *CONSTANTS, *withheld]):
                provenance.add(number, needed)
    needed = needed or frozenset(provenance.given + (provenance.named if is_one_sum else []))
    results = provenance.trace(student)
    used: set[Expr] = set()
    for answer in answers:
        found = [s for number, s in results if _gives(number, answer)]
        if not found:
            return False
        used.update(*found)
    spare = int(not calculations and not is_one_sum and len(used) > 1)  # the question may have an idle number
    return (
        bool(used)
        and len(needed - used) <= spare
        and not _has_loose_end(student, answers + provenance.given, teacher)
    )


def _has_loose_end(student: list[Line], ends: list[Expr], teacher: list[Line]) -> bool:
    """A result that is never used, and isn't the teacher's, may be a wrong turn that was left standing."""
    formulas = [formula for line in student if not line.is_check for formula in line.formulas]
    theirs = [side.value for line in teacher for side in line.sides if side.value is not None]
    for at, formula in enumerate(formulas):
        result = formula.sides[-1].value
        if formula.relations == ("=",) and not formula.letters and result is not None:
            later = [part for f in formulas[at + 1 :] for side in f.sides for part in side.part_values]
            if not any(_gives(result, number) for number in later + theirs + ends):
                return True
    return False


def _gives(result: Expr, answer: Expr) -> bool:
    """As it is, or rounded."""
    return same(result, answer) or (
        not result.is_Integer and bool(abs(result - answer) < (1 if answer.is_Integer else 0.05))
    )
