"""The Validator with no model: the first false step, or else a verdict on the final answer."""

import re

from homework.answers import compare, final_answer, results, stated_values
from homework.findings import Finding
from homework.maths.algebra import among
from homework.maths.arithmetic import Truth
from homework.maths.tasks import MAX_QUESTION, read_task
from homework.maths.tokens import letters_in
from homework.maths.working import Line, Working
from homework.proofs import check_proof, is_proof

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
    letters = letters_in("\n".join([question[:MAX_QUESTION], *steps]))
    return Working(read_task(question, letters), steps, letters)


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
    if (
        teacher
        and sum(bool(line.claims) for line in teacher.lines) > 1
        and (lack := _lack_of_working(student))
    ):
        return lack
    return Finding("unread") if any(Truth.DOUBT in line.truths for line in student.lines) else finding


def _first_slip(working: Working, *, numbers_only: bool = False) -> Finding | None:
    for step, line in enumerate(working.lines):
        if Truth.FAILS in line.truths and not (numbers_only and _is_algebra(line)):
            return Finding("equation" if _is_algebra(line) else "arithmetic", step)
    return None


def _is_algebra(line: Line) -> bool:
    index = line.truths.index(Truth.FAILS)
    return index >= len(line.claims) or line.claims[index].has_unknowns


def _lack_of_working(student: Working) -> Finding | None:
    """Where the teacher shows steps, the answer has to come from some."""
    answer = final_answer(student)
    given = student.task.expression.tokens if student.task.expression else ()
    sides = [side for line in student.lines for claim in line.claims for side in (claim.left, claim.right)]
    if all(side.is_plain or side.is_name or not side.tokens or side.tokens == given for side in sides):
        return Finding("no working", answer.step if answer else None)
    derived = student.task.solve or (
        answer and among([answer.sides[-1].value], results(student) + stated_values(student))
    )
    return None if derived else Finding("unsupported")
