"""Short sequences of a prompt's calls and ratings. A query for calls reads a bounded part of the index."""

from __future__ import annotations

from typing import Any, NamedTuple

from sqlalchemy import text

from promptboard.store.database import Database
from promptboard.store.feedback import Rating
from promptboard.store.figures import CALLER_ERRORS
from promptboard.store.tables import FAILED_OR_DEGRADED

# How many traces are read for each call that is wanted, since some don't count.
_READ_FACTOR = 5
_IS_COUNTED = f"coalesce(degraded, '') <> 'frozen' AND coalesce(error, '') NOT IN {CALLER_ERRORS!r}"
_RANGE = "FROM promptboard_traces WHERE prompt = :prompt AND started > :since AND started <= :until"
_ORDERS = {True: "DESC", False: "ASC"}
# Both databases keep the inner order and stop early. A second ORDER BY makes SQLite read and sort it all.
_CALLS = {
    newest: text(f"""SELECT * FROM (
        SELECT started, latency, input_tokens + output_tokens, reasks, degraded, error {_RANGE}
        ORDER BY started {order} LIMIT :read) AS run WHERE {_IS_COUNTED} LIMIT :limit""")
    for newest, order in _ORDERS.items()
}
_RATINGS = {
    newest: text(f"""SELECT trace, created, score, comment FROM promptboard_feedback
        WHERE created > :since AND created <= :until AND coalesce(owner, :prompt) = :prompt
        AND (SELECT prompt = :prompt AND started > :called AND {_IS_COUNTED}
            FROM promptboard_traces WHERE id = trace)
        ORDER BY created {order} LIMIT :limit""")
    for newest, order in _ORDERS.items()
}
_LARGEST = text(f"""SELECT id {_RANGE} AND input_tokens + output_tokens > :tokens AND {_IS_COUNTED}
    ORDER BY input_tokens + output_tokens DESC, id LIMIT :limit""")


class CallSample(NamedTuple):
    started: float
    latency: float
    tokens: int
    reasks: int
    degraded: str | None
    error: str | None


def calls_of(
    database: Database, prompt: str, since: float, until: float, limit: int, newest: bool = False
) -> list[CallSample]:
    """The first or the newest calls, oldest first. Frozen calls and callers' errors don't count."""
    values = {"prompt": prompt, "since": since, "until": until, "limit": limit, "read": limit * _READ_FACTOR}
    with database.connected() as connection:
        calls = list(map(CallSample._make, connection.execute(_CALLS[newest], values).all()))
    return calls[::-1] if newest else calls


def ratings_among(
    database: Database,
    prompt: str,
    since: float,
    until: float,
    limit: int,
    newest: bool = False,
    called: float = 0,
) -> list[Rating]:
    """The same for ratings, of calls that count and that started after ``called``."""
    values = {"prompt": prompt, "since": since, "until": until, "limit": limit, "called": called}
    with database.connected() as connection:
        ratings = list(map(Rating._make, connection.execute(_RATINGS[newest], values).all()))
    return ratings[::-1] if newest else ratings


def largest_calls(
    database: Database, prompt: str, since: float, until: float, tokens: float, limit: int
) -> list[str]:
    """The ids of calls with more than ``tokens`` tokens, the largest first."""
    values = {"prompt": prompt, "since": since, "until": until, "tokens": tokens, "limit": limit}
    with database.connected() as connection:
        return list(connection.execute(_LARGEST, values).scalars())


def rows_of(
    database: Database, prompt: str, since: float, until: float, limit: int, *, in_trouble: bool = False
) -> list[dict[str, Any]]:
    """The whole rows of the newest calls that count, or of those among them that failed or degraded."""
    trouble = f"AND ({FAILED_OR_DEGRADED})" if in_trouble else ""
    query = text(f"""SELECT * FROM (SELECT * {_RANGE} {trouble} ORDER BY started DESC LIMIT :read) AS run
        WHERE {_IS_COUNTED} LIMIT :limit""")
    values = {"prompt": prompt, "since": since, "until": until, "limit": limit, "read": limit * _READ_FACTOR}
    with database.connected() as connection:
        return [dict(row) for row in connection.execute(query, values).mappings()]
