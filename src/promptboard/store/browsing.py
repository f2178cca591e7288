"""Looking through traces. No query's work grows with the text of all traces."""

from __future__ import annotations

import json
import math
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import func, select, text

from promptboard.store.database import Database, store_url
from promptboard.store.feedback import Rating
from promptboard.store.tables import FAILED_OR_DEGRADED, feedback, traces

# A search for words reads this many traces at a time.
SEARCHED = 50_000
MAX_NESTED = 200
# Every body has these keys, so a search for "error" would find every trace.
_BODY_KEYS = ("settings", "notes", "inputs", "output", "error_message")

_PLAIN = ("promptboard_traces", "started")
# SQLite keeps the order of a CROSS JOIN, so it starts from the few ratings.
_RATED = ("promptboard_feedback CROSS JOIN promptboard_traces", "created")
# The tables, the time that orders them, and the condition.
KINDS = {
    "": (*_PLAIN, "TRUE"),
    "errors": (*_PLAIN, f"({FAILED_OR_DEGRADED}) AND error IS NOT NULL"),
    "degraded": (*_PLAIN, f"({FAILED_OR_DEGRADED}) AND degraded IS NOT NULL"),
    "rated": (*_RATED, "id = trace"),
    "disliked": (*_RATED, "id = trace AND score < 0.5"),
}


@dataclass(frozen=True)
class TracePage:
    """``older`` is the cursor of the next page. ``unfinished`` says that a search stopped early."""

    rows: list[dict[str, Any]]
    older: tuple[float, str] | None
    unfinished: bool


def store_exists(url: str | None) -> bool:
    """False for a SQLite file that opening would create."""
    address = store_url(url)
    return address.get_backend_name() != "sqlite" or Path(address.database or "").exists()


def count_calls(database: Database, prompt: str, since: float, until: float) -> int:
    within = (traces.c.prompt == prompt, traces.c.started >= since, traces.c.started < until)
    with database.connected() as connection:
        return connection.execute(select(func.count()).select_from(traces).where(*within)).scalar_one()


def find_traces(
    database: Database, prompt: str, kind: str, words: str, before: tuple[float, str] | None, limit: int
) -> TracePage:
    """The newest first. ``kind`` is a key of ``KINDS``, and an empty ``prompt`` is any."""
    source, time, condition = KINDS[kind]
    where = f"FROM {source} WHERE {condition} AND {time} <= :time"
    if prompt:
        where += " AND prompt = :prompt"
    values: dict[str, Any] = dict(zip(("time", "id"), before or (math.inf, ""), strict=True), prompt=prompt)
    with database.connected() as connection:
        floor = None
        if words:
            last = text(f"SELECT {time} {where} AND {time} < :time ORDER BY 1 DESC LIMIT 1 OFFSET {SEARCHED}")
            floor = connection.execute(last, values).scalar()
            # A body is JSON in ASCII, so the words are looked for in that form.
            needle = json.dumps(words)[1:-1].replace("!", "!!").replace("%", "!%").replace("_", "!_")
            values |= {"floor": floor or -math.inf, "words": f"%{needle}%"}
            like = "ILIKE" if connection.dialect.name == "postgresql" else "LIKE"
            body = "body"
            for key in (each for each in _BODY_KEYS if words.lower() in each):
                body = f"""replace({body}, '"{key}":', '')"""
            where += f" AND {time} >= :floor AND {body} {like} :words ESCAPE '!'"
        query = (
            f"SELECT promptboard_traces.*, {time} AS place {where} AND ({time} < :time OR id < :id) "
            f"ORDER BY {time} DESC, id DESC LIMIT {limit + 1}"
        )
        rows = [dict(row) for row in connection.execute(text(query), values).mappings()]
    if len(rows) > limit:
        return TracePage(rows[:limit], (rows[limit - 1]["place"], rows[limit - 1]["id"]), False)
    return TracePage(rows, (floor, "") if floor else None, bool(floor))


def find_trace(database: Database, id: str) -> dict[str, Any] | None:
    with database.connected() as connection:
        row = connection.execute(traces.select().where(traces.c.id == id)).mappings().first()
    return dict(row) if row else None


def family_of(database: Database, trace: dict[str, Any]) -> list[dict[str, Any]]:
    """Its outermost caller, and the calls inside that one: its ancestors, and up to ``MAX_NESTED``."""
    ancestors = {trace["id"]: trace}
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
