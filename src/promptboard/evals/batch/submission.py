"""Submit one batch, so that it can be found again wherever the process ends."""

from __future__ import annotations

import asyncio
import logging
import os
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from promptboard.core.i18n import trn
from promptboard.errors import ProviderError, StoreError
from promptboard.evals.batch.orders import Order
from promptboard.evals.batch.records import clean_up, details_of, intent_of, result_data
from promptboard.models.batch.api import BatchApi, BatchIntent, BatchLine, BatchResult, RemoteBatch
from promptboard.store.batches import StoredBatch, claim_requests, close_batch, move_batch, touch_batch
from promptboard.store.database import Database

# In seconds.
HEARTBEAT = 1.0
RATE_LIMIT_WAIT, _LONGEST_WAIT = 2.0, 60.0
_RATE_LIMIT_RETRIES = 2

_log = logging.getLogger("promptboard")


async def submit(database: Database, api: BatchApi, orders: Sequence[Order]) -> None:
    """Sets each order's ``batch``, unless another process was first or nothing was created.

    After a ProviderError it is set if the provider may have created the batch all the same.
    """
    lines = [each.line for each in orders if each.line]
    intent = BatchIntent(f"pb{os.urandom(10).hex()}", len(lines), await api.list_mark())
    details = details_of(intent, orders[0].model.name, api.fingerprints(lines))
    batch = StoredBatch(intent.token, api.account, "claimed", time.time(), details)
    if not claim_requests(
        database, batch, [each.claim for each in orders], max(each.since for each in orders)
    ):
        return
    async with _heartbeat(database, batch.id):
        if creating := await _upload(database, api, batch, lines):
            await _create(database, api, creating, orders, lines)


async def _upload(
    database: Database, api: BatchApi, batch: StoredBatch, lines: Sequence[BatchLine]
) -> StoredBatch | None:
    try:
        file = await api.upload(intent_of(batch), lines)
    except BaseException as error:
        closed = close_batch(database, batch, None)
        if isinstance(error, ProviderError):
            await clean_up(database, api, closed)
        raise
    if not (creating := move_batch(database, batch, "creating", file=file)):
        # This process was silent for so long that another has taken the requests over.
        await api.delete(intent_of(batch), "", ())
    return creating


async def _create(
    database: Database, api: BatchApi, batch: StoredBatch, orders: Sequence[Order], lines: Sequence[BatchLine]
) -> None:
    for order in orders:
        order.batch = batch.id
    try:
        remote = await _create_within_rate_limit(api, intent_of(batch), lines)
    except ProviderError as error:
        if _is_too_much(error):
            full = result_data(BatchResult("queue full", body=str(error)))
            await clean_up(database, api, close_batch(database, batch, [full] * len(lines)))
            return
        if _was_refused(error):
            for order in orders:
                order.batch = ""
            await clean_up(database, api, close_batch(database, batch, None))
        raise
    move_batch(database, batch, "created", remote=remote.id)
    message = trn(
        "Sent {count:,} request for {model} as the batch {id}.",
        "Sent {count:,} requests for {model} as the batch {id}.",
        len(lines),
        model=batch.details["model"],
        id=remote.id,
    )
    _log.warning("%s", message)


async def _create_within_rate_limit(
    api: BatchApi, intent: BatchIntent, lines: Sequence[BatchLine]
) -> RemoteBatch:
    for _ in range(_RATE_LIMIT_RETRIES):
        try:
            return await api.create(intent, lines)
        except ProviderError as error:
            if error.status != 429 or error.fault != "transient":
                raise
            await asyncio.sleep(min(error.retry_after or RATE_LIMIT_WAIT, _LONGEST_WAIT))
    return await api.create(intent, lines)


def _is_too_much(error: ProviderError) -> bool:
    return error.status == 413 or (error.status == 429 and error.fault != "account")


def _was_refused(error: ProviderError) -> bool:
    """After a timeout, a lost connection or a server's error, the batch may exist."""
    return error.fault != "transient"


@asynccontextmanager
async def _heartbeat(database: Database, id: str) -> AsyncIterator[None]:
    """Shows other processes that this one is still submitting."""

    async def beat() -> None:
        while True:
            await asyncio.sleep(HEARTBEAT)
            with suppress(StoreError):  # The next step reports it.
                touch_batch(database, id)

    task = asyncio.create_task(beat())
    try:
        yield
    finally:
        task.cancel()
