"""The answer to an inequality: the same numbers as the question allows, with the unknown alone."""

import re

from homework.answers.equations import NO_SOLUTION
from homework.findings import Finding
from homework.maths.algebra import among
from homework.maths.arithmetic import Truth
from homework.maths.forms import is_expanded
from homework.maths.formulas import Formula
from homework.maths.regions import EITHER, region_in
from homework.maths.tasks import Task
from homework.maths.working import Line


def is_solved(formula: Formula) -> bool:
    """Such as x < 4, -1 < x ≤ 2 and x < 8 ÷ 2 = 4."""
    return formula.is_inequality and [bool(side.name) for side in formula.sides if side.letters] == [True]


def judge(task: Task, lines: list[Line]) -> Finding:
    region = task.region
    assert region
    steps = [step for step, line in enumerate(lines) if line.sides and (line.announces or not line.is_check)]
    if NO_SOLUTION.search(lines[-1].text):
        if region.is_empty:
            return Finding("right")
        is_remark = any(_allows(task, line.formulas) for line in lines if any(map(is_solved, line.formulas)))
        return Finding("no answer") if is_remark else Finding("answer", len(lines) - 1)
    if not steps:
        return Finding("no answer")
    if task.integers is not None:
        return _judge_list(task, lines[steps[-1]], steps[-1])
    related = [step for step in steps if any(f.is_inequality and f.letters for f in lines[step].formulas)]
    last = lines[steps[-1]]
    is_equation = any(f.sides[0].name and f.relations[:1] == ("=",) for f in last.formulas)
    if is_equation and related[-1:] != steps[-1:] and (last.is_wordless or last.announces):
        return Finding("relation", steps[-1])
    if not related or any(line.announces for line in lines[related[-1] + 1 :]):
        return Finding("no answer")
    step = related[-1]
    formulas = [f for f in lines[step].formulas if f.is_inequality and f.letters]
    if not is_solved(formulas[-1]):
        is_end = step == len(lines) - 1 and lines[step].truth is Truth.HOLDS
        return Finding("unfinished", step) if is_end else Finding("no answer")
    if is_equation and any(EITHER.search(f.joint) for f in last.formulas):
        return Finding("no answer")
    solved = [formula for formula in formulas if is_solved(formula)]
    # The last of the line may sum up those before it, or all may be meant together.
    tails = [solved[at:] for at in range(len(solved)) if not (at and EITHER.search(solved[at].joint))]
    if any((given := region_in(tail)) and given.equals(region) for tail in tails):
        if any(later.sides and not later.is_check for later in lines[step + 1 :]):
            return Finding("no answer")  # it is said again, in a way that wasn't read
        if task.wants_interval and not re.search(r"[(\[].+[,;].+[)\]]", lines[step].text):
            return Finding("other form")
        ends = [
            side.node for f in solved for side in (f.sides[0], f.sides[-1]) if side.node and not side.letters
        ]
        return Finding("right" if all(map(is_expanded, ends)) else "other form")
    everything = [f for line in lines for f in line.formulas if is_solved(f)]
    if any(_allows(task, everything[at:]) for at in range(len(everything))) or step < len(lines) - 1:
        return Finding("no answer")  # the pieces are there, on several lines or with a comma between them
    return Finding("answer", step) if lines[step].truth is not Truth.UNREAD else Finding("no answer")


def _allows(task: Task, formulas: list[Formula]) -> bool:
    """Whether they give the answer if "and" or "or" is put between them where nothing is said."""
    if any(EITHER.search(f.joint) or "and" in f.joint or "且" in f.joint for f in formulas[1:]):
        return False
    either = [Formula(f.sides, f.relations, "or") for f in formulas]
    return any(
        (given := region_in(each)) and task.region and given.equals(task.region)
        for each in (formulas, either)
    )


def _judge_list(task: Task, line: Line, step: int) -> Finding:
    wanted = task.integers or []
    start = max((at + 1 for at, f in enumerate(line.formulas) if f.is_inequality), default=0)
    listed = [formula.sides[-1].value for formula in line.formulas[start:] if not formula.sides[-1].name]
    if not listed or None in listed:
        return Finding("no answer")
    if among(listed, wanted) and among(wanted, listed):
        return Finding("right")
    is_range = any(word in line.text for word in ("...", "…", " to ", "到", "至", "个", "~"))
    return Finding("no answer") if is_range else Finding("answer", step)
