"""The store's tables, and the migrations that make them."""

from __future__ import annotations

from sqlalchemy import column, table

# Append only: a store's version is the number of these that it has applied.
MIGRATIONS: list[list[str]] = [
    [
        """CREATE TABLE promptboard_replies (
            key TEXT PRIMARY KEY, created DOUBLE PRECISION NOT NULL, body TEXT NOT NULL)""",
        """CREATE TABLE promptboard_runs (
            id TEXT PRIMARY KEY, name TEXT NOT NULL, fingerprint TEXT NOT NULL, model TEXT NOT NULL,
            started DOUBLE PRECISION NOT NULL, verdict TEXT NOT NULL, body TEXT NOT NULL)""",
        "CREATE INDEX promptboard_runs_by_name ON promptboard_runs (name, started)",
        """CREATE TABLE promptboard_trials (
            run TEXT NOT NULL, position INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, position))""",
    ],
]

replies = table("promptboard_replies", *map(column, ["key", "created", "body"]))
runs = table(
    "promptboard_runs", *map(column, ["id", "name", "fingerprint", "model", "started", "verdict", "body"])
)
trials = table("promptboard_trials", *map(column, ["run", "position", "body"]))
