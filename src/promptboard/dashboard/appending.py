"""Add one case to the end of a case file, and leave every byte before it as it is."""

from __future__ import annotations

import csv
import io
import json
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from promptboard.core.i18n import comma_list, tr
from promptboard.datasets.readers import Table, column_key, encoding_for, read_table
from promptboard.datasets.titles import readings
from promptboard.errors import CasesError, UsageError
from promptboard.lockfile.suite_spec import SuiteSpec
from promptboard.reports.case_file import safe_cell

SUFFIXES = (".csv", ".tsv", ".jsonl")
_write_lock = threading.Lock()


@dataclass(frozen=True)
class NewCase:
    """An input that is None is left out. ``labels`` are written where the file has a place for them."""

    inputs: dict[str, Any]
    answers: dict[str, Any]
    labels: dict[str, str]


def append_case(path: Path, case: NewCase, spec: SuiteSpec) -> str:
    """Returns the case's place in the file. ``spec`` has the file's encoding and renamed columns."""
    known = {column_key(name) for name in (*case.inputs, "expected", "id", "tags", *spec.columns.values())}
    try:
        with _write_lock, tempfile.TemporaryDirectory() as folder:

            def read(data: bytes) -> Table:
                (copy := Path(folder, path.name)).write_bytes(data)
                return read_table(copy, known=known, encoding=spec.encoding)

            old = path.read_bytes() if path.exists() else b""
            jsonl = path.suffix.lower() == ".jsonl"
            table = _read_existing(old, read) if old.strip() else Table([], [], [])
            row = _row(path.name, case, table, spec, jsonl)
            # The file's encoding and separator are those with which the reader reads the same values back.
            for added in _encoded_rows(old, row, table, jsonl, spec.encoding, path.suffix.lower()):
                with suppress(CasesError):
                    *before, last = read(old + added).rows
                    if before == table.rows and _non_empty(last.values) == _non_empty(row):
                        _replace_file(path, old, old + added)
                        return last.place
    except OSError as error:
        raise UsageError(
            tr("Can't write {file}: {reason}. Choose another file.", file=path.name, reason=error.strerror)
        ) from error
    raise UsageError(
        tr(
            "{file} can't hold this case exactly, as with white space at either end of a cell, or a "
            "character that its encoding lacks. Edit the case, or save to a new .jsonl file.",
            file=path.name,
        )
    )


def _read_existing(data: bytes, read: Callable[[bytes], Table]) -> Table:
    try:
        return read(data)
    except CasesError:
        # The reader refuses a header with no cases, which is what `init --from` writes.
        with suppress(CasesError):
            if len((probed := read(data + b"\nx")).rows) == 1:
                return Table(probed.columns, [], [])
        raise


def _row(name: str, case: NewCase, table: Table, spec: SuiteSpec, jsonl: bool) -> dict[str, Any]:
    """The values under the file's own titles, as the reader should return them."""
    titles = {column_key(title): title for title in table.columns}
    titles = _chinese_titles(table, case) | titles
    titles |= {column_key(role): titles.get(column_key(each), each) for role, each in spec.columns.items()}

    def title(column: str) -> str:
        return titles.get(column_key(column), column)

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
    for each in table.rows:
        if all((each.values.get(key) or None) == (row.get(key) or None) for key in inputs):
            raise UsageError(
                tr(
                    "{name}, {place} has these inputs already. Correct its answer there.",
                    name=name,
                    place=each.place,
                )
            )
    return row


def _chinese_titles(table: Table, case: NewCase) -> dict[str, str]:
    """The likeliest Chinese title for each name."""
    found = sorted((each.doubt, each.role, title) for title in table.columns for each in readings(title))
    titles = {role: title for _, role, title in reversed(found)}
    if len(case.inputs) == 1 and "input" in titles:
        titles[column_key(next(iter(case.inputs)))] = titles["input"]
    return titles


def _encoded_rows(
    old: bytes, row: dict[str, Any], table: Table, jsonl: bool, encoding: str | None, suffix: str
) -> Iterator[bytes]:
    """The row in each encoding and with each separator that the file might have."""
    wide = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(old[:2])
    named = wide or (encoding and encoding_for(old, encoding).lower().removesuffix("sig").rstrip("-_"))
    separators = "," if jsonl else "\t,;|" if suffix == ".tsv" else ",;\t|"
    for codec, separator in product([named] if named else ["utf-8", "gbk", "cp1252"], separators):
        newline = "\r\n" if "\r\n".encode(codec) in old else "\n"
        file = io.StringIO(newline="")
        if old and not old.endswith("\n".encode(codec)):
            file.write(newline)
        if jsonl:
            file.write(json.dumps(row, ensure_ascii=False) + newline)
        else:
            writer = csv.writer(file, delimiter=separator, lineterminator=newline)
            if not table.columns:
                if not old:
                    file.write("\ufeff")  # Without it, Excel misreads Chinese.
                writer.writerow(map(safe_cell, row))
            writer.writerow([safe_cell(row.get(title)) for title in table.columns or row])
        # A no-break space stops a formula from running. GBK has none, and its own wide space does the same.
        added = file.getvalue().replace("\u00a0", "\u3000") if codec == "gbk" else file.getvalue()
        with suppress(UnicodeError):
            yield added.encode(codec)


def _non_empty(values: dict[str, Any]) -> dict[str, str]:
    return {key: json.dumps(value) for key, value in values.items() if value not in (None, "")}


def _replace_file(path: Path, old: bytes, new: bytes) -> None:
    """In one step, so that a full disk or a crash leaves the old file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        with (draft := Path(folder, "draft")).open("wb") as file:
            file.write(new)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            # Opened for writing, since a rename would ignore a read-only file.
            with path.open("r+b") as current:
                if current.read() != old:
                    raise UsageError(tr("{file} changed meanwhile. Save the case again.", file=path.name))
            shutil.copymode(path, draft)
        draft.replace(path)
