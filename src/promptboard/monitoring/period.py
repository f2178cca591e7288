"""A period in production, compared with the period before."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median
from typing import Any

from promptboard import tracing
from promptboard.core.i18n import comma_list, marked, paragraph, tr, trn
from promptboard.core.jsondata import plain
from promptboard.errors import UsageError
from promptboard.evals.units import amount
from promptboard.experiments.stored_changes import version_changes
from promptboard.monitoring.health import health_of
from promptboard.monitoring.period_runs import (
    PeriodEvaluation,
    PeriodRuns,
    Summary,
    failed_gates,
    runs_in,
    scores_of,
    started,
)
from promptboard.monitoring.themes import Theme, themes
from promptboard.store.database import Database
from promptboard.store.events import Version, events_of, running_fingerprint, versions_of
from promptboard.store.feedback import Rating, ratings_of
from promptboard.store.figures import (
    Totals,
    first_calls,
    first_trace,
    latencies_of,
    prompt_names,
    sum_of,
    totals_of,
)
from promptboard.store.freezes import freeze_reasons
from promptboard.tracing.switch import store_in_use

_CHANGES = {
    "edited": marked("A new version edited {names}."),
    "added": marked("A new version added {names}."),
    "removed": marked("A new version removed {names}."),
    "moved": marked("A new version moved {names}."),
    "changed": marked("A new version changed the setting {names}."),
}

_UNITS = {"h": "hours", "d": "days", "w": "weeks"}
_MAX_DAYS = 3660
_MAX_RATINGS = 1_000_000
_MAX_COMMENTS = 5_000


@dataclass(frozen=True)
class Figures:
    """``cost`` is in US dollars, without the ``unpriced`` calls. ``latency`` is the median, in seconds."""

    calls: int
    errors: int
    degraded: int
    cost: float | None
    unpriced: int
    latency: float | None
    ratings: int
    negative: int


@dataclass(frozen=True)
class TimelineEntry:
    when: datetime
    text: str


Happening = TimelineEntry  # Its name in 0.1.0.


@dataclass(frozen=True)
class PromptReport:
    """``status`` and ``frozen`` are from its health today.

    The scores are of the period's last full ``evaluation``, and of an earlier one on the same cases.
    ``failed_gates`` were failed in the period and not passed since.
    """

    status: str
    reason: str
    now: Figures
    before: Figures
    themes: list[Theme]
    scores: dict[str, dict[str, Any]]
    scores_before: dict[str, dict[str, Any]]
    changes: list[TimelineEntry]
    frozen: str | None
    evaluation: PeriodEvaluation | None = None
    failed_gates: Sequence[str] = ()


@dataclass(frozen=True)
class Report:
    """It is not ``comparable`` if the traces begin too late to cover the period before."""

    since: datetime
    until: datetime
    comparable: bool
    now: Figures
    before: Figures
    prompts: dict[str, PromptReport]

    def to_json(self) -> dict[str, Any]:
        return dict(plain(self))


@dataclass(frozen=True)
class _PeriodData:
    totals: Totals
    latencies: list[float]
    ratings: list[Rating]


def report(since: str | timedelta = "7d", *, store: str | None = None, now: float | None = None) -> Report:
    """``since`` is a length, such as 24h, 7d or 4w, or a date such as 2026-03-01."""
    tracing.flush()
    end = now or time.time()
    length = _seconds(since, end)
    start, prompts = end - length, {}
    current, previous = [], []
    with closing(Database(store or store_in_use())) as database:
        frozen = freeze_reasons(database)
        for name in prompt_names(database):
            own, earlier = (
                _read_period(database, name, start, end),
                _read_period(database, name, start - length, start),
            )
            runs = runs_in(database, name, start, end)
            scores, changes = scores_of(runs.now), _changes(database, name, start, end, runs)
            if not (own.totals.calls or earlier.totals.calls or scores or changes or name in frozen):
                continue
            current.append(own)
            previous.append(earlier)
            health = health_of(database, name, end)
            complaints = [each.comment for each in own.ratings if each.score < 0.5 and each.comment]
            prompts[name] = PromptReport(
                status=health.status,
                reason=health.reason,
                now=_figures([own]),
                before=_figures([earlier]),
                themes=themes(complaints[:_MAX_COMMENTS]),
                scores=scores,
                scores_before=scores_of(runs.before),
                changes=changes,
                frozen=frozen.get(name),
                evaluation=runs.evaluation,
                failed_gates=list(dict.fromkeys(gate for run in runs.failures for gate in failed_gates(run))),
            )
        first = first_trace(database)
    # A few hours without calls at the start don't mean that traces are missing.
    comparable = first is not None and first <= start - length * 0.9
    prompts = dict(sorted(prompts.items(), key=lambda item: -item[1].now.calls))
    return Report(
        _local_time(start), _local_time(end), comparable, _figures(current), _figures(previous), prompts
    )


def _seconds(since: str | timedelta, now: float) -> float:
    try:
        if isinstance(since, timedelta):
            seconds = since.total_seconds()
        elif length := re.fullmatch(r"(\d+\.?\d*) ?(h|d|w)(?:ours?|ays?|eeks?)?", since.strip().lower()):
            seconds = timedelta(**{_UNITS[length[2]]: float(length[1])}).total_seconds()
        else:
            seconds = now - datetime.fromisoformat(since.strip()).timestamp()
    except (ValueError, OverflowError):
        seconds = 0
    if not 0 < seconds <= _MAX_DAYS * 86400:
        raise UsageError(
            tr(
                "--since takes a length such as 24h, 7d or 4w, or a date such as 2026-03-01, within the "
                'last ten years, and not "{since}".',
                since=since,
            )
        )
    return seconds


def _local_time(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds)).astimezone()


def _read_period(database: Database, name: str, start: float, end: float) -> _PeriodData:
    return _PeriodData(
        totals=totals_of(database, name, start, end),
        latencies=latencies_of(database, name, start, end),
        ratings=ratings_of(database, name, start, end, _MAX_RATINGS),
    )


def _figures(periods: list[_PeriodData]) -> Figures:
    total = sum_of([each.totals for each in periods])
    latencies = [latency for each in periods for latency in each.latencies]
    scores = [rating.score for each in periods for rating in each.ratings]
    unpriced = total.calls - total.priced
    return Figures(
        calls=total.calls,
        errors=total.errors,
        degraded=total.degraded,
        cost=total.known_cost,
        unpriced=unpriced,
        latency=median(latencies) if latencies else None,
        ratings=len(scores),
        negative=sum(score < 0.5 for score in scores),
    )


def _changes(
    database: Database, name: str, start: float, end: float, runs: PeriodRuns
) -> list[TimelineEntry]:
    found = _version_changes(database, name, start, end, runs)
    for run in runs.failures:
        is_draft = runs.running not in (None, run["fingerprint"])
        note = tr("That version is not the one in production.") if is_draft else ""
        found.append((started(run), paragraph([_describe_failure(run), note])))
    for event in events_of(database, name, "freeze", "release", "audit", limit=1000):
        if event.kind == "freeze":
            text = tr("It was frozen, so no model answered: {reason}", reason=event.body["reason"])
        elif event.kind == "release":
            text = tr("It was released, and its model answers again.")
        elif event.body["verdict"] == "drift" or event.body["failed_gates"]:
            text = tr("An audit found a change. {reason}", reason=event.body["reason"])
        else:
            continue
        found.append((event.created, text))
    return [TimelineEntry(_local_time(when), text) for when, text in sorted(found) if start <= when < end]


def _version_changes(
    database: Database, name: str, start: float, end: float, runs: PeriodRuns
) -> list[tuple[float, str]]:
    """In production, a version counts from its first call. One that was only evaluated is a draft."""
    calls, running = first_calls(database, name, start, end), running_fingerprint(database, name, start)
    dated = []
    for version in versions_of(database, name):
        if version.fingerprint == running:
            dated.append((math.nextafter(start, 0), version))
        elif version.fingerprint in calls:
            is_known = running or version.created >= start or version.fingerprint in runs.fingerprints
            dated.append((calls[version.fingerprint] if is_known else version.created, version))
        elif not (calls and version.fingerprint in runs.fingerprints):
            dated.append((version.created, version))
    dated.sort(key=lambda pair: pair[0])
    earlier = [None, *(version for _, version in dated)]
    return [
        (when, _describe_version(old, new))
        for (when, new), old in zip(dated, earlier, strict=False)
        if start <= when < end
    ]


def _describe_failure(run: Summary) -> str:
    gate = next(each for each in run["gates"] if each["verdict"] == "fail")
    value, unit = gate["score"]["value"] or 0, gate.get("unit", "")
    return trn(
        "An evaluation on {count:,} case failed its gate on {name}: {value}, against a gate of {gate}.",
        "An evaluation on {count:,} cases failed its gate on {name}: {value}, against a gate of {gate}.",
        run["cases"],
        name=gate["name"],
        value=amount(value, unit) if unit else f"{value:.1%}",
        gate=amount(gate["threshold"], unit) if unit else f"{gate['threshold']:.1%}",
    )


def _describe_version(old: Version | None, new: Version) -> str:
    if old is None:
        return tr("It was seen for the first time.")
    names: dict[str, list[str]] = {}
    for change in version_changes(old, new):
        if change.kind != "code" or change.how != "changed":
            names.setdefault(change.how, []).append(f"“{change.name}”")
    text = paragraph(tr(_CHANGES[how], names=comma_list(names[how])) for how in _CHANGES if how in names)
    return text or tr("A new version changed its code, and none of its wording.")
