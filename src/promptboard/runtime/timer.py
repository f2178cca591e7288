"""Timeouts that stand still while an evaluation waits for a rate limit."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from promptboard.runtime.scope import Harness, current_scope

_SHORTEST_WAIT = 0.005


def pausable(timer: asyncio.Timeout) -> AbstractAsyncContextManager[object]:
    """Enter this in the place of ``timer``."""
    harness, when = current_scope().harness, timer.when()
    return timer if harness is None or when is None else _postponing(timer, when, harness)


@asynccontextmanager
async def _postponing(timer: asyncio.Timeout, when: float, harness: Harness) -> AsyncIterator[None]:
    loop, waited_before = asyncio.get_running_loop(), harness.waited()

    handle: asyncio.TimerHandle

    # The waiting may happen on another loop, which can't move this timer. So the timer asks.
    def look() -> None:
        nonlocal handle
        left = when + harness.waited() - waited_before - loop.time()
        if left > 0:
            handle = loop.call_later(max(left, _SHORTEST_WAIT), look)
        else:
            timer.reschedule(loop.time())

    async with timer:
        timer.reschedule(None)
        handle = loop.call_at(when, look)
        try:
            yield
        finally:
            handle.cancel()
