"""Whether an answer is written in the form that was asked for. Its value is checked elsewhere."""

import re
from collections.abc import Callable
from math import gcd

import sympy

from homework.maths.algebra import MAX_DEGREE, symbolic, value
from homework.maths.syntax import Node


def terms(node: Node) -> list[Node]:
    if node.op in ("+", "-"):
        return terms(node.args[0]) + ([node.args[1]] if node.op == "-" else terms(node.args[1]))
    return [node]


def factors(node: Node) -> tuple[list[Node], list[Node]]:
    """Those above and those below the line, without their signs."""
    if node.op == "neg":
        return factors(node.args[0])
    if node.op not in ("*", "/"):
        return [node], []
    (above, below), (over, under) = factors(node.args[0]), factors(node.args[1])
    return (above + over, below + under) if node.op == "*" else (above + under, below + over)


def _base(factor: Node) -> Node:
    return factor.args[0] if factor.op == "^" and not factor.args[1].has("+", "-", "*") else factor


def _is_sum(factor: Node) -> bool:
    return _base(factor).op in ("+", "-")


def _is_decimal(node: Node) -> bool:
    return node.op == "number" and "/" not in node.text


def is_scientific(node: Node) -> bool:
    above, below = factors(node)
    if below or len(above) != 2 or above[1].op != "^" or above[1].args[0].text != "10":
        return False
    return _is_decimal(above[0]) and bool(1 <= (value(above[0]) or 0) < 10) and is_term(above[1].args[1])


def is_term(node: Node) -> bool:
    """Such as -3x²y/4 or 2√3: one number in its lowest terms, and each letter or root once."""
    if node.op == "%" or is_scientific(node):
        return True
    above, below = factors(node)
    numbers = [[factor for factor in side if factor.op == "number"] for side in (above, below)]
    others = [factor for factor in above + below if factor.op != "number"]
    kinds = [_base(factor).text + _base(factor).op for factor in others]
    if max(map(len, numbers)) > 1 or len(set(kinds)) < len(kinds) or not all(map(_is_simplest, others)):
        return False
    if sum(each.op == "neg" for each in node.walk()) > 1 + sum(each.op == "^" for each in node.walk()):
        return False
    texts = [number.text for side in numbers for number in side]
    if mixed := re.search(r"(\d+)/(\d+)", " ".join(texts)):
        return len(texts) == 1 and gcd(*map(int, mixed.groups())) == 1 and int(mixed[1]) < int(mixed[2])
    if not numbers[1]:
        return True
    return all(map(str.isdecimal, texts)) and texts[-1] != "1" and gcd(*map(int, texts), len(texts) % 2) == 1


def _is_simplest(factor: Node) -> bool:
    if factor.op == "^":
        base, exponent = factor.args
        if exponent.letters:
            return not base.args
        return base.op in ("letter", "pi") and is_term(exponent) and value(exponent) not in (0, 1)
    if factor.op == "root":
        inside = factor.args[0]
        if inside.letters or not inside.text.isdecimal() or len(inside.text) > 12:
            return bool(inside.letters)
        return int(inside.text) > 1 and max(sympy.factorint(int(inside.text)).values()) < int(factor.text)
    return factor.op in ("letter", "pi") or (factor.op == "abs" and bool(factor.letters))


def is_expanded(node: Node) -> bool:
    """A sum of unlike terms, or one over a number, such as (3 + √15)/2."""
    above, below = factors(node)
    if len(above) == len(below) == 1 and above[0].op in ("+", "-") and below[0].op == "number":
        return is_expanded(above[0]) and _is_cancelled(above, below)
    expression = symbolic(node)
    if expression is None or not all(map(is_term, terms(node))):
        return False
    return len(terms(node)) == len(sympy.Add.make_args(sympy.expand(expression)))


def _is_cancelled(above: list[Node], below: list[Node]) -> bool:
    top, bottom = ([symbolic(factor) for factor in side] for side in (above, below))
    if None in top + bottom:
        return False
    return bool(abs(sympy.gcd(sympy.expand(sympy.Mul(*top)), sympy.expand(sympy.Mul(*bottom)))) == 1)


def is_simplified(node: Node) -> bool:
    """Multiplied out, or one fraction with nothing left to cancel."""
    above, below = factors(node)
    over_letters = [term for term in terms(node) if any(factor.letters for factor in factors(term)[1])]
    sums = [factor for factor in above + below if _is_sum(factor)]
    is_multiple = len(sums) == 1 and sums[0] in above and sums[0].op != "^" and sums[0].has("root", "pi")
    if not sums or len(terms(node)) > 1 or not (node.letters or is_multiple):
        return is_expanded(node) and (len(terms(node)) == 1 or len(over_letters) <= 1)
    tidy = all(is_expanded(_base(factor)) and not _base(factor).has("/") for factor in above + below)
    one_number = all(sum(factor.op == "number" for factor in side) <= 1 for side in (above, below))
    tidy = tidy and (bool(node.letters) or all(f.op == "number" or f in sums for f in above + below))
    return tidy and one_number and _is_cancelled(above, below)


def is_factorised(node: Node) -> bool:
    """No factor has a factor of its own, be it only a number."""
    above, below = factors(node)
    for factor in filter(_is_sum, above + below):
        expression = symbolic(_base(factor))
        if expression is None or not is_expanded(_base(factor)) or not expression.is_polynomial():
            return False
        if len(expression.free_symbols) > MAX_DEGREE:
            return False
        content, parts = sympy.factor_list(expression)
        if abs(content.as_numer_denom()[0]) != 1 or sum(power for _, power in parts) > 1:
            return False
    return all(_is_sum(factor) or is_term(factor) for factor in above + below)


def is_rationalised(node: Node) -> bool:
    return not any(each.op == "/" and each.args[1].has("root") for each in node.walk())


def _is_mixed(node: Node) -> bool:
    number = value(node)
    return number is not None and (abs(number) < 1 or number.is_Integer or "/" in factors(node)[0][0].text)


def _has_no_point(node: Node) -> bool:
    return not node.has("%") and not any("." in each.text for each in node.walk())


def _has_positive_powers(node: Node) -> bool:
    return not any(each.op == "^" and each.args[1].has("neg") for each in node.walk())


FORMS: dict[str, Callable[[Node], bool]] = {
    "expanded": is_expanded,
    "factorised": is_factorised,
    "rationalised": is_rationalised,
    "scientific": lambda node: is_expanded(node) if node.letters else is_scientific(node),
    "mixed number": _is_mixed,
    "fraction": _has_no_point,
    "exact": lambda node: True,  # as is any form whose value is right, 3.4 too
    "single fraction": lambda node: len(terms(node)) == 1,
    "decimal": lambda node: _is_decimal(factors(node)[0][0]) and not node.has("/", "*"),
    "power": lambda node: is_term(node) if node.letters else node.op == "^" and all(map(is_term, node.args)),
    "positive powers": _has_positive_powers,
}


def shape(node: Node) -> set[str]:
    """The forms that it has, by which it can be compared with the teacher's answer."""
    signs = {op for op in ("root", "%") if node.has(op)}
    return signs | {name for name, has_form in FORMS.items() if has_form(node)}
