"""Reading and writing the rows of traces."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import text

from promptboard.store.database import Database
from promptboard.store.tables import traces

_NAMES = traces.c.keys()
# A batch is sent again when its commit isn't confirmed, so it may be there already.
_KEEP = text(
    f"INSERT INTO {traces.name} ({', '.join(_NAMES)}) VALUES (:{', :'.join(_NAMES)}) "
    "ON CONFLICT (id) DO NOTHING"
)


def keep_traces(database: Database, rows: Sequence[Mapping[str, Any]]) -> None:
    with database.transaction() as connection:
        connection.execute(_KEEP, rows)


def recent_traces(database: Database, prompt: str | None, limit: int) -> list[dict[str, Any]]:
    """The newest first."""
    query = traces.select().order_by(traces.c.started.desc()).limit(max(limit, 0))
    if prompt is not None:
        query = query.where(traces.c.prompt == prompt)
    with database.connected() as connection:
        return [dict(row) for row in connection.execute(query).mappings()]
