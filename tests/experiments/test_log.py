"""Experiments' results in the store, and comparisons of stored runs."""

import json
import time
from contextlib import closing
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.evals.log import read_run
from promptboard.experiments.compare_stored import compare_runs
from promptboard.experiments.log import read_results
from promptboard.experiments.stored_changes import changes_between, version_changes
from promptboard.store import tables
from promptboard.store.database import Database
from promptboard.store.events import versions_of
from promptboard.testing import ScriptedModel, use_model
from tests.support.experiments import answering_below, cases, failing, prompt

TEXT = "Say yes.\n\n# Tone\nKind.\n\n# Extra\nMore words."


def stored(result):
    with closing(Database(None)) as database:
        return [each.result for each in read_results(database, result.name, type(result))]


def compare_stored(*runs):
    with closing(Database(None)) as database:
        a, b = (read_run(database, run.id) for run in runs)
    return compare_runs(a, b).metrics["accuracy"], changes_between(a, b)


def test_a_comparison_a_blame_and_a_pruning_are_read_back_whole(any_store):
    Path("cases.csv").write_text("input,expected\n" + "".join(f"{number},yes\n" for number in range(60)))
    with use_model(failing(lambda text, number: "Rude" in text and number % 2)):
        pb.lock(pb.Suite(prompt(TEXT), Path("cases.csv").absolute(), gates={"accuracy": 0.9}))
        prompt(TEXT.replace("Kind", "Rude"))
        comparison, blame, pruning = pb.compare("p.md"), pb.blame("p.md"), pb.prune("p.md")
    assert comparison.broken and blame.sections == ["tone"] and "tone" in pruning.remove
    for result in (comparison, blame, pruning):
        assert stored(result) == [result]


@pytest.mark.parametrize(
    "model",
    [failing(lambda text, number: number == (3 if "Rude" in text else 4)), answering_below(10)],
    ids=["two flips", "refusals"],
)
def test_two_stored_runs_give_the_interval_and_the_flips_of_compare(model):
    a = prompt(TEXT)
    b = a.edit({"tone": "Rude."})
    compared = pb.compare(a, b, cases(24), model=model)
    found, changes = compare_stored(*(pb.Suite(each, cases(24)).run(model=model) for each in (a, b)))
    assert compared.verdict == "inconclusive" and found.effect == compared.difference
    assert [each.after.case.id for each in found.broken] == [each.after.case.id for each in compared.broken]
    assert [(each.name, each.kind) for each in changes] == [("tone", "section")]


def test_a_case_that_one_side_lacks_is_left_out_of_its_cluster_on_both():
    rows = [{"id": f"g{n}", "text": f"{kind} {n}", "expected": "x"} for n in range(40) for kind in "ab"]

    def broken(text):
        if text.startswith("a"):
            raise RuntimeError("down")
        return "y"

    def working(text):
        return "x" if text.startswith("a") else "y"

    found, _ = compare_stored(*(pb.Suite(each, rows).run() for each in (broken, working)))
    compared = pb.compare(broken, working, rows)
    assert found.effect.value == compared.difference.value == 0 and found.effect.low <= 0
    assert compared.verdict == "inconclusive" and compared.a.score == compared.b.score == 0


def test_a_version_has_its_spec_outside_the_row_that_the_first_release_reads(any_store):
    for text in ("# A\none\n\n# B\ntwo", "# B\ntwo\n\n# A\none", "# B\ntwo\n\n# A\none"):
        pb.Suite(prompt(text), cases(1)).run(model=ScriptedModel("yes"))
    with closing(Database(None)) as database:
        new, old = versions_of(database, "p")
        with database.connected() as connection:
            bodies = [json.loads(row.body) for row in connection.execute(tables.versions.select())]
            assert len(connection.execute(tables.events.select()).all()) == 2
    assert [set(body) for body in bodies] == [{"version", "sections", "settings", "has_fallback"}] * 2
    assert old.spec and [each.how for each in version_changes(old, new)] == ["moved"]
    last = pb.monitoring.report(now=time.time() + 2).prompts["p"].changes[-1]
    assert last.text.startswith("A new version moved")
