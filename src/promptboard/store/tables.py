"""The store's tables, and the migrations that make them.

A released declaration must never be edited, as existing stores have already run it. To change a table,
append to ``ADDITIONS`` at the end of this file. Earlier migrations are text by then, so they still create
the table as it was. A change that an earlier release can't ignore also needs an entry in ``MIGRATIONS``,
which may be empty, so that such a release refuses the store.
"""

from __future__ import annotations

from functools import partial

from sqlalchemy import DOUBLE_PRECISION, BigInteger, Column, Index, Integer, MetaData, Table, Text, text
from sqlalchemy.dialects import sqlite
from sqlalchemy.schema import BaseDDLElement, CreateColumn, CreateIndex, CreateTable, SchemaItem

_metadata = MetaData()
_required = partial(Column, nullable=False)
# Released stores have no NOT NULL on a primary key of one column.
_key = partial(Column, type_=Text, primary_key=True, nullable=True)


def _table(name: str, *columns: SchemaItem) -> Table:
    return Table(f"promptboard_{name}", _metadata, *columns)


def _sql(statement: BaseDDLElement) -> str:
    """PostgreSQL accepts the same text."""
    return str(statement.compile(dialect=sqlite.dialect()))


def _create(table: Table) -> str:
    return _sql(CreateTable(table))


def _add_text_column(table: Table, name: str) -> str:
    table.append_column(column := Column(name, Text))
    return f"ALTER TABLE {table.name} ADD COLUMN {_sql(CreateColumn(column))}"


def _index(table: Table, name: str, columns: str, where: str | None = None) -> str:
    indexed = [table.c[each] for each in columns.split()]
    index = Index(f"{table.name}_{name}", *indexed, sqlite_where=text(where) if where else None)
    return _sql(CreateIndex(index))


replies = _table("replies", _key("key"), _required("created", DOUBLE_PRECISION), _required("body", Text))
runs = _table(
    "runs",
    _key("id"),
    _required("name", Text),
    _required("fingerprint", Text),
    _required("model", Text),
    _required("started", DOUBLE_PRECISION),
    _required("verdict", Text),
    _required("body", Text),
)
trials = _table(
    "trials",
    Column("run", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    _required("body", Text),
)
traces = _table(
    "traces",
    _key("id"),
    Column("parent", Text),
    _required("prompt", Text),
    Column("version", Text),
    _required("fingerprint", Text),
    _required("model", Text),
    _required("started", DOUBLE_PRECISION),
    _required("latency", DOUBLE_PRECISION),
    _required("input_tokens", BigInteger),
    _required("output_tokens", BigInteger),
    _required("cached_tokens", BigInteger),
    Column("cost", DOUBLE_PRECISION),
    _required("retries", Integer),
    _required("reasks", Integer),
    Column("degraded", Text),
    Column("error", Text),
    _required("body", Text),
)
notes = _table(
    "notes",
    Column("space", Text, primary_key=True),
    Column("owner", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    _required("created", DOUBLE_PRECISION),
    _required("text", Text),
)
sessions = _table(
    "sessions",
    _key("key"),
    _required("expires", DOUBLE_PRECISION),
    _required("holder", Text),
    _required("held", DOUBLE_PRECISION),
    _required("body", Text),
)
versions = _table(
    "versions",
    Column("prompt", Text, primary_key=True),
    Column("fingerprint", Text, primary_key=True),
    _required("created", DOUBLE_PRECISION),
    _required("body", Text),
)
# The owner is the trace's prompt, if the trace was written first. It avoids most look-ups of traces.
feedback = _table(
    "feedback",
    _key("trace"),
    _required("created", DOUBLE_PRECISION),
    _required("score", DOUBLE_PRECISION),
    _required("comment", Text),
    Column("owner", Text),
)
events = _table(
    "events",
    _required("prompt", Text),
    _required("kind", Text),
    _required("created", DOUBLE_PRECISION),
    _required("body", Text),
)
freezes = _table("freezes", _key("prompt"), _required("created", DOUBLE_PRECISION), _required("reason", Text))
batches = _table(
    "batches",
    _key("id"),
    _required("account", Text),
    _required("state", Text),
    _required("created", DOUBLE_PRECISION),
    _required("touched", DOUBLE_PRECISION),
    _required("body", Text),
)
# The key is that of the reply. The request's text is not stored. ``step`` counts the rejections before this
# form of the request, and ``corrections`` are those of the model's profile that the first form had.
batch_requests = _table(
    "batch_requests",
    Column("key", Text, primary_key=True),
    Column("batch", Text, primary_key=True),
    _required("step", Integer),
    _required("corrections", Text),
    _required("position", Integer),
    _required("created", DOUBLE_PRECISION),
    Column("result", Text),
)
fresh_runs = _table("fresh_runs", _key("id"), _required("created", DOUBLE_PRECISION))

# A query uses the partial index only if it repeats this condition.
FAILED_OR_DEGRADED = "error IS NOT NULL OR degraded IS NOT NULL"
# In the index, so that a prompt's statistics never read the rows and their text.
_FIGURES = "latency input_tokens output_tokens cached_tokens cost retries reasks degraded error"

# Append only: a store's version is the number of these that it has applied.
MIGRATIONS: list[list[str]] = [
    [_create(replies), _create(runs), _index(runs, "by_name", "name started"), _create(trials)],
    [
        _create(traces),
        _index(traces, "by_prompt", f"prompt started {_FIGURES}"),
        _index(traces, "by_time", "started"),
        _index(traces, "by_parent", "parent", where="parent IS NOT NULL"),
    ],
    [_create(notes)],
    [_create(sessions), _index(sessions, "by_expiry", "expires")],
    [
        _create(versions),
        _create(feedback),
        _index(feedback, "by_time", "created owner"),
        _create(events),
        _index(events, "by_prompt", "prompt kind created"),
        _create(freezes),
        _index(traces, "in_trouble", "started prompt error degraded", where=FAILED_OR_DEGRADED),
    ],
]

# Append only too. They are counted apart, because an earlier release can ignore them: its workers go on
# using the store during an upgrade, and after a rollback.
ADDITIONS: list[list[str]] = [
    [
        *(_add_text_column(traces, name) for name in ("session_id", "user_id", "tags", "timeline")),
        _index(traces, "by_session", "session_id started", where="session_id IS NOT NULL"),
        _index(traces, "by_user", "user_id started", where="user_id IS NOT NULL"),
    ],
    [
        _create(batches),
        _create(batch_requests),
        _index(batch_requests, "by_batch", "batch position"),
        _create(fresh_runs),
    ],
]
