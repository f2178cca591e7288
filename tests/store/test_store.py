"""The whole store, on SQLite and on PostgreSQL."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import promptboard as pb
from promptboard.evals.log import read_summaries
from promptboard.store import database as opening
from promptboard.store.database import Database
from promptboard.store.events import events_of, versions_of
from promptboard.store.feedback import ratings_of
from promptboard.store.tables import MIGRATIONS
from promptboard.store.traces import save_traces
from promptboard.testing import ScriptedModel
from promptboard.tracing import Span, watch, writer
from promptboard.tracing.rows import to_row
from tests.support.waiting import eventually

ODD = "小明 😀 '; -- %s :x \0"


def greeter(model, **options):
    @pb.prompt(model=model, **options)
    def greet(name: str) -> str:
        """Greet them.

        # Tone
        Be warm.
        """

    return greet


def read(reader, *arguments):
    with closing(Database()) as database:
        return reader(database, *arguments)


def test_replies_runs_versions_and_prunings_come_back(any_store, server):
    server.script(ODD)
    suite = pb.Suite(greeter("openai:m"), [{"name": f"{ODD}{n}", "expected": ODD} for n in range(3)])
    first, second = suite.run(), suite.run()
    assert (first.calls, second.calls, second.trials[0].output) == (3, 0, first.trials[0].output)
    assert read(read_summaries, "greet", 1, 0, (0, time.time()))[0]["metrics"] == second.to_json()["metrics"]
    [version] = read(versions_of, "greet")
    assert [each["name"] for each in version.sections] == ["task", "tone"]
    pruned = pb.prune(suite)
    assert read(events_of, "greet", "prune")[0].body["remove"] == pruned.remove


def test_traces_and_feedback_come_back(any_store):
    pb.tracing.enable(text=True)
    result = greeter(ScriptedModel(ODD)).run(ODD)
    pb.monitoring.feedback(result.id, True)
    pb.monitoring.feedback(result.id, 0.25, ODD + "\ud800")
    [trace] = pb.tracing.recent("greet")
    assert (trace.id, trace.inputs, trace.output) == (result.id, {"name": ODD}, result.output)
    [rating] = read(ratings_of, "greet")
    assert (rating.score, rating.comment) == (0.25, ODD[:-1] + "?")
    assert read(ratings_of, "other") == []
    for wrong in [(result, 1), (result.id, 5), (result.id, "good"), (result.id, 0, "x" * 10_001)]:
        with pytest.raises(pb.errors.ArgumentError):
            pb.monitoring.feedback(*wrong)


def test_workers_that_start_together_migrate_once(any_store):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: Database().close(), range(6)))
    with closing(Database()) as database, database.connected() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM promptboard_migrations").scalar() == len(
            MIGRATIONS
        )


def test_a_failed_migration_changes_nothing_and_a_newer_store_is_refused(any_store, monkeypatch):
    Database().close()
    new = "CREATE TABLE promptboard_later (x TEXT)"
    monkeypatch.setattr(opening, "MIGRATIONS", [*MIGRATIONS, [new, "NONSENSE"]])
    with pytest.raises(pb.PromptboardError, match="can't be used"):
        Database()
    monkeypatch.setattr(opening, "MIGRATIONS", [*MIGRATIONS, [new]])
    Database().close()
    monkeypatch.setattr(opening, "MIGRATIONS", MIGRATIONS)
    with pytest.raises(pb.PromptboardError, match="Upgrade promptboard"):
        Database()


@pytest.mark.parametrize(("days", "left"), [("7", 2), ("", 7), ("a week", 7), ("0", 7)])
def test_retention_deletes_old_traces_and_never_a_run(any_store, monkeypatch, days, left):
    monkeypatch.setattr(writer, "CLEANUP_ROWS", 3)
    monkeypatch.setenv("PROMPTBOARD_TRACE_DAYS", days)
    greet, ages = greeter(ScriptedModel("Hi")), [1, 8, 9, 10, 11, 400]
    run = pb.Suite(greet, [{"name": "a", "expected": "Hi"}]).run()
    read(
        save_traces,
        [to_row(Span(f"t{age}", "greet", None, "f", time.time() - age * 86400, {}, {})) for age in ages],
    )
    pb.monitoring.feedback("t1", False), pb.monitoring.feedback("t9", False, "private")
    for _ in range(2):
        greet("Ann")
        assert pb.tracing.flush(60)
    assert len(pb.tracing.recent()) == left + 1
    assert read(read_summaries, "greet", 1, 0, (0, time.time()))[0]["id"] == run.id
    with closing(Database()) as database, database.connected() as connection:
        count = "SELECT (SELECT count(*) FROM promptboard_feedback), count(*) FROM promptboard_trials"
        assert connection.exec_driver_sql(count).one() == (1 if left == 2 else 2, 1)


WORKER = '''
import promptboard as pb
from promptboard.tracing import watch
watch.FIRST_MAX_WAIT = 60
@pb.prompt(model=pb.testing.ScriptedModel("model"), fallback=lambda name: "canned")
def greet(name: str) -> str:
    """Greet them."""
print(greet("Ann"))
'''


def test_a_freeze_reaches_running_and_new_workers_until_it_is_released(any_store, cli, monkeypatch):
    monkeypatch.setattr(watch, "REFRESH", 0.01)
    greet = greeter(model := ScriptedModel("model"), fallback=lambda name: "canned")
    assert greet("Ann") == "model" and pb.tracing.flush(60)
    assert cli("freeze", "greet", "--reason", "rude", "--json").json["changed"]
    assert eventually(lambda: greet("Ann") == "canned")
    asked, result = len(model.requests), greet.run("Ann")
    assert (result.degraded, result.failures) == ("fallback", ("greet is frozen: rude",))
    assert list(greet.stream("Ann"))[-1].output == "canned" and len(model.requests) == asked
    assert pb.tracing.recent(limit=1)[0].degraded == "frozen"
    assert subprocess.check_output([sys.executable, "-c", WORKER], text=True) == "canned\n"
    assert pb.Suite(greet, [{"name": "a", "expected": "model"}]).run().metrics["accuracy"].value == 1
    assert pb.monitoring.release("greet") and not pb.monitoring.release("greet")
    assert eventually(lambda: greet("Ann") == "model")


def test_a_prompt_with_no_fallback_is_frozen_only_by_force(any_store, monkeypatch):
    monkeypatch.setattr(watch, "REFRESH", 0.01)
    greet = greeter(ScriptedModel("model"))
    assert greet("Ann") and pb.tracing.flush(60)
    for name, said in [("greet", "no fallback"), ("gret", "It has: greet")]:
        with pytest.raises(pb.PromptboardError, match=said):
            pb.monitoring.freeze(name)
    pb.monitoring.freeze("greet", force=True)
    with pytest.raises(pb.errors.SystemBusyError, match="frozen"):
        eventually(lambda: not greet("Ann"))


def test_a_freeze_knows_of_a_fallback_that_was_added_or_taken_away_later(any_store):
    for options in ({}, {"fallback": lambda name: "canned"}):
        pb.tracing.enable()  # As a new worker does.
        greeter(ScriptedModel("model"), **options)("Ann")
        assert pb.tracing.flush(60)
    assert pb.monitoring.freeze("greet") and pb.monitoring.release("greet")
    pb.tracing.enable()
    greeter(ScriptedModel("model"))("Ann")
    with pytest.raises(pb.PromptboardError, match="no fallback"):
        pb.monitoring.freeze("greet")


def test_a_freeze_goes_by_the_version_in_production_and_not_by_a_draft(any_store):
    greeter(ScriptedModel("model"))("Ann")
    draft = greeter(ScriptedModel("model"), fallback=lambda name: "canned").without("tone")
    pb.Suite(draft, [{"name": "a", "expected": "model"}]).run()
    with pytest.raises(pb.PromptboardError, match="no fallback"):
        pb.monitoring.freeze("greet")


def test_a_quiet_worker_whose_connection_was_dropped_sees_a_freeze(postgres_url, monkeypatch):
    for name, seconds in {"REFRESH": 0, "STALE": 0, "MAX_WAIT": 60, "FIRST_MAX_WAIT": 60}.items():
        monkeypatch.setattr(watch, name, seconds)
    pb.tracing.enable(postgres_url)
    greet = greeter(ScriptedModel("model"), fallback=lambda name: "canned")
    assert greet("Ann") == "model" and pb.tracing.flush(60) and pb.monitoring.freeze("greet")
    with closing(Database(postgres_url)) as database, database.connected() as connection:
        connection.exec_driver_sql(
            "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
    answer = greet("Ann")
    pb.tracing.disable()
    assert answer == "canned"


def test_traces_are_written_where_old_ones_may_not_be_deleted(caplog):
    with closing(Database()) as database, database.connected() as connection:
        save_traces(database, [to_row(Span("old", "greet", None, "f", 1, {}, {}))])
        connection.exec_driver_sql(
            "CREATE TRIGGER kept BEFORE DELETE ON promptboard_traces BEGIN SELECT RAISE(FAIL, 'denied'); END"
        )
    pb.tracing.enable(days=1)
    greeter(ScriptedModel("model"))("Ann")
    written = pb.tracing.flush(60)
    pb.tracing.disable()
    assert written and "Old traces can't be deleted" in caplog.text
