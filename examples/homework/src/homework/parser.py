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
from homework.errors import Refused
from homework.margins import strip_margins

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
# Word stores a character of the Symbol font at U+F000 plus its code.
SYMBOL_FONT = {0xF000 + ord(same): same for same in " !%()+,./0123456789:;<=>[]{|}"} | {
    0xF000 + ord(code): symbol
    for code, symbol in zip("-@D\\^abgpq£¥®°±³´·¸¹»ÆÇÈÌÍÎÏÐÖ×", "−≅Δ∴⊥αβγπθ≤∞→°±≥×•÷≠≈∅∩∪⊂⊆∈∉∠√·", strict=True)
}

PDFIUM = threading.Lock()  # PDFium must not run in two threads at once, even on different files.


class Document(BaseModel):
    pages: int
    text: str


def by_table(text: str) -> str:
    """Mend what needs no guess, and mark the other unreadable glyphs."""
    return UNREADABLE.sub(LOST, text.translate(SYMBOL_FONT))


def only_symbols_changed(repaired: str, text: str) -> None:
    """Spacing aside, the one change allowed is from a broken character to a symbol."""
    places = [place for place, old in enumerate(text) if not old.isspace()]
    characters = "".join(repaired.split())
    if len(characters) != len(places):
        raise ValueError("copy the whole text, and add nothing")
    for place, new in zip(places, characters, strict=True):
        if new != text[place] and not (new in SYMBOLS and BROKEN.match(text, place)):
            raise ValueError(f"{text[place]!r} can't become {new!r}: only put listed symbols for broken ones")


@pb.prompt(
    sections=[pb.Section("symbols", " ".join(SYMBOLS))],
    examples=[({"text": f"In 4PQR, {LOST}Q = 90{LOST}. Find 7 {LOST} 4."}, f"In △PQR, ∠Q = 90°. Find 7 {LOST} 4.")],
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
    # Formulas are often set in 𝑥 and 𝐴, which nobody types. Other compatibility forms (², ①) carry meaning.
    pages = [re.sub("[\U0001d400-\U0001d7ffℎﬀ-ﬆ]", lambda m: unicodedata.normalize("NFKC", m[0]), p) for p in pages]
    text = by_table("\n".join(strip_margins(pages)))
    if not any(character.isalnum() for character in text):
        raise Refused("PDF_NO_TEXT", "The PDF has no text: it may be a scan. Upload the original, or run OCR on it.")
    return Document(pages=len(pages), text=repair_pieces(text))


def read_pages(pdf: bytes) -> list[str]:
    if len(pdf) > MAX_BYTES:
        raise Refused("PDF_TOO_LONG", f"The file is over {MAX_BYTES // 10**6} MB. Upload only the pages you need.")
    if b"%PDF-" not in pdf[:1024]:
        raise Refused("NOT_PDF", "The file is not a PDF. Export it as a PDF, and upload that.")
    too_long = f"The PDF is over {MAX_PAGES} pages or {MAX_CHARACTERS:,} characters. Upload only the pages you need."
    pages, characters = [], 0
    try:
        with PDFIUM, closing(pdfium.PdfDocument(pdf)) as document:
            if len(document) > MAX_PAGES:
                raise Refused("PDF_TOO_LONG", too_long)
            for index in range(len(document)):
                with closing(document[index]) as page, closing(page.get_textpage()) as text:
                    characters += text.count_chars()
                    if characters > MAX_CHARACTERS:
                        raise Refused("PDF_TOO_LONG", too_long)
                    # PDFium writes U+FFFE for a hyphen at the end of a line.
                    pages.append(text.get_text_range().replace("\r\n", "\n").replace("\ufffe", "-\n"))
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise Refused("PDF_ENCRYPTED", "The PDF is locked. Upload a copy that needs no password.") from error
        raise Refused("PDF_DAMAGED", "The PDF is damaged. Download or export it again.") from error
    return pages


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
