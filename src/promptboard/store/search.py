"""Find traces. A search that no index serves reads them a part at a time, for a limited time."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, text

from promptboard.store.database import Database
from promptboard.store.tables import FAILED_OR_DEGRADED

# A search reads this many traces at a time, and begins no other part after this many seconds.
PART_SIZE, SEARCH_SECONDS = 2_000, 0.5
_CANDIDATES = 200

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
_COMMENT = "(SELECT own.comment FROM promptboard_feedback AS own WHERE own.trace = id)"
_STEP_TEXTS = ("name", "message", "arguments", "result", "passages")

# A time and an id. The traces after it in a list are older, or as old and with a lower id.
Cursor = tuple[float, str]


@dataclass(frozen=True)
class TraceFilter:
    """An empty field matches any trace. ``kind`` is a key of ``KINDS``."""

    prompt: str = ""
    kind: str = ""
    words: str = ""
    session: str = ""
    user: str = ""
    tag: str = ""


@dataclass(frozen=True)
class TracePage:
    """``older`` is the cursor of the next page. ``unfinished`` says that a search stopped early."""

    rows: list[dict[str, Any]]
    older: Cursor | None
    unfinished: bool


def find_traces(database: Database, wanted: TraceFilter, before: Cursor | None, limit: int) -> TracePage:
    """The newest first."""
    cursor: Cursor | None = before or (math.inf, "")
    deadline, found = time.monotonic() + SEARCH_SECONDS, list[dict[str, Any]]()
    with database.connected() as connection:
        query = _Query(connection, wanted)
        while cursor and len(found) <= limit:
            rows, cursor = query.part(cursor, _CANDIDATES if query.is_search else limit + 1)
            found += [each for each in rows if _matches(each, wanted)]
            if time.monotonic() > deadline:
                break
    if len(found) > limit:
        return TracePage(found[:limit], _cursor_of(found[limit - 1]), False)
    return TracePage(found, cursor, cursor is not None)


class _Query:
    def __init__(self, connection: Connection, wanted: TraceFilter) -> None:
        self._connection, self.is_search = connection, bool(wanted.words or wanted.tag)
        source, self._time, condition = KINDS[wanted.kind]
        labels = {"session_id = :session": wanted.session, "user_id = :user": wanted.user}
        indexed = [condition, *(test for test, value in labels.items() if value)]
        if wanted.prompt:
            # As an expression it can't use an index, and a session's or a user's is the far better one.
            indexed.append("prompt || '' = :prompt" if any(labels.values()) else "prompt = :prompt")
        self._indexed = f"FROM {source} WHERE {' AND '.join(indexed)}"
        self._values = asdict(wanted) | {
            "plain": _pattern(wanted.words, in_json=False),
            "json": _pattern(wanted.words, in_json=True),
            "tag": _pattern(wanted.tag, in_json=True),
        }
        # These only narrow the candidates: the 5305 of an escaped 包 matches here too.
        like = "ILIKE" if connection.dialect.name == "postgresql" else "LIKE"
        tests = [f"{name} {like} :json ESCAPE '!'" for name in ("body", "timeline", "tags")]
        tests += [f"{name} {like} :plain ESCAPE '!'" for name in ("error", "session_id", "user_id", _COMMENT)]
        self._narrowing = f" AND ({' OR '.join(tests)})" if wanted.words else ""
        if wanted.tag:
            self._narrowing += f" AND tags {like} :tag ESCAPE '!'"

    def part(self, cursor: Cursor, limit: int) -> tuple[list[dict[str, Any]], Cursor | None]:
        """The next candidates, and where to go on."""
        order, values = self._time, self._values | {"time": cursor[0], "id": cursor[1]}
        floor = None
        if self.is_search:
            last = f"SELECT {order} {self._indexed} AND {order} < :time ORDER BY 1 DESC LIMIT 1"
            floor = self._connection.execute(text(f"{last} OFFSET {PART_SIZE}"), values).scalar()
        query = text(
            f"SELECT promptboard_traces.*, {order} AS place, {_COMMENT} AS remark {self._indexed} "
            f"AND {order} >= :floor AND {order} <= :time AND ({order} < :time OR id < :id){self._narrowing} "
            f"ORDER BY {order} DESC, id DESC LIMIT {limit}"
        )
        values["floor"] = -math.inf if floor is None else floor
        rows = [dict(row) for row in self._connection.execute(query, values).mappings()]
        if len(rows) == limit:
            return rows, _cursor_of(rows[-1])
        return rows, None if floor is None else (floor, "")


def _cursor_of(row: Mapping[str, Any]) -> Cursor:
    return row["place"], row["id"]


def _pattern(words: str, *, in_json: bool) -> str:
    """SQLite folds only the case of ASCII, so any other letter that has a case matches anything."""

    def spelled(character: str) -> str:
        if not character.isascii() and character.lower() != character.upper():
            return "%"
        written = json.dumps(character)[1:-1] if in_json else character
        return f"!{written}" if written in ("!", "%", "_") else written

    return f"%{''.join(map(spelled, words))}%"


def _matches(row: Mapping[str, Any], wanted: TraceFilter) -> bool:
    if wanted.tag and wanted.tag not in json.loads(row["tags"]):
        return False
    words = wanted.words.lower()
    return not words or any(words in each.lower() for each in _texts(_contents(row)))


def _contents(row: Mapping[str, Any]) -> Iterator[Any]:
    """What a trace says. Its request is left out, as the history repeats other traces."""
    body = json.loads(row["body"])
    yield from (body[name] for name in ("inputs", "output", "error_message", "notes"))
    yield from (row[name] for name in ("error", "session_id", "user_id", "remark"))
    yield json.loads(row["tags"] or "[]")
    for step in json.loads(row["timeline"] or "{}").get("steps", ()):
        yield from (step.get(name) for name in _STEP_TEXTS)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | Iterator):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
    elif value is not None:
        yield str(value)
