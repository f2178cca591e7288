"""Works out and solves with SymPy, within limits that keep every operation quick."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import combinations, product
from math import prod
from types import MappingProxyType

import sympy
from mpmath.libmp import NoConvergence
from sympy import Expr, Rational, Symbol
from sympy.polys.polyerrors import BasePolynomialError
from sympy.solvers.solvers import unrad

from homework import deadline
from homework.maths.syntax import Node, UnreadableError

MAX_BITS = 512  # of a numerator or a denominator
MAX_DEGREE = 8
MAX_TERMS = 300  # that an expression may have once it is multiplied out
MAX_UNKNOWNS = 4  # solved for together
DIGITS = 40

Point = Mapping[str, Expr]  # a value for each letter
NO_VALUES: Point = MappingProxyType({})
Equation = tuple[Node, Node]


def number(text: str) -> Rational:
    if len(text) > 40:
        raise UnreadableError
    if mixed := re.fullmatch(r"(\d+)[ 又](\d+)/(\d+)", text):
        whole, above, below = map(int, mixed.groups())
        return whole + _divided(Rational(above), Rational(below))
    digits, _, decimals = re.sub("[, ]", "", text).partition(".")
    return Rational(int(digits + decimals), 10 ** len(decimals))


def value(node: Node, point: Point = NO_VALUES) -> Expr | None:
    """A fraction or a long decimal. None if it is undefined, too large, or has a letter with no value."""
    deadline.check()
    if node.letters <= point.keys():
        with suppress(UnreadableError):
            return _build(node, point, exact=False)
    return None


def symbolic(node: Node, point: Point = NO_VALUES) -> Expr | None:
    """With exact roots. None if it would be slow to multiply out."""
    deadline.check()
    degree, terms = _size(node)
    if degree <= 3 * MAX_DEGREE and terms <= MAX_TERMS:
        with suppress(UnreadableError):
            return _build(node, point, exact=True)
    return None


def same(a: Expr | None, b: Expr | None) -> bool:
    if a is None or b is None:
        return False
    if a.is_Rational and b.is_Rational:
        return bool(a == b)
    return bool(abs(a - b) <= 1e-25 * max(abs(a), abs(b)) + 1e-32)


def among(values: Iterable[Expr | None], others: Iterable[Expr | None]) -> bool:
    others = list(others)
    return all(any(same(each, other) for other in others) for each in values)


def samples(letters: Iterable[str]) -> list[Point]:
    """Points at which two different expressions of school size don't agree by chance."""
    names = sorted(letters)
    return [
        {name: Rational(pow(7919, 3 * at + turn + 2, 10_007) + 1009, 1009) for at, name in enumerate(names)}
        for turn in range(3 if names else 1)
    ]


def identical(a: Node, b: Node) -> bool:
    pairs = [(value(a, point), value(b, point)) for point in samples(a.letters | b.letters)]
    defined = [pair for pair in pairs if pair != (None, None)]
    return bool(defined) and all(same(*pair) for pair in defined)


def _build(node: Node, point: Point, *, exact: bool) -> Expr:
    args = [_build(arg, point, exact=exact) for arg in node.args]
    match node.op:
        case "number":
            result = number(node.text)
        case "letter":
            result = point.get(node.text, Symbol(node.text, real=True))
        case "pi":
            result = sympy.pi if exact else sympy.pi.evalf(DIGITS)
        case "+" | "-":
            result = args[0] + args[1] if node.op == "+" else args[0] - args[1]
            if result.is_Float and abs(result) < 1e-30 * abs(args[0]):  # what rounding left of nothing
                result = Rational(0)
        case "neg":
            result = -args[0]
        case "abs":
            result = abs(args[0])
        case "*":
            result = args[0] * args[1]
        case "/" | "%":
            result = _divided(args[0], args[1] if node.op == "/" else Rational(100))
        case _:
            result = _raised(args[0], args[1] if node.op == "^" else Rational(1, int(node.text)), exact)
    if _bits(result) > 8 * MAX_BITS:
        raise UnreadableError
    return result


def _bits(number: Expr) -> int:
    if number.is_Rational:
        return int(max(number.p.bit_length(), number.q.bit_length()))
    return int(abs(sympy.log(abs(number)))) * 3 // 2 if number.is_Float and not number.is_zero else 1


def _divided(a: Expr, b: Expr) -> Expr:
    if b.is_zero:
        raise UnreadableError
    return a / b


def _raised(base: Expr, exponent: Expr, exact: bool) -> Expr:
    """The size of a power is judged before it is worked out. An odd root of a negative number is real."""
    if not exponent.is_number:
        return base**exponent
    is_unit = base in (1, -1) and exponent.is_Integer
    if (abs(exponent) * max(_bits(base) - 1, 1) > MAX_BITS and not is_unit) or (
        base.is_zero and exponent <= 0
    ):
        raise UnreadableError
    if exponent.is_Integer or not base.is_number:
        return base**exponent
    if base.is_negative:
        if not exponent.is_Rational or exponent.q % 2 == 0:
            raise UnreadableError
        return (-1) ** exponent.p * _raised(-base, exponent, exact)
    if exponent.is_Rational and exponent.q <= MAX_DEGREE and _bits(base) <= 64:
        result = base**exponent
        return result if exact or result.is_Rational else result.evalf(DIGITS)
    return base.evalf(DIGITS) ** exponent


def _size(node: Node) -> tuple[int, int]:
    """Bounds on the degree, and on the number of terms when it is multiplied out."""
    sizes = [_size(arg) for arg in node.args]
    if not sizes:
        return int(node.op == "letter"), 1
    degrees, terms = [degree for degree, _ in sizes], [count for _, count in sizes]
    if not node.letters and not node.has("root", "pi", "^"):
        return 0, 1
    if node.op in ("+", "-"):
        over_letters = any(each.op == "/" and each.args[1].letters for each in node.walk())
        return (sum(degrees) if over_letters else max(degrees)), sum(terms)
    if node.op == "^" and not node.args[1].letters:
        power = min(int(abs(value(node.args[1]) or 1)), 99) or 1
        return degrees[0] * power, min(terms[0] ** power, MAX_TERMS + 1) if degrees[0] or node.has(
            "root", "pi"
        ) else 1
    return sum(degrees), prod(terms)


def candidates(equations: list[Equation], known: Point = NO_VALUES) -> list[Point] | None:
    """The real solutions, and those that clearing fractions, roots and bars adds. None if it can't tell.

    With more unknowns than equations, a few of the solutions stand for all.
    """
    sides = [(symbolic(left, known), symbolic(right, known)) for left, right in equations]
    unknowns = sorted({name for pair in equations for node in pair for name in node.letters} - known.keys())
    if any(None in pair for pair in sides) or not unknowns or len(unknowns) > 2 * MAX_UNKNOWNS:
        return None
    if len(unknowns) > len(equations):
        return _some_solutions(equations, known, unknowns)
    symbols = [Symbol(name, real=True) for name in unknowns]
    found: list[Point] = []
    with suppress(UnreadableError, BasePolynomialError, NotImplementedError, NoConvergence):
        cases = [_polynomials(left, right, symbols) for left, right in sides]
        if len(symbols) > MAX_UNKNOWNS or prod(map(len, cases)) > 8:
            return None
        for system in product(*cases):
            for solution in _solved(list(system), symbols):
                if not any(all(map(same, solution, (other[n] for n in unknowns))) for other in found):
                    found.append({**known, **dict(zip(unknowns, solution, strict=True))})
        return found
    return None


def _some_solutions(equations: list[Equation], known: Point, unknowns: list[str]) -> list[Point] | None:
    for solved in list(combinations(unknowns, len(equations)))[:6]:
        found = [candidates(equations, {**known, **point}) for point in samples(set(unknowns) - set(solved))]
        if all(found):
            return [point for points in found for point in points or []]
    return None


def _polynomials(left: Expr, right: Expr, symbols: list[Symbol]) -> list[sympy.Poly]:
    """One for each way to take the bars off."""
    if any(power.exp.free_symbols for power in (left - right).atoms(sympy.Pow)):
        left, right = (sympy.expand_log(sympy.log(side), force=True) for side in (left, right))
    difference = left - right
    if bars := sorted(difference.atoms(sympy.Abs), key=str):
        if len(bars) > 3:
            raise UnreadableError
        opened = [difference.xreplace({bars[0]: sign * bars[0].args[0]}) for sign in (1, -1)]
        return [each for case in opened for each in _polynomials(case, Rational(0), symbols)]
    above = sympy.together(difference).as_numer_denom()[0]
    roots = [power for power in above.atoms(sympy.Pow) if power.free_symbols and not power.exp.is_Integer]
    if len(roots) > 2 or any(
        not root.exp.is_Rational or root.exp.q > 3 or root.base.count_ops() > 6 for root in roots
    ):
        raise UnreadableError
    if roots:
        above, substitution = unrad(above) or (above, [])
        if substitution:
            raise UnreadableError
    return [sympy.Poly(above, *symbols)]


def _solved(system: list[sympy.Poly], symbols: list[Symbol]) -> list[list[Expr]]:
    degrees = [polynomial.total_degree() for polynomial in system]
    if len(system) == len(symbols) == 1:
        (polynomial,) = system
        is_rational = polynomial.domain.is_QQ or polynomial.domain.is_ZZ
        if polynomial.is_zero or degrees[0] > (MAX_DEGREE if is_rational else 2):
            raise UnreadableError
        if degrees[0] > 2 and max(map(_bits, polynomial.coeffs())) > 32:  # near roots take long to tell apart
            raise UnreadableError
        roots = polynomial.real_roots() if is_rational else sympy.roots(polynomial)
        solutions = [[root] for root in roots]
    else:
        if prod(max(degree, 1) for degree in degrees) > 4 or max(degrees) > 2 or min(degrees) < 1:
            raise UnreadableError
        decimals = [_decimal_free(polynomial) for polynomial in system]
        found = sympy.solve(
            decimals, symbols, dict=True, simplify=False, check=False, quartics=False, cubics=False
        )
        solutions = [[each.get(symbol, symbol) for symbol in symbols] for each in found]
    if any(not root.is_number for solution in solutions for root in solution):
        raise UnreadableError  # the equations say the same thing
    numbers = [[root if root.is_Rational else root.evalf(DIGITS, chop=True) for root in s] for s in solutions]
    return [solution for solution in numbers if all(root.is_Number for root in solution)]


def _decimal_free(polynomial: sympy.Poly) -> Expr:
    """Surds in a system that isn't linear can keep SymPy busy for minutes."""
    if polynomial.total_degree() > 1 and not (polynomial.domain.is_QQ or polynomial.domain.is_ZZ):
        raise UnreadableError
    return polynomial.as_expr()


def critical_values(node: Node, letter: str) -> list[Expr]:
    """Where a denominator, a radicand or what stands between bars is zero."""
    zero = Node("number", text="0")
    inner = [each.args[-1] for each in node.walk() if each.op in ("/", "root", "abs")]
    found = [candidates([(each, zero)]) or [] for each in set(inner) if each.letters == {letter}]
    return [point[letter] for points in found for point in points]


def holds(left: Expr | None, relation: str, right: Expr | None) -> bool:
    if left is None or right is None:
        return False
    if same(left, right):
        return relation in "=≈≤≥"
    return relation == "≠" or relation in ("<≤" if left < right else ">≥")
