"""The Parser: a PDF's text, without its headers and footers, and with its symbols repaired."""

import re
import threading
import time
import unicodedata
from contextlib import closing

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pydantic import BaseModel

import promptboard as pb
from homework.asking import ask
from homework.errors import InputError
from homework.margins import strip_margins
from homework.powers import JOINED, with_powers

MAX_BYTES = 20_000_000
MAX_PAGES = 100
MAX_CHARACTERS = 1_000_000
MAX_REPAIRS = 8  # pieces of one document that the model sees
REPAIR_SECONDS = 20  # no repair starts later than this
PIECE = 400  # characters

LOST = "\ufffd"
SYMBOLS = "△∠⊥∥≌≅∽∼⊙°′−±×÷·√≠≈≤≥∞∈∉⊂⊆⊊∪∩∅∵∴→⇒⇔∑∫παβγθΔ"
# A glyph with no Unicode value comes out as a control or private-use character.
UNREADABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ue000-\uf8ff]")
# The 4 is where TeX's fonts keep △, and the 6 is the slanted stroke of ∠.
BROKEN = re.compile(rf"{LOST}|(?<![0-9A-Za-z.])(?:[4Δ∆](?= ?[A-Z]{{3}}\b)|6(?= [A-Z]{{3}}\b))")
MEANT = {LOST: SYMBOLS, "4": "△", "Δ": "△", "∆": "△", "6": "∠"}
# Word stores a character of the Symbol font at U+F000 plus its code.
SYMBOL_FONT = {0xF000 + ord(same): same for same in " !%()+,./0123456789:;<=>[]{|}"} | {
    0xF000 + ord(code): symbol
    for code, symbol in zip(
        "-@D\\^abgpq£¥®°±³´·¸¹»ÆÇÈÌÍÎÏÐÖ×", "−≅Δ∴⊥αβγπθ≤∞→°±≥×•÷≠≈∅∩∪⊂⊆∈∉∠√·", strict=True
    )
}
# Nobody types 𝑥 or ﬁ, nor the radical ⼀ that some fonts give for 一. Other such forms (², ①) carry meaning.
STYLED = re.compile("[\U0001d400-\U0001d7ffℎﬀ-ﬆ\u2f00-\u2fd5\xa0]")

PDFIUM = threading.Lock()  # PDFium must not run in two threads at once, even on different files.


class Document(BaseModel):
    pages: int
    text: str


def by_table(text: str) -> str:
    """Repair what needs no guess, and mark the other unreadable glyphs."""
    return UNREADABLE.sub(LOST, text.translate(SYMBOL_FONT))


def only_symbols_changed(repaired: str, text: str) -> None:
    """Spacing aside, the one change allowed is from a broken character to a symbol."""
    places = [place for place, old in enumerate(text) if not old.isspace()]
    characters = "".join(repaired.split())
    if len(characters) != len(places):
        raise ValueError("copy the whole text, and add nothing")
    for place, new in zip(places, characters, strict=True):
        if new != text[place] and not (BROKEN.match(text, place) and new in MEANT[text[place]]):
            raise ValueError(f"{text[place]!r} can't become {new!r}: only put listed symbols for broken ones")


@pb.prompt(
    sections=[pb.Section("symbols", " ".join(SYMBOLS))],
    examples=[
        ({"text": f"In 4PQR, {LOST}Q = 90{LOST}. Find 7 {LOST} 4."}, f"In △PQR, ∠Q = 90°. Find 7 {LOST} 4.")
    ],
    check=only_symbols_changed,
    reasks=1,
    fallback=by_table,
    timeout=10,
    budget=2500,
)
def repair(text: str) -> str:
    """Repair the symbols in this piece of a maths paper, which was read from a PDF.

    A lost symbol shows as �. Before three capitals, 4 or Δ may stand for △, and 6 for ∠.
    Replace each with one of the symbols below, or leave it if you can't tell.
    Copy everything else exactly. Don't solve anything. Reply with the text alone.
    """
    raise NotImplementedError


def parse(pdf: bytes) -> Document:
    pages = read_pages(pdf)
    pages = [STYLED.sub(lambda letter: unicodedata.normalize("NFKC", letter[0]), page) for page in pages]
    text = "\n".join(strip_margins([by_table(page) for page in pages]))
    if not any(character.isalnum() for character in text):
        raise InputError(
            "PDF_NO_TEXT", "The PDF has no text: it may be a scan. Upload the original, or run OCR on it."
        )
    return Document(pages=len(pages), text=repair_pieces(text))


def read_pages(pdf: bytes) -> list[str]:
    if len(pdf) > MAX_BYTES:
        raise InputError(
            "PDF_TOO_LONG", f"The file is over {MAX_BYTES // 10**6} MB. Upload only the pages you need."
        )
    if b"%PDF-" not in pdf[:1024]:
        raise InputError("NOT_PDF", "The file is not a PDF. Export it as a PDF, and upload that.")
    too_long = (
        f"The PDF is over {MAX_PAGES} pages or {MAX_CHARACTERS:,} characters. Upload only the pages you need."
    )
    pages, characters = [], 0
    try:
        with PDFIUM, closing(pdfium.PdfDocument(pdf)) as document:
            if len(document) > MAX_PAGES:
                raise InputError("PDF_TOO_LONG", too_long)
            for index in range(len(document)):
                with closing(document[index]) as page, closing(page.get_textpage()) as text:
                    characters += text.count_chars()
                    if characters > MAX_CHARACTERS:
                        raise InputError("PDF_TOO_LONG", too_long)
                    pages.append(read_lines(text))
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise InputError(
                "PDF_ENCRYPTED", "The PDF is locked. Upload a copy that needs no password."
            ) from error
        raise InputError("PDF_DAMAGED", "The PDF is damaged. Download or export it again.") from error
    return pages


def read_lines(page: pdfium.PdfTextPage) -> str:
    """PDFium joins what stands side by side. A number after a wide gap gets a line of its own."""
    text = with_powers(page, page.get_text_range())
    lines, done, units = [], 0, 0
    for space in re.finditer(r"(?<=\S) +(?=[(（]?\d{1,3}(?:[)）．、]|\.(?!\d)))", text):
        lines.append(text[done : space.start()])
        units += len(lines[-1].encode("utf-16-le")) // 2  # PDFium counts as UTF-16 does
        left, right = (
            pdfium.raw.FPDFText_GetCharIndexFromTextIndex(page, units + at) for at in (-1, len(space[0]))
        )
        start, bottom, _, top = page.get_charbox(max(right, 0), loose=True)
        lines.append("\n" if start - page.get_charbox(max(left, 0))[2] > 1.5 * (top - bottom) else space[0])
        done, units = space.end(), units + len(space[0])
    # PDFium writes U+FFFE for a hyphen at the end of a line.
    return "".join([*lines, text[done:]]).replace(JOINED, "").replace("\r\n", "\n").replace("\ufffe", "-\n")


def repair_pieces(text: str) -> str:
    """Show the model the first few pieces that look broken. The rest stay as they are."""
    pieces = re.findall(rf"(?s).{{1,{PIECE}}}(?:\n|\Z)|.{{1,{PIECE}}}", text)
    broken = [index for index, piece in enumerate(pieces) if BROKEN.search(piece)]
    deadline = time.monotonic() + REPAIR_SECONDS
    for index in broken[:MAX_REPAIRS]:
        if time.monotonic() < deadline:
            # The characters are the model's, but the spacing stays ours: questions are found by their lines.
            characters = iter("".join(ask(repair, by_table, text=pieces[index]).split()))
            pieces[index] = "".join(old if old.isspace() else next(characters) for old in pieces[index])
    return "".join(pieces)
