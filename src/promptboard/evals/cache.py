"""Where a trial's replies come from: the store if it has them, and else the model."""

from __future__ import annotations

import asyncio
import time
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.messages import Reply, Request
from promptboard.errors import ProviderError
from promptboard.evals.meter import Meter, Metered, Stopped
from promptboard.evals.open_batches import REASONS, OpenBatches
from promptboard.evals.pacing import Stopwatch, Throttle
from promptboard.evals.prices import Prices
from promptboard.models.middleware.protect import protect
from promptboard.models.middleware.retry import RetryBackend
from promptboard.models.model import Adapter, Model
from promptboard.store.database import Database
from promptboard.store.replies import StoredReply, find_reply, save_reply


class ResponseCache:
    def __init__(self, database: Database, meter: Meter, prices: Prices) -> None:
        self._database, self._meter, self.prices = database, meter, prices
        # What the replies warned of, in the order in which it first came.
        self.warnings: dict[str, None] = {}
        # The replies that were used, stored ones too, and what those with a price cost.
        self.replies, self.replies_cost = 0, 0.0
        self._throttles: dict[tuple[str, str | None], Throttle] = {}
        self._estimated: set[str] = set()
        self._open_batches = OpenBatches(database)
        self._pending: dict[tuple[Any, str], asyncio.Event] = {}

    def count_use(self, reply: Reply) -> None:
        self.replies += 1
        self.replies_cost += reply.cost or 0

    async def get(
        self,
        model: Model,
        adapter: Adapter,
        request: Request,
        key: str | None,
        since: float,
        waits: Stopwatch,
    ) -> StoredReply:
        """A reply that arrived at ``since`` or later. With no key it is neither looked up nor stored."""
        if key is None:
            return await self._ask(model, adapter, request, waits)
        # Equal requests share one reply now, as they will when the run is replayed.
        slot = (asyncio.get_running_loop(), key)
        while slot in self._pending:
            with waits.running():
                await self._pending[slot].wait()
        if (stored := find_reply(self._database, key)) and stored.created >= since:
            self._meter.reached.add(adapter.name)
            return stored
        if self._meter.dry:
            if key in self._estimated or self._open_batches.state_of(key, since) == "sent":
                raise Stopped(tr("This is a dry run."))
            self._estimated.add(key)
        elif not since and (state := self._open_batches.state_of(key, since)):
            self._meter.stop(tr(REASONS[state]))
        self._pending[slot] = asyncio.Event()
        try:
            save_reply(self._database, key, stored := await self._ask(model, adapter, request, waits))
            return stored
        finally:
            self._pending.pop(slot).set()

    async def _ask(self, model: Model, adapter: Adapter, request: Request, waits: Stopwatch) -> StoredReply:
        if not self._meter.dry:
            # Importing an SDK or loading a model doesn't count towards a prompt's timeout.
            with waits.running():
                await adapter.prepare()
        # Keys and rate limits hold as in production. A breaker would turn the rest of the run into errors.
        backend = RetryBackend(
            protect(model, lambda each: Metered(each, self._meter), breaker=False), paced=True
        )
        if (place := (adapter.name, adapter.endpoint)) not in self._throttles:
            self._throttles.setdefault(place, Throttle(adapter.name, self._meter))
        try:
            reply, latency = await self._throttles[place].complete(backend, request, waits)
        except ProviderError as error:
            self._meter.gave_up(adapter.name, error)
            raise
        return StoredReply(reply, latency, time.time())
