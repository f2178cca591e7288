"""Anthropic's Message Batches API: the requests go in the call that creates the batch."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from typing import Any
from urllib.parse import quote

from promptboard.core.i18n import tr
from promptboard.errors import ProviderError
from promptboard.models.batch.api import (
    PAGE_SIZE,
    TRANSFER_TIMEOUT,
    BatchApi,
    BatchIntent,
    BatchLine,
    BatchResult,
    Ending,
    ListMark,
    RemoteBatch,
    text_field,
)
from promptboard.models.providers.config import ModelConfig
from promptboard.models.providers.faults import status_of
from promptboard.models.providers.registry import Provider
from promptboard.models.providers.remote import Json

_ENDINGS: dict[str, Ending] = {"expired": "expired", "canceled": "cancelled"}
_FINISHED = ("succeeded", "errored", "canceled", "expired")


class AnthropicBatches(BatchApi):
    sdk = "anthropic"
    max_requests = 100_000
    max_bytes = 256_000_000

    def __init__(self, model: ModelConfig, provider: Provider) -> None:
        super().__init__(model, provider)
        # One custom id of each batch that a search has read.
        self._samples: dict[str, str] = {}

    async def _newest(self) -> ListMark:
        page = await self._call(lambda client, options: client.messages.batches.list(limit=1, **options))
        with self._reading():
            return next((ListMark(each.id, each.created_at.timestamp()) for each in page.data), ListMark())

    async def upload(self, intent: BatchIntent, lines: Sequence[BatchLine]) -> str:
        return ""

    async def create(self, intent: BatchIntent, lines: Sequence[BatchLine]) -> RemoteBatch:
        requests = [
            {"custom_id": intent.custom_id(at), "params": json.loads(line.body)}
            for at, line in enumerate(lines)
        ]
        created = await self._call(
            lambda client, options: client.messages.batches.create(requests=requests, **options),
            TRANSFER_TIMEOUT,
        )
        return self._remote(created)

    async def find(self, intent: BatchIntent, others: Collection[str]) -> tuple[RemoteBatch, bool] | None:
        """A batch has no label. Only the custom ids in its results show whose it is, once it has ended."""
        possible = None
        for batch in await self._created_since(intent):
            if batch.id in others:
                continue
            if not batch.has_ended:
                possible = batch, False
                continue
            if batch.id not in self._samples:
                sample = next(iter(await self.results(batch)), "")
                if batch.result_files and not sample:  # It may be this one, so nothing is sent again.
                    raise ProviderError(tr("The results of the batch {id} can't be read.", id=batch.id))
                self._samples[batch.id] = sample
            if self._samples[batch.id].startswith(intent.token):
                return batch, True
        return possible

    async def _created_since(self, intent: BatchIntent) -> list[RemoteBatch]:
        """Those of the intent's size. The list begins with the newest."""
        query: Json = {"limit": PAGE_SIZE}
        found: list[RemoteBatch] = []
        while True:
            page = await self._call(lambda client, options: client.messages.batches.list(**query, **options))
            with self._reading():
                for each in page.data:
                    if each.id == intent.mark.id or each.created_at.timestamp() < intent.mark.created:
                        return found
                    if (batch := self._remote(each)).done + each.request_counts.processing == intent.size:
                        found.append(batch)
                if not page.has_next_page():
                    return found
                query["after_id"] = page.data[-1].id

    async def retrieve(self, id: str) -> RemoteBatch:
        return self._remote(
            await self._call(lambda client, options: client.messages.batches.retrieve(id, **options))
        )

    async def results(self, batch: RemoteBatch) -> dict[str, BatchResult]:
        if not batch.result_files:
            return {}
        # The SDK would follow results_url, which takes a gateway's key to Anthropic's own host.
        return await self._download(f"/v1/messages/batches/{quote(batch.id, safe='')}/results")

    async def delete(self, intent: BatchIntent, id: str, result_files: Sequence[str]) -> None:
        if id:
            await self._call_if_found(lambda client, options: client.messages.batches.delete(id, **options))

    def _remote(self, batch: Any) -> RemoteBatch:
        with self._reading():
            return RemoteBatch(
                id=text_field(batch.id),
                status=text_field(batch.processing_status),
                has_ended=batch.processing_status == "ended",
                done=sum(getattr(batch.request_counts, name) for name in _FINISHED),
                result_files=() if batch.archived_at else ("results",),
            )

    def _result(self, line: Json) -> BatchResult:
        result = line["result"]
        if result["type"] == "succeeded":
            return self._answer(200, result["message"])
        if result["type"] == "errored":
            return self._answer(status_of(result["error"]) or 500, result["error"])
        return BatchResult(_ENDINGS.get(result["type"], "missing"))
