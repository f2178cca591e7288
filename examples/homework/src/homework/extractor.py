"""The Extractor: find where the questions start, then choose one."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

from pydantic import BaseModel

import promptboard as pb
from homework.asking import ask
from homework.errors import InputError
from homework.marks import CHINESE, ROMAN, WORD, value
from homework.numbering import split

SHORTLIST = 20  # questions that the model sees
OPENING = 150  # characters of each, and of the student's wish

NUMBER = re.compile(
    rf"(?i)(?:{WORD}|number|第)?[ #(]*(\d{{1,9}}|{CHINESE}|{ROMAN}) ?(?:[道大小]?题)?[ .、:)。]*"
)
NAMES = str.maketrans({"△": " triangle 三角形 ", "∠": " angle 角 ", "%": " percent 百分 "})
FILLER = {
    "the",
    "one",
    "about",
    "with",
    "that",
    "and",
    "for",
    "quest",
    "probl",
    "关于",
    "那道",
    "那个",
    "的题",
}


class Question(BaseModel, frozen=True):
    number: str  # "2" for 二、 or II.
    label: str  # as printed
    text: str  # verbatim, from the label on


def find_questions(text: str) -> list[Question]:
    if questions := cached_questions(text):
        return list(questions)
    raise InputError(
        "NO_QUESTIONS", "The paper has no numbered questions. Start each with a mark such as 1. or 一、."
    )


@lru_cache(maxsize=32)
def cached_questions(text: str) -> tuple[Question, ...]:
    return tuple(Question(number=str(mark.number), label=mark.label, text=body) for mark, body in split(text))


def terms(text: str) -> set[str]:
    """The stems of English words, and pairs of Chinese characters."""
    text = text.translate(NAMES).lower()
    stems = {word.removesuffix("s")[:5] for word in re.findall(r"[a-z]{3,}", text)}
    return (stems | set(re.findall(r"(?=([\u4e00-\u9fff]{2}))", text))) - FILLER


def likeness(wanted: str, questions: dict[int, str]) -> Counter[int]:
    """Each question's share of the wanted terms. A term that few questions have counts for more."""
    asked = terms(wanted)
    shared = {key: asked & terms(text) for key, text in questions.items()}
    holders = Counter(term for found in shared.values() for term in found)
    return Counter({key: sum(1000 // holders[term] for term in found) for key, found in shared.items()})


def by_words(wanted: str, questions: dict[int, str]) -> int | None:
    scores = likeness(wanted, questions)
    best = max(scores.values(), default=0)
    keys = [key for key, score in scores.items() if score == best]
    return keys[0] if best and len(keys) == 1 else None


def is_listed(key: int | None, questions: dict[int, str]) -> None:
    if key is not None and key not in questions:
        raise ValueError("give one of the keys of questions, or null")


@pb.prompt(check=is_listed, reasks=1, fallback=by_words, timeout=10, budget=5000)
def pick(wanted: str, questions: dict[int, str]) -> int | None:
    """A student describes the question that they want to answer.

    Give the key of that question. Give null if none fits, or if several fit equally well.
    """
    raise NotImplementedError


def choose(questions: list[Question], wanted: str) -> Question:
    """The question with that number, text or description. Where numbers restart, a number means the first."""
    if number := NUMBER.fullmatch(unicodedata.normalize("NFKC", wanted).strip()[:OPENING]):
        fitting = [question for question in questions if question.number == str(value(number[1].upper()))]
    else:
        fitting = [question for question in questions if question.text == wanted]
        fitting = fitting or described(questions, wanted.strip()[:OPENING])
    if not fitting:
        labels = " ".join(question.label for question in questions[:SHORTLIST])
        raise InputError(
            "NO_SUCH_QUESTION", f"No single question fits {wanted[:40]!r}. Give a number: {labels}"
        )
    return fitting[0]


def described(questions: list[Question], wanted: str) -> list[Question]:
    texts = {key: question.text for key, question in enumerate(questions, 1)}
    scores = likeness(wanted, texts)
    if len(alike := +scores) == 1:  # no other question has any of the words
        return [questions[key - 1] for key in alike]
    shortlist = sorted(key for key, _ in scores.most_common(SHORTLIST))
    openings = {key: " ".join(texts[key].split())[:OPENING] for key in shortlist}
    key = ask(pick, by_words, wanted=wanted, questions=openings) if wanted else None
    return [] if key is None else [questions[key - 1]]
