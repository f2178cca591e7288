"""An aggregator of the user's own."""

from pathlib import Path

import pytest

import promptboard as pb
from tests.support.locked_project import breaks, project  # noqa: F401

EVAL = ("eval", "app.py:ask", "cases.csv", "--metric", "own.py:worst_tag_error")
OWN = """
from statistics import fmean

import promptboard as pb


def worst(trials):
    by_tag = {}
    for trial in trials:
        for tag in trial.case.labels:
            by_tag.setdefault(tag, []).append(1 - trial.scores["accuracy"])
    return max(map(fmean, by_tag.values()), default=None)


worst_tag_error = pb.RunMetric(worst, name="worst_tag_error", lower_is_better=True)
"""


@pytest.fixture(autouse=True)
def tagged(project):  # noqa: F811
    Path("own.py").write_text(OWN)
    rows = "".join(f"{n},yes,{'ab'[n % 3 > 0]}\n" for n in range(60))
    Path("cases.csv").write_text(f"text,expected,tags\n{rows}")


def test_it_scores_the_run_and_no_trial_and_never_claims_certainty(cli):
    done = cli(*EVAL, "--gate", "Worst_Tag_Error=0.1", "--json")
    assert list(done.json["metrics"]) == ["accuracy", "format", "worst_tag_error"] and done.returncode == 0
    assert all("worst_tag_error" not in trial["scores"] for trial in done.json["trials"])
    score = done.json["metrics"]["worst_tag_error"]
    assert score["value"] == score["low"] == 0 < score["high"] < 0.1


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


@pytest.mark.parametrize("result, reason", [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: 7, "returned 7")])
def test_one_that_breaks_has_no_score_and_says_why(result, reason):
    metric = pb.RunMetric(lambda trials: result(), name="own")
    run = pb.Suite(lambda text: text, [{"text": "a"}], metrics=[metric], gates={"own": 0.5}).run()
    assert run.verdict == "inconclusive" and any(reason in each for each in run.warnings)


def test_an_undefined_value_does_not_pass(cli):
    Path("cases.csv").write_text("text,expected\n1,yes\n2,yes\n")
    assert cli(*EVAL, "--gate", "worst_tag_error=0.1").returncode == 3


def test_the_lock_sees_a_change_of_its_code(cli):
    cli(*EVAL, "--gate", "worst_tag_error=0.1", "--lock")
    Path("own.py").write_text(OWN.replace("max(", "min("))
    done = cli("check")
    assert done.returncode == 1 and "metric `worst_tag_error` changed" in done.stdout


@pytest.mark.slow
def test_an_audit_whose_run_misses_its_gate_is_not_steady(cli, server):
    rows = "".join(f"{n},yes,common\n" for n in range(99))
    Path("cases.csv").write_text(f"text,expected,tags\n{rows}780,yes,rare\n")
    cli(*EVAL, "--gate", "worst_tag_error=0.1", "--lock")
    assert cli("audit").returncode == 0
    breaks(server, lambda request: "780" in request)
    done = cli("audit")
    assert done.returncode == 3 and "did not pass the gate on worst_tag_error" in done.stdout
    assert "lacked a score" not in done.stdout


@pytest.mark.parametrize(
    "command, untested",
    [("blame", ["accuracy@a"]), ("compare", ["accuracy@a"]), ("prune", ["worst_tag_error", "accuracy@a"])],
)
def test_an_experiment_names_the_gates_that_it_did_not_test(cli, command, untested):
    gates = ("--gate", "worst_tag_error=0.1", "--gate", "accuracy@a=1", "--gate", "accuracy=0.9")
    cli(*EVAL, *gates, "--lock")
    warnings = cli(command, "app.py:ask", "--json").json["warnings"]
    assert [each.split()[3] for each in warnings if "not tested" in each] == untested
