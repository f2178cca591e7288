"""Real PostgreSQL that restarts, is read-only, or stands behind pgbouncer."""

import os
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.store.database import Database
from tests.support.locked_project import LOCK, project  # noqa: F401

pytestmark = pytest.mark.usefixtures("project")


def test_evaluations_traces_and_health_work_through_pgbouncer(pgbouncer_url, server, cli, monkeypatch):
    monkeypatch.setenv("PROMPTBOARD_STORE", pgbouncer_url)
    assert [cli(*LOCK).returncode for _ in range(2)] == [0, 0]
    assert len(server.bodies) == 60

    @pb.prompt(model="openai:m")
    def ask(text: str) -> str:
        """Answer."""

    for _ in range(2):
        pb.tracing.enable()
        for _ in range(8):
            assert ask("Hi") == "yes" and pb.tracing.flush()
        pb.tracing.disable()
    assert len(pb.tracing.recent()) == 16
    assert (cli("health").returncode, cli("report").returncode) == (3, 0)


@pytest.mark.parametrize("at", [20, 60])
def test_a_restart_ends_an_evaluation_with_2_and_the_next_resumes(
    postgres_server, postgres_url, server, cli, monkeypatch, at
):
    def answer(body):
        if len(server.bodies) == at:
            postgres_server.restart()
        return "yes"

    server.answer = answer
    monkeypatch.setenv("PROMPTBOARD_STORE", postgres_url)
    done = cli(*LOCK, "--concurrency", 1, "--json")
    assert (done.returncode, done.json["error"]["code"]) == (2, "BAD_STORE")
    assert "Check the server" in done.stderr and postgres_server.password not in done.stderr
    assert not Path("promptboard.lock").exists()
    assert (cli(*LOCK).returncode, len(server.bodies)) == (0, 61)


def test_a_connection_lost_inside_a_transaction_is_a_store_error(postgres_url):
    database = Database(postgres_url)
    with pytest.raises(pb.errors.StoreError, match="terminat"), database.transaction() as connection:
        connection.exec_driver_sql("SELECT pg_terminate_backend(pg_backend_pid())")
    database.close()


def test_a_read_only_database_is_found_before_any_call(
    postgres_server, postgres_url, server, cli, monkeypatch
):
    Database(postgres_url).close()
    name = postgres_url.rpartition("/")[2]
    postgres_server.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    monkeypatch.setenv("PROMPTBOARD_STORE", postgres_url)
    done = cli(*LOCK)
    assert (done.returncode, server.bodies) == (2, []) and "read-only" in done.stderr
    assert (cli(*LOCK, "--dry-run").returncode, cli("health").returncode) == (0, 3)


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_parent_and_child_each_have_their_own_connection(postgres_url):
    def backend():
        with database.connected() as connection:
            return connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()

    database = Database(postgres_url)
    parents = backend()
    if not (child := os.fork()):
        is_own = False
        try:
            is_own = backend() != parents
            database.close()
        finally:
            os._exit(not is_own)
    assert (os.waitpid(child, 0)[1], backend()) == (0, parents)
    database.close()
