"""The routes in Flask."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable, Iterator, Mapping
from functools import partial
from typing import Any

from flask import Blueprint, Response, jsonify, request
from werkzeug.exceptions import BadRequest, HTTPException, RequestEntityTooLarge

from promptboard.core.concurrency import invoke, run_sync
from promptboard.core.i18n import tr
from promptboard.errors import FlowError
from promptboard.web.bodies import FORMS, Body, too_large
from promptboard.web.client import ClientRequest
from promptboard.web.openapi import operations
from promptboard.web.service import Service


def routes(
    service: Service,
    user: Callable[[], object] | None,
    context: Callable[[], Mapping[str, Any]] | None,
) -> Blueprint:
    # Flask passes the variables of a prefix such as /<tenant> by name.
    def handle(path: str, method: str, /, **_: object) -> Response:
        user_id, values = user and user(), context and context()
        address = request.script_root + request.path
        scope = service.scopes.read(request.host, address, user_id, values)
        client = ClientRequest(
            address, request.headers, request.cookies, request.is_secure, user_id, values, scope
        )
        step = partial(service.step, path[1:], partial(invoke, _body, service.max_body))
        work: Any = {"get": service.state, "delete": service.end, "post": step}[method]
        answer = run_sync(service.answer(client, work, HTTPException))
        if not (rest := answer.rest):
            return Response(answer.text, answer.status, answer.headers)
        response = Response(_pieces(answer.text, rest), answer.status, answer.headers)
        response.call_on_close(lambda: run_sync(rest.aclose()))
        return response

    def describe(**_: object) -> Response:
        base = request.script_root + request.path.removesuffix("/openapi.json")
        info = {"title": service.flow.name, "version": "1"}
        return jsonify(openapi="3.1.0", info=info, servers=[{"url": base or "/"}], paths=paths)

    blueprint, paths = Blueprint(service.flow.name.replace(".", "_"), __name__), operations(service)
    for path, methods in paths.items():
        for method in methods:
            name = path[1:] if method == "post" else f"{method} state"
            blueprint.add_url_rule(path, name, partial(handle, path, method), methods=[method.upper()])
    blueprint.add_url_rule("/openapi.json", "get openapi", describe)
    return blueprint


def _body(limit: int) -> Body:
    limit = min(limit, request.max_content_length or limit)
    # Werkzeug silently truncates a body of unknown length at the limit, so one more byte is allowed.
    request.max_content_length = request.max_form_memory_size = limit + 1
    try:
        if (request.content_length or 0) > limit:
            raise RequestEntityTooLarge
        if request.mimetype not in FORMS:
            if len(data := request.get_data()) > limit:
                raise RequestEntityTooLarge
            return Body.of_json(request.mimetype, data)
        files = [(name, file.read()) for name, file in request.files.items(multi=True)]
        request.stream.read(1)
        return Body.of_form([*request.form.items(multi=True), *files])
    except RequestEntityTooLarge:
        raise too_large(limit) from None
    except BadRequest as error:
        raise FlowError(tr("The body can't be read: {error}", error=error.description), "BAD_BODY") from None


def _pieces(first: str, rest: AsyncGenerator[str, None]) -> Iterator[str]:
    async def following() -> str:
        return await anext(rest, "")

    yield first
    yield from iter(lambda: run_sync(following()), "")
