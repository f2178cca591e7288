"""A real pgbouncer in transaction mode, with one connection to a fresh database for all its clients."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.ports import free_port
from tests.support.waiting import eventually

SETTINGS = """
[databases]
* = host=127.0.0.1 port={server_port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = 1
"""


@pytest.fixture
def pgbouncer_url(postgres_server, postgres_url):
    if not (program := shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("pgbouncer isn't installed")
    port = free_port()
    account = postgres_server.account
    with tempfile.TemporaryDirectory(prefix="pgbouncer-") as folder:
        Path(folder, "settings").write_text(SETTINGS.format(server_port=postgres_server.port, port=port))
        Path(folder, "users").write_text(f'"test" "{postgres_server.password}"\n')
        if account:
            shutil.chown(folder, account["user"], account["group"])
        with subprocess.Popen([program, "settings"], cwd=folder, **account) as process:
            try:
                assert eventually(lambda: process.poll() is not None or _listens(port))
                assert process.poll() is None, "pgbouncer didn't start"
                yield postgres_url.replace(f":{urlsplit(postgres_url).port}/", f":{port}/")
            finally:
                process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
