"""A period in production, compared with the period before."""

from __future__ import annotations

import re
import time
from contextlib import closing
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from statistics import median
from typing import Any

from promptboard import tracing
from promptboard.core.i18n import comma_list, marked, paragraph, tr
from promptboard.core.jsondata import plain
from promptboard.errors import UsageError
from promptboard.evals.log import read_summaries
from promptboard.experiments.compare_stored import version_changes
from promptboard.monitoring.health import health_of
from promptboard.monitoring.themes import Theme, themes
from promptboard.store.database import Database
from promptboard.store.events import Version, events_of, versions_of
from promptboard.store.feedback import Rating, ratings_of
from promptboard.store.figures import Totals, first_trace, latencies_of, prompt_names, totals_of
from promptboard.store.freezes import frozen_prompts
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

    The scores are of the last evaluation in the period, and before it.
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
        frozen = frozen_prompts(database)
        for name in prompt_names(database):
            own, earlier = (
                _read_period(database, name, start, end),
                _read_period(database, name, start - length, start),
            )
            scores, changes = _scores(database, name, start, end), _changes(database, name, start, end)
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
                scores_before=_scores(database, name, 0, start),
                changes=changes,
                frozen=frozen.get(name),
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
    total = Totals(*(sum(getattr(each.totals, field.name) for each in periods) for field in fields(Totals)))
    latencies = [latency for each in periods for latency in each.latencies]
    scores = [rating.score for each in periods for rating in each.ratings]
    unpriced = total.calls - total.priced
    return Figures(
        calls=total.calls,
        errors=total.errors,
        degraded=total.degraded,
        # A call that failed costs nothing, whatever its model's price.
        cost=None if unpriced and not total.cost else total.cost,
        unpriced=unpriced,
        latency=median(latencies) if latencies else None,
        ratings=len(scores),
        negative=sum(score < 0.5 for score in scores),
    )


def _scores(database: Database, name: str, start: float, end: float) -> dict[str, dict[str, Any]]:
    runs = read_summaries(database, name, 1, period=(start, end))
    metrics = runs[0]["metrics"] if runs else {}
    return {metric: score for metric, score in metrics.items() if score["value"] is not None}


def _changes(database: Database, name: str, start: float, end: float) -> list[TimelineEntry]:
    versions = versions_of(database, name)
    found = [
        (new.created, _describe_version(old, new))
        for new, old in zip(versions, [*versions[1:], None], strict=False)
        if start <= new.created < end
    ]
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


def _describe_version(old: Version | None, new: Version) -> str:
    if old is None:
        return tr("It was seen for the first time.")
    names: dict[str, list[str]] = {}
    for change in version_changes(old, new):
        if change.kind != "code" or change.how != "changed":
            names.setdefault(change.how, []).append(f"“{change.name}”")
    text = paragraph(tr(_CHANGES[how], names=comma_list(names[how])) for how in _CHANGES if how in names)
    return text or tr("A new version changed its code, and none of its wording.")
