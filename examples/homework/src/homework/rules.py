"""The Validator with no model. It speaks only when it is sure."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from homework.answers import choices, equations, expressions, inequalities, stories
from homework.deadline import OutOfTimeError, limited
from homework.findings import Finding
from homework.maths import forms
from homework.maths.algebra import among
from homework.maths.arithmetic import Truth
from homework.maths.instructions import BLANK, PROVE
from homework.maths.regions import region_in
from homework.maths.tasks import MAX_QUESTION, Task, read_task, wording
from homework.maths.tokens import letters_in
from homework.maths.working import Line, follow
from homework.proofs import check_proof
from homework.readings import readings_of

MAX_CHARACTERS = 6000
MAX_STEPS = 100
MAX_SECONDS = 3  # of CPU time for one part. A usual one takes a few hundredths.
SENTENCE_END = re.compile(
    r"(?<=[。；;])|(?<=[^\s.]\.)(?<!\b[A-Z]\.)(?<!Mr\.)(?<!Mrs\.)(?<!^\d\.)\s+(?=[A-Z])"
)


@dataclass(frozen=True)
class Checked:
    finding: Finding
    lines: list[Line]
    is_computed: bool = False  # the lines were checked against the question's own formulas
    readings: tuple[str | None, ...] = ()


def cut(solution: str) -> list[str]:
    """A step is a line, or a sentence if there is only one line."""
    lines = [line.strip() for line in solution.splitlines() if line.strip()]
    return [s.strip() for s in SENTENCE_END.split(lines[0]) if s.strip()] if len(lines) == 1 else lines


def steps_of(reference: str | None) -> list[str]:
    """No steps if it is too long to follow: its last line read would pass for the answer."""
    steps = cut(reference) if reference and len(reference) <= MAX_CHARACTERS else []
    return steps if len(steps) <= MAX_STEPS else []


def read(task: Task, question: str, steps: list[str]) -> list[Line]:
    """Under the reading of the whole solution that has the fewest false lines."""
    letters = task.letters | letters_in("\n".join([question[:MAX_QUESTION], *steps]))

    def faults(lines: list[Line]) -> tuple[int, int]:
        truths = [line.truth for line in lines]
        return truths.count(Truth.FALSE), truths.count(Truth.UNREAD)

    return min((follow(task, each, letters) for each in readings_of(question, steps)), key=faults)


def check(question: str, steps: list[str], reference: list[str]) -> Checked:
    """For a question with no parts, or for one part."""
    checked = on_its_merits(question, steps, reference)
    if reference and _squeezed(steps) == _squeezed(reference):  # the teacher has the last word
        return replace(checked, finding=Finding("reference"))
    return checked


def on_its_merits(question: str, steps: list[str], reference: list[str]) -> Checked:
    try:
        with limited(MAX_SECONDS):
            checked = _check(question, steps, reference)
            return replace(checked, readings=tuple(line.reading for line in checked.lines))
    except OutOfTimeError:
        return Checked(Finding("too long"), [], readings=(None,) * len(steps))


def labels_parts(question: str, steps: list[str], own: list[str]) -> bool:
    """Whether "(1)" and "(2)" in a solution to one part label parts, and not its steps."""
    return len(own) >= len(steps) - 1 or on_its_merits(question, steps, []).finding.result != "right"


def false_sum(steps: list[str]) -> Finding | None:
    finding = on_its_merits("", steps, []).finding if steps else None
    return finding if finding and finding.result == "wrong" else None


def _squeezed(steps: list[str]) -> str:
    return "".join("".join(steps).split())


def _check(question: str, steps: list[str], reference: list[str]) -> Checked:
    if PROVE.search(question):
        lines = read(Task(), "", steps)
        return Checked(
            _slip(lines, with_letters=False) or check_proof(question[:MAX_QUESTION], steps, reference), lines
        )
    stem, options = choices.split_options(question[:MAX_QUESTION])
    if options:
        return _check_choice(stem, options, steps, reference)
    task, is_disputed = task_of(question, tuple(reference))
    lines = read(task, question, steps)
    if is_disputed:
        return Checked(_slip(lines, with_letters=False) or Finding("disputed"), lines)
    if task.is_computable:
        answer = _answer(task, lines, needs_work=not BLANK.search(question))
        if answer.result == "right" and not task.is_sure:
            answer = _like_the_teachers(task, lines, read(task, question, reference))
        return Checked(_with_steps(answer, lines), lines, is_computed=True)
    answer = _by_reference(question, lines, reference) if reference else Finding("no reference")
    # A story's equations are the student's own, and two of them need not speak of the same thing.
    slip = _slip(lines, with_letters=answer.result == "wrong")
    return Checked(slip or _unless_unread(answer, lines), lines)


@lru_cache(maxsize=256)
def task_of(question: str, reference: tuple[str, ...]) -> tuple[Task, bool]:
    """What the question's formulas ask, and whether the teacher's answer is at odds with that.

    Words that weren't understood may change the task, unless the teacher's solution solves it as it was read.
    """
    task = read_task(question)
    if not task.is_computable or not reference:
        return (task if task.is_sure else Task()), False
    lines = read(task, question, list(reference))
    finding = _answer(task, lines, needs_work=False)
    if task.is_sure:
        is_disputed = finding.result == "wrong" or finding.name == "roots" or lines[-1].truth is Truth.FALSE
        return (Task() if is_disputed else task), is_disputed
    is_confirmed = finding.result == "right" and _ends_with_answer(task, lines)
    return (task if is_confirmed and not _slip(lines, with_letters=True) else Task()), False


def _ends_with_answer(task: Task, lines: list[Line]) -> bool:
    """Unlike a solution that goes on from the roots to their sum."""
    last = next((line.formulas[-1] for line in reversed(lines) if line.sides and not line.is_check), None)
    if last is None or task.target:
        return True
    if task.region:
        return last.is_inequality or among([last.sides[-1].value], task.integers or [])
    roots = [root for letter in task.unknowns for root in task.values_of(letter)]
    is_stated = last.sides[0].name in task.unknowns or len(last.sides) == 1
    return not roots or (is_stated and any(equations.Stated(0, last.sides[-1]).is_(root) for root in roots))


def _answer(task: Task, lines: list[Line], *, needs_work: bool) -> Finding:
    if task.target:
        finding = expressions.judge(task, lines)
    elif task.region:
        finding = inequalities.judge(task, lines)
    else:
        finding = equations.judge(task, lines, needs_work=needs_work)
    is_about_form = finding.detail in ("form", "unfinished") and finding.step is not None
    later = lines[(finding.step or 0) + 1 :] if is_about_form else []
    # The finished answer may come later, in words that weren't read.
    return Finding("no answer") if any(line.sides and not line.is_check for line in later) else finding


def _slip(lines: list[Line], *, with_letters: bool) -> Finding | None:
    for step, line in enumerate(lines):
        for formula in line.with_truth(Truth.FALSE):
            if with_letters or not formula.letters:
                is_first = not any(earlier.truth is Truth.UNREAD for earlier in lines[:step])
                name = "equation" if formula.letters else "arithmetic"
                return Finding(name, step, or_earlier=not is_first)
    return None


def _with_steps(answer: Finding, lines: list[Line]) -> Finding:
    """Where the answer is right, words beside a false equation may explain it."""
    slip = _slip(lines, with_letters=True)
    if slip is None or answer.name == "relation":
        return _unless_unread(answer, lines)
    assert slip.step is not None
    if answer.result == "right" and slip.name == "equation" and not lines[slip.step].is_wordless:
        return Finding("unread", slip.step)
    return slip


def _unless_unread(answer: Finding, lines: list[Line]) -> Finding:
    unread = next((step for step, line in enumerate(lines) if line.truth >= Truth.UNREAD), None)
    return (
        Finding("unread", unread) if unread is not None and answer.result in ("right", "unsure") else answer
    )


def _like_the_teachers(task: Task, lines: list[Line], teacher: list[Line]) -> Finding:
    """The words that weren't understood may ask for a form, which the teacher's answer has."""
    if not _ends_with_answer(task, lines):
        return Finding("no answer")
    ends = [
        next((line.sides[-1].node for line in reversed(each) if line.sides), None)
        for each in (lines, teacher)
    ]
    is_alike = not task.target or (ends[0] and ends[1] and forms.shape(ends[0]) == forms.shape(ends[1]))
    return Finding("right" if is_alike else "other form")


def _by_reference(question: str, lines: list[Line], reference: list[str]) -> Finding:
    teacher = read(Task(), question, reference)
    ending = next((line.formulas for line in reversed(teacher) if line.sides), [])
    solved = [formula for formula in ending if inequalities.is_solved(formula)]
    if solved and solved[-1] is ending[-1] and (region := region_in(solved)):
        answer = inequalities.judge(Task(region=region), lines)
    elif (
        ending
        and (node := ending[-1].sides[-1].node)
        and node.letters
        and node.args
        and not ending[-1].is_inequality
        and not stories.OPEN_QUESTION.search(question)
    ):
        task = Task.for_expression(node)
        lines = read(task, question, [line.text for line in lines])
        answer = _unless_unread(expressions.judge(task, lines), lines)
        if answer.result == "right":
            return _like_the_teachers(task, lines, teacher)
        ours = next((line.formulas[-1] for line in reversed(lines) if line.sides), ending[-1])
        is_alike = bool(ours.sides[0].name) == bool(ending[-1].sides[0].name) and ours.sides[-1].letters
        return answer if answer.name == "answer" and is_alike else Finding("other route")
    else:
        return stories.judge(wording(question), lines, teacher)
    # Nothing shows that the steps lead to a range, so it counts where none are asked for.
    return answer if answer.name in ("right", "answer") and BLANK.search(question) else Finding("other route")


def _check_choice(stem: str, options: dict[str, str], steps: list[str], reference: list[str]) -> Checked:
    task = read_task(stem)
    computed = choices.true_statement(wording(stem), options)
    if task.is_computable and task.is_sure:
        findings = {x: _check(stem + " ____", [option], []).finding for x, option in options.items()}
        fitting = [letter for letter, finding in findings.items() if finding.result == "right"]
        is_clear = sum(finding.result in ("right", "unsure") for finding in findings.values()) == 1
        computed = fitting[0] if fitting and is_clear else None
    teachers = choices.picked(reference) if reference else None
    key = teachers[1] if teachers else computed
    lines = read(task if computed else Task(), stem, steps)
    if key is None or computed not in (None, key):
        return Checked(Finding("no reference" if key is None else "disputed"), lines)
    choice = choices.picked(steps)
    if choice is None:
        same = [x for x, option in options.items() if _squeezed([option]) == _squeezed(steps)]
        choice = (0, same[0]) if same else None
    if choice is None:
        return (
            _check(stem + " ____", steps, [])
            if task.is_sure and computed
            else Checked(Finding("no answer"), lines)
        )
    quoted = _squeezed([re.sub(r"^\W*[A-Ea-e]\W+?(?=[-−\w(])", "", steps[choice[0]])])
    if any(quoted == _squeezed([option]) for letter, option in options.items() if letter != choice[1]):
        return Checked(Finding("no answer"), lines)  # the letter of one option, and the text of another
    if choice[1] != key:
        return Checked(Finding("choice", choice[0]), lines)
    # A false line may only quote an option that is ruled out.
    false = next((step for step, line in enumerate(lines) if line.truth is Truth.FALSE), None)
    return Checked(Finding("right") if false is None else Finding("unread", false), lines)
