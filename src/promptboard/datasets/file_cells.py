"""Cells such as ``file://doc.md``, which stand for the text of a file."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath

from promptboard.core.files import read_text
from promptboard.core.i18n import comma_list, tr
from promptboard.datasets.readers import Table
from promptboard.datasets.readers.table import describe_place, list_places
from promptboard.errors import CasesError, DefinitionError

PREFIX = "file://"
_SUFFIXES = (".txt", ".md", ".markdown", ".rst", ".html", ".xml", ".json", ".yaml", ".yml", ".csv", ".sql")


def with_file_texts(source: Path, table: Table, columns: Collection[str]) -> Table:
    """Only text files in the case file's folder are read, since cases often come from other people."""
    folder, rows, left = source.parent.resolve(), list(table.rows), []

    @cache
    def text_of(written: str) -> str:
        path = (folder / written).resolve()
        is_inside = path.is_relative_to(folder)
        if not is_inside or any(each.startswith(".") for each in path.relative_to(folder).parts):
            raise DefinitionError(
                tr("It is hidden, or outside the case file's folder. Move it into that folder.")
            )
        if not path.is_file():
            raise DefinitionError(tr("There is no such file in the case file's folder."))
        return read_text(path, "file")

    for index, row in enumerate(table.rows):
        for column in columns:
            cell = row.values.get(column)
            if column in row.exact:
                continue
            if not isinstance(cell, str) or not cell.startswith(PREFIX) or "\n" in cell.strip():
                continue
            written = PurePosixPath(cell.removeprefix(PREFIX).strip().replace("\\", "/"))
            if written.is_absolute() or written.suffix.lower() not in _SUFFIXES:
                left.append(row.place)
                continue
            try:
                text = text_of(str(written))
            except (DefinitionError, OSError, RuntimeError, ValueError) as error:
                raise CasesError(
                    tr(
                        "{name}, {place}: {cell} can't be read. {cause} If the address itself is meant, pass "
                        '--column "{column}={column}".',
                        name=source.name,
                        place=describe_place(row.place),
                        cell=cell,
                        cause=error,
                        column=column,
                    )
                ) from None
            values, exact = rows[index].values | {column: text}, rows[index].exact | {column}
            rows[index] = replace(row, values=values, exact=exact)
    notes = list(table.notes)
    if left:
        note = tr(
            "{file}, {places}: a file:// address is used as text. To have the file read, give a path from "
            "the case file's folder that ends in one of {suffixes}.",
            file=source.name,
            places=list_places(left, 3),
            suffixes=comma_list(_SUFFIXES),
        )
        notes.append(note)
    return Table(table.columns, table.rows if rows == table.rows else rows, notes)
