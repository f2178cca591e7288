"""Open the store's database and bring it up to date."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, NullPool, create_engine, make_url, text
from sqlalchemy.exc import ArgumentError, OperationalError, SQLAlchemyError

from promptboard.core.extras import require
from promptboard.core.i18n import tr
from promptboard.errors import StoreError
from promptboard.store.tables import MIGRATIONS

FOLDER = Path(".promptboard")
BUSY_SECONDS = 30
_VERSION = "SELECT max(version) FROM promptboard_migrations"


def own_folder(root: Path = Path()) -> Path:
    """The folder for the default store and for reports, which git ignores."""
    if not (folder := root / FOLDER).is_dir():
        folder.mkdir(exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
    return folder


class Database:
    """One connection, which threads use one at a time. Each statement commits, except in a transaction."""

    def __init__(self, url: str | None = None, variable: str = "PROMPTBOARD_STORE") -> None:
        self._variable = variable
        self._url = store_url(url)
        self._sqlite = self._url.get_backend_name() == "sqlite"
        # Only the database's name: a password can be in several parts of a URL.
        self._display_name = f"{self._url.get_backend_name()}:{self._url.database}"
        self._lock = threading.RLock()
        with self._store_errors():
            self._connection = self._connect()
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def connected(self) -> Iterator[Connection]:
        with self._lock, self._store_errors():
            yield self._connection

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.connected() as connection:
            # SQLite waits for the write lock only if it is asked for at the start.
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self._sqlite else "BEGIN")
            try:
                yield connection
            except BaseException:
                connection.connection.rollback()
                raise
            connection.exec_driver_sql("COMMIT")

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _connect(self) -> Connection:
        if not self._sqlite:
            require("psycopg", "postgres")
            arguments = {"connect_timeout": 10}
        else:
            arguments = {"timeout": BUSY_SECONDS, "check_same_thread": False}
            folder = Path(self._url.database or "").parent
            if folder.name == FOLDER.name and folder.parent.is_dir():
                own_folder(folder.parent)
            folder.mkdir(parents=True, exist_ok=True)
        engine = create_engine(
            self._url, isolation_level="AUTOCOMMIT", poolclass=NullPool, connect_args=arguments
        )
        return engine.connect()

    def _migrate(self) -> None:
        if self._sqlite:
            self._use_write_ahead_log()
        # A store that is up to date is opened without waiting for a writer.
        with suppress(StoreError), self.connected() as connection:
            if connection.exec_driver_sql(_VERSION).scalar() == len(MIGRATIONS):
                return
        with self.transaction() as connection:
            if not self._sqlite:
                connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('promptboard_migrations'))")
            connection.exec_driver_sql(
                "CREATE TABLE IF NOT EXISTS promptboard_migrations (version INTEGER PRIMARY KEY)"
            )
            version = connection.exec_driver_sql(_VERSION).scalar() or 0
            if version > len(MIGRATIONS):
                raise StoreError(
                    tr(
                        "The store {store} has format {version}, and this promptboard knows only up "
                        "to {newest}. Upgrade promptboard.",
                        store=self._display_name,
                        version=version,
                        newest=len(MIGRATIONS),
                    )
                )
            for number, statements in enumerate(MIGRATIONS[version:], version + 1):
                for statement in statements:
                    connection.exec_driver_sql(statement)
                connection.execute(
                    text("INSERT INTO promptboard_migrations VALUES (:number)"), {"number": number}
                )

    def _use_write_ahead_log(self) -> None:
        """With it, a commit survives a killed process without waiting for the disk."""
        deadline = time.monotonic() + BUSY_SECONDS
        with self.connected() as connection:
            while True:
                try:
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL").close()
                    break
                except OperationalError as error:
                    # This one statement doesn't wait for a busy database by itself.
                    if "locked" not in str(error) or time.monotonic() > deadline:
                        raise
                    time.sleep(0.02)
            connection.exec_driver_sql("PRAGMA synchronous=NORMAL")

    @contextmanager
    def _store_errors(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, OSError) as error:
            cause = " ".join(str(getattr(error, "orig", error)).split())
            raise StoreError(
                tr(
                    "The store {store} can't be used: {cause}. "
                    "Repair it, move it away, or name another store in {variable}.",
                    store=self._display_name,
                    cause=cause,
                    variable=self._variable,
                )
            ) from error


def store_url(url: str | None) -> URL:
    """The given address, else the environment's, else the default one."""
    try:
        parsed = make_url(url or os.environ.get("PROMPTBOARD_STORE") or f"sqlite:///{FOLDER / 'store.db'}")
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.get_backend_name() not in ("sqlite", "postgresql", "postgres"):
        raise StoreError(
            tr("The store's address (PROMPTBOARD_STORE) must start with sqlite:/// or postgresql://.")
        )
    return parsed.set(drivername="sqlite" if parsed.get_backend_name() == "sqlite" else "postgresql+psycopg")
