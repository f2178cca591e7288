"""A period's evaluations: the one that stands for a prompt, and an earlier one that is like it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from promptboard.evals.log import cases_file_of, read_run, read_summaries
from promptboard.experiments.compare_stored import changed_metrics, compare_runs, full_size, has_many_unpaired
from promptboard.store.database import Database
from promptboard.store.events import find_version, running_fingerprint, running_models
from promptboard.tracing.span import CAPTURED

MAX_RUNS = 200
# The runs before the period that are looked at, and how many of them are read whole.
_EARLIER, _TRIED = 30, 3

Summary = dict[str, Any]


@dataclass(frozen=True)
class PeriodEvaluation:
    """It ``is_draft`` if production runs another version, and ``is_other_model`` if it uses other models.

    Against the run before, on the ``paired`` cases, ``gains`` holds each metric's difference, and ``changes``
    its verdict, or "other" if the metric itself changed. It ``is_like_before`` unless many cases changed.
    """

    run: str
    cases: int
    model: str
    fingerprint: str
    failed_gates: list[str]
    is_draft: bool
    unanswered: int
    is_other_model: bool
    is_like_before: bool = True
    run_before: str | None = None
    model_before: str | None = None
    paired: int = 0
    changes: dict[str, str] = field(default_factory=dict)
    gains: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class PeriodRuns:
    """``failures`` are the period's runs that failed a gate, and that no like run passed afterwards.

    ``running`` is the fingerprint of the version in production, if that is known.
    """

    now: Summary | None
    before: Summary | None
    evaluation: PeriodEvaluation | None
    failures: list[Summary]
    fingerprints: set[str]
    running: str | None


def runs_in(database: Database, name: str, start: float, end: float) -> PeriodRuns:
    """A quick try on a few cases stands for nothing, unless the prompt has no larger run."""
    own = read_summaries(database, name, MAX_RUNS, period=(start, end))
    earlier = read_summaries(database, name, _EARLIER, period=(0, start))
    full = {each["id"] for each in full_size([*own, *earlier])}
    version = find_version(database, name, running_fingerprint(database, name, end) or "")
    running = version.fingerprint if version and version.version != CAPTURED else None
    models = running_models(database, name, end) if running else set()

    def likeness_to_production(run: Summary) -> tuple[bool, bool]:
        return run["fingerprint"] == running, not _is_other_model(run, models)

    now = max((each for each in own if each["id"] in full), key=likeness_to_production, default=None)
    before, evaluation = next(iter(full_size(earlier)), None), None
    if now:
        is_draft = running not in (None, now["fingerprint"])
        facts = now["id"], now["cases"], now["model"], now["fingerprint"], failed_gates(now), is_draft
        previous = running_fingerprint(database, name, start)
        evaluation = PeriodEvaluation(*facts, now["errors"] + now["skipped"], _is_other_model(now, models))
        before, evaluation = _with_like_run(database, evaluation, now, full_size(earlier), previous)
    fingerprints = {each["fingerprint"] for each in (*own, *earlier)}
    return PeriodRuns(now, before, evaluation, _open_failures(own, running), fingerprints, running)


def scores_of(summary: Summary | None) -> dict[str, dict[str, Any]]:
    metrics = summary["metrics"] if summary else {}
    return {metric: score for metric, score in metrics.items() if score["value"] is not None}


def failed_gates(summary: Summary) -> list[str]:
    return [each["name"] for each in summary["gates"] if each["verdict"] == "fail"]


def started(summary: Summary) -> float:
    return datetime.fromisoformat(summary["started"]).timestamp()


def _is_other_model(run: Summary, models: set[str]) -> bool:
    return bool(models and run["model"]) and models.isdisjoint(run["model"].split(", "))


def _with_like_run(
    database: Database,
    evaluation: PeriodEvaluation,
    now: Summary,
    earlier: list[Summary],
    running: str | None,
) -> tuple[Summary | None, PeriodEvaluation]:
    """One that shares at least half of the smaller run's cases. ``running`` was in production then."""
    candidates = sorted(
        earlier,
        key=lambda e: (
            cases_file_of(e) != cases_file_of(now),
            e["fingerprint"] != running,
            e["model"] != now["model"],
        ),
    )
    run = read_run(database, now["id"]) if candidates else None
    for summary in candidates[:_TRIED]:
        if run and (old := read_run(database, summary["id"])):
            found = compare_runs(old, run)
            if found.paired and found.paired >= min(found.only_in_a, found.only_in_b):
                return summary, replace(
                    evaluation,
                    is_like_before=not has_many_unpaired(old, run, found.paired),
                    run_before=summary["id"],
                    model_before=summary["model"],
                    paired=found.paired,
                    changes={name: each.verdict for name, each in found.metrics.items()}
                    | dict.fromkeys(changed_metrics(old, run), "other"),
                    gains={name: each.effect.value for name, each in found.metrics.items()},
                )
    return None, replace(evaluation, is_like_before=not candidates)


def _open_failures(newest_first: list[Summary], running: str | None) -> list[Summary]:
    return [
        run
        for at, run in enumerate(newest_first)
        if failed_gates(run) and not any(_replaces(later, run, running) for later in newest_first[:at])
    ]


def _replaces(later: Summary, run: Summary, running: str | None) -> bool:
    """Whether it decides the same gates anew. A draft decides nothing about the version in production."""
    gates = {each["name"]: each for each in later["gates"] if each["verdict"] != "inconclusive"}

    def is_tested_again(gate: Summary) -> bool:
        rise = gates[gate["name"]]["threshold"] - gate["threshold"] if gate["name"] in gates else None
        return rise is not None and (rise <= 0 if gate["score"]["lower_is_better"] else rise >= 0)

    return (
        (cases_file_of(later), later["model"]) == (cases_file_of(run), run["model"])
        and (run["fingerprint"] != running or later["fingerprint"] == running)
        and later in full_size([later, run])
        and all(is_tested_again(each) for each in run["gates"] if each["verdict"] == "fail")
    )
