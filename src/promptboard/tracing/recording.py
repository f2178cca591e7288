"""The functions through which the runtime traces a call. Nothing here may fail a call."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from promptboard.core.i18n import marked, tr
from promptboard.tracing import switch
from promptboard.tracing.capture import ValueCopier
from promptboard.tracing.labels import current_labels
from promptboard.tracing.sanitise import MAX_STEPS, copied_message, copied_request, copied_steps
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
CUT_NOTE = marked("the trace's text is cut")

_parent: ContextVar[str | None] = ContextVar("span", default=None)
_warned: set[str] = set()


def is_tracing() -> bool:
    return switch.current() is not None


def records_text() -> bool:
    return bool((config := switch.current()) and config.records_text())


async def check_frozen(span: Span, describe: Callable[[], dict[str, Any]], max_wait: float) -> str | None:
    """Register the prompt's version with the store. Returns the reason if the prompt is frozen there."""
    if not (config := switch.current()) or not config.writer:
        return None
    config.writer.register_version(span, describe)
    return await config.writer.watch.reason(span.prompt, max_wait)


@contextmanager
def record_span(span: Span) -> Iterator[None]:
    """Calls made inside the block are children of ``span``, which is exported when the block ends.

    Its inputs are copied on the way in, since the call's own functions may change them.
    """
    span.parent = _parent.get()
    span.session, span.user, span.tags = current_labels()
    if (config := switch.current()) is None:
        yield
        return
    text = config.records_text()
    copier = ValueCopier(config.keys)
    inputs = _copy(span.inputs, copier) if text else None
    started = None
    if config.exporter:
        try:
            started = config.exporter.start(span)
        except Exception as error:
            warn_once(error)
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
            _export(_sanitise(span, config, text, inputs or {}, copier), config, text, started)
        except Exception as error:
            warn_once(error)


def record_finished(span: Span, describe: Callable[[], dict[str, Any]]) -> None:
    """For a call that promptboard only watched."""
    if (config := switch.current()) and config.writer:
        config.writer.register_version(span, describe)
    with record_span(span):
        pass


def _sanitise(
    span: Span, config: switch.TracingConfig, text: bool, inputs: dict[str, Any], of_inputs: ValueCopier
) -> Span:
    """The span, with only what may leave the process."""
    span.inputs, of_output = inputs, ValueCopier(config.keys)
    span.output = _copy(span.output, of_output) if text else None
    keys = (*config.keys, *of_inputs.hidden, *of_output.hidden)
    span.error_message = (
        copied_message(span.error_message, lambda each: _copy(each, ValueCopier(keys))) if text else ""
    )
    span.settings = {name: value for name, value in span.settings.items() if name in SETTINGS}
    span.notes = (*span.notes, tr(CUT_NOTE)) if of_inputs.cut or of_output.cut else span.notes
    if (left_out := len(span.steps) - MAX_STEPS) > 0:
        span.notes = (*span.notes, tr("{count} steps in the middle are not in the trace", count=left_out))
    # Without text, one request that worked says no more than the trace's own figures.
    is_plain = not text and all(each.kind == "request" and not each.error for each in span.steps)
    span.steps = () if is_plain else tuple(copied_steps(span.steps, keys, text))
    if text and span.request and config.writer:
        span.request = copied_request(span.request, keys, config.writer.static_text(span))
    else:
        span.request = None
    return span


def _export(span: Span, config: switch.TracingConfig, text: bool, started: Any) -> None:
    try:
        if config.writer:
            config.writer.put(span)
    finally:
        if config.exporter and started:
            config.exporter.end(started, span, text=text)


def _copy(value: Any, copier: ValueCopier) -> Any:
    try:
        return copier.copy(value)
    except Exception:  # Another thread may be changing it. The call's figures are still worth recording.
        copier.cut = True
        return None


def warn_once(error: Exception) -> None:
    """Once for each class, and without the message, which may hold users' text."""
    if (name := type(error).__name__) not in _warned:
        _warned.add(name)
        logging.getLogger("promptboard.tracing").warning("A call could not be traced: %s.", name)
