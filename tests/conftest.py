import json
import os
import subprocess
import sys

import pytest
from hypothesis import settings
from postgres_server import postgres_server, postgres_url  # noqa: F401
from scripted_server import ScriptedServer

from promptboard import tracing

settings.register_profile("quick", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own folder, and no model, key or store from the environment."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "PROMPTBOARD_")) and name != "PROMPTBOARD_CACHE":
            monkeypatch.delenv(name)


@pytest.fixture
def server(monkeypatch):
    """What `openai:` models reach, in this process and its children."""
    with ScriptedServer() as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-test-key-123")
        yield running


@pytest.fixture
def cli():
    def run(*words, stdin=None):
        command = [sys.executable, "-m", "promptboard", *map(str, words)]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120)
        assert "Traceback" not in done.stderr, done.stderr
        done.json = json.loads(done.stdout) if "--json" in words else None
        return done

    return run


@pytest.fixture(params=["sqlite", "postgresql"])
def any_store(request, tmp_path, monkeypatch):
    """An empty store of each kind, named in PROMPTBOARD_STORE, which also switches tracing on."""
    url = (
        f"sqlite:///{tmp_path}/s.db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
    )
    monkeypatch.setenv("PROMPTBOARD_STORE", url)
    yield url
    tracing.disable()
