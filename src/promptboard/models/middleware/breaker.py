"""Stop sending requests to a model that is down."""

from __future__ import annotations

from promptboard.core.i18n import tr
from promptboard.core.messages import Backend, Reply, Request
from promptboard.errors import ProviderError
from promptboard.models.middleware.keys import is_key_error
from promptboard.models.middleware.limiter_state import LimiterState, Outcome

# A probe whose worker dies never reports its outcome, so its lease expires.
MIN_LEASE, MAX_LEASE = 1.0, 30.0


class CircuitBreaker:
    """With ``ignore_key_errors``, an error that concerns one key doesn't count as the model's failure."""

    def __init__(
        self, inner: Backend, state: LimiterState, circuit: str, *, ignore_key_errors: bool = False
    ) -> None:
        self.name, self._inner, self._state, self._circuit = inner.name, inner, state, circuit
        self._spare_keys = ignore_key_errors

    async def complete(self, request: Request) -> Reply:
        lease = min(max(request.deadline - self._state.clock(), MIN_LEASE), MAX_LEASE)
        if (permit := await self._state.admit(self._circuit, lease)) is None:
            raise _open_error(self.name)
        outcome: Outcome = "void"
        try:
            reply = await self._inner.complete(request)
            outcome = "answered"
            return reply
        except ProviderError as error:
            if error.fault not in ("request", "held") and not (self._spare_keys and is_key_error(error)):
                outcome = "failed"
            raise
        finally:
            self._state.record_outcome(self._circuit, permit, outcome)


class OpenCircuitCheck:
    """Rejects a request while its breaker is open, before it takes a slot or asks Redis."""

    def __init__(self, inner: Backend, state: LimiterState, circuit: str) -> None:
        self.name, self._inner, self._state, self._circuit = inner.name, inner, state, circuit

    async def complete(self, request: Request) -> Reply:
        if self._state.is_open(self._circuit):
            raise _open_error(self.name)
        return await self._inner.complete(request)


def _open_error(name: str) -> ProviderError:
    return ProviderError(
        tr("{name} wasn't called: its breaker is open, as most recent requests failed.", name=name), "held"
    )
