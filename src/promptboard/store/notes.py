"""Reading and writing the notes that an agent keeps about its users."""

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
        query = notes.select().where(self._own).order_by(notes.c.created, notes.c.id)
        with self.database.connected() as connection:
            return {row.id: row.text for row in connection.execute(query)}

    def add(self, id: str, text: str, limit: int) -> bool:
        """False if it holds ``limit`` other notes already."""
        with self.database.transaction() as connection:
            if connection.dialect.name == "postgresql":
                # Or two writers could each take the last place. In SQLite they take turns anyway.
                connection.execute(select(func.pg_advisory_xact_lock(func.hashtext(self.owner))))
            kept = self.read()
            if id not in kept and len(kept) < limit:
                row = {"space": self.space, "owner": self.owner, "id": id, "text": text}
                connection.execute(notes.insert(), row | {"created": time.time()})
                return True
            return id in kept

    def remove(self, id: str) -> bool:
        """False if there was no such note."""
        with self.database.connected() as connection:
            return connection.execute(notes.delete().where(self._own, notes.c.id == id)).rowcount > 0

    @property
    def _own(self) -> ColumnElement[bool]:
        return (notes.c.space == self.space) & (notes.c.owner == self.owner)
