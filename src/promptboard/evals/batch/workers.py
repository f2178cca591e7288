"""Run trials until each has ended or waits for a batch, and then run a round."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Collection, Coroutine, Sequence
from itertools import chain, repeat
from typing import Any

from promptboard.evals.batch.orders import Order
from promptboard.evals.runner import run_workers


class RoundScheduler:
    """Each trial may need a task of its own. One that waits gives up its turn, and holds no thread."""

    def __init__(self, concurrency: int, run_round: Callable[[Sequence[Order]], Awaitable[None]]) -> None:
        self._turns, self._run_round = asyncio.Semaphore(concurrency), run_round
        self._waiting: list[tuple[Collection[Order], asyncio.Event]] = []
        self._active, self._idle = 0, asyncio.Event()

    async def run(self, work: Callable[[], Coroutine[Any, Any, None]], tasks: int) -> None:
        async def worker() -> None:
            async with self._turns:
                await work()
            self._pause()

        self._active = tasks
        starts = chain([self._run_rounds], repeat(worker))
        await run_workers(lambda: next(starts)(), tasks + 1 if tasks else 0)

    async def wait_for(self, orders: Collection[Order]) -> None:
        """Only for a worker's own task, outside the user's code."""
        self._waiting.append((orders, done := asyncio.Event()))
        self._turns.release()
        self._pause()
        await done.wait()
        await self._turns.acquire()

    def _pause(self) -> None:
        self._active -= 1
        if not self._active:
            self._idle.set()

    async def _run_rounds(self) -> None:
        while await self._idle.wait() and self._waiting:
            wanted = dict.fromkeys(each for orders, _ in self._waiting for each in orders if not each.is_done)
            if wanted:
                await self._run_round(list(wanted))
            for orders, done in self._waiting:
                if all(each.is_done for each in orders):
                    self._active += 1
                    self._idle.clear()
                    done.set()
            self._waiting = [each for each in self._waiting if not each[1].is_set()]
