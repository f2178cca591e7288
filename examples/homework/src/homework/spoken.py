"""Feedback on a spoken explanation, from its transcript. It judges the delivery, not the mathematics."""

import re

from pydantic import BaseModel

import promptboard as pb
from homework.asking import ask
from homework.errors import InputError
from homework.extractor import Question

MAX_TRANSCRIPT = 2000


class Heard(BaseModel):
    goal: bool
    order: bool
    reasons: bool
    conclusion: bool


class Tip(BaseModel):
    heard: Heard
    en: str
    zh: str


# For each field of Heard: the words that signal it, and the tip, in English and Chinese, if it is lacking.
_HABITS = {
    "goal": (
        r"\b(need|want|have|asked|asks us|going) to\b|\bgoal\b|要求|要证|要解|要算|目标|题目",
        "Begin by saying what you need to find or prove.",
        "开头先说一说，这道题要求什么或要证什么。",
    ),
    "order": (
        r"\b(first|then|next|after that)\b|先|然后|接着|再|第一步",
        "Lead your listener through it: “first…, then…”.",
        "用“先……再……”带着听的人一步步走。",
    ),
    "reasons": (
        r"\b(because|since|so that)\b|因为|由于|根据|为了",
        "You say what you did. Now say why, with a “because”.",
        "你说了怎么做，再用“因为……”说说为什么这样做。",
    ),
    "conclusion": (
        r"\b(so(?! that)|therefore|finally|answer)\b|所以|因此|最后|答案",
        "Finish by saying what you found.",
        "最后别忘了说出你的结论。",
    ),
}
_PRAISE = ("That is easy to follow, from the goal to the conclusion.", "从目标到结论都讲到了，很有条理。")


def by_signal_words(question: str, transcript: str) -> Heard:
    return Heard(**{name: bool(re.search(signs, transcript, re.I)) for name, (signs, *_) in _HABITS.items()})


@pb.prompt(fallback=by_signal_words, timeout=10, budget=5300, temperature=0)
def listen(question: str, transcript: str) -> Heard:
    """A student explains a solution aloud. Say which of these the transcript does.

    # What to listen for
    - goal: it says what has to be found or proved
    - order: it tells the steps one after another
    - reasons: it says why a step is taken
    - conclusion: it ends with the result
    """
    raise NotImplementedError


def explain(transcript: str, choose: pb.From[Question]) -> Tip:
    """Give one tip on how the student explained the chosen question."""
    if not transcript.strip():
        raise InputError("EMPTY_TRANSCRIPT", "The transcript is empty. Say how you solved the question.")
    if len(transcript) > MAX_TRANSCRIPT:
        raise InputError("TRANSCRIPT_TOO_LONG", f"Shorten the transcript to {MAX_TRANSCRIPT} characters.")
    heard = ask(listen, by_signal_words, question=choose.text[:1000], transcript=transcript)
    en, zh = next((_HABITS[name][1:] for name, done in heard if not done), _PRAISE)
    return Tip(heard=heard, en=en, zh=zh)
