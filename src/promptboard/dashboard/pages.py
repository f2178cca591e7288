"""What all pages share: the store, the templates, links and times."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader

from promptboard.reports import html, text
from promptboard.store.browsing import store_exists
from promptboard.store.database import Database


def _opened(request: Request) -> Iterator[Database]:
    """A connection for each request, so that a store may come and go. Looking never creates one."""
    url = request.app.state.store
    with closing(Database(url if store_exists(url) else "sqlite:///:memory:")) as database:
        yield database


Store = Annotated[Database, Depends(_opened)]


def page(request: Request, template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    def here(**changes: Any) -> str:
        return link(request.url.path, **{**request.query_params, **changes})

    # A visitor without the token learns nothing of the project.
    own = {} if status == 401 else {"project": Path.cwd().name, "form_key": request.app.state.form_key}
    made = _environment().get_template(template).render(context, here=here, **own)
    return HTMLResponse(text.visible(made), status)


def problem(request: Request, status: int, message: str) -> HTMLResponse:
    return page(request, "problem.html", status, status=status, message=message)


def link(path: str, /, **query: Any) -> str:
    """Names travel in the query, where a slash or ".." means nothing."""
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, errors='replace')}".removesuffix("?")


def moment(value: float | str) -> datetime:
    return datetime.fromisoformat(value) if isinstance(value, str) else datetime.fromtimestamp(value, UTC)


def ago(value: float | str) -> str:
    seconds = time.time() - moment(value).timestamp()
    for size, unit in ((86_400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= size:
            return f"{text.plural(int(seconds // size), unit)} ago"
    return "just now"


@cache
def _environment() -> Environment:
    # Our base.html comes first, so the report's pages appear in the dashboard's frame.
    loaders = [PackageLoader("promptboard.dashboard"), PackageLoader("promptboard.reports")]
    environment = html.environment_of(ChoiceLoader(loaders))
    environment.globals.update(link=link, moment=moment, ago=ago)
    environment.filters["commas"] = "{:,.0f}".format
    return environment
