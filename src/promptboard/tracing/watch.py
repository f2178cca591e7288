"""A worker's view of the freeze switch."""

from __future__ import annotations

import asyncio
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

# In seconds: the age at which the view is refreshed behind the calls, and at which a call waits for that.
REFRESH, STALE = 1.0, 2.0
# The longest waits. The first look has imports to do and a connection to open.
FIRST_PATIENCE, PATIENCE = 3.0, 0.25


class FreezeWatcher:
    """While the store is slow or down, the last view holds."""

    def __init__(self, read: Callable[[], dict[str, str]]) -> None:
        self._read, self._lock = read, threading.Lock()
        self._frozen: dict[str, str] = {}
        self._look: Future[None] | None = None
        self._looked, self._wait_until, self._failing = -math.inf, 0.0, False

    async def reason(self, prompt: str, patience: float) -> str | None:
        """Why the prompt is frozen, or None."""
        if (now := time.monotonic()) - self._looked > REFRESH:
            look = self._looking(now)
            if (wait := min(self._wait_until - now, patience)) > 0:
                await asyncio.wait([asyncio.wrap_future(look)], timeout=wait)
        return self._frozen.get(prompt)

    def _looking(self, now: float) -> Future[None]:
        with self._lock:
            if self._look is None or self._look.done():
                worth_waiting = now - self._looked > STALE and not self._failing
                self._wait_until = now + (PATIENCE if self._look else FIRST_PATIENCE) * worth_waiting
                self._look = Future()
                threading.Thread(target=self._refresh, args=(self._look,), daemon=True).start()
            return self._look

    def _refresh(self, look: Future[None]) -> None:
        try:
            self._frozen, self._failing = self._read(), False
        except Exception:  # The writer of traces says what is wrong with the store.
            self._failing = True
        self._looked = time.monotonic()
        look.set_result(None)
