"""What users said of answers."""

from __future__ import annotations

import math
from typing import NamedTuple

from sqlalchemy import select, text

from promptboard.store.database import Database
from promptboard.store.tables import feedback, traces

_KEEP = text(
    "INSERT INTO promptboard_feedback VALUES (:trace, :created, :score, :comment) ON CONFLICT (trace) "
    "DO UPDATE SET created = excluded.created, score = excluded.score, comment = excluded.comment"
)


class Rating(NamedTuple):
    """``score`` runs from 0 to 1, and is negative under a half."""

    trace: str
    created: float
    score: float
    comment: str


def keep_rating(database: Database, rating: Rating) -> None:
    with database.connected() as connection:
        connection.execute(_KEEP, rating._asdict())


def ratings_of(
    database: Database, prompt: str, since: float = 0, until: float = math.inf, limit: int = 10_000
) -> list[Rating]:
    """The newest first. The trace says which prompt it was, so a rating with no trace counts for none."""
    owner = select(traces.c.prompt).where(traces.c.id == feedback.c.trace).scalar_subquery()
    query = feedback.select().where(feedback.c.created >= since, feedback.c.created < until, owner == prompt)
    with database.connected() as connection:
        return [
            Rating(*row) for row in connection.execute(query.order_by(feedback.c.created.desc()).limit(limit))
        ]
