"""A worker's cached list of frozen prompts."""

from __future__ import annotations

import asyncio
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from promptboard.core.process import process_lock

# In seconds: the age at which the list is refreshed in the background, and at which a call waits for that.
REFRESH, STALE = 1.0, 2.0
# The longest waits. The first refresh has imports to do and a connection to open.
FIRST_MAX_WAIT, MAX_WAIT = 3.0, 0.25


class FreezeWatcher:
    """While the store is slow or down, the last list is used."""

    def __init__(self, read: Callable[[], dict[str, str]]) -> None:
        self._read, self._lock = read, process_lock()
        self._frozen: dict[str, str] = {}
        self._pending: Future[None] | None = None
        self._refreshed, self._wait_until, self._failing = -math.inf, 0.0, False

    async def reason(self, prompt: str, max_wait: float) -> str | None:
        """Why the prompt is frozen, or None."""
        if (now := time.monotonic()) - self._refreshed > REFRESH:
            pending = self._start_refresh(now)
            if (wait := min(self._wait_until - now, max_wait)) > 0:
                await asyncio.wait([asyncio.wrap_future(pending)], timeout=wait)
        return self._frozen.get(prompt)

    def _start_refresh(self, now: float) -> Future[None]:
        with self._lock.get():
            if self._pending is None or self._pending.done():
                worth_waiting = now - self._refreshed > STALE and not self._failing
                max_wait = MAX_WAIT if self._pending else FIRST_MAX_WAIT
                self._wait_until = now + max_wait if worth_waiting else now
                self._pending = Future()
                threading.Thread(target=self._refresh, args=(self._pending,), daemon=True).start()
            return self._pending

    def _refresh(self, pending: Future[None]) -> None:
        try:
            self._frozen, self._failing = self._read(), False
        except Exception:  # The writer of traces logs what is wrong with the store.
            self._failing = True
        self._refreshed = time.monotonic()
        pending.set_result(None)
