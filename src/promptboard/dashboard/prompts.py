"""The overview, and the page of one prompt."""

from __future__ import annotations

import time
from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from promptboard.core.i18n import comma_list, tr, translating
from promptboard.dashboard import charts, commands
from promptboard.dashboard.access import Form
from promptboard.dashboard.experiments import listed_results
from promptboard.dashboard.locks import locked
from promptboard.dashboard.pages import OpenDatabase, as_datetime, link, page
from promptboard.dashboard.project import KnownSuite, known_suites
from promptboard.dashboard.versions import marked_versions
from promptboard.evals.log import cases_file_of, read_summaries
from promptboard.experiments.compare_stored import full_size
from promptboard.experiments.log import read_results
from promptboard.experiments.results import Pruning
from promptboard.monitoring.causes import causes_of
from promptboard.monitoring.health import health_of
from promptboard.monitoring.switches import freeze, release
from promptboard.reports import text
from promptboard.reports.views.effects import axis_limit
from promptboard.store.browsing import count_calls, ratings_for
from promptboard.store.events import events_of, find_version, has_fallback, running_fingerprint
from promptboard.store.figures import prompt_names, totals_of

routes = APIRouter()

MAX_EXPERIMENTS = 5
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
        run = next(iter(full_size(read_summaries(database, name, MAX_RUNS))), None)
        in_use = running_fingerprint(database, name), name in entries and entries[name].fingerprint
        # A function's traces and its runs don't have the same kind of fingerprint.
        is_draft = (
            run
            and any(in_use)
            and run["fingerprint"] not in in_use
            and find_version(database, name, run["fingerprint"])
        )
        rows.append({"name": name, "health": health, "run": run, "calls": calls, "is_draft": is_draft})
    rows.sort(key=lambda row: _URGENCY.index(row["health"]["status"]))
    return page(request, "overview.html", rows=rows, entries=entries, lock_error=lock_error)


@routes.post("/locks")
def locks(request: Request, form: Form) -> Response:
    """A page asks for this once it is shown, since it runs the project's code and takes seconds."""
    checks, (entries, _) = request.app.state.locks.check(), locked()
    return page(request, "locks.html", checks=checks, entries=entries)


@routes.get("/prompt")
def one_prompt(
    request: Request,
    database: OpenDatabase,
    name: str,
    period: str = "7d",
    version: str = "",
    whole: bool = False,
) -> Response:
    now, (entries, lock_error) = time.time(), locked()
    if name not in entries and name not in prompt_names(database):
        raise HTTPException(
            404, tr('No prompt "{name}" was traced, evaluated or locked here.', name=text.compact(name, 80))
        )
    if period not in charts.PERIODS:
        raise HTTPException(400, tr("The period is one of {periods}.", periods=comma_list(charts.PERIODS)))
    steps = charts.steps_of(period, now)
    deferred = not whole and count_calls(database, name, steps[0][0], steps[-1][1]) > QUICK_CALLS
    totals = [] if deferred else [totals_of(database, name, *step) for step in steps]
    runs, health = read_summaries(database, name, MAX_RUNS), health_of(database, name, now)
    versions = marked_versions(database, name, entries.get(name), runs)
    shown = next((e for e in versions if e.version.fingerprint == version), versions[0] if versions else None)
    prunings = read_results(database, name, Pruning, limit=MAX_EXPERIMENTS)
    of_shown = [each for each in prunings if shown and each.fingerprint == shown.version.fingerprint]
    pruning = next(iter(of_shown or prunings), None)
    effects = {each.name: each for each in pruning.result.sections} if pruning else {}
    alarms = [each for each in health.signals if each.status in ("red", "yellow")]
    suites = known_suites(database, name)
    return page(
        request,
        "prompt.html",
        name=name,
        health=health,
        causes={each.name: causes_of(database, name, each, now) for each in alarms},
        commands=_commands(name, suites[0]) if len(suites) == 1 else {},
        entries=entries,
        lock_error=lock_error,
        period=period,
        periods=charts.PERIODS,
        usage=charts.usage_charts(steps, totals) if any(each.calls for each in totals) else [],
        deferred=deferred,
        runs=runs,
        scores=_score_charts(full_size(runs)[::-1]),
        results=listed_results(database, name, MAX_EXPERIMENTS),
        shown=shown,
        has_fallback=has_fallback(database, name),
        versions=versions,
        pruning=pruning,
        effects=effects,
        limit=axis_limit(each.effect for each in effects.values()),
        events=events_of(database, name, "audit", "freeze", "release", limit=20),
    )


@routes.get("/signal")
def one_signal(request: Request, database: OpenDatabase, prompt: str, name: str) -> Response:
    now = time.time()
    if not (signal := next((e for e in health_of(database, prompt, now).signals if e.name == name), None)):
        raise HTTPException(404, tr("It has no such signal now: there are too few calls or ratings."))
    groups = causes_of(database, prompt, signal, now)
    ratings = ratings_for(database, [span.id for group in groups for span in group.spans])
    return page(request, "signal.html", prompt=prompt, signal=signal, groups=groups, ratings=ratings)


@routes.post("/freeze")
def freeze_prompt(request: Request, name: str, form: Form) -> Response:
    freeze(name, form.get("reason", "").strip(), force="force" in form, store=request.app.state.store)
    return RedirectResponse(link("/prompt", name=name), 303)


@routes.post("/release")
def release_prompt(request: Request, name: str, form: Form) -> Response:
    release(name, store=request.app.state.store)
    return RedirectResponse(link("/prompt", name=name), 303)


def _commands(name: str, suite: KnownSuite) -> dict[str, str]:
    if not (suite.is_tested or suite.spec.cases):
        return {"sheet": commands.sheet_command(name, suite)}
    return {"eval": commands.eval_command(suite), "prune": commands.prune_command(suite)}


@translating()
def _score_charts(runs: list[dict[str, Any]]) -> list[charts.Chart]:
    """Only the runs on the last run's file are drawn, since scores on different files can't be compared."""
    runs = [each for each in runs if cases_file_of(each) == cases_file_of(runs[-1])]
    labels = [text.dated(as_datetime(run["started"]), tr("%b %d %H:%M")) for run in runs]
    plots = []
    for name, last in runs[-1]["metrics"].items() if len(runs) > 1 else ():
        values = [run["metrics"].get(name, {}).get("value") for run in runs]
        headline = text.score(last["value"])
        if last["lower_is_better"]:
            headline = tr("{score}, lower is better", score=headline)
        plots.append(charts.chart(name, headline, {name: values}, labels, text.score, top=1))
    return plots
