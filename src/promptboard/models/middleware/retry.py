"""Retry after a temporary error."""

from __future__ import annotations

import asyncio
import random
import time
from dataclasses import replace

from promptboard.core.messages import Backend, Reply, Request
from promptboard.errors import ProviderError
from promptboard.models.middleware.limit import is_rate_limit
from promptboard.models.middleware.timing import Hang

MAX_ATTEMPTS = 3
FIRST_WAIT = 0.25
LONGEST_WAIT = 60.0
# A request with less time than this left is not worth sending.
_MIN_TIME_LEFT = 0.05

# Its own generator, so that jitter neither depends on a program's seed nor changes its random numbers.
_random = random.SystemRandom()


class WatchedOutput:
    """Send ``request`` to learn whether its streamed output has ``begun``. Then no retry is possible."""

    def __init__(self, request: Request) -> None:
        self.begun, self._on_text = False, request.on_text
        self.request = replace(request, on_text=self._forward) if request.on_text else request

    def _forward(self, text: str) -> None:
        self.begun = self.begun or bool(text)
        assert self._on_text
        self._on_text(text)


class RetryBackend:
    """``retries`` counts the requests that it sent again. With ``paced``, the caller handles rate limits."""

    def __init__(self, inner: Backend, longest_wait: float = LONGEST_WAIT, *, paced: bool = False) -> None:
        self.name, self._inner, self._longest_wait, self._paced = inner.name, inner, longest_wait, paced
        self.retries = 0

    async def complete(self, request: Request) -> Reply:
        output = WatchedOutput(request)
        request = output.request
        for attempt in range(MAX_ATTEMPTS - 1):
            try:
                return await self._inner.complete(request)
            except ProviderError as error:
                wait = error.retry_after
                if wait is None:
                    wait = FIRST_WAIT * 2**attempt * _random.uniform(0.5, 1)
                max_wait = min(
                    self._longest_wait, request.first_token_deadline - time.monotonic() - _MIN_TIME_LEFT
                )
                if (
                    output.begun
                    or (self._paced and is_rate_limit(error))
                    or isinstance(error, Hang)
                    or error.fault not in ("transient", "unreachable")
                    or wait > max_wait
                ):
                    raise
            await asyncio.sleep(wait)
            self.retries += 1
        return await self._inner.complete(request)
