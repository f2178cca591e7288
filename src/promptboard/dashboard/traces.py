"""The pages of traces: the list, a conversation, one trace, and saving it as a case."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse

from promptboard.core.i18n import clause_list, comma_list, error_message, marked, tr
from promptboard.core.tokens import estimate_tokens
from promptboard.dashboard import commands
from promptboard.dashboard.access import Form, check_allowed
from promptboard.dashboard.cases import from_trace
from promptboard.dashboard.cases.append import APPENDABLE
from promptboard.dashboard.cases.file import path_in_project
from promptboard.dashboard.cases.types import StoredTypes
from promptboard.dashboard.pages import OpenDatabase, link, page
from promptboard.dashboard.project import last_file, suites_in_source, tested_suite
from promptboard.errors import UsageError
from promptboard.reports import text
from promptboard.reports.blocks import Cell, TableBlock
from promptboard.store import browsing
from promptboard.store.database import Database
from promptboard.store.figures import prompt_names
from promptboard.store.search import KINDS, TraceFilter, find_traces
from promptboard.store.traces import delete_labelled
from promptboard.tracing.rows import from_row, read_spans
from promptboard.tracing.span import CAPTURED, Span
from promptboard.tracing.timeline import TIMEOUT

PAGE_SIZE = 50
MAX_TURNS = 200

routes = APIRouter()
Words = Annotated[str, Query(max_length=500)]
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
    q: Words = "",
    session: Words = "",
    user: Words = "",
    tag: Words = "",
    before: Annotated[float | None, Query(ge=0, le=1e11)] = None,
    after_id: str = "",
    deleted: int | None = None,
) -> Response:
    if only not in KINDS:
        raise HTTPException(400, tr('"only" is one of {kinds}.', kinds=comma_list(filter(None, KINDS))))
    if (q := q.strip()) and browsing.find_trace(database, q):
        return RedirectResponse(link("/trace", id=q), 303)
    start = None if before is None else (before, after_id)
    found = find_traces(database, TraceFilter(prompt, only, q, session, user, tag), start, PAGE_SIZE)
    return page(
        request,
        "traces.html",
        spans=list(map(from_row, found.rows)),
        found=found,
        ratings=browsing.ratings_for(database, [row["id"] for row in found.rows]),
        names=prompt_names(database),
        chosen={"prompt": prompt, "only": only, "q": q, "session": session, "user": user, "tag": tag},
        kinds=_KINDS,
        first=start is None,
        deleted=deleted,
    )


@routes.post("/traces/delete")
def delete_traces(request: Request, database: OpenDatabase, user: str, form: Form) -> Response:
    check_allowed(request, "write")
    if not user or "confirm" not in form:
        raise HTTPException(400, tr("Name the user, and confirm that their traces are to be deleted."))
    return RedirectResponse(link("/traces", user=user, deleted=delete_labelled(database, user)), 303)


@routes.get("/conversation")
def conversation(request: Request, database: OpenDatabase, session: Words, user: Words = "") -> Response:
    found = find_traces(database, TraceFilter(session=session, user=user), None, MAX_TURNS)
    if not session or not found.rows:
        raise HTTPException(404, tr('No trace has the session "{id}".', id=text.compact(session, 80)))
    ids = {row["id"] for row in found.rows}
    return page(
        request,
        "conversation.html",
        spans=[from_row(row) for row in reversed(found.rows) if row["parent"] not in ids],
        ratings=browsing.ratings_for(database, ids),
        session=session,
        is_whole=found.older is None,
    )


@routes.get("/trace")
def one_trace(
    request: Request, database: OpenDatabase, id: str, saved: str = "", place: str = ""
) -> Response:
    """``saved`` is the file to which it was just saved."""
    span = load_trace(database, id)
    if not saved or not path_in_project(saved, APPENDABLE).is_file():
        return _trace_page(request, database, span, {}, 200)
    suite = tested_suite(database, span.prompt)
    outcome = {
        "file": saved,
        "place": place,
        "command": commands.eval_file_command(span.prompt, suite, saved),
        "locked": suite and suite.is_locked and commands.is_file_of(suite, saved),
    }
    return _trace_page(request, database, span, {}, 200, saved=outcome)


@routes.post("/trace")
def save_case(request: Request, database: OpenDatabase, id: str, form: Form) -> Response:
    span = load_trace(database, id)
    types = StoredTypes.of(database, span.prompt, span.fingerprint)
    try:
        if not (draft := _case_draft(span, types)):
            raise UsageError(tr("This trace has no text, so there is nothing to save."))
        place = from_trace.save(span, draft, form, types, tested_suite(database, span.prompt))
    except UsageError as error:
        return _trace_page(request, database, span, form, 400, error=error_message(error))
    return RedirectResponse(link("/trace", id=id, saved=form["file"].strip(), place=place) + "#save", 303)


def load_trace(database: Database, id: str) -> Span:
    if not (row := browsing.find_trace(database, id)):
        raise HTTPException(
            404, tr('No trace "{id}": it has expired, or is not written yet.', id=text.compact(id, 80))
        )
    return read_spans(database, [row])[0]


def _case_draft(span: Span, types: StoredTypes) -> from_trace.CaseDraft | None:
    senders = suites_in_source(span.prompt) if span.version == CAPTURED and span.inputs else []
    return from_trace.create_draft(span, types, senders[0].parameters if len(senders) == 1 else ())


def _trace_page(
    request: Request, database: Database, span: Span, form: dict[str, str], status: int, **outcome: Any
) -> Response:
    family = list(map(from_row, browsing.family_of(database, span.id)))
    suite = tested_suite(database, span.prompt)
    draft = _case_draft(span, StoredTypes.of(database, span.prompt, span.fingerprint))
    file = form.get("file", from_trace.default_file(span.prompt, suite, last_file(database, span.prompt)))
    has_one_answer = (
        draft and draft.answers[0].name == "expected" and not isinstance(span.output, dict | list)
    )
    return page(
        request,
        "trace.html",
        status,
        span=span,
        figures=_figures(span),
        tree=list(_tree(family)),
        whole=len(family) < browsing.MAX_NESTED,
        rating=browsing.ratings_for(database, [span.id]).get(span.id),
        estimate_tokens=estimate_tokens,
        draft=draft,
        columns=from_trace.columns_for(draft, file, suite) if draft and has_one_answer else [],
        COLUMNS=from_trace.COLUMNS,
        file=file,
        form=form,
        **outcome,
    )


def _figures(span: Span) -> TableBlock:
    attempts = [tr("retries: {count}", count=span.retries)]
    # The last reply that was rejected led to no other request, and only the steps tell which did.
    if span.steps or not span.reasks:
        attempts.append(tr("asked again: {count}", count=sum(each.kind == "reask" for each in span.steps)))
    if span.reasks:
        attempts.append(tr("replies rejected: {count}", count=span.reasks))
    usage, cost = span.usage, Cell(text.money(span.cost))
    if any(each.error == TIMEOUT and each.kind != "tool" for each in span.steps):
        cost = Cell(text.money(span.cost or None), note=tr("a request that timed out may be billed too"))
    tokens = tr("{input:,} in, {output:,} out", input=usage.input_tokens, output=usage.output_tokens)
    cached = tr("{count:,} cached by the provider", count=usage.cached_tokens)
    return TableBlock(
        [
            (tr("Latency"), Cell(text.duration(span.latency), note=clause_list(attempts))),
            (tr("Tokens"), Cell(tokens, note=cached)),
            (tr("Cost"), cost),
        ]
    )


def _tree(family: list[Span]) -> Iterator[tuple[int, Span]]:
    """Each call with its depth, after its caller and in the order of time."""
    stack, nested = [(0, each) for each in family[:1]], sorted(family[1:], key=lambda each: -each.started)
    while stack:
        yield (top := stack.pop())
        stack += [(top[0] + 1, each) for each in nested if each.parent == top[1].id]
