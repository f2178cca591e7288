"""A run's outputs as a sheet in which a person marks each as correct or not. ``eval`` reads it as cases."""

from __future__ import annotations

import re
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from promptboard.datasets.own_sheets import EXACT_INPUTS, INPUT, OTHER, RESERVED
from promptboard.datasets.readers import column_key
from promptboard.evals.results import Run, Trial
from promptboard.reports.sheet import exact_inputs, group_cell, own_columns, write_rows


def add_label_sheet(run: Run, folder: Path) -> Path:
    """Beside the cases, which may name files there. A sheet that differs may hold labels, so it is kept."""
    with TemporaryDirectory() as scratch:
        write_label_sheet(run, draft := Path(scratch) / "sheet.csv")
        data = draft.read_bytes()
    stem = re.sub(r"-to-label(-\d+)?$", "", Path(run.source).stem) or "cases"
    paths = (folder / f"{stem}-to-label{f'-{n}' if n > 1 else ''}.csv" for n in count(1))
    path = next(each for each in paths if not each.exists() or each.read_bytes() == data)
    path.write_bytes(data)
    return path


def write_label_sheet(run: Run, path: Path) -> None:
    """Write one row for each case, with the first output that it got."""
    rows = [_row(each) for each in _one_for_each_case(run)]
    # The inputs come first, whichever row has them.
    inputs = [_title(name, INPUT) for trial in run.trials for name in trial.case.inputs]
    others = [title for row in rows for title, value in row.items() if value not in (None, "")]
    last = ["output", "correct", "expected", *([EXACT_INPUTS] if EXACT_INPUTS in others else [])]
    header = [each for each in dict.fromkeys(["id", *inputs, *others]) if each not in last] + last
    write_rows(path, header, ([row.get(title) for title in header] for row in rows), keep_spelling=True)


def _one_for_each_case(run: Run) -> list[Trial]:
    chosen: dict[tuple[str, str], Trial] = {}
    for trial in run.trials:
        key = (trial.case.id, trial.case.hash)
        if key not in chosen or (not _has_output(chosen[key]) and _has_output(trial)):
            chosen[key] = trial
    return list(chosen.values())


def _has_output(trial: Trial) -> bool:
    return trial.status not in ("error", "skipped")


def _row(trial: Trial) -> dict[str, Any]:
    case = trial.case
    output = trial.reply if trial.status == "invalid" else trial.output
    return {
        "id": case.id,
        **{_title(name, INPUT): value for name, value in case.inputs.items()},
        "tags": "|".join(case.tags),
        "group": group_cell(case),
        **{_title(name, OTHER): value for name, value in own_columns(case).items()},
        "output": "null" if output is None and _has_output(trial) else output,
        EXACT_INPUTS: exact_inputs(case),
    }


def _title(name: str, prefix: str) -> str:
    return prefix + name if column_key(name) in RESERVED else name
