"""The cases of a review, each with its row in the case file, and the cells that a mark changes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.jsondata import as_text, digest
from promptboard.core.tokens import estimate_tokens
from promptboard.dashboard.cases.file import CaseFile
from promptboard.dashboard.cases.matching import RowFinder
from promptboard.dashboard.cases.types import StoredTypes
from promptboard.datasets.case import MODEL_LABELLED, REVIEW_LABEL, REVIEW_OUTPUT, WHOLE, Case
from promptboard.datasets.cells import tags_in
from promptboard.datasets.parser import PROSE_TOKENS
from promptboard.datasets.readers import column_key
from promptboard.datasets.readers.table import LIST_SEPARATOR
from promptboard.errors import UsageError
from promptboard.evals.results import Trial

RIGHT, WRONG = "correct", "wrong"


@dataclass(frozen=True)
class ReviewItem:
    """A run's answer, or with no ``trial`` the answer that a model drafted. ``row`` is its index in the file.

    ``expected`` is what the file expects now, by the field's path. ``mark`` is the label that it has there.
    """

    key: str
    id: str
    inputs: Mapping[str, Any]
    output: Any
    trial: Trial | None
    row: int | None
    expected: Mapping[str, Any]
    mark: str

    @property
    def fields(self) -> dict[str, Any]:
        """What a correction can set: the fields that are checked, and the output's others."""
        found = {path: _value_at(self.output, path) for path in self.expected}
        if WHOLE not in found and isinstance(self.output, dict) and all(map(str.isidentifier, self.output)):
            checked = {column_key(path).partition(".")[0] for path in found}
            found |= {name: each for name, each in self.output.items() if column_key(name) not in checked}
        return found or {WHOLE: self.output}

    @property
    def agrees(self) -> bool:
        """Whether the file takes this output as right. Its metric allows other spellings, such as 5.0."""
        if self.trial and self.trial.scores.get("accuracy") == 1:
            answers = self.trial.case.answers
            if all(each == answers.get(path) or _names_a_file(each) for path, each in self.expected.items()):
                return True
        return all(as_text(each) == as_text(self.fields[path]) for path, each in self.expected.items())


class Review:
    def __init__(self, file: CaseFile, types: StoredTypes, cases: Sequence[Case] = ()) -> None:
        """``cases`` are those of the run that is reviewed."""
        self.file, self._types, self._cases = file, types, cases

    @cached_property
    def _finder(self) -> RowFinder:
        return RowFinder(self.file, self._cases)

    def of_trial(self, key: str, trial: Trial) -> ReviewItem:
        row, output = self._finder.row_of(trial.case), trial.answer
        expected = {} if row is None else self._expected(row)
        is_marked = row is not None and as_text(self.file.cell(row, REVIEW_OUTPUT)) == as_text(
            _as_cell(output)
        )
        mark = as_text(self.file.cell(row, REVIEW_LABEL) or "") if is_marked and row is not None else ""
        return ReviewItem(key, trial.case.id, trial.case.inputs, output, trial, row, expected, mark)

    def drafts(self) -> list[ReviewItem]:
        """The reviewed ones stay in the list, so that its pages don't shift."""
        rows = range(len(self.file.table.rows))
        return [
            self._draft(at)
            for at in rows
            if MODEL_LABELLED in self._tags(at) or self.file.cell(at, REVIEW_LABEL)
        ]

    def changes(self, item: ReviewItem, mark: str, typed: Mapping[str, str]) -> dict[str, Any]:
        """The new cells, by their titles. With ``typed``, the fields that it names are corrected."""
        assert item.row is not None
        is_invalid = bool(item.trial and item.trial.status == "invalid")
        answers: dict[str, Any] | None = None
        if typed:
            answers = self._corrected(item, typed)
            is_same = all(each == item.fields[path] for path, each in answers.items())
            mark = RIGHT if is_same and not is_invalid else WRONG
        elif mark == RIGHT and is_invalid:
            raise UsageError(tr("This reply doesn't fit the return type, so it can't be right."))
        elif mark == RIGHT:
            answers = self._confirmed(item)
        elif not item.trial:
            answers = {}
        elif item.expected and item.agrees:
            raise UsageError(tr("The case expects this very answer, so it would still pass. Correct it."))
        cells = {} if answers is None else self._answer_cells(item, answers)
        if (typed or not item.trial or (mark == RIGHT and item.expected)) and MODEL_LABELLED in self._tags(
            item.row
        ):
            cells[self.file.title("tags")] = _without_tag(self.file.cell(item.row, "tags"))
        return cells | {
            self.file.title(REVIEW_OUTPUT): _as_cell(item.output),
            self.file.title(REVIEW_LABEL): mark,
        }

    def _confirmed(self, item: ReviewItem) -> dict[str, Any] | None:
        """A right output becomes the expected one, unless other metrics judge the case, or it is prose."""
        if item.expected:
            return None if item.agrees else {path: item.fields[path] for path in item.expected}
        if item.trial and (item.trial.case.answers or item.trial.scores.keys() - {"format"}):
            return None
        return {path: each for path, each in item.fields.items() if not is_prose(each) and each != ""} or None

    def _corrected(self, item: ReviewItem, typed: Mapping[str, str]) -> dict[str, Any]:
        answers = {}
        for path, value in item.fields.items():
            if not (text := typed.get(path, "").strip()):
                continue
            answer = self._types.answer(path, text, value)
            if path in item.expected or answer != value or not (item.expected or is_prose(answer)):
                answers[path] = answer
        if not answers:
            raise UsageError(tr("Fill in the answer that the prompt should have given."))
        return answers

    def _answer_cells(self, item: ReviewItem, answers: dict[str, Any]) -> dict[str, Any]:
        """With no answers, the case expects nothing. A drafted rubric goes with its drafted answer."""
        assert item.row is not None
        file, own = self.file, [title for _, title in self._answer_columns()]
        if not own and item.trial and item.trial.case.answers:
            raise UsageError(
                tr("The column of answers was not found in {file}. Edit it yourself.", file=file.name)
            )
        if not answers:
            return dict.fromkeys([*own, *filter(None, [file.titles.get("rubric")])])
        if WHOLE in answers and not item.expected and file.cell(item.row, "reference"):
            return {file.title("reference"): answers[WHOLE]}
        whole = file.title("expected")
        if WHOLE not in answers and (own == [whole] or file.cell(item.row, whole)):
            return {whole: {path: each for path, each in item.expected.items() if each is None} | answers}
        emptied = {
            path: None for path, each in item.expected.items() if path not in answers and each is not None
        }
        changed = {
            p: _as_cell(e) for p, e in answers.items() if p not in item.expected or e != item.expected[p]
        }
        return {
            file.title(f"expected.{path}".rstrip(".")): each for path, each in (emptied | changed).items()
        }

    def _draft(self, index: int) -> ReviewItem:
        row, expected = self.file.table.rows[index], self._expected(index)
        own = self.file.own_titles
        inputs = {
            title: each for title, each in row.values.items() if title not in own and each not in (None, "")
        }
        output = expected.get(WHOLE, expected or "")
        if mark := as_text(self.file.cell(index, REVIEW_LABEL) or ""):
            output = self.file.cell(index, REVIEW_OUTPUT) or ""
            with suppress(UsageError):
                output = self._types.answer(WHOLE, output)
        # The digest tells whether the rows have moved since the page was shown.
        key = (
            f"{index}-{digest({k: each for k, each in inputs.items() if k != self.file.title('rubric')})[:8]}"
        )
        return ReviewItem(
            key,
            as_text(self.file.cell(index, "id") or row.place),
            inputs,
            output,
            None,
            index,
            expected,
            mark,
        )

    def _expected(self, index: int) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for path, title in self._answer_columns():
            if (value := self.file.table.rows[index].values.get(title, "")) == "":
                continue
            with suppress(UsageError):
                value = self._types.answer(path, value)
            has_fields = (
                path == WHOLE and isinstance(value, dict) and value and all(map(str.isidentifier, value))
            )
            found |= value if has_fields else {path: value}
        return found

    def _answer_columns(self) -> list[tuple[str, str]]:
        """Each with its field's path, spelled as the output spells it."""
        names = {column_key(each): each for each in self._types.output_fields}
        keys = (key for key in self.file.titles if key.partition(".")[0] == "expected")
        return [(names.get(path := key.partition(".")[2], path), self.file.titles[key]) for key in keys]

    def _tags(self, index: int) -> tuple[str, ...]:
        return tags_in(self.file.cell(index, "tags"))


def is_prose(value: Any) -> bool:
    """Another run will hardly give the same words."""
    return isinstance(value, str) and estimate_tokens(value) > PROSE_TOKENS


def _names_a_file(cell: Any) -> bool:
    return isinstance(cell, str) and cell.startswith("file://")


def _without_tag(cell: Any) -> Any:
    tags = cell if isinstance(cell, list) else LIST_SEPARATOR.split(cell)
    kept = [each for each in tags if tags_in(each) not in ((), (MODEL_LABELLED,))]
    return (kept if isinstance(cell, list) else "|".join(map(str.strip, kept))) or None


def _as_cell(value: Any) -> Any:
    return "null" if value is None else value.strip() if isinstance(value, str) else value


def _value_at(output: Any, path: str) -> Any:
    for step in filter(None, path.split(".")):
        fields = output.items() if isinstance(output, dict) else ()
        output = next((each for name, each in fields if column_key(name) == column_key(step)), None)
    return output
