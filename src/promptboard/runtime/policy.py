"""How a call reaches its models and handles their failures: in production, or in an evaluation."""

from __future__ import annotations

from dataclasses import dataclass

from promptboard.core.messages import Backend
from promptboard.errors import PromptboardError
from promptboard.models.middleware.protect import protect
from promptboard.models.middleware.retry import LONGEST_WAIT, RetryBackend
from promptboard.models.middleware.timing import TimeoutBackend
from promptboard.models.model import Model
from promptboard.prompts.callbacks import Callback
from promptboard.runtime.scope import Caller, Harness, Scope
from promptboard.runtime.traced import TracedBackend
from promptboard.tracing.recording import is_tracing
from promptboard.tracing.timeline import Timeline

# The longest Retry-After that is waited for when another level could answer.
_SHORT_WAIT = 5.0


class CallPolicy:
    """Production's policy: retry, then try the next model, then the fallback function."""

    def is_traced(self) -> bool:
        return is_tracing()

    def levels(
        self, models: tuple[Model, ...], fallback: Callback | None
    ) -> tuple[tuple[Model, ...], Callback | None]:
        """The models and the fallback function that may answer."""
        return models, fallback

    def connect(self, model: Model, timeline: Timeline | None, *, is_last_level: bool) -> Backend:
        backend = protect(model, TimeoutBackend)
        if timeline:
            backend = TracedBackend(backend, timeline)
        return RetryBackend(backend, LONGEST_WAIT if is_last_level else _SHORT_WAIT)

    def retries(self, backend: Backend) -> int:
        """How many requests a backend from ``connect`` sent again."""
        assert isinstance(backend, RetryBackend)
        return backend.retries

    def waited(self) -> float:
        """The seconds of waiting for rate limits so far, which don't count towards a timeout."""
        return 0

    def on_failure(self, error: PromptboardError) -> None:
        """Raise the error to end the call, or return to let the next level answer."""


@dataclass(slots=True)
class EvaluationPolicy(CallPolicy):
    """Measure the first model alone. The harness does the retrying, and nothing is traced."""

    harness: Harness
    caller: Caller

    def is_traced(self) -> bool:
        return False

    def levels(
        self, models: tuple[Model, ...], fallback: Callback | None
    ) -> tuple[tuple[Model, ...], Callback | None]:
        return models[:1], None

    def connect(self, model: Model, timeline: Timeline | None, *, is_last_level: bool) -> Backend:
        return self.harness.connect(model, self.caller)

    def retries(self, backend: Backend) -> int:
        return 0

    def waited(self) -> float:
        return self.harness.waited()

    def on_failure(self, error: PromptboardError) -> None:
        raise error


_PRODUCTION = CallPolicy()


def policy_for(scope: Scope, caller: Caller) -> CallPolicy:
    return EvaluationPolicy(scope.harness, caller) if scope.harness else _PRODUCTION
