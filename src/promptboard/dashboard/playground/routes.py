"""The playground's page, and the requests of its script."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from pydantic import ValidationError

from promptboard.core.foreign_messages import describe_fault
from promptboard.core.i18n import tr, with_label
from promptboard.core.jsondata import digest
from promptboard.core.paths import project_root
from promptboard.dashboard import commands
from promptboard.dashboard.access import Form, check_allowed
from promptboard.dashboard.cases.file import path_in_project
from promptboard.dashboard.cases.from_trace import create_draft
from promptboard.dashboard.cases.types import StoredTypes
from promptboard.dashboard.pages import OpenDatabase, json_reply, page
from promptboard.dashboard.playground.jobs import SPENDING, Busy, WorkerJob
from promptboard.dashboard.playground.protocol import ActionName, BrowserDraft, WorkOrder
from promptboard.dashboard.project import KnownSuite, known_suites, suite_of_run
from promptboard.dashboard.runs import load_run
from promptboard.dashboard.traces import load_trace
from promptboard.datasets.readers import SUFFIXES
from promptboard.errors import UsageError
from promptboard.evals.log import read_summaries
from promptboard.lockfile.suite_spec import SuiteSpec, on_file
from promptboard.reports import text
from promptboard.tracing.span import CAPTURED

# A request for events waits this long for one. Proxies buffer a stream, and close one that is idle.
WAIT_SECONDS = 3

routes = APIRouter()


@dataclass(frozen=True)
class _Start:
    """The prompt, and the case or the trace from which the playground was opened."""

    name: str
    suites: list[KnownSuite]
    case: str = ""
    inputs: dict[str, str] = field(default_factory=dict)
    answer: str = ""
    notes: list[str] = field(default_factory=list)
    tool_calls: list[tuple[str, Any, str]] = field(default_factory=list)


def _start(
    database: OpenDatabase, name: str, target: str = "", run: str = "", case: str = "", trace: str = ""
) -> _Start:
    """``target`` only chooses among the places where the project has this prompt."""
    stored = load_run(database, run).run if run else None
    own = suite_of_run(stored.origin) if stored and stored.name == name else None
    suites = known_suites(database, name)
    if own and not any(each.is_locked and commands.is_file_of(each, own.spec.cases or "") for each in suites):
        suites = [own]
    start = _Start(name, [each for each in suites if target in ("", each.spec.target)])
    if stored and (trial := next((e for e in stored.worst_first() if e.case.hash == case), None)):
        inputs = {key: text.stringify(each) for key, each in trial.case.inputs.items() if each is not None}
        return replace(start, case=case, inputs=inputs, answer=trial.error or text.stringify(trial.answer))
    if not trace:
        return start
    span = load_trace(database, trace)
    draft = None if span.version == CAPTURED else create_draft(span, StoredTypes([]))
    fields = draft.inputs if draft else []
    return replace(
        start,
        inputs={each.name: "" if each.problem and each.text[:1] == "<" else each.text for each in fields},
        answer=span.error_message or text.stringify(span.error or span.output or ""),
        notes=[with_label(f'"{each.name}"', each.problem) for each in fields if each.problem],
        tool_calls=[(e.name, e.arguments, e.result) for e in span.steps if e.kind == "tool" and e.result],
    )


StartPoint = Annotated[_Start, Depends(_start)]


@routes.get("/playground")
def playground(request: Request, database: OpenDatabase, start: StartPoint) -> Response:
    suite = start.suites[0] if len(start.suites) == 1 else None
    models = {each["model"] for each in read_summaries(database, None, 50) if ", " not in each["model"]}
    return page(
        request,
        "playground.html",
        200 if start.suites else 404,
        start=start,
        suite=suite,
        draft_key=digest([str(project_root()), start.name, suite and suite.spec.target.rpartition("/")[2]]),
        models=sorted(models - {""}),
        calls_left=request.app.state.jobs.calls_left,
        command=commands.eval_command(suite) if suite and (suite.spec.cases or suite.is_tested) else "",
    )


@routes.post("/playground/jobs")
def start_job(request: Request, start: StartPoint, form: Form, action: ActionName) -> Response:
    state = request.app.state
    if action in (*SPENDING, "estimate", "apply"):
        check_allowed(request, "write" if action == "apply" else "run")
    if len(start.suites) != 1:
        raise HTTPException(
            404, tr('The project has no single prompt "{name}".', name=text.compact(start.name, 80))
        )
    try:
        draft = BrowserDraft.model_validate_json(form.get("draft", "{}"))
    except ValidationError as error:
        raise UsageError(
            tr("The draft can't be read: {reason}.", reason=describe_fault(error.errors()[0]))
        ) from None
    suite = start.suites[0]
    order = WorkOrder(
        action=action,
        name=start.name,
        draft=draft,
        suite=_with_cases(suite, draft.cases_file.strip()),
        tested_model=suite.model,
        is_locked=suite.is_locked,
        store=state.store,
        may_run=state.permissions.run,
        max_calls=0,
        tool_calls=start.tool_calls,
    )
    try:
        return json_reply({"id": state.jobs.start(order).id})
    except Busy as error:
        message = tr("The playground is busy with another request. Wait for it, or cancel it.")
        return json_reply({"message": message, "job": error.job}, 409)


@routes.get("/playground/jobs/{id}")
def job_events(request: Request, id: str, after: Annotated[int, Query(ge=0)] = 0) -> Response:
    events = _job(request, id).events_after(after, WAIT_SECONDS)
    return json_reply({"events": events, "calls_left": request.app.state.jobs.calls_left})


@routes.post("/playground/jobs/{id}/cancel")
def cancel_job(request: Request, id: str, form: Form) -> Response:
    _job(request, id).cancel()
    return json_reply({})


def _with_cases(suite: KnownSuite, file: str) -> SuiteSpec:
    if not file or commands.is_file_of(suite, file):
        return suite.spec
    path_in_project(file, SUFFIXES)
    return on_file(suite.spec, file)


def _job(request: Request, id: str) -> WorkerJob:
    job: WorkerJob | None = request.app.state.jobs.find(id)
    if not job:
        raise HTTPException(404, tr("The dashboard was started again, so that work has ended."))
    return job
