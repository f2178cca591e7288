"""What surrounds a call: a test that swaps its model, or an evaluation that counts and stores it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, Protocol

from promptboard.messages import Backend
from promptboard.models.model import Model, default_chain


class Harness(Protocol):
    """An evaluation's hold on the prompts that run inside it."""

    def connect(self, model: Model) -> Backend: ...

    def rejected(self, reason: str) -> None:
        """A reply broke the output contract."""


@dataclass(frozen=True)
class Scope:
    """``models`` take the place of every prompt's own."""

    models: tuple[Model, ...] = ()
    harness: Harness | None = None

    def chain(self, own: tuple[Model, ...], *, required: bool = True) -> tuple[Model, ...]:
        return self.models or own or default_chain(required=required)


_scope: ContextVar[Scope] = ContextVar("scope", default=Scope())  # noqa: B039 (it is frozen)
current_scope: Callable[[], Scope] = _scope.get


@contextmanager
def scoped(**changes: Any) -> Iterator[None]:
    token = _scope.set(replace(_scope.get(), **changes))
    try:
        yield
    finally:
        _scope.reset(token)
