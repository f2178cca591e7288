"""What is printed on a page, and where. Lengths are in points, from the bottom left corner as it is shown."""

import ctypes
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from homework import deadline

LOST = "\ufffd"  # stands for whatever could not be read
MAX_OBJECTS = 50_000  # of one page
AXIS = 0.26  # the height of a minus sign or a fraction's bar, in font sizes
FENCES = "()[]{}|"
ACCENTS = "\u0304\u0305\u0332\u0307¯‾˙"  # over a segment, or over recurring digits
DRAWN = (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_TEXT)

# A glyph with no Unicode value comes out as a control or private-use character.
UNREADABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ue000-\uf8ff]")
# Nobody types 𝑥 or ﬁ, nor the radical ⼀ that some fonts give for 一. Other such forms (², ①) carry meaning.
STYLED = re.compile("[\U0001d400-\U0001d7ffℎﬀ-ﬆ\u2f00-\u2fd5]")
# Word stores a character of the Symbol font at U+F000 plus its code.
SYMBOL_FONT = {0xF000 + ord(same): same for same in " !%()+,./0123456789:;<=>[]{|}"} | {
    0xF000 + ord(code): symbol
    for code, symbol in zip(
        "-@D\\^abgpq£¥®°±³´·¸¹»ÆÇÈÌÍÎÏÐÖ×", "−≅Δ∴⊥αβγπθ≤∞→°±≥×•÷≠≈∅∩∪⊂⊆∈∉∠√·", strict=True
    )
}
# A tall fence is printed in pieces. Unicode, Adobe's Symbol font and Word each have codes for them.
PIECES = {
    ord(piece): whole
    for whole, pieces in {
        "(": "⎛⎜⎝\uf8eb\uf8ec\uf8ed\uf0e6\uf0e7\uf0e8",
        ")": "⎞⎟⎠\uf8f6\uf8f7\uf8f8\uf0f6\uf0f7\uf0f8",
        "[": "⎡⎢⎣\uf8ee\uf8ef\uf8f0\uf0e9\uf0ea\uf0eb",
        "]": "⎤⎥⎦\uf8f9\uf8fa\uf8fb\uf0f9\uf0fa\uf0fb",
        "{": "⎧⎨⎩⎪\uf8f1\uf8f2\uf8f3\uf8f4\uf0ec\uf0ed\uf0ee\uf0ef",
    }.items()
    for piece in pieces
}
# Where TeX's fonts keep the signs that have no Unicode value.
TEX_FONTS: dict[str, dict[str, tuple[int, ...]]] = {
    r"(?i)CMEX|LMEX|MathExtension": {
        "(": (0, 16, 18, 32, 48, 64, 66),
        ")": (1, 17, 19, 33, 49, 65, 67),
        "[": (2, 20, 34, 50, 52, 54, 104),
        "]": (3, 21, 35, 51, 53, 55, 105),
        "{": (8, 26, 40, 56, 58, 60, 62, 110),
        "}": (9, 27, 41, 111),
        "|": (12,),
        "√": (112, 113, 114, 115),
    },
    r"(?i)CMSY|LMSY|MathSymbols": {"△": (52,), "\u0338": (54,), "|": (106,), "√": (112,)},
    r"(?i)CMMI|MSAM|MSBM": {},
}


@dataclass(frozen=True, eq=False)
class Box:
    """A glyph, a drawing, or a formula that was built from them."""

    text: str
    left: float
    bottom: float
    right: float
    top: float
    base: float = 0  # the height of the baseline
    size: float = 0  # of the font
    stretched: bool = False  # a fence that fits its contents, so its baseline is only an estimate
    spaced: bool = False  # PDFium finds a space before it

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.bottom + self.top) / 2


@dataclass(frozen=True)
class Page:
    glyphs: list[Box]
    rules: list[Box]  # thin and level
    frames: list[Box]  # other rectangles
    pictures: list[Box]  # images and curves
    is_scan: bool


def around(boxes: list[Box], text: str, base: float, size: float) -> Box:
    left, bottom = min(box.left for box in boxes), min(box.bottom for box in boxes)
    right, top = max(box.right for box in boxes), max(box.top for box in boxes)
    return Box(text, left, bottom, right, top, base, size)


def read_page(page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> Page:
    turned = pdfium.PdfMatrix().rotate(page.get_rotation())
    left, bottom, right, top = turned.on_rect(*page.get_bbox())
    shown = turned.translate(-left, -bottom)
    glyphs = list(_glyphs(text, shown))
    rules, frames, pictures, covered = [], [], [], 0.0
    spelled = {_address(raw.FPDFText_GetTextObject(text, index)) for index in range(text.count_chars())}
    for thing in islice(page.get_objects(), MAX_OBJECTS):
        if thing.type not in DRAWN or _address(thing.raw) in spelled:
            continue
        bounds, holder = thing.get_bounds(), thing.container
        while holder is not None:
            bounds, holder = holder.get_matrix().on_rect(*bounds), holder.container
        box = Box(LOST, *shown.on_rect(*bounds))
        is_image = thing.type == raw.FPDF_PAGEOBJ_IMAGE
        if thing.type == raw.FPDF_PAGEOBJ_TEXT:
            _lengthen(glyphs, box)
        elif box.height < min(2.5, box.width):
            rules.append(box)
        elif not is_image and raw.FPDFPath_CountSegments(thing) in (2, 4, 5):
            frames.append(box)
        else:
            pictures.append(box)
            covered += box.width * box.height if is_image else 0
    # Text that lies over a scan is either a watermark or OCR's invisible guess.
    is_scan = covered > 0.25 * (right - left) * (top - bottom) and (len(glyphs) < 100 or _is_hidden(page))
    rules += [glyph for glyph in glyphs if glyph.text in ACCENTS]
    return Page([glyph for glyph in glyphs if glyph.text not in ACCENTS], rules, frames, pictures, is_scan)


def _address(pointer: Any) -> int | None:
    return ctypes.cast(pointer, ctypes.c_void_p).value


def _lengthen(glyphs: list[Box], piece: Box) -> None:
    """Chromium builds a tall sign from pieces, and gives a character to the first alone."""
    deadline.check()
    for index, sign in enumerate(glyphs):
        if sign.text in FENCES + "√" and abs(sign.x - piece.x) < 0.5 * sign.size:
            touches = max(piece.bottom - sign.top, sign.bottom - piece.top) < 0.1 * sign.size
            if touches and piece.width < 1.2 * sign.size:
                glyphs[index] = fence(around([sign, piece], sign.text, 0, sign.size))


def fence(box: Box) -> Box:
    return replace(box, base=box.y - AXIS * box.size, stretched=True)


def _is_hidden(page: pdfium.PdfPage) -> bool:
    texts = islice(page.get_objects([raw.FPDF_PAGEOBJ_TEXT]), 50)
    return any(raw.FPDFTextObj_GetTextRenderMode(each) == raw.FPDF_TEXTRENDERMODE_INVISIBLE for each in texts)


def _glyphs(page: pdfium.PdfTextPage, shown: pdfium.PdfMatrix) -> Iterator[Box]:
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
    text = ""
    for index in range(page.count_chars()):
        spaced, text = text == " ", _character(page, index)
        if not text.strip():
            continue
        raw.FPDFText_GetMatrix(page, index, matrix)
        scale = pdfium.PdfMatrix.from_raw(matrix).multiply(shown)
        size = scale.a * raw.FPDFText_GetFontSize(page, index)
        if size <= 0 or abs(scale.b) > 0.1 * abs(scale.a):  # a watermark, or writing along the edge
            continue
        raw.FPDFText_GetCharOrigin(page, index, x, y)
        start, base = shown.on_point(x.value, y.value)
        left, bottom, right, top = shown.on_rect(*page.get_charbox(index))
        ink = Box(text, left, bottom, right, top, base, size, spaced=spaced)
        end = shown.on_rect(*page.get_charbox(index, loose=True))[2]
        box = replace(ink, left=max(start, ink.left - 0.1 * size), right=end)
        misplaced = ink.height > 1.2 * size or abs(ink.y - base - AXIS * size) > 0.25 * size
        is_fence = text in FENCES and (misplaced or raw.FPDFText_GetUnicode(page, index) in PIECES)
        if text in ACCENTS:
            yield ink
        elif text == "√" or is_fence or (text == LOST and ink.height > 1.2 * size):
            yield fence(box)
        else:  # as tall as a digit at least, so that a minus sign stands in its row
            yield replace(box, bottom=min(ink.bottom, base), top=max(ink.top, base + 0.65 * size))


def _character(page: pdfium.PdfTextPage, index: int) -> str:
    code = raw.FPDFText_GetUnicode(page, index)
    if raw.FPDFText_IsGenerated(page, index):
        return " "
    if raw.FPDFText_IsHyphen(page, index):
        return "-"
    if 0xDC00 <= code < 0xE000:  # the second half of a UTF-16 pair
        return ""
    if 0xD800 <= code < 0xDC00:
        code = 0x10000 + (code & 0x3FF) * 0x400 + (raw.FPDFText_GetUnicode(page, index + 1) & 0x3FF)
    if code in PIECES:
        return PIECES[code]
    if not code or raw.FPDFText_HasUnicodeMapError(page, index):
        name = ctypes.create_string_buffer(200)
        raw.FPDFText_GetFontInfo(page, index, name, len(name), None)
        for family, signs in TEX_FONTS.items():
            if re.search(family, name.value.decode("latin-1")):
                return next((sign for sign, codes in signs.items() if code in codes), LOST)
    text = UNREADABLE.sub(LOST, chr(min(code, 0x10FFFF)).translate(SYMBOL_FONT)).replace("∣", "|")
    return unicodedata.normalize("NFKC", text) if STYLED.match(text) else text
