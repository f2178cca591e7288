"""A real redis-server that a test may kill, freeze and start again."""

import os
import shutil
import socket
import subprocess

import pytest

from tests.support.ports import free_port
from tests.support.waiting import eventually


class RedisServer:
    def __init__(self, folder):
        import redis

        self.port = free_port()
        self.folder, self.url = folder, f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis.from_url(self.url, decode_responses=True)

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "", "--dir", self.folder]
        self.process = subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)
        assert eventually(lambda: self.process.poll() is not None or self._listens())
        assert self.process.poll() is None, "redis-server didn't start"

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture
def redis_server(tmp_path):
    if not shutil.which("redis-server"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("redis-server isn't installed")
    server = RedisServer(tmp_path)
    try:
        server.start()
        yield server
    finally:
        server.kill()
        server.client.close()
