"""A run as a CSV file that a spreadsheet opens correctly."""

from __future__ import annotations

import csv
import re
from pathlib import Path
from typing import Any

from promptboard.evals.results import Run, Trial
from promptboard.reports import text
from promptboard.reports.files import open_for_writing

# Excel holds 32,767 UTF-16 units in a cell and spills the rest into new rows; an emoji takes two.
MAX_CELL = 32_000
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|\t")
_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")


def write_csv(run: Run, path: Path) -> None:
    """Write one row per trial, in the run's order."""
    inputs = list(dict.fromkeys(name for trial in run.trials for name in trial.case.inputs))
    # The prefixes keep a parameter called "status" or a metric called "cost" apart from our columns.
    header = [
        *("id", "repeat", "tags"),
        *(f"input.{name}" for name in inputs),
        *("expected", "output", "status"),
        *(f"score.{name}" for name in run.metrics),
        *("notes", "error", "input_tokens", "output_tokens", "latency", "cost"),
    ]
    # Without the byte order mark, Excel reads the file in the system's legacy encoding.
    with open_for_writing(path, "utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, _row(run, trial, inputs)) for trial in run.trials)


def _row(run: Run, trial: Trial, inputs: list[str]) -> list[Any]:
    case = trial.case
    return [
        case.id,
        trial.repeat,
        "|".join(case.labels),
        *(case.inputs.get(name) for name in inputs),
        case.expected,
        trial.reply if trial.status == "invalid" else trial.output,
        trial.status,
        *(trial.scores.get(name) for name in run.metrics),
        "\n".join(f"{name}: {note}" for name, note in trial.notes.items() if note),
        trial.error,
        trial.usage.input_tokens,
        trial.usage.output_tokens,
        round(trial.latency, 4),
        "unknown" if trial.cost is None else round(trial.cost, 10),
    ]


def _cell(value: Any) -> str:
    if value is None:
        return ""
    cell = text.visible(text.stringify(value))
    wide = max(cell[:MAX_CELL], default="") > "\uffff"
    cell = text.clip(cell, MAX_CELL // 2 if wide else MAX_CELL)
    return f"'{cell}" if is_formula(cell) else cell


def is_formula(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell)
