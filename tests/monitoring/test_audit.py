import importlib.util
import json
import sys
from collections import Counter
from pathlib import Path

import pytest
from typer.testing import CliRunner

import promptboard as pb
from promptboard.cli import app
from promptboard.evals.load import load_suite
from promptboard.lockfile.suite_spec import SuiteSpec
from promptboard.monitoring import audit
from promptboard.reports.formats import as_text, subject_of
from promptboard.store.database import Database
from promptboard.store.events import events_of
from tests.support.files import edit
from tests.support.scripted_server import asked, completion, failure

SOURCE = '''
from typing import Literal
import promptboard as pb

def short(output):
    return len(output) < 9

def _rude(output):
    return output == "no"

def _near(output, text):
    return 0.8 + int(text) % 5 / 100 - DROP[output]

DROP = {"yes": 0, "no": 0.06, "maybe": 0.04}
rude = pb.Metric(_rude, name="rude", lower_is_better=True)
near = pb.Metric(_near, name="similarity")

@pb.prompt(model="openai:m", examples=[({"text": f"-{n}"}, "yes") for n in range(1, 5)])
def ask(text: str) -> Literal["yes", "no", "maybe"]:
    """Answer.

    # Rules
    Rule one.
    """
'''


def number(body):
    return int(asked(body).removeprefix("<text>").partition("<")[0])


def wrong(server, rule):
    server.answer = lambda body: "no" if rule(number(body), body) else "yes"


def lock(*metrics, target="app.py:ask", repeat=None, **gates):
    recipe = SuiteSpec(target, "cases.csv", list(metrics), gates or {"accuracy": 0.9}, repeat=repeat)
    assert pb.lock(load_suite(recipe)).verdict == "pass"


def rows(table):
    with (database := Database(None)).connected() as connection:
        count = connection.exec_driver_sql(f"SELECT count(*) FROM promptboard_{table}").scalar()
    database.close()
    return count


@pytest.fixture(autouse=True)
def project(server, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("app.py").write_text(SOURCE)
    lines = (f"{n},yes,{'critical' * (n < 3)}\n" for n in range(24))
    Path("cases.csv").write_text("text,expected,tags\n" + "".join(lines))
    server.script("yes")
    yield
    sys.modules.pop("app", None)


def test_an_unchanged_prompt_is_asked_afresh_and_is_steady(server):
    lock()
    result = audit()
    assert (result.verdict, result.calls, len(server.bodies)) == ("steady", 24, 48)
    assert result.prompts[0].sweep is None
    [event] = events_of(database := Database(None), "ask", "audit")
    database.close()
    assert event.body == result.prompts[0].to_json() | {"templates": event.body["templates"]}
    assert (event.body["failed_gates"], rows("runs")) == ([], 2)


def test_drift_is_followed_up_and_leaves_the_lock_and_the_history_alone(server, cli):
    lock()
    before = Path("promptboard.lock").read_bytes()

    def answer(body):
        if body["model"] == "judge":
            stale = "-1" in asked(body) or "-2" in asked(body)
            return json.dumps({"reason": "[red]过时了", "holds": not stale})
        return "no" if number(body) % 4 and body.get("temperature", 1) > 0.5 else "yes"

    server.answer = answer
    done = cli("audit", "--judge", "openai:judge", "--json")
    [found] = done.json["prompts"]
    assert (done.returncode, done.json["verdict"], found["failed_gates"]) == (1, "drift", ["accuracy"])
    assert (found["examples"]["stale"], found["sweep"]["cliff"]) == (True, [0.7, 0.5])
    assert (
        found["lint"]
        == pb.lint(load_suite(SuiteSpec("app.py:ask", "cases.csv")).target).to_json()["findings"]
    )
    assert done.json["calls"] == found["calls"] == len(server.bodies) - 24
    assert "[red]过时了" in done.stderr
    assert Path("promptboard.lock").read_bytes() == before
    assert (rows("runs"), rows("replies"), rows("versions")) == (2, 24, 1)


def test_a_quarter_of_the_examples_is_not_stale_and_a_refused_temperature_costs_one_call(server):
    lock()

    def answer(body):
        if body["model"] == "judge":
            return json.dumps({"reason": "", "holds": "-1" not in asked(body)})
        return failure(400, "Unsupported parameter: 'temperature'") if "temperature" in body else "no"

    server.answer = answer
    result = audit("ask", judge="openai:judge")
    [found] = result.prompts
    assert (found.verdict, found.examples.stale, result.calls) == ("drift", False, 24 + 4 + 4)
    assert "rejects the temperature" in found.sweep.note
    assert subject_of(result) == "promptboard audit, drift: ask"
    assert "1.00 to 0.00" in as_text(result)


def test_the_limit_on_calls_covers_the_follow_up(server):
    lock()
    server.script("no")
    [found] = audit(max_calls=30).prompts
    assert (found.verdict, found.calls, len(server.bodies)) == ("drift", 30, 54)
    assert "--judge" in found.examples.note
    assert "limit" in found.sweep.note
    assert audit(max_calls=12).verdict == "inconclusive"


@pytest.mark.parametrize("fault", [failure(503, retry_after=0), failure(401)])
def test_an_outage_is_inconclusive(server, fault):
    lock()
    server.script(fault)
    result = audit()
    assert (result.verdict, result.failed, result.calls) == ("inconclusive", False, len(server.bodies) - 24)
    assert str(fault.status) in result.prompts[0].reason


def test_a_gate_that_an_unanswered_case_would_decide_is_inconclusive(server):
    lock(accuracy=0.99)
    server.answer = lambda body: completion("yes", "something_new" if number(body) == 0 else "stop")
    assert audit().verdict == "inconclusive"
    lock(accuracy=0.9)
    assert audit().verdict == "steady"


def test_a_content_filter_is_named_beside_the_drift(server):
    lock()
    server.script(completion("", "content_filter"))
    (found,) = audit().prompts
    assert found.verdict == "drift" and "content filter" in " ".join(found.warnings)


def test_cases_without_a_locked_score_are_named_by_lock_audit_and_blame(server):
    run = pb.lock(load_suite(SuiteSpec("app.py:ask", "cases.csv", [], {"accuracy": 0.7})), max_calls=20)
    for warnings in (run.warnings, audit().prompts[0].warnings, pb.blame("app.py:ask").warnings):
        assert "The lock has no score for 4 of its 24 cases" in " ".join(warnings)


def test_an_edited_prompt_is_named_and_not_called_drift(server):
    lock()
    edit("Rule one.", "Rule two.")
    [found] = audit().prompts
    assert (found.verdict, found.changed) == ("steady", ["section `rules` changed"])
    server.script("no")
    [found] = audit().prompts
    assert (found.verdict, found.failed_gates, found.sweep) == ("inconclusive", ["accuracy"], None)
    assert "section `rules` changed" in found.reason


def test_edited_cases_and_metrics_are_named_and_left_out():
    lock("app.py:short")
    edit("< 9", "< 1")
    edit("1,yes", "1,no", "cases.csv")
    [found] = audit().prompts
    assert (found.verdict, found.calls) == ("steady", 21)
    assert "short" not in [each.name for each in found.moves]
    assert [each.split()[1] for each in found.changed] == ["cases", "`short`"]


def test_a_broken_entry_does_not_stop_the_others():
    Path("aaa.md").write_text("Answer {{ text }}.")
    Path("other.csv").write_text("text,input,expected\n1,2,yes\n")
    pb.lock(pb.Suite("aaa.md", "other.csv", gates={"accuracy": 1}), model="openai:m")
    lock()
    Path("aaa.md").unlink()
    done = CliRunner().invoke(app, ["audit"])
    assert done.exit_code == 3
    assert "INCONCLUSIVE  aaa: It couldn't be audited" in done.stdout
    assert "STEADY        ask" in done.stdout


def test_a_rise_is_told_and_fails_nothing(server):
    wrong(server, lambda n, _: n % 2)
    lock(accuracy=0.5)
    server.script("yes")
    result = audit()
    assert (result.verdict, result.failed, result.prompts[0].moves[0].status) == ("steady", False, "rose")


def test_a_rise_is_a_fall_where_less_is_better(server):
    lock("app.py:rude", rude=0.1)
    server.script("no")
    move = audit(max_calls=24).prompts[0].moves[0]
    assert (move.name, move.status, move.locked, move.now) == ("rude", "fell", 0, 1)


@pytest.mark.parametrize(("reply", "status"), [("no", "fell"), ("maybe", "steady")])
def test_similarity_must_move_by_five_hundredths(server, reply, status):
    lock("app.py:near", similarity=0.5)
    server.script(reply)
    assert audit(max_calls=24 if status == "fell" else 144).prompts[0].moves[0].status == status


def test_repeats_of_a_few_cases_are_not_many_cases(server):
    lock(repeat=2, accuracy=0.95)
    wrong(server, lambda n, _: n in (5, 6))
    [found] = audit().prompts
    assert (found.verdict, found.failed_gates, found.moves[0].status) == ("steady", [], "noise")
    assert "within the noise" in found.warnings[0]


def test_variants_and_repeats_are_audited_too():
    Path("cases.csv").write_text("text,expected\n" + "".join(f"my card {n} is lost,yes\n" for n in range(3)))
    prompt = load_suite(SuiteSpec("app.py:ask", "cases.csv")).target
    pb.lock(pb.Suite(prompt, "cases.csv", gates={"robustness": 0.9}, repeat=2, perturb=True))
    statuses = {each.name: each.status for each in audit().prompts[0].moves}
    assert statuses == dict.fromkeys(["robustness", "accuracy", "format", "stability"], "steady")


def test_a_critical_case_fails_its_gate_only_if_it_always_fails(server):
    lock(**{"accuracy@critical": 1})
    seen = Counter()
    wrong(server, lambda n, _: seen.update([n]) or (n == 0 and seen[n] == 1))
    assert not audit().failed
    wrong(server, lambda n, _: n == 0)
    assert audit(max_calls=144).prompts[0].failed_gates == ["accuracy@critical"]


def test_a_dry_run_sends_nothing_and_no_lock_is_wrong_usage(server):
    with pytest.raises(pb.PromptboardError, match="No prompt is locked"):
        audit()
    lock()
    assert rows("events") == 1  # The spec of the locked version.
    assert (
        json.loads(CliRunner().invoke(app, ["audit", "--dry-run", "--json"]).stdout)["estimated_calls"] == 24
    )
    assert (len(server.bodies), rows("events")) == (24, 1)


@pytest.mark.parametrize("model", ["mostly deterministic", "every case 0.9"])
def test_simulated_audits_meet_their_targets(model):
    spec = importlib.util.spec_from_file_location(
        "audits", Path(__file__).parents[2] / "benchmarks/audits.py"
    )
    spec.loader.exec_module(benchmark := importlib.util.module_from_spec(spec))
    regime = benchmark.Regime(model)
    assert benchmark.measured(regime, 120)[0] <= 0.05
    assert benchmark.measured(regime, 60, 0.1)[0] >= 0.9
