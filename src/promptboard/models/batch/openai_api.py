"""OpenAI's Batch API: a file of requests goes up, and a file of replies and one of errors come back."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any
from urllib.parse import quote

from promptboard.core.credentials import mask_secrets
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
from promptboard.models.providers.remote import Json

# The statuses of a batch that has ended, with what they mean for a request that got no answer.
_ENDINGS: dict[str, Ending] = {
    "completed": "missing",
    "expired": "expired",
    "cancelled": "cancelled",
    "failed": "failed",
}
_ERROR_CODES: dict[str, Ending] = {"batch_expired": "expired", "batch_cancelled": "cancelled"}
# The code for a model's limit on enqueued tokens, which fails a batch after it was created.
_QUEUE_FULL = "token_limit_exceeded"
_METADATA_KEY = "promptboard"
_MAX_REASONS, _MAX_REASON_LENGTH = 3, 300


class OpenAiBatches(BatchApi):
    sdk = "openai"
    max_requests = 50_000
    max_bytes = 200_000_000

    async def _newest(self) -> ListMark:
        page = await self._call(lambda client, options: client.batches.list(limit=1, **options))
        with self._reading():
            return next((ListMark(each.id, float(each.created_at)) for each in page.data), ListMark())

    async def upload(self, intent: BatchIntent, lines: Sequence[BatchLine]) -> str:
        content = b"".join(_file_line(intent.custom_id(at), line) for at, line in enumerate(lines))
        file = (_file_name(intent), content, "application/jsonl")
        uploaded = await self._call(
            lambda client, options: client.files.create(file=file, purpose="batch", **options),
            TRANSFER_TIMEOUT,
        )
        with self._reading():
            return text_field(uploaded.id)

    async def create(self, intent: BatchIntent, lines: Sequence[BatchLine]) -> RemoteBatch:
        fields = {
            "input_file_id": intent.file,
            "endpoint": _endpoint(lines[0]),
            "completion_window": "24h",
            "metadata": {_METADATA_KEY: intent.token},
        }
        return self._remote(
            await self._call(lambda client, options: client.batches.create(**fields, **options))
        )

    async def find(self, intent: BatchIntent, others: Collection[str]) -> tuple[RemoteBatch, bool] | None:
        query: Json = {"limit": PAGE_SIZE}
        while True:
            page = await self._call(lambda client, options: client.batches.list(**query, **options))
            with self._reading():
                for each in page.data:
                    # A gateway may drop the metadata, or give a file another id.
                    token = (each.metadata or {}).get(_METADATA_KEY)
                    if token == intent.token or each.input_file_id == intent.file:
                        return self._remote(each), True
                if not page.has_next_page() or page.data[-1].created_at < intent.mark.created:
                    return None
                query["after"] = page.data[-1].id

    async def retrieve(self, id: str) -> RemoteBatch:
        batch = self._remote(await self._call(lambda client, options: client.batches.retrieve(id, **options)))
        if batch.status == "completed" and not batch.result_files:
            raise ProviderError(tr("The batch {id} is complete, but has no file of results yet.", id=id))
        return batch

    async def results(self, batch: RemoteBatch) -> dict[str, BatchResult]:
        found: dict[str, BatchResult] = {}
        for file in reversed(batch.result_files):  # A reply takes the place of an error.
            found |= await self._download(f"/files/{quote(file, safe='')}/content")
        return found

    async def delete(self, intent: BatchIntent, id: str, result_files: Sequence[str]) -> None:
        uploads = [intent.file]
        if not intent.file:
            # The upload may have ended after the process did.
            page = await self._call(lambda client, options: client.files.list(purpose="batch", **options))
            with self._reading():
                uploads = [each.id for each in page.data if each.filename == _file_name(intent)]
        for file in (*uploads, *result_files):
            await self._call_if_found(partial(_delete_file, file))

    def _remote(self, batch: Any) -> RemoteBatch:
        with self._reading():
            errors = (batch.errors.data or []) if batch.errors else []
            ending = _ENDINGS.get(batch.status, "missing")
            if ending == "failed" and any(each.code == _QUEUE_FULL for each in errors):
                ending = "queue full"
            reasons = list(dict.fromkeys(str(each.message or each.code) for each in errors))[:_MAX_REASONS]
            secrets = (*self._connection.secrets, *self.sent_secrets)
            reason = " ".join(mask_secrets(each, secrets)[:_MAX_REASON_LENGTH] for each in reasons)
            counts = batch.request_counts
            return RemoteBatch(
                id=text_field(batch.id),
                status=text_field(batch.status),
                has_ended=batch.status in _ENDINGS,
                done=(counts.completed or 0) + (counts.failed or 0) if counts else 0,
                result_files=tuple(filter(None, [batch.output_file_id, batch.error_file_id])),
                rest=BatchResult(ending, body=reason),
            )

    def _result(self, line: Json) -> BatchResult:
        response, error = line.get("response") or {}, line.get("error") or {}
        if ending := _ERROR_CODES.get(error.get("code", "")):
            return BatchResult(ending)
        if response.get("body"):
            return self._answer(int(response.get("status_code") or 200), response["body"])
        if error:
            # With no status of its own, its code decides what kind of error it is.
            return self._answer(int(response.get("status_code") or 200), {"error": error})
        return BatchResult("missing")


def _endpoint(line: BatchLine) -> str:
    return f"/v1{line.path}"


def _file_name(intent: BatchIntent) -> str:
    return f"promptboard-{intent.token}.jsonl"


def _file_line(custom_id: str, line: BatchLine) -> bytes:
    head = json.dumps({"custom_id": custom_id, "method": "POST", "url": _endpoint(line)})
    return head[:-1].encode() + b', "body": ' + line.body + b"}\n"


def _delete_file(file: str, client: Any, options: Json) -> Any:
    return client.files.delete(file, **options)
