"""A sheet in which a person marked each ``output`` as ``correct`` or not."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.jsondata import as_text
from promptboard.core.text.scripts import folded
from promptboard.datasets.case import REJECTED
from promptboard.datasets.own_sheets import refuse_clipped
from promptboard.datasets.readers import Row, Table, column_key
from promptboard.datasets.readers.table import describe_place, list_places
from promptboard.errors import CasesError
from promptboard.prompts.contracts.spelling import fold_text, read_bool

_YES = "ok okay correct right good pass t √ ✓ ✔ ✅ ☑ 好 通过 合格 vrai wahr"
_NO = "wrong incorrect bad fail f × ✗ ✘ ✕ ❌ 差 不好 不通过 不合格 faux falsch"
_MARKS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)


def is_label_sheet(table: Table) -> bool:
    """In a file of the user's own with all its answers, "correct" may mean something else."""
    titles = table.titles_by_key()
    if not {"output", "correct"} <= titles.keys():
        return False
    if any(_mark(row.values.get(titles["correct"])) is not None for row in table.rows):
        return True
    return "expected" in titles and not all(_has_answer(row, "expected") for row in table.rows)


def with_answers(name: str, table: Table, expected: str) -> tuple[Table, dict[str, Any]]:
    """With each correct output as its row's answer. It also gives the wrong outputs, by place, of the rows
    that have no answer. ``expected`` is the key of the answers' column.
    """
    titles = table.titles_by_key()
    column, rows, rejected = titles.get(expected, expected), [], {}
    for row in table.rows:
        is_correct, output = _checked_mark(name, row, titles["correct"]), row.values.get(titles["output"])
        if is_correct is None or _has_answer(row, expected):
            rows.append(row)
        elif is_correct:
            _check_output(name, row, output)
            rows.append(replace(row, values=row.values | {column: output}, exact=row.exact | {column}))
        else:
            rejected[row.place] = "" if output is None else output
            rows.append(row)
    return Table(list(dict.fromkeys([*table.columns, column])), rows, table.notes), rejected


def rejected_before(table: Table) -> dict[str, Any]:
    """The wrong outputs that a results sheet carries over from a labelled one."""
    rows = (row for row in table.rows if not _has_answer(row, "expected"))
    return {row.place: cell for row in rows if _text(cell := row.values.get(REJECTED))}


def rejection_warning(name: str, places: Sequence[str]) -> str:
    return tr(
        "{file}, {places}: the output is marked as wrong, so no answer can pass. Write the right answer "
        'under "expected".',
        file=name,
        places=list_places(places, 10),
    )


def with_labels(name: str, table: Table) -> Table:
    """For ``calibrate``: with ``correct`` as the label, and without answers if none is filled in."""
    titles = table.titles_by_key()
    gone = [titles["correct"]]
    if "expected" in titles and not any(_has_answer(row, "expected") for row in table.rows):
        gone.append(titles["expected"])
    rows = []
    for row in table.rows:
        label = {True: "correct", False: "wrong", None: ""}[_checked_mark(name, row, titles["correct"])]
        values = {title: cell for title, cell in row.values.items() if title not in gone}
        rows.append(replace(row, values=values | {"label": label}))
    return Table([*(each for each in table.columns if each not in gone), "label"], rows, table.notes)


def _has_answer(row: Row, expected: str) -> bool:
    return any(
        _text(cell)
        for title, cell in row.values.items()
        if (key := column_key(title)) == expected or key.startswith("expected.")
    )


def _text(cell: Any) -> str:
    return "" if cell is None else as_text(cell).strip()


def _mark(cell: Any) -> bool | None:
    word = fold_text(folded(_text(cell)).replace("\ufe0f", ""))
    return _MARKS.get(word, read_bool(word))


def _checked_mark(name: str, row: Row, title: str) -> bool | None:
    cell = row.values.get(title)
    if (mark := _mark(cell)) is None and _text(cell):
        raise CasesError(
            tr(
                '{name}, {place}: "{title}" holds "{cell}". Write yes or no, or leave it empty. The right '
                'answer goes under "expected".',
                name=name,
                place=describe_place(row.place),
                title=title,
                cell=_text(cell)[:40],
            )
        )
    return mark


def _check_output(name: str, row: Row, output: Any) -> None:
    if not _text(output):
        raise CasesError(
            tr(
                '{name}, {place}: it is marked as correct, but "output" is empty. Write the right answer '
                'under "expected".',
                name=name,
                place=describe_place(row.place),
            )
        )
    refuse_clipped(name, row, "output", _text(output))
