"""The routes in FastAPI."""

# Annotations are not postponed here, as FastAPI must see the dependencies in them.

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import StreamingResponse
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

from promptboard import tracing
from promptboard.core.i18n import tr
from promptboard.errors import FlowError
from promptboard.web.bodies import FORMS, Body, too_large
from promptboard.web.client import ClientRequest
from promptboard.web.openapi import operations
from promptboard.web.service import HttpResponse, Service


def routes(
    service: Service, user: Callable[..., Any] | None, context: Callable[..., Any] | None
) -> APIRouter:
    def endpoint(path: str, method: str) -> Callable[..., Awaitable[Response]]:
        async def handle(
            request: Request,
            prepared: Response,
            user_id: Annotated[Any, Depends(user or _nothing)],
            values: Annotated[Any, Depends(context or _nothing)],
        ) -> Response:
            url = request.url
            scope = service.scopes.read(
                request.headers.get("Host", ""), _path(request.scope), user_id, values
            )
            client = ClientRequest(
                url.path, request.headers, request.cookies, url.scheme == "https", user_id, values, scope
            )
            step = partial(service.step, path[1:], partial(_body, request, service.max_body))
            work: Any = {"get": service.state, "delete": service.end, "post": step}[method]
            answer = await service.answer(client, work, HTTPException)
            sent = (
                _EventStreamResponse(answer)
                if answer.rest
                else Response(answer.text, answer.status, answer.headers)
            )
            # FastAPI adds the headers and cookies that dependencies set only to a response that it makes.
            sent.raw_headers += prepared.raw_headers
            return sent

        return handle

    router = APIRouter(tags=[service.flow.name], lifespan=_flushing)
    for path, methods in operations(service).items():
        for method, operation in methods.items():
            router.add_api_route(
                path,
                endpoint(path, method),
                methods=[method.upper()],
                name=path[1:],
                status_code=204 if method == "delete" else 200,
                response_class=Response,
                openapi_extra=operation,
            )
    return router


def _path(scope: Scope) -> str:
    """With the root path, which a server may leave out. The request's URL would end it at an escaped "?"."""
    root: str = scope.get("app_root_path", scope.get("root_path", "")).rstrip("/")
    path: str = scope["path"]
    return path if path.startswith(f"{root}/") else root + path


@asynccontextmanager
async def _flushing(app: object) -> AsyncIterator[None]:
    """Uvicorn ends by raising SIGTERM again, which skips the flush at exit."""
    yield
    await asyncio.to_thread(tracing.flush)


async def _nothing() -> None:
    return None


async def _body(request: Request, limit: int) -> Body:
    declared, seen = request.headers.get("Content-Length", ""), 0
    if declared.isdecimal() and int(declared) > limit:
        raise too_large(limit)
    # Through the request's own stream, which still has the body if a dependency has read it.
    chunks = request.stream()

    async def receive() -> Message:
        nonlocal seen
        chunk = await anext(chunks, b"")
        if (seen := seen + len(chunk)) > limit:
            raise too_large(limit)
        return {"type": "http.request", "body": chunk, "more_body": bool(chunk)}

    media_type = request.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    counted = Request(request.scope, receive)
    try:
        if media_type not in FORMS:
            return Body.of_json(media_type, await counted.body())
        try:
            return await _form_body(counted, limit)
        except RuntimeError:
            # A dependency that checks a CSRF token has parsed the form already, and used up the stream.
            return await _form_body(request, limit)
    except (HTTPException, MultiPartException, ClientDisconnect, ValueError) as error:
        raise FlowError(
            tr("The body can't be read: {error}", error=getattr(error, "detail", error)), "BAD_BODY"
        ) from None


async def _form_body(request: Request, limit: int) -> Body:
    async with request.form(max_part_size=limit) as form:
        fields = form.multi_items()
        return Body.of_form(
            [(key, each if isinstance(each, str) else await each.read()) for key, each in fields]
        )


class _EventStreamResponse(StreamingResponse):
    def __init__(self, answer: HttpResponse) -> None:
        assert answer.rest
        self._first, self._rest = answer.text, answer.rest
        super().__init__(self._pieces(), answer.status, answer.headers)

    async def _pieces(self) -> AsyncIterator[str]:
        yield self._first
        async for piece in self._rest:
            yield piece

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            # Starlette drops the iterator of a client that has left, and doesn't close it.
            await self._rest.aclose()
