"""What the runtime asks of tracing."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from promptboard.tracing.span import Span

_current: ContextVar[str | None] = ContextVar("span", default=None)


def active() -> bool:
    return bool(os.environ.get("PROMPTBOARD_STORE"))


@contextmanager
def recording(span: Span) -> Iterator[None]:
    """Calls made inside the block are children of ``span``."""
    span.parent = _current.get()
    token = _current.set(span.id)
    try:
        yield
    finally:
        with suppress(ValueError):  # An abandoned call may be closed in another context.
            _current.reset(token)
