"""Write spans to a store in batches, on a thread that no call waits for."""

from __future__ import annotations

import logging
import math
import os
import re
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from promptboard.core.i18n import tr
from promptboard.core.paths import default_store
from promptboard.core.process import ProcessLocal, process_lock
from promptboard.errors import ConfigError, StoreError
from promptboard.tracing import lifecycle
from promptboard.tracing.rows import label, to_row
from promptboard.tracing.span import Span
from promptboard.tracing.static_text import StaticText
from promptboard.tracing.watch import FreezeWatcher

if TYPE_CHECKING:
    from promptboard.store.database import Database

MAX_ROWS = 20_000
MAX_BYTES = 32_000_000
BATCH_ROWS = 500
BATCH_SECONDS = 0.25
MAX_RETRY_SECONDS = 10.0
EXIT_SECONDS = 5.0
POOL_WORKER_SECONDS = 1.0
LOG_SECONDS = 60.0
MAX_VERSIONS = 1_000
CLEANUP_ROWS = 5_000
CLEANUP_SECONDS = 600.0

# A span, or its row with the size of its text.
Queued = tuple[Span | dict[str, Any], int]

log = logging.getLogger("promptboard.tracing")


class Writer:
    """A row stays in the queue until it is committed, so an outage loses only what doesn't fit."""

    def __init__(self, store: str, days: float | None = None) -> None:
        # The thread connects later, and again after a fault, when the process may be in another folder.
        store = store or f"sqlite:///{default_store()}"
        relative = re.fullmatch(r"sqlite:///([^/:].*)", store)
        self.store = f"sqlite:///{Path(relative[1]).absolute()}" if relative else store
        self._days = days
        self._store_lock, self._condition = process_lock(), ProcessLocal(threading.Condition)
        self.reset()

    @property
    def using_store(self) -> threading.RLock:
        return self._store_lock.get()

    @property
    def _changed(self) -> threading.Condition:
        return self._condition.get()

    def reset(self) -> None:
        self.dropped = 0
        # What the running thread waits on. A fork or gevent's patch makes it another than ``_changed``.
        self._running: threading.Condition | None = None
        self._rows: deque[Queued] = deque()
        self._bytes = self._written = self._failures = self._dropped_logged = 0
        self._flush_requested = self._closing = False
        self._logged: dict[str, float] = {}
        self._database: Database | None = None
        self.watch = FreezeWatcher(self._read_frozen)
        self._versions: deque[tuple[Span, Callable[[], dict[str, Any]]]] = deque()
        self._known: dict[tuple[str, str], Callable[[], StaticText]] = {}
        self._next_cleanup = 0.0

    def register_version(self, span: Span, describe: Callable[[], dict[str, Any]]) -> None:
        """Have a prompt's version stored with its first trace."""
        if (key := (span.prompt, span.fingerprint)) not in self._known and len(self._known) < MAX_VERSIONS:
            self._known[key] = cache(
                lambda: StaticText({e["name"]: e["text"] for e in describe()["sections"]})
            )
            self._versions.append((span, describe))

    def static_text(self, span: Span) -> StaticText:
        """The text that its version holds, so that its trace need not."""
        known = self._known.get((span.prompt, span.fingerprint))
        return known() if known else StaticText({})

    def put(self, span: Span) -> None:
        # Text has to be measured now. Without any, the thread makes the row, off the call's path.
        has_text = span.inputs or span.output is not None or span.error_message or span.request
        row = to_row(span) if has_text or span.steps else None
        size = len(row["body"]) + len(row["timeline"] or "") if row else 0
        with self._changed:
            if len(self._rows) >= MAX_ROWS or self._bytes + size > MAX_BYTES:
                self.dropped += 1
            else:
                self._rows.append((row or span, size))
                self._bytes += size
            if self._running is not self._changed:
                threading.Thread(
                    target=self._run, args=(self._changed,), name="promptboard-traces", daemon=True
                ).start()
                self._running = self._changed
                lifecycle.active.add(self)
                lifecycle.flush_before_hard_exit()
            elif len(self._rows) in (1, BATCH_ROWS):
                self._changed.notify_all()
            # A backlog means that the store is slow or down, and then no call waits for it.
            if len(self._rows) == 1 and lifecycle.is_pool_worker():
                self.flush(POOL_WORKER_SECONDS)

    def flush(self, timeout: float) -> bool:
        """Whether all that was queued is written. It stops waiting for a store that keeps failing."""
        with self._changed:
            # The first failure may be only a stale connection, or an attempt that was already under way.
            goal, max_failures = self._written + len(self._rows), self._failures + 2
            deadline = time.monotonic() + timeout
            while self._written < goal and self._failures < max_failures and self._running:
                if not self._flush_requested:
                    self._flush_requested = True
                    self._changed.notify_all()
                if (left := deadline - time.monotonic()) <= 0:
                    break
                self._changed.wait(min(left, threading.TIMEOUT_MAX))
            return self._written >= goal

    def flush_at_exit(self, since: float) -> None:
        self.flush(since + EXIT_SECONDS - time.monotonic())
        self._report_loss()

    def close(self) -> None:
        """Let the thread end once the queue is empty, or at the store's next failure."""
        with self._changed:
            self._closing = True
            self._changed.notify_all()

    def _disconnect(self) -> None:
        database, self._database = self._database, None
        if database:
            with suppress(Exception):
                database.close()

    def _report_loss(self) -> None:
        if lost := len(self._rows) + self.dropped - self._dropped_logged:
            log.warning("%d traces were not written: the store was too slow or unreachable.", lost)

    def _run(self, changed: threading.Condition) -> None:
        pause = BATCH_SECONDS
        while batch := self._next_batch(changed, pause):
            with self.using_store:
                written = self._write(batch)
            pause = BATCH_SECONDS if written else min(pause * 2, MAX_RETRY_SECONDS)
            if (dropped := self.dropped) > self._dropped_logged and self._may_log("dropped"):
                log.warning("%d traces were dropped: the queue was full.", dropped - self._dropped_logged)
                self._dropped_logged = dropped
            self._finish_batch(batch, written)
        with self.using_store:
            self._disconnect()

    def _next_batch(self, changed: threading.Condition, pause: float) -> list[Queued]:
        healthy = pause == BATCH_SECONDS
        with changed:
            changed.wait_for(lambda: self._rows or self._closing)
            changed.wait_for(
                lambda: self._flush_requested or self._closing or (healthy and len(self._rows) >= BATCH_ROWS),
                pause,
            )
            if changed is not self._changed:
                # Under gevent a forked child has a copy of this thread, which can't end without an error.
                changed.wait_for(lambda: False)
            self._flush_requested = False
            if not self._rows:
                self._running = None
                lifecycle.active.discard(self)
            return list(islice(self._rows, BATCH_ROWS))

    def _write(self, batch: list[Queued]) -> bool:
        try:
            from promptboard.store.events import save_version
            from promptboard.store.traces import save_traces

            database = self._connect()
            while self._versions:
                span, describe = self._versions[0]
                name = str(label(span.prompt))
                save_version(database, name, span.fingerprint, span.started, describe(), running=True)
                self._versions.popleft()
            save_traces(database, [to_row(each) if isinstance(each, Span) else each for each, _ in batch])
            self._delete_expired(database)
        except Exception as error:
            self._disconnect()
            if self._may_log("failed"):
                log.warning("Traces can't be written for now. %s", _without_password(str(error), self.store))
            return False
        return True

    def _connect(self) -> Database:
        from promptboard.store.database import Database

        self._database = self._database or Database(self.store)
        return self._database

    def _read_frozen(self) -> dict[str, str]:
        lifecycle.active.add(self)  # So that a fork waits for it.
        with self.using_store:
            from promptboard.store.freezes import frozen_prompts

            if self._database:
                # Servers and proxies drop a connection that has been idle.
                with suppress(StoreError):
                    return frozen_prompts(self._database)
                self._disconnect()
            try:
                return frozen_prompts(self._connect())
            except Exception:
                self._disconnect()
                raise

    def _delete_expired(self, database: Database) -> None:
        """A batch at a time, so that a backlog blocks no other writer."""
        from promptboard.store.traces import delete_traces

        if time.time() < self._next_cleanup:
            return
        try:
            days = self._days or parse_days(os.environ.get("PROMPTBOARD_TRACE_DAYS") or None)
            if days and not delete_traces(database, time.time() - days * 86400, CLEANUP_ROWS):
                return
        except ConfigError as error:
            log.warning("%s No trace is deleted.", error)
        except StoreError as error:  # An account that may only insert must not lose its new traces.
            log.warning("Old traces can't be deleted. %s", _without_password(str(error), self.store))
        self._next_cleanup = time.time() + CLEANUP_SECONDS

    def _finish_batch(self, batch: list[Queued], written: bool) -> None:
        if abandoned := self._closing and not written:
            self._report_loss()
        with self._changed:
            if written:
                self._written += len(batch)
                self._bytes -= sum(self._rows.popleft()[1] for _ in batch)
            else:
                self._failures += 1
            if abandoned:
                self._rows.clear()
                self._bytes = 0
            self._changed.notify_all()

    def _may_log(self, topic: str) -> bool:
        if time.monotonic() - self._logged.get(topic, -math.inf) < LOG_SECONDS:
            return False
        self._logged[topic] = time.monotonic()
        return True


def parse_days(days: str | float | None) -> float | None:
    with suppress(ValueError, TypeError):
        if days is None or 0 < float(days) < math.inf:
            return None if days is None else float(days)
    raise ConfigError(
        tr("Traces are kept for a number of days above 0 (PROMPTBOARD_TRACE_DAYS), not {days!r}.", days=days)
    )


def _without_password(message: str, store: str) -> str:
    # A password with a bare "@" is read as partly the host's name, which errors quote.
    if credentials := re.search(r"//[^:/]*:(.+)@", store):
        for piece in filter(None, credentials[1].split("@")):
            message = message.replace(piece, "***")
    return re.sub(r"(?<=password=)[^&\s]+", "***", message)
