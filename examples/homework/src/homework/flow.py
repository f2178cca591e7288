"""The modules wired into a flow: upload a paper, choose a question, have a solution graded."""

import logging
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

import promptboard as pb
from homework import extractor, feedback, parser, pictures, qualification, spoken, validator
from homework.asking import has_model
from homework.errors import InputError
from homework.extractor import Question
from homework.maths.latex import typed
from homework.maths.tasks import MAX_QUESTION
from homework.paper import Paper, read_paper
from homework.references import References, read_references

SAMPLE = Path(__file__).with_name("sample")
REFERENCES = SAMPLE / "references.md"

logger = logging.getLogger("homework")


class Graded(BaseModel):
    solution: str
    language: Literal["en", "zh"]
    verdict: validator.Verdict
    feedback: feedback.Feedback
    pending: bool = Field(default=False, description="The step `review` may add to it")


def upload(pdf: bytes) -> Paper:
    """Read a paper and list its questions."""
    return read_paper(pdf)


def choose(wanted: str, upload: pb.From[Paper], text: str | None = None) -> Question:
    """Pick a question by its number, or by a few words about it. `text` corrects how it was read."""
    question = extractor.choose(upload.questions, wanted)
    return question if text is None else extractor.corrected(question, text)


def reread(choose: pb.From[Question], upload: pb.From[Paper]) -> str:
    """The model's reading of the chosen question's picture, for the student to confirm."""
    crops = [q.crop for q in upload.questions if q.text in (choose.whole, choose.printed, choose.text)]
    if not (text := pictures.read_picture(crops[0]) if crops and crops[0] else ""):
        raise InputError("NO_READING", "No model could read the picture. Type the question as it is printed.")
    whole = Question.from_text(choose.number, choose.label, text)
    return next((part.text for part in whole.parts if part.part == choose.part), typed(text))


class Grader:
    """The steps that use the teacher's files."""

    def __init__(
        self, references: References, templates: dict[str, feedback.Template], trust_model: bool
    ) -> None:
        self.references, self.templates, self.trust_model = references, templates, trust_model

    def graded(
        self,
        question: Question,
        solution: str,
        student: feedback.Student,
        language: Literal["en", "zh"],
        *,
        with_model: bool,
    ) -> Graded:
        printed = (question.whole or question.text)[: 2 * MAX_QUESTION]
        verdict = validator.validate(
            question.wording,
            solution,
            self.references.find(question.number, printed),
            language,
            part=question.part,
            unread=question.unread,
            with_model=with_model,
        )
        topics = [entry.topic for entry in self.references.fitting(question.number, printed) if entry.topic]
        advice = feedback.advise(
            verdict,
            question.number + "".join(f"({part})" for part in filter(None, [question.part, *verdict.parts])),
            student.level,
            self.templates,
            name=student.name,
            topic=(topics[0], topics[0]) if topics else feedback.topic_of(question.wording),
            with_model=with_model,
        )
        is_pending = (
            not with_model and has_model() and (self.trust_model or qualification.result() is not False)
        )
        return Graded(
            solution=solution, language=language, verdict=verdict, feedback=advice, pending=is_pending
        )

    def trusts_model(self) -> bool:
        return has_model() and (self.trust_model or qualification.qualifies())


def make_flow(
    references: Path = REFERENCES, templates: Path = feedback.TEMPLATES, *, trust_model: bool = False
) -> pb.Flow:
    """The grader with a teacher's files, which are read and checked now.

    With ``trust_model``, the model's word counts without its having to qualify.
    """
    grader = Grader(read_references(references), feedback.read_templates(templates), trust_model)

    def upload_and_match(pdf: bytes) -> Paper:
        """Read a paper and list its questions, and the teacher's references that fit none."""
        paper = read_paper(pdf)
        if references != REFERENCES and (unmatched := grader.references.unmatched(paper.questions)):
            logger.warning(
                "%s: no question of this paper fits reference %s.", references, ", ".join(unmatched)
            )
            paper.unmatched_references = unmatched
        return paper

    def grade(
        solution: str,
        choose: pb.From[Question],
        level: feedback.Level = "intermediate",
        language: Literal["en", "zh"] = "en",
        question: str | None = None,
        student_name: str = "",
        wait: bool = True,
    ) -> Graded:
        """Find the first wrong step of a solution, and word the feedback.

        It waits for the model only if the rules can't tell, and not at all with `wait` off.
        Tabs share a session, so a page sends the text of the `question` that it shows.
        """
        if question not in (None, choose.text):
            raise InputError(
                "QUESTION_CHANGED", "Another question was chosen meanwhile. Choose this one again."
            )
        student = feedback.Student(level, student_name)
        graded = grader.graded(choose, solution, student, language, with_model=False)
        if wait and graded.pending and graded.verdict.is_open:
            return review(choose, solution, level, language, student_name)
        return graded

    def review(
        question: Question,
        solution: str,
        level: feedback.Level = "intermediate",
        language: Literal["en", "zh"] = "en",
        student_name: str = "",
    ) -> Graded:
        """Grade with the model. It needs no session, so a slow model needn't hold up the student's."""
        student = feedback.Student(level, student_name)
        graded = grader.graded(question, solution, student, language, with_model=grader.trusts_model())
        return graded.model_copy(update={"pending": False})

    flow = pb.Flow("grading", initial="empty")
    working = ["chosen", "graded"]
    grading_prompts: list[pb.Prompt[..., Any]] = [validator.review, feedback.select]
    flow.step(
        upload_and_match,
        name="upload",
        source="*",
        target="parsed",
        calls=[parser.repair, pictures.transcribe],
    )
    flow.step(choose, source=["parsed", *working], target="chosen", calls=[extractor.pick])
    flow.step(reread, source=working, calls=[pictures.transcribe])
    flow.step(grade, source=working, target="graded", calls=grading_prompts)
    flow.step(review, source="*", calls=grading_prompts)
    flow.step(spoken.explain, source=working, calls=[spoken.listen])
    return flow


grading = make_flow()
