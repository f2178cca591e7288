"""The pages of traces: the list, one trace, and saving it as a case."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse

from promptboard.core.i18n import marked, tr
from promptboard.dashboard import drafts
from promptboard.dashboard.access import Form
from promptboard.dashboard.pages import OpenDatabase, link, page
from promptboard.errors import UsageError
from promptboard.evals.log import read_summaries
from promptboard.reports import text
from promptboard.reports.blocks import Cell, TableBlock
from promptboard.store import browsing
from promptboard.store.database import Database
from promptboard.store.figures import prompt_names
from promptboard.tracing.rows import from_row
from promptboard.tracing.span import Span

PAGE_SIZE = 50
routes = APIRouter()
_KINDS = {
    "errors": marked("Errors"),
    "degraded": marked("Degraded"),
    "rated": marked("With feedback"),
    "disliked": marked("Disliked"),
}


@routes.get("/traces")
def all_traces(
    request: Request,
    database: OpenDatabase,
    prompt: str = "",
    only: str = "",
    q: Annotated[str, Query(max_length=500)] = "",
    before: Annotated[float | None, Query(ge=0, le=1e11)] = None,
    after_id: str = "",
) -> Response:
    if only not in browsing.KINDS:
        raise HTTPException(
            400, tr('"only" is one of {kinds}.', kinds=", ".join(filter(None, browsing.KINDS)))
        )
    if (q := q.strip()) and browsing.find_trace(database, q):
        return RedirectResponse(link("/trace", id=q), 303)
    start = None if before is None else (before, after_id)
    found = browsing.find_traces(database, prompt, only, q, start, PAGE_SIZE)
    return page(
        request,
        "traces.html",
        spans=list(map(from_row, found.rows)),
        found=found,
        ratings=browsing.ratings_for(database, [row["id"] for row in found.rows]),
        names=prompt_names(database),
        chosen={"prompt": prompt, "only": only, "q": q},
        kinds=_KINDS,
        first=start is None,
    )


@routes.get("/trace")
def one_trace(request: Request, database: OpenDatabase, id: str) -> Response:
    return _trace_page(request, database, id, {}, 200)


@routes.post("/trace")
def save_case(request: Request, database: OpenDatabase, id: str, form: Form) -> Response:
    span = from_row(_load_trace(database, id))
    try:
        saved = drafts.save(span, form)
    except UsageError as error:
        return _trace_page(request, database, id, form, 400, error=str(error))
    return _trace_page(request, database, id, form, 200, saved=saved)


def _trace_page(
    request: Request, database: Database, id: str, form: dict[str, str], status: int, **outcome: Any
) -> Response:
    span = from_row(row := _load_trace(database, id))
    family = list(map(from_row, browsing.family_of(database, row)))
    last_run = next(iter(read_summaries(database, span.prompt, 1)), {})
    return page(
        request,
        "trace.html",
        status,
        span=span,
        figures=_figures(span),
        tree=list(_tree(family)),
        whole=len(family) < browsing.MAX_NESTED,
        rating=browsing.ratings_for(database, [id]).get(id),
        draft=drafts.create_draft(span),
        file=drafts.default_file(span.prompt, last_run.get("source", "")),
        form=form,
        **outcome,
    )


def _figures(span: Span) -> TableBlock:
    attempts = tr("retries: {retries}, asked again: {reasks}", retries=span.retries, reasks=span.reasks)
    tokens = tr(
        "{input:,} in, {output:,} out", input=span.usage.input_tokens, output=span.usage.output_tokens
    )
    cached = tr("{count:,} cached by the provider", count=span.usage.cached_tokens)
    return TableBlock(
        [
            (tr("Latency"), Cell(text.duration(span.latency), note=attempts)),
            (tr("Tokens"), Cell(tokens, note=cached)),
            (tr("Cost"), text.money(span.cost)),
        ]
    )


def _load_trace(database: Database, id: str) -> dict[str, Any]:
    if not (row := browsing.find_trace(database, id)):
        raise HTTPException(
            404, tr('No trace "{id}": it has expired, or is not written yet.', id=text.compact(id, 80))
        )
    return row


def _tree(family: list[Span]) -> Iterator[tuple[int, Span]]:
    """Each call with its depth, after its caller and in the order of time."""
    stack, nested = [(0, family[0])], sorted(family[1:], key=lambda each: -each.started)
    while stack:
        yield (top := stack.pop())
        stack += [(top[0] + 1, each) for each in nested if each.parent == top[1].id]
