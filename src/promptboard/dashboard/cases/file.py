"""A case file that is about to be changed: its table, its titles, and a write that loses nothing."""

from __future__ import annotations

import json
import os
import tempfile
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any

from promptboard.core.files import detect_encoding, probe_writing, replace_file
from promptboard.core.foreign_messages import describe_os_error
from promptboard.core.i18n import comma_list, tr
from promptboard.core.paths import project_root
from promptboard.dashboard.project import is_in_project
from promptboard.datasets.file_cells import PREFIX
from promptboard.datasets.labelled import is_label_sheet
from promptboard.datasets.parser import check_decimal_marks
from promptboard.datasets.readers import Row, Table, column_key, encoding_for, read_table
from promptboard.datasets.titles import readings
from promptboard.errors import CasesError, UsageError
from promptboard.lockfile.suite_spec import SuiteSpec
from promptboard.reports.case_file import safe_cell

_NOT_INPUTS = ("id", "tags", "group", "expected", "review")
_WIDE = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}
_write_lock = threading.Lock()


class CaseFile:
    """``spec`` has its encoding and its renamed columns. ``inputs`` are the names of the parameters."""

    def __init__(self, path: Path, spec: SuiteSpec, inputs: Collection[str]) -> None:
        self.path, self.name, self.suffix = path, path.name, path.suffix.lower()
        self.encoding = spec.encoding
        self._known = {
            column_key(each) for each in (*inputs, "expected", "id", "tags", *spec.columns.values())
        }
        self.data = path.read_bytes() if path.exists() else b""
        self.table = self._read_existing() if self.data.strip() else Table([], [], [])
        titles = _chinese_titles(self.table, inputs) | self.table.titles_by_key()
        renamed = {
            column_key(role): titles.get(column_key(each), each) for role, each in spec.columns.items()
        }
        # The title of each column, by the name under which it is read.
        self.titles = titles | renamed

    @property
    def own_titles(self) -> set[str]:
        """Of the columns that hold no input."""
        return {title for key, title in self.titles.items() if key.partition(".")[0] in _NOT_INPUTS}

    @cached_property
    def is_label_sheet(self) -> bool:
        """Not if a parameter or a flag has claimed one of that sheet's columns."""
        return self._known.isdisjoint(("output", "correct")) and is_label_sheet(self.table)

    @cached_property
    def codec(self) -> str:
        """The one that it is read with. It leaves a byte order mark in the text."""
        named = self.encoding and encoding_for(self.data, self.encoding).lower().removesuffix("sig").rstrip(
            "-_"
        )
        return _WIDE.get(self.data[:2]) or named or detect_encoding(self.data, "gbk", "cp1252") or "utf-8"

    @property
    def separators(self) -> str:
        """Those that it may have. The right one is that with which it reads back as it should."""
        return ("\t," if self.suffix == ".tsv" else ",\t") + ";|，；｜"

    def sheet_cell(self, value: Any) -> str:
        """A no-break space stops a formula from running. GBK has none, and its wide space does the same."""
        cell = safe_cell(value)
        return f"\u3000{cell[1:]}" if cell[:1] == "\u00a0" and self.codec.startswith("gb") else cell

    def title(self, column: str) -> str:
        return self.titles.get(column_key(column), column)

    def cell(self, row: int, column: str) -> Any:
        """None if it is empty."""
        value = self.table.rows[row].values.get(self.title(column))
        return None if value == "" else value

    def written(self, row: int, title: str) -> Any:
        """What gives that cell again: None removes one, so JSON's null is the text "null"."""
        return "null" if self.table.rows[row].values.get(title, "") is None else self.cell(row, title)

    def row(self, row: int) -> dict[str, str]:
        return non_empty(self.table.rows[row].values)

    def with_cells(self, row: int, cells: Mapping[str, Any]) -> CaseFile:
        """As it would read with these cells. Nothing is written."""
        changed, rows = copy(self), list(self.table.rows)
        rows[row] = Row(
            rows[row].place, {**rows[row].values, **{k: "" if v is None else v for k, v in cells.items()}}
        )
        changed.table = Table(self.table.columns, rows, [])
        return changed

    def read(self, data: bytes) -> Table:
        """The table that ``eval`` would find, if the file held this."""
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, self.name)).write_bytes(data)
            return read_table(path, known=self._known, encoding=self.encoding)

    def replace(self, data: bytes, table: Table, changed: Collection[str]) -> None:
        """``table`` is what the data holds, in which the ``changed`` columns must still be readable."""
        for title in changed:
            if not column_key(title).startswith("review."):
                check_decimal_marks(self.name, title, table.rows)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        probe_writing(self.path)  # A rename would ignore a read-only file.
        if (self.path.read_bytes() if self.path.exists() else b"") != self.data:
            raise UsageError(tr("{file} changed meanwhile. Save again.", file=self.name))
        replace_file(self.path, data)

    def _read_existing(self) -> Table:
        try:
            return self.read(self.data)
        except CasesError:
            # The reader refuses a header with no cases, which is what `init --from` writes.
            with suppress(CasesError):
                if len((probed := self.read(self.data + b"\nx")).rows) == 1:
                    return Table(probed.columns, [], [])
            raise


@contextmanager
def changing(path: Path, spec: SuiteSpec, inputs: Collection[str]) -> Iterator[CaseFile]:
    try:
        with _write_lock:
            yield CaseFile(path, spec, inputs)
    except OSError as error:
        raise UsageError(
            tr("Can't write {file}: {reason}.", file=path.name, reason=describe_os_error(error))
        ) from error


def path_in_project(file: str, suffixes: Collection[str]) -> Path:
    if "\0" in file or Path(file).suffix.lower() not in suffixes:
        raise UsageError(
            tr("The case file must be one that ends in {names}. Name one.", names=comma_list(suffixes))
        )
    root, path = project_root().resolve(), Path(os.path.realpath(file))
    if not path.is_relative_to(root):
        raise UsageError(tr("{file} is outside the project. Name a file in {root}.", file=file, root=root))
    if path.suffix.lower() not in suffixes or not is_in_project(path):
        raise UsageError(tr("{file} is hidden, or a link to another kind of file. Name another.", file=file))
    return path


def names_a_file(value: Any) -> bool:
    """In a case file, such a text stands for that file's content."""
    return isinstance(value, str) and value.lstrip().lower().startswith(PREFIX)


def non_empty(values: Mapping[str, Any]) -> dict[str, str]:
    """To compare rows, of which a sheet's have a cell for every column."""
    return {key: json.dumps(value) for key, value in values.items() if value not in (None, "")}


def _chinese_titles(table: Table, inputs: Collection[str]) -> dict[str, str]:
    """The likeliest Chinese title for each name."""
    found = sorted((each.doubt, each.role, title) for title in table.columns for each in readings(title))
    titles = {role: title for _, role, title in reversed(found)}
    if len(inputs) == 1 and "input" in titles:
        titles[column_key(next(iter(inputs)))] = titles["input"]
    return titles
