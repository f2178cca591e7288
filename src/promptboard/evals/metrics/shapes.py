"""Requirements on a text's shape. Each function parses one, and returns a check for it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from promptboard.core.i18n import marked, semicolon_list, tr
from promptboard.core.text.patterns import compile_pattern, matches
from promptboard.core.text.regexes import lazy
from promptboard.core.text.scripts import folded
from promptboard.core.text.words import HAN, normal
from promptboard.evals.metrics.metric import items
from promptboard.prompts.contracts.spelling import fold_text

# Returns what is wrong with a text, or "".
TextCheck = Callable[[str], str]

_BOUNDS = lazy(
    r"(?:(?P<most><=|≤|at most|up to|max|最多|至多|不超过|不多于|不得超过)"
    r"|(?P<least>>=|≥|at least|min|至少|最少|不少于)"
    r"|(?P<strict>[<>]|少于|小于|多于|大于|超过))?"
    r" ?(?P<first>\d{1,9})(?: ?(?:-|–|~|to|到|至) ?(?P<second>\d{1,9})|(?P<plus>\+))?"
    r" ?个?(?P<unit>\D*?)(?:(?P<within>[以之]?内|以下)|(?P<above>以上)|之间)?"
)
_UNITS = {"characters": "|chars?|characters?|字符?", "words": "words?|词|单词", "rows": "rows?|行"}
_UNITS["columns"] = "cols?|columns?|列"
_TOO_FEW = {
    "characters": marked("{count} characters, fewer than {limit}"),
    "words": marked("{count} words, fewer than {limit}"),
    "rows": marked("the table has {count} rows, fewer than {limit}"),
    "columns": marked("the table has {count} columns, fewer than {limit}"),
}
_TOO_MANY = {
    "characters": marked("{count} characters, more than {limit}"),
    "words": marked("{count} words, more than {limit}"),
    "rows": marked("the table has {count} rows, more than {limit}"),
    "columns": marked("the table has {count} columns, more than {limit}"),
}
_CODE = lazy(r"(?ms)^[ \t]*+(```|~~~).*?(?:^[ \t]*+\1|\Z)")
_HEADING = lazy(rf"(?m)^ {{0,3}}(#{{1,6}})(?:[ \t]++|(?=[{HAN}]))(.+)")
_NUMBERING = lazy(r"^(?:\d+(?:\.\d+)*[.)] ?|[\d一二三四五六七八九十]+、)")
_PAUSE = lazy(r"(?<![\d一二三四五六七八九十])、|[；→]")
_WORD = lazy(rf"[{HAN}]|[^\W{HAN}]+(?:[-'’.,][^\W{HAN}]+)*")


class Bounds(NamedTuple):
    low: int
    high: float
    unit: str

    def problem(self, count: int) -> str:
        if count < self.low:
            return tr(_TOO_FEW[self.unit], count=count, limit=self.low)
        return tr(_TOO_MANY[self.unit], count=count, limit=self.high) if count > self.high else ""


def length(requirement: Any) -> TextCheck:
    bounds = _parse_bounds(str(requirement))
    if not bounds or bounds.unit not in ("characters", "words"):
        raise ValueError(
            tr(
                '"{requirement}" is not a length. Write 200 characters, 50-100 words or >=20 words',
                requirement=requirement,
            )
        )
    return lambda text: bounds.problem(len(_WORD.findall(text) if bounds.unit == "words" else text.strip()))


def pattern(requirement: Any) -> TextCheck:
    bare = written[1:-1] if re.fullmatch("/.+/", written := str(requirement)) else written
    compile_pattern(bare)
    return lambda text: "" if matches(bare, text.strip()) else tr("no match for /{pattern}/", pattern=bare)


def headings(requirement: Any) -> TextCheck:
    wanted = [(each, len(each) - len(each.lstrip("#")), _title(each)) for each in names_in(requirement)]

    def check(text: str) -> str:
        found = [(len(marks), _title(title)) for marks, title in _HEADING.findall(_CODE.sub("", text))]
        problems, last = [], -1
        for written, level, title in wanted:
            places = [index for index, each in enumerate(found) if each[1] == title and level in (0, each[0])]
            if later := [index for index in places if index > last]:
                last = later[0]
            elif places:
                problems.append(tr('heading "{heading}" is out of order', heading=written))
            else:
                problems.append(tr('heading "{heading}" is missing', heading=written))
        return semicolon_list(problems)

    return check


def table(requirement: Any) -> TextCheck:
    names: list[str] = []
    sizes: list[Bounds] = []
    for item in names_in(requirement):
        spelled = re.sub(r"^(\d+) ?[x×*] ?(\d+)$", r"\1 rows, \2 columns", normal(item))
        read = [_parse_bounds(each) for each in spelled.split(",")]
        if all(each and each.unit in ("rows", "columns") for each in read):
            sizes += filter(None, read)
        elif item.isdigit() and not isinstance(requirement, list | tuple) and len(items(requirement)) == 1:
            raise ValueError(
                tr('"{item}" could be rows or columns. Write {item} rows or {item} columns', item=item)
            )
        else:
            names.append(item)

    def problem(header: list[str], rows: list[list[str]]) -> str:
        if names and list(map(_title, header)) != list(map(_title, names)):
            return tr(
                "the table has the columns {found}, not {wanted}",
                found=" | ".join(header),
                wanted=" | ".join(names),
            )
        if uneven := [index for index, row in enumerate(rows, 1) if len(row) != len(header)]:
            return tr("the table has {count} columns, but not in row {row}", count=len(header), row=uneven[0])
        problems = (each.problem(len(rows if each.unit == "rows" else header)) for each in sizes)
        return semicolon_list(filter(None, problems))

    def check(text: str) -> str:
        if not (problems := [problem(*each) for each in _tables(text)]):
            return tr("no table")
        return problems[0] if all(problems) else ""

    return check


def _parse_bounds(text: str) -> Bounds | None:
    """A single number is the maximum for a length, and exact for a table."""
    match = _BOUNDS.fullmatch(re.sub(r"(?<=\d),(?=\d{3})", "", " ".join(folded(text).split())))
    unit = next((name for name, each in _UNITS.items() if match and re.fullmatch(each, match["unit"])), "")
    if not match or not unit:
        return None
    first, strict = int(match["first"]), bool(match["strict"])
    if match["second"]:
        return Bounds(first, int(match["second"]), unit) if first <= int(match["second"]) else None
    if match["least"] or match["plus"] or match["above"] or match["strict"] in (">", "多于", "大于", "超过"):
        return Bounds(first + strict, math.inf, unit)
    exact = unit in ("rows", "columns") and not (match["most"] or match["within"] or strict)
    return Bounds(first if exact else 0, first - strict, unit)


def names_in(requirement: Any) -> list[str]:
    """In a cell with no ``|`` or line break, 、 separates too, unless it follows a heading's number."""
    found = items(requirement)
    if len(found) != 1 or not isinstance(requirement, str) or found[0].startswith("#"):
        return found
    return items(_PAUSE.split(found[0]))


def _title(text: str) -> str:
    return fold_text(_NUMBERING.sub("", text.strip("#*:： \t\r")).strip("* "))


def _cells(line: str) -> list[str]:
    return [each.strip() for each in re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))]


def _tables(text: str) -> Iterator[tuple[list[str], list[list[str]]]]:
    """The header and the rows of each Markdown table."""
    lines = iter(_CODE.sub("", text).splitlines())
    header: list[str] = []
    for line in lines:
        cells = _cells(line) if "|" in line else []
        if header and len(cells) == len(header) and all(re.fullmatch(":?-+:?", each) for each in cells):
            yield header, [_cells(row) for row in takewhile(lambda row: "|" in row, lines)]
            cells = []
        header = cells
