"""The pages of runs: the list, one run, and two side by side."""

from __future__ import annotations

import threading
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from promptboard.dashboard.pages import Store, page
from promptboard.dashboard.stored import changes_of, paired, run_from, setting_changes
from promptboard.evals.results import Run, Trial
from promptboard.reports import html, outcomes, text
from promptboard.store.browsing import find_run, runs_of, trials_of
from promptboard.store.database import Database
from promptboard.store.figures import prompt_names

PAGE = 50
routes = APIRouter()
Skip = Annotated[int, Query(ge=0, le=10**9)]

# A stored run never changes, so the last few are kept while somebody filters them.
_recent: dict[str, Run] = {}
_turn = threading.Lock()


@routes.get("/runs")
def all_runs(request: Request, database: Store, prompt: str = "", skip: Skip = 0) -> Response:
    found = runs_of(database, prompt, PAGE + 1, skip)
    shown = {"runs": found[:PAGE], "more": len(found) > PAGE, "skip": skip, "size": PAGE}
    return page(request, "runs.html", prompt=prompt, names=prompt_names(database), **shown)


@routes.get("/runs/{id}")
def one_run(
    request: Request, database: Store, id: str, q: str = "", outcome: str = "", tag: str = "", skip: Skip = 0
) -> Response:
    run, words = _loaded(database, id), q.strip().casefold()
    groups = vars(run).get("_groups") or vars(run).setdefault("_groups", outcomes.by_outcome(run))
    found = [
        (trial, name)
        for name, trials in groups.items()
        if outcome in ("", name)
        for trial in trials
        if (not tag or tag in trial.case.labels) and (not words or words in _words(trial))
    ]
    return page(
        request,
        "stored_run.html",
        **html.context_of(run, groups),
        rows=[html.row(*each) for each in found[skip : skip + PAGE]],
        found=len(found),
        chosen={"q": q, "outcome": outcome, "tag": tag},
        skip=skip,
        size=PAGE,
        others=[each for each in runs_of(database, run.name, 20) if each["id"] != id],
    )


@routes.get("/compare")
def two_runs(request: Request, database: Store, a: str = "", b: str = "", metric: str = "") -> Response:
    if not a or not b:
        raise HTTPException(400, "Choose one run as A and another as B, and then compare them.")
    first, second = _loaded(database, a), _loaded(database, b)
    pairs = {name: paired(first, second, name) for name in second.metrics if name in first.metrics}
    old, new = ({**each.settings, "model": each.model} for each in (first, second))
    return page(
        request,
        "two_runs.html",
        a=first,
        b=second,
        pairs=pairs,
        result=pairs.get(metric) or next(iter(pairs.values()), None),
        changes=changes_of(dict(first.sections), dict(second.sections)) + setting_changes(old, new),
        reach=html.reach_of(each.effect for each in pairs.values()),
        limits={"flips": 200, "diff": html.MAX_DIFF},
    )


def _loaded(database: Database, id: str) -> Run:
    if not (summary := find_run(database, id)):
        raise HTTPException(404, f'The store has no run "{text.compact(id, 80)}".')
    with _turn:
        _recent[id] = run = _recent.pop(id, None) or run_from(summary, trials_of(database, id))
        if len(_recent) > 3:
            del _recent[next(iter(_recent))]
    return run


def _words(trial: Trial) -> str:
    case = trial.case
    values = (*case.inputs.values(), *case.answers.values(), *case.columns.values(), trial.output)
    own = (case.id, *case.labels, trial.reply, trial.error, *trial.notes.values())
    return "\n".join([*own, *(text.spell(each) for each in values if each is not None)]).casefold()
