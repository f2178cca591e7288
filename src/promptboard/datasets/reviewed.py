"""The columns that a review in the dashboard adds to a case file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from promptboard.core.jsondata import as_text
from promptboard.datasets.case import REVIEW_LABEL, REVIEW_OUTPUT, REVIEW_REPLACED
from promptboard.datasets.labelled import is_label_sheet, rejection_warning, with_answers
from promptboard.datasets.layouts import CaseTable
from promptboard.datasets.own_sheets import object_in
from promptboard.datasets.readers import Row, Table

RIGHT, WRONG = "correct", "wrong"
# A row that fills in one of these is judged by another metric than accuracy.
_JUDGING_COLUMNS = ("keywords", "steps", "forbidden", "source", "reference", "rubric", "tools")


def without_review(table: Table, renames: Mapping[str, str]) -> tuple[Table, dict[str, Any]]:
    """For an evaluation. It also gives, by place, the outputs that were marked as wrong and nothing more."""
    if not (titles := _review_titles(table)):
        return table, {}
    output, label, replaced = titles
    wrong = {
        row.place: row.values.get(output, "")
        for row in table.rows
        if as_text(row.values.get(label)).casefold() == WRONG and not row.values.get(replaced)
    }
    return _without(table, set(titles).difference(renames.values())), wrong


def with_review_labels(
    name: str, table: Table, renames: Mapping[str, str]
) -> tuple[Table, Mapping[str, str]]:
    """For ``calibrate``: with the review's output and label, and the answers from before it."""
    if "label" in renames or not (titles := _review_titles(table)):
        return without_review(table, renames)[0], renames
    output, label, replaced = titles
    # An answer that was changed to fit its label would make any metric agree with that label.
    rows = [replace(row, values=row.values | object_in(row.values.get(replaced))) for row in table.rows]
    table = _without(Table(table.columns, rows, table.notes), {replaced})
    if is_label_sheet(table):
        own = {table.titles_by_key()[key] for key in ("output", "correct")}
        table = _without(with_answers(name, table, "expected")[0], own)
    return table, {"output": output, "label": label, **renames}


def with_rejections(
    name: str, layout: CaseTable, columns: Mapping[str, str], wrong: Mapping[str, Any]
) -> CaseTable:
    """Else accuracy would leave out a wrong output that has no answer, and count only the right ones.

    ``columns`` holds each column by its key.
    """
    table = layout.table
    answers = [title for key, title in columns.items() if key.partition(".")[0] == "expected"]
    if not wrong or not any(_fills_in(row, answers) for row in table.rows):
        return layout
    judging = [*answers, *filter(None, map(columns.get, _JUDGING_COLUMNS))]
    rows = (row for row in table.rows if row.place in wrong and not _fills_in(row, judging))
    rejected = {row.place: wrong[row.place] for row in rows}
    if new := [place for place in rejected if place not in layout.rejected]:
        table.notes.append(rejection_warning(name, new))
    return replace(layout, rejected={**layout.rejected, **rejected}, reviewed=frozenset(rejected))


def _review_titles(table: Table) -> tuple[str, str, str] | None:
    titles = table.titles_by_key()
    if REVIEW_OUTPUT not in titles or REVIEW_LABEL not in titles:
        return None
    return titles[REVIEW_OUTPUT], titles[REVIEW_LABEL], titles.get(REVIEW_REPLACED, REVIEW_REPLACED)


def _without(table: Table, titles: set[str]) -> Table:
    rows = [
        replace(row, values={k: v for k, v in row.values.items() if k not in titles}) for row in table.rows
    ]
    return Table([each for each in table.columns if each not in titles], rows, table.notes)


def _fills_in(row: Row, titles: list[str]) -> bool:
    return any(as_text(row.values.get(title, "")).strip() for title in titles)
