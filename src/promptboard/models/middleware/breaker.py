"""Stop sending requests to a model that is down."""

from __future__ import annotations

from promptboard.core.messages import Backend, Reply, Request
from promptboard.errors import ProviderError
from promptboard.models.middleware.keys import is_key_error
from promptboard.models.middleware.limiter_state import LimiterState, Outcome

# A probe whose worker dies is never settled, so its turn ends by itself.
SHORTEST_LEASE, LONGEST_LEASE = 1.0, 30.0


class CircuitBreaker:
    """With ``spare_keys``, a fault that lies with one key isn't held against the model."""

    def __init__(
        self, inner: Backend, state: LimiterState, circuit: str, *, spare_keys: bool = False
    ) -> None:
        self.name, self._inner, self._state, self._circuit = inner.name, inner, state, circuit
        self._spare_keys = spare_keys

    async def complete(self, request: Request) -> Reply:
        lease = min(max(request.deadline - self._state.clock(), SHORTEST_LEASE), LONGEST_LEASE)
        if (permit := await self._state.admit(self._circuit, lease)) is None:
            raise _open(self.name)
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
            self._state.settle(self._circuit, permit, outcome)


class OpenCircuitCheck:
    """Turns a request away while its breaker is open, before it takes a slot or asks Redis."""

    def __init__(self, inner: Backend, state: LimiterState, circuit: str) -> None:
        self.name, self._inner, self._state, self._circuit = inner.name, inner, state, circuit

    async def complete(self, request: Request) -> Reply:
        if self._state.is_open(self._circuit):
            raise _open(self.name)
        return await self._inner.complete(request)


def _open(name: str) -> ProviderError:
    return ProviderError(f"{name} wasn't asked: its breaker is open, as most recent requests failed.", "held")
