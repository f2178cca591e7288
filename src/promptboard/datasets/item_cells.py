"""Cut a cell into its items.

``|`` and line breaks always separate, and in Chinese text so do other marks. Where a mark could also be part
of an item, the guess is reported.
"""

from __future__ import annotations

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from promptboard.core.i18n import comma_list, marked, tr
from promptboard.core.text.regexes import lazy
from promptboard.core.text.words import HAN
from promptboard.datasets.item_wording import is_description, meant, without_ordering
from promptboard.datasets.titles import has_chinese

# A bar inside /a|b/ belongs to the pattern.
_ITEM = lazy(r"(?:(?<![^\s|｜])/(?=\S)[^\n]{1,500}?/(?= / |[ \t\r]*+(?:[|｜\n]|$))|[^|｜\n])++")
_MARKS = "|｜、，,；;→"
_QUOTES = {"“": "”", "‘": "’", "「": "」", "『": "』", '"': '"'}
# No mark inside these separates anything: patterns, quotes, brackets, numbers such as 1,000, and addresses.
_WHOLE = lazy(
    rf"(?<![^\s{_MARKS}／>①-⑳.)）])/(?=\S)[^\n]{{1,500}}?/(?= / | ?／|[ \t\r]*+(?:[{_MARKS}\n①-⑳]|->|$)| \d)"
    + "".join(f"|{a}[^{a}{b}|｜\\n]{{1,200}}{b}" for a, b in (*_QUOTES.items(), "《》", "【】"))
    + rf"|'[{HAN}][^'{_MARKS}\n]{{0,200}}'"
    + r"|[（(](?![\d一二三四五六七八九十]{1,2}[)）])[^（()）|｜\n]{1,200}[)）]"
    + r"|(?<![\d.])\d{1,3}(?:(?:,|，(?=0|\d{3}[元块塊万萬.]))\d{3}(?!\d))++|https?://[!-{}~]++"
)
_HIDDEN = "\0"
_DIGITS = "一二三四五六七八九十"
_NUMBERINGS = (
    lazy(r"(?P<number>[①-⑳])[、.]?"),
    lazy(rf"[（(](?P<number>\d\d?|[{_DIGITS}])[)）]"),
    lazy(rf"(?:第(?=.步)|步[骤驟])(?P<number>\d|[{_DIGITS}])步?[:：、，,.]?"),
    lazy(r"(?<![\dA-Za-z.])(?P<number>\d\d?)[.．、)）]"),
    lazy(rf"(?<![^\s{_MARKS}。])(?P<number>[{_DIGITS}])、"),
)
_LINE, _BAR = lazy(r"\n(?:[ \t]*+[-*•·] )?|\A[-*•·] "), lazy("[|｜丨¦]")
_ARROW = lazy(r"[→⇒➔➜➡⟶]\ufe0f?|(?<![-—=－])[-—=－]{1,3}[>＞]")
_STEP_ARROW = lazy(rf"(?<=[{HAN}]) ?[>＞]{{1,2}} ?(?=[{HAN}])")
_SEMICOLON = lazy(rf"[；。]|(?<=[{HAN}{_HIDDEN}]);|;(?= ?[{HAN}])")
_PAUSE = lazy("[、､]")
_COMMA = lazy(rf"，|(?<=[{HAN}{_HIDDEN}]),|,(?= ?[{HAN}{_HIDDEN}])")
_ENGLISH_COMMA = lazy(r"[,;](?= ?[^\W\d])")
_WIDE_MARK = lazy("[、，；①]")
_SPACE = lazy(rf"(?<=[{HAN}])[ \t\u3000]++(?=[{HAN}])")
# Chinese is often typed with a space beside a Latin word, so this one may be inside an item.
_MIXED_SPACE = lazy(rf"(?<=[{HAN}A-Za-z%％])[ \t\u3000]++(?=[{HAN}])|(?<=[{HAN}])[ \t\u3000]++(?=[A-Za-z\d])")
_OTHER_MARK = lazy(rf"(?<=[{HAN}]) ?[·•・‧~～_—–-]++ ?(?=[{HAN}])")
_HASH = lazy(rf"[#＃](?=[{HAN}])|(?<=[{HAN}])[#＃](?!\w)")
_SLASH = lazy(rf"(?<=[{HAN}A-Za-z])／(?=[{HAN}A-Za-z])|(?<=[{HAN}])/(?=[{HAN}])")
_BETWEEN_QUOTES = lazy(r"(?<=[”’」』])\s*+(?=[“‘「『])")
# A part that starts or ends like this is a clause of a sentence, and no step of its own.
_CLAUSE = lazy(
    r"^(?:如果|如|若|假如|当|當|一旦|则|則|就|并|並|且|但|否则|否則|以便|因为|因為|所以)|[时時后後前话話]$"
)
_LONGEST_STEP = 10
_METRICS = ("keywords", "steps", "forbidden")

_CUT = marked('"{text}" is cut at "{mark}". If it is one item, put it in quotes (“…”).')
_UNCUT = marked('"{text}" is one item, with its "{mark}". If it is several, put | between them.')
_READ_AS = marked('"{text}" is read as {mark}. To look for it as it is written, put it in quotes (“…”).')
_AS_WRITTEN = marked(
    '"{text}" is looked for as it is written. List the words themselves, write a /pattern/, '
    "or pass --by-meaning."
)
_NO_ALIASES = marked(
    '"{text}" is one phrase, with its "{mark}". For aliases, put a space on each side of it.'
)


@dataclass
class CutCell:
    """``doubts`` holds a warning for each kind of mark that could have been meant the other way."""

    items: list[Any] = field(default_factory=list)
    doubts: dict[str, str] = field(default_factory=dict)

    def doubt(self, template: str, text: str, mark: str) -> None:
        if template not in self.doubts:
            self.doubts[template] = tr(template, text=text.strip()[:60], mark=mark)


def split_cell(value: Any, column: str = "") -> CutCell:
    """The items of a cell of ``keywords``, ``steps`` or ``forbidden``. A list's items are never cut."""
    if isinstance(value, str) and value.startswith('["'):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, str) and (has_chinese(value) or _WIDE_MARK.search(value)):
        return _Cutter(value, column).cut()
    cell = CutCell(_ITEM.findall(value) if isinstance(value, str) else list(value))
    if isinstance(value, str):
        # A comma is part of an English phrase, but a list that is read as one phrase is never found.
        if column == "forbidden" and len(cell.items) == 1 and (mark := _ENGLISH_COMMA.search(_masked(value))):
            cell.doubt(_UNCUT, value, mark[0])
    elif len(value) == 1 and isinstance(text := value[0], str) and (mark := _WIDE_MARK.search(_masked(text))):
        # YAML reads [甲，乙] as one item.
        if column == "forbidden":
            return _Cutter(text, column).cut()
        cell.doubt(_UNCUT, text, mark[0])
    return cell


def _masked(text: str) -> str:
    return _WHOLE.sub(lambda match: _HIDDEN * len(match[0]), text)


Span = tuple[int, int]


class _Cutter:
    def __init__(self, text: str, column: str) -> None:
        self.text, self.masked, self.column = text, _masked(text), column
        self.cell = CutCell()

    def cut(self) -> CutCell:
        numbered = self._numbered()
        lines = self._at(_LINE, numbered)
        spans = self._at(_BAR, lines)
        has_bars = len(spans) > len(lines)
        if self.column in _METRICS and _HASH.match(self.masked.lstrip()):
            spans = self._at(_HASH, spans)
        spans = self._steps(spans) if self.column == "steps" else self._phrases(spans, has_bars)
        items = (item for span in spans for each in self._quoted(span) for item in self._meant(each))
        self.cell.items = [each for each in items if each]
        return self.cell

    def _meant(self, span: Span) -> list[str]:
        """Without what is written around the items. One in quotes and a pattern stay as they are."""
        item, written = self._item(span), self.text[slice(*span)].strip().rstrip("、，,；;。")
        if self.column not in _METRICS or not item or _unquoted(written) != written:
            return [item]
        if " / " in item:
            return [" / ".join(each for form in item.split(" / ") for each in self._read(form))]
        found = self._read(item)
        return (
            [step for each in found for step in without_ordering(each)] if self.column == "steps" else found
        )

    def _read(self, item: str) -> list[str]:
        if "/" in (item[0], item[-1]) or "://" in item or not has_chinese(item):
            return [item]
        if (found := meant(item, self.column)) != [item]:
            if self.column == "forbidden" or item[0] == "【":
                found = [
                    part.strip() for each in found for part in _PAUSE.split(each) if part.strip()
                ] or found
            self.cell.doubt(_READ_AS, item, comma_list(f'"{each}"' for each in found))
        elif self.column == "forbidden" and is_description(item):
            self.cell.doubt(_AS_WRITTEN, item, "")
        return found

    def _steps(self, spans: list[Span]) -> list[Span]:
        """A step may be a sentence, so only the strongest mark in the cell separates."""
        spans = self._at(_STEP_ARROW, self._at(_ARROW, spans))
        if len(spans) == 1:
            spans = self._at(_SEMICOLON, spans)
        if len(spans) != 1:
            return spans
        if not _COMMA.search(self.masked):
            return self._doubtful(_SPACE, self._at(_PAUSE, spans), cuts=not _PAUSE.search(self.masked))
        parts = [self.text[start:end].strip() for start, end in self._at(_COMMA, spans)]
        is_list = all(len(each) <= _LONGEST_STEP and not _CLAUSE.search(each) for each in parts)
        return self._doubtful(_COMMA, spans, cuts=is_list)

    def _phrases(self, spans: list[Span], has_bars: bool) -> list[Span]:
        """A reply that has a forbidden phrase has each part of it, so there a cut never lets one pass."""
        is_listed = len(spans) > 1
        for mark in (_ARROW, _SEMICOLON, _PAUSE):
            spans = self._at(mark, spans)
        cuts = not has_bars and (not is_listed or self.column == "forbidden")
        spans = self._doubtful(_COMMA, spans, cuts=cuts)
        if self.column == "forbidden":
            spans = self._doubtful(_OTHER_MARK, spans, cuts=False)
        if self.column == "forbidden" and len(spans) == 1:
            return self._doubtful(_MIXED_SPACE, spans, cuts=cuts and bool(_SPACE.search(self.masked)))
        return self._doubtful(_SPACE, spans, cuts=cuts)

    def _doubtful(self, mark: re.Pattern[str], spans: list[Span], *, cuts: bool) -> list[Span]:
        for start, end in spans:
            if (found := mark.search(self.masked, start, end)) and len(self._at(mark, [(start, end)])) > 1:
                self.cell.doubt(_CUT if cuts else _UNCUT, self.text[start:end], found[0])
                break
        return self._at(mark, spans) if cuts else spans

    def _at(self, mark: re.Pattern[str], spans: list[Span]) -> list[Span]:
        """The spans, cut at the mark, without the parts that are blank."""
        parts: list[Span] = []
        for start, end in spans:
            edges = [
                start,
                *(at for match in mark.finditer(self.masked, start, end) for at in match.span()),
                end,
            ]
            parts += zip(edges[::2], edges[1::2], strict=True)
        return [(start, end) for start, end in parts if self.text[start:end].strip()]

    def _numbered(self) -> list[Span]:
        """The parts between numbers that count up from 1 at the start of the cell."""
        for numbering in _NUMBERINGS:
            marks: list[re.Match[str]] = []
            for match in numbering.finditer(self.masked):
                if _number(match["number"]) == len(marks) + 1:
                    marks.append(match)
            if not marks or self.text[: marks[0].start()].strip():
                continue
            edges = [each.span() for each in marks] + [(len(self.text), 0)]
            spans = [(start, end) for (_, start), (end, _) in pairwise(edges)]
            parts = [self.text[start:end].strip(f"{_MARKS} \n") for start, end in spans]
            # "1.5元、2.5元" and "1、2、3号线" are not numbered.
            is_decimal = all(self.text[start : start + 1].isdigit() for start, _ in spans)
            if all(parts) and not (is_decimal and marks[0][0][-1] in ".．、"):
                return spans
        return [(0, len(self.text))]

    def _quoted(self, span: Span) -> list[Span]:
        start, end = span
        if self.masked[start:end].strip(f"{_HIDDEN} "):
            return [span]
        edges = [start, *(match.end() for match in _BETWEEN_QUOTES.finditer(self.text, start, end)), end]
        return list(pairwise(edges))

    def _item(self, span: Span) -> str:
        """Its aliases, with " / " between them."""
        start, end = span
        while start < end and (self.masked[end - 1].isspace() or self.masked[end - 1] in "、，,；;。"):
            end -= 1
        forms = [self.text[a:b].strip() for a, b in self._at(_SLASH, [(start, end)])]
        if len(forms) > 1:
            text, mark = self.text[start:end], "／" if "／" in self.masked[start:end] else "/"
            # An alias is one more way to meet a keyword or a step, so "299元/月" must not give 月.
            is_rate = any(len(each) < 2 for each in forms) or any(map(str.isdigit, forms[0]))
            if is_rate or (mark == "/" and self.column != "forbidden") or self.column == "values":
                self.cell.doubt(_NO_ALIASES, text, mark)
                forms = [text.strip()]
        return " / ".join(_unquoted(each) for form in forms for each in form.split(" / "))


def _unquoted(text: str) -> str:
    inner = text[1:-1]
    is_quoted = inner and (_QUOTES | {"'": "'"}).get(text[0]) == text[-1]
    return inner if is_quoted and text[-1] not in inner else text


def _number(text: str) -> int:
    if text in _DIGITS:
        return _DIGITS.index(text) + 1
    return int(text) if text.isdecimal() else ord(text) - ord("①") + 1
