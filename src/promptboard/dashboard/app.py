"""The dashboard as a FastAPI application."""

from __future__ import annotations

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from promptboard import reports
from promptboard.dashboard import prompts, runs, traces
from promptboard.dashboard.access import Door
from promptboard.dashboard.locks import Locks
from promptboard.dashboard.pages import problem
from promptboard.errors import PromptboardError, StoreError

_OWN, _SHARED = Path(__file__).parent / "static", Path(reports.__file__).parent / "templates"
_FILES = {
    "style.css": ("text/css", [_SHARED / "page.css", _OWN / "dashboard.css"]),
    "script.js": ("text/javascript", [_OWN / "dashboard.js"]),
    "icon.svg": ("image/svg+xml", [_OWN / "icon.svg"]),
}


def application(store: str | None = None, host: str = "127.0.0.1", token: str | None = None) -> FastAPI:
    """Over ``store``, and the project in the working folder."""
    app = FastAPI(openapi_url=None)
    door = Door(host, token)
    app.state.store, app.state.locks, app.state.form_key = store, Locks(), door.form_key
    app.middleware("http")(door)
    for each in (prompts, runs, traces):
        app.include_router(each.routes)
    app.get("/static/{name}")(_file)
    for kind in (HTTPException, RequestValidationError, PromptboardError):
        app.add_exception_handler(kind, _explained)
    return app


def _file(name: str) -> Response:
    if name not in _FILES:
        raise HTTPException(404)
    kind, paths = _FILES[name]
    return Response(b"".join(path.read_bytes() for path in paths), media_type=kind)


def _explained(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return problem(request, error.status_code, error.detail)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return problem(request, 400, f'"{first["loc"][-1]}" in the address: {first["msg"]}.')
    return problem(request, 503 if isinstance(error, StoreError) else 400, str(error))
