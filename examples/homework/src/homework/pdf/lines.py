"""Puts a page's rows in reading order."""

import re
import unicodedata
from dataclasses import dataclass, replace
from statistics import median

from homework.pdf.formulas import BLANK, build
from homework.pdf.glyphs import LOST, Box, Page, around
from homework.pdf.rows import rows_of

NUMBER = re.compile(r"\d{1,3}(?:[．、]|\.(?!\d))|[一二三四五六七八九十]{1,3}、|(?:Question|Problem|Q) ?\d")
LABEL = re.compile(rf"{NUMBER.pattern}|[(（]?(?:\d{{1,3}}|[a-z])[)）]")
ANSWER_LINE = re.compile(rf"(?:{LABEL.pattern}) ?_+")
EQUATION_NUMBER = re.compile(r"\(([1-9])\)")
STRUCK = re.compile("\u0338 ?([=∈])|([=∈]) ?\u0338")


@dataclass(frozen=True)
class PrintedLine:
    text: str  # with LaTeX for what isn't printed in a row
    page: int
    box: Box


def read_lines(page: Page, number: int) -> list[PrintedLine]:
    if not page.glyphs:
        return []
    size = median(glyph.size for glyph in page.glyphs)
    boxes = [box for box in build(page, size) if box.size < 3 * size]
    rows = [row.box() for row in rows_of(boxes)]
    if starts := _column_starts(rows):
        rows = [row.box() for row in rows_of(boxes, [start.left for start in starts])]
    margin = min((row.left for row in rows), default=0)
    rows = [row for row in rows if row.left < margin + 12 * size or not ANSWER_LINE.fullmatch(row.text)]
    return [
        PrintedLine(_tidied(line.text), number, line)
        for column in _columns(rows)
        for level in _levels(column)
        for line in _cut(level)
    ]


def _tidied(text: str) -> str:
    """One character for the signs that TeX builds from two, and one blank for a line drawn in pieces."""
    text = STRUCK.sub(lambda sign: unicodedata.normalize("NFC", (sign[1] or sign[2]) + "\u0338"), text)
    return re.sub(r"_{3}[_ ]*_", BLANK, re.sub(r"\^\{[∘◦°]\}", "°", text))


def _column_starts(rows: list[Box]) -> list[Box]:
    """Numbered questions that stand far from the left margin."""
    margin = min((row.left for row in rows), default=0)
    far = [row for row in rows if row.left - margin > 12 * row.size and not ANSWER_LINE.fullmatch(row.text)]
    return sorted((row for row in far if NUMBER.match(row.text)), key=lambda row: (row.left, -row.top))[:20]


def _columns(rows: list[Box]) -> list[list[Box]]:
    """A column reaches as far up and down as no row crosses its edge."""
    for start in _column_starts(rows):
        gutter = start.left - 0.7 * start.size
        crossing = [row for row in rows if row.left < gutter < row.right]
        ceiling = min((row.y for row in crossing if row.y >= start.y), default=float("inf"))
        floor = max((row.y for row in crossing if row.y < start.y), default=float("-inf"))
        left = [row for row in rows if floor < row.y < ceiling and row.x < gutter]
        right = [row for row in rows if floor < row.y < ceiling and row.x >= gutter]
        if any(NUMBER.match(row.text) for row in left):
            pieces = [r for r in rows if r.y >= ceiling], left, right, [r for r in rows if r.y <= floor]
            return [column for piece in pieces for column in _columns(piece)]
    return [rows]


def _levels(rows: list[Box]) -> list[list[Box]]:
    """Rows that share a baseline. One that is too close to another to be a line is a part of a formula."""
    levels: list[list[Box]] = []
    for row in sorted(rows, key=lambda row: -row.base):
        before = levels[-1] if levels else []
        if crowded := [other for other in before if _crowds(other, row) and not _labels(other, row)]:
            before[:] = [_doubted(other) if other in crowded else other for other in before] + [_doubted(row)]
        elif before and (before[0].base - row.base < 0.5 * row.size or any(_labels(b, row) for b in before)):
            before.append(row)
        else:
            levels.append([row])
    return levels


def _doubted(row: Box) -> Box:
    return replace(row, text=row.text.removesuffix(LOST) + LOST)


def _labels(label: Box, row: Box) -> bool:
    """A number is often set level with the top of a tall formula."""
    return bool(LABEL.fullmatch(label.text)) and label.right < row.left and row.top > label.base


def _crowds(upper: Box, lower: Box) -> bool:
    """Too close for two lines, as a limit under "lim" is, or a power that wasn't attached."""
    size, drop = max(upper.size, lower.size), upper.base - lower.base
    gap = max(upper.left - lower.right, lower.left - upper.right)
    if upper.size < 0.85 * lower.size and upper.width < 2 * size and upper.bottom - lower.top < 0.4 * size:
        return gap < size and drop > 0.1 * size
    is_shifted = gap > 0 and drop < 0.5 * size and min(upper.size, lower.size) > 0.9 * size
    return drop < 0.9 * size and gap < size and not is_shifted


def _cut(level: list[Box]) -> list[Box]:
    """A question or a part that follows a wide gap gets a line of its own."""
    *level, last = sorted(level, key=lambda row: row.left)
    if level and (number := EQUATION_NUMBER.fullmatch(last.text)):
        last = replace(last, text=chr(ord("①") + int(number[1]) - 1))
    lines: list[list[Box]] = []
    for row in [*level, last]:
        if not lines or (LABEL.match(row.text) and not LABEL.fullmatch(lines[-1][-1].text)):
            lines.append([])
        lines[-1].append(row)
    return [around(rows, "  ".join(row.text for row in rows), rows[0].base, rows[0].size) for rows in lines]
