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
    [
        """CREATE TABLE promptboard_traces (
            id TEXT PRIMARY KEY, parent TEXT, prompt TEXT NOT NULL, version TEXT, fingerprint TEXT NOT NULL,
            model TEXT NOT NULL, started DOUBLE PRECISION NOT NULL, latency DOUBLE PRECISION NOT NULL,
            input_tokens BIGINT NOT NULL, output_tokens BIGINT NOT NULL, cached_tokens BIGINT NOT NULL,
            cost DOUBLE PRECISION, retries INTEGER NOT NULL, reasks INTEGER NOT NULL,
            degraded TEXT, error TEXT, body TEXT NOT NULL)""",
        # It holds the figures too, so that a prompt's statistics never read the rows and their text.
        """CREATE INDEX promptboard_traces_by_prompt ON promptboard_traces (
            prompt, started, latency, input_tokens, output_tokens, cached_tokens, cost, retries, reasks,
            degraded, error)""",
        "CREATE INDEX promptboard_traces_by_time ON promptboard_traces (started)",
        "CREATE INDEX promptboard_traces_by_parent ON promptboard_traces (parent) WHERE parent IS NOT NULL",
    ],
    [
        """CREATE TABLE promptboard_notes (
            space TEXT NOT NULL, owner TEXT NOT NULL, id TEXT NOT NULL, created DOUBLE PRECISION NOT NULL,
            text TEXT NOT NULL, PRIMARY KEY (space, owner, id))""",
    ],
    [
        """CREATE TABLE promptboard_sessions (
            key TEXT PRIMARY KEY, expires DOUBLE PRECISION NOT NULL, holder TEXT NOT NULL,
            held DOUBLE PRECISION NOT NULL, body TEXT NOT NULL)""",
        "CREATE INDEX promptboard_sessions_by_expiry ON promptboard_sessions (expires)",
    ],
    [
        """CREATE TABLE promptboard_versions (
            prompt TEXT NOT NULL, fingerprint TEXT NOT NULL, created DOUBLE PRECISION NOT NULL,
            body TEXT NOT NULL, PRIMARY KEY (prompt, fingerprint))""",
        """CREATE TABLE promptboard_feedback (
            trace TEXT PRIMARY KEY, created DOUBLE PRECISION NOT NULL, score DOUBLE PRECISION NOT NULL,
            comment TEXT NOT NULL, owner TEXT)""",
        # The owner is its trace's prompt, if that was written first. It saves looking most traces up.
        "CREATE INDEX promptboard_feedback_by_time ON promptboard_feedback (created, owner)",
        """CREATE TABLE promptboard_events (
            prompt TEXT NOT NULL, kind TEXT NOT NULL, created DOUBLE PRECISION NOT NULL,
            body TEXT NOT NULL)""",
        "CREATE INDEX promptboard_events_by_prompt ON promptboard_events (prompt, kind, created)",
        """CREATE TABLE promptboard_freezes (
            prompt TEXT PRIMARY KEY, created DOUBLE PRECISION NOT NULL, reason TEXT NOT NULL)""",
        """CREATE INDEX promptboard_traces_in_trouble ON promptboard_traces (started, prompt, error, degraded)
            WHERE error IS NOT NULL OR degraded IS NOT NULL""",
    ],
]

replies = table("promptboard_replies", *map(column, ["key", "created", "body"]))
runs = table(
    "promptboard_runs", *map(column, ["id", "name", "fingerprint", "model", "started", "verdict", "body"])
)
trials = table("promptboard_trials", *map(column, ["run", "position", "body"]))
traces = table(
    "promptboard_traces",
    *map(column, ["id", "parent", "prompt", "version", "fingerprint", "model", "started", "latency"]),
    *map(column, ["input_tokens", "output_tokens", "cached_tokens", "cost", "retries", "reasks"]),
    *map(column, ["degraded", "error", "body"]),
)
notes = table("promptboard_notes", *map(column, ["space", "owner", "id", "created", "text"]))
versions = table("promptboard_versions", *map(column, ["prompt", "fingerprint", "created", "body"]))
feedback = table("promptboard_feedback", *map(column, ["trace", "created", "score", "comment"]))
events = table("promptboard_events", *map(column, ["prompt", "kind", "created", "body"]))
freezes = table("promptboard_freezes", *map(column, ["prompt", "created", "reason"]))
