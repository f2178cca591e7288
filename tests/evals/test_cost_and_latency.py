"""Cost and latency, as gates and as a metric's arguments."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.evals.aggregate import gate_result
from promptboard.evals.gates import Gate
from promptboard.evals.run_scores import latency_score
from tests.support.locked_project import project  # noqa: F401
from tests.support.runs import trial
from tests.support.scripted_server import completion

pytestmark = pytest.mark.usefixtures("project")
EVAL = ("eval", "app.py:ask", "cases.csv")
# The scripted server reports 1,000 tokens in and 100 out, so a call costs $0.0012.
PRICE = ("--price", "1,2")


@pytest.mark.parametrize(
    "gate, code",
    [("cost=0.002", 0), ("cost=$0.001", 1), ("latency=30s", 0), ("latency=0.001ms", 1), ("cost=-1", 2)],
)
def test_a_gate_is_the_most_that_passes(cli, gate, code):
    assert cli(*EVAL, *PRICE, "--gate", gate).returncode == code


def test_an_unknown_cost_never_passes(cli):
    done = cli(*EVAL, "--gate", "cost=5", "--json")
    assert done.returncode == 3 and "--price" in done.stderr
    assert done.json["gates"][0]["unit"] == "dollars" and "cost" not in done.json["metrics"]
    priced = cli(*EVAL, *PRICE, "--gate", "cost=5", "--json")
    assert (priced.returncode, priced.json["calls"]) == (0, 0)


@pytest.mark.parametrize(
    "slow, missing, verdict", [(4, 0, "pass"), (6, 0, "fail"), (0, 4, "pass"), (3, 3, "inconclusive")]
)
def test_latency_is_the_95th_percentile_and_a_missing_answer_could_be_slow(slow, missing, verdict):
    trials = [replace(trial(str(n), "x"), latency=9 if n < slow else 1) for n in range(100 - missing)]
    trials += [replace(trial("lost", "x"), status="error")] * missing
    result = gate_result(Gate("latency", "", 3), latency_score(trials))
    assert result.verdict == verdict and "Infinity" not in json.dumps(result.to_json())


def test_a_metric_gets_them_unless_a_column_or_a_default_has_the_name():
    Path("p.md").write_text("Answer.")
    seen = []

    def measured(output, cost, latency):
        seen.append((cost, latency > 0))
        return 1

    def with_default(output, cost=7):
        return cost == 7

    options = {"model": "openai:m", "prices": {"*": (1, 2)}}
    run = pb.Suite("p.md", [{"input": "a"}], metrics=[measured, with_default]).run(**options)
    pb.Suite("p.md", [{"input": "a", "cost": "mine"}], metrics=[measured]).run(**options)
    assert seen == [(pytest.approx(0.0012), True), ("mine", True)] and run.metrics["with_default"].value == 1
    unpriced = pb.Suite("p.md", [{"input": "b"}], metrics=[measured]).run(model="openai:m")
    assert unpriced.verdict == "inconclusive" and "--price" in unpriced.trials[0].notes["measured"]


@pytest.mark.slow
def test_an_edit_that_breaks_the_budget_is_worse_and_is_blamed(cli, server):
    def answer(body):
        usage = {"prompt_tokens": 9000 if "Many words." in str(body) else 1000, "completion_tokens": 100}
        return completion("yes") | {"usage": usage}

    server.answer = answer
    assert cli(*EVAL, *PRICE, "--gate", "cost=0.002", "--gate", "accuracy=0.9", "--lock").returncode == 0
    assert cli("check").returncode == 0
    Path("app.py").write_text(Path("app.py").read_text().replace("Be kind.", "Be nice."))
    assert cli("blame", "app.py:ask", *PRICE).returncode == 0
    Path("app.py").write_text(Path("app.py").read_text().replace("More words.", "Many words."))
    compared, blamed = (cli(command, "app.py:ask", *PRICE, "--json").json for command in ("compare", "blame"))
    assert compared["verdict"] == "worse" and "cost went from $0.0012 to $0.0092" in compared["reason"]
    assert blamed["sections"] == ["extra"]
    assert cli("blame", "app.py:ask").returncode == 3
