"""Cut one model's requests into the batches that its provider will take."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from promptboard.core.i18n import comma_list, tr
from promptboard.errors import UsageError
from promptboard.evals.batch.orders import Order
from promptboard.models.batch.api import BatchApi

# A line's custom id and the JSON around its body.
_LINE_OVERHEAD = 150
_MAX_REFUSALS_OF_ONE = 3
# For one address and model, in one round.
_MAX_HEADER_SETS = 5


def check_headers(orders: Sequence[Order]) -> None:
    """A batch is sent with one set of headers, so a header for each case would make a batch for each."""
    apis: defaultdict[tuple[str, str], set[BatchApi]] = defaultdict(set)
    for order in orders:
        if order.api:
            apis[order.api.address, order.adapter.name].add(order.api)
    for (_, model), own in apis.items():
        if len(own) > _MAX_HEADER_SETS:
            raise UsageError(
                tr(
                    "The requests for {model} would need {count:,} batches, because they differ in: {names}. "
                    "All requests in a batch share their headers, key and address. Send the same for every "
                    "case, or leave out --batch.",
                    model=model,
                    count=len(own),
                    names=comma_list(_differing_headers(own)) or tr("the key or the query of the address"),
                )
            )


def _differing_headers(apis: Collection[BatchApi]) -> list[str]:
    names = sorted({name for api in apis for name in api.headers})
    return [name for name in names if len({api.headers.get(name) for api in apis}) > 1]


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
