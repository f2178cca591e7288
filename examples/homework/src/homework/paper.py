"""From an uploaded file to its questions, each with its picture."""

from bisect import bisect_right
from itertools import accumulate

from pydantic import BaseModel, Field

from homework import pictures
from homework.asking import has_model
from homework.errors import InputError
from homework.extractor import Question, find_questions
from homework.numbering import split
from homework.parser import Document, parse
from homework.pdf.crops import Cropper
from homework.pdf.files import check_size, opened

MAX_CROPS = 5_000_000  # bytes for one paper. A session holds 16 MB.
ASK_FOR_ORIGINAL = "and no model that takes images could read it. Ask your teacher for the original PDF."


class Paper(BaseModel):
    pages: int
    questions: list[Question]
    scans: list[str] = Field(default=[], description="Of a scan or a photo: each page, as a data URL")
    unmatched_references: list[str] = Field(default=[], description="Numbers of those that fit no question")
    has_model: bool = False


def read_paper(file: bytes) -> Paper:
    check_size(file)
    if pictures.is_photo(file):
        refusal = InputError("PHOTO", f"The file is a photo, {ASK_FOR_ORIGINAL}")
        if not has_model():
            raise refusal
        return _transcribed([pictures.fitted_photo(file)], refusal)
    try:
        document = parse(file)
    except InputError as error:
        if error.code != "PDF_NO_TEXT" or not has_model():
            raise
        return _transcribed(pictures.scanned_pages(file), error)
    return Paper(pages=document.pages, questions=_with_crops(file, document), has_model=has_model())


def _with_crops(pdf: bytes, document: Document) -> list[Question]:
    questions, room = [], MAX_CROPS
    starts = [0, *accumulate(len(line.text) + 1 for line in document.lines)]
    with opened(pdf) as pages:
        cropper = Cropper(pages, document.lines + document.margins)
        for question, (mark, body) in zip(find_questions(document.latex), split(document.latex), strict=True):
            first, last = (bisect_right(starts, at) - 1 for at in (mark.start, mark.start + len(body) - 1))
            lines = document.lines[first : last + 1]
            crop = cropper.crop(lines) if room > 0 else None
            room -= len(crop or "")
            question = question.model_copy(update={"crop": crop})
            questions.append(_unconfirmed(question) if document.guessed.intersection(lines) else question)
    return questions


def _transcribed(scans: list[str], refusal: InputError) -> Paper:
    texts = []
    for scan in scans:
        texts.append(pictures.read_picture(scan))
        if not texts[-1]:
            raise refusal
    questions = [_unconfirmed(question) for question in find_questions("\n".join(texts))]
    return Paper(pages=len(scans), questions=questions, scans=scans, has_model=True)


def _unconfirmed(question: Question) -> Question:
    return question.model_copy(update={"unread": True, "parts": tuple(map(_unconfirmed, question.parts))})
