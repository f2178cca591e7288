"""Which prompts are frozen."""

from __future__ import annotations

import time

from sqlalchemy import text

from promptboard.core.stored_messages import templates_entry
from promptboard.store.database import Database
from promptboard.store.events import events_of, save_event
from promptboard.store.tables import freezes

_FREEZE = text("INSERT INTO promptboard_freezes VALUES (:prompt, :created, :reason) ON CONFLICT DO NOTHING")


def frozen_prompts(database: Database) -> dict[str, str]:
    """Each with its reason."""
    with database.connected() as connection:
        return {row.prompt: row.reason for row in connection.execute(freezes.select())}


def freeze_reasons(database: Database, only: str | None = None) -> dict[str, str]:
    """For readers: the event of a freeze holds its reason in a form that can be translated."""
    reasons = {name: reason for name, reason in frozen_prompts(database).items() if only in (None, name)}
    for name, reason in reasons.items():
        for event in events_of(database, name, "freeze", limit=1):
            reasons[name] = event.body["reason"] if event.body.get("reason") == reason else reason
    return reasons


def set_frozen(database: Database, prompt: str, reason: str | None) -> bool:
    """None releases it. A change is saved as the event "freeze" or "release"; False if there was none."""
    with database.transaction() as connection:
        if reason is None:
            done = connection.execute(freezes.delete().where(freezes.c.prompt == prompt))
        else:
            done = connection.execute(
                _FREEZE, {"prompt": prompt, "created": time.time(), "reason": reason.replace("\0", "")}
            )
        if done.rowcount:
            body = {"reason": reason}
            save_event(
                database, prompt, "release" if reason is None else "freeze", body | templates_entry(body)
            )
        return done.rowcount > 0
