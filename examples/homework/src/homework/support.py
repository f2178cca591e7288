"""Whether a right answer comes from the steps, and the steps from the question."""

from sympy import Expr, Rational

from homework.answers import CHECK, final_answer, results
from homework.findings import Finding
from homework.maths.algebra import among
from homework.maths.arithmetic import Truth
from homework.maths.claims import Side, sides_in
from homework.maths.expressions import parse
from homework.maths.tokens import Token, tokenize
from homework.maths.working import Working


def lack_of_support(question: str, student: Working, teacher: Working | None) -> Finding | None:
    given = _numbers(tokenize(question))
    if teacher is None or sum(bool(line.claims) for line in teacher.lines) < 2:
        # With no worked solution to go by, the steps must at least use a number of the question.
        used = [n for line in student.lines if line.claims for n in _numbers(line.tokens)]
        unrelated = given and used and not student.task.is_self_evident and not set(used) & _forms(given)
        return Finding("unsupported") if unrelated else None

    answer = final_answer(student)
    copied = student.task.expression.tokens if student.task.expression else ()
    claimed = [side for line in student.lines for claim in line.claims for side in (claim.left, claim.right)]
    loose = [side for line in student.lines if not line.claims for side in sides_in(line.tokens)]
    if not any(_is_work(side) and side.tokens != copied for side in claimed + loose):
        return Finding("no working", answer.step if answer else None)
    if student.task.solve:
        claims = [claim for line in student.lines for claim in line.claims if claim.has_unknowns]
        supported = any(_is_work(claim.left) or _is_work(claim.right) for claim in claims)
    else:
        value = answer.sides[-1].value if answer else None
        supported = value is not None and _leads_to(value, given, student, teacher)
    return None if supported else Finding("unsupported")


def _is_work(side: Side) -> bool:
    return bool(side.tokens) and not side.is_plain and not side.is_name


def _numbers(tokens: list[Token] | tuple[Token, ...]) -> list[Expr]:
    return [value for token in tokens if token.kind == "number" and (value := parse([token])) is not None]


def _forms(numbers: list[Expr]) -> set[Expr]:
    """15% off is also written with 0.15, 85 and 0.85."""
    return {form for n in numbers for form in (n, n / 100, 100 - n, 1 - n / 100)}


def _leads_to(answer: Expr, given: list[Expr], student: Working, teacher: Working) -> bool:
    """Each result is made from the question's numbers, the teacher's or earlier ones, and is then used."""
    theirs = [n for line in teacher.lines for n in _numbers(line.tokens)] + results(teacher)
    known = {n for n in theirs if not among([n], [answer])} | _forms(given) | {Rational(1), Rational(100)}
    unused: set[Expr] = set()
    for line in student.lines:
        for claim, truth in zip(line.claims, line.truths, strict=False):
            left, right = claim.left.value, claim.right.value
            used = set(_numbers(claim.left.tokens + claim.right.tokens))
            unused -= used
            if left is None or right is None:
                continue
            if claim.has_unknowns and used <= known:
                known.update(v for s in (left - right).free_symbols for v in student.values.get(s, []))
            if truth is Truth.HOLDS:
                if left in known or (set(_numbers(claim.left.tokens)) <= known and not claim.left.is_name):
                    known.update([right, *_numbers(claim.right.tokens)])
                elif _is_work(claim.right) and set(_numbers(claim.right.tokens)) <= known:
                    known.add(left)
                if _is_work(claim.left) and len(claim.right.tokens) == 1 and not CHECK.match(line.text):
                    unused.add(right)
    return among([answer], known) and among(unused, [answer, *theirs])
