"""Reading and writing replies and runs."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass
from datetime import datetime
from itertools import islice
from typing import Any

from sqlalchemy import bindparam, text

from promptboard.messages import Reply, ToolCall, Usage
from promptboard.store import tables
from promptboard.store.database import Database

_FIND = tables.replies.select().where(tables.replies.c.key == bindparam("key"))
_KEEP = text(
    "INSERT INTO promptboard_replies VALUES (:key, :created, :body) "
    "ON CONFLICT (key) DO UPDATE SET created = excluded.created, body = excluded.body"
)


@dataclass(frozen=True, slots=True)
class StoredReply:
    """``latency`` is in seconds, and ``created`` in seconds since the epoch."""

    reply: Reply
    latency: float
    created: float


def find_reply(database: Database, key: str) -> StoredReply | None:
    with database.connected() as connection:
        row = connection.execute(_FIND, {"key": key}).first()
    if row is None:
        return None
    body = json.loads(row.body)
    calls = tuple(ToolCall(*each) for each in body.get("tool_calls", ()))
    reply = Reply(
        body["text"], body["finish"], Usage(*body["usage"]), body["cost"], calls, body.get("native")
    )
    return StoredReply(reply, body["latency"], row.created)


def keep_reply(database: Database, key: str, stored: StoredReply) -> None:
    reply = stored.reply
    body: dict[str, Any] = {
        "text": reply.text,
        "finish": reply.finish,
        "usage": astuple(reply.usage),
        "cost": reply.cost,
    }
    body |= {"tool_calls": [astuple(each) for each in reply.tool_calls], "native": reply.native}
    row = {"key": key, "created": stored.created, "body": json.dumps(body | {"latency": stored.latency})}
    with database.connected() as connection:
        connection.execute(_KEEP, row)


def keep_run(database: Database, summary: Mapping[str, Any], trials: Iterable[Mapping[str, Any]]) -> None:
    row = {name: summary[name] for name in ("id", "name", "fingerprint", "model", "verdict")}
    row |= {"started": datetime.fromisoformat(summary["started"]).timestamp(), "body": json.dumps(summary)}
    rows = (
        {"run": summary["id"], "position": i, "body": json.dumps(trial)} for i, trial in enumerate(trials)
    )
    with database.transaction() as connection:
        connection.execute(tables.runs.insert(), row)
        while batch := list(islice(rows, 1000)):
            connection.execute(tables.trials.insert(), batch)


def last_run(database: Database, name: str, since: float, until: float) -> dict[str, Any] | None:
    """The summary of a prompt's last run in this time."""
    runs = tables.runs
    query = runs.select().where(runs.c.name == name, runs.c.started >= since, runs.c.started < until)
    with database.connected() as connection:
        row = connection.execute(query.order_by(runs.c.started.desc()).limit(1)).first()
    return json.loads(row.body) if row else None
