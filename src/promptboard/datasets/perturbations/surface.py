"""Kinds that change how a text is typed: letter case, punctuation and width."""

from __future__ import annotations

import re
from random import Random

from promptboard.datasets.perturbations.editing import Edit, EditableText

_NARROW = dict(zip("，。！？：；（）、", ",.!?:;(),", strict=True))
_WIDE = dict(zip(",?!", "，？！", strict=True))
# Without one of these, only its mark makes a sentence a question.
_QUESTION_WORD = re.compile(
    r"[吗么呢哪几谁啥咋]|多[少久长远大]|如何|是否|(.)[不没]\1"
    r"|\b(?:what|when|where|why|who|which|how)\b"
    r"|(?:^|[.,] )(?:is|are|was|were|am|do|does|did|can|could|will|would|should|may|has|have)\b",
    re.IGNORECASE,
)


def letter_case(text: EditableText, random: Random) -> str:
    """An abbreviation in English stays (US is not us), and so does a unit's symbol (mW is not MW)."""
    words = [
        word
        for word in re.finditer("[A-Za-z]+", text.value)
        if not text.overlaps_literal(*word.span())
        and not re.fullmatch(r"\d [kmMGT][A-Za-z]{0,2}", text.value[max(word.start() - 2, 0) : word.end()])
        and (len(word[0]) > 1 if text.chinese else not _is_abbreviation(word[0], text.value))
    ]
    forms = [
        text.apply((*word.span(), change(word[0])) for word in words) for change in (str.lower, str.upper)
    ]
    return random.choice([form for form in forms if form != text.value] or [text.value])


def _is_abbreviation(word: str, text: str) -> bool:
    return len(word) > 1 and word.isupper() and not text.isupper()


def punctuation(text: EditableText, random: Random) -> str:
    """Remove the commas and the final mark, or repeat the final mark, or add one if there is none."""
    if not (last := text.find(r"[.?!。？！](?=\s{0,9}\Z)")):
        end = len(text.value.rstrip())
        if not text.value[end - 1 : end].isalnum():
            return text.value
        return text.apply([(end, end, "。" if text.chinese else ".")])
    commas: list[Edit] = [(*each.span(), " ") for each in text.find(r"(?<!\d)(?:, |，)|(?:, |，)(?!\d)")]
    mark = last[0]
    doubled = [(*mark.span(), mark[0] * (3 if mark[0] in ".。" else 2))]
    if mark[0] in "?？" and not _QUESTION_WORD.search(text.value[-200:]):
        return text.apply(doubled)
    return text.apply(random.choice([[*commas, (*mark.span(), "")], doubled]))


def width(text: EditableText, random: Random) -> str:
    """The marks as a keyboard in the other mode types them: half-width in Chinese, full-width in English."""
    if marks := text.find(rf"(?<!\d)[{''.join(_NARROW)}]|[{''.join(_NARROW)}](?!\d)"):
        return text.apply((*each.span(), _NARROW[each[0]]) for each in marks)
    marks = text.find(r"(?<!\d)[,?!] ?|[,?!](?!\d) ?")
    return text.apply((*each.span(), _WIDE[each[0][0]]) for each in marks)
