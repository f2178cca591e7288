"""Bring a table in another layout to the usual one: a row for each case, a column for each input."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from promptboard.datasets.case import REJECTED
from promptboard.datasets.columns import MetricsInUse
from promptboard.datasets.labelled import (
    is_label_sheet,
    rejected_before,
    rejection_warning,
    with_answers,
    with_labels,
)
from promptboard.datasets.nested import flattened
from promptboard.datasets.own_sheets import (
    INPUT,
    as_written,
    is_results_sheet,
    with_own_titles,
    without_results,
)
from promptboard.datasets.readers import Table, column_key
from promptboard.prompts.contracts.inputs import Inputs


@dataclass(frozen=True)
class CaseTable:
    """``is_own`` says that promptboard wrote it. The columns in ``used`` have been read already.

    ``rejected`` holds, by its place, each output that was marked as wrong in a row with no answer.
    """

    table: Table
    is_own: bool = False
    used: tuple[str, ...] = ()
    rejected: Mapping[str, Any] = field(default_factory=dict)


def in_usual_layout(
    name: str,
    table: Table,
    inputs: Inputs,
    renames: Mapping[str, str],
    metrics: MetricsInUse,
    is_labelled: bool,
) -> CaseTable:
    """With ``is_labelled``, the rows are outputs with their labels, and not cases."""
    keys = set(map(column_key, table.columns))
    renamed = {column_key(role): column_key(title) for role, title in renames.items()}
    parameters = set(map(column_key, inputs.names))

    def is_claimed(key: str) -> bool:
        # A metric's parameter "output" is the model's output, and never a column.
        is_read = metrics.quotes(key) if key == "output" else metrics.reads(key)
        return is_read or key in renamed.values() or (key in parameters and INPUT + key not in keys)

    if is_labelled:
        has_labels = not is_claimed("correct") and "label" not in (*keys, *renamed)
    else:
        has_labels = not is_claimed("correct") and not is_claimed("output")
    has_labels = has_labels and is_label_sheet(table)
    has_results = is_results_sheet(table) and not any(each.startswith(INPUT) for each in renamed.values())
    if not has_results and not has_labels:
        wanted = {*parameters, *renamed.values()}
        return CaseTable(flattened(name, table, wanted, [key for key in keys if is_claimed(key)]))
    table = with_own_titles(table)
    if has_results:
        table = without_results(name, table, lambda key: is_claimed(key) or (has_labels and key == "output"))
    used = [REJECTED] if has_results and REJECTED in keys else []
    table = as_written(name, table)
    if is_labelled:
        return CaseTable(with_labels(name, table) if has_labels else table, is_own=True)
    rejected: dict[str, Any] = {}
    if has_labels:
        table, rejected = with_answers(name, table, renamed.get("expected", "expected"))
        used += ["output", "correct"]
    if REJECTED in used:
        rejected = rejected_before(table) | rejected
    if rejected:
        table.notes.append(rejection_warning(name, list(rejected)))
    return CaseTable(table, is_own=True, used=tuple(used), rejected=rejected)
