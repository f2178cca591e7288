"""Trace the requests that an application sends in production. Nothing here may fail or change one."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from promptboard.capture.places import Place, function_of
from promptboard.capture.responses import events_of, reader_for
from promptboard.capture.sent import SYSTEM_ROLES, texts_of
from promptboard.capture.translate import to_request
from promptboard.capture.wire import WireRequest, WireResponse, without_secrets
from promptboard.core.i18n import error_message
from promptboard.core.jsondata import digest
from promptboard.core.messages import Message, Reply
from promptboard.errors import ProviderError, RefusalError, TruncatedError
from promptboard.models.profiles import TOKEN_LIMITS
from promptboard.models.providers.transport import is_own_request
from promptboard.runtime.scope import current_scope
from promptboard.runtime.traced import request_with
from promptboard.tracing import switch
from promptboard.tracing.labels import current_labels, labelled
from promptboard.tracing.recording import SETTINGS, record_finished, warn_once
from promptboard.tracing.span import CAPTURED, Span, SpanRequest

# A stream's usage and its reason for ending are in its first event and in its last few.
_LAST_EVENTS = 3
_ERRORS = {"refusal": RefusalError.code, "length": TruncatedError.code}

switched_on = threading.Event()


def is_on() -> bool:
    return switched_on.is_set() and not is_own_request.get() and not current_scope().harness


class RequestTrace:
    def __init__(self, wire: WireRequest, place: Place) -> None:
        self._wire, self._place, self._has_ended = wire, place, False
        self._started, self._clock = time.time(), time.monotonic()
        # A stream may end after the block that began it.
        self._labels = current_labels()

    def end(self, read: Callable[[], WireResponse | None], error: BaseException | None = None) -> None:
        if self._has_ended:
            return
        self._has_ended = True
        try:
            if config := switch.current():
                span = self._span(read, error, config.records_text())
                with labelled(self._labels):
                    record_finished(span, partial(_version_record, span.settings))
        except Exception as fault:
            warn_once(fault)

    def _span(self, read: Callable[[], WireResponse | None], error: BaseException | None, text: bool) -> Span:
        wire, place = self._wire, self._place
        named = {"max_tokens" if name in TOKEN_LIMITS else name: each for name, each in wire.body.items()}
        settings = {name: named[name] for name in SETTINGS if named.get(name) is not None}
        span = Span(
            id=os.urandom(16).hex(),
            prompt=function_of(place) or wire.model,
            version=CAPTURED,
            fingerprint=_source_digest(place[0].file if place else ""),
            started=self._started,
            inputs=_inputs(wire) if text else {},
            settings=settings,
            model=wire.model_name,
            latency=time.monotonic() - self._clock,
            cost=None,
        )
        if text:
            span.request = _earlier_messages(wire)
        if wire.headers.get("x-stainless-retry-count", "0") != "0":
            span.retries = 1  # Each attempt is a trace of its own.
        if error:
            span.error = ProviderError.code if isinstance(error, Exception) else type(error).__name__
            span.error_message = type(error).__name__
        elif response := read():
            try:
                reply = _reply(wire, response, text)
            except ProviderError as failure:
                span.error, span.error_message = failure.code, error_message(failure)
            else:
                if reply:
                    span.usage, span.cost, span.error = reply.usage, reply.cost, _ERRORS.get(reply.finish)
                    calls = [f"{call.name}({call.arguments})" for call in reply.tool_calls]
                    span.output = without_secrets(reply.text or "\n".join(calls), wire.secrets)
        return span


def _reply(wire: WireRequest, response: WireResponse, text: bool) -> Reply | None:
    """None if the application stopped reading its stream before the end."""
    reader, events = reader_for(wire), events_of(response.body) if response.status < 300 else None
    if not events:
        return reader.read(response.status, response.headers, response.body)
    if not text:
        ends = events[:1] + events[1:][-_LAST_EVENTS:]
        events = [each for each in ends if b'"content_block' not in each]
    try:
        return reader.read(response.status, response.headers, events)
    except ProviderError:
        if b'"error":{' in events[-1].replace(b" ", b"")[:2000]:
            raise
        return None


def _inputs(wire: WireRequest) -> dict[str, Any]:
    """The last message comes first, since a trace holds only so much text."""
    turns = [(turn.get("role"), "\n".join(texts_of(turn))) for turn in wire.turns]
    inputs = {
        "input": next((text for role, text in reversed(turns) if role == "user"), ""),
        "system": "\n".join(text for role, text in turns if role in SYSTEM_ROLES),
    }
    return {name: without_secrets(text, wire.secrets) for name, text in inputs.items() if text}


def _earlier_messages(wire: WireRequest) -> SpanRequest | None:
    """The application's own history and tool calls. Its inputs hold the rest."""
    if sum(turn.get("role") not in SYSTEM_ROLES for turn in wire.turns) < 2:
        return None
    request, _ = to_request(wire)
    messages = [each for each in request.messages if each.role != "system"]
    turn = messages.pop() if messages and messages[-1].role == "user" else Message("user", "")
    traced = request_with({}, messages, turn, [each.name for each in request.tools])
    traced.history, traced.turn = without_secrets([traced.history, traced.turn], wire.secrets)
    return traced


@lru_cache(maxsize=1024)
def _source_digest(file: str) -> str:
    """One request doesn't show which of its text is the template, so the sending file is the version."""
    with suppress(OSError):
        return digest(Path(file).read_bytes().hex())
    return digest("")


def _version_record(settings: Any) -> dict[str, Any]:
    return {"version": CAPTURED, "sections": [], "settings": settings, "has_fallback": False}
