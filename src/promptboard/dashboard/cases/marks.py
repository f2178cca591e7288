"""The cells of a case file that a mark changes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from promptboard.core.i18n import marked, tr
from promptboard.core.jsondata import as_text
from promptboard.dashboard.cases.file import CaseFile, names_a_file
from promptboard.dashboard.cases.review import Review, ReviewItem, as_cell
from promptboard.datasets.case import (
    MODEL_LABELLED,
    REJECTED,
    REVIEW_LABEL,
    REVIEW_OUTPUT,
    REVIEW_REPLACED,
    WHOLE,
)
from promptboard.datasets.cells import tags_in
from promptboard.datasets.own_sheets import object_in
from promptboard.datasets.parser import is_prose
from promptboard.datasets.readers.table import LIST_SEPARATOR
from promptboard.datasets.reviewed import RIGHT, WRONG
from promptboard.errors import UsageError

_EMPTIED = marked('"{field}" is empty. Write its right value: null for nothing, or [] for an empty list.')


def marked_cells(review: Review, item: ReviewItem, mark: str, typed: Mapping[str, str]) -> dict[str, Any]:
    """The new cells, by their titles. With ``typed``, the fields that it names are corrected."""
    assert item.row is not None
    file = review.file
    mark, answers = _label_and_answers(review, item, mark, typed)
    cells = {} if answers is None else _answer_cells(review, item, answers)
    record = {file.title(REVIEW_OUTPUT): as_cell(item.output), file.title(REVIEW_LABEL): mark}
    record |= _replaced_cell(file, item, cells)
    is_answer_checked = typed or not item.trial or (mark == RIGHT and item.expected)
    if is_answer_checked and review.is_drafted(item.row):
        cells[file.title("tags")] = _without_tag(file.cell(item.row, "tags"))
    return cells | record


def _label_and_answers(
    review: Review, item: ReviewItem, mark: str, typed: Mapping[str, str]
) -> tuple[str, dict[str, Any] | None]:
    """The answers are those that the case expects from now on, or None if it keeps its own."""
    if names_a_file(item.output) and item.trial:
        raise UsageError(tr("This answer starts with file://, so a case file can't hold it as text."))
    is_invalid = bool(item.trial and item.trial.status == "invalid")
    if typed:
        answers = _corrected(review, item, typed)
        is_same = all(as_text(each) == as_text(item.fields[path]) for path, each in answers.items())
        return RIGHT if is_same and not is_invalid else WRONG, answers
    if mark == RIGHT:
        if is_invalid:
            raise UsageError(tr("This reply doesn't fit the return type, so it can't be right."))
        return mark, _confirmed(review, item)
    if not item.trial:
        return mark, {}
    if item.agrees and (item.expected or item.trial.scores.get("accuracy") == 1):
        raise UsageError(tr("The case expects this very answer, so it would still pass. Correct it."))
    return mark, None


def _confirmed(review: Review, item: ReviewItem) -> dict[str, Any] | None:
    """A right output becomes the expected one, unless other metrics judge the case, or it is prose."""
    if item.expected:
        if not item.agrees and any(item.fields[path] == "" for path in item.expected):
            raise UsageError(tr("An empty cell is not checked, so a case can't expect an empty text."))
        return None if item.agrees else {path: item.fields[path] for path in item.expected}
    is_judged = item.trial and (item.trial.case.answers or item.trial.scores.keys() - {"format"})
    is_rejected = item.trial and REJECTED in item.trial.case.columns and not item.trial.case.answers
    if is_judged and not is_rejected and not review.file.is_label_sheet:
        return None
    if is_rejected and review.file.is_label_sheet:
        # Only an answer outweighs the sheet's own "no".
        return {path: each for path, each in item.fields.items() if each != ""} or None
    return {path: each for path, each in item.fields.items() if not is_prose(each) and each != ""} or None


def _corrected(review: Review, item: ReviewItem, typed: Mapping[str, str]) -> dict[str, Any]:
    answers: dict[str, Any] = {}
    for path, value in item.fields.items():
        if not (text := typed.get(path, "").strip()):
            if path != WHOLE and item.expected.get(path, value) not in (None, ""):
                raise UsageError(tr(_EMPTIED, field=path))
            if path != WHOLE and path in item.expected:
                answers[path] = item.expected[path]
            continue
        answer = review.types.answer(path, text, value)
        if path in item.expected or answer != value or not (item.expected or is_prose(answer)):
            answers[path] = answer
    if not answers:
        raise UsageError(tr("Fill in the answer that the prompt should have given."))
    return answers


def _answer_cells(review: Review, item: ReviewItem, answers: dict[str, Any]) -> dict[str, Any]:
    """With no answers, the case expects nothing. A drafted rubric goes with its drafted answer."""
    assert item.row is not None
    file, own = review.file, [title for _, title in review.answer_columns()]
    if not own and item.trial and item.trial.case.answers:
        raise UsageError(
            tr("The column of answers was not found in {file}. Edit it yourself.", file=file.name)
        )
    if not answers:
        return dict.fromkeys([*own, *filter(None, [file.titles.get("rubric")])])
    if WHOLE in answers and not item.expected and file.cell(item.row, "reference"):
        return {file.title("reference"): answers[WHOLE]}
    whole, old = file.title("expected"), item.expected
    if WHOLE not in answers and (own == [whole] or file.cell(item.row, whole)):
        return {whole: answers}
    changed = {path: as_cell(each) for path, each in answers.items() if path not in old or each != old[path]}
    return {file.title(f"expected.{path}".rstrip(".")): each for path, each in changed.items()}


def _replaced_cell(file: CaseFile, item: ReviewItem, cells: dict[str, Any]) -> dict[str, Any]:
    """It keeps the answers that the output was scored against, also after a second mark of that output."""
    assert item.row is not None
    before = {title: file.written(item.row, title) for title in cells}
    earlier = file.cell(item.row, REVIEW_REPLACED)
    replaced = {title: "" if each is None else each for title, each in before.items()}
    replaced |= object_in(earlier) if item.mark else {}
    if item.trial and not item.trial.case.answers:
        replaced = dict.fromkeys(before, "")
    return {file.title(REVIEW_REPLACED): replaced or None} if replaced or earlier else {}


def _without_tag(cell: Any) -> Any:
    tags = cell if isinstance(cell, list) else LIST_SEPARATOR.split(cell)
    kept = [each for each in tags if tags_in(each) not in ((), (MODEL_LABELLED,))]
    return (kept if isinstance(cell, list) else "|".join(map(str.strip, kept))) or None
