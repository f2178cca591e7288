"""A metric of the whole run, added as the architecture page says."""

from pathlib import Path

import pytest

from promptboard.evals.aggregators import RunMetric
from promptboard.evals.scores import mean_score
from tests.support.locked_project import breaks, project  # noqa: F401

EVAL = ("eval", "app.py:ask", "cases.csv")


def worst_tag_error(trials):
    """The share of wrong answers in the tag that has the most."""
    by_tag = {}
    for trial in trials:
        for tag in trial.case.labels:
            by_tag.setdefault(tag, []).append(trial)
    if not by_tag:
        return None
    scores = (mean_score(each, "accuracy", lower_is_better=False) for each in by_tag.values())
    worst = min(scores, key=lambda score: score.value)
    return 1 - worst.value, 1 - worst.high, 1 - worst.low


@pytest.fixture(autouse=True)
def registered(project, monkeypatch):  # noqa: F811
    row = RunMetric("worst_tag_error", reads="accuracy", compute=worst_tag_error, lower_is_better=True)
    monkeypatch.setattr("promptboard.evals.aggregators.RUN_METRICS", [row])
    rows = "".join(f"{n},yes,{'ab'[n % 3 > 0]}\n" for n in range(60))
    Path("cases.csv").write_text(f"text,expected,tags\n{rows}")


def test_only_a_gate_switches_it_on(cli):
    assert list(cli(*EVAL, "--json").json["metrics"]) == ["accuracy", "format"]
    done = cli(*EVAL, "--gate", "Worst_Tag_Error=0.1", "--json")
    assert list(done.json["metrics"]) == ["accuracy", "format", "worst_tag_error"] and done.returncode == 0
    assert all("worst_tag_error" not in trial["scores"] for trial in done.json["trials"])


def test_its_gate_follows_its_direction_and_the_slices_leave_it_out(cli, server):
    breaks(server, lambda _: True)
    done = cli(*EVAL, "--gate", "worst_tag_error=0.5")
    assert done.returncode == 1 and "worst_tag_error is 1.000, and needs at most 0.5." in done.stdout
    header = next(line for line in done.stdout.splitlines() if "Slice" in line)
    assert "accuracy" in header and "worst_tag_error" not in header


@pytest.mark.parametrize("calls", ["0", "5"])
def test_a_run_with_missing_trials_neither_passes_nor_locks(cli, calls):
    done = cli(*EVAL, "--gate", "worst_tag_error=0.1", "--max-calls", calls, "--lock", "--json")
    assert done.json["verdict"] == "inconclusive" and not Path("promptboard.lock").exists()


def test_it_reads_only_the_cases_that_its_metric_applies_to(cli, server):
    Path("cases.csv").write_text("text,expected\n1,\n2,\n")
    done = cli(*EVAL, "--gate", "worst_tag_error=0.1")
    assert done.returncode == 2 and "needs accuracy" in done.stderr and not server.bodies
    Path("cases.csv").write_text("text,expected,tags\n1,yes,a\n2,,a\n")
    score = cli(*EVAL, "--gate", "worst_tag_error=0.1", "--json").json["metrics"]["worst_tag_error"]
    assert (score["scored"], score["unscored"]) == (1, 0)


def test_a_lock_with_its_gate_is_checked_and_blamed(cli, server):
    assert cli(*EVAL, "--gate", "worst_tag_error=0.1", "--lock").returncode == 0
    assert cli("check").returncode == 0
    Path("app.py").write_text(Path("app.py").read_text().replace("Rule one.", "Rule two."))
    breaks(server, lambda request: "Rule two." in request)
    assert cli("check").returncode == 1
    done = cli("blame", "app.py:ask")
    assert done.returncode == 1 and "rules" in done.stdout


def test_an_audit_says_that_it_did_not_test_its_gate(cli):
    cli(*EVAL, "--gate", "worst_tag_error=0.1", "--lock")
    done = cli("audit")
    assert "The gate on worst_tag_error was not tested" in done.stdout + done.stderr


def test_it_may_read_a_score_of_the_repeats_and_its_interval_is_cut_to_the_scale(cli, monkeypatch):
    def least_stable(trials):
        value = min(trial.scores["stability"] for trial in trials)
        return value, value - 0.01, value + 0.01

    row = RunMetric("least_stable", reads="stability", compute=least_stable)
    monkeypatch.setattr("promptboard.evals.aggregators.RUN_METRICS", [row])
    done = cli(*EVAL, "--gate", "least_stable=0.9", "--repeat", "2", "--json")
    score = done.json["metrics"]["least_stable"]
    assert (done.returncode, score["value"], score["low"], score["high"]) == (0, 1, 0.99, 1)


def test_an_undefined_value_does_not_pass(cli):
    Path("cases.csv").write_text("text,expected\n1,yes\n2,yes\n")
    assert cli(*EVAL, "--gate", "worst_tag_error=0.1").returncode == 3


def test_the_lock_sees_a_change_of_its_direction(cli, monkeypatch):
    cli(*EVAL, "--gate", "worst_tag_error=0.1", "--lock")
    row = RunMetric("worst_tag_error", reads="accuracy", compute=worst_tag_error)
    monkeypatch.setattr("promptboard.evals.aggregators.RUN_METRICS", [row])
    done = cli("check")
    assert done.returncode == 1 and "metric `worst_tag_error` changed" in done.stdout


def test_an_audit_whose_run_misses_its_gate_is_not_steady(cli, server):
    rows = "".join(f"{n},yes,common\n" for n in range(99))
    Path("cases.csv").write_text(f"text,expected,tags\n{rows}780,yes,rare\n")
    cli(*EVAL, "--gate", "worst_tag_error=0.1", "--lock")
    assert cli("audit").returncode == 0
    breaks(server, lambda request: "780" in request)
    done = cli("audit")
    assert done.returncode == 3 and "did not pass the gate on worst_tag_error" in done.stdout
    assert "lacked a score" not in done.stdout


@pytest.mark.parametrize("command", ["blame", "prune", "compare"])
def test_an_experiment_names_the_gates_that_it_did_not_test(cli, command):
    gates = ("--gate", "worst_tag_error=0.1", "--gate", "accuracy@a=1", "--gate", "accuracy=0.9")
    cli(*EVAL, *gates, "--lock")
    warnings = cli(command, "app.py:ask", "cases.csv", *([] if command == "blame" else gates), "--json").json[
        "warnings"
    ]
    assert [each.split()[3] for each in warnings if "not tested" in each] == ["worst_tag_error", "accuracy@a"]
