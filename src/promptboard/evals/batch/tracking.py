"""Follow stored batches to their end, whoever began them, and save their results."""

from __future__ import annotations

import asyncio
import logging
import math
import time
from collections.abc import Mapping
from contextlib import suppress

from promptboard.core.i18n import error_message, paragraph, tr, trn
from promptboard.errors import ConfigError, ProviderError
from promptboard.evals.batch.records import clean_up, intent_of, result_data
from promptboard.models.batch.api import BatchApi, BatchResult, RemoteBatch
from promptboard.store.batches import (
    StoredBatch,
    all_batches,
    close_batch,
    count_unused_replies,
    find_batch,
    move_batch,
)
from promptboard.store.database import Database

# In seconds.
FIRST_POLL, LONGEST_POLL, _BACKOFF = 0.5, 60.0, 1.5
# How many downloads in a row must lack the same results before those count as lost: if some replies could be
# read, and if none could, as when a file is not there yet.
_DOWNLOADS, _DOWNLOADS_OF_NOTHING = 3, 8
_NOTICE_INTERVAL, _REMINDER_INTERVAL = 30.0, 900.0
# Polls of one batch in a row. With the backoff they take ten minutes or more.
MAX_POLL_FAILURES = 20

_log = logging.getLogger("promptboard")


class BatchTracker:
    """With ``fresh``, an earlier run's batch is given up if this account can't see it."""

    def __init__(self, database: Database, *, fresh: bool) -> None:
        self._database, self._fresh, self._started = database, fresh, time.time()
        self._notices: dict[str, tuple[float, str]] = {}
        # Whether it has yet to say that an interrupted run resumes.
        self.should_advise = True
        # The provider's ids of the batches that it has collected, by their ids in the store.
        self._collected: dict[str, str] = {}
        # By batch: how many results the last download had, and how many in a row have had as many.
        self._short_downloads: dict[str, tuple[int, int]] = {}

    def unused_reply_warnings(self) -> list[str]:
        """For the end of the run, as a later round may need a reply."""
        return [
            trn(
                "{count:,} paid reply of the batch {id} was not used by this run. If it was for this "
                "evaluation, its request has changed since, or --fresh has replaced it.",
                "{count:,} paid replies of the batch {id} were not used by this run. If they were for this "
                "evaluation, their requests have changed since, or --fresh has replaced them.",
                count,
                id=remote,
            )
            for id, remote in self._collected.items()
            if (count := count_unused_replies(self._database, id))
        ]

    async def tidy(self, api: BatchApi) -> None:
        """Finish what earlier runs of this account left, without waiting for any of it."""
        for batch in all_batches(self._database):
            if batch.account == api.account:
                with suppress(ProviderError):  # It is reported if this run needs that batch.
                    await self._advance(api, batch)

    async def wait(self, batches: Mapping[str, BatchApi]) -> None:
        """Until each has its results in the store, or has turned out never to have been created."""
        failures, pause = dict.fromkeys(batches, 0), FIRST_POLL
        while True:
            for id in list(failures):
                batch = find_batch(self._database, id)
                try:
                    progress = await self._advance(batches[id], batch)
                    failures[id] = 0
                except ProviderError as error:
                    failures[id] += 1
                    progress = _after_failure(batch, error, failures[id])
                if progress:
                    self._report(id, progress)
                else:
                    del failures[id]
            if not failures:
                return
            await asyncio.sleep(pause)
            pause = min(pause * _BACKOFF, LONGEST_POLL)

    async def _advance(self, api: BatchApi, batch: StoredBatch | None) -> str:
        """Says what it still waits for, or nothing."""
        if batch is None or batch.state == "closed":
            await clean_up(self._database, api, batch)
            return ""
        if batch.state != "created":
            return await self._recover(api, batch)
        try:
            remote = await api.retrieve(batch.details["remote"])
        except ProviderError as error:
            if error.status != 404:
                raise
            if self._is_of_this_run(batch) and find_batch(self._database, batch.id) == batch:
                # It was there a moment ago. To send it again could be to pay again and again.
                raise ProviderError(error_message(error), status=error.status) from None
            return await self._give_up(api, batch)
        if not remote.has_ended:
            return tr(
                "Waiting for the batch {id} of {model}: {status}, {done:,} of {size:,} done.",
                id=remote.id,
                model=batch.details["model"],
                status=remote.status,
                done=remote.done,
                size=batch.details["size"],
            )
        await self._collect(api, batch, remote)
        return ""

    def _is_of_this_run(self, batch: StoredBatch) -> bool:
        return batch.touched >= self._started

    async def _collect(self, api: BatchApi, batch: StoredBatch, remote: RemoteBatch) -> None:
        intent, rest = intent_of(batch), remote.rest
        found = await api.results(remote)
        kept = ""
        if found and not any(each.startswith(intent.token) for each in found):
            rest = BatchResult("failed", body=tr("Its results don't have the ids of its requests."))
        elif remote.result_files and len(found) < (intent.size if rest.ending == "missing" else remote.done):
            self._confirm_loss(batch, found)
            kept = tr("Some results are missing or unreadable, so its results were left with the provider.")
        results = [found.get(intent.custom_id(at), rest) for at in range(intent.size)]
        rest, *results = api.masked([rest, *results], batch.details["secrets"])
        # The provider's copy is deleted only after this, so a process that is killed reads it again.
        to_delete = {"remote": "", "result_files": ()} if kept else {"result_files": remote.result_files}
        closed = close_batch(self._database, batch, list(map(result_data, results)), **to_delete)
        if closed:
            self._collected[batch.id] = remote.id
            message = tr(
                "The batch {id} is over ({status}): {count:,} of {size:,} requests got a reply.",
                id=remote.id,
                status=remote.status,
                count=sum(each.is_success for each in results),
                size=intent.size,
            )
            _log.warning("%s", paragraph([message, rest.body, kept]))
        await clean_up(self._database, api, closed)

    def _confirm_loss(self, batch: StoredBatch, found: Mapping[str, BatchResult]) -> None:
        """Raises a ProviderError while another download may bring the results that this one lacks."""
        size, times = self._short_downloads.get(batch.id, (0, 0))
        times = times + 1 if size == len(found) else 1
        self._short_downloads[batch.id] = len(found), times
        has_replies = any(each.is_success for each in found.values())
        if not has_replies and self._is_of_this_run(batch):
            # A server that never gives results would be paid again and again.
            raise ProviderError(
                tr("None of its replies can be read. If that stays so, the next run sends the batch again.")
            )
        if times < (_DOWNLOADS if has_replies else _DOWNLOADS_OF_NOTHING):
            raise ProviderError(
                tr(
                    "Only {count:,} of its {size:,} results could be read.",
                    count=len(found),
                    size=batch.details["size"],
                )
            )

    async def _recover(self, api: BatchApi, batch: StoredBatch) -> str:
        """Its id was never recorded. Its process may have ended, or may still be submitting it."""
        is_abandoned = batch.is_abandoned  # Before the search, which may take long.
        if batch.state == "creating":
            others = {
                each.details.get("remote", "") for each in all_batches(self._database) if each.id != batch.id
            }
            if found := await api.find(intent_of(batch), others):
                remote, is_certain = found
                if not is_certain:
                    return tr(
                        "Waiting for the batch {id}, which may be the one that was being sent for {model}.",
                        id=remote.id,
                        model=batch.details["model"],
                    )
                move_batch(self._database, batch, "created", remote=remote.id)
                return await self._advance(api, find_batch(self._database, batch.id))
        if not is_abandoned:
            return tr(
                "Waiting to see whether a batch that was being sent for {model} has arrived.",
                model=batch.details["model"],
            )
        return await self._give_up(api, batch)

    async def _give_up(self, api: BatchApi, batch: StoredBatch) -> str:
        """The provider doesn't know it, so its requests are free to be sent."""
        latest = find_batch(self._database, batch.id)
        if latest is None or latest.state != batch.state:
            return await self._advance(api, latest)  # Another process has been quicker.
        if batch.state != "claimed" and batch.account != api.account and not self._fresh:
            raise ConfigError(
                tr(
                    "A batch for {model} holds some of these requests, but was sent with other credentials, "
                    "and these can't see it. Use those, or pass --fresh to pay for all requests again.",
                    model=batch.details["model"],
                )
            )
        closed = close_batch(self._database, batch, None)
        if closed and batch.state == "created":
            message = tr(
                "The provider no longer has the batch {id}, so its requests count as not sent.",
                id=batch.details["remote"],
            )
            _log.warning("%s", message)
        await clean_up(self._database, api, closed)
        return ""

    def _report(self, id: str, progress: str) -> None:
        now, (last, said) = time.monotonic(), self._notices.get(id, (-math.inf, ""))
        if now - last < (_REMINDER_INTERVAL if progress == said else _NOTICE_INTERVAL):
            return
        self._notices[id] = now, progress
        _log.warning("%s", progress)
        if self.should_advise:
            self.should_advise = False
            advice = tr(
                "A batch can take up to 24 hours. It is safe to stop with Ctrl-C: the batch goes on, and the "
                "same command resumes without paying again."
            )
            _log.warning("%s", advice)


def _after_failure(batch: StoredBatch | None, error: ProviderError, count: int) -> str:
    """What to say of a poll that failed. Raises if polling is of no more use."""
    assert batch  # Nothing is asked about a batch that the store no longer has.
    id = batch.details.get("remote", batch.id)
    if error.fault in ("transient", "unreachable") and count < MAX_POLL_FAILURES:
        return tr(
            "The batch {id} could not be checked, and will be checked again. {error}", id=id, error=error
        )
    message = tr(
        "The batch {id} could not be checked. It goes on, and running again resumes. {error}",
        id=id,
        error=error,
    )
    raise ProviderError(message, error.fault, status=error.status) from None
