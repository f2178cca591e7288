"""Finds a solution's final answer, and compares it with the teacher's or with the question's own."""

import re
from dataclasses import dataclass, replace

import sympy
from sympy import Expr, Symbol

from homework.findings import Finding
from homework.maths.algebra import among, same
from homework.maths.arithmetic import Truth, last_place
from homework.maths.claims import Side, sides_in
from homework.maths.tasks import Task, finished_form
from homework.maths.tokens import SCALING
from homework.maths.units import factors
from homework.maths.working import Line, Working

MARKER = re.compile(r"\banswer\b|\bans\b|答|####", re.I)
CHECK = re.compile(r"\W*(?:check|verif|检验|验算|经检验)", re.I)
HEDGE = re.compile(r"\b(?:or|not|maybe|isn't)\b|或|不是|可能|≠", re.I)
REJECTED = re.compile(r"reject|discard|extraneous|no solution|无解|舍|不合|增根", re.I)


@dataclass(frozen=True)
class Answer:
    step: int
    sides: list[Side]  # what may be the answer, the likeliest last
    announced: bool


def final_answer(working: Working) -> Answer | None:
    for step, line in reversed(list(enumerate(working.lines))):
        announced = bool(MARKER.search(line.text))
        if not CHECK.match(line.text) and ((sides := _candidates(line, working)) or announced):
            return Answer(step, sides, announced) if sides else None
    return None


def _candidates(line: Line, working: Working) -> list[Side]:
    """The result of the last calculation, and the numbers after it that the question didn't give."""
    cut = max((i + 1 for i, token in enumerate(line.tokens) if token.kind == "relation"), default=0)
    marker = max((i + 1 for i, token in enumerate(line.tokens) if MARKER.match(token.text)), default=0)
    sides = [s for s in sides_in(line.tokens[max(cut, marker) :]) if s.tokens and not s.is_name]
    result: list[Side] = []
    if cut > marker and line.claims and (claim := line.claims[-1]).right.tokens:
        result, sides = ([claim.left], sides) if claim.right.is_name else ([claim.right], sides[1:])
    new = [s for s in sides if s.value is None or not among([s.value], working.task.numbers)]
    return result + new or sides


def results(working: Working) -> list[Expr]:
    """The values that checked steps arrive at."""
    return [
        side.value
        for line in working.lines
        for claim, truth in zip(line.claims, line.truths, strict=False)
        for side in (claim.right, claim.left)
        if truth is Truth.HOLDS and side.value is not None and (side is claim.right or claim.right.is_name)
    ]


def compare(student: Working, teacher: Working | None) -> Finding:
    task = student.task
    if task.solve:
        return _compare_regions(student) if task.regions else _compare_roots(student, teacher)
    key = final_answer(teacher) if teacher else None
    wanted = task.expression if key is None else key.sides[-1]
    if wanted is None or wanted.value is None:
        return Finding("no reference" if teacher is None else "other route")
    given = final_answer(student)
    if given is None or (value := given.sides[-1].value) is None:
        return Finding("no answer")
    if _matches(given.sides[-1], wanted):
        if _is_hedged(student, given, wanted) or (
            teacher and key and not _has_every_part(student, given, teacher, key)
        ):
            return Finding("no answer")
        return _compare_forms(task, given, value, wanted if key else None)
    if any(_may_match(side, wanted) for side in given.sides) or task.has_parts:
        return Finding("no answer")
    if not given.announced:
        if among([wanted.value], results(student) + stated_values(student)):
            return Finding("no answer")  # it was found, and then came something more
        if teacher and among([value], results(teacher)):
            return Finding("unfinished", given.step)
    if wanted.value.is_number != value.is_number or (
        teacher and key and _lists_several(teacher.lines[key.step], key)
    ):
        return Finding("no answer")
    return Finding("answer", given.step)


def _is_hedged(student: Working, given: Answer, wanted: Side) -> bool:
    """As in "31 or 32", "not 32", and "32 thousand" or "32 cents" when nobody else spoke of those."""
    line, expected = student.lines[given.step], " ".join([student.task.words, *wanted.words]).lower()
    scaled = any(SCALING.match(word) and word.lower() not in expected for word in given.sides[-1].words[:1])
    sizes = factors(given.sides[-1].units, Side(words=tuple(expected.split())).units)
    scaled |= bool(sizes) and 1 not in sizes and not wanted.units
    return scaled or bool(HEDGE.search(line.text) and (len(given.sides) > 1 or not line.claims))


def _has_every_part(student: Working, given: Answer, teacher: Working, key: Answer) -> bool:
    if student.task.has_parts:
        parts = results(teacher) if len(teacher.lines) > 1 else _values(key)
    elif _lists_several(teacher.lines[key.step], key):
        parts = stated_values(teacher) + _values(key)
    else:
        return True
    return bool(parts) and among(parts, results(student) + stated_values(student) + _values(given))


def _values(answer: Answer) -> list[Expr]:
    return [side.value for side in answer.sides if side.value is not None]


def _lists_several(line: Line, key: Answer) -> bool:
    return len(key.sides) > 1 or sum(not claim.continues for claim in line.claims) > 1


def _matches(given: Side, wanted: Side) -> bool:
    if given.value is None or wanted.value is None:
        return False
    scales = factors(given.units, wanted.units) or {1}
    # A key of "40" doesn't say whether it is a percentage.
    bare = "%" in given.texts and not wanted.words and wanted.value.is_Integer
    return any(same(given.value * scale, wanted.value) for scale in ({100, 1} if bare else scales))


def _may_match(given: Side, wanted: Side) -> bool:
    """Equal once rounded, in another unit, or with a word such as "million"."""
    a, b = given.value, wanted.value
    if a is None or b is None or given.vague or wanted.vague or _matches(given, wanted):
        return True
    if not a.is_number or not b.is_number:
        return False
    places = [place for side in (given, wanted) if (place := last_place(side)) is not None and place < 1]
    if places and not (a.is_Integer or b.is_Integer) and abs(a - b) <= max(places) / 2:
        return True
    scales = set() if wanted.units else factors(given.units)
    percent = {sympy.Rational(1, 100)} if "%" in wanted.texts and "%" not in given.texts else set()
    return any(same(a * scale, b) for scale in scales | percent)


def _compare_forms(task: Task, given: Answer, value: Expr, wanted: Side | None) -> Finding:
    """The value is right. Copying the question out again must not count as an answer."""
    last = given.sides[-1]
    if value.is_number:
        done = last.is_plain or (wanted is not None and _shape(last) == _shape(wanted))
        if task.expression is not None:
            unreduced = "/" in last.texts and value.is_Rational and last.texts[-1] != str(value.q)
            done = done and not unreduced and last.texts != task.expression.texts
        return Finding("right") if done else Finding("unfinished", given.step)
    wanted = wanted or finished_form(task, value)
    if wanted is not None and _shape(last) == _shape(wanted):
        return Finding("right")
    copied = task.expression is not None and _shape(last) == _shape(task.expression)
    return Finding("unfinished", given.step) if copied else Finding("no answer")


def _shape(side: Side) -> tuple[int, int, int]:
    kinds = [token.kind for token in side.tokens]
    return kinds.count("letter"), kinds.count("number"), side.texts.count("(")


def _stated(working: Working) -> dict[Symbol, list[Expr]]:
    """The values in lines such as "x = 3" and "x₁ = 6/2 = 3", also when the chain goes on below."""
    stated: dict[Symbol, list[Expr]] = {}
    name = None
    for claim in (claim for line in working.lines for claim in line.claims):
        if claim.right.is_name and not claim.left.is_name:
            claim = replace(claim, left=claim.right, right=claim.left, continues=False)
        if not claim.continues:
            name = Symbol(claim.left.texts[0][0]) if claim.left.is_name else None
        if (
            name is not None
            and claim.relation == "="
            and claim.right.is_plain
            and claim.right.value is not None
        ):
            stated.setdefault(name, []).append(claim.right.value)
    return stated


def stated_values(working: Working) -> list[Expr]:
    return [value for values in _stated(working).values() for value in values]


def _compare_roots(student: Working, teacher: Working | None) -> Finding:
    stated, wanted, end = _stated(student), student.task.values, len(student.lines) - 1
    everything = [value for values in wanted.values() for value in values]
    if not everything or any(REJECTED.search(line.text) for line in student.lines):
        return Finding("no answer")
    if teacher and not among(stated_values(teacher), everything):
        return Finding("other route")  # the question was misread, or the key is wrong
    answer = final_answer(student)
    if answer and not student.lines[answer.step].claims and len(wanted) == 1:  # "The answer is 7."
        plain_values = [side.value for side in answer.sides if side.value is not None and side.is_plain]
        if re.search(r"\bnot\b|不是", student.lines[answer.step].text):
            return Finding("no answer")
        if not among(plain_values, everything):
            return Finding("answer", answer.step) if answer.announced else Finding("no answer")
        stated.setdefault(next(iter(wanted)), []).extend(plain_values)
    if all(among(values, stated.get(unknown, [])) for unknown, values in wanted.items()):
        exact = all(among(stated[unknown], values) for unknown, values in wanted.items())
        return Finding("right" if exact else "no answer")
    legible = answer and len(answer.sides) == 1 and not answer.sides[0].vague and student.lines[end].claims
    unread = any(Truth.DOUBT in line.truths for line in student.lines)
    if unread or not legible or not all(value.is_Rational for value in everything):
        return Finding("no answer")
    return Finding("roots" if set(stated) & set(wanted) else "unfinished", end)


def _compare_regions(student: Working) -> Finding:
    (given,) = student.task.regions.values()
    lines = [(step, line) for step, line in enumerate(student.lines) if line.region is not None]
    if not lines:
        return Finding("no answer")
    step, line = lines[-1]
    # In "2x < 8, so x < 8 ÷ 2 = 4", all but the ends of the last chain is working.
    first = [claim for claim in line.claims if not claim.continues] or line.claims
    ends = [first[-1].left, line.claims[-1].right]
    if line.claims[-1].continues and line.claims[-1].relation != "=":
        ends.append(line.claims[-1].left)
    solved = all(side.is_name or side.is_plain for side in ends)
    after = [later for later in student.lines[step + 1 :] if not CHECK.match(later.text)]
    if any(claim.relation == "=" and not claim.continues for claim in line.claims) or any(
        MARKER.search(later.text) or (later.claims if solved else re.search(r"\d", later.text))
        for later in after
    ):
        return Finding("no answer")  # the answer may be there, in a form that wasn't read
    if solved and line.region == sympy.Intersection(*given):
        return Finding("right")
    return Finding("unfinished", step) if Truth.DOUBT not in line.truths else Finding("no answer")
