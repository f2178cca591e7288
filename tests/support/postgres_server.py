"""A real PostgreSQL cluster for the whole run, and a fresh database in it for each test."""

import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.ports import free_port


def find_programs():
    """The folder of initdb and pg_ctl. Debian keeps them off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = shutil.which("initdb") or (debian and debian[-1])
    return Path(initdb).resolve().parent if initdb else None


def unprivileged():
    """What `subprocess` needs to run PostgreSQL, which refuses root."""
    if os.name != "posix" or os.geteuid():
        return {}
    import pwd

    try:
        account = pwd.getpwnam("postgres")
    except KeyError:
        account = pwd.getpwnam("nobody")
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


class PostgresServer:
    def __init__(self, programs, folder):
        self.port = free_port()
        self.programs, self.folder, self.account = programs, folder, unprivileged()
        # Any user of the machine can reach loopback.
        self.password = secrets.token_hex(16)

    def url(self, database):
        return f"postgresql://test:{self.password}@127.0.0.1:{self.port}/{database}"

    def start(self):
        (password := self.folder / "password").write_text(self.password)
        for path in (self.folder, password) if self.account else ():
            os.chown(path, self.account["user"], self.account["group"])
        access = ["--username=test", "--pwfile=password", "--auth=scram-sha-256"]
        self._run("initdb", *access, "--encoding=UTF8", "--no-locale", "--no-sync")
        with (self.folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses = '127.0.0.1'\nport = {self.port}\n")
            settings.write("unix_socket_directories = ''\nfsync = off\n")
        self._run("pg_ctl", "start", "--wait", "--log=log")

    def restart(self):
        self._run("pg_ctl", "restart", "--wait", "--log=log", "--mode=fast")

    def stop(self):
        if (self.folder / "data" / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def execute(self, statement):
        import psycopg

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, program, *words):
        command = [self.programs / program, "--pgdata=data", *words]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **self.account)
        log = self.folder / "log"
        assert done.returncode == 0, done.stderr + (log.read_text() if log.exists() else "")


@pytest.fixture(scope="session")
def postgres_server():
    if not (programs := find_programs()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL isn't installed")
    # Not under tmp_path, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        server = PostgresServer(programs, Path(folder))
        try:
            server.start()
            yield server
        finally:
            server.stop()


@pytest.fixture
def postgres_url(postgres_server):
    name = f"test_{secrets.token_hex(8)}"
    postgres_server.execute(f"CREATE DATABASE {name}")
    yield postgres_server.url(name)
    postgres_server.execute(f"DROP DATABASE {name} WITH (FORCE)")
