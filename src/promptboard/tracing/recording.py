"""What the runtime asks of tracing. Nothing here may fail a call."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from promptboard.tracing import switch
from promptboard.tracing.capture import ValueCopier
from promptboard.tracing.span import Span

# Any other setting may hold a key, as extra headers do, or name a user.
SETTINGS = (
    "temperature",
    "max_tokens",
    "top_p",
    "top_k",
    "seed",
    "stop",
    "frequency_penalty",
    "presence_penalty",
)
CUT_NOTE = "the trace's text is cut"

_parent: ContextVar[str | None] = ContextVar("span", default=None)
_complaints: set[str] = set()


def is_tracing() -> bool:
    return switch.current() is not None


async def check_frozen(span: Span, describe: Callable[[], dict[str, Any]], patience: float) -> str | None:
    """Make the prompt known to the store, and give the reason for which it is frozen there, if it is."""
    if not (setup := switch.current()) or not setup.writer:
        return None
    setup.writer.introduce(span, describe)
    return await setup.writer.watch.reason(span.prompt, patience)


@contextmanager
def record_span(span: Span) -> Iterator[None]:
    """Calls made inside the block are children of ``span``, which is handed over when the block ends.

    Its inputs are copied on the way in, since the call's own functions may change them.
    """
    span.parent = _parent.get()
    if (setup := switch.current()) is None:
        yield
        return
    text = setup.keeps_text()
    inputs, cut = _copied(span.inputs, setup) if text else (None, False)
    started = None
    if setup.exporter:
        try:
            started = setup.exporter.start(span)
        except Exception as error:
            _complain(error)
    token = _parent.set(span.id)
    try:
        yield
    except BaseException as error:
        span.error = span.error or type(error).__name__
        raise
    finally:
        with suppress(ValueError):  # An abandoned call may be closed in another context.
            _parent.reset(token)
        try:
            _hand_over(_kept(span, setup, text, inputs or {}, cut), setup, text, started)
        except Exception as error:
            _complain(error)


def _kept(span: Span, setup: switch.TracingConfig, text: bool, inputs: dict[str, Any], cut: bool) -> Span:
    """The span, with only what may leave the process."""
    span.output, output_cut = _copied(span.output, setup) if text else (None, False)
    span.inputs = inputs
    span.error_message = _copied(span.error_message, setup)[0] if text and span.error_message else ""
    span.settings = {name: value for name, value in span.settings.items() if name in SETTINGS}
    span.notes = (*span.notes, CUT_NOTE) if cut or output_cut else span.notes
    return span


def _hand_over(span: Span, setup: switch.TracingConfig, text: bool, started: Any) -> None:
    try:
        if setup.writer:
            setup.writer.put(span)
    finally:
        if setup.exporter and started:
            setup.exporter.end(started, span, text=text)


def _copied(value: Any, setup: switch.TracingConfig) -> tuple[Any, bool]:
    capture = ValueCopier(setup.keys)
    try:
        return capture.copy(value), capture.cut
    except Exception:  # Another thread may be changing it. The call's figures are still worth keeping.
        return None, True


def _complain(error: Exception) -> None:
    """Once for each class, and without the message, which may hold users' text."""
    if (name := type(error).__name__) not in _complaints:
        _complaints.add(name)
        logging.getLogger("promptboard.tracing").warning("A call could not be traced: %s.", name)
