"""From a spec to a plan, and the plan's variations."""

import json
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.core.concurrency import run_sync
from promptboard.core.jsondata import plain
from promptboard.errors import LockError
from promptboard.evals.draws import MAX_REPEAT, Draw
from promptboard.evals.evaluate import run_plan
from promptboard.evals.load import load_plan
from promptboard.evals.suite import plan_of
from promptboard.lockfile.suite_spec import SuiteSpec
from promptboard.testing import ScriptedModel
from tests.support.experiments import cases, failing, prompt


def run(plan, model=None):
    return run_sync(run_plan(plan, {"model": model}))


def test_a_spec_is_json_data_that_loads_a_plan():
    Path("p.md").write_text("Say yes.")
    Path("cases.csv").write_text("question,expected\n1,yes\n2,no\n")
    spec = SuiteSpec("p.md", "cases.csv", gates={"accuracy": 0.5}, columns={"input": "question"}, repeat=2)
    plan = load_plan(SuiteSpec(**json.loads(json.dumps(plain(spec)))))
    assert plan.find_spec() == spec
    done = run(plan, ScriptedModel("yes"))
    assert (done.verdict, done.metrics["accuracy"].value, len(done.trials)) == ("pass", 0.5, 4)


def test_variations_of_a_plan_leave_it_as_it_was():
    model = failing(lambda text, number: "Rude" in text and number < 3)
    plan = plan_of(pb.Suite(prompt("# Tone\nKind."), cases(4))).with_model(model)
    rude = plan.with_prompt(plan.target.prompt.edit({"tone": "Rude."}))
    varied = {
        "first": plan,
        "prompt": rude,
        "subset": rude.subset({case.hash for case in plan.cases[2:]}),
        "model": plan.with_model(ScriptedModel("no")),
    }
    scores = {name: run(each).metrics["accuracy"].value for name, each in varied.items()}
    assert scores == {"first": 1, "prompt": 0.25, "subset": 0.5, "model": 0}


def test_draws_share_no_reply():
    draws = [Draw.evaluation(MAX_REPEAT), Draw.retest(MAX_REPEAT), Draw.confirmation(MAX_REPEAT)]
    draws += [Draw.search(0, 3), Draw.search(3)]
    assert not any(set(a.repeats) & set(b.repeats) for a, b in combinations(draws, 2))


def test_draws_keep_the_numbers_under_which_replies_are_stored():
    draws = [Draw.evaluation(2), Draw.retest(2), Draw.confirmation(2), Draw.search(1, 2)]
    assert [list(each.repeats) for each in draws] == [[1, 2], [1001, 1002], [40000, 40001], [-2, -3]]


def test_a_damaged_lock_stops_only_a_run_that_is_gated_on_drift():
    def similarity(output):
        return 1

    Path("promptboard.lock").write_text('{"version": 1, "prompts": {"p.md": {"name": "p"}}}')
    suite = pb.Suite(prompt("Say yes."), cases(2), metrics=[similarity])
    assert suite.run(model=ScriptedModel("yes")).verdict == "pass"
    with pytest.raises(LockError, match="damaged"):
        replace(suite, gates={"drift": 0.1}).run(model=ScriptedModel("yes"))


def test_a_subset_stays_when_another_prompt_takes_other_columns():
    rows = [{"input": str(number), "shop": "Acme", "expected": "yes"} for number in range(6)]
    plan = plan_of(pb.Suite(prompt("Say yes."), rows))
    half = plan.subset({case.hash for case in plan.cases[2:5]})
    last = half.subset({half.cases[-1].hash}).with_prompt(prompt("Say yes for {{ shop }}.", "other.md"))
    assert [(case.id, case.inputs["shop"]) for case in last.cases] == [(plan.cases[4].id, "Acme")]
