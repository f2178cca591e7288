"""The pages of traces: the list, one trace, and saving it as a case."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse

from promptboard.dashboard import drafts
from promptboard.dashboard.access import Form
from promptboard.dashboard.pages import Store, link, page
from promptboard.errors import UsageError
from promptboard.reports import text
from promptboard.store import browsing
from promptboard.store.database import Database
from promptboard.store.figures import prompt_names
from promptboard.tracing.rows import from_row
from promptboard.tracing.span import Span

PAGE = 50
routes = APIRouter()


@routes.get("/traces")
def all_traces(
    request: Request,
    database: Store,
    prompt: str = "",
    only: str = "",
    q: Annotated[str, Query(max_length=500)] = "",
    before: Annotated[float | None, Query(ge=0, le=1e11)] = None,
    after_id: str = "",
) -> Response:
    if only not in browsing.KINDS:
        raise HTTPException(400, f'"only" is one of {", ".join(filter(None, browsing.KINDS))}.')
    if (q := q.strip()) and browsing.find_trace(database, q):
        return RedirectResponse(link("/trace", id=q), 303)
    start = None if before is None else (before, after_id)
    found = browsing.find_traces(database, prompt, only, q, start, PAGE)
    return page(
        request,
        "traces.html",
        spans=list(map(from_row, found.rows)),
        found=found,
        ratings=browsing.ratings_for(database, [row["id"] for row in found.rows]),
        names=prompt_names(database),
        chosen={"prompt": prompt, "only": only, "q": q},
        first=start is None,
    )


@routes.get("/trace")
def one_trace(request: Request, database: Store, id: str) -> Response:
    return _shown(request, database, id, {}, 200)


@routes.post("/trace")
def save_case(request: Request, database: Store, id: str, form: Form) -> Response:
    span = from_row(_found(database, id))
    try:
        saved = drafts.save(span, form)
    except UsageError as error:
        return _shown(request, database, id, form, 400, refusal=str(error))
    return _shown(request, database, id, form, 200, saved=saved)


def _shown(
    request: Request, database: Database, id: str, form: dict[str, str], status: int, **outcome: Any
) -> Response:
    span = from_row(row := _found(database, id))
    family = list(map(from_row, browsing.family_of(database, row)))
    last_run = next(iter(browsing.runs_of(database, span.prompt, 1)), {})
    return page(
        request,
        "trace.html",
        status,
        span=span,
        tree=list(_tree(family)),
        whole=len(family) < browsing.MAX_NESTED,
        rating=browsing.ratings_for(database, [id]).get(id),
        draft=drafts.draft_of(span),
        file=drafts.usual_file(span.prompt, last_run.get("source", "")),
        form=form,
        **outcome,
    )


def _found(database: Database, id: str) -> dict[str, Any]:
    if not (row := browsing.find_trace(database, id)):
        raise HTTPException(404, f'No trace "{text.compact(id, 80)}": it has expired, or isn\'t written yet.')
    return row


def _tree(family: list[Span]) -> Iterator[tuple[int, Span]]:
    """Each call with its depth, after its caller and in the order of time."""
    waiting, inner = [(0, family[0])], sorted(family[1:], key=lambda each: -each.started)
    while waiting:
        yield (top := waiting.pop())
        waiting += [(top[0] + 1, each) for each in inner if each.parent == top[1].id]
