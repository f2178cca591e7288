"""What can be asked of a text's shape. Each function reads a demand, and gives a check for it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from promptboard.core.text.patterns import compiled, matches
from promptboard.core.text.regexes import lazy
from promptboard.core.text.words import HAN, normal
from promptboard.evals.metrics.metric import items
from promptboard.prompts.contracts.spelling import fold_text

# It says what is wrong with a text, or nothing.
Check = Callable[[str], str]

_BOUNDS = lazy(
    r"(?:(?P<most><=|≤|at most|up to|max|最多|不超过)|(?P<least>>=|≥|at least|min|至少|最少|不少于)"
    r"|(?P<strict>[<>]))?"
    r" ?(?P<first>\d{1,9})(?: ?(?:-|–|~|to|到|至) ?(?P<second>\d{1,9})|(?P<plus>\+))?"
    r" ?个?(?P<unit>\D*?)(?P<within>以内)?"
)
_UNITS = {"characters": "|chars?|characters?|字符?", "words": "words?|词|单词", "rows": "rows?|行"}
_UNITS["columns"] = "cols?|columns?|列"
_CODE = lazy(r"(?ms)^[ \t]*+(```|~~~).*?(?:^[ \t]*+\1|\Z)")
_HEADING = lazy(rf"(?m)^ {{0,3}}(#{{1,6}})(?:[ \t]++|(?=[{HAN}]))(.+)")
_NUMBERING = lazy(r"^(?:\d+(?:\.\d+)*[.)] ?|[\d一二三四五六七八九十]+、)")
_WORD = lazy(rf"[{HAN}]|[^\W{HAN}]+(?:[-'’.,][^\W{HAN}]+)*")


class Bounds(NamedTuple):
    low: int
    high: float
    unit: str

    def fault(self, count: int) -> str:
        if count < self.low:
            return f"{count} {self.unit}, fewer than {self.low}"
        return f"{count} {self.unit}, more than {self.high}" if count > self.high else ""


def length(demand: Any) -> Check:
    bounds = _bounds(str(demand))
    if not bounds or bounds.unit not in ("characters", "words"):
        raise ValueError(f'"{demand}" is no length. Write 200 characters, 50-100 words or >=20 words')
    return lambda text: bounds.fault(len(_WORD.findall(text) if bounds.unit == "words" else text.strip()))


def pattern(demand: Any) -> Check:
    bare = written[1:-1] if re.fullmatch("/.+/", written := str(demand)) else written
    compiled(bare)
    return lambda text: "" if matches(bare, text.strip()) else f"no match for /{bare}/"


def headings(demand: Any) -> Check:
    wanted = [(each, len(each) - len(each.lstrip("#")), _title(each)) for each in items(demand)]

    def check(text: str) -> str:
        found = [(len(marks), _title(title)) for marks, title in _HEADING.findall(_CODE.sub("", text))]
        faults, last = [], -1
        for written, level, title in wanted:
            places = [at for at, each in enumerate(found) if each[1] == title and level in (0, each[0])]
            if later := [at for at in places if at > last]:
                last = later[0]
            else:
                faults.append(f'heading "{written}" is {"out of order" if places else "missing"}')
        return "; ".join(faults)

    return check


def table(demand: Any) -> Check:
    names: list[str] = []
    sizes: list[Bounds] = []
    for item in items(demand):
        spelled = re.sub(r"^(\d+) ?[x×*] ?(\d+)$", r"\1 rows, \2 columns", normal(item))
        read = [_bounds(each) for each in spelled.split(",")]
        if all(each and each.unit in ("rows", "columns") for each in read):
            sizes += filter(None, read)
        elif item.isdigit() and not isinstance(demand, list | tuple) and len(items(demand)) == 1:
            raise ValueError(f'"{item}" could be rows or columns. Write {item} rows or {item} columns')
        else:
            names.append(item)

    def fault(header: list[str], rows: list[list[str]]) -> str:
        if names and list(map(_title, header)) != list(map(_title, names)):
            return f"the columns {' | '.join(header)}, not {' | '.join(names)}"
        if uneven := [at for at, row in enumerate(rows, 1) if len(row) != len(header)]:
            return f"{len(header)} columns, but not in row {uneven[0]}"
        faults = (each.fault(len(rows if each.unit == "rows" else header)) for each in sizes)
        return ", and ".join(filter(None, faults))

    def check(text: str) -> str:
        if not (faults := [fault(*each) for each in _tables(text)]):
            return "no table"
        return f"the table has {faults[0]}" if all(faults) else ""

    return check


def _bounds(text: str) -> Bounds | None:
    """A lone number is the most for a length, and exact for a table."""
    match = _BOUNDS.fullmatch(re.sub(r"(?<=\d),(?=\d{3})", "", " ".join(normal(text).split())))
    unit = next((name for name, each in _UNITS.items() if match and re.fullmatch(each, match["unit"])), "")
    if not match or not unit:
        return None
    first, strict = int(match["first"]), bool(match["strict"])
    if match["second"]:
        return Bounds(first, int(match["second"]), unit) if first <= int(match["second"]) else None
    if match["least"] or match["plus"] or match["strict"] == ">":
        return Bounds(first + strict, math.inf, unit)
    exact = unit in ("rows", "columns") and not (match["most"] or match["within"] or strict)
    return Bounds(first if exact else 0, first - strict, unit)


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
