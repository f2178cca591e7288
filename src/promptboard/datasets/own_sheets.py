"""Read the sheets that promptboard writes as cases again: a run's results, and a sheet to label."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from promptboard.core.i18n import tr
from promptboard.datasets.readers import Row, Table, column_key
from promptboard.datasets.readers.table import describe_place
from promptboard.datasets.sheet_cells import is_clipped, unguarded
from promptboard.datasets.titles import group_of
from promptboard.errors import CasesError

# The prefixes that keep a case's inputs and other columns apart from a sheet's own columns.
INPUT, OTHER = "input.", "column."
# JSON with each input that its cell can't hold exactly, as [the cell, the input].
EXACT_INPUTS = "exact_inputs"
# It is filled in if ``expected`` holds some fields of the output, and not all of it.
EXPECTED_FIELDS = "expected_fields"
RESERVED = ("id", "tags", "group", "output", "correct", "expected", "label", EXACT_INPUTS, EXPECTED_FIELDS)
_RESULTS = (
    "repeat",
    "output",
    "status",
    "notes",
    "error",
    "input_tokens",
    "output_tokens",
    "latency",
    "cost",
)


def is_results_sheet(table: Table) -> bool:
    keys = set(map(column_key, table.columns))
    return any(each.startswith(INPUT) for each in keys) and {"repeat", "status"} <= keys


def with_own_titles(table: Table) -> Table:
    """With the titles of the sheet's own columns as they were written, such as "tags" for "Tags"."""
    titles = {each: column_key(each) if column_key(each) in RESERVED else each for each in table.columns}
    rows = [
        replace(row, values={titles[key]: each for key, each in row.values.items()}) for row in table.rows
    ]
    return Table(list(titles.values()), rows, table.notes)


def without_results(name: str, table: Table, is_needed: Callable[[str], bool]) -> Table:
    """One row for each case, and only the columns of results that are needed."""
    titles = table.titles_by_key()
    results = {title for key, title in titles.items() if key in _RESULTS or key.startswith("score.")}
    if "correct" not in titles and not any(row.values.get("expected") for row in table.rows):
        results.add("expected")
    columns = [each for each in table.columns if each not in results or is_needed(column_key(each))]
    # A case that its file holds twice has two rows in each repeat.
    seen, kept, rows = Counter[tuple[str, str]](), Counter[str](), []
    for row in table.rows:
        case = repr([value for title, value in row.values.items() if title not in results])
        seen[key := (case, str(row.values.get(titles["repeat"])))] += 1
        if seen[key] > kept[case]:
            kept[case] += 1
            rows.append(Row(row.place, {each: row.values[each] for each in columns if each in row.values}))
    notes = list(table.notes)
    if len(rows) < len(table.rows):
        notes.append(
            tr("{file}: the repeats of a case are read as one case. To ask again, pass --repeat.", file=name)
        )
    return Table(columns, list(map(_with_group, rows)), notes)


def _with_group(row: Row) -> Row:
    """The tags of a results sheet also name the case's group."""
    if not isinstance(tags := row.values.get("tags"), str):
        return row
    labels = tags.split("|")
    usual = (each for each in labels if each in ("baseline", "perturbed", "stress"))
    group = str(row.values.get("group") or next(usual, ""))
    own = "|".join(each for each in labels if each not in (group, group_of(group)))
    return replace(row, values=row.values | {"tags": own} | ({"group": group} if group else {}))


def as_written(name: str, table: Table) -> Table:
    """With the cells and the titles that the cases had. A title keeps its prefix if it is taken."""
    taken = set(map(column_key, table.columns)) | set(RESERVED)
    titles: dict[str, str] = {}
    for title in table.columns:
        bare = unguarded(title)
        if column_key(title).startswith((INPUT, OTHER)):
            rest = title.partition(".")[2]
            is_own = column_key(title).startswith(OTHER) and column_key(rest) == "label"
            if column_key(rest) not in taken or (is_own and "correct" not in table.columns):
                bare = rest
                taken.add(column_key(rest))
        titles[title] = bare
    rows = [_restored(name, row, titles) for row in table.rows]
    columns = [*titles.values(), *(title for row in rows for title in row.values)]
    kept = [each for each in dict.fromkeys(columns) if each not in (EXACT_INPUTS, EXPECTED_FIELDS)]
    return Table(kept, rows, table.notes)


def _restored(name: str, row: Row, titles: dict[str, str]) -> Row:
    values = {
        titles.get(title, title): unguarded(cell) if isinstance(cell, str) else cell
        for title, cell in row.values.items()
    }
    exact = set()
    for title, pair in object_in(values.pop(EXACT_INPUTS, None)).items():
        title = INPUT + title if INPUT + title in values else title
        # A cell that was edited since is used as it is.
        if isinstance(pair, list) and len(pair) == 2 and values.get(title) == pair[0]:
            values[title] = pair[1]
            exact.add(title)
    if values.pop(EXPECTED_FIELDS, None) and (fields := object_in(values.get("expected"))):
        del values["expected"]
        values |= {f"expected.{path}": "null" if each is None else each for path, each in fields.items()}
    for title, cell in values.items():
        if isinstance(cell, str) and column_key(title) != "output":
            refuse_clipped(name, row, title, cell)
    return Row(row.place, values, frozenset(exact))


def refuse_clipped(name: str, row: Row, title: str, cell: str) -> None:
    if is_clipped(cell):
        raise CasesError(
            tr(
                '{name}, {place}: "{title}" was cut to fit a cell. Save its whole text in a file beside the '
                "sheet, and write file://NAME.txt in the cell.",
                name=name,
                place=describe_place(row.place),
                title=title,
            )
        )


def object_in(cell: Any) -> dict[str, Any]:
    if isinstance(cell, str):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    return cell if isinstance(cell, dict) else {}
