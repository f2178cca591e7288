"""A period's evaluations: the one that stands for a prompt, and an earlier one that is like it."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from promptboard.evals.log import read_run, read_summaries
from promptboard.experiments.compare_stored import compare_runs, full_size
from promptboard.store.database import Database

MAX_RUNS = 200
# The runs before the period that are looked at, and how many of them are read whole.
_EARLIER, _TRIED = 30, 3

Summary = dict[str, Any]


@dataclass(frozen=True)
class PeriodEvaluation:
    """``changes`` holds each metric's paired verdict against the run before, on the ``paired`` cases."""

    run: str
    cases: int
    model: str
    fingerprint: str
    failed_gates: list[str]
    run_before: str | None = None
    paired: int = 0
    changes: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class PeriodRuns:
    """``failures`` are the period's runs that failed a gate, and that no like run passed afterwards."""

    now: Summary | None
    before: Summary | None
    evaluation: PeriodEvaluation | None
    failures: list[Summary]
    fingerprints: set[str]


def runs_in(database: Database, name: str, start: float, end: float) -> PeriodRuns:
    """A quick try on a few cases stands for nothing, unless the prompt has no larger run."""
    own = read_summaries(database, name, MAX_RUNS, period=(start, end))
    earlier = read_summaries(database, name, _EARLIER, period=(0, start))
    full = {each["id"] for each in full_size([*own, *earlier])}
    now = next((each for each in own if each["id"] in full), None)
    candidates = [each for each in earlier if each["id"] in full]
    before, evaluation = (
        _with_like_run(database, now, earlier) if now else (next(iter(candidates), None), None)
    )
    fingerprints = {each["fingerprint"] for each in (*own, *earlier)}
    return PeriodRuns(now, before, evaluation, _open_failures(own), fingerprints)


def scores_of(summary: Summary | None) -> dict[str, dict[str, Any]]:
    metrics = summary["metrics"] if summary else {}
    return {metric: score for metric, score in metrics.items() if score["value"] is not None}


def failed_gates(summary: Summary) -> list[str]:
    return [each["name"] for each in summary["gates"] if each["verdict"] == "fail"]


def started(summary: Summary) -> float:
    return datetime.fromisoformat(summary["started"]).timestamp()


def _with_like_run(
    database: Database, now: Summary, earlier: list[Summary]
) -> tuple[Summary | None, PeriodEvaluation]:
    """The newest earlier run with which it shares at least half of the cases of each."""
    facts = now["id"], now["cases"], now["model"], now["fingerprint"], failed_gates(now)
    candidates = [each for each in earlier if len(full_size([each, now])) == 2]
    candidates.sort(key=lambda each: (each["source"] != now["source"], each["model"] != now["model"]))
    run = read_run(database, now["id"]) if candidates else None
    for summary in candidates[:_TRIED]:
        if run and (old := read_run(database, summary["id"])):
            found = compare_runs(old, run)
            if found.paired >= max(found.only_in_a, found.only_in_b):
                changes = {name: each.verdict for name, each in found.metrics.items()}
                return summary, PeriodEvaluation(*facts, summary["id"], found.paired, changes)
    return None, PeriodEvaluation(*facts)


def _open_failures(newest_first: list[Summary]) -> list[Summary]:
    failures: list[Summary] = []
    for at, run in enumerate(newest_first):
        is_superseded = any(
            later["source"] == run["source"]
            and later["model"] == run["model"]
            and later in full_size([later, run])
            and later["verdict"] != "inconclusive"
            and {each["name"] for each in later["gates"]} >= set(failed_gates(run))
            for later in newest_first[:at]
        )
        if failed_gates(run) and not is_superseded:
            failures.append(run)
    return failures
