"""Rebuilds fractions, roots and systems from glyphs and the rules between them, innermost first."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import replace

from homework import deadline
from homework.pdf.glyphs import ACCENTS, AXIS, FENCES, LOST, Box, Page, around, fence
from homework.pdf.rows import LEVEL, Row, one_row, rows_of

MAX_RULES = 600  # and braces, of one page. Fractions past that are found to be unread.
MAX_NEAR = 600  # glyphs around one rule
MAX_PIECES = 2000
BLANK = "______"
EQUATION_LABEL = re.compile(r"[,，.．。;；…⋯· ]*(?:[①-⑨]|[(（]\d[)）])?")


def build(page: Page, size: float) -> list[Box]:
    """The page's glyphs, with one box for each formula that isn't in a row. ``size`` is the text's."""
    boxes = sorted(_whole_fences(page.glyphs), key=lambda box: box.x)
    for rule in sorted(page.rules, key=lambda rule: rule.width)[:MAX_RULES]:
        start = bisect_left(boxes, rule.left - 2 * size, key=lambda box: box.x)
        end = bisect_right(boxes, rule.right + 2 * size, key=lambda box: box.x)
        near = [box for box in boxes[start:end] if abs(box.y - rule.y) < 6 * size]
        deadline.check()
        if len(near) > MAX_NEAR:
            near = [box for box in near if abs(box.y - rule.y) < 2 * size][:MAX_NEAR]
        for shape in (_root, _fraction, _blank, _overline, _broken_fraction, _dash):
            if made := shape(rule, near):
                boxes[start:end] = _replaced(boxes[start:end], *made)
                break
    for brace in [box for box in boxes if box.text == "{"][:MAX_RULES]:
        if made := _system(brace, boxes):
            boxes = _replaced(boxes, *made)
        elif brace.height > 2 * size:
            boxes = _replaced(boxes, replace(brace, text=LOST), [brace])
    return boxes + _drawings(page, boxes, size)


Made = tuple[Box, list[Box]] | None  # a formula, and the boxes that it takes the place of


def _replaced(boxes: list[Box], formula: Box, parts: list[Box]) -> list[Box]:
    used = set(parts)
    return sorted([formula, *(box for box in boxes if box not in used)], key=lambda box: box.x)


def _whole_fences(glyphs: list[Box]) -> list[Box]:
    """Pieces of one fence lie on top of one another, and touch."""
    pieces = [glyph for glyph in glyphs if glyph.text in (FENCES if glyph.stretched else "{")][:MAX_PIECES]
    wholes: list[Box] = []
    for piece in sorted(pieces, key=lambda piece: -piece.top):
        for at, above in enumerate(wholes):
            is_under = (
                piece.y < above.bottom + 0.2 * piece.size and piece.top > above.bottom - 0.1 * piece.size
            )
            is_under = is_under or (
                piece.text == "{" and above.stretched and piece.top > above.bottom - 0.1 * piece.size
            )
            if above.text == piece.text and is_under and abs(above.x - piece.x) < 0.4 * piece.size:
                wholes[at] = fence(around([above, piece], piece.text, 0, piece.size))
                break
        else:
            wholes.append(piece)
    used = set(pieces)
    return [glyph for glyph in glyphs if glyph not in used] + wholes


def _root(rule: Box, near: list[Box]) -> Made:
    for sign in near:
        touches = abs(sign.right - rule.left) < 0.4 * sign.size and abs(sign.top - rule.y) < 0.25 * sign.size
        if sign.text != "√" or not touches or not (under := _beside(rule, near, -1, but=sign)):
            continue
        inside = one_row(under)
        index = [
            box
            for box in near
            if box.size < 0.8 * inside.size
            and box.text not in FENCES
            and sign.left + 0.1 * inside.size < box.right < rule.left + 0.1 * inside.size
            and sign.bottom < box.base < sign.top
        ]
        degree = f"[{one_row(index).text}]" if index else ""
        parts = [sign, *under, *index]
        return around([rule, *parts], rf"\sqrt{degree}{{{inside.text}}}", inside.base, inside.size), parts
    return None


def _fraction(rule: Box, near: list[Box]) -> Made:
    over, under = _beside(rule, near, 1), _beside(rule, near, -1)
    if not over or not under:
        return None
    above, below = one_row(over), one_row(under)
    size = max(above.size, below.size)
    centred = max(abs(above.x - rule.x), abs(below.x - rule.x)) < 0.4 * size
    if not centred or rule.width - max(above.width, below.width) > size or _runs_on(above, over, near):
        return None
    text = rf"\frac{{{above.text}}}{{{below.text}}}"
    return around([rule, above, below], text, rule.y - AXIS * size, size), over + under


def _broken_fraction(rule: Box, near: list[Box]) -> Made:
    """A short bar with something close above it and below it, that was nothing else."""
    over, under = _beside(rule, near, 1), _beside(rule, near, -1)
    if not over or not under:
        return None
    above, below = one_row(over), one_row(under)
    is_close = above.bottom - below.top < above.size and max(above.width, below.width) > 0.7 * rule.width
    is_centred = abs(below.x - rule.x) < 0.4 * below.size and not _runs_on(below, under, near)
    text = rf"\frac{{{above.text}{LOST}}}{{{below.text}}}"
    formula = around([rule, above, below], text, rule.y - AXIS * above.size, above.size)
    return (formula, over + under) if is_close and is_centred else None


def _dash(rule: Box, near: list[Box]) -> Made:
    """A short stroke where a minus sign would be."""
    level = [box for box in near if 0.15 * box.size < rule.y - box.base < 0.45 * box.size]
    if rule.text in ACCENTS or not level or not 0.3 * level[0].size < rule.width < 1.5 * level[0].size:
        return None
    return replace(rule, text=LOST, base=level[0].base, size=level[0].size), []


def _runs_on(row: Box, parts: list[Box], near: list[Box]) -> bool:
    """An underlined word has neighbours on its baseline, and a numerator has none."""
    return any(
        box not in parts
        and not box.stretched
        and abs(box.base - row.base) < 0.02 * row.size
        and abs(box.size - row.size) < 0.1 * row.size
        and max(box.left - row.right, row.left - box.right) < 0.4 * row.size
        for box in near
    )


def _blank(rule: Box, near: list[Box]) -> Made:
    level = [box for box in near if -0.1 * box.size < box.base - rule.y < 0.5 * box.size]
    if not level or rule.width < level[0].size or any(rule.left < box.x < rule.right for box in level):
        return None
    text = min(level, key=lambda box: abs(box.base - rule.y))  # and not a power in it
    return replace(rule, text=BLANK, base=text.base, size=text.size), []


def _overline(rule: Box, near: list[Box]) -> Made:
    """Over a segment or recurring digits. Over anything else, it is a bar that wasn't understood."""
    if rule.text in ACCENTS:  # it may be narrower than what it stands for
        under = [box for box in near if abs(box.x - rule.x) < box.size and 0 < rule.y - box.y < box.size]
        digit = next((box for box in under if box.text.isdigit()), None)
        return (replace(digit, text=LOST + digit.text), [digit]) if digit else None
    under = _beside(rule, near, -1)
    if not under:
        return None
    row = one_row(under)
    if rule.y - row.top > 0.35 * row.size or abs(rule.width - row.width) > 0.6 * row.size:
        return None
    if re.fullmatch(r"[A-Z]{2}|\d+", row.text):
        return replace(row, text=rf"\overline{{{row.text}}}"), under
    return None if _beside(rule, near, 1) else (replace(row, text=LOST + row.text), under)


def _beside(rule: Box, near: list[Box], side: int, but: Box | None = None) -> list[Box]:
    """The row just above (1) or below (-1) a rule: the nearest box, and all that overlap it in height."""

    def reach(box: Box) -> tuple[float, float]:
        ends = side * (box.bottom - rule.y), side * (box.top - rule.y)
        return min(ends), max(ends)

    within = [b for b in near if rule.left < b.x < rule.right and side * (b.y - rule.y) > 0 and b is not but]
    row: list[Box] = []
    far = 0.0
    for box in sorted(within, key=reach) * 2:  # a box may be reached only through a later one
        if box in row:
            continue
        if reach(box)[0] < (far - 0.1 * box.size if row else 0.8 * box.size) or _is_power_or_base(box, row):
            row.append(box)
            far = max(far, reach(box)[1])
    # In tight print, that can reach into the next line, which keeps its own.
    rows = [(min(reach(box)[0] for box in each.boxes), each) for each in rows_of(row)]
    nearest = min((distance for distance, _ in rows), default=0)
    return [box for distance, each in rows if distance < nearest + 0.4 * each.lead.size for box in each.boxes]


def _is_power_or_base(box: Box, row: list[Box]) -> bool:
    """A power may be raised clear of its base, but it starts where the base ends."""
    pairs = [sorted((box, other), key=lambda each: each.base) for other in row]
    return any(
        power.size < 0.9 * base.size
        and abs(power.left - base.right) < 0.15 * base.size
        and power.bottom - base.top < 0.35 * base.size
        for base, power in pairs
    )


def _system(brace: Box, boxes: list[Box]) -> Made:
    size = brace.size
    reach = brace.height / 2 + (0 if brace.height > 1.6 * size else 0.7 * size)  # some braces don't stretch
    found = rows_of([box for box in boxes if box.x > brace.right and abs(box.y - brace.y) < reach + size])
    found = [row for row in found if abs(row.lead.base + AXIS * size - brace.y) < reach]
    first = [row for row in found if row.boxes[0].left - brace.right < 2.2 * size]
    middle = [row for row in first if abs(row.lead.base - brace.base) < LEVEL * size]
    if len(first) < 2 or (middle and brace.height < 1.6 * size):
        return None
    edge = max(row.right for row in first if row not in middle)
    rows = [_until(row, edge) if row in middle else row.boxes for row in first]
    labels = [
        box
        for row in found
        if row not in first and EQUATION_LABEL.fullmatch(row.box().text)
        if any(abs(row.lead.base - other.lead.base) < LEVEL * size for other in first if other not in middle)
        for box in row.boxes
    ]
    written = sorted(map(one_row, rows), key=lambda row: -row.base)
    text = r"\begin{cases}" + r" \\ ".join(row.text for row in written) + r"\end{cases}"
    parts = [brace, *labels, *(box for row in rows for box in row)]
    return fence(around(parts, text, 0, size)), parts


def _until(row: Row, edge: float) -> list[Box]:
    """The middle row of a system stands on the line of the sentence that goes on after it."""
    for index, box in enumerate(row.boxes):
        if index and box.left > edge and not re.match(r"[\da-z=<>≤≥+−()\\-]", box.text):
            return row.boxes[:index]
    return row.boxes


def _drawings(page: Page, boxes: list[Box], size: float) -> list[Box]:
    """A drawing no taller than a formula may be one, or a part of one. A large one is a figure."""
    figures = [each for each in page.pictures if each.height > 4 * size and each.width > 1.2 * size]
    small = [each for each in page.pictures if 0.3 * size < each.height < 10 * size]
    small = [each for each in small if each.height <= 4 * size or each.width <= 1.2 * size]
    strokes = [frame for frame in page.frames if frame.width < 0.2 * size < frame.height < 3 * size]
    found = []
    for drawing in (small + strokes)[:MAX_RULES]:
        level = [box for box in boxes if drawing.bottom < box.y < drawing.top]
        gap = min((max(box.left - drawing.right, drawing.left - box.right) for box in level), default=0)
        in_figure = any(f.left < drawing.x < f.right and f.bottom < drawing.y < f.top for f in figures[:50])
        # An upright stroke is the side of a table or a frame, unless it is as close as the bars of |x|.
        if not in_figure and (drawing not in strokes or (level and gap < 0.2 * size)):
            found.append(fence(replace(drawing, size=size)))
    return found
