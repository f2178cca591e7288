"""Stop sending requests to a model that is down."""

from __future__ import annotations

from promptboard.core.messages import Backend, Reply, Request
from promptboard.errors import ProviderError
from promptboard.models.middleware.keys import blames_key
from promptboard.models.middleware.limiter_state import Ledger, Outcome

# A probe whose worker dies is never settled, so its turn ends by itself.
SHORTEST_LEASE, LONGEST_LEASE = 1.0, 30.0


class Breaker:
    """With ``spare_keys``, a fault that lies with one key isn't held against the model."""

    def __init__(self, inner: Backend, ledger: Ledger, circuit: str, *, spare_keys: bool = False) -> None:
        self.name, self._inner, self._ledger, self._circuit = inner.name, inner, ledger, circuit
        self._spare_keys = spare_keys

    async def complete(self, request: Request) -> Reply:
        lease = min(max(request.deadline - self._ledger.clock(), SHORTEST_LEASE), LONGEST_LEASE)
        if (ticket := await self._ledger.admit(self._circuit, lease)) is None:
            raise _open(self.name)
        outcome: Outcome = "void"
        try:
            reply = await self._inner.complete(request)
            outcome = "answered"
            return reply
        except ProviderError as error:
            if error.fault not in ("request", "held") and not (self._spare_keys and blames_key(error)):
                outcome = "failed"
            raise
        finally:
            self._ledger.settle(self._circuit, ticket, outcome)


class Gate:
    """Turns a request away while its breaker is open, before it takes a slot or asks Redis."""

    def __init__(self, inner: Backend, ledger: Ledger, circuit: str) -> None:
        self.name, self._inner, self._ledger, self._circuit = inner.name, inner, ledger, circuit

    async def complete(self, request: Request) -> Reply:
        if self._ledger.is_open(self._circuit):
            raise _open(self.name)
        return await self._inner.complete(request)


def _open(name: str) -> ProviderError:
    return ProviderError(f"{name} wasn't asked: its breaker is open, as most recent requests failed.", "held")
