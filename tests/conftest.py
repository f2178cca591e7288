import os
import sys
from itertools import takewhile

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from promptboard import tracing
from promptboard.cli import main
from tests.support.pgbouncer import pgbouncer_url  # noqa: F401
from tests.support.postgres_server import postgres_server, postgres_url  # noqa: F401
from tests.support.processes import command_result, forget_modules, run_in_process, run_python
from tests.support.real_models import default_model, real, served  # noqa: F401
from tests.support.redis_server import redis_server  # noqa: F401
from tests.support.scripted_server import ScriptedServer

settings.register_profile("quick", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("quick")
# Hypothesis also draws on the constants of whichever modules are loaded, which would undo the seed.
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture(scope="session", autouse=True)
def no_bytecode():
    """Python would trust it after a test has rewritten the source within the second."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        patch.setattr("sys.dont_write_bytecode", True)
        yield


@pytest.fixture(scope="session", autouse=True)
def english():
    """Whatever the developer's locale is. LANGUAGE comes first for gettext, and changes no encoding."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LANGUAGE", "en")
        patch.delenv("PROMPTBOARD_LANG", raising=False)
        yield


@pytest.fixture
def chinese(monkeypatch, isolated):
    monkeypatch.setenv("PROMPTBOARD_LANG", "zh")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch, request):
    """Each test has its own folder and modules, and no model, key or store from the environment."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "PROMPTBOARD_")) and name != "PROMPTBOARD_CACHE":
            monkeypatch.delenv(name)
    if "server" in request.fixturenames:
        # It speaks plain HTTP, and each client would be slow to read the system's certificates.
        monkeypatch.delenv("SSL_CERT_FILE", raising=False)
        monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    newest = next(reversed(sys.modules))
    yield
    forget_modules(tmp_path, list(takewhile(newest.__ne__, reversed(sys.modules))))


@pytest.fixture
def server(monkeypatch):
    """What `openai:` models reach, in this process and its children."""
    with ScriptedServer() as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-test-key-123")
        yield running


@pytest.fixture
def cli(tmp_path_factory):
    """Runs a command in this process, through the real `main`."""

    def run(*words, stdin=""):
        user_files = tmp_path_factory.getbasetemp()
        return command_result(
            run_in_process(main, ["promptboard", *words], user_files=user_files, stdin=stdin)
        )

    return run


@pytest.fixture
def cli_process():
    """Runs a command in a process of its own, which takes seconds."""

    def run(*words, stdin=""):
        return command_result(run_python("-m", "promptboard", *words, stdin=stdin))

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
