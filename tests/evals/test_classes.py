"""The confusion matrix, precision, recall and F1."""

import itertools
import random
from pathlib import Path
from typing import Literal

import pytest
from pydantic import BaseModel
from sklearn.metrics import confusion_matrix, f1_score, precision_recall_fscore_support

import promptboard as pb
from promptboard.errors import DefinitionError
from promptboard.reports.formats import as_text, render
from tests.support.locked_project import project  # noqa: F401
from tests.support.scripted_server import asked

LABELS = ["billing", "Cards", "退款", "other"]


def classify(given: str) -> Literal["billing", "Cards", "退款", "other"]:
    if given == "down":
        raise OSError("down")
    return given


def run_on(pairs, target=classify, **suite):
    cases = [{"id": str(n), "given": got, "expected": expected} for n, (expected, got) in enumerate(pairs)]
    return pb.Suite(target, cases, **suite).run(concurrency=1)


@pytest.mark.parametrize("seed", range(20))
def test_precision_recall_f1_and_the_matrix_agree_with_scikit_learn(seed):
    draw = random.Random(seed)
    expected = draw.choices(draw.sample(LABELS, draw.randint(2, 4)), k=draw.randint(3, 40))
    given = draw.sample(LABELS, draw.randint(1, 4))
    got = [each if each in given and draw.random() < 0.6 else draw.choice(given) for each in expected]
    gates = {"f1": 0, f"recall.{expected[0]}": 0, f"precision.{expected[0]}": 0}
    run = run_on(zip(expected, got, strict=True), gates=gates)

    classes, labels = run.classes["output"], sorted({*expected, *got})
    theirs = precision_recall_fscore_support(expected, got, labels=labels, zero_division=0)
    ours = [[e.precision.value, e.recall.value, e.f1.value, e.count] for e in map(classes.labels.get, labels)]
    assert list(itertools.chain(*ours)) == pytest.approx(list(itertools.chain(*zip(*theirs, strict=True))))
    macro, first = f1_score(expected, got, average="macro", zero_division=0), labels.index(expected[0])
    assert [classes.f1.value, *(each.score.value for each in run.gates)] == pytest.approx(
        [macro, macro, theirs[1][first], theirs[0][first]]
    )
    counts = [[run.confusion["output"].get(row, {}).get(column, 0) for column in labels] for row in labels]
    assert counts == confusion_matrix(expected, got, labels=labels).tolist()


def test_the_report_says_where_the_mistakes_went_and_draws_them():
    run = run_on([("billing", "other"), ("Cards", "other"), ("Cards", "other"), ("Cards", "Cards")])
    shown = " ".join(as_text(run).split())
    assert 'All 3 mistakes went to "other". "Cards" became "other" in 2 of 3.' in shown
    assert 'class="heat confusion' in render(run, "html")


def test_a_missing_answer_keeps_f1_from_passing_only_if_it_could_decide():
    pairs = [
        *[("billing", "billing"), ("Cards", "Cards"), ("退款", "退款"), ("other", "other")] * 10,
        ("Cards", "down"),
    ]
    assert [run_on(pairs, gates={"f1": gate}).verdict for gate in (0.9, 0.99)] == ["pass", "inconclusive"]


def test_a_label_that_is_never_given_fails_its_precision():
    assert run_on([("billing", "other")], gates={"precision.billing": 0.1}).verdict == "fail"


def test_in_free_text_labels_match_as_accuracy_matches_them_and_prose_is_no_class():
    pairs = [("spam", "Spam."), ("spam", "HAM"), ("Ham", "ham"), ("ham", "I think that " * 9)]
    run = run_on(pairs, lambda given: given)
    assert run.confusion == {"output": {"spam": {"spam": 1, "Ham": 1}, "Ham": {"Ham": 1, "(other)": 1}}}
    assert list(run.classes["output"].labels) == ["Ham", "spam"]


def test_answers_that_dont_repeat_get_no_matrix():
    assert not run_on([(f"city {n}", "x") for n in range(9)], lambda given: given).confusion


class Ticket(BaseModel):
    team: Literal["a", "b"]
    urgent: bool


def test_with_two_fields_of_labels_a_gate_names_one():
    def sort(given: str) -> Ticket:
        return Ticket(team=given, urgent=False)

    pairs = [({"team": "a", "urgent": True}, "a"), ({"team": "b", "urgent": False}, "b")]
    with pytest.raises(DefinitionError, match=r"f1\.team, f1\.urgent"):
        run_on(pairs, sort, gates={"f1": 0.9})
    run = run_on(pairs, sort, gates={"f1.team": 1, "recall.urgent.true": 0.5, "precision.b": 1})
    assert [each.verdict for each in run.gates] == ["pass", "fail", "pass"]
    assert run.confusion["urgent"] == {"true": {"false": 1}, "false": {"false": 1}}


def test_a_users_metric_keeps_the_name_f1():
    run = run_on([("billing", "other")], metrics=[pb.Metric(lambda output: 1, name="f1")], gates={"f1": 1})
    assert run.verdict == "pass"


@pytest.mark.slow
def test_a_rare_class_that_collapses_is_worse_and_blamed_though_accuracy_holds(cli, server, project):  # noqa: F811
    Path("cases.csv").write_text(
        "text,expected\n" + "".join(f"{n},{'no' if n < 8 else 'yes'}\n" for n in range(400))
    )

    def answer(body):
        number = int(asked(body).removeprefix("<text>").partition("<")[0])
        if "Be rude." in str(body):
            return "yes"
        return "no" if number < 14 else "yes"

    server.answer = answer
    assert cli("eval", "app.py:ask", "cases.csv", "--gate", "f1=0.8", "--lock").returncode == 0
    Path("app.py").write_text(
        Path("app.py").read_text().replace("Be kind.", "Be rude.").replace("More", "Other")
    )
    compared = cli("compare", "app.py:ask", "--json").json
    assert compared["verdict"] == "worse" and compared["run_metrics"][0]["after"] < 0.5
    blamed = cli("blame", "app.py:ask", "--json").json
    assert (blamed["sections"], blamed["culprits"][0]["metric"]) == (["tone"], "f1")
