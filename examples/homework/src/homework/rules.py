"""The Validator with no model: the first false step, or else a verdict on the final answer."""

import re
from functools import partial

from homework.answers import compare
from homework.findings import Finding
from homework.maths.arithmetic import Truth
from homework.maths.tasks import MAX_QUESTION, read_task
from homework.maths.tokens import letters_in
from homework.maths.working import Line, Working
from homework.proofs import check_proof, is_proof, keeps_meaning
from homework.readings import READINGS, without_number
from homework.support import lack_of_support

MAX_CHARACTERS = 6000
MAX_STEPS = 100
SENTENCE_END = re.compile(
    r"(?<=[。；;])|(?<=[^\s.]\.)(?<!\b[A-Z]\.)(?<!Mr\.)(?<!Mrs\.)(?<!^\d\.)\s+(?=[A-Z])"
)


def cut(solution: str) -> list[str]:
    """A step is a line, or a sentence if there is only one line."""
    lines = [line.strip() for line in solution.splitlines() if line.strip()]
    return [s.strip() for s in SENTENCE_END.split(lines[0]) if s.strip()] if len(lines) == 1 else lines


def follow(question: str, steps: list[str]) -> Working:
    """Follows the reading of the steps that has the fewest slips."""
    letters = letters_in("\n".join([question[:MAX_QUESTION], *steps]))
    task = read_task(question, letters)
    best = Working(task, steps, letters)
    for reading in (*READINGS, partial(without_number, question[:MAX_QUESTION])):
        if (other := reading(steps)) != steps and _faults(
            working := Working(task, other, letters)
        ) <= _faults(best):
            steps, best = other, working
    return best


def _faults(working: Working) -> tuple[int, int]:
    truths = [truth for line in working.lines for truth in line.truths]
    return truths.count(Truth.FAILS), truths.count(Truth.DOUBT)


def check(question: str, steps: list[str], reference: list[str]) -> Finding:
    if is_proof(question):
        finding = check_proof(question[:MAX_QUESTION], steps, reference)
        return _first_slip(follow("", steps), numbers_only=True) or finding
    student = follow(question, steps)
    if slip := _first_slip(student):
        return slip
    teacher = follow(question, reference) if reference else None
    finding = compare(student, teacher)
    if finding.result != "right":
        return finding
    if lack := lack_of_support(question[:MAX_QUESTION], student, teacher):
        return lack
    return Finding("unread") if any(Truth.DOUBT in line.truths for line in student.lines) else finding


def confirms(question: str, steps: list[str], restated: list[str], reference: list[str]) -> bool:
    """Whether the steps, put into standard notation by a model, are the same steps and are right."""
    if len(restated) != len(steps) or sum(map(len, restated)) > MAX_CHARACTERS:
        return False
    lines = zip(follow(question, steps).lines, follow(question, restated).lines, strict=True)
    faithful = all(_digits(a) == _digits(b) and keeps_meaning(a.text, b.text) for a, b in lines)
    return faithful and check(question, restated, reference).result == "right"


def _digits(line: Line) -> list[str]:
    return [token.text for token in line.tokens if token.kind == "number"]


def _first_slip(working: Working, *, numbers_only: bool = False) -> Finding | None:
    for step, line in enumerate(working.lines):
        if Truth.FAILS in line.truths and not (numbers_only and _is_algebra(line)):
            return Finding("equation" if _is_algebra(line) else "arithmetic", step)
    return None


def _is_algebra(line: Line) -> bool:
    index = line.truths.index(Truth.FAILS)
    return index >= len(line.claims) or line.claims[index].has_unknowns
