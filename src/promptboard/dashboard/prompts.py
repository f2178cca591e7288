"""The overview, and the page of one prompt."""

from __future__ import annotations

import time
from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from promptboard.core.i18n import tr
from promptboard.dashboard import charts
from promptboard.dashboard.access import Form
from promptboard.dashboard.locks import locked
from promptboard.dashboard.pages import OpenDatabase, as_datetime, link, page
from promptboard.evals.log import read_summaries
from promptboard.experiments.compare_stored import version_changes
from promptboard.experiments.log import read_results
from promptboard.experiments.results import Pruning
from promptboard.monitoring.health import health_of
from promptboard.monitoring.switches import freeze, release
from promptboard.reports import text
from promptboard.reports.views.effects import axis_limit
from promptboard.store.browsing import count_calls
from promptboard.store.events import events_of, has_fallback, versions_of
from promptboard.store.figures import prompt_names, totals_of

routes = APIRouter()

MAX_VERSIONS = 20
MAX_RUNS = 30
# Above these limits, a page is shown without its slow part, and its script then asks for the whole.
QUICK_SECONDS = 0.4
QUICK_CALLS = 300_000
_URGENCY = ("red", "yellow", "green", "unknown", "waiting")


@routes.get("/")
def overview(request: Request, database: OpenDatabase, whole: bool = False) -> Response:
    now, (entries, lock_error) = time.time(), locked()
    days = charts.steps_of("30d", now)[-14:]
    rows: list[dict[str, Any]] = []
    for name in sorted({*prompt_names(database), *entries}):
        deferred = not whole and time.time() - now > QUICK_SECONDS
        waiting = {"status": "waiting", "reason": tr("Judging…"), "frozen": None}
        health = waiting if deferred else asdict(health_of(database, name, now))
        calls = {start: 0 if deferred else count_calls(database, name, start, end) for start, end in days}
        run = next(iter(read_summaries(database, name, 1)), None)
        rows.append({"name": name, "health": health, "run": run, "calls": calls})
    rows.sort(key=lambda row: _URGENCY.index(row["health"]["status"]))
    return page(request, "overview.html", rows=rows, entries=entries, lock_error=lock_error)


@routes.post("/locks")
def locks(request: Request, form: Form) -> Response:
    """A page asks for this once it is shown, since it runs the project's code and takes seconds."""
    checks, (entries, _) = request.app.state.locks.check(), locked()
    return page(request, "locks.html", checks=checks, entries=entries)


@routes.get("/prompt")
def one_prompt(
    request: Request, database: OpenDatabase, name: str, period: str = "7d", whole: bool = False
) -> Response:
    now, (entries, lock_error) = time.time(), locked()
    if name not in entries and name not in prompt_names(database):
        raise HTTPException(
            404, tr('No prompt "{name}" was traced, evaluated or locked here.', name=text.compact(name, 80))
        )
    if period not in charts.PERIODS:
        raise HTTPException(400, tr("The period is one of {periods}.", periods=", ".join(charts.PERIODS)))
    steps = charts.steps_of(period, now)
    deferred = not whole and count_calls(database, name, steps[0][0], steps[-1][1]) > QUICK_CALLS
    totals = [] if deferred else [totals_of(database, name, *step) for step in steps]
    runs, versions = read_summaries(database, name, MAX_RUNS), versions_of(database, name, MAX_VERSIONS + 1)
    pruning = next(iter(read_results(database, name, Pruning, limit=1)), None)
    effects = {each.name: each for each in pruning.result.sections} if pruning else {}
    earlier = [*versions[1:], None]
    return page(
        request,
        "prompt.html",
        name=name,
        health=health_of(database, name, now),
        entries=entries,
        lock_error=lock_error,
        period=period,
        periods=charts.PERIODS,
        usage=charts.usage_charts(steps, totals) if any(each.calls for each in totals) else [],
        deferred=deferred,
        runs=runs,
        scores=_score_charts(runs[::-1]),
        newest=versions[0] if versions else None,
        has_fallback=has_fallback(database, name),
        versions=[
            (new, old and version_changes(old, new)) for new, old in zip(versions, earlier, strict=False)
        ],
        pruning=pruning,
        effects=effects,
        limit=axis_limit(each.effect for each in effects.values()),
        events=events_of(database, name, "audit", "freeze", "release", limit=20),
        max_versions=MAX_VERSIONS,
    )


@routes.post("/freeze")
def freeze_prompt(request: Request, name: str, form: Form) -> Response:
    freeze(name, form.get("reason", "").strip(), force="force" in form, store=request.app.state.store)
    return RedirectResponse(link("/prompt", name=name), 303)


@routes.post("/release")
def release_prompt(request: Request, name: str, form: Form) -> Response:
    release(name, store=request.app.state.store)
    return RedirectResponse(link("/prompt", name=name), 303)


def _score_charts(runs: list[dict[str, Any]]) -> list[charts.Chart]:
    labels = [as_datetime(run["started"]).strftime("%b %d %H:%M") for run in runs]
    plots = []
    for name, last in runs[-1]["metrics"].items() if len(runs) > 1 else ():
        values = [run["metrics"].get(name, {}).get("value") for run in runs]
        headline = text.score(last["value"])
        if last["lower_is_better"]:
            headline = tr("{score}, lower is better", score=headline)
        plots.append(charts.chart(name, headline, {name: values}, labels, text.score, top=1))
    return plots
