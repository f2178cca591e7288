"""The cases of a review, each with its row in the case file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from promptboard.core.jsondata import as_text, digest
from promptboard.dashboard.cases.file import CaseFile, names_a_file
from promptboard.dashboard.cases.matching import RowFinder
from promptboard.dashboard.cases.types import StoredTypes, has_fields
from promptboard.datasets.case import MODEL_LABELLED, REVIEW_LABEL, REVIEW_OUTPUT, WHOLE, Case
from promptboard.datasets.cells import tags_in
from promptboard.datasets.labelled import with_answers
from promptboard.datasets.readers import Table, column_key
from promptboard.errors import UsageError
from promptboard.evals.results import Trial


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
        if WHOLE not in found and has_fields(self.output):
            checked = {column_key(path).partition(".")[0] for path in found}
            found |= {name: each for name, each in self.output.items() if column_key(name) not in checked}
        return found or {WHOLE: self.output}

    @property
    def state(self) -> str:
        """A page sends it back, so that a mark never replaces an answer that the page didn't show."""
        return digest(self.expected)

    @property
    def agrees(self) -> bool:
        """Whether the file takes this output as right. Its metric allows other spellings, such as 5.0."""
        if self.trial and self.trial.scores.get("accuracy") == 1:
            answers = self.trial.case.answers
            if all(each == answers.get(path) or names_a_file(each) for path, each in self.expected.items()):
                return True
        return all(as_text(each) == as_text(self.fields[path]) for path, each in self.expected.items())


class Review:
    def __init__(self, file: CaseFile, types: StoredTypes, cases: Sequence[Case] = ()) -> None:
        """``cases`` are those of the run that is reviewed."""
        self.file, self.types, self._cases = file, types, cases

    @cached_property
    def _finder(self) -> RowFinder:
        return RowFinder(self.file, self._cases)

    @cached_property
    def _with_answers(self) -> Table:
        """In a sheet to label, an output that is marked as correct is the row's answer."""
        table = self.file.table
        return with_answers(self.file.name, table, "expected")[0] if self.file.is_label_sheet else table

    def of_trial(self, key: str, trial: Trial) -> ReviewItem:
        row, output = self._finder.row_of(trial.case), trial.answer
        expected = {} if row is None else self._expected(row)
        mark = self._mark(row) if row is not None and self._was_reviewed(row, output) else ""
        return ReviewItem(key, trial.case.id, trial.case.inputs, output, trial, row, expected, mark)

    def drafts(self) -> list[ReviewItem]:
        """The reviewed ones stay in the list, so that its pages don't shift."""
        rows = range(len(self.file.table.rows))
        return [self._draft(at) for at in rows if self.is_drafted(at) or self._mark(at)]

    def is_drafted(self, row: int) -> bool:
        return MODEL_LABELLED in tags_in(self.file.cell(row, "tags"))

    def _mark(self, row: int) -> str:
        return as_text(self.file.cell(row, REVIEW_LABEL) or "")

    def _was_reviewed(self, row: int, output: Any) -> bool:
        return as_text(self.file.cell(row, REVIEW_OUTPUT)) == as_text(as_cell(output))

    def _draft(self, index: int) -> ReviewItem:
        row, expected = self.file.table.rows[index], self._expected(index)
        own = self.file.own_titles
        inputs = {
            title: each for title, each in row.values.items() if title not in own and each not in (None, "")
        }
        output = expected.get(WHOLE, expected or "")
        if mark := self._mark(index):
            output = self.file.cell(index, REVIEW_OUTPUT) or ""
            with suppress(UsageError):
                output = self.types.answer(WHOLE, output)
        # The digest tells whether the rows have moved since the page was shown.
        asked = digest({title: each for title, each in inputs.items() if title != self.file.title("rubric")})
        id = as_text(self.file.cell(index, "id") or row.place)
        return ReviewItem(f"{index}-{asked[:8]}", id, inputs, output, None, index, expected, mark)

    def _expected(self, index: int) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for path, title in self.answer_columns():
            if (value := self._with_answers.rows[index].values.get(title, "")) == "":
                continue
            with suppress(UsageError):
                value = self.types.answer(path, value)
            found |= value if path == WHOLE and has_fields(value) else {path: value}
        return found

    def answer_columns(self) -> list[tuple[str, str]]:
        """Each with its field's path, spelled as the output spells it."""
        names = {column_key(each): each for each in self.types.output_fields}
        keys = (key for key in self.file.titles if key.partition(".")[0] == "expected")
        return [(names.get(path := key.partition(".")[2], path), self.file.titles[key]) for key in keys]


def as_cell(value: Any) -> Any:
    return "null" if value is None else value.strip() if isinstance(value, str) else value


def _value_at(output: Any, path: str) -> Any:
    for step in filter(None, path.split(".")):
        fields = output.items() if isinstance(output, dict) else ()
        output = next((each for name, each in fields if column_key(name) == column_key(step)), None)
    return output
