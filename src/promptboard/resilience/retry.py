"""Try again after a fault that may pass."""

from __future__ import annotations

import asyncio
import random

from promptboard.errors import ProviderError
from promptboard.messages import Backend, Reply, Request

TRIES = 3
FIRST_WAIT = 0.25
LONGEST_WAIT = 60.0

# Its own generator, so that jitter neither follows nor disturbs a program's seed.
_random = random.SystemRandom()


class Retrying:
    def __init__(self, inner: Backend) -> None:
        self.name, self._inner = inner.name, inner

    async def complete(self, request: Request) -> Reply:
        for attempt in range(TRIES - 1):
            try:
                return await self._inner.complete(request)
            except ProviderError as error:
                wait = error.retry_after
                if wait is None:
                    wait = FIRST_WAIT * 2**attempt * _random.uniform(0.5, 1)
                if error.fault not in ("transient", "unreachable") or wait > LONGEST_WAIT:
                    raise
            await asyncio.sleep(wait)
        return await self._inner.complete(request)
