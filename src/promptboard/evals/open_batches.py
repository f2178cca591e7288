"""Keep a run without ``--batch`` from paying for a request that a batch already holds."""

from __future__ import annotations

import math
import time
from typing import Literal

from promptboard.core.i18n import marked
from promptboard.store.batches import KEPT, find_batch, has_requests, is_success, requests_for
from promptboard.store.database import Database

# In seconds. Most stores have no open batch, and then a request costs no query of its own.
_CHECK_INTERVAL = 2.0

# Why a request is left out, by its state.
REASONS = {
    "sent": marked(
        "Some requests are in a batch that has been sent, so they were not sent again. "
        "Collect it with `promptboard eval --batch`, or pass --fresh to pay again."
    ),
    "maybe sent": marked(
        "Some requests were left out, because a run with --batch began to send them, and it is not known "
        "whether they arrived. Run `promptboard eval --batch` to find out and finish it, or pass --fresh to "
        "ask directly."
    ),
}


class OpenBatches:
    def __init__(self, database: Database) -> None:
        self._database, self._checked, self._has_any = database, -math.inf, False

    def state_of(self, key: str, since: float) -> Literal["sent", "maybe sent", ""]:
        """Empty unless a batch from ``since`` or later has this request's reply, or may still get it."""
        if (now := time.monotonic()) - self._checked > _CHECK_INTERVAL:
            self._checked, self._has_any = now, has_requests(self._database)
        if not self._has_any:
            return ""
        for request in requests_for(self._database, key, max(since, time.time() - KEPT)):
            if is_success(request.result):
                return "sent"
            if request.result or not (batch := find_batch(self._database, request.batch)):
                continue
            if batch.state in ("created", "closed"):
                return "sent"
            if batch.state == "creating" or not batch.is_abandoned:
                return "maybe sent"
        return ""
