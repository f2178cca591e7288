"""A small, raised digit is a power. As plain text, 2³ would be 23, so right answers would fail."""

import re
from itertools import accumulate, islice

import pypdfium2 as pdfium  # type: ignore[import-untyped]

MAX_DIGITS = 1000  # of one page, whose place is looked up
AFTER_BASE = re.compile(r"(?<=[\dA-Za-z)\U0001d400-\U0001d7ff])(\r\n)?([-−]?\d)")
BREAK = re.compile(r"\r\n *\S")
RAISED = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")
# PDFium may break the line on either side of a power. This holds its place, so that indexes stay true.
JOINED = "\u2060\u2060"


def with_powers(page: pdfium.PdfTextPage, text: str) -> str:
    characters = list(text)
    units = [0, *accumulate(1 + (character > "\uffff") for character in text)]  # as UTF-16 counts

    def box(at: int) -> list[float]:
        index = pdfium.raw.FPDFText_GetCharIndexFromTextIndex(page, units[at])
        return list(page.get_charbox(max(index, 0), loose=True))

    base, end = 0, -1
    for digit in islice(AFTER_BASE.finditer(text), MAX_DIGITS):
        base = base if digit.start() == end else digit.start() - 1
        (_, floor, right, ceiling), (left, bottom, _, top) = box(base), box(digit.end() - 1)
        size = ceiling - floor
        apart = digit[1] and abs(left - right) > 0.1 * size  # the top of a fraction
        if top - bottom < 0.9 * size and 0.2 * size < bottom - floor < size and not apart:
            end = digit.end()
            characters[digit.start() : end] = (JOINED if digit[1] else "") + digit[2].translate(RAISED)
            if (after := BREAK.match(text, end)) and abs(box(after.end() - 1)[1] - floor) < 0.2 * size:
                characters[end : end + 2] = JOINED
    return "".join(characters)
