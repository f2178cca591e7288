"""The run log: runs as the store holds them. What is read equals what was written.

A case's inputs, expected values and columns come back as JSON data, whatever their types were.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

from promptboard.core.credentials import masked
from promptboard.core.i18n import tr
from promptboard.core.jsondata import digest, plain
from promptboard.core.stored_messages import templates_entry, with_templates
from promptboard.datasets.case import WHOLE
from promptboard.errors import StoreError
from promptboard.evals.results import Run, Trial, summary_of
from promptboard.store import runs
from promptboard.store.database import Database

T = TypeVar("T")
# Records of format 1 have no "format" key.
FORMAT = 2
# The fields that can hold messages. A run's trials have rows of their own.
MESSAGE_FIELDS: dict[type, tuple[str, ...]] = {
    Run: ("warnings", "stopped", "findings", "breaks"),
    Trial: ("error", "notes", "turns"),
}
_ROW_ID = re.compile(r"(row|line|case) \d+")


def write_run(database: Database, run: Run) -> None:
    """The run's record is its summary too, so a list of runs reads no trials."""
    exact = {"started": run.started.isoformat(), "duration": run.duration, "prompt": plain(run.prompt)}
    exact["origin"] = plain(run.origin)
    exact |= templates_entry(run, MESSAGE_FIELDS)
    rows = (
        _trial_row(trial) | {"variant": position >= len(run.trials)} | _templates_of_trial(trial)
        for position, trial in enumerate((*run.trials, *run.variants))
    )
    runs.save_run(database, summary_of(run) | exact | {"format": FORMAT}, rows)


def read_run(database: Database, id: str) -> Run | None:
    if not (record := runs.find_run(database, id)):
        return None
    rows, record = runs.trials_of(database, id), _without_credentials(record)
    if format_of(record) == 1:
        rows = [_upgrade_trial(row) for row in rows]
        for row in rows[:1]:  # Only the run's total was stored.
            row["usage"]["cached_tokens"] = record["usage"]["cached_tokens"]
    for row in [*rows, *(turn for each in rows for turn in each.get("turns", ()))]:
        row["case"] |= {name: row[name] for name in ("id", "inputs", "columns")}
        if row.get("untimed"):
            row["latency"] = None
    run = parse(Run, record | {"cases": [], "trials": [], "stopped": record["stopped"] or ""})
    trials = [parse(Trial, row) for row in rows if not row["variant"]]
    variants = [parse(Trial, row) for row in rows if row["variant"]]
    return replace(run, cases=[each.case for each in trials[:: run.repeat]], trials=trials, variants=variants)


def read_summaries(
    database: Database, name: str | None, limit: int, skip: int = 0, period: tuple[float, float] | None = None
) -> list[dict[str, Any]]:
    """The summaries of a prompt's runs, or of all runs, the newest first."""
    records = runs.runs_of(database, name, limit, skip, period)
    return [with_templates(_without_credentials(record), record) for record in records if format_of(record)]


def cases_file_of(summary: Mapping[str, Any]) -> str:
    """From the project's root. A run of release 0.1.0 has only the file's name."""
    return str(summary["origin"]["cases_file"] if summary.get("origin") else summary["source"])


def _without_credentials(record: dict[str, Any]) -> dict[str, Any]:
    """0.1.0 stored a run's settings as they were given."""
    return record | {"settings": masked(record["settings"])} if "settings" in record else record


def format_of(record: Mapping[str, Any]) -> int:
    number: int = record.get("format", 1)
    if number > FORMAT:
        raise StoreError(
            tr(
                "The store has a result of format {number}, which a newer promptboard wrote. Upgrade.",
                number=number,
            )
        )
    return number


def parse(kind: type[T], data: Mapping[str, Any]) -> T:
    """A result, from the JSON data of its fields."""
    result: T = _adapter(kind).validate_python(data)  # type: ignore[arg-type]
    return with_templates(result, data)


@cache
def _adapter(kind: type[Any]) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _trial_row(trial: Trial) -> dict[str, Any]:
    """Format 1 with the fields that it lacks, so that 0.1.0 can read a store that it shares."""
    case = {
        name: plain(getattr(trial.case, name)) for name in ("answers", "tags", "group", "cluster", "hash")
    }
    exact = {name: plain(getattr(trial, name)) for name in ("usage", "latency", "replied", "whole_reply")}
    if trial.latency is None:
        exact |= {"latency": 0, "untimed": True}
    turns = {"turns": list(map(_trial_row, trial.turns))} if trial.turns else {}
    return trial.to_json() | exact | turns | {"case": case}


def _templates_of_trial(trial: Trial) -> dict[str, Any]:
    """Most trials have no message, and a run may have 100,000 of them."""
    has_text = trial.error or trial.turns or any(trial.notes.values())
    return templates_entry(trial, MESSAGE_FIELDS) if has_text else {}


def _upgrade_trial(row: dict[str, Any]) -> dict[str, Any]:
    """Format 1 stored ``Trial.to_json``, which lacks a case's cluster and hash."""
    case = {
        "answers": {} if row["expected"] is None else {WHOLE: row["expected"]},
        "tags": row["tags"],
        "group": "",
        "cluster": digest(row["inputs"]) if _ROW_ID.fullmatch(row["id"]) else row["id"],
        "hash": digest([row["inputs"], row["expected"], row["columns"]]),
    }
    usage = {name: row[name] for name in ("input_tokens", "output_tokens")}
    return row | {"case": case, "usage": usage, "replied": None, "variant": row.get("variant", False)}
