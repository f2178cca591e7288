"""An experiment answers for every gated metric."""

import random
from pathlib import Path
from typing import Literal

import pytest

import promptboard as pb
from promptboard.testing import ScriptedModel
from tests.support.experiments import cases, prompt

TEXT = "Answer.\n\n# Right\nBe right.\n\n# Short\nBe short.\n\n# Spare\nWords."
GATES = {"accuracy": 0.9, "short": 0.9}


def short(output):
    return len(output) < 4


def model():
    def answer(request):
        system, is_hit = request.messages[0].content, int(request.messages[-1].content) % 3 == 0
        word = "no" if is_hit and "Be right." not in system else "yes"
        return f"{word}...." if is_hit and "Be short." not in system else word

    return ScriptedModel(answer)


def suite(text=TEXT, count=150, **options):
    return pb.Suite(prompt(text), cases(count), metrics=[short], **{"gates": GATES} | options)


@pytest.mark.parametrize(
    ("a", "b", "verdict", "metric"),
    [
        ("Nothing", "Be short.", "worse", "short"),
        ("Nothing", "Be right.", "worse", "accuracy"),
        ("Be right.", "Be short.", "worse", "short"),
        ("Be short.", "Words.", "better", "short"),
        ("Nothing", "Words.", "same", "accuracy"),
    ],
)
def test_compare_needs_every_gated_metric(a, b, verdict, metric):
    found = pb.compare(suite(TEXT.replace(a, "-")), prompt(TEXT.replace(b, "-"), "b.md"), model=model())
    assert (found.verdict, found.metric) == (verdict, metric) and metric in found.metrics


def test_a_named_metric_decides_alone_and_the_other_gates_are_called_untested():
    found = pb.compare(
        suite(), prompt(TEXT.replace("Be short.", "-"), "b.md"), metric="accuracy", model=model()
    )
    assert found.verdict == "same" and "gate on short was not tested" in found.warnings[0]


def test_prune_keeps_what_any_gated_metric_needs():
    found = pb.prune(suite(count=60), margin=0.15, model=model())
    helping = {each.name: each.metric for each in found.sections if each.status == "helps"}
    assert (found.remove, helping) == (["spare"], {"right": "accuracy", "short": "short"})


def test_blame_names_a_cause_for_each_metric():
    Path("cases.csv").write_text("input,expected\n" + "".join(f"{n},yes\n" for n in range(90)))
    prompt(TEXT)
    pb.lock(pb.Suite("p.md", "cases.csv", metrics=[short], gates=GATES), model=(asked := model()))
    prompt(TEXT.replace("Be right.", "-").replace("Be short.", "-").replace("Words.", "-"))
    found = pb.blame("p.md", model=asked)
    assert {each.changes[0].name: each.metric for each in found.culprits} == {
        "right": "accuracy",
        "short": "short",
    }


def test_a_gate_on_stability_is_tested():
    rng = random.Random(0)
    flaky = ScriptedModel(lambda r: "no" if "Words" in r.messages[0].content else rng.choice(["a", "b", "c"]))
    found = pb.compare(
        suite(count=40, repeat=3, gates={"stability": 0.9}), prompt("Answer.", "b.md"), model=flaky
    )
    assert (found.verdict, found.metric) == ("worse", "stability")


@pb.prompt
def label(input: str) -> Literal["yes", "no"]:
    """Answer.

    # Right
    Be right.
    """


@pytest.mark.parametrize("gates", [{"format": 0.9, "accuracy": 0.9}, {"format": 0.9}])
def test_a_gate_on_format_does_not_hide_wrong_answers(gates):
    asked = ScriptedModel(lambda r: "yes" if "Be right." in r.messages[0].content else "no")
    assert (
        pb.compare(pb.Suite(label, cases(150), gates=gates), label.without("right"), model=asked).verdict
        == "worse"
    )


@pytest.mark.parametrize("gates", [{}, {"format": 0.9}])
def test_format_never_stands_in_for_a_missing_label(gates):
    misnamed = pb.Suite(label, [{"input": str(n), "lable": "yes"} for n in range(150)], gates=gates)
    other, asked = label.without("right"), ScriptedModel("yes")
    for experiment in (
        lambda: pb.compare(misnamed, other, model=asked),
        lambda: pb.prune(misnamed, model=asked),
    ):
        with pytest.raises(pb.errors.CasesError, match=r"lable.*--column expected=NAME"):
            experiment()
    assert not asked.requests and pb.compare(misnamed, other, metric="format", model=asked).verdict == "same"
