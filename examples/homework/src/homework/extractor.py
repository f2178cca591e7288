"""The Extractor: find where the questions start, then choose one."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

import rjieba
from pydantic import BaseModel, Field

import promptboard as pb
from homework.asking import ask
from homework.errors import InputError
from homework.marks import CHINESE, ROMAN, WORD, value
from homework.maths.latex import delimited, typed
from homework.maths.tasks import MAX_QUESTION
from homework.numbering import split
from homework.parts import find_parts, wording_of
from homework.pdf.glyphs import LOST

SHORTLIST = 20  # questions that the model sees
OPENING = 150  # characters of each, and of the student's wish

ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
NUMERAL = rf"\d{{1,9}}|{CHINESE}"
PART = rf"(?:[ ,的]*(?:第|part)? ?\(?(?P<part>(?<!\d){NUMERAL}|[a-z](?![a-z]))\)? ?(?:小?[问题])?)?"
ALONE = re.compile(
    rf"(?i)(?:{WORD}|number|第)?[ #(]*(?P<n>{NUMERAL}|{ROMAN})(?!\d) ?(?:[道大小]?题)?{PART}[ .、:)。》>]*"
)
WITHIN = re.compile(
    rf"(?i)(?:第 ?(?=\w+ ?[道大]?个?题)|\b(?:question|problem|number|no\.|q) ?#?)"
    rf"(?P<n>{NUMERAL}) ?(?:[道大]?个?题)?{PART}"
)
LAST = re.compile(
    r"(?i)\b(?:last|final) (?:one|question|problem)|^(?:the )?last$|最后[一那]?[道个大]*题|最后一[道个]"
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
    "want",
    "pleas",
    "题目",
    "关于",
    "想要",
}


class Question(BaseModel, frozen=True):
    number: str  # "2" for 二、 or II.
    label: str  # as printed
    text: str  # from the label on, with formulas as a student would type them
    latex: str = Field(default="", description="The text, with LaTeX for what isn't printed in a row")
    crop: str | None = Field(
        default=None, description="Its picture, as a data URL. A part's is its question's"
    )
    unread: bool = Field(
        default=False, description="The text isn't sure, so nothing is graded until it is confirmed"
    )
    parts: tuple["Question", ...] = ()
    part: str | None = Field(default=None, description='Of a part: "2" for （2）')
    whole: str | None = Field(default=None, description="Of a part: the text of its question")
    printed: str | None = Field(
        default=None, description="If the student corrected the text: how it was read"
    )

    @staticmethod
    def from_text(number: str, label: str, text: str) -> "Question":
        """``text`` may hold LaTeX."""
        found = find_parts(text, label)
        whole = Question(
            number=number, label=label, text=typed(text), latex=delimited(text), unread=LOST in text
        )
        parts = [
            {
                "text": typed(own),
                "latex": delimited(own),
                "unread": LOST in own,
                "part": part.name,
                "whole": whole.text,
            }
            for part in found
            for own in [wording_of(text, found, part, with_label=True)]
        ]
        return whole.model_copy(update={"parts": tuple(whole.model_copy(update=part) for part in parts)})

    @property
    def wording(self) -> str:
        """Without its labels: "2.3个人" has no decimal, and the (2) of a part is no factor."""
        text = self.text.removeprefix(self.label)[: MAX_QUESTION + 1]
        if not self.part:
            return text
        name = re.escape(self.part[:3])
        return re.sub(rf"(?m)^ *(?:[(（]? ?{name} ?[)）.]|[⑴-⒇]|{name}  )", "", text, count=1)


def find_questions(text: str) -> list[Question]:
    if questions := cached_questions(text):
        return list(questions)
    raise InputError(
        "NO_QUESTIONS", "The paper has no numbered questions. Start each with a mark such as 1. or 一、."
    )


@lru_cache(maxsize=32)
def cached_questions(text: str) -> tuple[Question, ...]:
    return tuple(Question.from_text(str(mark.number), mark.label, body) for mark, body in split(text))


def corrected(question: Question, text: str) -> Question:
    if not text.strip() or LOST in text or len(text) > MAX_QUESTION:
        raise InputError(
            "BAD_CORRECTION",
            f"Type the question as it is printed, with no {LOST}, in at most {MAX_QUESTION:,} characters.",
        )
    changes = {"text": typed(text.strip()), "latex": delimited(text.strip()), "unread": False, "parts": ()}
    return question.model_copy(update=changes | {"printed": question.text})


def terms(text: str) -> set[str]:
    """The stems of English words, and Chinese words that name something."""
    text = text.translate(NAMES).lower()
    stems = {word.removesuffix("s")[:5] for word in re.findall(r"[a-z]{3,}", text)}
    tagged = rjieba.tag(re.sub(r"[那这][一]?[道个]题?|一?道?题目?|我[要想]做?", " ", text))
    return (stems | {word for word, tag in tagged if tag[0] in "nvabil" and not word.isascii()}) - FILLER


def likeness(wanted: str, questions: dict[int, str]) -> Counter[int]:
    """How many of the wanted terms each question has."""
    asked = terms(wanted)
    texts = {key: text.translate(NAMES).lower() for key, text in questions.items()}
    return Counter(
        {
            key: sum(
                bool(re.search(rf"(?<![a-z]){term}" if term.isascii() else re.escape(term), text))
                for term in asked
            )
            for key, text in texts.items()
        }
    )


def by_words(wanted: str, questions: dict[int, str]) -> int | None:
    """The one question that has every term. "The area of a circle" is not that of a rectangle."""
    count = len(terms(wanted))
    keys = [key for key, score in likeness(wanted, questions).items() if score == count]
    return keys[0] if count and len(keys) == 1 else None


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
    """The question or part with that text, number or description. A repeated number means the first."""
    wish = unicodedata.normalize("NFKC", wanted).strip()[:OPENING]
    for place, ordinal in enumerate(ORDINALS, 1):
        wish = re.sub(rf"(?i)\b{ordinal} (?:one|question|problem)\b", f"question {place}", wish)
    fitting = [each for question in questions for each in (question, *question.parts) if each.text == wanted]
    if not fitting and (named := ALONE.fullmatch(wish) or WITHIN.search(wish)):
        fitting = [question for question in questions if question.number == str(value(named["n"].upper()))]
        if part := named["part"]:
            name = part.lower() if part.isascii() else str(value(part))
            fitting = [each for question in fitting for each in question.parts if each.part == name]
    elif not fitting:
        fitting = questions[-1:] if LAST.search(wish) else described(questions, wish)
    if not fitting:
        labels = " ".join(question.label for question in questions[:SHORTLIST])
        raise InputError(
            "NO_SUCH_QUESTION", f"No single question fits {wanted[:40]!r}. Give a number: {labels}"
        )
    return fitting[0]


def described(questions: list[Question], wanted: str) -> list[Question]:
    texts = {key: question.text for key, question in enumerate(questions, 1)}
    key = by_words(wanted, texts)
    if key is None and wanted:
        shortlist = sorted(key for key, _ in likeness(wanted, texts).most_common(SHORTLIST))
        key = ask(
            pick,
            by_words,
            wanted=wanted,
            questions={key: " ".join(texts[key].split())[:OPENING] for key in shortlist},
        )
    return [] if key is None else [questions[key - 1]]
