"""What a teacher should know of a paper and its references, before the students meet them."""

from pathlib import Path

from homework import rules
from homework.errors import InputError
from homework.extractor import Question
from homework.paper import read_paper
from homework.parts import steps_for
from homework.references import References


def problems_with(pdf: Path, references: References) -> list[str]:
    try:
        paper = read_paper(pdf.read_bytes())
    except OSError as error:
        raise InputError("NOT_PDF", f"{pdf}: {error.strerror}. Check the path.") from None
    problems = [
        f"Reference {name} fits no question. Check its number, its wording and its parts' labels."
        for name in references.unmatched(paper.questions)
    ]
    for whole in paper.questions:
        steps = rules.steps_of(references.find(whole.number, whole.text))
        for question in whole.parts or [whole]:
            part = question.part
            own = steps_for(steps, part) if part else steps
            if problem := _problem(question, own):
                problems.append(f"Question {whole.number}{f'({part})' if part else ''}: {problem}")
    return problems


def _problem(question: Question, reference: list[str]) -> str | None:
    if question.unread:
        return "it wasn't read for sure, so students are asked to confirm its text."
    finding = rules.on_its_merits(question.wording, reference or ["?"], reference).finding
    if finding.name == "no reference":
        return "it needs a reference, and has none."
    if finding.name == "disputed":
        return f"the reference doesn't solve it as it was read: {' '.join(question.wording.split())}"
    if reference and finding.kind in ("arithmetic", "equation") and finding.step is not None:
        return f"this line of the reference looks false: {reference[finding.step]}"
    return None
