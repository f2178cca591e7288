"""Opens an uploaded PDF, or says why it can't."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

import pypdfium2 as pdfium

from homework.deadline import OutOfTimeError, limited
from homework.errors import InputError
from homework.pdf.glyphs import read_page
from homework.pdf.lines import PrintedLine, read_lines

MAX_BYTES = 20_000_000
MAX_PAGES = 100
MAX_CHARACTERS = 1_000_000
MAX_SECONDS = 20  # of CPU time. A usual page takes a twentieth of a second.
MAX_ON_A_PAGE = 30_000  # characters
TOO_LONG = (
    f"The PDF is over {MAX_PAGES} pages, or has far more text than a paper. Upload only the pages you need."
)

PDFIUM = threading.Lock()  # PDFium must not run in two threads at once, even on different files.


def check_size(file: bytes) -> None:
    if not file:
        raise InputError("EMPTY_FILE", "The file is empty. Download or save it again.")
    if len(file) > MAX_BYTES:
        raise InputError(
            "PDF_TOO_LONG", f"The file is over {MAX_BYTES // 10**6} MB. Upload only the pages you need."
        )


@contextmanager
def opened(pdf: bytes) -> Iterator[pdfium.PdfDocument]:
    check_size(pdf)
    if b"%PDF-" not in pdf[:1024]:
        raise InputError("NOT_PDF", "The file is not a PDF. Export it as a PDF, and upload that.")
    try:
        with PDFIUM, closing(pdfium.PdfDocument(pdf)) as document:
            if len(document) > MAX_PAGES:
                raise InputError("PDF_TOO_LONG", TOO_LONG)
            yield document
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise InputError(
                "PDF_ENCRYPTED", "The PDF is locked. Upload a copy that needs no password."
            ) from error
        raise InputError("PDF_DAMAGED", "The PDF is damaged. Download or export it again.") from error


@contextmanager
def _in_time() -> Iterator[None]:
    try:
        with limited(MAX_SECONDS):
            yield
    except OutOfTimeError:
        raise InputError("PDF_TOO_LONG", TOO_LONG) from None


def read_pages(pdf: bytes) -> tuple[list[list[PrintedLine]], set[int]]:
    """Each page's lines, and the indexes of the pages that are scans."""
    pages, scans, characters = [], set(), 0
    with _in_time(), opened(pdf) as document:
        for index in range(len(document)):
            with closing(document[index]) as page, closing(page.get_textpage()) as text:
                characters += text.count_chars()
                if characters > MAX_CHARACTERS or text.count_chars() > MAX_ON_A_PAGE:
                    raise InputError("PDF_TOO_LONG", TOO_LONG)
                printed = read_page(page, text)
            pages.append(read_lines(printed, index))
            scans |= {index} if printed.is_scan else set()
    return pages, scans
