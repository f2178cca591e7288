"""Experiments' results in the store, and comparisons of stored runs."""

from contextlib import closing
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.evals.log import read_run
from promptboard.experiments.log import read_results
from promptboard.experiments.stored import changes_between, compare_runs
from promptboard.store.database import Database
from promptboard.testing import use_model
from tests.support.experiments import answering_below, cases, failing, prompt

TEXT = "Say yes.\n\n# Tone\nKind.\n\n# Extra\nMore words."


def stored(result):
    with closing(Database(None)) as database:
        return [each.result for each in read_results(database, result.name, type(result))]


def compare_stored(*runs):
    with closing(Database(None)) as database:
        a, b = (read_run(database, run.id) for run in runs)
    return compare_runs(a, b)["accuracy"], changes_between(a, b)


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
