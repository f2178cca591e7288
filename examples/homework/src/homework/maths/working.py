"""Follows a solution line by line, remembering what is known of each unknown."""

import re
from dataclasses import dataclass, field, replace

import sympy
from sympy import Expr, Set, Symbol

from homework.maths.algebra import among, region, roots, same
from homework.maths.arithmetic import ROUNDING, Truth, judge, judge_remainder
from homework.maths.claims import Claim, Side, claims_in, sides_in
from homework.maths.expressions import MAX_BITS, bits, parse
from homework.maths.tasks import MAX_GIVEN, Task
from homework.maths.tokens import Token, tokenize

MAX_CLAIMS = 150  # in one solution; the lines past it are not checked
WHOLE = re.compile(r"^[^\w△∆]*(?:解\W*)?(?:原式)?\s*(?=[=＝≈])")
EITHER = re.compile(r"\bor\b|或", re.I)
# Such a line tries something out or turns it down, so it need not be true.
TENTATIVE = re.compile(
    r"\b(?:if|try|suppose|assume|test|not|reject\w*|false|wrong)\b|假设|如果|若|试|舍|不成立|不合|增根", re.I
)
FRESH = re.compile(r"\blet\s+\w\s+(?:be|represent)|设", re.I)


@dataclass
class Line:
    text: str
    tokens: list[Token]
    claims: list[Claim]
    truths: list[Truth] = field(default_factory=list)
    region: Set | None = None


class Working:
    def __init__(self, task: Task, steps: list[str], letters: frozenset[str]) -> None:
        self.task = task
        self.values = dict(task.values)  # what each unknown can be
        self.settled: set[Symbol] = set()  # those that were worked out, whose letter may be used again
        self.last = task.expression  # what a line that starts with "=" goes on from
        self.claims_left = MAX_CLAIMS
        self.lines = [self._follow(step, tokenize(step, letters)) for step in steps]

    def _follow(self, text: str, tokens: list[Token]) -> Line:
        tokens = [self._as_in_question(token) for token in tokens]
        line = Line(text, tokens, claims_in(tokens))
        start = self.task.expression if "原式" in text else self.last
        # Some students put "=" before each new equation, to mean "so".
        means_so = self.task.expression is None and any(claim.has_unknowns for claim in line.claims[1:])
        if line.claims and WHOLE.match(text) and start is not None and not means_so:
            line.claims[0] = replace(line.claims[0], left=start, continues=True)
        elif not line.claims and self._is_next_form(tokens):
            # The first such line may be a sum on the side.
            before = replace(self.last or Side(), vague=self.last is self.task.expression)
            line.claims = [Claim(before, "=", sides_in(tokens)[0], continues=True, goes_on=False)]
        self.claims_left -= len(line.claims)
        if self.claims_left < 0:
            return Line(text, tokens, [], [Truth.DOUBT])
        if FRESH.search(text):
            self.values = {s: v for s, v in self.values.items() if s not in self.settled}
        strict, name = False, None
        for index, claim in enumerate(line.claims):
            if not claim.continues or index == 0:
                strict = self._is_known(claim.left)
                name = claim.left if claim.left.is_name and not strict else None
            truth = self._judge(claim, text, strict)
            tentative = (claim.has_unknowns or claim.relation in "<>≤≥") and TENTATIVE.search(text)
            if truth is Truth.FAILS and (tentative or (claim.branch and claim.continues)):
                truth = Truth.DOUBT
            line.truths.append(truth)
            if name is not None:
                self._name(name.value, claim)
        line.truths += self._inequalities(line)
        if line.claims:
            self.last = line.claims[-1].right
        elif len((side := sides_in(tokens)[-1]).tokens) > 2 and not side.words:
            self.last = side
        return line

    def _as_in_question(self, token: Token) -> Token:
        """A phone starts each line with a capital, which turns x into X."""
        given = {*self.task.values, *self.task.regions}
        capital = (
            token.kind == "letter" and Symbol(token.text.lower()) in given and Symbol(token.text) not in given
        )
        return replace(token, text=token.text.lower()) if capital else token

    def _is_next_form(self, tokens: list[Token]) -> bool:
        """A line of nothing but maths, after the question's expression or another form of it."""
        bare = bool(tokens) and all(token.kind in ("number", "letter", "sign") for token in tokens)
        return bare and self.last is not None and self._is_the_expression(self.last)

    def _is_the_expression(self, side: Side) -> bool:
        goal = self.task.expression
        return goal is not None and side.value is not None and same(side.value, goal.value)

    def _is_known(self, side: Side) -> bool:
        named = side.value is not None and side.value.free_symbols & set(self.values)
        return bool(named) or self._is_the_expression(side)

    def _name(self, name: Symbol, claim: Claim) -> None:
        """In "A = 3 + 4 = 7", A is the last value of the chain."""
        value = claim.right.value
        if claim.relation == "=" and value is not None and value.is_number:
            earlier = self.values.get(name, []) if claim.branch == 2 else []
            self.values[name] = [*earlier, value]
            if claim.right.is_plain:
                self.settled.add(name)

    def _filled(self, value: Expr) -> Expr:
        return value.xreplace(
            {s: v[0] for s, v in self.values.items() if len(v) == 1 and bits(v[0]) <= MAX_BITS}
        )

    def _judge(self, claim: Claim, text: str, strict: bool) -> Truth:
        if not claim.left.tokens or not claim.right.tokens:
            return Truth.NO_CLAIM
        if "⋯" in claim.right.texts:
            return judge_remainder(claim)
        left, right = claim.left.value, claim.right.value
        if left is None or right is None:
            labelled = any(
                s.words and len(s.tokens) == 1 and s.value is None for s in (claim.left, claim.right)
            )
            return Truth.NO_CLAIM if labelled else Truth.DOUBT
        rounding = bool(ROUNDING.search(text))
        if left.is_number and right.is_number:
            truth = judge(claim, left, right, rounding=rounding)
            return Truth.HOLDS if truth is not Truth.HOLDS and not strict and _runs_on(claim) else truth
        if claim.relation in "<>≤≥":
            return Truth.NO_CLAIM  # judged with the whole line
        tight = [parse(side.tokens, tight=True) for side in (claim.left, claim.right)]
        if same(left, right) or (None not in tight and same(*tight)):
            return Truth.HOLDS
        truth = self._equation(claim, left, right, rounding)
        return Truth.DOUBT if truth is Truth.FAILS and (claim.left.vague or claim.right.vague) else truth

    def _equation(self, claim: Claim, left: Expr, right: Expr, rounding: bool) -> Truth:
        goal = self.task.expression.value if self.task.expression else None
        if goal is not None and (left.free_symbols | right.free_symbols) & goal.free_symbols:
            # The letters of an expression stand for any number, unless one is being given a value or a name.
            return Truth.DOUBT if claim.left.is_name or not left.free_symbols else Truth.FAILS
        if claim.left.is_name and (plain := Symbol(left.name[0])) in self.values and left not in self.values:
            left = plain  # x₁ is one of the values of x
        unknowns = left.free_symbols | right.free_symbols
        a, b = self._filled(left), self._filled(right)
        if a.has(sympy.zoo, sympy.nan) or b.has(sympy.zoo, sympy.nan):
            return Truth.DOUBT
        if a.is_number and b.is_number:
            exact = replace(claim, continues=True, left=replace(claim.left, words=()))
            truth = judge(exact, a, b, rounding=rounding)
            if (
                truth is Truth.FAILS
                and len(unknowns) == 1
                and unknowns <= self.settled - set(self.task.values)
            ):
                self._solve(left - right, *unknowns)  # the letter may be in use for something new
                return Truth.DOUBT
            if truth is Truth.HOLDS and claim.left.is_name and claim.right.is_plain:
                self.settled.add(left)
            return truth
        if same(a, b):
            return Truth.HOLDS
        if len(open_ := (a - b).free_symbols) != 1:
            return Truth.NO_CLAIM if open_ else Truth.DOUBT
        (unknown,) = open_
        before = self.values.get(unknown)
        if before is None:
            return Truth.NO_CLAIM if self._solve(a - b, unknown) else Truth.DOUBT
        now = roots(a - b, unknown)
        if now is None:
            return Truth.DOUBT
        if (now or not before) and among(now, before):  # the same roots, or one case of several
            return Truth.HOLDS
        if claim.left.is_name and b.is_number:
            near = {judge(replace(claim, continues=True), value, b, rounding=rounding) for value in before}
            if near - {Truth.FAILS}:
                return Truth.HOLDS if Truth.HOLDS in near else Truth.DOUBT
        # Squaring or clearing a denominator can add roots, which are to be turned down later.
        return Truth.DOUBT if among(before, now) else Truth.FAILS

    def _solve(self, difference: Expr, unknown: Symbol) -> bool:
        found = roots(difference, unknown)
        self.settled.discard(unknown)
        if found:
            self.values[unknown] = found
        return bool(found)

    def _inequalities(self, line: Line) -> list[Truth]:
        """Each line must allow the same numbers as the question, or as one of its inequalities."""
        pieces: list[Set] = []
        for claim in line.claims:
            left, right = claim.left.value, claim.right.value
            if claim.relation not in "<>≤≥" or left is None or right is None or (left - right).is_number:
                continue
            unknown, *others = (left - right).free_symbols
            where = None if others else region(left, claim.relation, right, unknown)
            if where is None or unknown not in self.task.regions or len(line.claims) > MAX_GIVEN:
                return [Truth.DOUBT]
            pieces.append(pieces.pop() & where if claim.continues and pieces else where)
        if not pieces:
            return []
        given = self.task.regions[unknown]
        allowed = [*given, sympy.Intersection(*given)]
        line.region = sympy.Union(*pieces) if EITHER.search(line.text) else sympy.Intersection(*pieces)
        if line.region in allowed or all(piece in allowed for piece in pieces):
            return [Truth.HOLDS]
        # One case of several may be narrower than the answer, but a single half-line has no cases.
        simple = all(isinstance(g, sympy.Interval) and len(g.boundary) == 1 for g in given)
        return [
            Truth.FAILS if simple and self.task.solve and not TENTATIVE.search(line.text) else Truth.DOUBT
        ]


def _runs_on(claim: Claim) -> bool:
    """In 3 + 4 = 7 × 2 = 14, the 7 is both a result and the start of the next sum."""
    starts = [Side(claim.right.tokens[:length]) for length in (1, 2, 3)]
    return claim.goes_on and any(
        s.is_plain and s.value is not None and same(s.value, claim.left.value) for s in starts
    )
