"""Reading and writing stored replies."""

from __future__ import annotations

import json
from contextlib import closing
from dataclasses import astuple, dataclass
from typing import Any

from sqlalchemy.exc import DBAPIError

from promptboard.core.messages import Reply, ToolCall, Usage
from promptboard.store.database import Database

_FIND = "SELECT created, body FROM promptboard_replies WHERE key = ?"
_SAVE = (
    "INSERT INTO promptboard_replies VALUES (?, ?, ?) "
    "ON CONFLICT (key) DO UPDATE SET created = excluded.created, body = excluded.body"
)


@dataclass(frozen=True, slots=True)
class StoredReply:
    """``latency`` is in seconds, and None for a batch's reply. ``created`` is in seconds since the epoch."""

    reply: Reply
    latency: float | None
    created: float


def find_reply(database: Database, key: str) -> StoredReply | None:
    if (row := _execute(database, _FIND, key)) is None:
        return None
    created, body = row[0], json.loads(row[1])
    calls = tuple(ToolCall(*each) for each in body.get("tool_calls", ()))
    reply = Reply(
        text=body["text"],
        finish=body["finish"],
        usage=Usage(*body["usage"]),
        cost=body["cost"],
        tool_calls=calls,
        native=body.get("native"),
        warnings=tuple(body.get("warnings", ())),
    )
    return StoredReply(reply, None if "untimed" in body else body["latency"], created)


def save_reply(database: Database, key: str, stored: StoredReply) -> None:
    reply = stored.reply
    body: dict[str, Any] = {
        "text": reply.text,
        "finish": reply.finish,
        "usage": [reply.usage.input_tokens, reply.usage.output_tokens, reply.usage.cached_tokens],
        "cost": reply.cost,
    }
    body |= {"tool_calls": [astuple(each) for each in reply.tool_calls], "native": reply.native}
    if reply.warnings:
        body["warnings"] = reply.warnings
    if stored.latency is None:
        body["untimed"] = True  # Release 0.1.0 needs a number under "latency".
    _execute(database, _SAVE, key, stored.created, json.dumps(body | {"latency": stored.latency or 0}))


def _execute(database: Database, statement: str, *values: object) -> Any:
    """The first row, straight from the driver: SQLAlchemy's own work on these is thrice the database's."""
    with database.connected() as connection:
        dialect = connection.dialect
        try:
            with closing(connection.connection.cursor()) as cursor:
                cursor.execute(statement.replace("?", "?" if dialect.name == "sqlite" else "%s"), values)
                return cursor.fetchone() if cursor.description else None
        except dialect.loaded_dbapi.Error as error:
            raise DBAPIError(statement, None, error) from error
