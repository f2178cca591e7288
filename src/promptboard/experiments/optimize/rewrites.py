"""The checks of what a writer gives back. None of them needs a model."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from promptboard.core.jsondata import plain
from promptboard.core.text.template_tags import TEMPLATE_TAG
from promptboard.core.text.words import HAN, is_chinese, normal
from promptboard.datasets.case import Case
from promptboard.evals.metrics.metric import text_of
from promptboard.prompts.plain_headings import plain_heading
from promptboard.prompts.regroup import with_plain_heading
from promptboard.prompts.split import heading_mark, open_lines, with_body

Flaw = Literal["unusable", "variables", "language", "copies_case", "too_long"]
# In words, where two Chinese characters count as one: a run that is a copy, and a whole input that is.
_RUN, _WHOLE = 7, 3
_UNIT = re.compile(rf"[{HAN}]|[^\W_{HAN}]+")
# A fence may follow a line such as "Here it is:".
_WRAPPED = re.compile(r"(?:[^\n]*[:：]\s+)?```\w*\n(.*)\n```|.*?<(section|rule)>(.*)</\2>.*", re.DOTALL)
_KANA = re.compile("[\u3041-\u30fa]")
_BODY = "\0"


class Frame(NamedTuple):
    """A section's text, cut into its heading or opening tag, its body, and its closing tag."""

    head: str
    body: str
    tail: str

    @classmethod
    def of(cls, text: str) -> Frame:
        plain_heading = None if text.isascii() else with_plain_heading(text, _BODY)
        head, _, tail = (plain_heading or with_body(text, _BODY)).partition(_BODY)
        return cls(head, text[len(head) : len(text) - len(tail)], tail)

    def around(self, body: str) -> str:
        return self.head + body + self.tail


def cleaned(reply: str, frame: Frame) -> str:
    """Without the fence, the tags or the heading that a model puts around it."""
    text = reply.strip().replace("\r\n", "\n")
    if (wrapped := _WRAPPED.fullmatch(text)) and not (wrapped[1] and "```" in frame.body):
        text = (wrapped[1] or wrapped[3] or "").strip()
    text = text.removeprefix(frame.head.strip()).removesuffix(frame.tail.strip()).strip()
    return "\n".join(line.expandtabs(4).rstrip() for line in text.split("\n"))


class CaseTexts:
    """The wording of some cases, to find it again in a prompt."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._runs: set[tuple[str, ...]] = set()
        for case in cases:
            for turn in case.turns or (case,):
                values = (*turn.inputs.values(), turn.columns.get("reference"))
                for text in (text_of(plain(each)) for each in values):
                    self._add(text, is_input=True)
                self._add(text_of(plain(turn.expected)), is_input=False)
        self._sizes = {len(each) for each in self._runs}

    def _add(self, text: str, *, is_input: bool) -> None:
        """A short expected value is a label, which a prompt must be free to name."""
        units, scale = _UNIT.findall(normal(text)), 2 if is_chinese(text) else 1
        self._runs.update(_runs(units, _RUN * scale))
        if is_input and _WHOLE * scale <= len(units) < _RUN * scale:
            self._runs.add(tuple(units))

    def found_in(self, text: str) -> set[tuple[str, ...]]:
        units = _UNIT.findall(normal(text))
        return {run for size in self._sizes for run in _runs(units, size) if run in self._runs}


def _runs(units: list[str], size: int) -> Iterator[tuple[str, ...]]:
    return (tuple(units[at : at + size]) for at in range(len(units) - size + 1))


def flaw_of(old: str, new: str, whole: str, cases: CaseTexts) -> Flaw | None:
    """Why ``new`` may not replace the body ``old``, in a prompt whose text is ``whole``."""
    has_control = any(unicodedata.category(each) in ("Cc", "Cs") for each in new.replace("\n", ""))
    if not new.strip() or new == old or has_control or _headings(new) - _headings(old):
        return "unusable"
    if TEMPLATE_TAG.findall(new) != TEMPLATE_TAG.findall(old):
        return "variables"
    added = "\n".join(line for line in new.split("\n") if line not in old.split("\n"))
    # Japanese shares most of its characters with Chinese.
    is_japanese = _KANA.search(added) and not _KANA.search(whole)
    if is_japanese or _script(added) not in (_script(old), _script(whole), ""):
        return "language"
    return "copies_case" if cases.found_in(new) - cases.found_in(whole) else None


def _headings(text: str) -> set[str]:
    """Its headings, and a code fence that is left open: both would change where sections start."""
    lines = list(open_lines(text + "\n"))
    found = {line for _, line, _ in lines if heading_mark(line) or _is_plain_heading(line)}
    return found | {""} if lines[-1][0] <= len(text) else found


def _is_plain_heading(line: str) -> bool:
    """Such as 【规则】. One with a number or a colon may as well be an item of a list."""
    heading = None if line.isascii() else plain_heading(line)
    return bool(heading and not heading.number and heading.style != "colon")


def _script(text: str) -> str:
    """The writing system of most of its words, such as LATIN or CJK."""
    words = _UNIT.findall(TEMPLATE_TAG.sub("", text))
    scripts = Counter(unicodedata.name(each[0], "").partition(" ")[0] for each in words if each[0].isalpha())
    return max(scripts, key=scripts.__getitem__, default="")
