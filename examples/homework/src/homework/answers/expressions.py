"""The answer to "calculate", "simplify", "expand" and "factorise"."""

from dataclasses import replace

from sympy import Expr, Rational, floor, log

from homework.findings import Finding
from homework.maths import forms
from homework.maths.algebra import among, identical, same, value
from homework.maths.arithmetic import Truth, is_near, last_place
from homework.maths.formulas import Formula, Side
from homework.maths.syntax import Node
from homework.maths.tasks import Task
from homework.maths.working import Line


def judge(task: Task, lines: list[Line]) -> Finding:
    formulas = [(step, _subject_first(f, task)) for step, line in enumerate(lines) for f in line.formulas]
    results = [(step, formula) for step, formula in formulas if _gives_result(formula, task)]
    unchecked = [(step, f) for step, f in results if not lines[step].is_check or lines[step].announces]
    if unchecked and not _is_finished(task, final_side(results[-1][1], task)):
        results = unchecked
    if not results:
        return Finding("no answer")
    step, formula = results[-1]
    if any(line.announces for line in lines[step + 1 :]):
        return Finding("no answer")
    is_solved_for = any(
        at > step and f.sides[0].name in task.letters and f.relations[:1] == ("=",) and not lines[at].is_check
        for at, f in formulas
    )
    if (is_solved_for and not task.givens) or lines[step].denies:
        return Finding("no answer")
    side = final_side(formula, task)
    if node := _matching(task, side.usual):
        finding = in_form(task, side, node, step)
        if finding.result == "right":
            return _lack_of_work(task, lines, formula) or finding
        was_finished = any(_is_finished(task, s) for _, f in results[:-1] for s in f.sides)
        return Finding("no answer") if was_finished and not lines[step].is_wordless else finding
    wanted = value(task.target, task.solutions[0]) if task.target else None
    if wanted is not None and (rounded := judge_rounding(task, wanted, side, step)):
        return rounded
    was_reached = any(_is_finished(task, s) for line in lines for s in line.sides)
    is_clear = lines[step].announces or lines[step].is_wordless or (not was_reached and not side.vague)
    if not is_clear or side.node is None or _matching(task, [reading.node for reading in side.readings]):
        return Finding("no answer")
    if was_reached and not lines[step].announces:
        return Finding("no answer")  # it was found, and then came something more
    return _divergence(task, lines) or Finding("answer", step)


def _subject_first(formula: Formula, task: Task) -> Formula:
    is_turned = task.target and formula.relations == ("=",) and formula.sides[1].name == task.target.text
    return replace(formula, sides=formula.sides[::-1]) if is_turned else formula


def _gives_result(formula: Formula, task: Task) -> bool:
    """Unlike "x ≠ 1", "when x = 3", "÷ 2" and a letter in a sentence."""
    first, last = formula.sides[0], formula.sides[-1]
    is_given = first.name and first.name in task.letters and first.node != task.target and not first.given
    if formula.is_inequality or not last.tokens or (is_given and formula.relations):
        return False
    return last.tokens[0].text not in "*÷/" and not (
        last.name and not last.is_wordless and not formula.relations
    )


def final_side(formula: Formula, task: Task) -> Side:
    """The last of a chain, unless that is a decimal added for information, as in 5√3 ≈ 8.66."""
    *before, last = formula.sides
    if before and before[-1].value is not None and not task.rounding and "decimal" not in task.forms:
        is_added = is_near(before[-1].value, last) and (
            not same(before[-1].value, last.value) or "fraction" in task.forms
        )
        if is_added and before[-1].node and forms.is_expanded(before[-1].node):
            return before[-1]
    return last


def _matching(task: Task, nodes: list[Node]) -> Node | None:
    target = task.target
    assert target
    nodes = [node for node in nodes if target.has("abs", "root") or not (node.has("abs") and node.letters)]
    fitting = (n for n in nodes if all(same(value(n, p), value(target, p)) for p in task.solutions))
    return next(fitting, None)


def _is_finished(task: Task, side: Side) -> bool:
    node = _matching(task, side.usual) if side.tokens else None
    return node is not None and in_form(task, side, node, 0).result == "right"


def in_form(task: Task, side: Side, node: Node, step: int) -> Finding:
    """The value is right. Copying the question out again must not count as an answer."""
    if (
        task.rounding
        and (number := value(node)) is not None
        and not same(number, _round(number, task.rounding))
    ):
        return Finding("rounding", step)
    if node.letters - task.free:
        return Finding("unfinished", step)
    if task.target and task.target.op == "letter":  # a formula that was to be rearranged
        return Finding("right")
    if not all(forms.FORMS[name](node) for name in task.forms):
        return Finding("factors" if "factorised" in task.forms else "form", step)
    if task.forms & {"factorised", "power"}:
        return Finding("right")
    if not forms.is_simplified(node):
        is_usable = (
            side.is_plain or not task.target or not node.has("+", "-", "^") or "expanded" in task.forms
        )
        return Finding("other form") if is_usable and not task.wants_simplest else Finding("simplest", step)
    if node == task.target:
        return Finding("unfinished", step)
    if not forms.is_rationalised(node) or (
        node.letters and not node.has("/") and not forms.is_expanded(node)
    ):
        return Finding("other form")  # schools differ
    return Finding("right")


def _place(number: Expr, rounding: tuple[int, bool]) -> Expr:
    """The worth of the last digit that is kept."""
    digits, are_significant = rounding
    if are_significant and number != 0:
        digits -= 1 + int(floor(log(abs(number).evalf(30), 10).evalf(30) + 1e-20))
    return Rational(10) ** -digits


def _round(number: Expr, rounding: tuple[int, bool]) -> Expr:
    place = _place(number, rounding)
    return (1 if number >= 0 else -1) * floor(abs(number) / place + Rational(1, 2)) * place


def judge_rounding(task: Task, wanted: Expr, side: Side, step: int) -> Finding | None:
    """None if the side isn't the wanted number to any number of places."""
    if task.rounding and side.is_plain and same(side.value, _round(wanted, task.rounding)):
        has_places = last_place(side) == min(_place(side.value, task.rounding), 1)
        return Finding("right") if has_places else Finding("rounding", step)
    if not is_near(wanted, side) or last_place(side) is None:
        return None
    if task.rounding:
        return Finding("rounding", step)
    return (
        Finding("form", step) if task.forms & {"exact", "fraction", "rationalised"} else Finding("other form")
    )


def _lack_of_work(task: Task, lines: list[Line], formula: Formula) -> Finding | None:
    target = task.target
    assert target
    sides = [side for line in lines for side in line.sides]
    if task.shows_simplifying and not forms.is_simplified(target):
        nodes = [node for side in sides for node in side.usual if identical(node, target)]
        if not any(map(forms.is_simplified, nodes)):
            return Finding("unsupported")
    return Finding("unsupported") if _is_made_up(task, lines, formula) else None


def _is_made_up(task: Task, lines: list[Line], last: Formula) -> bool:
    """A true sum that has little to do with the question, such as 4 + 4 = 8 for 3 + 5."""
    start = last.sides[0]
    if (
        not last.relations
        or start.given
        or not start.node
        or start.is_plain
        or task.letters
        or not task.target
    ):
        return False
    earlier = [f for line in lines for f in line.with_truth(Truth.HOLDS) if f is not last]
    known = [*task.numbers[1:], *(abs(s.value) for f in earlier for s in f.sides if s.value is not None)]
    parts = {node: abs(number) for node in start.node.walk() if (number := value(node)) is not None}
    if task.target.has("/", "root", "^") or any({".", "/"} & set(node.text) for node in task.target.walk()):
        # Such numbers are rewritten on the way, so one that is recognised is enough.
        return not earlier and not any(among([number], known) for number in list(parts.values())[1:])
    return not among([number for node, number in parts.items() if node.op == "number"], known)


def _divergence(task: Task, lines: list[Line]) -> Finding | None:
    """With no "=" between the lines, the first that isn't the expression any more."""
    on_course = [any(_matching(task, side.usual) for side in line.sides) for line in lines]
    step = max((at + 1 for at, is_on in enumerate(on_course) if is_on), default=len(lines))
    if step < len(lines) and lines[step].is_wordless and len(lines[step].sides) == 1:
        return Finding("answer", step)
    return None
