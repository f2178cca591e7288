"""Take the requests that trials wait for through one round: read results, submit the rest, and wait."""

from __future__ import annotations

import asyncio
import logging
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Sequence

from promptboard.core.i18n import comma_list, tr
from promptboard.core.messages import Request
from promptboard.errors import ConfigError, ProviderError
from promptboard.evals.batch.meter import BatchMeter
from promptboard.evals.batch.orders import Order, QueueFull, Unanswered, api_of
from promptboard.evals.batch.queues import QueueLimit, check_headers, split
from promptboard.evals.batch.submission import submit
from promptboard.evals.batch.tracking import BatchTracker
from promptboard.evals.meter import Stopped
from promptboard.models.batch.api import BatchApi
from promptboard.models.middleware.retry import MAX_ATTEMPTS
from promptboard.models.model import Adapter, Model
from promptboard.store.batches import forget_requests, requests_for, turn_into_reply
from promptboard.store.database import Database
from promptboard.store.replies import StoredReply, find_reply

# In seconds, after a batch could not be submitted.
RETRY_WAIT = 2.0

# An account, a model and a protocol's path. OpenAI takes one model and one path in a batch.
_Queue = tuple[str, str, str]

_log = logging.getLogger("promptboard")


def nothing_to_batch(names: Sequence[str]) -> ConfigError:
    return ConfigError(
        tr(
            "--batch has nothing to send: it needs a model of OpenAI or Anthropic, and this evaluation asks "
            "only {models}. Leave out --batch. For a gateway to those two, set OPENAI_BASE_URL or "
            "ANTHROPIC_BASE_URL to its address.",
            models=comma_list(dict.fromkeys(names)),
        )
    )


class Dispatcher:
    """``before_submitting`` is called ahead of each round that may pay for something."""

    def __init__(
        self,
        database: Database,
        meter: BatchMeter,
        tracker: BatchTracker,
        before_submitting: Callable[[], Awaitable[None]],
    ) -> None:
        self._database, self._meter, self._tracker = database, meter, tracker
        self._before_submitting = before_submitting
        self.can_batch = False
        # By the name of each model that is asked directly.
        self.notices: dict[str, str] = {}
        # Those that are open, and those that failed, which code that runs again must see fail again.
        self._orders: dict[str, Order] = {}
        self._apis: dict[str, BatchApi] = {}
        self._tidied: set[str] = set()
        self._limits: defaultdict[_Queue, QueueLimit] = defaultdict(QueueLimit)
        # Since the last reply.
        self._failed_submissions: Counter[_Queue] = Counter()

    def order_for(
        self, model: Model, adapter: Adapter, request: Request, key: str | None, since: float
    ) -> Order | None:
        """None if the reply cache should answer: from the store, or by a direct call. For any thread."""
        if key and (order := self._orders.get(key)):
            return order
        if api := api_of(model, adapter):
            self.can_batch = True
            self._meter.batched.add((adapter.name, adapter.endpoint))
        if key and (api or not self.can_batch) and not self._meter.dry and not self._is_stored(key, since):
            api = api and self._apis.setdefault(api.account, api)
            return self._orders.setdefault(key, Order(key, since, model, adapter, request, api))
        if not api:
            self.note_direct(adapter.name)
        return None

    def note_direct(self, name: str) -> None:
        if name not in self.notices:
            self.notices[name] = tr(
                "{model} has no batch API that promptboard can use, so it is asked directly, with no "
                "discount.",
                model=name,
            )
            _log.warning("%s", self.notices[name])

    async def run_round(self, orders: Sequence[Order]) -> None:
        """It may end with no order done, and is then called again."""
        if not self.can_batch:
            raise nothing_to_batch([each.adapter.name for each in orders])
        for account in {each.api.account for each in orders if each.api} - self._tidied:
            self._tidied.add(account)
            await self._tracker.tidy(self._apis[account])
        for position, order in enumerate(orders):
            await self._read(order)
            if not position % 64:
                await asyncio.sleep(0)  # Ctrl-C needs a turn of the loop.
        # The trials that can go on may have more requests for this round.
        if any(each.is_done for each in orders):
            return
        unsent = [each for each in orders if not each.batch]
        check_headers(unsent)
        await self._before_submitting()
        queues: defaultdict[_Queue, list[Order]] = defaultdict(list)
        for order in unsent:
            if order.is_adopted:
                self._meter.settle(order, None)  # It is this run that sends it, so the limits apply.
            queues[_queue_of(order)].append(order)
        for queue, waiting in queues.items():
            await self._submit(queue, waiting)
        await self._tracker.wait({each.batch: each.api for each in orders if each.batch and each.api})

    def _is_stored(self, key: str, since: float) -> bool:
        return bool((stored := find_reply(self._database, key)) and stored.created >= since)

    async def _read(self, order: Order) -> None:
        """Finish the order from what the store holds, or else leave in it the line that it needs."""
        if not order.api or self._is_stored(order.key, order.since):
            self._meter.settle(order, None)
            self._finish(order)
            return
        stored = requests_for(self._database, order.key, order.since)
        if stored and order.reserve is None and not order.failures:
            self._meter.adopt(order)
        try:
            reply = await order.reply_from(stored)
        except Unanswered:
            order.api.sent_secrets.update(order.line.secrets if order.line else ())
        except QueueFull as full:
            limit = self._limits[_queue_of(order)]
            limit.refused, limit.reason = limit.refused + 1, str(full)
            self._send_again(order)
        except ProviderError as error:
            self._meter.settle(order, error)
            order.failures += 1
            if error.fault == "transient" and order.failures < MAX_ATTEMPTS:
                self._send_again(order)
            else:
                self._meter.gave_up(order.adapter.name, error)
                # As in a direct run, an error is not stored, so the next run asks again.
                forget_requests(self._database, order.key, [each.batch for each in order.read])
                self._fail(order, error)
        else:
            if order.reserve is None:
                self._meter.adopt(order)
            # It keeps the price of a direct call, which is what a gate or a comparison is about.
            kept = StoredReply(reply, None, order.read[-1].created)
            is_first = turn_into_reply(self._database, order.key, kept)
            self._meter.settle(order, reply if is_first else None)
            self._failed_submissions.pop(_queue_of(order), None)
            self._finish(order)

    def _send_again(self, order: Order) -> None:
        forget_requests(self._database, order.key, [order.read.pop().batch])
        order.batch = ""

    def _finish(self, order: Order) -> None:
        order.is_done = True
        self._orders.pop(order.key, None)

    def _fail(self, order: Order, error: ProviderError | Stopped) -> None:
        order.error, order.is_done = error, True

    async def _submit(self, queue: _Queue, orders: list[Order]) -> None:
        limit, api = self._limits[queue], self._apis[queue[0]]
        capacity = limit.next_round()
        if capacity == 0:
            message = tr(
                "{model} takes no batch now, not even of one request. Run again later. {reason}",
                model=orders[0].adapter.name,
                reason=limit.reason,
            )
            for order in orders:
                self._meter.settle(order, error := ProviderError(message, "account"))
                self._fail(order, error)
            return
        # Those that the meter has counted go first, as others may be waiting to see what they cost.
        orders.sort(key=lambda each: each.reserve is None)
        for part in split([each for each in orders[:capacity] if self._admit(each)], api):
            try:
                await submit(self._database, api, part)
            except ProviderError as error:
                await self._after_failed_submission(queue, error)
                return
            limit.sent += len(part)

    def _admit(self, order: Order) -> bool:
        try:
            return order.reserve is not None or self._meter.admit_order(order)
        except Stopped as error:
            self._fail(order, error)
            return False

    async def _after_failed_submission(self, queue: _Queue, error: ProviderError) -> None:
        message = tr("A batch for {model} could not be sent. {error}", model=queue[1], error=error)
        if error.fault in ("account", "request"):
            raise ConfigError(message) from None
        self._failed_submissions[queue] += 1
        if self._failed_submissions[queue] >= MAX_ATTEMPTS:
            raise ProviderError(message, error.fault, status=error.status) from None
        _log.warning("%s", message)
        await asyncio.sleep(RETRY_WAIT)


def _queue_of(order: Order) -> _Queue:
    assert order.api and order.line
    return order.api.account, order.line.model, order.line.path
