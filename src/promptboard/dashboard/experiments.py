"""The pages of comparisons, blames, matrices, prunings and optimisations."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from promptboard.core.i18n import marked, tr
from promptboard.dashboard.pages import DETAIL, OpenDatabase, link, page
from promptboard.experiments.log import read_any_results, read_matrix
from promptboard.experiments.matrix_results import Matrix
from promptboard.experiments.results import ExperimentResult
from promptboard.reports import text
from promptboard.reports.blocks import TitleBlock, VerdictBlock, split
from promptboard.reports.formats import SUMMARY
from promptboard.reports.views import blocks_of
from promptboard.store.database import Database

PAGE_SIZE = 20

routes = APIRouter()
Time = Annotated[float, Query(ge=0, le=1e11)]
_KINDS = {
    "compare": marked("Comparison"),
    "blame": marked("Blame"),
    "matrix": marked("Matrix"),
    "prune": marked("Pruning"),
    "optimize": marked("Optimisation"),
}


@dataclass(frozen=True)
class ListedResult:
    """Its title and its verdict are those that its command showed."""

    kind: str
    title: TitleBlock
    verdict: VerdictBlock
    created: float
    address: str


def listed_results(
    database: Database, prompt: str, limit: int, until: float = math.inf
) -> list[ListedResult]:
    listed = []
    for each in read_any_results(database, prompt or None, limit, until):
        result = each.result
        title, verdicts, _ = split(blocks_of(result, SUMMARY))
        address = link("/experiment", prompt=result.name, at=each.created)
        if isinstance(result, Matrix):
            address = f"/matrices/{result.id}"
        listed.append(ListedResult(tr(_KINDS[title.command]), title, verdicts[0], each.created, address))
    return listed


@routes.get("/experiments")
def all_experiments(
    request: Request, database: OpenDatabase, prompt: str = "", until: Time = 1e11
) -> Response:
    results = listed_results(database, prompt, PAGE_SIZE + 1, until)
    return page(
        request, "experiments.html", results=results[:PAGE_SIZE], older=results[PAGE_SIZE:], prompt=prompt
    )


@routes.get("/experiment")
def one_experiment(request: Request, database: OpenDatabase, prompt: str, at: Time) -> Response:
    if not (found := [each for each in read_any_results(database, prompt, 1, at) if each.created == at]):
        raise HTTPException(404, tr("The store has no such experiment."))
    return _result_page(request, found[0].result, at)


@routes.get("/matrices/{id}")
def one_matrix(request: Request, database: OpenDatabase, id: str) -> Response:
    if not (result := read_matrix(database, id)):
        raise HTTPException(404, tr('The store has no matrix "{id}".', id=text.compact(id, 80)))
    return _result_page(request, result, result.started.timestamp())


def _result_page(request: Request, result: ExperimentResult, created: float) -> Response:
    title, verdicts, body = split(blocks_of(result, DETAIL))
    return page(request, "stored_result.html", title=title, verdicts=verdicts, body=body, created=created)
