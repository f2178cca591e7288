"""Turn a model that hangs into one that fails."""

from __future__ import annotations

import asyncio
import math
import time
from dataclasses import replace

from promptboard.errors import ProviderError
from promptboard.messages import Reply, Request
from promptboard.models.model import Adapter

# How long a model may stay silent when the call has no timeout.
SILENCE = 300.0


class Timed:
    def __init__(self, adapter: Adapter) -> None:
        self.name, self._adapter = adapter.name, adapter

    async def complete(self, request: Request) -> Reply:
        started, on_text = time.monotonic(), request.on_text
        if request.patience == math.inf:
            await self._adapter.prepare()  # A model's first download is no silence.
        elif request.patience <= started:
            raise ProviderError(f"{self.name} wasn't asked: no time was left for it.", "held")
        timer = asyncio.timeout(_left(request.patience))

        def heard(text: str) -> None:
            # Once output has begun no other model can take over, so this one gets all the time.
            if not timer.expired():
                timer.reschedule(loop.time() + _left(request.deadline))
            assert on_text
            on_text(text)

        loop = asyncio.get_running_loop()
        try:
            async with timer:
                return await self._adapter.complete(replace(request, on_text=heard) if on_text else request)
        except TimeoutError:
            if not timer.expired():
                raise
            raise ProviderError(f"{self.name} timed out after {time.monotonic() - started:.1f} s.") from None


def _left(until: float) -> float:
    return SILENCE if until == math.inf else until - time.monotonic()
