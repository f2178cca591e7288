"""What surrounds a call: a test that swaps its model, or an evaluation that counts and stores it."""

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

# What the clock says in every evaluation, so that a stored reply still fits tomorrow's request.
FIXED_TIME = datetime(2026, 1, 15, 10, 0, tzinfo=UTC)


class Harness(Protocol):
    """An evaluation's hold on the prompts that run inside it."""

    def connect(self, model: Model) -> Backend: ...

    def waited(self) -> float:
        """The seconds spent waiting for rate limits. Deadlines given to its backends move by as much."""

    def rejected(self, reason: str) -> None:
        """A reply broke the output contract."""

    def tool(self, name: str, arguments: Mapping[str, Any], real: Action, harmless: bool) -> Action:
        """Note a tool's call, and give what to run for it."""

    def section(self, name: str, arguments: Mapping[str, Any], real: Action) -> Action:
        """What to run for a section's function."""


@dataclass(frozen=True)
class Scope:
    """``models`` take the place of every prompt's own."""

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
