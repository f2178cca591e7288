"""Try again after a fault that may pass."""

from __future__ import annotations

import asyncio
import random
import time
from dataclasses import replace

from promptboard.errors import ProviderError
from promptboard.messages import Backend, Reply, Request
from promptboard.resilience.timing import Hang

TRIES = 3
FIRST_WAIT = 0.25
LONGEST_WAIT = 60.0
# A request with less time than this left is not worth sending.
_LEAST_TIME = 0.05

# Its own generator, so that jitter neither follows nor disturbs a program's seed.
_random = random.SystemRandom()


class Retrying:
    """``retries`` counts the requests that it sent again."""

    def __init__(self, inner: Backend, longest_wait: float = LONGEST_WAIT) -> None:
        self.name, self._inner, self._longest_wait = inner.name, inner, longest_wait
        self.retries = 0

    async def complete(self, request: Request) -> Reply:
        begun, on_text = False, request.on_text

        def heard(text: str) -> None:
            nonlocal begun
            begun = True
            assert on_text
            on_text(text)

        request = replace(request, on_text=heard) if on_text else request
        for attempt in range(TRIES - 1):
            try:
                return await self._inner.complete(request)
            except ProviderError as error:
                wait = error.retry_after
                if wait is None:
                    wait = FIRST_WAIT * 2**attempt * _random.uniform(0.5, 1)
                room = min(self._longest_wait, request.patience - time.monotonic() - _LEAST_TIME)
                if (
                    begun
                    or isinstance(error, Hang)
                    or error.fault not in ("transient", "unreachable")
                    or wait > room
                ):
                    raise
            await asyncio.sleep(wait)
            self.retries += 1
        return await self._inner.complete(request)
