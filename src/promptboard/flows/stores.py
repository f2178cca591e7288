"""Where sessions are stored. Each operation is atomic, and all times are in seconds.

A writer takes a lease on a session, and its write counts only if nobody has taken the lease since. So a
killed worker's lease expires, and a stalled worker can't overwrite a later update.
"""

from __future__ import annotations

import os
import time
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from promptboard.core.extras import require
from promptboard.core.i18n import tr
from promptboard.errors import ConfigError, StoreError
from promptboard.models.middleware.redis_client import redis_client

# What ``acquire`` returns for a session that is leased to another writer. No stored body is empty.
BUSY = ""


class SessionStore(Protocol):
    def create(self, key: str, body: str, idle: float) -> None:
        """Does nothing if the session exists."""

    def read(self, key: str, idle: float) -> str | None:
        """Reading restarts the idle time."""

    def acquire(self, key: str, holder: str, lease: float, idle: float) -> str | None:
        """The body, now leased to the holder, or BUSY."""

    def write(self, key: str, holder: str, body: str | None, lease: float, idle: float) -> bool:
        """Set the body, if one is given, and the lease, where 0 releases it. False if the lease was lost."""

    def delete(self, key: str) -> None: ...


def open_store(url: str) -> SessionStore:
    # A forked worker must not share its parent's connection.
    return _open_store(url, os.getpid())


def resolve_url(url: str | None) -> str:
    url = url or os.environ.get("PROMPTBOARD_SESSIONS") or ""
    if url and not url.startswith(("sqlite:///", "redis://", "rediss://", "unix://")):
        raise ConfigError(
            tr("The sessions' address (PROMPTBOARD_SESSIONS) must start with sqlite:/// or redis://.")
        )
    if url and not url.startswith("sqlite"):
        open_store(url)  # It connects later, but a missing extra or a bad port is found now.
    return url or f"sqlite:///{Path.cwd()}/.promptboard/sessions.db"


@cache
def _open_store(url: str, _process: int) -> SessionStore:
    return SqliteSessionStore(url) if url.startswith("sqlite") else RedisSessionStore(url)


class SqliteSessionStore:
    _LIVE = "key = :key AND expires > :now"
    _TOUCH = "UPDATE promptboard_sessions SET expires = max(expires, :now + :idle)"

    def __init__(self, url: str) -> None:
        from promptboard.store.database import Database

        self._database = Database(url, "PROMPTBOARD_SESSIONS")

    def create(self, key: str, body: str, idle: float) -> None:
        self._run("DELETE FROM promptboard_sessions WHERE expires <= :now")
        insert = "INSERT OR IGNORE INTO promptboard_sessions VALUES (:key, :now + :idle, '', 0, :body)"
        self._run(insert, key=key, body=body, idle=idle)

    def read(self, key: str, idle: float) -> str | None:
        return self._run(f"{self._TOUCH} WHERE {self._LIVE} RETURNING body", key=key, idle=idle)

    def acquire(self, key: str, holder: str, lease: float, idle: float) -> str | None:
        update = f"{self._TOUCH}, holder = :holder, held = :now + :lease WHERE {self._LIVE} AND held <= :now"
        body = self._run(f"{update} RETURNING body", key=key, holder=holder, lease=lease, idle=idle + lease)
        return body or self._run(f"SELECT '' FROM promptboard_sessions WHERE {self._LIVE}", key=key)

    def write(self, key: str, holder: str, body: str | None, lease: float, idle: float) -> bool:
        update = """UPDATE promptboard_sessions SET body = coalesce(:body, body), held = :now + :lease,
            expires = :now + :lease + :idle, holder = iif(:lease, holder, '')
            WHERE key = :key AND holder = :holder RETURNING key"""
        return bool(self._run(update, key=key, holder=holder, body=body, lease=lease, idle=idle))

    def delete(self, key: str) -> None:
        self._run("DELETE FROM promptboard_sessions WHERE key = :key", key=key)

    def _run(self, statement: str, **values: Any) -> str | None:
        with self._database.connected() as connection:
            result = connection.exec_driver_sql(statement, values | {"now": time.time()})
            return next(iter(result.scalars().all()), None) if result.returns_rows else None


class RedisSessionStore:
    """Leases run on the server's clock, so the workers' clocks may differ."""

    _PREFIX = "promptboard:v1:session:"
    _TIMEOUT = _PAUSE = 1.0
    _START = """local holder, lease, idle, body = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4]
        local key, time = KEYS[1], redis.call('TIME')
        local now = time[1] * 1000 + math.floor(time[2] / 1000)
        local function touch(ms) if redis.call('PTTL', key) < ms then redis.call('PEXPIRE', key, ms) end end
        """

    def __init__(self, url: str) -> None:
        self._client = redis_client(url, "PROMPTBOARD_SESSIONS", self._TIMEOUT, decode_responses=True)
        self._errors, self._outage = (require("redis", "redis").RedisError, OSError), (0.0, "")

    def create(self, key: str, body: str, idle: float) -> None:
        self._run("redis.call('HSETNX', key, 'body', body) touch(idle)", key, idle, body=body)

    def read(self, key: str, idle: float) -> str | None:
        body: str | None = self._run("touch(idle) return redis.call('HGET', key, 'body')", key, idle)
        return body

    def acquire(self, key: str, holder: str, lease: float, idle: float) -> str | None:
        script = """if redis.call('EXISTS', key) == 0 then return false end
            if tonumber(redis.call('HGET', key, 'held') or 0) > now then return '' end
            redis.call('HSET', key, 'holder', holder, 'held', now + lease) touch(lease + idle)
            return redis.call('HGET', key, 'body')"""
        body: str | None = self._run(script, key, idle, holder, lease)
        return body

    def write(self, key: str, holder: str, body: str | None, lease: float, idle: float) -> bool:
        script = """if redis.call('HGET', key, 'holder') ~= holder then return false end
            if body ~= '' then redis.call('HSET', key, 'body', body) end
            redis.call('HSET', key, 'held', now + lease, 'holder', lease > 0 and holder or '')
            return redis.call('PEXPIRE', key, lease + idle)"""
        # A step that was paid for is worth a try, even in an outage.
        return bool(self._run(script, key, idle, holder, lease, body or "", force=bool(body)))

    def delete(self, key: str) -> None:
        self._run("redis.call('DEL', key)", key, 0)

    def _run(
        self,
        script: str,
        key: str,
        idle: float,
        holder: str = "",
        lease: float = 0,
        body: str = "",
        force: bool = False,
    ) -> Any:
        if force or time.monotonic() >= self._outage[0]:
            times = round(lease * 1000), round(idle * 1000)
            try:
                return self._client.eval(self._START + script, 1, self._PREFIX + key, holder, *times, body)
            except self._errors as error:
                # After a timeout, the queued requests fail at once instead of each waiting for its own.
                pause = self._PAUSE if "Timeout" in type(error).__name__ else 0
                self._outage = time.monotonic() + pause, f"{type(error).__name__}: {error}"
        raise StoreError(tr("Redis can't be used ({outage}).", outage=self._outage[1]))
