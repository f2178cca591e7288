"""A run as a CSV file that a spreadsheet opens correctly. ``eval`` reads it as cases."""

from __future__ import annotations

import csv
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from promptboard.datasets.case import REJECTED, WHOLE, Case
from promptboard.datasets.own_sheets import EXACT_INPUTS, EXPECTED_FIELDS, INPUT, OTHER
from promptboard.datasets.sheet_cells import MAX_CELL, guarded
from promptboard.datasets.titles import group_of
from promptboard.evals.results import Run, Trial
from promptboard.reports import text
from promptboard.reports.files import open_for_writing


def write_csv(run: Run, path: Path) -> None:
    """Write one row per trial, in the run's order."""
    inputs = list(dict.fromkeys(name for trial in run.trials for name in trial.case.inputs))
    rests = [_rest_of(trial.case) for trial in run.trials]
    rest = list(dict.fromkeys(title for each in rests for title in each))
    # The prefixes keep a parameter called "status" or a metric called "cost" apart from our columns.
    header = [
        *("id", "repeat", "tags"),
        *(INPUT + name for name in inputs),
        *("expected", "output", "status"),
        *(f"score.{name}" for name in run.metrics),
        *("notes", "error", "input_tokens", "output_tokens", "latency", "cost"),
        *rest,
    ]
    rows = (
        [*_row(run, trial, inputs), *map(cells.get, rest)]
        for trial, cells in zip(run.trials, rests, strict=True)
    )
    write_rows(path, header, rows)


def write_rows(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]], *, keep_spelling: bool = False
) -> None:
    """With ``keep_spelling``, a text such as 007 is the same after a spreadsheet has saved the file."""
    # Without the byte order mark, Excel reads the file in the system's legacy encoding.
    with open_for_writing(path, "utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(guarded(_text(each)) for each in header)
        writer.writerows(
            [
                guarded(_text(each), keep_spelling=keep_spelling and not isinstance(each, bool | float))
                for each in row
            ]
            for row in rows
        )


def group_cell(case: Case) -> str:
    return case.group_name if case.group_name and group_of(case.group_name) == case.group else case.group


def own_columns(case: Case) -> dict[str, Any]:
    return {name: each for name, each in case.columns.items() if not (case.is_rejected and name == REJECTED)}


def exact_inputs(case: Case) -> str:
    """The inputs that a cell changes, as by trimming them, or nothing if they don't fit into one either."""
    texts = {name: value for name, value in case.inputs.items() if isinstance(value, str)}
    cells = {name: _text(value).strip() for name, value in texts.items()}
    changed = {
        name: [cells[name], value] for name, value in texts.items() if cells[name] != value or not value
    }
    cell = json.dumps(changed, ensure_ascii=False)
    if _text(cell) != cell:
        cell = json.dumps(changed)
    return cell if changed and _text(cell) == cell else ""


def _rest_of(case: Case) -> dict[str, Any]:
    """What else is needed to evaluate the case again."""
    cells = {
        "group": group_cell(case),
        **{OTHER + name: value for name, value in own_columns(case).items()},
        REJECTED: case.columns[REJECTED] if case.is_rejected else "",
        EXPECTED_FIELDS: "" if WHOLE in case.answers else "|".join(case.answers),
        EXACT_INPUTS: exact_inputs(case),
    }
    return {title: cell for title, cell in cells.items() if not isinstance(cell, str) or cell}


def _row(run: Run, trial: Trial, inputs: list[str]) -> list[Any]:
    case = trial.case
    return [
        case.id,
        trial.repeat,
        "|".join(case.labels),
        *(case.inputs.get(name) for name in inputs),
        "null" if case.answers and case.expected is None else case.expected,
        trial.answer,
        trial.status,
        *(trial.scores.get(name) for name in run.metrics),
        "\n".join(f"{name}: {note}" for name, note in trial.notes.items() if note),
        trial.error,
        trial.usage.input_tokens,
        trial.usage.output_tokens,
        "unknown" if trial.latency is None else round(trial.latency, 4),
        "unknown" if trial.cost is None else round(trial.cost, 10),
    ]


def _text(value: Any) -> str:
    if value is None:
        return ""
    cell = text.visible(text.stringify(value))
    wide = max(cell[:MAX_CELL], default="") > "\uffff"
    return text.clip(cell, MAX_CELL // 2 if wide else MAX_CELL)
