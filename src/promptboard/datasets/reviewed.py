"""The columns that a review in the dashboard adds to a case file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from promptboard.core.jsondata import as_text, digest
from promptboard.datasets.case import REJECTED, REVIEW_LABEL, REVIEW_OUTPUT, REVIEW_REPLACED, Case
from promptboard.datasets.columns import MetricsInUse
from promptboard.datasets.labelled import is_label_sheet, rejection_warning, with_answers
from promptboard.datasets.own_sheets import object_in
from promptboard.datasets.parser import CaseParser
from promptboard.datasets.readers import Table, column_key

RIGHT, WRONG = "correct", "wrong"
_SHEET_COLUMNS = {"output", "correct"}
# A row that fills in one of these is judged by another metric than accuracy.
_JUDGING_COLUMNS = ("keywords", "steps", "forbidden", "source", "reference", "rubric", "tools")


def without_review(table: Table, renames: Mapping[str, str]) -> tuple[Table, dict[str, Any]]:
    """For an evaluation. It also gives the wrong outputs by place, without the drafts that were removed."""
    if not (titles := _review_titles(table)):
        return table, {}
    output, label, replaced = titles
    wrong = {
        row.place: row.values.get(output, "")
        for row in table.rows
        if as_text(row.values.get(label)).casefold() == WRONG
        and not any(object_in(row.values.get(replaced)).values())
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
    if _SHEET_COLUMNS.isdisjoint(map(column_key, renames.values())) and is_label_sheet(table):
        own = {table.titles_by_key()[key] for key in _SHEET_COLUMNS}
        table = _without(with_answers(name, table, "expected")[0], own)
    return table, {"output": output, "label": label, **renames}


def with_rejections(
    cases: list[Case], table: Table, parser: CaseParser, wrong: Mapping[str, Any], metrics: MetricsInUse
) -> list[Case]:
    """Else accuracy would leave out a wrong output that has no answer, and count only the right ones."""
    if not any(case.answers for case in cases):
        return cases
    found, places = list(cases), []
    for at, (case, row) in enumerate(zip(cases, table.rows, strict=True)):
        if row.place not in wrong or case.answers or case.is_rejected:
            continue
        if not any(key in _JUDGING_COLUMNS or metrics.reads(key) for key in case.columns):
            columns = {**case.columns, REJECTED: parser.read_output(output := wrong[row.place])}
            content = digest([case.hash, as_text(output)])
            found[at] = replace(case, columns=columns, hash=content, is_rejected=True)
            places.append(row.place)
    if places:
        parser.forget_problems(places)
        table.notes.append(rejection_warning(parser.name, places))
    return found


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
