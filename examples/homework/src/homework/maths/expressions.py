"""Builds SymPy expressions from tokens, within limits that keep every later operation quick.

SymPy's own readers (``sympify``, ``parse_expr``) run their input as Python, so no student's text goes there.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import sympy
from sympy import Expr, Rational

from homework.maths.tokens import Token

MAX_TOKENS = 300
MAX_DEPTH = 20
MAX_BITS = 256  # of a numerator or a denominator
MAX_DEGREE = 6
MAX_UNKNOWNS = 10
DIGITS = 50  # π and roots become decimals of this length, which need no symbolic simplification


class ExpressionError(Exception):
    """Not an expression, or one past the limits."""


@dataclass(frozen=True)
class Term:
    """A value, with bounds on the degrees of its numerator and denominator."""

    value: Expr
    above: int = 0
    below: int = 0

    def __post_init__(self) -> None:
        if max(self.above, self.below) > MAX_DEGREE or bits(self.value) > MAX_BITS:
            raise ExpressionError


def bits(value: Expr) -> int:
    if value.is_Rational:
        return int(max(value.p.bit_length(), value.q.bit_length()))
    if value.is_Float and not value.is_zero:
        return int(abs(sympy.log(abs(value)))) * 3 // 2
    return 0


def number(text: str) -> Rational:
    if len(text) > 40:
        raise ExpressionError
    if mixed := re.fullmatch(r"(\d+)[ 又](\d+)/(\d+)", text):
        whole, above, below = map(int, mixed.groups())
        if not below:
            raise ExpressionError
        return whole + Rational(above, below)
    digits, _, decimals = re.sub("[, ]", "", text).partition(".")
    return Rational(int(digits + decimals), 10 ** len(decimals))


def parse(tokens: Sequence[Token], *, tight: bool = False) -> Expr | None:
    """The value, or None. With ``tight``, "6 ÷ 1/2" and "6x ÷ 2x" divide by the whole of 1/2 and 2x."""
    if len(tokens) > MAX_TOKENS or len({t.text for t in tokens if t.kind == "letter"}) > MAX_UNKNOWNS:
        return None
    parser = _Parser(tokens, tight)
    try:
        value = parser.sum(0).value
    except ExpressionError:
        return None
    return None if parser.rest else value


class _Parser:
    def __init__(self, tokens: Sequence[Token], tight: bool) -> None:
        self.tokens = tokens
        self.rest = list(reversed(tokens))
        self.tight = tight

    def take(self, *signs: str) -> str | None:
        return self.rest.pop().text if self.rest and self.rest[-1].text in signs else None

    def factor_follows(self) -> bool:
        return bool(self.rest) and (self.rest[-1].kind == "letter" or self.rest[-1].text in ("(", "√", "π"))

    def number_follows_bracket(self) -> bool:
        return (
            bool(self.rest)
            and self.rest[-1].kind == "number"
            and self.tokens[-len(self.rest) - 1].text == ")"
        )

    def sum(self, depth: int) -> Term:
        a = self.product(depth)
        while sign := self.take("+", "-"):
            b = self.product(depth)
            value = a.value + b.value if sign == "+" else a.value - b.value
            a = Term(value, max(a.above + b.below, b.above + a.below), a.below + b.below)
        return a

    def product(self, depth: int) -> Term:
        term = self.power(depth)
        while True:
            if self.take("/", "÷"):
                term = _times(term, _inverse(self.divisor(depth)))
            elif self.take("*") or self.factor_follows() or self.number_follows_bracket():
                term = _times(term, self.power(depth))
            else:
                return term

    def divisor(self, depth: int) -> Term:
        term = self.power(depth)
        if self.tight and self.rest and not self.rest[-1].spaced and self.take("/"):
            term = _times(term, _inverse(self.power(depth)))
        while self.tight and self.factor_follows():
            term = _times(term, self.power(depth))
        return term

    def power(self, depth: int) -> Term:
        if sign := self.take("+", "-"):
            term = self.power(_deeper(depth))
            return term if sign == "+" else Term(-term.value, term.above, term.below)
        term = self.atom(depth)
        if self.take("%"):
            term = _times(term, Term(Rational(1, 100)))
        return _raised(term, self.power(_deeper(depth)).value) if self.take("^") else term

    def atom(self, depth: int) -> Term:
        if self.take("("):
            term = self.sum(_deeper(depth))
            if not self.take(")"):
                raise ExpressionError
            return term
        if self.take("√"):
            return _raised(self.atom(_deeper(depth)), Rational(1, 2))
        if self.take("π"):
            return Term(sympy.pi.evalf(DIGITS))
        if not self.rest or self.rest[-1].kind not in ("number", "letter"):
            raise ExpressionError
        token = self.rest.pop()
        return Term(number(token.text)) if token.kind == "number" else Term(sympy.Symbol(token.text), 1)


def _deeper(depth: int) -> int:
    if depth >= MAX_DEPTH:
        raise ExpressionError
    return depth + 1


def _times(a: Term, b: Term) -> Term:
    return Term(a.value * b.value, a.above + b.above, a.below + b.below)


def _inverse(term: Term) -> Term:
    if term.value.is_number and term.value.is_zero:
        raise ExpressionError
    return Term(1 / term.value, term.below, term.above)


def _raised(base: Term, exponent: Expr) -> Term:
    """The size of a power is judged before it is worked out."""
    if not exponent.is_Rational or abs(exponent) * max(bits(base.value) - 1, 1) > MAX_BITS:
        raise ExpressionError
    if exponent < 0:
        base, exponent = _inverse(base), -exponent
    if exponent.is_Integer:
        return Term(base.value**exponent, base.above * int(exponent), base.below * int(exponent))
    if not base.value.is_number or base.value < 0 or exponent.q > MAX_DEGREE:
        raise ExpressionError
    return _raised(Term(root(base.value, exponent.q)), sympy.Integer(exponent.p))


def root(value: Expr, index: int) -> Expr:
    """Exact if it is a fraction."""
    if value.is_Rational:
        (above, exact), (below, too) = (sympy.integer_nthroot(part, index) for part in (value.p, value.q))
        if exact and too:
            return Rational(above, below)
    return value.evalf(DIGITS) ** Rational(1, index)
