"""A connection to Redis that can't delay a call.

One thread owns it and sends what every event loop has queued in one round trip. After a late answer or an
error, callers stop using Redis, and only the thread checks when it is back.
"""

from __future__ import annotations

import asyncio
import logging
import queue
import threading
import time
from concurrent.futures import Future
from typing import Any

from promptboard.core.extras import require
from promptboard.core.i18n import tr
from promptboard.errors import ConfigError

TIMEOUT = 0.04
CHECK_INTERVAL = 1.0
_SLICES = 4
PREFIX = "promptboard:v1:"

# It writes, because a replica or a full server still answers a ping.
_CHECK = "return redis.call('SET', KEYS[1], 1, 'EX', 1)"

_log = logging.getLogger("promptboard")
_Job = tuple[tuple[Any, ...], Future[Any]]


def redis_client(url: str, variable: str, timeout: float, **options: Any) -> Any:
    """It connects on first use, and never tries again by itself. ``variable`` is the URL's setting."""
    redis = require("redis", "redis")
    try:
        return redis.Redis.from_url(
            url,
            protocol=2,
            socket_timeout=timeout,
            socket_connect_timeout=timeout,
            retry=redis.retry.Retry(redis.backoff.NoBackoff(), 0),
            **options,
        )
    except ValueError:
        # The URL isn't quoted, as it may hold a password.
        raise ConfigError(
            tr("{variable} is not a redis://, rediss:// or unix:// URL.", variable=variable)
        ) from None


class RedisConnection:
    def __init__(self, url: str, timeout: float = TIMEOUT, pause: float = CHECK_INTERVAL) -> None:
        self._client = redis_client(url, "PROMPTBOARD_REDIS", max(1, timeout))
        self.sharing = True
        self._timeout, self._pause = timeout, pause
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._closed = threading.Event()
        threading.Thread(target=self._run, name="promptboard-redis", daemon=True).start()

    def submit(self, script: str, key: str, *arguments: object) -> Future[Any]:
        answer: Future[Any] = Future()
        if self.sharing:
            self._jobs.put(((script, 1, PREFIX + key, *arguments), answer))
        else:
            answer.set_result(None)
        return answer

    async def evaluate(self, script: str, key: str, *arguments: object) -> Any:
        """The script's answer, or None if Redis doesn't give one in time."""
        answer = self.submit(script, key, *arguments)
        if answer.done():
            return answer.result()
        arrival = asyncio.wrap_future(answer)
        # In slices, since a pause of the whole process, as for garbage collection, uses up only one.
        for _ in range(_SLICES):
            await asyncio.wait([arrival], timeout=self._timeout / _SLICES)
            # The thread's own future is read, so that a busy event loop isn't mistaken for a slow Redis.
            if answer.done():
                return answer.result()
        self.sharing = False
        self._jobs.put(None)
        return None

    def close(self) -> None:
        self.sharing = False
        self._closed.set()
        self._jobs.put(None)

    def _run(self) -> None:
        while not self._closed.is_set():
            if jobs := self._take(self._jobs.get()):
                self._send(jobs)
            if not self.sharing:
                self._recover()
        self._client.close()

    def _take(self, first: _Job | None = None) -> list[_Job]:
        jobs = [first, *(self._jobs.get() for _ in range(self._jobs.qsize()))]
        return [job for job in jobs if job]

    def _send(self, jobs: list[_Job]) -> None:
        try:
            pipeline = self._client.pipeline(transaction=False)
            for command, _ in jobs:
                pipeline.eval(*command)
            results = pipeline.execute()
        except Exception:
            self.sharing, results = False, [None] * len(jobs)
        for (_, answer), result in zip(jobs, results, strict=True):
            answer.set_result(result)

    def _recover(self) -> None:
        for _, answer in self._take():
            answer.set_result(None)
        # One late answer is not an outage: only a check that fails as well is worth a warning.
        if problem := self._problem():
            _log.warning("%s Breakers and rate limits are local until it is back.", problem)
        while not self._closed.wait(self._pause):
            if not self._problem():
                if problem:
                    _log.info("Redis is back. Breakers and rate limits are shared again.")
                self.sharing = True
                return

    def _problem(self) -> str | None:
        if self._closed.is_set():
            return None
        started = time.monotonic()
        try:
            self._client.eval(_CHECK, 1, PREFIX + "check")
        except Exception as error:
            return tr("Redis can't be used ({type}).", type=type(error).__name__)
        return tr("Redis is too slow.") if time.monotonic() - started > self._timeout else None
