"""The dashboard as a FastAPI application."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from promptboard import reports
from promptboard.core.foreign_messages import describe_fault
from promptboard.core.i18n import error_message, marked, tr
from promptboard.dashboard import experiments, prompts, review, runs, traces
from promptboard.dashboard.access import AuthMiddleware, Permissions
from promptboard.dashboard.language import LanguageMiddleware
from promptboard.dashboard.locks import LockChecker
from promptboard.dashboard.pages import problem
from promptboard.dashboard.playground import routes as playground
from promptboard.dashboard.playground.jobs import WorkerJobs
from promptboard.errors import PromptboardError, StoreError

_STATIC, _SHARED = Path(__file__).parent / "static", Path(reports.__file__).parent / "templates"
_FILES = {
    "style.css": ("text/css", [_SHARED / "page.css", _STATIC / "dashboard.css", _STATIC / "workbench.css"]),
    "script.js": ("text/javascript", [_STATIC / "dashboard.js", _SHARED / "tables.js"]),
    **{name: ("text/javascript", [_STATIC / name]) for name in ("playground.js", "jobs.js", "review.js")},
    "icon.svg": ("image/svg+xml", [_STATIC / "icon.svg"]),
}
_FRAMEWORK_ERRORS = {"Not Found": marked("Not Found"), "Method Not Allowed": marked("Method Not Allowed")}


def application(
    store: str | None = None,
    host: str = "127.0.0.1",
    token: str | None = None,
    permissions: Permissions | None = None,
) -> FastAPI:
    """The dashboard of ``store`` and of the project in the working folder."""
    app = FastAPI(openapi_url=None, lifespan=_ending_jobs)
    auth = AuthMiddleware(host, token)
    app.state.store, app.state.locks, app.state.form_key = store, LockChecker(), auth.form_key
    app.state.permissions = permissions = permissions or Permissions()
    app.state.jobs, app.state.marks = WorkerJobs(permissions.max_calls), {}
    app.middleware("http")(auth)
    app.add_middleware(LanguageMiddleware)
    for each in (prompts, runs, experiments, traces, playground, review):
        app.include_router(each.routes)
    app.get("/static/{name}")(_static_file)
    for kind in (HTTPException, RequestValidationError, PromptboardError):
        app.add_exception_handler(kind, _error_page)
    return app


@asynccontextmanager
async def _ending_jobs(app: FastAPI) -> AsyncIterator[None]:
    yield
    app.state.jobs.cancel_all()


def _static_file(name: str) -> Response:
    if name not in _FILES:
        raise HTTPException(404)
    kind, paths = _FILES[name]
    return Response(b"".join(path.read_bytes() for path in paths), media_type=kind)


def _error_page(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        own = _FRAMEWORK_ERRORS.get(error.detail)
        return problem(request, error.status_code, tr(own) if own else error.detail)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return problem(
            request,
            400,
            tr('"{name}" in the address: {reason}.', name=first["loc"][-1], reason=describe_fault(first)),
        )
    return problem(request, 503 if isinstance(error, StoreError) else 400, error_message(error))
