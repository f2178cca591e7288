"""Reading and writing the rows of traces."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import select, text

from promptboard.store.database import Database
from promptboard.store.tables import feedback, traces

_NAMES = traces.c.keys()
# A batch is sent again when its commit isn't confirmed, so it may be there already.
_SAVE = text(
    f"INSERT INTO {traces.name} ({', '.join(_NAMES)}) VALUES (:{', :'.join(_NAMES)}) "
    "ON CONFLICT (id) DO NOTHING"
)


def save_traces(database: Database, rows: Sequence[Mapping[str, Any]]) -> None:
    with database.transaction() as connection:
        connection.execute(_SAVE, rows)


def recent_traces(database: Database, prompt: str | None, limit: int) -> list[dict[str, Any]]:
    """The newest first."""
    query = traces.select().order_by(traces.c.started.desc()).limit(max(limit, 0))
    if prompt is not None:
        query = query.where(traces.c.prompt == prompt)
    with database.connected() as connection:
        return [dict(row) for row in connection.execute(query).mappings()]


def delete_traces(database: Database, before: float, limit: int) -> bool:
    """Delete up to ``limit`` older traces, with their feedback, and say whether that was all of them."""
    old = select(traces.c.id).where(traces.c.started < before).order_by(traces.c.started).limit(limit)
    with database.transaction() as connection:
        ids = connection.execute(old).scalars().all()
        connection.execute(feedback.delete().where(feedback.c.trace.in_(ids) | (feedback.c.created < before)))
        connection.execute(traces.delete().where(traces.c.id.in_(ids)))
    return len(ids) < limit


def delete_labelled(database: Database, user: str | None, sessions: Sequence[str] = ()) -> int:
    """Delete the traces of that user in those sessions, with their feedback. Either may be left out."""
    chosen = [] if user is None else [traces.c.user_id == user]
    if sessions:
        chosen.append(traces.c.session_id.in_(sessions))
    with database.connected() as connection:
        if is_sqlite := connection.dialect.name == "sqlite":
            # Otherwise the text stays in the file's free pages.
            connection.exec_driver_sql("PRAGMA secure_delete=ON").close()
        with database.transaction():
            ids = select(traces.c.id).where(*chosen)
            connection.execute(feedback.delete().where(feedback.c.trace.in_(ids)))
            count = connection.execute(traces.delete().where(*chosen)).rowcount
        if is_sqlite:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()
    return count
