"""Equality, roots and regions. ``solve`` and ``simplify`` can take minutes, so they are not used."""

import random
from collections.abc import Iterable
from itertools import pairwise

import sympy
from sympy import Expr, Rational, Set, Symbol

from homework.maths.expressions import DIGITS, MAX_BITS, bits, root

TINY = Rational(1, 10**30)


def same(a: Expr, b: Expr) -> bool:
    """Equal numbers, or expressions that are equal whatever their unknowns are."""
    if a.is_Rational and b.is_Rational:
        return bool(a == b)
    # Different fractions of polynomials of low degree all but never agree at a point with 50 random digits.
    point = {s: _somewhere(s) for s in a.free_symbols | b.free_symbols}
    a, b = a.xreplace(point), b.xreplace(point)
    return bool(a.is_finite and b.is_finite and abs(a - b) <= TINY * max(1, abs(a)))


def _somewhere(symbol: Symbol) -> Expr:
    return Rational(random.Random(symbol.name).randrange(10**DIGITS, 2 * 10**DIGITS), 10**DIGITS).evalf(
        DIGITS
    )


def among(values: Iterable[Expr], others: Iterable[Expr]) -> bool:
    others = list(others)
    return all(any(same(value, other) for other in others) for value in values)


def roots(expression: Expr, unknown: Symbol) -> list[Expr] | None:
    """The real values at which it is zero, or None if they are beyond factors of degree two."""
    zeros, poles = (_zeros(part, unknown) for part in expression.as_numer_denom())
    return None if zeros is None or poles is None else [z for z in zeros if not among([z], poles)]


def _zeros(polynomial: Expr, unknown: Symbol) -> list[Expr] | None:
    if polynomial.has(sympy.zoo, sympy.nan) or polynomial.free_symbols - {unknown}:
        return None
    poly = sympy.Poly(polynomial, unknown)
    if poly.is_zero or any(bits(c) > MAX_BITS for c in poly.coeffs()):
        return None
    factorise = poly.degree() > 2 and poly.domain.is_Exact
    found: list[Expr] = []
    for factor in [f for f, _ in poly.factor_list()[1]] if factorise else [poly]:
        match factor.all_coeffs():
            case [_]:
                pass
            case [a, b]:
                found.append(-b / a)
            case [a, b, c]:
                if same(b * b, 4 * a * c):
                    found.append(-b / (2 * a))
                elif b * b > 4 * a * c:
                    found += [(-b + sign * root(b * b - 4 * a * c, 2)) / (2 * a) for sign in (-1, 1)]
            case _:
                return None
    return found


def region(left: Expr, relation: str, right: Expr, unknown: Symbol) -> Set | None:
    """Where an inequality holds, or None if its ends aren't fractions."""
    smaller = left - right if relation in "<≤" else right - left
    zeros, poles = (_zeros(part, unknown) for part in smaller.as_numer_denom())
    if (
        zeros is None
        or poles is None
        or smaller.has(sympy.Float)
        or not all(c.is_Rational for c in zeros + poles)
    ):
        return None
    cuts = sorted(set(zeros + poles)) or [Rational(0)]
    probes = [cuts[0] - 1, *((a + b) / 2 for a, b in pairwise(cuts)), cuts[-1] + 1]
    pieces = [sympy.Interval.open(a, b) for a, b in pairwise([-sympy.oo, *cuts, sympy.oo])]
    inside = [piece for piece, at in zip(pieces, probes, strict=True) if smaller.xreplace({unknown: at}) < 0]
    ends = [
        cut
        for cut in cuts
        if cut not in poles and (relation in "≤≥" if cut in zeros else smaller.xreplace({unknown: cut}) < 0)
    ]
    return sympy.Union(*inside, sympy.FiniteSet(*ends))


def solve_together(equations: list[Expr]) -> dict[Symbol, list[Expr]]:
    """The solutions of one equation, or the only solution of up to three linear ones. Otherwise nothing."""
    unknowns = sorted(set().union(*(e.free_symbols for e in equations)), key=str)
    if not 0 < len(unknowns) == len(equations) <= 3:
        return {}
    if len(unknowns) == 1:
        found = roots(equations[0], unknowns[0])
        return {} if found is None else {unknowns[0]: found}
    try:
        matrix, constants = sympy.linear_eq_to_matrix(equations, unknowns)
    except ValueError:  # not linear
        return {}
    if same(matrix.det(), Rational(0)):
        return {}
    return {unknown: [value] for unknown, value in zip(unknowns, matrix.LUsolve(constants), strict=True)}
