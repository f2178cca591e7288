"""No output flag overwrites an input, the lock or the store."""

import os
from pathlib import Path

import pytest

from tests.support.locked_project import LOCK, SOURCE, locked, project  # noqa: F401

pytestmark = pytest.mark.usefixtures("locked")

EVAL = ("eval", "app.py:ask", "cases.csv")
REPORTS = ("--html", "--junit", "--markdown")
WRITERS = [
    *((*EVAL, flag) for flag in (*REPORTS, "--csv")),
    *(
        (*words, flag)
        for words in (["compare", "app.py:ask"], ["blame"], ["prune", *EVAL[1:]])
        for flag in REPORTS
    ),
    ("eval", "--stale", "--markdown"),
    ("check", "--junit"),
    ("check", "--markdown"),
    ("report", "--html"),
    ("perturb", *EVAL[1:], "-o"),
]


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("words", WRITERS, ids=" ".join)
def test_inputs_the_lock_and_the_store_are_refused_by_any_name(cli, server, words):
    cli("health")
    Path("symbolic.md").symlink_to("cases.csv")
    Path("hard.md").hardlink_to("promptboard.lock")
    before, calls = files(), len(server.bodies)
    store = ".promptboard/store.db"
    names = ["cases.csv", "app.py", "promptboard.lock", store, f"{store}-wal", "symbolic.md", "hard.md"]
    for name in (*names, f"../{Path.cwd().name}/cases.csv", "new/../cases.csv"):
        done = cli(*words, name)
        assert done.returncode == 2 and "would overwrite" in done.stderr, name
    assert (files(), len(server.bodies)) == (before, calls)


def test_a_lock_or_a_store_that_is_still_to_be_made_is_refused(cli, monkeypatch):
    Path("promptboard.lock").unlink()
    monkeypatch.setenv("PROMPTBOARD_STORE", "sqlite:///data/mine")
    assert "is the lock" in cli(*LOCK, "--markdown", "promptboard.lock").stderr
    assert "is a store" in cli(*LOCK, "--csv", "data/mine").stderr


@pytest.mark.parametrize(
    "words", [("check", "--markdown"), (*EVAL, "--html"), (*EVAL, "--csv")], ids=" ".join
)
def test_a_file_that_the_users_module_reads_is_refused(cli, server, words):
    Path("rules.md").write_text("Be kind.")
    Path("app.py").write_text(f"import pathlib; pathlib.Path('rules.md').read_text()\n{SOURCE}")
    server.bodies.clear()
    assert (cli(*words, "rules.md").returncode, Path("rules.md").read_text()) == (2, "Be kind.")
    assert server.bodies == []


def test_a_file_that_a_function_reads_only_as_it_runs_is_refused(cli):
    Path("answer.md").write_text("yes")
    Path("f.py").write_text("import pathlib\ndef f(text):\n    return pathlib.Path('answer.md').read_text()")
    done = cli("eval", "f.py:f", "cases.csv", "--markdown", "answer.md")
    assert (done.returncode, Path("answer.md").read_text()) == (2, "yes")


def test_both_prompt_files_of_a_comparison_are_refused(cli):
    for name in ("a.md", "b.md"):
        Path(name).write_text("Answer {{ text }}.")
    for name in ("a.md", "b.md"):
        done = cli("compare", "a.md", "b.md", "cases.csv", "--model", "openai:m", "--markdown", name)
        assert (done.returncode, Path(name).read_text()) == (2, "Answer {{ text }}.")


def test_two_flags_cannot_name_one_file(cli):
    assert "both name" in cli("check", "--junit", "out", "--markdown", "./out").stderr


def test_earlier_reports_and_devices_are_written(cli):
    words = (*EVAL, "--html", "r.html", "--csv", "r.csv", "--markdown", "r.md", "--junit", os.devnull)
    assert cli(*words, "--max-calls", 1, "--gate", "accuracy=0.9").returncode == 3
    assert cli(*words, "--gate", "accuracy=0.9").returncode == 0
    assert "PASS" in Path("r.md").read_text().upper()
