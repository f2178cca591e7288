"""Timeouts that pause while an evaluation waits for a rate limit."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from promptboard.runtime.scope import Harness, current_scope

_SHORTEST_WAIT = 0.005


def pausable(timer: asyncio.Timeout) -> AbstractAsyncContextManager[object]:
    """Enter this instead of ``timer``."""
    harness, when = current_scope().harness, timer.when()
    return timer if harness is None or when is None else _pausing(timer, when, harness)


@asynccontextmanager
async def _pausing(timer: asyncio.Timeout, when: float, harness: Harness) -> AsyncIterator[None]:
    loop, waited_before = asyncio.get_running_loop(), harness.waited()

    handle: asyncio.TimerHandle

    # The waiting may happen on another loop, which can't move this timer. So the timer polls.
    def poll() -> None:
        nonlocal handle
        left = when + harness.waited() - waited_before - loop.time()
        if left > 0:
            handle = loop.call_later(max(left, _SHORTEST_WAIT), poll)
        else:
            timer.reschedule(loop.time())

    async with timer:
        timer.reschedule(None)
        handle = loop.call_at(when, poll)
        try:
            yield
        finally:
            handle.cancel()
