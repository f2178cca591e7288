"""Scores by field, and lists in any order."""

from pathlib import Path

import pytest
from pydantic import BaseModel

import promptboard as pb
from promptboard.errors import DefinitionError, ProviderError
from promptboard.evals.log import read_run
from promptboard.reports.formats import as_text
from promptboard.store.database import Database
from promptboard.testing import ScriptedModel


class Place(BaseModel):
    city: str
    country: str


class Item(BaseModel):
    sku: str
    quantity: int


class Order(BaseModel):
    place: Place | None
    items: list[Item] = []
    tags: list[str] = []
    counts: dict[str, int] = {}


@pb.prompt
def extract(text: str) -> Order:
    """Extract the order."""


PARIS = {"city": "Paris", "country": "FR"}
A, B = {"sku": "a", "quantity": 1}, {"sku": "b", "quantity": 2}


def run_on(expected, *replies, **suite):
    cases = [{"text": str(n), "expected": expected} for n in range(len(replies))]
    return pb.Suite(extract, cases, **suite).run(model=ScriptedModel(*replies))


def test_each_nested_field_has_a_score_and_the_report_names_the_one_at_fault():
    wrong = {"place": PARIS | {"city": "Lyon"}}
    run = run_on({"place": PARIS}, {"place": PARIS}, wrong, wrong, {"place": None})
    fields = run.to_json()["fields"]
    assert {path: each["value"] for path, each in fields.items()} == {
        "place.city": 0.25,
        "place.country": 0.75,
    }
    assert fields["place.city"]["low"] < 0.25 < fields["place.city"]["high"]
    assert "place.city is the only wrong field in 2 of 3 wrong answers" in as_text(run)
    assert read_run(Database(None), run.id).fields == run.fields


@pytest.mark.parametrize("gate, verdict", [("place.city", "fail"), ("Place.Country", "pass")])
def test_a_gate_tests_one_field(gate, verdict):
    run = run_on({"place": PARIS}, {"place": PARIS | {"city": "Lyon"}}, gates={f"accuracy.{gate}": 0.9})
    assert run.verdict == verdict


def test_an_error_leaves_a_field_unscored_and_an_invalid_reply_gets_it_wrong():
    replies = ({"place": PARIS}, ProviderError("down", "request"), "no JSON")
    run = run_on({"place": PARIS}, *replies, gates={"accuracy.place.city": 0.6})
    city = run.fields["place.city"]
    assert (city.value, city.unscored, run.verdict) == (0.5, 1, "inconclusive")


@pytest.mark.parametrize(
    "setup", [{"gates": {"accuracy.town": 0.9}}, {"metrics": ["accuracy=unordered:town"]}]
)
def test_an_unknown_field_is_refused_with_those_that_exist(setup):
    with pytest.raises(DefinitionError, match=r"place\.city, place\.country"):
        run_on({"place": PARIS}, "", **setup)


@pytest.mark.parametrize(
    "got, ordered, unordered",
    [
        (["a", "b"], 1, 1),
        (["B", "a"], 0, 1),
        (["a"], 0, 2 / 3),
        (["a", "a"], 0, 0.5),
        (["a", "b", "c", "d"], 0, 2 / 3),
        ([], 0, 0),
    ],
)
def test_an_unordered_list_earns_the_f1_of_its_items(got, ordered, unordered):
    runs = [
        run_on({"tags": "a|b"}, {"place": None, "tags": got}, metrics=m) for m in ([], ["accuracy=unordered"])
    ]
    assert [each.metrics["accuracy"].value for each in runs] == pytest.approx([ordered, unordered])


def test_the_items_of_an_unordered_list_are_paired_before_their_fields_are_scored():
    reply = {"place": None, "items": [B | {"quantity": 9}, A], "tags": ["y", "x"]}
    run = run_on(
        {"items": [A, B], "tags": ["x", "y"]}, reply, metrics=[pb.metrics.accuracy("unordered:items")]
    )
    values = {path: each.value for path, each in run.fields.items()}
    assert values == {"items": 0.5, "items.sku": 1, "items.quantity": 0.5, "tags": 0}


def test_a_mapping_with_free_keys_is_one_field():
    run = run_on({"counts": {"a": 1}}, {"place": None, "counts": {"a": 1, "b": 2}})
    assert {path: each.value for path, each in run.fields.items()} == {"counts": 0}


def test_json_in_a_text_reply_has_fields_too():
    Path("p.md").write_text("Extract.")
    cases = [{"input": "x", "expected": '{"a": {"b": 1}, "c": "y"}'}]
    run = pb.Suite("p.md", cases).run(model=ScriptedModel('Sure: {"a": {"b": 2}, "c": "y"}'))
    assert {path: each.value for path, each in run.fields.items()} == {"a.b": 0, "c": 1}


def test_compare_can_decide_by_one_field_and_says_which_field_changed():
    cases = [{"text": str(n), "expected": {"place": PARIS}} for n in range(30)]
    models = ScriptedModel({"place": PARIS}), ScriptedModel({"place": PARIS | {"city": "Lyon"}})
    suite = pb.Suite(extract, cases, gates={"accuracy.place.city": 0.9})
    result = pb.compare(suite, models=models)
    assert (result.verdict, result.metric) == ("worse", "accuracy.place.city")
    assert "place.city changed in" in as_text(result)


def test_a_comma_between_digits_is_no_decimal_point_in_text():
    assert pb.Suite(lambda x: "1.2", [{"x": "a", "expected": "1,2"}]).run().metrics["accuracy"].value == 0


def test_a_field_that_was_made_up_where_nothing_was_expected_is_wrong():
    cases = [{"text": "a", "expected": {"place": PARIS, "items": [A]}}]
    cases += [{"text": each, "expected": {"place": None, "items": []}} for each in "bcd"]
    full, empty = {"place": PARIS, "items": [A]}, {"place": None}
    run = pb.Suite(extract, cases).run(model=ScriptedModel(full, full, full, empty))
    assert [run.fields[each].value for each in ("place.city", "items.sku")] == [0.5, 0.5]


def test_a_program_may_change_one_trials_output():
    @pb.prompt(model=ScriptedModel({"team": "a"}))
    def route(message: str) -> dict[str, str]:
        """Route it."""

    first, second = pb.Suite(route, [{"message": each, "expected.team": "a"} for each in "xy"]).run().trials
    first.output["id"] = "mine"
    assert second.output == {"team": "a"}
