"""Cut one model's requests into the batches that its provider will take."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from promptboard.evals.batch.orders import Order
from promptboard.models.batch.api import BatchApi

# A line's custom id and the JSON around its body.
_LINE_OVERHEAD = 150
_MAX_REFUSALS_OF_ONE = 3


def split(orders: Sequence[Order], api: BatchApi) -> Iterator[list[Order]]:
    """Within the limits on one batch. A request that alone is too large is left to the server to refuse."""
    part: list[Order] = []
    size = 0
    for order in orders:
        own = len(order.line.body if order.line else b"") + _LINE_OVERHEAD
        if part and (len(part) >= api.max_requests or size + own > api.max_bytes):
            yield part
            part, size = [], 0
        part.append(order)
        size += own
    if part:
        yield part


@dataclass
class QueueLimit:
    """How many requests a model's queue takes at once. The limit is the account's, and no API reports it."""

    capacity: int | None = None
    # Of the last round. ``reason`` is the provider's.
    sent: int = 0
    refused: int = 0
    reason: str = ""
    _refusals_of_one: int = 0

    def next_round(self) -> int | None:
        """How many to send now. None is no limit, and 0 means that the queue takes nothing."""
        accepted = self.sent - self.refused
        if accepted > 0:
            self._refusals_of_one = 0
        if self.refused:
            self._refusals_of_one += self.refused == 1 and accepted <= 0
            self.capacity = accepted if accepted > 0 else max(1, self.refused // 2)
        elif self.capacity and self.sent:
            self.capacity += self.capacity // 2 + 1  # Others' batches may have been what filled it.
        self.sent = self.refused = 0
        return 0 if self._refusals_of_one >= _MAX_REFUSALS_OF_ONE else self.capacity
