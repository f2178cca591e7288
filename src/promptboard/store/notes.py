"""Reading and writing the notes that an agent saves about its users."""

from __future__ import annotations

import time
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, select

from promptboard.store.database import Database
from promptboard.store.tables import notes


@dataclass(frozen=True)
class NoteStore:
    """One user's notes in one space."""

    database: Database
    space: str
    owner: str

    def read(self) -> dict[str, str]:
        """Each note's text by its id, the oldest first."""
        query = notes.select().where(self._of_owner).order_by(notes.c.created, notes.c.id)
        with self.database.connected() as connection:
            return {row.id: row.text for row in connection.execute(query)}

    def add(self, id: str, text: str, limit: int) -> bool:
        """False if it holds ``limit`` other notes already."""
        with self.database.transaction() as connection:
            if connection.dialect.name == "postgresql":
                # Otherwise two writers could both take the last place. SQLite has one writer at a time.
                connection.execute(select(func.pg_advisory_xact_lock(func.hashtext(self.owner))))
            existing = self.read()
            if id not in existing and len(existing) < limit:
                row = {"space": self.space, "owner": self.owner, "id": id, "text": text}
                connection.execute(notes.insert(), row | {"created": time.time()})
                return True
            return id in existing

    def remove(self, id: str) -> bool:
        """False if there was no such note."""
        with self.database.connected() as connection:
            return connection.execute(notes.delete().where(self._of_owner, notes.c.id == id)).rowcount > 0

    @property
    def _of_owner(self) -> ColumnElement[bool]:
        return (notes.c.space == self.space) & (notes.c.owner == self.owner)
