"""The answer to an equation or a system: every root, and no false one."""

import re
from dataclasses import dataclass

from sympy import Expr

from homework.answers.derivation import NUMERAL
from homework.answers.expressions import final_side, in_form, judge_rounding
from homework.findings import Finding
from homework.maths.algebra import among, same, value
from homework.maths.arithmetic import Truth, is_near
from homework.maths.formulas import Formula, Side, formulas_in
from homework.maths.tasks import Task
from homework.maths.tokens import tokenize
from homework.maths.working import Line

NO_SOLUTION = re.compile(
    r"\bno (?:real )?(?:sol|root)|empty set|∅|无(?:实数?)?[解根]|没有(?:实数?)?[解根]", re.I
)
REJECTS = re.compile(
    r"reject|discard|extraneous|exclude|invalid|\bnot\b|n[’']t\b|\bcan(?:no)?t\b|\bdoesnt\b|舍|不合|不符|不是|不行|增根|不能取",
    re.I,
)
DENIED = re.compile(r"\b(?:no|not|none|neither|isn[’']?t)\b[^,;.]{0,12}extraneous|(?:不是|没有|无)增根", re.I)
CONCLUDES = re.compile(r"\b(?:so|only|therefore)\b|所以|故", re.I)
CLAUSE = re.compile(r"[,，;；。]|\b(?:so|but|or|and)\b|所以|或", re.I)


@dataclass(frozen=True)
class Stated:
    step: int
    side: Side

    def is_(self, root: Expr) -> bool:
        return any(same(value(node), root) for node in self.side.usual) or is_near(root, self.side)


def judge(task: Task, lines: list[Line], *, needs_work: bool) -> Finding:
    end = len(lines) - 1
    stated = {letter: _stated(task, lines, letter) for letter in task.unknowns}
    says_none = bool(NO_SOLUTION.search(lines[-1].text))
    if not task.solutions:
        if says_none:
            return Finding("right")
        kept = [each for values in stated.values() for each in values]
        is_doubted = any(REJECTS.search(line.text) or NO_SOLUTION.search(line.text) for line in lines)
        return Finding("false root", kept[-1].step) if kept and not is_doubted else Finding("no answer")
    if says_none:
        return Finding("no answer") if any(stated.values()) else Finding("answer", end)
    if len(task.solutions) > 1 and len(task.unknowns) > 1:
        return Finding("no answer")  # which value goes with which isn't read
    findings = [_judge_letter(task, lines, letter, stated[letter]) for letter in task.unknowns]
    if worst := next((finding for finding in findings if finding.result != "right"), None):
        return worst
    return (needs_work and _lack_of_work(task, lines)) or Finding("right")


def _stated(task: Task, lines: list[Line], letter: str) -> list[Stated]:
    """From "x = 3", "3 = x", or a last line such as "The answer is 3"."""
    found = []
    for step, line in enumerate(lines):
        for formula in line.formulas:
            first, last = formula.sides[0], formula.sides[-1]
            if formula.relations and not formula.is_inequality:
                if first.name == letter and last.value is not None:
                    found.append(Stated(step, final_side(formula, task)))
                elif last.name == letter and formula.sides[-2].value is not None:
                    found.append(Stated(step, formula.sides[-2]))
    end = max((step for step, line in enumerate(lines) if line.sides and not line.is_check), default=0)
    line = lines[end]
    bare = [f.sides[0] for f in line.formulas if not f.relations and f.sides[0].value is not None]
    is_answer = line.announces or line.is_wordless or (not found and len(bare) == len(line.formulas))
    if len(task.unknowns) == 1 and is_answer and not REJECTS.search(line.text):
        is_alone = not any(formula.letters and formula.relations for formula in line.formulas)
        results = [f.sides[-1] for f in line.with_truth(Truth.HOLDS)[-1:] if not f.letters and not found]
        found += [Stated(end, side) for side in (bare or results) if is_alone and side.value is not None]
    return found


def _judge_letter(task: Task, lines: list[Line], letter: str, stated: list[Stated]) -> Finding:
    roots = task.values_of(letter)
    given = [value(right) for left, right in task.givens if left.text == letter]
    has_false_root = not all(any(map(each.is_, roots)) for each in stated)
    rejected = _rejected(lines[min((each.step for each in stated), default=0) :], looks_back=has_false_root)
    if any(among([root], rejected) for root in roots):
        return Finding("no answer")
    last = max((each.step for each in stated), default=len(lines) - 1)
    for each in stated:
        if (
            each.step == last
            and not any(map(each.is_, roots))
            and not among([each.side.value], rejected + given)
        ):
            loosely = [value(reading.node) for reading in each.side.readings]
            if (
                rejected
                or each.side.vague
                or any(among([root], loosely) for root in roots)
                or (any(REJECTS.search(DENIED.sub("", line.text)) for line in lines[last:]))
            ):
                return Finding("no answer")
            is_false_root = among([each.side.value], [point.get(letter) for point in task.points])
            return Finding("false root" if is_false_root else "answer", last)
    if missing := [root for root in roots if not any(each.is_(root) for each in stated)]:
        return _incomplete(lines, missing, has_some=bool(stated))
    again = [each for each in stated if each.step == last]
    is_restated = all(
        any(o.step < last and same(o.side.value, each.side.value) for o in stated) for each in again
    )
    is_conclusion = (
        len(again) >= sum(bool(f.relations) for f in lines[last].formulas) and not lines[last].is_check
    )
    if is_restated and is_conclusion and not all(any(each.is_(root) for each in again) for root in roots):
        is_dropped = lines[last].announces or any(CONCLUDES.search(f.joint) for f in lines[last].formulas)
        return Finding("roots", last) if is_dropped and last == len(lines) - 1 else Finding("no answer")
    for root in roots:
        findings = [_in_form(task, root, each) for each in stated if each.is_(root)]
        finding = (
            findings[-1] if task.rounding else min(reversed(findings), key=lambda f: f.result != "right")
        )
        if finding.result != "right":
            return finding
    return Finding("right")


def _in_form(task: Task, root: Expr, stated: Stated) -> Finding:
    exact = next((node for node in stated.side.usual if same(value(node), root)), None)
    if exact:
        return in_form(task, stated.side, exact, stated.step)
    return judge_rounding(task, root, stated.side, stated.step) or Finding("no answer")


def _rejected(lines: list[Line], *, looks_back: bool) -> list[Expr | None]:
    """The first number of each clause that turns one down, or else the last number before that clause."""
    rejected, last = [], None
    for clause in (clause for line in lines for clause in CLAUSE.split(DENIED.sub("", line.text))):
        sides = [formula.sides[-1] for formula in formulas_in(tokenize(clause))]
        numbers = [side.value for side in sides if side.value is not None]
        if REJECTS.search(clause) and (numbers or (looks_back and last is not None)):
            rejected.append(numbers[0] if numbers else last)
        last = numbers[-1] if numbers else last
    return rejected


def _incomplete(lines: list[Line], missing: list[Expr], *, has_some: bool) -> Finding:
    """Said only if the root is nowhere in the last lines, in whatever words."""
    step = max((at for at, line in enumerate(lines) if line.sides or NUMERAL.search(line.text)), default=0)
    end = lines[step]
    bare = [
        f.sides[-1].value
        for line in lines[max(step - 1, 0) :]
        for f in line.formulas
        if not f.letters or not f.relations
    ]
    is_there = any(among([root], bare) for root in missing)
    if (
        is_there
        or any(line.truth is Truth.UNREAD for line in lines)
        or any(s.node is None for s in end.sides)
    ):
        return Finding("no answer")
    if not end.with_truth(Truth.HOLDS) and not (has_some and end.sides):
        return Finding("no answer")
    return Finding("roots" if has_some else "unfinished", step)


def _is_result(formula: Formula) -> bool:
    return (
        len(formula.sides) <= 2
        and all(side.name or not side.letters for side in formula.sides)
        and (bool(formula.letters) or not formula.relations)
    )


def _lack_of_work(task: Task, lines: list[Line]) -> Finding | None:
    formulas = [formula for line in lines for formula in line.formulas]
    work = [formula for line in lines for formula in line.with_truth(Truth.HOLDS) if not _is_result(formula)]
    if any(formula.letters for formula in work):
        return None
    places = sum(node.op == "letter" for pair in task.givens for side in pair for node in side.walk())
    takes_steps = places > len(task.letters) and len(task.letters) == len(task.unknowns)
    sums = [s.node for f in formulas if f.relations for s in f.sides[:-1] if s.node and not s.letters]
    if sums:  # the first must be made from the question's numbers, or put the answer back into it
        known = [*task.numbers, *(abs(root) for letter in task.unknowns for root in task.values_of(letter))]
        traced = [among([value(node)], known) for node in sums[0].walk() if node.op == "number"]
        return None if (all(traced) if takes_steps else any(traced)) else Finding("unsupported")
    if not takes_steps or not all(formula.sides[-1].is_plain or formula.letters for formula in formulas):
        return None
    if all(formula.sides[-1].is_plain for formula in formulas) and all(line.is_wordless for line in lines):
        return Finding("no working", len(lines) - 1)
    return (
        None
        if any(f.relations and not f.sides[-1].is_plain and f.sides[-1].value is not None for f in formulas)
        else Finding("unsupported")
    )
