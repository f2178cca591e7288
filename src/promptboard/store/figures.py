"""Statistics over traces. Each query reads one range of the index by prompt, and no trace's text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

from sqlalchemy import text

from promptboard.store.database import Database

# The codes of replies that broke the output contract.
INVALID = ("INVALID_OUTPUT", "TRUNCATED")
# Errors that the caller caused, by disconnecting or by bad input. They say nothing about the prompt.
CALLER_ERRORS = ("CancelledError", "GeneratorExit", "KeyboardInterrupt", "INPUT_REJECTED", "BAD_ARGUMENTS")

_RANGE = "FROM promptboard_traces WHERE prompt = :prompt AND started >= :since AND started < :until"
_TOTALS = text(f"""SELECT count(*), count(*) FILTER (WHERE error NOT IN {CALLER_ERRORS!r}), count(degraded),
    count(cost), sum(cost), sum(latency), sum(input_tokens), sum(output_tokens), sum(cached_tokens)
    {_RANGE}""")
# It skips from name to name in the index. DISTINCT would read all of it.
_TRACED = """WITH RECURSIVE names(name) AS (SELECT min(prompt) FROM promptboard_traces UNION ALL
    SELECT (SELECT min(prompt) FROM promptboard_traces WHERE prompt > name) FROM names WHERE name IS NOT NULL)
    SELECT name FROM names WHERE name IS NOT NULL"""
_OTHERS = {"runs": "name", "versions": "prompt", "events": "prompt"}


@dataclass(frozen=True)
class Totals:
    """``cost`` is that of the ``priced`` calls, and ``seconds`` the sum of the latencies."""

    calls: int
    errors: int
    degraded: int
    priced: int
    cost: float
    seconds: float
    input_tokens: int
    output_tokens: int
    cached_tokens: int

    @property
    def known_cost(self) -> float | None:
        """None if no price is known. A call that failed costs nothing, whatever its model's price."""
        return None if self.priced < self.calls and not self.cost else self.cost


def sum_of(totals: Sequence[Totals]) -> Totals:
    return Totals(*(sum(getattr(each, field.name) for each in totals) for field in fields(Totals)))


def prompt_names(database: Database) -> list[str]:
    """Every prompt that was traced, evaluated or audited."""
    others = "".join(f" UNION SELECT {name} FROM promptboard_{table}" for table, name in _OTHERS.items())
    with database.connected() as connection:
        return sorted(connection.exec_driver_sql(_TRACED + others).scalars())


def totals_of(database: Database, prompt: str, since: float, until: float) -> Totals:
    with database.connected() as connection:
        row = connection.execute(_TOTALS, {"prompt": prompt, "since": since, "until": until}).one()
    calls, errors, degraded, priced, cost, seconds, *tokens = (each or 0 for each in row)
    return Totals(calls, errors, degraded, priced, cost, seconds, *map(int, tokens))


def latencies_of(database: Database, prompt: str, since: float, until: float) -> list[float]:
    """Of the calls that got an answer from a model."""
    by_model = "error IS NULL AND coalesce(degraded, '') NOT IN ('frozen', 'fallback')"
    query = text(f"SELECT latency {_RANGE} AND {by_model}")
    with database.connected() as connection:
        return list(connection.execute(query, {"prompt": prompt, "since": since, "until": until}).scalars())


def first_trace(database: Database) -> float | None:
    """When the oldest trace started."""
    with database.connected() as connection:
        return connection.exec_driver_sql("SELECT min(started) FROM promptboard_traces").scalar()


def first_calls(database: Database, prompt: str, since: float, until: float) -> dict[str, float]:
    """When each version was first called in the period. Unlike the other queries, it reads the rows."""
    query = text(f"SELECT fingerprint, min(started) {_RANGE} GROUP BY fingerprint")
    with database.connected() as connection:
        rows = connection.execute(query, {"prompt": prompt, "since": since, "until": until})
        return {fingerprint: started for fingerprint, started in rows}  # noqa: C416
