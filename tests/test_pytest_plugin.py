from pathlib import Path

import pytest

from tests.support.processes import run_in_process, run_python
from tests.support.scripted_server import failure

APP = '''
import promptboard as pb

@pb.prompt(model="openai:gpt-5-mini")
def triage(message: str) -> str:
    """Name the team.

    # Rules
    Be brief.
    """

@pb.prompt(model="openai:gpt-5-mini")
def spam(message: str) -> str:
    """Is it spam?"""
'''
TESTS = """
import promptboard as pb
from app import triage

routing = pb.Suite(triage, "cases.csv", gates={"accuracy": 0.7})
_helper = pb.Suite(triage, "missing.csv")

def test_plain():
    assert True
"""
# pytest would take seconds to rewrite the asserts of other plugins.
FLAGS = ("-q", "-rA", "--strict-markers", "--assert=plain", "-p", "no:hypothesispytest")
# These parts of pytest act on the whole process, which belongs to the outer run.
NESTED = ("--capture=sys", "-p", "no:faulthandler", "-p", "no:unraisableexception")


@pytest.fixture(autouse=True)
def project(isolated, server):
    server.script("cards")
    Path("pytest.ini").write_text("[pytest]\n")
    Path("app.py").write_text(APP)
    Path("test_app.py").write_text(TESTS)
    Path("cases.csv").write_text("message,expected\na,cards\nb,cards\nc,cards\nd,account\n")


@pytest.fixture
def locked(cli, server):
    for name in ("triage", "spam"):
        assert cli("eval", f"app.py:{name}", "cases.csv", "--gate", "accuracy=0.7", "--lock").returncode == 0
    server.bodies.clear()


@pytest.fixture
def run(tmp_path):
    def run(*words):
        command = ["pytest", *FLAGS, *NESTED, *words]
        done = run_in_process(pytest.main, command, user_files=tmp_path)
        assert not done.stderr
        return done.stdout

    return run


def test_the_plugin_imports_nothing_more_when_unused():
    Path("test_app.py").write_text("""
import sys

def test_modules():
    ours = {name for name in sys.modules if name.startswith("promptboard")}
    assert ours == {"promptboard", "promptboard.errors", "promptboard.old_paths", "promptboard.pytest_plugin"}
    assert not {"pydantic", "rich", "sqlalchemy", "openai"} & set(sys.modules)
""")
    done = run_python("-m", "pytest", *FLAGS)
    assert "1 passed" in done.stdout and not done.stderr


def test_a_suite_that_passes_its_gate_passes_despite_a_wrong_case(run):
    shown = run()
    assert "PASSED test_app.py::routing" in shown and "2 passed" in shown


def test_a_failed_gate_shows_the_report_and_no_traceback(server, run):
    server.script("account")
    shown = run()
    assert "1 failed, 1 passed" in shown and "Worst cases" in shown and "needs at least 0.7" in shown
    assert "pytest_plugin" not in shown


def test_a_failure_is_in_the_readers_language(server, run, chinese):
    shown = run("--promptboard-max-calls=1")
    assert "1 failed" in shown and "无法判定" in shown and "Inconclusive" not in shown


def test_a_run_that_is_cut_short_fails_as_inconclusive(server, run):
    shown = run("--promptboard-max-calls=1")
    assert "1 failed" in shown and "Inconclusive, which is neither a pass nor a worse prompt" in shown
    assert len(server.bodies) == 1


def test_a_suite_that_cannot_run_says_why_with_no_traceback(server, run):
    server.script(failure(401, "bad key"))
    shown = run()
    assert "routing could not run" in shown and "1 failed, 1 passed" in shown
    assert "pytest_plugin" not in shown and "another exception" not in shown


def test_the_marker_leaves_suites_out(server, run):
    assert "1 passed, 1 deselected" in run("-m", "not promptboard")
    assert not server.bodies


def test_options_choose_the_model_and_fresh_replies(server, run):
    for _ in range(2):
        run("test_app.py::routing", "--promptboard-model=openai:other", "--promptboard-fresh")
    assert [body["model"] for body in server.bodies] == ["other"] * 8


def test_automatic_fixtures_apply_and_a_suite_with_no_gate_warns(server, run):
    Path("test_app.py").write_text(TESTS.replace(', gates={"accuracy": 0.7}', ""))
    Path("conftest.py").write_text("""
import pytest
from promptboard.testing import ScriptedModel, use_model

@pytest.fixture(autouse=True)
def offline():
    with use_model(ScriptedModel("cards")):
        yield
""")
    shown = run()
    assert "2 passed" in shown and "routing has no gate" in shown and not server.bodies


def test_each_locked_prompt_is_a_test_when_asked_for_and_calls_no_model(locked, server, run):
    offline = ("-m", "not promptboard")
    assert "1 passed" in run(*offline)
    assert "3 passed" in run(*offline, "-o", "promptboard_check=true")
    assert "2 passed in" in run("promptboard.lock", "--promptboard-check")
    Path("app.py").write_text(APP.replace("Be brief.", "Be thorough."))
    shown = run("--promptboard-check", "-m", "promptboard_check")
    assert "FAILED promptboard.lock::app.py:triage" in shown and "1 failed, 1 passed" in shown
    assert "section `rules` changed" in shown and "Be thorough." in shown and "pytest_plugin" not in shown
    assert not server.bodies


def test_a_missing_lock_fails_one_test_and_lets_the_others_run(run):
    shown = run("--promptboard-check", "-m", "not promptboard")
    assert "No prompt is locked" in shown and "1 failed, 1 passed" in shown


@pytest.mark.slow
def test_suites_and_the_check_run_under_xdist(locked, run):
    pytest.importorskip("xdist")
    Path("test_more.py").write_text(TESTS.replace("0.7", "0.9"))
    shown = run("-n", "2", "--promptboard-check", "--promptboard-fresh")
    assert "1 failed, 5 passed" in shown and "Worst cases" in shown
