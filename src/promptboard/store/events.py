"""What happened to a prompt: its versions, and events such as an audit, a pruning or a freeze."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, text, true

from promptboard.core.stored_messages import with_templates
from promptboard.store import tables
from promptboard.store.database import Database

_SAVE_VERSION = text("""INSERT INTO promptboard_versions VALUES (:prompt, :fingerprint, :created, :body)
    ON CONFLICT (prompt, fingerprint) DO UPDATE SET body = excluded.body WHERE :running""")
_RUNNING = text("""SELECT fingerprint FROM promptboard_traces WHERE prompt = :prompt AND started < :until
    ORDER BY started DESC LIMIT 1""")
_MODELS = text("""SELECT model, degraded FROM promptboard_traces WHERE prompt = :prompt AND started < :until
    ORDER BY started DESC LIMIT 200""")


@dataclass(frozen=True)
class Event:
    """``created`` is in seconds since the epoch."""

    prompt: str
    kind: str
    created: float
    body: dict[str, Any]


@dataclass(frozen=True)
class Version:
    """``created`` is when it was first traced or evaluated. A section has name, lifetime, text and tokens."""

    prompt: str
    fingerprint: str
    created: float
    version: str | None
    sections: list[dict[str, Any]]
    settings: dict[str, Any]
    has_fallback: bool
    # The prompt's spec as JSON data. Release 0.1.0 stored none.
    spec: dict[str, Any] | None = None


def save_event(
    database: Database, prompt: str, kind: str, body: Mapping[str, Any], created: float | None = None
) -> None:
    row = {"prompt": prompt, "kind": kind, "created": created or time.time(), "body": json.dumps(body)}
    with database.connected() as connection:
        connection.execute(tables.events.insert(), row)


def events_of(
    database: Database, prompt: str | None, *kinds: str, limit: int | None = 100, until: float = math.inf
) -> list[Event]:
    """The newest first. With no prompt, those of every prompt."""
    events = tables.events
    query = events.select().where(events.c.kind.in_(kinds), events.c.created <= until)
    if prompt is not None:
        query = query.where(events.c.prompt == prompt)
    with database.connected() as connection:
        rows = connection.execute(query.order_by(events.c.created.desc()).limit(limit))
        return [Event(row.prompt, row.kind, row.created, _read_body(row.body)) for row in rows]


def _read_body(text: str) -> dict[str, Any]:
    body: dict[str, Any] = json.loads(text)
    return with_templates(body, body)


def save_version(
    database: Database,
    prompt: str,
    fingerprint: str,
    created: float,
    body: Mapping[str, Any],
    running: bool = False,
) -> None:
    """``body`` has the other fields of a ``Version``.

    One that is ``running`` in production renews a known body, since the fallback is in no fingerprint.
    """
    fields = {name: value for name, value in body.items() if name != "spec"}
    row = {"prompt": prompt, "fingerprint": fingerprint, "created": created, "body": json.dumps(fields)}
    with database.connected() as connection:
        connection.execute(_SAVE_VERSION, row | {"running": running})
    # Release 0.1.0 may share the store, and fails on a version with a field that it doesn't know.
    if body.get("spec") and not events_of(database, prompt, _spec_kind(fingerprint), limit=1):
        save_event(database, prompt, _spec_kind(fingerprint), body["spec"], created)


def has_fallback(database: Database, prompt: str) -> bool:
    """Of the version that made the last call, or else the newest, which may be a draft or rolled back."""
    if running := find_version(database, prompt, running_fingerprint(database, prompt) or ""):
        return running.has_fallback
    return any(each.has_fallback for each in versions_of(database, prompt, 1))


def running_fingerprint(database: Database, prompt: str, until: float = math.inf) -> str | None:
    """Of the last call that was traced."""
    with database.connected() as connection:
        return connection.execute(_RUNNING, {"prompt": prompt, "until": until}).scalar()


def running_models(database: Database, prompt: str, until: float) -> set[str]:
    """Of the last calls that were traced, without those of a backup."""
    with database.connected() as connection:
        rows = connection.execute(_MODELS, {"prompt": prompt, "until": until})
        return {row.model for row in rows if row.model and not row.degraded}


def versions_of(database: Database, prompt: str, limit: int = 100) -> list[Version]:
    """The newest first."""
    return _versions(database, prompt, true(), limit)


def find_version(database: Database, prompt: str, fingerprint: str) -> Version | None:
    return next(iter(_versions(database, prompt, tables.versions.c.fingerprint == fingerprint, 1)), None)


def _versions(database: Database, prompt: str, condition: ColumnElement[bool], limit: int) -> list[Version]:
    versions = tables.versions
    query = (
        versions.select().where(versions.c.prompt == prompt, condition).order_by(versions.c.created.desc())
    )
    with database.connected() as connection:
        rows = {_spec_kind(row.fingerprint): row for row in connection.execute(query.limit(limit))}
    specs = {event.kind: event.body for event in events_of(database, prompt, *rows, limit=None)}
    return [
        Version(row.prompt, row.fingerprint, row.created, **json.loads(row.body), spec=specs.get(kind))
        for kind, row in rows.items()
    ]


def _spec_kind(fingerprint: str) -> str:
    """The kind of the event that holds a version's spec."""
    return f"spec {fingerprint}"
