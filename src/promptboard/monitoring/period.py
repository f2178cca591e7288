"""A period in production, against the one before."""

from __future__ import annotations

import re
import time
from contextlib import closing
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from statistics import median
from typing import Any

from promptboard import tracing
from promptboard.core.jsondata import plain
from promptboard.errors import UsageError
from promptboard.monitoring.health import health_of
from promptboard.monitoring.themes import Theme, themes
from promptboard.store.database import Database
from promptboard.store.events import Version, events_of, versions_of
from promptboard.store.feedback import Rating, ratings_of
from promptboard.store.figures import Totals, first_trace, latencies_of, prompt_names, totals_of
from promptboard.store.freezes import frozen_prompts
from promptboard.store.records import last_run
from promptboard.tracing.switch import store_in_use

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
class Happening:
    when: datetime
    text: str


@dataclass(frozen=True)
class PromptReport:
    """``status`` and ``frozen`` are its health's today.

    The scores are of the last evaluation in the period, and before it.
    """

    status: str
    reason: str
    now: Figures
    before: Figures
    themes: list[Theme]
    scores: dict[str, dict[str, Any]]
    scores_before: dict[str, dict[str, Any]]
    changes: list[Happening]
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
class _Slice:
    totals: Totals
    latencies: list[float]
    ratings: list[Rating]


def report(since: str | timedelta = "7d", *, store: str | None = None, now: float | None = None) -> Report:
    """``since`` is a length, such as 24h, 7d or 4w, or a date such as 2026-03-01."""
    tracing.flush()
    end = now or time.time()
    length = _seconds(since, end)
    start, prompts = end - length, {}
    slices: list[list[_Slice]] = [[], []]
    with closing(Database(store or store_in_use())) as database:
        frozen = frozen_prompts(database)
        for name in prompt_names(database):
            own, earlier = _slice(database, name, start, end), _slice(database, name, start - length, start)
            scores, changes = _scores(database, name, start, end), _changes(database, name, start, end)
            if not (own.totals.calls or earlier.totals.calls or scores or changes or name in frozen):
                continue
            slices[0].append(own)
            slices[1].append(earlier)
            health = health_of(database, name, end)
            complaints = [each.comment for each in own.ratings if each.score < 0.5 and each.comment]
            prompts[name] = PromptReport(
                health.status,
                health.reason,
                _figures([own]),
                _figures([earlier]),
                themes(complaints[:_MAX_COMMENTS]),
                scores,
                _scores(database, name, 0, start),
                changes,
                frozen.get(name),
            )
        first = first_trace(database)
    # A quiet first few hours are no sign that traces are missing.
    comparable = first is not None and first <= start - length * 0.9
    prompts = dict(sorted(prompts.items(), key=lambda item: -item[1].now.calls))
    return Report(_moment(start), _moment(end), comparable, _figures(slices[0]), _figures(slices[1]), prompts)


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
            "--since takes a length such as 24h, 7d or 4w, or a date such as 2026-03-01, "
            f'within the last ten years, and not "{since}".'
        )
    return seconds


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds)).astimezone()


def _slice(database: Database, name: str, start: float, end: float) -> _Slice:
    where = (database, name, start, end)
    return _Slice(totals_of(*where), latencies_of(*where), ratings_of(*where, _MAX_RATINGS))


def _figures(slices: list[_Slice]) -> Figures:
    total = Totals(*(sum(getattr(each.totals, field.name) for each in slices) for field in fields(Totals)))
    latencies = [latency for each in slices for latency in each.latencies]
    scores = [rating.score for each in slices for rating in each.ratings]
    unpriced = total.calls - total.priced
    return Figures(
        total.calls,
        total.errors,
        total.degraded,
        # A call that failed costs nothing, whatever its model's price.
        None if unpriced and not total.cost else total.cost,
        unpriced,
        median(latencies) if latencies else None,
        len(scores),
        sum(score < 0.5 for score in scores),
    )


def _scores(database: Database, name: str, start: float, end: float) -> dict[str, dict[str, Any]]:
    metrics = (last_run(database, name, start, end) or {}).get("metrics", {})
    return {metric: score for metric, score in metrics.items() if score["value"] is not None}


def _changes(database: Database, name: str, start: float, end: float) -> list[Happening]:
    versions = versions_of(database, name)
    found = [
        (new.created, _difference(old, new))
        for new, old in zip(versions, [*versions[1:], None], strict=False)
    ]
    for event in events_of(database, name, "freeze", "release", "audit", limit=1000):
        if event.kind == "freeze":
            found.append((event.created, f"It was frozen, so no model answered: {event.body['reason']}"))
        elif event.kind == "release":
            found.append((event.created, "It was released, and its model answers again."))
        elif event.body["verdict"] == "drift" or event.body["failed_gates"]:
            found.append((event.created, f"An audit found a change. {event.body['reason']}"))
    return [Happening(_moment(when), text) for when, text in sorted(found) if start <= when < end]


def _difference(old: Version | None, new: Version) -> str:
    if old is None:
        return "It was seen for the first time."
    before, after = ({each["name"]: each["text"] for each in version.sections} for version in (old, new))
    parts = {
        "edited": [name for name in after if before.get(name, after[name]) != after[name]],
        "added": [name for name in after if name not in before],
        "removed": [name for name in before if name not in after],
        "changed the setting": [
            name for name in old.settings | new.settings if old.settings.get(name) != new.settings.get(name)
        ],
    }
    said = "; ".join(
        f"{how} {', '.join(f'“{each}”' for each in names)}" for how, names in parts.items() if names
    )
    return f"A new version {said or 'changed its code, and none of its wording'}."
