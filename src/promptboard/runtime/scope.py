"""The context of a call: a test that replaces its model, or an evaluation that records it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple, Protocol

from promptboard.core.messages import Backend
from promptboard.models.model import Model, default_chain
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.runtime.steps import TrialStep

Action = Callable[[], Awaitable[Any]]

# The time in every evaluation, so that a stored reply still fits tomorrow's request.
FIXED_TIME = datetime(2026, 1, 15, 10, 0, tzinfo=UTC)


class Caller(NamedTuple):
    """The prompt that calls, as the application has it, and the models that its ``model=`` names."""

    prompt: CompiledPrompt
    models: tuple[Model, ...]

    @property
    def own_model(self) -> str:
        return self.models[0].name if self.models else ""


class Harness(Protocol):
    """The hooks through which an evaluation controls the prompts that run inside it."""

    steps: list[TrialStep]
    # What each section's function wrote first.
    section_texts: dict[str, str]

    def prompt(self, compiled: CompiledPrompt) -> CompiledPrompt:
        """The version of this prompt that is being measured."""

    def connect(self, model: Model, caller: Caller | None = None) -> Backend: ...

    def waited(self) -> float:
        """The seconds spent waiting for rate limits. Deadlines of its backends move by the same amount."""

    def rejected(self, reason: str) -> None:
        """A reply broke the output contract."""

    def tool(self, name: str, arguments: Mapping[str, Any], real: Action, harmless: bool) -> Action:
        """The action to run for a tool's call."""

    def section(self, name: str, arguments: Mapping[str, Any], real: Action) -> Action:
        """The action to run for a section's function."""


@dataclass(frozen=True)
class Scope:
    """``models`` replace every prompt's own."""

    models: tuple[Model, ...] = ()
    harness: Harness | None = None
    # Set in a thread that a trial started. The thread may outlive the trial, and then serves production.
    is_valid: Callable[[], bool] | None = None

    def chain(self, own: tuple[Model, ...], *, required: bool = True) -> tuple[Model, ...]:
        return self.models or own or default_chain(required=required)


_PRODUCTION = Scope()
_scope: ContextVar[Scope] = ContextVar("scope", default=_PRODUCTION)
# The evaluations of plain functions that a command runs. An older thread works for them, without their scope.
evaluating: set[object] = set()
# Whether an older thread has a running trial's job, from a queue or a pool.
serves_trial: ContextVar[Callable[[], bool]] = ContextVar("serves_trial", default=lambda: False)


def current_scope() -> Scope:
    scope = _scope.get()
    return scope if scope.is_valid is None or scope.is_valid() else _PRODUCTION


def now() -> datetime:
    """The local time, or the fixed time inside an evaluation."""
    return FIXED_TIME if current_scope().harness else datetime.now().astimezone()


@contextmanager
def scoped(**changes: Any) -> Iterator[None]:
    token = _scope.set(replace(current_scope(), **changes))
    try:
        yield
    finally:
        _scope.reset(token)


def inherited(scope: Scope, is_valid: Callable[[], bool]) -> AbstractContextManager[None]:
    """Another thread's scope, for as long as it is valid."""
    return scoped(models=scope.models, harness=scope.harness, is_valid=is_valid)
