"""The declared tables against a released store."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import text

from promptboard.store.database import Database
from promptboard.tracing import recent

RELEASED = Path(__file__).parents[1] / "releases" / "0.1.0" / "store.db"


def schema_of(path):
    Database(f"sqlite:///{path}").close()
    queries = [
        "SELECT m.name, c.* FROM sqlite_master m, pragma_table_info(m.name) c ORDER BY 1, 2",
        "SELECT m.name, m.sql LIKE '%WHERE%', c.* FROM sqlite_master m, pragma_index_info(m.name) c "
        "WHERE m.type = 'index' ORDER BY 1, 3",
    ]
    with closing(sqlite3.connect(path)) as connection:
        return [connection.execute(query).fetchall() for query in queries]


def test_a_released_postgresql_store_keeps_its_traces(postgres_url, monkeypatch):
    with closing(sqlite3.connect(shutil.copy(RELEASED, "released.db"))) as released:
        released.row_factory = sqlite3.Row
        rows = [dict(each) for each in released.execute("SELECT * FROM promptboard_traces ORDER BY started")]
    with monkeypatch.context() as patch:
        patch.setattr("promptboard.store.database.ADDITIONS", [])
        with closing(Database(postgres_url)) as database, database.connected() as connection:
            connection.execute(text(f"INSERT INTO promptboard_traces VALUES (:{', :'.join(rows[0])})"), rows)
    assert recent(store=postgres_url) == recent(store="sqlite:///released.db") != []


def test_a_new_store_has_the_schema_of_a_migrated_one(tmp_path):
    """It fails when a declaration is edited where a migration should have been appended."""
    migrated = schema_of(shutil.copy(RELEASED, tmp_path / "released.db"))
    assert all(migrated) and schema_of(tmp_path / "new.db") == migrated
