"""The user's code can't be paused for hours: it may hold a lock, a thread or a timer. So it is run again.

A pass ends at the first request that has no reply yet, and its result is thrown away. Only a pass that had
every reply counts, and only if it sent all that the earlier passes did.
"""

from __future__ import annotations

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from promptboard.capture.wire import WireResponse
from promptboard.core.concurrency import Abandoned
from promptboard.core.i18n import tr
from promptboard.errors import UsageError
from promptboard.evals.batch.orders import Order

T = TypeVar("T")

# In seconds. It is long enough for a clock in a prompt to change.
REPEAT_CHECK_WAIT = 1.0
# Requests that are sent side by side don't always come in the same order.
_TRIES = 3
# Code that has asked this often since its pass was closed, and for this many seconds, is probably in a loop.
_LOOP_REQUESTS, LOOP_SECONDS = 3, 5.0

_log = logging.getLogger("promptboard")


@dataclass(eq=False)
class CodePass:
    """One run of a target or a metric. With ``may_wait``, promptboard's own code is paused instead."""

    name: str = ""
    may_wait: bool = False
    # The responses to requests that are neither batched nor stored, such as embeddings. Passes share them.
    responses: dict[tuple[str, int], WireResponse] = field(default_factory=dict)
    response_counts: Counter[str] = field(default_factory=Counter)
    task: asyncio.Task[object] | None = field(default_factory=asyncio.current_task)
    asked: set[str] = field(default_factory=set)
    missing: dict[str, Order] = field(default_factory=dict)
    has_failed: bool = False
    # The code has been told that a reply is missing, so whatever it asks now may be a fallback.
    is_closed: bool = False
    _late_requests: int = 0
    _first_late: float = 0.0
    _has_warned: bool = False

    def reopen(self) -> None:
        self.is_closed, self._late_requests = False, 0

    def count_late_request(self) -> None:
        """Nothing can end a loop that catches every exception, so the user is told why the run hangs."""
        if not self._late_requests:
            self._first_late = time.monotonic()
        self._late_requests += 1
        is_loop = (
            self._late_requests >= _LOOP_REQUESTS and time.monotonic() - self._first_late >= LOOP_SECONDS
        )
        if is_loop and not self._has_warned:
            self._has_warned = True
            message = tr(
                "{name} keeps asking, although --batch has interrupted it, and no batch is sent until it "
                "ends. If it retries in a loop with `except:` or `except BaseException:`, stop this run and "
                "change that to `except Exception:`.",
                name=self.name,
            )
            _log.warning("%s", message)


current_pass: ContextVar[CodePass | None] = ContextVar("current_pass", default=None)


@dataclass
class Reruns(Generic[T]):
    """The passes of one target or metric on one case. ``name`` is for messages.

    ``checked`` is shared by a run. The first to wait in each round is run twice, before anything is paid.
    """

    name: str
    checked: set[tuple[str, int]] | None
    may_wait: bool = False
    # That of the last pass, if it came to its end.
    result: T | None = None
    waiting: list[Order] = field(default_factory=list)
    has_changed: bool = False
    _rounds: int = 0
    _asked: set[str] = field(default_factory=set)
    _responses: dict[tuple[str, int], WireResponse] = field(default_factory=dict)

    @property
    def problem(self) -> str:
        return tr(
            "{name} didn't send the same requests when it was run again, which --batch needs. Its requests "
            "may hold the time or a random value, or it may keep its answers. Evaluate it without --batch.",
            name=self.name,
        )

    async def advance(self, code: Callable[[], Awaitable[T]]) -> None:
        """Leaves orders in ``waiting``, or else is over."""
        awaited, self.waiting = {each.key for each in self.waiting}, []
        last = await self._pass_that_asks(awaited, code)
        if last is None or not (last.missing or last.has_failed or self._asked <= last.asked):
            self.has_changed = True
            return
        if last.missing and self.checked is not None and (self.name, self._rounds) not in self.checked:
            self.checked.add((self.name, self._rounds))
            if not await self.asks_again(set(last.missing), code):
                raise UsageError(self.problem)
        self._rounds += 1
        self._asked |= last.asked
        self.waiting = list(last.missing.values())

    async def asks_again(self, keys: set[str], code: Callable[[], Awaitable[T]]) -> bool:
        """False if the code, run a moment later, makes none of these requests."""
        await asyncio.sleep(REPEAT_CHECK_WAIT)
        again = await self._pass_that_asks(keys, code)
        return again is not None and (again.has_failed or not again.asked.isdisjoint(keys))

    async def _pass_that_asks(self, keys: set[str], code: Callable[[], Awaitable[T]]) -> CodePass | None:
        """A pass that comes to its end, or asks for one of these."""
        for _ in range(_TRIES):
            token = current_pass.set(current := CodePass(self.name, self.may_wait, self._responses))
            self.result = None
            try:
                self.result = await code()
            except (Exception, Abandoned, BaseExceptionGroup):
                if not current.missing:
                    raise
            finally:
                current_pass.reset(token)
            if current.missing:
                current.is_closed = True
            if not (current.missing and keys) or keys & current.asked:
                return current
        return None
