"""Keep a run without ``--batch`` from paying for a request that a batch already holds."""

from __future__ import annotations

import math
import time

from promptboard.store.batches import has_requests
from promptboard.store.database import Database

# In seconds. Most stores have no open batch, and then a request costs no query of its own.
_CHECK_INTERVAL = 2.0


class OpenBatches:
    def __init__(self, database: Database) -> None:
        self._database, self._checked, self._has_any = database, -math.inf, False

    def holds(self, key: str) -> bool:
        if (now := time.monotonic()) - self._checked > _CHECK_INTERVAL:
            self._checked, self._has_any = now, has_requests(self._database)
        return self._has_any and has_requests(self._database, key)
