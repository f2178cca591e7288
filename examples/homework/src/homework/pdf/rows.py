"""Joins boxes that stand side by side into rows, and writes a row as LaTeX, with its powers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from homework import deadline
from homework.marks import HAN
from homework.pdf.glyphs import AXIS, LOST, Box, around

# In font sizes.
SPACE = 0.19
WIDE_GAP = 1.3
LEVEL = 0.2  # boxes whose baselines differ by less stand in one row
MAX_DEPTH = 4  # of powers within powers
OPERATORS = tuple("+-−×÷=<>≤≥(:：")  # which have no power
UNSPACED = re.compile(f"[{HAN}，。、；：（）]{{2}}")


@dataclass(eq=False)
class Row:
    boxes: list[Box] = field(default_factory=list)
    levels: list[str] = field(default_factory=list)  # for each box: "", "^" or "_"
    lead: Box = field(init=False)  # gives the baseline and the size
    last: Box = field(init=False)  # on the baseline
    right: float = 0

    def add(self, box: Box, level: str) -> None:
        if not level:
            if not self.boxes or self.lead.stretched or (not box.stretched and box.size >= self.lead.size):
                self.lead = box
            self.last = box
        self.boxes.append(box)
        self.levels.append(level)
        self.right = max(self.right, box.right)

    def fit(self, box: Box) -> tuple[float, str] | None:
        """How badly the box would continue this row, and at which level."""
        size, rise = max(self.lead.size, self.last.size), box.base - self.lead.base
        ceiling = max(self.lead.base + 0.85 * size, self.last.top)
        if (
            self.levels[-1]
            and abs(box.base - self.boxes[-1].base) < 0.1
            and box.left - self.right < 0.3 * size
        ):
            return 0, self.levels[-1]
        if abs(box.left - self.last.right) < 0.15 * size:  # some programs raise a power clear of its base
            ceiling += 0.35 * size
        is_small = box.size < 0.9 * size and not (box.stretched and box.height > size)
        if is_small and box.left - self.right < 0.45 * size and not self.lead.stretched:
            if (0.1 if box.text.isalnum() else LEVEL) * size < rise and box.base < ceiling:
                return LEVEL * size, "^"
            if -0.45 * size < rise < -0.1 * size:
                return LEVEL * size, "_"
        if abs(rise) < LEVEL * max(size, box.size):
            return abs(rise), ""
        fence, other = (box, self.lead) if box.stretched else (self.lead, box)
        if fence.stretched and fence.bottom < other.base + AXIS * other.size < fence.top:
            return abs(rise), ""
        return None

    def box(self, depth: int = 0) -> Box:
        text, before = "", self.boxes[0]
        right = before.right
        for level, pairs in groupby(zip(self.levels, self.boxes, strict=True), lambda pair: pair[0]):
            boxes = [box for _, box in pairs]
            if level:
                is_sound = depth < MAX_DEPTH and before.text not in OPERATORS
                text += f"{level}{{{one_row(boxes, depth + 1).text if is_sound else LOST}}}"
                right = max(right, *(box.right for box in boxes))
                continue
            for box in boxes:
                pair = before.text + box.text
                gap = SPACE
                if UNSPACED.fullmatch(pair):
                    gap = 0.9
                elif box.spaced and pair.isalpha() and box.text.islower():  # an f leans over the space
                    gap = 0.05
                apart = box.left - right > gap * self.lead.size
                text += (" " if apart else "") + _escaped(box.text)
                before, right = box, max(right, box.right)
        return around(self.boxes, text, self.lead.base, self.lead.size)


def rows_of(boxes: list[Box], gutters: Sequence[float] = ()) -> list[Row]:
    """A wide gap ends a row, and so does a narrower one just before a column starts."""
    rows: list[Row] = []
    reachable: list[Row] = []
    for box in sorted(boxes, key=lambda box: box.left):
        deadline.check()
        reach = 0.6 if any(abs(box.left - x) < 0.7 * box.size for x in gutters) else WIDE_GAP
        reachable = [row for row in reachable if box.left - row.right < WIDE_GAP * row.lead.size]
        fits = [
            (fit, row)
            for row in reachable
            if box.left - row.right < reach * row.lead.size and (fit := row.fit(box))
        ]
        if fits:
            (_, level), row = min(fits, key=lambda each: each[0])
        else:
            level, row = "", Row()
            rows.append(row)
            reachable.append(row)
        row.add(box, level)
    return rows


def one_row(boxes: list[Box], depth: int = 0) -> Box:
    """A numerator, say. If the boxes don't stand in one row, something in it wasn't understood."""
    rows = [row.box(depth) for row in rows_of(boxes)]
    return around(rows, LOST.join(row.text for row in rows), rows[0].base, rows[0].size)


def _escaped(text: str) -> str:
    return "\\" + text if text in ("{", "}") else text
