"""What all pages share: the store, the templates, links and times."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader

from promptboard.core.i18n import tr, translating, trn
from promptboard.core.paths import project_root
from promptboard.core.stored_messages import translate_data
from promptboard.datasets.readers.table import describe_place
from promptboard.experiments.compare_stored import full_size
from promptboard.monitoring.causes import describe_level
from promptboard.reports import text
from promptboard.reports.formats import PAGE
from promptboard.reports.renderers.html import create_environment
from promptboard.reports.views import changes, compare, effects, gates, prune, run, scores
from promptboard.reports.views.request import LIFETIMES
from promptboard.store.browsing import store_exists
from promptboard.store.database import Database

# The server filters a run's trials, so its view lists none.
DETAIL = replace(PAGE, trials=0)
# The parts of the reports' views that the templates use.
_VIEW_FUNCTIONS = (
    changes.change_label,
    changes.diff_block,
    compare.broken_and_fixed,
    effects.axis_limit,
    effects.effect_cell,
    effects.interval_of,
    gates.verdict_of,
    run.cost_rows,
    run.size_of,
    scores.estimate_cell,
)


def _open_database(request: Request) -> Iterator[Database]:
    """A connection for each request, so that a store may appear or disappear. Reading never creates one."""
    url = request.app.state.store
    with closing(Database(url if store_exists(url) else "sqlite:///:memory:")) as database:
        yield database


OpenDatabase = Annotated[Database, Depends(_open_database)]


def page(request: Request, template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    def here(**changes: Any) -> str:
        return link(request.url.path, **{**request.query_params, **changes})

    # A visitor without the token learns nothing about the project.
    state = request.app.state
    private = {"project": project_root().name, "form_key": state.form_key, "allowed": state.permissions}
    with translating():
        content = (
            _environment()
            .get_template(template)
            .render(context, here=here, **({} if status == 401 else private))
        )
    return HTMLResponse(text.visible(content), status)


def json_reply(data: object, status: int = 200) -> Response:
    """In ASCII, which can hold a reply's lone surrogates."""
    return Response(json.dumps(translate_data(data)), status, media_type="application/json")


def problem(request: Request, status: int, message: str) -> Response:
    """A page's script asks for the bare message."""
    if request.headers.get("accept") == "application/json":
        return json_reply({"message": message}, status)
    return page(request, "problem.html", status, status=status, message=message)


def link(path: str, /, **query: Any) -> str:
    """Names go in the query, where a slash or ".." has no special meaning."""
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, errors='replace')}".removesuffix("?")


def as_datetime(value: float | str) -> datetime:
    return datetime.fromisoformat(value) if isinstance(value, str) else datetime.fromtimestamp(value, UTC)


def default_pair(runs: list[dict[str, Any]]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The two of a list that are first offered for a comparison: no quick try, and of one prompt."""
    own = full_size([each for each in runs if each["name"] == runs[0]["name"]])
    return (own[1], own[0]) if len(own) > 1 else (runs[min(1, len(runs) - 1)], runs[0])


def ago(value: float | str) -> str:
    seconds = time.time() - as_datetime(value).timestamp()
    if seconds >= 86_400:
        return trn("{count:,} day ago", "{count:,} days ago", int(seconds // 86_400))
    if seconds >= 3600:
        return trn("{count} hour ago", "{count} hours ago", int(seconds // 3600))
    if seconds >= 60:
        return trn("{count} minute ago", "{count} minutes ago", int(seconds // 60))
    return tr("just now")


@cache
def _environment() -> Environment:
    # Our base.html and trials.html come first, so a report appears in the dashboard's frame.
    loaders = [PackageLoader("promptboard.dashboard"), PackageLoader("promptboard.reports")]
    environment = create_environment(ChoiceLoader(loaders))
    environment.globals.update(
        {
            each.__name__: each
            for each in (
                *_VIEW_FUNCTIONS,
                default_pair,
                describe_level,
                describe_place,
                link,
                as_datetime,
                ago,
            )
        }
    )
    environment.globals.update(
        DETAIL=DETAIL,
        VERDICTS=gates.WORDS,
        COMPARISON_VERDICTS=compare.VERDICTS,
        SECTION_STATUSES=prune.SECTION_STATUSES,
        LIFETIMES=LIFETIMES,
        MAX_SECTION=run.MAX_SECTION,
    )
    environment.filters["commas"] = "{:,.0f}".format
    return environment
