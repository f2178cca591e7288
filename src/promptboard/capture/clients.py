"""The hooks on HTTP clients. httpx, httpx2 and requests are followed; others are only noticed."""

from __future__ import annotations

import importlib
import json
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cache, partial
from io import BytesIO
from types import ModuleType
from typing import Any

from promptboard.capture import tracer
from promptboard.capture.listening import Listener, current_listener, find_listener, has_trials
from promptboard.capture.patches import Method, Patches
from promptboard.capture.places import Place, current_place
from promptboard.capture.tracer import RequestTrace
from promptboard.capture.wire import EMBEDDINGS, WireRequest, WireResponse, is_model_url, parse_request
from promptboard.core.call_limit import has_call_limit, refusal_of_call
from promptboard.core.concurrency import at_loop_depth, invoke, is_background_loop, run_sync
from promptboard.errors import ConfigError
from promptboard.models.providers.transport import is_own_request
from promptboard.tracing.recording import warn_once

# Of a streamed response, a trace reads no more than this.
MAX_TRACED_BYTES = 8_000_000
_BODY_HEADERS = ("content-length", "transfer-encoding")


def patch_clients(patches: Patches) -> None:
    for name in ("httpx", "httpx2"):
        if httpx := _installed(name):
            patches.add(httpx.Client, "send", partial(_httpx_send, httpx))
            patches.add(httpx.AsyncClient, "send", partial(_httpx_async_send, httpx))
    if requests := _installed("requests"):
        patches.add(requests.Session, "send", partial(_requests_send, requests))


def patch_other_clients(patches: Patches) -> None:
    import http.client

    patches.add(http.client.HTTPConnection, "putrequest", _noticing)
    if aiohttp := _installed("aiohttp"):
        patches.add(aiohttp.ClientSession, "_request", _noticing)


@cache
def _installed(name: str) -> ModuleType | None:
    """The application may import it later, inside a function."""
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


def _noticing(original: Method) -> Method:
    def request(client: Any, method: str, url: Any, *args: Any, **kwargs: Any) -> Any:
        if method.upper() == "POST" and not is_own_request.get():
            _notice(str(url))
        return original(client, method, url, *args, **kwargs)

    return request


def _notice(url: str) -> None:
    if has_trials() and is_model_url(url) and (listener := find_listener()):
        listener.unreadable(url)


def _route(request: Any, content: Callable[[], Any]) -> tuple[WireRequest, Place, Listener | None] | None:
    """None for a request that goes its way untouched. One with no listener is traced."""
    route = _find_route(request, content)
    # A listener's meter counts its own requests.
    is_unmetered = has_call_limit() and not (route and route[2]) and not is_own_request.get()
    if (
        is_unmetered
        and request.method == "POST"
        and is_model_url(str(request.url))
        and (reason := refusal_of_call())
    ):
        raise ConfigError(reason)
    return route


def _find_route(
    request: Any, content: Callable[[], Any]
) -> tuple[WireRequest, Place, Listener | None] | None:
    is_traced = tracer.is_on()
    if request.method != "POST" or not (has_trials() or is_traced):
        return None
    try:
        wire = parse_request(url := str(request.url), request.headers, content)
        place = current_place(wire.opening_text) if wire else ()
    except Exception as error:
        warn_once(error)
        return None
    if wire is None:
        _notice(url)
        return None
    if has_trials() and (listener := find_listener(is_prompt=wire.protocol != EMBEDDINGS)):
        return (wire, place, listener) if listener.takes(wire) else None
    return (wire, place, None) if is_traced and wire.protocol != EMBEDDINGS else None


@contextmanager
def _sending(trace: RequestTrace | None = None) -> Iterator[None]:
    """One client may send through another, which must not report the request again."""
    token = is_own_request.set(True)
    try:
        yield
    except BaseException as error:
        if trace:
            trace.end(lambda: None, error)
        raise
    finally:
        is_own_request.reset(token)


def _blocking_answer(
    listener: Listener, wire: WireRequest, place: Place, forward: Callable[[WireRequest], WireResponse]
) -> WireResponse:
    # A thread that began before the trial may be one that the trial's loop is waiting for.
    with at_loop_depth(0 if current_listener.get() is listener else 1):
        return run_sync(listener.answer(wire, place, partial(invoke, forward)))


def _whole(response: Any) -> WireResponse:
    return WireResponse(response.status_code, response.content, response.headers)


def _content(wire: WireRequest) -> bytes:
    return json.dumps(wire.body, ensure_ascii=False).encode(errors="replace")


def _for_caller(response: WireResponse) -> Mapping[str, str]:
    return {"content-type": response.headers.get("content-type", "application/json")}


def _httpx_request(httpx: Any, request: Any, seen: WireRequest, wire: WireRequest) -> Any:
    if wire is seen:
        return request
    headers = [pair for pair in request.headers.multi_items() if pair[0] not in _BODY_HEADERS]
    return httpx.Request(
        "POST", request.url, headers=headers, content=_content(wire), extensions=request.extensions
    )


def _httpx_response(httpx: Any, request: Any, answer: WireResponse) -> Any:
    stream = httpx.ByteStream(answer.body)
    response = httpx.Response(answer.status, headers=_for_caller(answer), stream=stream, request=request)
    response.elapsed = timedelta()
    return response


def _httpx_send(httpx: Any, original: Method) -> Method:
    def send(client: Any, request: Any, *, stream: bool = False, **options: Any) -> Any:
        if (route := _route(request, lambda: request.content)) is None:
            return original(client, request, stream=stream, **options)
        seen, place, listener = route
        if listener is None:
            with _sending(trace := RequestTrace(seen, place)):
                response = original(client, request, stream=stream, **options)
            return _traced(httpx, response, trace)

        def forward(wire: WireRequest) -> WireResponse:
            with _sending():
                return _whole(original(client, _httpx_request(httpx, request, seen, wire), **options))

        answer = _blocking_answer(listener, seen, place, forward)
        response = _httpx_response(httpx, request, answer)
        if not stream:
            response.read()
        return response

    return send


def _httpx_async_send(httpx: Any, original: Method) -> Method:
    async def send(client: Any, request: Any, *, stream: bool = False, **options: Any) -> Any:
        if (route := _route(request, lambda: request.content)) is None:
            return await original(client, request, stream=stream, **options)
        seen, place, listener = route
        if listener is None:
            with _sending(trace := RequestTrace(seen, place)):
                response = await original(client, request, stream=stream, **options)
            return _traced(httpx, response, trace)

        async def forward(wire: WireRequest) -> WireResponse:
            outgoing = _httpx_request(httpx, request, seen, wire)
            if not is_background_loop():
                # A blocking function starts a loop for each trial, and a connection can't move between loops.
                outgoing.headers["connection"] = "close"
            with _sending():
                return _whole(await original(client, outgoing, **options))

        response = _httpx_response(httpx, request, await listener.answer(seen, place, forward))
        if not stream:
            await response.aread()
        return response

    return send


def _traced(httpx: Any, response: Any, trace: RequestTrace) -> Any:
    if response.is_closed:
        trace.end(partial(_whole, response))
        return response
    try:
        response.stream = _traced_stream(httpx)(response, trace)
    except Exception as error:
        warn_once(error)
    return response


@cache
def _traced_stream(httpx: Any) -> Any:
    """httpx takes only a subclass of its own streams."""

    class _TracedStream(httpx.SyncByteStream, httpx.AsyncByteStream):  # type: ignore[misc]
        def __init__(self, response: Any, trace: RequestTrace) -> None:
            self._inner, self._trace, self._data = response.stream, trace, bytearray()
            self._status, self._headers = response.status_code, response.headers

        def __getattr__(self, name: str) -> Any:
            return getattr(self._inner, name)

        def __iter__(self) -> Iterator[bytes]:
            try:
                for chunk in self._inner:
                    yield self._kept(chunk)
            except Exception as error:
                self._trace.end(self._read, error)
                raise

        async def __aiter__(self) -> AsyncIterator[bytes]:
            try:
                async for chunk in self._inner:
                    yield self._kept(chunk)
            except Exception as error:
                self._trace.end(self._read, error)
                raise

        def close(self) -> None:
            self._trace.end(self._read)
            self._inner.close()

        async def aclose(self) -> None:
            self._trace.end(self._read)
            await self._inner.aclose()

        def _kept(self, chunk: bytes) -> bytes:
            if len(self._data) <= MAX_TRACED_BYTES:
                self._data += chunk
            return chunk

        def _read(self) -> WireResponse | None:
            with suppress(httpx.DecodingError):  # A compressed stream that was left halfway.
                return _whole(httpx.Response(self._status, headers=self._headers, content=bytes(self._data)))
            return None

    return _TracedStream


def _requests_send(requests: Any, original: Method) -> Method:
    def send(session: Any, request: Any, **options: Any) -> Any:
        if (route := _route(request, lambda: request.body)) is None:
            return original(session, request, **options)
        seen, place, listener = route
        if listener is None:
            with _sending(trace := RequestTrace(seen, place)):
                response = original(session, request, **options)
            if options.get("stream"):  # The body is the application's to read.
                trace.end(lambda: None if response.ok else WireResponse(response.status_code, b""))
            else:
                trace.end(partial(_whole, response))
            return response

        def forward(wire: WireRequest) -> WireResponse:
            prepared = request.copy()
            if wire is not seen:
                prepared.body = _content(wire)
                prepared.prepare_content_length(prepared.body)
            with _sending():
                return _whole(original(session, prepared, **options))

        answer = _blocking_answer(listener, seen, place, forward)
        response = requests.Response()
        response.status_code, response.raw, response.encoding = answer.status, BytesIO(answer.body), "utf-8"
        response.url, response.request = request.url, request
        response.headers.update(_for_caller(answer))
        return response

    return send
