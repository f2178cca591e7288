"""The batches that have been begun, and their requests, until each reply is stored.

A batch is ``claimed``, then ``creating`` from just before the provider is asked to create it, ``created``
once its id is known, and ``closed`` when nothing is left but to delete its files. Every step is conditional
on the state that was read, so several processes can work on one batch.
"""

from __future__ import annotations

import json
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, bindparam, select, text

from promptboard.store.database import Database
from promptboard.store.replies import StoredReply, find_reply, save_reply
from promptboard.store.tables import batch_requests, batches, fresh_runs, replies

State = Literal["claimed", "creating", "created", "closed"]

# In seconds. No provider keeps a batch's results for longer.
KEPT = 31 * 24 * 3600
# In seconds. For how long a submitting process must have been silent before its requests are sent again, by
# the batch's state. A create that was under way gets time to appear in the provider's list.
SILENCE = {"claimed": 10.0, "creating": 30.0}
_CHUNK = 500
_REQUESTS = text(
    "SELECT batch, step, corrections, created, result FROM promptboard_batch_requests "
    "WHERE key = :key AND created >= :since ORDER BY created"
)
_BEGIN_FRESH = text("INSERT INTO promptboard_fresh_runs VALUES (:id, :created) ON CONFLICT DO NOTHING")


@dataclass(frozen=True)
class StoredBatch:
    """``touched`` is the last sign of life from the process that submits it. ``details`` are JSON data."""

    id: str
    account: str
    state: State
    touched: float
    details: Mapping[str, Any]

    @property
    def is_abandoned(self) -> bool:
        """Only for one that is still being submitted."""
        return time.time() - self.touched > SILENCE[self.state]


class StoredRequest(NamedTuple):
    """``result`` is an ending, an HTTP status and a body, and None until the batch has been collected."""

    batch: str
    step: int
    corrections: str
    created: float
    result: Any


def is_success(result: Any) -> bool:
    return bool(result) and 200 <= result[1] < 300


class Claim(NamedTuple):
    """A request for a new batch. ``seen`` are the batches that were known to have its key."""

    key: str
    step: int
    corrections: str
    seen: Collection[str]


@contextmanager
def _exclusive(database: Database) -> Iterator[Connection]:
    with database.transaction() as connection:
        if connection.dialect.name != "sqlite":
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('promptboard_batches'))")
        yield connection


def claim_requests(database: Database, batch: StoredBatch, claims: Sequence[Claim], since: float) -> bool:
    """Record a batch with its requests. False if one is in another batch, or has a reply by now."""
    with _exclusive(database) as connection:
        for start in range(0, len(claims), _CHUNK):
            seen = {each.key: each.seen for each in claims[start : start + _CHUNK]}
            taken = select(batch_requests.c.key, batch_requests.c.batch).where(
                batch_requests.c.key.in_(seen), batch_requests.c.created >= since
            )
            if any(other not in seen[key] for key, other in connection.execute(taken).all()):
                return False
            answered = select(replies.c.key).where(replies.c.key.in_(seen), replies.c.created >= since)
            if connection.execute(answered).first():
                return False
        now = time.time()
        connection.execute(
            batches.insert(), {"id": batch.id, "account": batch.account, "created": now, **_columns(batch)}
        )
        rows = [
            {"key": each.key, "step": each.step, "corrections": each.corrections, "position": position}
            for position, each in enumerate(claims)
        ]
        connection.execute(batch_requests.insert().values(batch=batch.id, created=now), rows)
    return True


def find_batch(database: Database, id: str) -> StoredBatch | None:
    return next(iter(_batches_where(database, batches.c.id == id)), None)


def all_batches(database: Database) -> list[StoredBatch]:
    return _batches_where(database)


def _batches_where(database: Database, *conditions: Any) -> list[StoredBatch]:
    with database.connected() as connection:
        rows = connection.execute(batches.select().where(*conditions).order_by(batches.c.created)).all()
    return [StoredBatch(e.id, e.account, e.state, e.touched, json.loads(e.body)) for e in rows]


def _columns(batch: StoredBatch) -> dict[str, Any]:
    return {"state": batch.state, "touched": batch.touched, "body": json.dumps(batch.details)}


def move_batch(database: Database, batch: StoredBatch, state: State, **details: Any) -> StoredBatch | None:
    """None if another process has moved it first."""
    moved = replace(batch, state=state, touched=time.time(), details={**batch.details, **details})
    update = batches.update().where(batches.c.id == batch.id, batches.c.state == batch.state)
    with database.connected() as connection:
        return moved if connection.execute(update.values(_columns(moved))).rowcount else None


def touch_batch(database: Database, id: str) -> None:
    with database.connected() as connection:
        connection.execute(batches.update().where(batches.c.id == id).values(touched=time.time()))


def close_batch(
    database: Database, batch: StoredBatch, results: Sequence[Any] | None, **details: Any
) -> StoredBatch | None:
    """Save a result for each position. With None, its requests were never sent, and are free again."""
    own = batch_requests.c.batch == batch.id
    with _exclusive(database) as connection:
        if not (closed := move_batch(database, batch, "closed", **details)):
            return None
        if results is None:
            connection.execute(batch_requests.delete().where(own))
        else:
            connection.execute(
                batch_requests.update().where(own, batch_requests.c.position == bindparam("at")),
                [{"at": at, "result": json.dumps(result)} for at, result in enumerate(results)],
            )
    return closed


def forget_batch(database: Database, id: str) -> None:
    with database.connected() as connection:
        connection.execute(batches.delete().where(batches.c.id == id))


def requests_for(database: Database, key: str, since: float) -> list[StoredRequest]:
    """Those that were sent at ``since`` or later, the oldest first."""
    with database.connected() as connection:
        rows = connection.execute(_REQUESTS, {"key": key, "since": since}).all()
    return [
        StoredRequest(e.batch, e.step, e.corrections, e.created, e.result and json.loads(e.result))
        for e in rows
    ]


def forget_requests(database: Database, key: str, batch_ids: Sequence[str]) -> None:
    """By batch, because another process may have sent the request again by now."""
    with database.connected() as connection:
        connection.execute(
            batch_requests.delete().where(batch_requests.c.key == key, batch_requests.c.batch.in_(batch_ids))
        )


def turn_into_reply(database: Database, key: str, stored: StoredReply) -> bool:
    """False if another process has done it. The key's requests in later batches stay."""
    replaced = batch_requests.delete().where(
        batch_requests.c.key == key, batch_requests.c.created <= stored.created
    )
    with _exclusive(database) as connection:
        if not connection.execute(replaced).rowcount:
            return False
        if not (other := find_reply(database, key)) or other.created < stored.created:
            save_reply(database, key, stored)
    return True


def has_requests(database: Database, since: float = 0.0) -> bool:
    """Whether a batch from ``since`` or later holds a request that has no stored reply yet."""
    query = select(batch_requests.c.key).where(batch_requests.c.created >= max(since, time.time() - KEPT))
    with database.connected() as connection:
        return bool(connection.execute(query.limit(1)).first())


def count_unused_replies(database: Database, batch_id: str) -> int:
    """The batch's successful results that no run has turned into a stored reply."""
    query = select(batch_requests.c.result).where(batch_requests.c.batch == batch_id)
    with database.connected() as connection:
        return sum(is_success(json.loads(each)) for each in connection.scalars(query) if each)


def forget_old_batches(database: Database) -> None:
    before = time.time() - KEPT
    with _exclusive(database) as connection:
        for table in (batch_requests, batches, fresh_runs):
            connection.execute(table.delete().where(table.c.created < before))


def has_fresh_runs(database: Database) -> bool:
    with database.connected() as connection:
        return connection.execute(fresh_runs.select().limit(1)).first() is not None


def fresh_run_start(database: Database, id: str) -> float | None:
    """When the run with ``--fresh`` began that has this id and has not ended."""
    with database.connected() as connection:
        start: float | None = connection.scalar(select(fresh_runs.c.created).where(fresh_runs.c.id == id))
    return start


def begin_fresh_run(database: Database, id: str, start: float) -> None:
    with database.connected() as connection:
        connection.execute(_BEGIN_FRESH, {"id": id, "created": start})


def end_fresh_run(database: Database, id: str) -> None:
    with database.connected() as connection:
        connection.execute(fresh_runs.delete().where(fresh_runs.c.id == id))
