"""What the store holds of a batch, and how a batch that has ended is cleared away."""

from __future__ import annotations

import logging
from dataclasses import astuple
from typing import Any

from promptboard.core.i18n import tr
from promptboard.errors import ProviderError
from promptboard.models.batch.api import BatchApi, BatchIntent, BatchResult, ListMark
from promptboard.models.batch.secrets import Fingerprint
from promptboard.store.batches import StoredBatch, forget_batch
from promptboard.store.database import Database

_log = logging.getLogger("promptboard")


def details_of(intent: BatchIntent, model: str, secrets: list[Fingerprint]) -> dict[str, Any]:
    """Later steps add ``file``, the provider's id as ``remote``, and ``result_files``."""
    return {"model": model, "size": intent.size, "mark": astuple(intent.mark), "secrets": secrets}


def intent_of(batch: StoredBatch) -> BatchIntent:
    details = batch.details
    return BatchIntent(batch.id, details["size"], ListMark(*details["mark"]), details.get("file", ""))


def result_data(result: BatchResult) -> list[Any]:
    return [result.ending, result.status, result.body]


async def clean_up(database: Database, api: BatchApi, batch: StoredBatch | None) -> None:
    """Delete a closed batch's data from the provider. If that fails, the next run tries again."""
    if batch is None:
        return
    try:
        await api.delete(
            intent_of(batch), batch.details.get("remote", ""), batch.details.get("result_files", ())
        )
    except ProviderError as error:
        _log.warning("%s", tr("A batch's data could not be deleted from its provider. {error}", error=error))
        if error.fault in ("transient", "unreachable"):
            return
    forget_batch(database, batch.id)
