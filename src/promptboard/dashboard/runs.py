"""The pages of runs: the list, one run, and two side by side."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from promptboard.core.i18n import shown_language, tr, translate, translating
from promptboard.dashboard.experiments import listed_results
from promptboard.dashboard.pages import DETAIL, OpenDatabase, page
from promptboard.evals.log import read_run, read_summaries
from promptboard.evals.results import Run, Trial
from promptboard.experiments.compare_stored import RunComparison, compare_runs
from promptboard.experiments.stored_changes import changes_between
from promptboard.reports import text
from promptboard.reports.blocks import Block, split
from promptboard.reports.views import blocks_of
from promptboard.reports.views.transcripts import step_text
from promptboard.reports.views.trials import group_by_outcome, trial_entry
from promptboard.store.database import Database
from promptboard.store.figures import prompt_names

PAGE_SIZE = 50
EXPERIMENTS = 8
routes = APIRouter()
Skip = Annotated[int, Query(ge=0, le=10**9)]


@dataclass
class CachedRun:
    run: Run
    _compared: tuple[str, RunComparison] | None = None
    _blocks: dict[str, list[Block]] = field(default_factory=dict)

    @property
    def blocks(self) -> list[Block]:
        if (language := shown_language()) not in self._blocks:
            self._blocks[language] = blocks_of(self.run, DETAIL)
        return self._blocks[language]

    @cached_property
    def by_outcome(self) -> dict[str, list[Trial]]:
        return group_by_outcome(self.run)

    def against(self, before: Run) -> RunComparison:
        """The last one is kept, for the pages of its other metrics."""
        if not (compared := self._compared) or compared[0] != before.id:
            compared = self._compared = before.id, compare_runs(before, self.run)
        return compared[1]


# A stored run never changes, so the last few are cached while somebody filters them.
_cache: dict[str, CachedRun] = {}
_cache_lock = threading.Lock()


@routes.get("/runs")
def all_runs(request: Request, database: OpenDatabase, prompt: str = "", skip: Skip = 0) -> Response:
    runs = read_summaries(database, prompt, PAGE_SIZE + 1, skip)
    shown = {"runs": runs[:PAGE_SIZE], "more": len(runs) > PAGE_SIZE, "skip": skip, "size": PAGE_SIZE}
    shown["results"] = [] if skip else listed_results(database, prompt, EXPERIMENTS)
    return page(request, "runs.html", prompt=prompt, names=prompt_names(database), **shown)


@routes.get("/runs/{id}")
def one_run(
    request: Request,
    database: OpenDatabase,
    id: str,
    q: str = "",
    outcome: str = "",
    tag: str = "",
    skip: Skip = 0,
) -> Response:
    cached, query = load_run(database, id), q.strip().casefold()
    run, (title, verdicts, body) = cached.run, split(cached.blocks)
    matches = [
        (trial, name)
        for name, trials in cached.by_outcome.items()
        if outcome in ("", name)
        for trial in trials
        if (not tag or tag in trial.case.labels) and (not query or query in _search_text(trial))
    ]
    with translating():
        entries = [
            (trial_entry(trial, name, run.repeat > 1), trial.case.hash)
            for trial, name in matches[skip : skip + PAGE_SIZE]
        ]
    return page(
        request,
        "stored_run.html",
        run=run,
        title=title,
        verdicts=verdicts,
        body=body,
        entries=entries,
        matches=len(matches),
        chosen={"q": q, "outcome": outcome, "tag": tag},
        skip=skip,
        size=PAGE_SIZE,
        others=[each for each in read_summaries(database, run.name, 20) if each["id"] != id],
    )


@routes.get("/compare")
def two_runs(
    request: Request, database: OpenDatabase, a: str = "", b: str = "", metric: str = ""
) -> Response:
    if not a or not b:
        raise HTTPException(400, tr("Choose one run as A and another as B, and then compare them."))
    first, cached = load_run(database, a).run, load_run(database, b)
    second, comparison = cached.run, cached.against(first)
    return page(
        request,
        "two_runs.html",
        a=first,
        b=second,
        comparison=comparison,
        result=comparison.metrics.get(metric) or comparison.metrics.get(comparison.metric or ""),
        changes=changes_between(first, second),
    )


def load_run(database: Database, id: str) -> CachedRun:
    with _cache_lock:
        if not (cached := _cache.pop(id, None)):
            if not (run := read_run(database, id)):
                raise HTTPException(404, tr('The store has no run "{id}".', id=text.compact(id, 80)))
            cached = CachedRun(run)
        _cache[id] = cached
        if len(_cache) > 3:
            del _cache[next(iter(_cache))]
    return cached


def _search_text(trial: Trial) -> str:
    case = trial.case
    values = (*case.inputs.values(), *case.answers.values(), *case.columns.values(), trial.output)
    texts = (case.id, *case.labels, trial.reply, *map(translate, (trial.error, *trial.notes.values())))
    texts += tuple(map(step_text, trial.steps)) + tuple(map(_search_text, trial.turns))
    return "\n".join([*texts, *(text.stringify(each) for each in values if each is not None)]).casefold()
