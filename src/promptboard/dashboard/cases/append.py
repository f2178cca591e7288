"""Add one case to the end of a case file, and leave every byte before it as it is."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from promptboard.core.i18n import comma_list, tr
from promptboard.dashboard.cases.file import CaseFile, non_empty
from promptboard.datasets.readers import column_key
from promptboard.datasets.readers.table import describe_place
from promptboard.errors import CasesError, UsageError
from promptboard.reports.case_file import safe_cell

APPENDABLE = (".csv", ".tsv", ".jsonl")


@dataclass(frozen=True)
class NewCase:
    """An input that is None is left out. ``labels`` are written where the file has a place for them."""

    inputs: dict[str, Any]
    answers: dict[str, Any]
    labels: dict[str, str]


def append_case(file: CaseFile, case: NewCase) -> str:
    """Returns the case's place in the file. A case that is there already is left as it is."""
    old, table, jsonl = file.data, file.table, file.suffix == ".jsonl"
    row = _row(file, case, jsonl)
    if place := _place_of_same_case(file, case, row):
        return place
    for added in _encoded_rows(file, row, jsonl):
        read = None
        with suppress(CasesError):
            read = file.read(old + added)
        if read and read.rows[:-1] == table.rows and non_empty(read.rows[-1].values) == non_empty(row):
            file.replace(old + added, read, row)
            return read.rows[-1].place
    raise UsageError(
        tr(
            "{file} can't hold this case exactly, as with white space at either end of a cell, or a "
            "character that its encoding lacks. Edit the case, or save to a new .jsonl file.",
            file=file.name,
        )
    )


def _row(file: CaseFile, case: NewCase, jsonl: bool) -> dict[str, Any]:
    """The values under the file's own titles, as the reader should return them."""
    name, table, titles, title = file.name, file.table, file.titles, file.title
    inputs, answers = {title(key): value for key, value in case.inputs.items()}, case.answers
    if "expected" in titles and all("." in key and column_key(key) not in titles for key in answers):
        answers = {"expected": {key.partition(".")[2]: value for key, value in answers.items()}}
    given = {title(key): value for key, value in answers.items()}
    if clash := inputs.keys() & given.keys():
        raise UsageError(
            tr('"{clash}" names both a parameter and the answer. Rename the parameter.', clash=clash.pop())
        )
    row = {key: value for key, value in inputs.items() if value is not None} | given
    fixed = table.columns and not (jsonl and inputs.keys() & set(table.columns))
    if fixed and (missing := [key for key in row if key not in table.columns]):
        raise UsageError(
            tr(
                '{name} has no column "{missing}". Columns found: {columns}. '
                "Add it, empty that field, or save to a new .jsonl file.",
                name=name,
                missing=missing[0],
                columns=comma_list(table.columns),
            )
        )
    labels = {title(key): value for key, value in case.labels.items() if title(key) not in inputs}
    row |= {key: value for key, value in labels.items() if not table.columns or key in table.columns}
    row = row if jsonl else {key: safe_cell(value).removeprefix("\u00a0") for key, value in row.items()}
    for key in inputs:
        # A row that lacks a required input would stop the evaluation of the whole file.
        needed = all(each.values.get(key) for each in table.rows) and (key in row or table.rows)
        if needed and row.get(key) in ((None,) if jsonl else (None, "")):
            raise UsageError(
                tr(
                    '{name} needs a value for "{key}". Fill it in, or save to a new .jsonl file.',
                    name=name,
                    key=key,
                )
            )
    return row


def _place_of_same_case(file: CaseFile, case: NewCase, row: dict[str, Any]) -> str | None:
    inputs = [file.title(each) for each in case.inputs]
    answers = row.keys() - {*inputs, *map(file.title, case.labels)}
    for each in file.table.rows:
        if all((each.values.get(key) or None) == (row.get(key) or None) for key in inputs):
            if all(each.values.get(key) == row[key] for key in answers):
                return each.place
            raise UsageError(
                tr(
                    "{name}, {place} has these inputs already. Correct its answer there.",
                    name=file.name,
                    place=describe_place(each.place),
                )
            )
    return None


def _encoded_rows(file: CaseFile, row: dict[str, Any], jsonl: bool) -> Iterator[bytes]:
    """The row with each separator that the file might have."""
    old, codec, columns = file.data, file.codec, file.table.columns
    newline = "\r\n" if "\r\n".encode(codec) in old else "\n"
    for separator in "," if jsonl else file.separators:
        added = io.StringIO(newline="")
        if old and not old.endswith("\n".encode(codec)):
            added.write(newline)
        if jsonl:
            added.write(json.dumps(row, ensure_ascii=False) + newline)
        else:
            writer = csv.writer(added, delimiter=separator, lineterminator=newline)
            if not columns:
                if not old:
                    added.write("\ufeff")  # Without it, Excel misreads Chinese.
                writer.writerow(map(file.sheet_cell, row))
            writer.writerow([file.sheet_cell(row.get(title)) for title in columns or row])
        with suppress(UnicodeError):
            yield added.getvalue().encode(codec)
