"""Users' ratings of answers."""

from __future__ import annotations

import math
from typing import NamedTuple

from sqlalchemy import text

from promptboard.store.database import Database

_SAVE = text("""INSERT INTO promptboard_feedback
    VALUES (:trace, :created, :score, :comment, (SELECT prompt FROM promptboard_traces WHERE id = :trace))
    ON CONFLICT (trace)
    DO UPDATE SET created = excluded.created, score = excluded.score, comment = excluded.comment""")
_OF_PROMPT = text("""SELECT trace, created, score, comment FROM promptboard_feedback
    WHERE created >= :since AND created < :until
    AND coalesce(owner, (SELECT prompt FROM promptboard_traces WHERE id = trace)) = :prompt
    ORDER BY created DESC LIMIT :limit""")


class Rating(NamedTuple):
    """``score`` is from 0 to 1. Below 0.5 the rating counts as negative."""

    trace: str
    created: float
    score: float
    comment: str


def save_rating(database: Database, rating: Rating) -> None:
    with database.connected() as connection:
        connection.execute(_SAVE, rating._asdict())


def ratings_of(
    database: Database, prompt: str, since: float = 0, until: float = math.inf, limit: int = 10_000
) -> list[Rating]:
    """The newest first. The trace says which prompt it was, so a rating with no trace is left out."""
    values = {"prompt": prompt, "since": since, "until": until, "limit": limit}
    with database.connected() as connection:
        return [Rating(*row) for row in connection.execute(_OF_PROMPT, values)]
