"""Prompts by models."""

import json
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from matrix_rates import simulate

import promptboard as pb
from promptboard.dashboard.app import application
from promptboard.errors import ProviderError
from promptboard.testing import ScriptedModel
from tests.support.scripted_server import asked, completion

MODELS = ("--model", "openai:large", "--model", "openai:small")
PRICES = ("--price", "large=10,20", "--price", "small=1,2")
MATRIX = ("matrix", "good.md", "bad.md", "--cases", "cases.csv", *MODELS)


@pytest.fixture
def grid(server):
    """The good prompt is always right on both models, and the bad one on every third case."""
    Path("good.md").write_text("Good.")
    Path("bad.md").write_text("Bad.")
    Path("cases.csv").write_text("input,expected\n" + "".join(f"{n},yes\n" for n in range(60)))
    server.answer = lambda body: "yes" if "Good." in str(body) or int(asked(body)) % 3 == 0 else "no"


def names(cells):
    return [(each["target"], each["model"]) for each in cells]


def test_it_finds_the_best_and_the_cheapest_and_stops_the_beaten_early(cli, grid):
    done = cli(*MATRIX, *PRICES, "--json")
    found = done.json
    assert names(found["best"]) == [("good.md", "openai:large"), ("good.md", "openai:small")]
    assert found["cheapest"] == {"target": "good.md", "model": "openai:small"} and done.returncode == 0
    assert [each["cases"] for each in found["cells"]][:2] == [60, 60] and found["calls"] < 180
    assert found["cells"][1]["metrics"]["accuracy"]["value"] == 1 and found["cells"][2]["behind"]["high"] < 0
    assert found["cells"][1]["cost"] == pytest.approx(0.0012) and found["cells"][1]["latency"]["p95"] > 0
    assert "Score against cost" in Path(found["report"]).read_text()


def test_all_outputs_asks_every_cell_and_reuses_the_replies(cli, grid):
    first = cli(*MATRIX, "--json").json
    found = cli(*MATRIX, "--all-outputs", "--json").json
    assert first["calls"] + found["calls"] == 240
    assert [each["output"] for each in found["outputs"][1]["outputs"]] == ["yes", "yes", "no", "no"]


def test_with_an_unknown_price_none_is_called_the_cheapest(cli, grid):
    found = cli(*MATRIX, "--price", "large=10,20", "--json").json
    assert found["cheapest"] is None and "--price" in found["reason"]


def test_a_leader_that_fails_a_gate_does_not_knock_out_the_best_that_passes(cli, grid, server):
    def answer(body):
        is_right = "Good." in str(body) and (body["model"] == "large" or int(asked(body)) % 2)
        return completion("yes" if is_right else "no")

    server.answer = answer
    found = cli(*MATRIX, *PRICES, "--gate", "cost=0.002", "--json").json
    assert names(found["best"]) == [("good.md", "openai:small")] and found["verdict"] == "pass"
    assert [each["status"] for each in found["cells"]] == ["fails", "best", "worse", "worse"]
    done = cli(*MATRIX, *PRICES, "--gate", "cost=0.002", "--gate", "accuracy=0.9", "--lock")
    assert done.returncode == 1 and not Path("promptboard.lock").exists()


def test_the_cheapest_of_the_best_is_locked_without_another_call(cli, grid, server):
    found = cli(*MATRIX, *PRICES, "--gate", "accuracy=0.9", "--lock", "--json").json
    assert found["locked"] and len(server.bodies) == found["calls"]
    entries = json.loads(Path("promptboard.lock").read_text())["prompts"]
    assert list(entries) == ["good.md"] and entries["good.md"]["model"] == "openai:small"
    assert cli("check").returncode == 0


def test_a_model_other_than_the_prompts_own_is_not_locked(cli, grid):
    Path("good.md").write_text("---\nmodel: openai:large\n---\nGood.")
    done = cli(*MATRIX, *PRICES, "--gate", "accuracy=0.9", "--lock")
    assert done.returncode == 3 and "Set that model" in done.stdout and not Path("promptboard.lock").exists()


def test_with_gate_all_one_failing_cell_fails_it(cli, grid):
    codes = [cli(*MATRIX, "--gate", f"accuracy={gate}", "--gate-all").returncode for gate in (0.9, 0.3)]
    assert codes == [1, 0]


def test_a_stop_is_inconclusive(cli, grid):
    assert cli(*MATRIX, "--max-calls", "20").returncode == 3


def test_a_dry_run_counts_every_cell(cli, grid, server):
    assert cli(*MATRIX, "--dry-run", "--json").json["estimated_calls"] == 240 and not server.bodies


def test_with_nothing_to_score_it_shows_the_outputs_and_ranks_none(cli, grid):
    Path("cases.csv").write_text("input\n1\n2\n")
    done = cli("matrix", "good.md", "bad.md", "cases.csv", *MODELS, "--json")
    assert (done.returncode, done.json["best"], done.json["calls"]) == (0, [], 8)


def test_one_cell_is_no_matrix(cli, grid):
    assert cli("matrix", "good.md", "--cases", "cases.csv", "--model", "openai:m").returncode == 2


def test_the_dashboard_lists_it_and_shows_it(cli, grid):
    found = cli(*MATRIX, *PRICES, "--json").json
    client = TestClient(application(), base_url="http://127.0.0.1")
    assert f"/matrices/{found['id']}" in client.get("/runs").text
    assert "best, cheapest" in client.get(f"/matrices/{found['id']}").text
    assert [client.get(each).status_code for each in ("/", "/matrices/none")] == [200, 404]


@pb.prompt
def ask(text: str) -> str:
    """Answer."""


CASES = [{"text": str(n), "expected": "yes" if n % 5 else "no"} for n in range(100)]


def test_a_cell_with_many_errors_is_not_ranked():
    def flaky(request):
        return "yes" if len(failing.requests) % 2 else ProviderError("bad", "request")

    failing = ScriptedModel(flaky, name="flaky")
    result = pb.matrix([ask], CASES, models=[failing, ScriptedModel("yes")])
    assert result.verdict == "inconclusive" and [each.model for each in result.best] == ["scripted"]


def test_it_may_rank_by_a_metric_of_the_whole_run():
    def careful(request):
        number = int(request.messages[-1].content.removeprefix("<text>").partition("<")[0])
        return "no" if number % 5 == 0 or number % 10 == 1 else "yes"

    models = [ScriptedModel("yes", name="lazy"), ScriptedModel(careful, name="careful")]
    result = pb.matrix([ask], CASES, models=models, metric="f1")
    assert (result.metric, [each.model for each in result.best]) == ("f1", ["careful"])


def test_a_cell_that_fails_on_a_whole_class_is_not_ranked_by_f1():
    cases = [{"text": str(n), "expected": "yes" if n > 3 else "no"} for n in range(100)]

    def crashing(request):
        return (
            ProviderError("bad", "request")
            if any(f">{n}<" in str(request.messages) for n in range(4))
            else "yes"
        )

    models = [ScriptedModel(crashing, name="crashing"), ScriptedModel("yes")]
    result = pb.matrix([ask], cases, models=models, metric="f1")
    assert result.verdict == "inconclusive" and "no answer in 4" in result.warnings[0]


def test_in_simulation_the_true_best_is_kept_and_a_clear_winner_saves_calls():
    tied = simulate([0.701, *[0.7] * 3], cases=60, trials=60)
    clear = simulate([0.9, *[0.6] * 11], cases=200, trials=5)
    assert tied.kept >= 0.95 and clear.kept == 1 and clear.calls <= 0.4
