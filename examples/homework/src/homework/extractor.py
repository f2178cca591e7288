"""The Extractor: find where the questions start, then choose one."""

from functools import lru_cache

from pydantic import BaseModel

import promptboard as pb
from homework.errors import Refused
from homework.numbering import find_spans


class Question(BaseModel, frozen=True):
    number: str
    label: str
    text: str


@lru_cache(maxsize=32)
def _questions(text: str) -> tuple[Question, ...]:
    return tuple(Question(number=str(n), label=label, text=text[a:b].strip()) for n, label, a, b in find_spans(text))


def find_questions(text: str) -> list[Question]:
    if questions := _questions(text):
        return list(questions)
    raise Refused("NO_QUESTIONS", "No numbered questions were found.")


def choose(questions: list[Question], wanted: str) -> Question:
    for question in questions:
        if wanted.strip() in (question.number, question.label):
            return question
    raise Refused("NO_SUCH_QUESTION", "No question fits. Give its number.")


@pb.prompt(timeout=10, budget=4000, fallback=lambda wanted, openings: None)
def pick(wanted: str, openings: dict[str, str]) -> str | None:
    """Give the number of the question that the student wants, or null if none fits."""
    raise NotImplementedError
