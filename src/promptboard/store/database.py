"""Open the store's database and bring it up to date."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import URL, Connection, NullPool, Table, create_engine, make_url, text
from sqlalchemy.exc import ArgumentError, OperationalError, SQLAlchemyError

from promptboard.core.extras import require
from promptboard.core.i18n import marked, tr
from promptboard.core.paths import FOLDER, default_store
from promptboard.core.process import ProcessLocal, process_lock
from promptboard.errors import StoreError
from promptboard.store.forks import close_before_forks
from promptboard.store.tables import ADDITIONS, MIGRATIONS

BUSY_SECONDS = 30
_VERSIONS = """SELECT (SELECT coalesce(max(version), 0) FROM promptboard_migrations),
    (SELECT coalesce(max(version), 0) FROM promptboard_additions)"""
_FILE_FAILED = marked(
    "The store {store} can't be used: {cause}. Repair it, move it away, or name another store in {variable}."
)
_FILE_READ_ONLY = marked(
    "The store {store} can't be written: {cause}. "
    "Make its folder writable, or name another store in {variable}."
)
_SERVER_FAILED = marked(
    "The store {store} can't be used: {cause}. Check the server and the address in {variable}, and try again."
)
_READ_ONLY = ("readonly", "Read-only", "Permission denied", "unable to open")


def own_folder(root: Path = Path()) -> Path:
    """The folder for the default store and for reports, which git ignores."""
    (folder := root / FOLDER).mkdir(exist_ok=True)
    if not any(folder.iterdir()):  # It is new, or a volume that was mounted there.
        (folder / ".gitignore").write_text("*\n")
    return folder


class Database:
    """One connection in each process, which threads use one at a time.

    Each statement commits, except in a transaction.
    """

    def __init__(self, url: str | None = None, variable: str = "PROMPTBOARD_STORE") -> None:
        self._variable = variable
        self._url = store_url(url)
        self._sqlite = self._url.get_backend_name() == "sqlite"
        # Only the database's name: a password can be in several parts of a URL.
        self._display_name = f"{self._url.get_backend_name()}:{self._url.database}"
        self._is_file = self._sqlite and self._url.database not in (None, "", ":memory:")
        self._lock, self._open = process_lock(), ProcessLocal(_OpenConnection)
        self._is_closed = False
        try:
            if self._is_file:
                with self._store_errors():
                    self._make_folder()
            self._migrate()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def connected(self) -> Iterator[Connection]:
        opened = self._open.get()
        if self._is_file and not opened.is_registered:
            close_before_forks(self)
            opened.is_registered = True
        with self._lock.get(), self._store_errors():
            if opened.connection is None:
                opened.connection = self._connect()
            yield opened.connection

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.connected() as connection:
            # SQLite waits for the write lock only if it is asked for at the start.
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self._sqlite else "BEGIN")
            try:
                yield connection
            except BaseException:
                with suppress(Exception):  # A lost connection has nothing to roll back.
                    connection.connection.rollback()
                raise
            connection.exec_driver_sql("COMMIT")

    def check_writable(self, *tables: Table) -> None:
        """A read-only file, replica or account opens like any other, and fails only at the first write."""
        with self.connected() as connection:
            for table in tables:
                connection.exec_driver_sql(f"INSERT INTO {table.name} SELECT * FROM {table.name} WHERE 1 = 0")

    def close(self) -> None:
        with self._lock.get():
            self._is_closed = True
            self._disconnect()

    def suspend(self, timeout: float) -> ExitStack:
        """Close the connection. The next use opens another, once the result has been closed."""
        resume, lock = ExitStack(), self._lock.get()
        if lock.acquire(timeout=timeout):
            resume.callback(lock.release)
            self._disconnect()
        return resume

    def _disconnect(self) -> None:
        opened = self._open.get()
        connection, opened.connection = opened.connection, None
        if connection is not None:
            with suppress(SQLAlchemyError):  # Closing rolls back, which fails if the server has gone.
                connection.close()

    def _make_folder(self) -> None:
        path = Path(self._url.database or "")
        if path.parent.name == FOLDER.name and path.parent.parent.is_dir():
            own_folder(path.parent.parent)
        path.parent.mkdir(parents=True, exist_ok=True)
        # The file is opened again after a fork, when the process may be in another folder.
        if "uri" not in self._url.query:
            self._url = self._url.set(database=str(path.absolute()))

    def _connect(self) -> Connection:
        if self._is_closed:
            raise StoreError(tr("The store {store} has been closed.", store=self._display_name))
        arguments: dict[str, object] = {"timeout": BUSY_SECONDS, "check_same_thread": False}
        if not self._sqlite:
            require("psycopg", "postgres")
            # No prepared statements: a pooler gives each transaction any of its connections to the server.
            arguments = {"connect_timeout": 10, "prepare_threshold": None}
        connection = create_engine(
            self._url, isolation_level="AUTOCOMMIT", poolclass=NullPool, connect_args=arguments
        ).connect()
        with ExitStack() as on_failure:
            on_failure.callback(connection.close)
            if self._sqlite:
                _use_write_ahead_log(connection)
            on_failure.pop_all()
        return connection

    def _migrate(self) -> None:
        # A store that is up to date is opened without waiting for a writer.
        with self.connected() as connection, suppress(SQLAlchemyError):
            version, added = connection.exec_driver_sql(_VERSIONS).one()
            if version == len(MIGRATIONS) and added >= len(ADDITIONS):
                return
        with self.transaction() as connection:
            if not self._sqlite:
                connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('promptboard_migrations'))")
            for table in ("promptboard_migrations", "promptboard_additions"):
                connection.exec_driver_sql(
                    f"CREATE TABLE IF NOT EXISTS {table} (version INTEGER PRIMARY KEY)"
                )
            version, added = connection.exec_driver_sql(_VERSIONS).one()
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
            _apply(connection, "promptboard_migrations", MIGRATIONS, version)
            _apply(connection, "promptboard_additions", ADDITIONS, added)

    @contextmanager
    def _store_errors(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, OSError) as error:
            cause = " ".join(str(getattr(error, "orig", error)).split()).rstrip(".")
            message = _SERVER_FAILED
            if self._sqlite:
                message = _FILE_READ_ONLY if any(each in cause for each in _READ_ONLY) else _FILE_FAILED
            raise StoreError(
                tr(message, store=self._display_name, cause=cause, variable=self._variable)
            ) from error


@dataclass
class _OpenConnection:
    connection: Connection | None = None
    is_registered: bool = False


def _apply(connection: Connection, table: str, migrations: list[list[str]], applied: int) -> None:
    for number, statements in enumerate(migrations[applied:], applied + 1):
        for statement in statements:
            connection.exec_driver_sql(statement)
        connection.execute(text(f"INSERT INTO {table} VALUES (:number)"), {"number": number})


def _use_write_ahead_log(connection: Connection) -> None:
    """With it, a commit survives a killed process without waiting for the disk."""
    deadline = time.monotonic() + BUSY_SECONDS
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


def store_url(url: str | None) -> URL:
    """The given address, else the environment's, else the default one."""
    try:
        parsed = make_url(url or os.environ.get("PROMPTBOARD_STORE") or f"sqlite:///{default_store()}")
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.get_backend_name() not in ("sqlite", "postgresql", "postgres"):
        raise StoreError(
            tr("The store's address (PROMPTBOARD_STORE) must start with sqlite:/// or postgresql://.")
        )
    return parsed.set(drivername="sqlite" if parsed.get_backend_name() == "sqlite" else "postgresql+psycopg")
