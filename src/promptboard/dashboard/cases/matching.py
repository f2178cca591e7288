"""Find a run's case in its file, whose rows may have moved, changed or gone since the run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from promptboard.core.jsondata import as_text
from promptboard.dashboard.cases.file import CaseFile
from promptboard.datasets.case import Case
from promptboard.datasets.file_cells import PREFIX
from promptboard.datasets.readers import column_key

# A column's title, and the keys that lead into its cell.
_Place = tuple[str, ...]


class RowFinder:
    """``cases`` are the run's. Each input is compared with its own column, and with no other."""

    def __init__(self, file: CaseFile, cases: Sequence[Case]) -> None:
        self._file = file
        self._rows: dict[_Place, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        for index, row in enumerate(file.table.rows):
            for place, value in _cells((), row.values):
                self._rows[place][PREFIX if str(value).startswith(PREFIX) else _spelling(value)].add(index)
        self._places: dict[str, _Place] = {}
        for name in dict.fromkeys(name for case in cases for name in case.inputs):
            if found := self._place_of(name, cases):
                self._places[name] = found

    def row_of(self, case: Case) -> int | None:
        """By its inputs alone if they can all be compared, and else by its id or its place too."""
        compared, is_whole = [], True
        for name, value in case.inputs.items():
            column = self._rows.get(self._places.get(name, ()), {})
            if holders := column.get(_spelling(value)):
                compared.append(holders)
            elif isinstance(value, str) and value and column and PREFIX not in column:
                return None
            elif value not in (None, "", []):
                is_whole = False
        rows = set.intersection(*compared) if compared else range(len(self._file.table.rows))
        if compared and is_whole and len(rows) == 1:
            return next(iter(rows))
        named = [each for each in rows if self._name(each, needs_id=not compared) == case.id]
        return named[0] if len(named) == 1 else None

    def _name(self, row: int, *, needs_id: bool) -> str:
        id = self._file.cell(row, "id")
        return as_text(id).strip() if id is not None else "" if needs_id else self._file.table.rows[row].place

    def _place_of(self, name: str, cases: Sequence[Case]) -> _Place | None:
        """Its own column. Under another title, the one that holds most of its values."""
        if (own := (self._file.title(name),)) in self._rows:
            return own
        if named := [
            each for each in self._rows if column_key(each[-1]).rpartition(".")[2] == column_key(name)
        ]:
            return named[0]
        values = {_spelling(case.inputs[name]) for case in cases if name in case.inputs}
        taken = {*self._file.own_titles, *(each[0] for each in self._places.values() if len(each) == 1)}
        shared = {
            place: len(values & texts.keys()) for place, texts in self._rows.items() if place[0] not in taken
        }
        return max(
            (each for each in shared if shared[each] * 2 > len(values)), key=shared.__getitem__, default=None
        )


def _cells(place: _Place, value: Any) -> Iterator[tuple[_Place, Any]]:
    if place and value not in (None, ""):
        yield place, value
    for key, each in value.items() if isinstance(value, dict) else ():
        yield from _cells((*place, key), each)


def _spelling(value: Any) -> str:
    """The same for the number 5.0 as for the cell 5."""
    text = as_text(value).strip()
    with suppress(ValueError):
        if "." in text and (number := float(text)).is_integer():
            return str(int(number))
    return text
