"""Several prompts, several branches, and locking again."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.locked_project import LOCK, breaks


def lock_file(cli, name, text="Answer {{ text }}."):
    Path(name).write_text(text)
    assert (
        cli("eval", name, "cases.csv", "--gate", "accuracy=0.5", "--model", "openai:m", "--lock").returncode
        == 0
    )


def git(*words):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    return subprocess.run(["git", *identity, *words], capture_output=True, check=True)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["x.md"], ["y.md"]),
        (["a.md", "c.md"], ["b.md", "d.md"]),
        (["old.md"], ["older.md"]),
        (["old.md"], ["z.md"]),
    ],
)
def test_branches_that_lock_different_prompts_merge(project, cli, ours, theirs):
    Path("cases.csv").write_text("text,expected\n1,yes\n2,yes\n")
    git("init", "-b", "main")
    for branch, names in [("base", ["old.md", "older.md"]), ("ours", ours), ("theirs", theirs)]:
        git("checkout", "-b", branch, *([] if branch == "base" else ["base"]))
        for name in names:
            lock_file(cli, name, f"Answer {{{{ text }}}} on {branch}.")
        git("add", "-A")
        git("commit", "-m", branch)
    git("merge", "ours")
    found = cli("check", "--json").json
    assert found["verdict"] == "pass"
    assert {each["target"] for each in found["prompts"]} == {"old.md", "older.md", *ours, *theirs}


@pytest.mark.slow
def test_blame_and_eval_take_every_prompt_that_changed(locked, cli, server):
    for name in ("same.md", "edited.md"):
        lock_file(cli, name, "Answer.\n<text>{{ text }}</text>")
    assert (done := cli("blame", "--json")).returncode == 0 and done.json["prompts"] == []
    Path("edited.md").write_text("Please answer.\n<text>{{ text }}</text>")
    Path("app.py").write_text(Path("app.py").read_text().replace("Rule one.", "Rule two."))
    breaks(server, lambda request: "Rule two" in request)
    wrong = server.answer
    server.answer = lambda body: wrong(body) if "Rule" in json.dumps(body) else "yes"
    done = cli("blame", "--json", "--markdown", "s.md")
    verdicts = {each["target"]: each["sections"] for each in done.json["prompts"]}
    assert (done.returncode, verdicts) == (1, {"app.py:ask": ["rules"], "edited.md": []})
    assert "Rule two" in Path("s.md").read_text()
    server.bodies.clear()
    assert cli("eval", "--stale", "--lock", "--max-calls", "70").returncode == 1 and len(server.bodies) <= 70
    done = cli("eval", "--stale", "--lock", "--json")
    assert {e["target"]: e["locked"] for e in done.json["prompts"]} == {
        "app.py:ask": False,
        "edited.md": True,
    }
    assert [e["target"] for e in cli("check", "--json").json["prompts"] if e["problems"]] == ["app.py:ask"]


def test_locking_again_shows_the_old_and_new_gate_and_score(locked, cli, server):
    breaks(server, lambda request: True)
    done = cli("eval", "app.py:ask", "--gate", "accuracy=0.2", "--lock")
    assert ["accuracy", "0.9", "0.2", "1.000", "0.667"] in [line.split() for line in done.stdout.splitlines()]
    assert "loosened from 0.9 to 0.2" in done.stdout
    assert cli(*LOCK, "--json").json["previous"]["gates"] == {"accuracy": 0.2}


@pytest.mark.parametrize("command", ["eval", "blame", "prune", "audit"])
def test_a_second_model_is_an_error_that_names_matrix(locked, cli, server, command):
    server.bodies.clear()
    done = cli(command, "app.py:ask", "--model", "openai:a", "--model", "openai:b")
    assert (done.returncode, server.bodies) == (2, []) and "matrix" in done.stderr


def test_eval_needs_a_target_or_stale(locked, cli):
    assert [cli("eval", *words).returncode for words in ([], ["app.py:ask", "--stale"])] == [2, 2]
