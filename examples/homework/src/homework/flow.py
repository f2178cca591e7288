"""The modules wired into a flow: upload a paper, choose a question, have a solution graded."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

import promptboard as pb
from homework import extractor, feedback, parser, spoken, validator
from homework.errors import InputError
from homework.extractor import Question
from homework.references import read_references

SAMPLE = Path(__file__).with_name("sample")
REFERENCES = SAMPLE / "references.md"


class Paper(BaseModel):
    pages: int
    questions: list[Question]


class Graded(BaseModel):
    solution: str
    language: Literal["en", "zh"]
    verdict: validator.Verdict
    feedback: feedback.Feedback


def upload(pdf: bytes) -> Paper:
    """Read a paper and list its questions."""
    document = parser.parse(pdf)
    return Paper(pages=document.pages, questions=extractor.find_questions(document.text))


def choose(wanted: str, upload: pb.From[Paper]) -> Question:
    """Pick a question by its number, or by a few words about it."""
    return extractor.choose(upload.questions, wanted)


def make_flow(references: Path = REFERENCES, templates: Path = feedback.TEMPLATES) -> pb.Flow:
    """The grader with a teacher's files, which are read and checked now."""
    solutions, comments = read_references(references), feedback.read_templates(templates)

    def grade(
        solution: str,
        choose: pb.From[Question],
        level: feedback.Level = "intermediate",
        language: Literal["en", "zh"] = "en",
        question: str | None = None,
    ) -> Graded:
        """Find the first wrong step of a solution, and word the feedback.

        Tabs share a session, so a page sends the text of the `question` that it shows.
        """
        if question not in (None, choose.text):
            raise InputError(
                "QUESTION_CHANGED", "Another question was chosen meanwhile. Choose this one again."
            )
        reference = solutions.find(choose.number, choose.text)
        wording = choose.text.removeprefix(choose.label)  # "2.3个人" has no decimal
        verdict = validator.validate(wording, solution, reference, language)
        advice = feedback.advise(verdict, choose.number, level, comments)
        return Graded(solution=solution, language=language, verdict=verdict, feedback=advice)

    flow = pb.Flow("grading", initial="empty")
    working = ["chosen", "graded"]
    flow.step(upload, source="*", target="parsed", calls=[parser.repair])
    flow.step(choose, source=["parsed", *working], target="chosen", calls=[extractor.pick])
    flow.step(grade, source=working, target="graded", calls=[validator.review, feedback.select])
    flow.step(spoken.explain, source=working, calls=[spoken.listen])
    return flow


grading = make_flow()
