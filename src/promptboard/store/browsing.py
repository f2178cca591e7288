"""Single traces, their families and their ratings."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import Any

from sqlalchemy import func, select

from promptboard.store.database import Database, store_url
from promptboard.store.feedback import Rating
from promptboard.store.tables import feedback, traces

MAX_NESTED = 200


def store_exists(url: str | None) -> bool:
    """False for a SQLite file that opening would create."""
    address = store_url(url)
    return address.get_backend_name() != "sqlite" or Path(address.database or "").exists()


def count_calls(database: Database, prompt: str, since: float, until: float) -> int:
    within = (traces.c.prompt == prompt, traces.c.started >= since, traces.c.started < until)
    with database.connected() as connection:
        return connection.execute(select(func.count()).select_from(traces).where(*within)).scalar_one()


def find_trace(database: Database, id: str) -> dict[str, Any] | None:
    with database.connected() as connection:
        row = connection.execute(traces.select().where(traces.c.id == id)).mappings().first()
    return dict(row) if row else None


def traces_with(database: Database, ids: Collection[str]) -> list[dict[str, Any]]:
    with database.connected() as connection:
        return [
            dict(row) for row in connection.execute(traces.select().where(traces.c.id.in_(ids))).mappings()
        ]


def family_of(database: Database, id: str) -> list[dict[str, Any]]:
    """Its outermost caller, and the calls inside that one: its ancestors, and up to ``MAX_NESTED``."""
    if not (trace := find_trace(database, id)):
        return []
    ancestors = {id: trace}
    while (
        trace["parent"]
        and trace["parent"] not in ancestors
        and (parent := find_trace(database, trace["parent"]))
    ):
        ancestors[parent["id"]] = trace = parent
    family, level = {trace["id"]: trace}, [trace["id"]]
    with database.connected() as connection:
        while level and len(family) < MAX_NESTED:
            query = traces.select().where(traces.c.parent.in_(level)).limit(MAX_NESTED - len(family))
            rows = connection.execute(query).mappings()
            level = list(new := {row["id"]: dict(row) for row in rows if row["id"] not in family})
            family |= new
    return list((family | ancestors).values())


def ratings_for(database: Database, ids: Collection[str]) -> dict[str, Rating]:
    with database.connected() as connection:
        rows = connection.execute(feedback.select().where(feedback.c.trace.in_(ids)))
        return {row.trace: Rating(row.trace, row.created, row.score, row.comment) for row in rows}
