"""The context of a call: a test that replaces its model, or an evaluation that records it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Protocol

from promptboard.core.messages import Backend
from promptboard.models.model import Model, default_chain

Action = Callable[[], Awaitable[Any]]

# The time in every evaluation, so that a stored reply still fits tomorrow's request.
FIXED_TIME = datetime(2026, 1, 15, 10, 0, tzinfo=UTC)


class Harness(Protocol):
    """The hooks through which an evaluation controls the prompts that run inside it."""

    def connect(self, model: Model) -> Backend: ...

    def waited(self) -> float:
        """The seconds spent waiting for rate limits. Deadlines of its backends move by the same amount."""

    def rejected(self, reason: str) -> None:
        """A reply broke the output contract."""

    def tool(self, name: str, arguments: Mapping[str, Any], real: Action, harmless: bool) -> Action:
        """Record a tool's call, and return the action to run for it."""

    def section(self, name: str, arguments: Mapping[str, Any], real: Action) -> Action:
        """The action to run for a section's function."""


@dataclass(frozen=True)
class Scope:
    """``models`` replace every prompt's own."""

    models: tuple[Model, ...] = ()
    harness: Harness | None = None

    def chain(self, own: tuple[Model, ...], *, required: bool = True) -> tuple[Model, ...]:
        return self.models or own or default_chain(required=required)


_scope: ContextVar[Scope] = ContextVar("scope", default=Scope())  # noqa: B039 (it is frozen)
current_scope: Callable[[], Scope] = _scope.get


# The running evaluations of plain functions, whose own threads don't inherit the scope.
evaluating: set[object] = set()


def now() -> datetime:
    """The local time, or the fixed time inside an evaluation."""
    return FIXED_TIME if _scope.get().harness else datetime.now().astimezone()


@contextmanager
def scoped(**changes: Any) -> Iterator[None]:
    token = _scope.set(replace(_scope.get(), **changes))
    try:
        yield
    finally:
        _scope.reset(token)
