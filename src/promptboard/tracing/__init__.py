"""Traces of production calls: switch them on, wait for them, read them."""

from __future__ import annotations

import importlib
import sys
from contextlib import closing
from typing import TYPE_CHECKING, Literal

from promptboard.core.extras import require
from promptboard.core.i18n import tr
from promptboard.errors import ArgumentError, ConfigError
from promptboard.tracing import switch
from promptboard.tracing.labels import Identifier, context, identifier, session_labels
from promptboard.tracing.rows import read_spans
from promptboard.tracing.span import Span, SpanRequest, SpanStep
from promptboard.tracing.writer import Writer, parse_days

if TYPE_CHECKING:
    from opentelemetry.trace import TracerProvider

__all__ = [
    "Span",
    "SpanRequest",
    "SpanStep",
    "context",
    "delete",
    "disable",
    "dropped",
    "enable",
    "flush",
    "recent",
]

_HOOKS = "promptboard.capture.hooks"


def enable(
    store: str | Literal[False] | None = None,
    *,
    text: bool | None = None,
    days: float | None = None,
    otel: bool | TracerProvider = False,
    capture: bool = False,
) -> None:
    """Trace every call in this process.

    ``store`` is a URL, by default ``PROMPTBOARD_STORE`` or else ``.promptboard/store.db``, or False for
    none. ``text`` records inputs, outputs and error messages, and is off unless ``PROMPTBOARD_TRACE_TEXT``
    is set. Traces older than ``days``, by default ``PROMPTBOARD_TRACE_DAYS``, are deleted.
    ``otel`` also sends spans to OpenTelemetry's global tracer provider, or to the one given. ``capture``
    also traces the requests that the application sends to a model through an SDK or another library.
    """
    if store is False and not otel:
        raise ConfigError(tr("With store=False, traces have nowhere to go. Pass otel=True, or name a store."))
    if store and not (isinstance(store, str) and store.startswith(("sqlite", "postgres")) and "://" in store):
        raise ConfigError(
            tr("The store's address must be text that starts with sqlite:/// or postgresql://.")
        )
    exporter = None
    if otel:
        require("opentelemetry.trace", "otel")
        from promptboard.tracing.otel import Exporter

        exporter = Exporter(None if otel is True else otel)
    writer = None if store is False else Writer(store or switch.named_store(), parse_days(days))
    switch.configure(switch.TracingConfig(writer, exporter, text))
    _capture(capture)


def disable() -> None:
    """Flush, and stop tracing, even if ``PROMPTBOARD_STORE`` is set."""
    flush()
    switch.configure(None)
    _capture(False)


def flush(timeout: float = 5.0) -> bool:
    """Wait up to ``timeout`` seconds for the queued traces to be written, and say whether they were."""
    return writer.flush(timeout) if (writer := _writer()) else True


def dropped() -> int:
    """How many traces found the queue full since tracing was switched on."""
    return writer.dropped if (writer := _writer()) else 0


def recent(prompt: str | None = None, limit: int = 100, *, store: str | None = None) -> list[Span]:
    """The newest traces first, after a flush. ``store`` is by default the one being written."""
    from promptboard.store.database import Database
    from promptboard.store.traces import recent_traces

    flush()
    with closing(Database(store or switch.store_in_use())) as database:
        return read_spans(database, recent_traces(database, prompt, limit))


def delete(
    *, user: Identifier | None = None, session: Identifier | None = None, store: str | None = None
) -> int:
    """Delete the traces of a user or of a session, with their feedback, and return their number."""
    from promptboard.store.database import Database
    from promptboard.store.traces import delete_labelled

    labels = identifier(user), session_labels(session)
    if not any(labels):
        raise ArgumentError(tr("Name the user or the session whose traces are to be deleted."))
    flush()
    with closing(Database(store or switch.store_in_use())) as database:
        return delete_labelled(database, *labels)


def _capture(enabled: bool) -> None:
    # The hooks read the providers' protocols, which are built on this package, so they are found by name.
    if enabled or _HOOKS in sys.modules:
        importlib.import_module(_HOOKS).trace_requests(enabled)


def _writer() -> Writer | None:
    return config.writer if (config := switch.current()) else None
