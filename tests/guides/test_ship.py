"""The guides on agents, web applications, CI and promptfoo."""

import csv
import json
import os
import re
import shlex
import shutil
from pathlib import Path

import yaml
from fastapi.testclient import TestClient

import promptboard as pb
from tests.guides.conftest import MODELS
from tests.support.guides import ROOT, Reader
from tests.support.protocols import Calling, speak
from tests.support.scripted_server import asked, failure
from tests.support.waiting import eventually


def careless_agent(body):
    """Like the small model, it cancels an order whenever cancelling is mentioned."""
    if body["messages"][-1]["role"] == "tool":
        return asked(body)
    said = " ".join(each["content"] for each in body["messages"] if each["role"] == "user")
    numbers = re.findall(r"\b[AB]\d\b", said)
    if not numbers:
        return "Goodbye!"
    return Calling(
        "cancel_order" if "cancel" in asked(body).lower() else "find_order", {"number": numbers[-1]}
    )


def test_agents(follow, server):
    speak(server, careless_agent)
    chat, evaluation = follow("agents.md")

    assert re.findall(r"calls (.*)", chat) == ['find_order {"number": "B2"}', 'cancel_order {"number": "B2"}']
    assert re.findall(r"(\S+)  message:", evaluation) == ["only-asking"]
    assert "cancel_order was called" in evaluation
    assert re.search(r"keywords +1\.000", evaluation)
    assert "FAIL  tools is 0.800" in evaluation
    # The chat cancelled B2. The evaluation asked to cancel A1 too, and got the stand-in.
    assert [path.name for path in Path().glob("cancelled-*")] == ["cancelled-B2.txt"]
    assert "Too late. The order has shipped." in map(asked, server.bodies)


def test_web_app(server, cli, monkeypatch):
    server.answer = lambda body: "Red." if "is red" in json.dumps(body) else "I don't know."
    printed = []
    for line, done in Reader(cli, MODELS).follow(ROOT / "docs/guides/web-app.md"):
        printed.append(done.stdout)
        if "bob" in line:
            # The application writes traces in the background, and a test is faster than a reader.
            assert eventually(lambda: len(pb.tracing.recent(store=os.environ["PROMPTBOARD_STORE"])) == 2)
    *answers, health = printed
    _, second, stranger = map(json.loads, answers)

    assert (second["output"], second["degraded"]) == ("Red.", None)
    assert (stranger["status"], stranger["code"]) == (404, "SESSION_NOT_FOUND")
    assert "UNKNOWN chat" in health
    assert "Too few calls to judge: 2, and it takes 50." in health
    assert [(trace.user, trace.inputs) for trace in pb.tracing.recent()] == [("ada", {})] * 2

    server.script(failure(400))
    monkeypatch.syspath_prepend(Path.cwd())
    from app import app

    headers = {"X-User": "ada", "Accept": "application/json"}
    answer = TestClient(app).post("/support/chat", data={"message": "Hello"}, headers=headers).json()
    assert answer["degraded"] == "fallback"
    assert answer["output"].startswith("Sorry")


def starter_model(body):
    """Right about every case of the starter, while the prompt describes the hotel team."""
    with Path("cases.csv").open(encoding="utf-8-sig") as file:
        team = next(row["expected"] for row in csv.DictReader(file) if row["message"] in asked(body))
    return json.dumps({"value": team if "- hotel: hotels" in json.dumps(body) else "flight"})


def test_ci(follow, server, cli, monkeypatch, tmp_path):
    server.answer = starter_model
    _, _, locked, _, checked, stale, accepted, checked_again, tested = follow("ci.md")

    assert "Locked in promptboard.lock" in locked
    assert "PASS" in checked
    assert "section `customers` changed" in stale
    assert "PASS" in accepted
    assert "PASS" in checked_again
    assert "2 passed" in tested
    assert ".promptboard" not in Reader().run("git status --short").stdout

    steps = yaml.safe_load(Path(".github/workflows/prompts.yml").read_text())["jobs"]["prompts"]["steps"]
    check, blame = (step["run"] for step in steps if step.get("run", "").startswith("promptboard"))
    [hook] = yaml.safe_load(Path(".pre-commit-config.yaml").read_text())["repos"][0]["hooks"]
    summary = tmp_path / "step_summary"

    def exit_code(command, *more):
        summary.write_text("")  # Each step gets an empty file.
        words = shlex.split(command.replace("$GITHUB_STEP_SUMMARY", summary.as_posix()))
        return cli(*words[1:], *more).returncode

    # A runner has no stored replies, and only the last step has the key.
    shutil.rmtree(".promptboard")
    server.bodies.clear()
    with monkeypatch.context() as patch:
        patch.delenv("OPENAI_API_KEY")
        assert (exit_code(hook["entry"]), exit_code(check)) == (0, 0)
        source = Path("triage.py")
        source.write_text(source.read_text().replace("- hotel: hotels", "- hotel: nothing"))
        assert (exit_code(hook["entry"]), exit_code(check)) == (1, 1)
    assert "teams" in summary.read_text()
    assert server.bodies == []

    # The scripted model has no known price, so it needs the flag that the guide names.
    assert exit_code(blame, "--price", "0.1,0.4") == 1
    assert re.search(r"Section \W*teams\W* \W*edited\W* costs", summary.read_text())


def travel_model(body):
    if "one word" not in asked(body):
        return "This message is about a part of the customer's trip."
    message = asked(body).partition("# Message")[2].partition("# Answer")[0]
    return "hotel" if re.search("hotel|room", message) else "flight"


def test_promptfoo(follow, server):
    server.answer = travel_model
    imported, evaluated, locked, checked, blamed = follow("promptfoo.md")

    assert "test 8: moderation" in imported
    written = {path.as_posix() for path in Path("suite").rglob("*.*")}
    assert written == {
        f"suite/{name}" for name in ("prompts/prompt.yaml", "cases.yaml", "checks.py", "IMPORT.md")
    }
    assert "INCONCLUSIVE" in evaluated
    assert "0 sent" in locked
    assert "Locked in promptboard.lock" in locked
    assert "section `answer` changed" in checked
    assert "Cause: answer" in blamed
