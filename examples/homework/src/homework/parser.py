"""The Parser: a PDF's text, without its headers and footers, and with its symbols repaired."""

import re
import time

from pydantic import BaseModel, Field, InstanceOf

import promptboard as pb
from homework.asking import ask
from homework.errors import InputError
from homework.margins import body_of
from homework.maths.latex import typed
from homework.numbering import split
from homework.pdf.files import MAX_BYTES, read_pages
from homework.pdf.glyphs import LOST, SYMBOL_FONT, UNREADABLE
from homework.pdf.lines import PrintedLine

__all__ = ["MAX_BYTES", "Document", "parse", "repair"]

MAX_REPAIRS = 8  # pieces of one document that the model sees
REPAIR_SECONDS = 20  # no repair starts later than this
PIECE = 400  # characters

SYMBOLS = "△∠⊥∥≌≅∽∼⊙°′−±×÷·√≠≈≤≥∞∈∉⊂⊆⊊∪∩∅∵∴→⇒⇔∑∫παβγθΔ"
# The 4 is where TeX's fonts keep △, and the 6 is the slanted stroke of ∠.
BROKEN = re.compile(rf"{LOST}|(?<![0-9A-Za-z.])(?:[4Δ∆](?= ?[A-Z]{{3}}\b)|6(?= [A-Z]{{3}}\b))")
MEANT = {LOST: SYMBOLS, "4": "△", "Δ": "△", "∆": "△", "6": "∠"}


class Document(BaseModel):
    pages: int
    text: str  # with formulas as a student would type them
    latex: str = ""  # the lines' text, with LaTeX for what isn't printed in a row
    lines: list[InstanceOf[PrintedLine]] = Field(default=[], exclude=True)
    margins: list[InstanceOf[PrintedLine]] = Field(default=[], exclude=True)
    guessed: set[InstanceOf[PrintedLine]] = Field(
        default=set(), exclude=True
    )  # by the model, or by a scanner's OCR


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
    pages, scans = read_pages(pdf)
    bodies = body_of([[line.text for line in page] for page in pages])
    lines = [line for page, body in zip(pages, bodies, strict=True) for line in page[body]]
    margins = [
        line
        for page, body in zip(pages, bodies, strict=True)
        for line in page[: body.start] + page[body.stop :]
    ]
    read = "\n".join(line.text for line in lines)
    if not any(character.isalnum() for character in read) or (scans and not split(read)):
        raise InputError(
            "PDF_NO_TEXT",
            "The PDF is a scan, and no model that takes images could read it. Use the original file.",
        )
    latex = repair_pieces(read)
    guessed = {
        line
        for line, new in zip(lines, latex.split("\n"), strict=True)
        if new != line.text or line.page in scans
    }
    return Document(
        pages=len(pages), text=typed(latex), latex=latex, lines=lines, margins=margins, guessed=guessed
    )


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
