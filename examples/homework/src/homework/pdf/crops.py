"""Pictures of a question, cut from its pages."""

import base64
import io
from functools import lru_cache

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray
from PIL import Image

from homework.pdf.lines import PrintedLine

SCALE = 2  # pixels to a point
MAX_SIDE = 2400  # pixels of a page
MAX_PAGES = 3  # of one question
MAX_GAP = 30  # pixels of white that are kept, as of the space left for an answer
INK = 200  # darker than this


class Cropper:
    def __init__(self, document: pdfium.PdfDocument, lines: list[PrintedLine]) -> None:
        """``lines`` are all of the document's, with its headers and footers."""
        self.document = document
        self.lines: dict[int, list[PrintedLine]] = {}
        for line in lines:
            self.lines.setdefault(line.page, []).append(line)
        self._page = lru_cache(maxsize=2)(self._render)

    def _render(self, index: int) -> tuple[np.ndarray, float]:
        picture, scale = render(self.document, index)
        return np.asarray(picture.convert("L")), scale

    def crop(self, own: list[PrintedLine]) -> str | None:
        """As a data URL. It reaches as far as the next text, so that it takes in a figure."""
        pieces = [self._piece(index, own) for index in sorted({line.page for line in own})[:MAX_PAGES]]
        width = max(piece.shape[1] for piece in pieces)
        joined = np.vstack(
            [np.pad(p, ((0, 0), (0, width - p.shape[1])), constant_values=255) for p in pieces]
        )
        inked = joined < INK
        if not inked.any():
            return None
        kept = joined[_near_ink(inked.sum(axis=1))][:, _near_ink(inked.sum(axis=0))]
        return data_url(Image.fromarray(kept).quantize(8, dither=Image.Dither.NONE), "PNG")

    def _piece(self, index: int, own: list[PrintedLine]) -> np.ndarray:
        pixels, scale = self._page(index)
        boxes = [line.box for line in own if line.page == index]
        others = [line.box for line in self.lines[index] if line.box not in boxes]
        top, bottom = max(box.top for box in boxes), min(box.bottom for box in boxes)
        left, right = min(box.left for box in boxes), max(box.right for box in boxes)
        beside = [box.left for box in others if bottom < box.y < top and box.left >= right]
        right = min(beside, default=pixels.shape[1] / scale) - 1
        below = [box.top + 2 for box in others if box.y < bottom and box.left < right and box.right > left]
        floor = min(max(below, default=0), bottom - 1)
        rows = slice(max(len(pixels) - int((top + 3) * scale), 0), len(pixels) - int(floor * scale))
        return pixels[rows, max(int((left - 2) * scale), 0) : int(right * scale)]


def _near_ink(inked: NDArray[np.int_]) -> NDArray[np.bool_]:
    """Of rows or columns. It leaves out the middle of each long stretch of white."""
    counts = np.convolve(inked, np.ones(MAX_GAP), mode="full")
    return counts[MAX_GAP // 2 :][: len(inked)] > 0


def render(document: pdfium.PdfDocument, index: int) -> tuple[Image.Image, float]:
    page = document[index]
    scale = min(SCALE, MAX_SIDE / max(*page.get_size(), 1))
    bitmap = page.render(scale=scale)
    picture = bitmap.to_pil().convert("RGB")
    # Left to the garbage collector, these would be closed outside the lock, in whichever thread.
    bitmap.close()
    page.close()
    return picture, scale


def data_url(picture: Image.Image, kind: str) -> str:
    file = io.BytesIO()
    picture.save(file, kind)
    return f"data:image/{kind.lower()};base64,{base64.b64encode(file.getvalue()).decode()}"
