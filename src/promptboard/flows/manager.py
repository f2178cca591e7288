"""A flow's sessions: their ids, their expiry, and one writer at a time."""

from __future__ import annotations

import asyncio
import hashlib
import json
import logging
import os
import secrets
import threading
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import TypeVar

from promptboard.core.i18n import tr
from promptboard.errors import FlowError, StoreError
from promptboard.flows.owner import SessionOwner
from promptboard.flows.record import SessionRecord
from promptboard.flows.stores import BUSY, SessionStore, open_store

T = TypeVar("T")

# The seconds for which a killed worker can hold a session. A live one renews its lease as the step runs.
LEASE = 5.0

_log = logging.getLogger("promptboard")


def new_id() -> str:
    return secrets.token_urlsafe(32)


def full_digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class SessionManager:
    """One session. Its key is a digest, so the store holds no id, and another user's id finds nothing."""

    def __init__(self, url: str, key: str, owner: SessionOwner, idle: float, wait: float) -> None:
        self._url, self._key, self._owner, self._idle, self._wait = url, key, owner, idle, wait

    async def create(self, record: SessionRecord) -> None:
        self._owner.claim(record)
        await self._in_thread(lambda store: store.create(self._key, record.to_json(), self._idle))

    async def read(self) -> SessionRecord:
        record = self._parse(await self._read())
        if not self._owner.is_first_mount(record):
            return record
        async with self.lock() as claimed:
            return claimed

    async def delete(self) -> None:
        """Another owner's session stays. One that can't be parsed has no owner."""
        body = await self._read()
        with suppress(FlowError):
            if body and not self._is_own(SessionRecord.from_json(body)):
                return
        await self._in_thread(lambda store: store.delete(self._key))

    @asynccontextmanager
    async def lock(self) -> AsyncIterator[SessionRecord]:
        """The record, which is saved at the end of the block, unless the block raises."""
        holder = new_id()
        body = await self._acquire(holder)
        new_body, finished = None, threading.Event()
        # In a thread, so that leases are renewed even if the event loop is blocked.
        threading.Thread(target=self._renew, args=(holder, finished), daemon=True).start()
        try:
            self._owner.claim(record := self._parse(body))
            yield record
            new_body = record.to_json()
        finally:
            finished.set()
            if new_body is None:
                with suppress(FlowError):
                    await self._write(holder, None, 0)
        if not await self._write(holder, new_body, 0):
            self._parse(await self._read())
            raise FlowError(tr("Another request took over this session. Try again."), "SESSION_BUSY")

    async def _acquire(self, holder: str) -> str | None:
        deadline, pause = time.monotonic() + self._wait, 0.005
        while (
            body := await self._in_thread(lambda store: store.acquire(self._key, holder, LEASE, self._idle))
        ) == BUSY:
            if time.monotonic() >= deadline:
                raise FlowError(
                    tr("Another request of this session is still running. Try again."), "SESSION_BUSY"
                )
            await asyncio.sleep(pause := min(pause * 1.5, 0.2))
        return body

    def _renew(self, holder: str, finished: threading.Event) -> None:
        while not finished.wait(LEASE / 5):
            with suppress(StoreError):
                open_store(self._url).write(self._key, holder, None, LEASE, self._idle)

    async def _read(self) -> str | None:
        return await self._in_thread(lambda store: store.read(self._key, self._idle))

    async def _write(self, holder: str, body: str | None, lease: float) -> bool:
        return await self._in_thread(lambda store: store.write(self._key, holder, body, lease, self._idle))

    def _parse(self, body: str | None) -> SessionRecord:
        if body and self._is_own(record := SessionRecord.from_json(body)):
            return record
        raise FlowError(
            tr(
                "No such session. One expires after {idle:g} idle minutes: start another.",
                idle=self._idle / 60,
            ),
            "SESSION_NOT_FOUND",
        )

    def _is_own(self, record: SessionRecord) -> bool:
        """If not, the log says why. The caller learns nothing of another's session."""
        owner, name = self._owner, self._owner.graph.name
        if not owner.is_same_mount(record):
            _log.warning("%s: a session was refused, as it began at another host name or path.", name)
        elif not owner.is_same_flow(record):
            _log.warning(
                "%s: a session was refused, as it began in another prompt or flow of this name.", name
            )
        elif changed := owner.changed_context(record):
            _log.warning(
                "%s: a session was refused, as it began with another context. If these values may change "
                "for one caller, add them to the mount's unscoped=: %s",
                name,
                ", ".join(changed),
            )
        else:
            return True
        return False

    async def _in_thread(self, job: Callable[[SessionStore], T]) -> T:
        running = asyncio.wrap_future(_threads(os.getpid()).submit(lambda: job(open_store(self._url))))
        try:
            # A request that is cancelled still frees its session.
            return await asyncio.shield(running)
        except StoreError as error:
            raise FlowError(tr("Sessions can't be reached. Try again soon."), "SESSIONS_DOWN") from error


@cache
def _threads(_process: int) -> ThreadPoolExecutor:
    """Separate threads, so that a session is released however busy the application's threads are."""
    return ThreadPoolExecutor(16, "promptboard-sessions")
