"""Cases that a prompt has as examples are left out of its scores."""

from pathlib import Path

import pytest

import promptboard as pb
from promptboard.testing import ScriptedModel
from tests.support.experiments import cases, prompt

SHOWN = 'Do it.\n- "0" -> yes\n- "1" -> yes\n'


@pytest.mark.parametrize(
    "make",
    [lambda: prompt(SHOWN), lambda: prompt("Do it.", examples=[({"input": n}, "yes") for n in "01"])],
)
def test_an_example_and_its_variants_count_in_no_score(make):
    rows = [row | {"id": row["input"]} for row in cases(4)]
    rows.append({"id": "0", "input": "00", "expected": "yes", "group": "perturbed"})
    model = ScriptedModel(lambda request: "yes" if int(request.messages[-1].content) < 2 else "no")
    run = pb.Suite(make(), rows).run(model=model)
    assert (run.metrics["accuracy"].value, [each.id for each in run.cases]) == (0, ["2", "3"])
    assert any("3 cases are left out" in each for each in run.warnings)


def test_an_example_with_another_label_or_with_a_gated_tag_is_scored():
    rows = [{"input": "0", "expected": "no"}, {"input": "1", "expected": "yes", "tags": "vip"}, *cases(3)[2:]]
    run = pb.Suite(prompt(SHOWN), rows, gates={"accuracy@vip": 1}).run(model=ScriptedModel("yes"))
    assert (len(run.cases), run.verdict) == (3, "pass")


def test_a_suite_of_examples_alone_is_scored_with_a_warning():
    run = pb.Suite(prompt(SHOWN), cases(2)).run(model=ScriptedModel("yes"))
    assert run.metrics["accuracy"].scored == 2 and any("Every case" in each for each in run.warnings)


def test_examples_make_no_prompt_better_and_no_comparison_incomplete():
    shown = prompt("Do it.\n" + "".join(f'- "{n}" -> yes\n' for n in range(60)), "b.md")
    model = ScriptedModel(lambda r: "yes" if f'"{r.messages[-1].content}"' in r.messages[0].content else "no")
    assert pb.compare(prompt("Do it."), shown, cases(220), model=model).verdict == "same"


def test_a_lock_with_examples_among_its_cases_passes_check_and_blame():
    prompt(SHOWN)
    Path("c.csv").write_text("input,expected\n" + "".join(f"{n},yes\n" for n in range(12)))
    model = ScriptedModel("yes")
    run = pb.lock(pb.Suite("p.md", "c.csv", gates={"accuracy": 1}), model=model)
    assert not any("no score" in each for each in run.warnings)
    assert (pb.check().verdict, pb.blame("p.md", model=model).verdict) == ("pass", "none")


@pytest.mark.parametrize(("shown", "expected"), [("invalid", "valid"), ("no", "no")])
def test_leaving_out_an_example_never_makes_a_failing_suite_pass(shown, expected):
    rows = [{"input": "0", "expected": expected}, *cases(3)[1:]]
    suite = pb.Suite(prompt(f'Do it.\n- "0" -> {shown}'), rows, gates={"accuracy": 1})
    assert suite.run(model=ScriptedModel("yes")).verdict == "fail"


def test_a_chats_example_is_left_out_and_swapped_arguments_are_another_case():
    @pb.prompt(examples=[({"a": "x", "b": "y"}, "yes")])
    def chat(a: str, b: str, history: pb.History) -> str:
        """Answer."""

    rows = [{"a": a, "b": b, "expected": "yes"} for a, b in ("xy", "yx", ("X", "y!"))]
    assert [each.id for each in pb.Suite(chat, rows).run(model=ScriptedModel("yes")).cases] == ["case 2"]


@pytest.mark.parametrize(
    "make", [lambda: prompt(SHOWN), lambda: prompt("Do it.", examples=[({"input": n}, "yes") for n in "01"])]
)
def test_an_example_is_left_out_though_its_case_has_a_context(make):
    inner = make()

    def answer(input: str, user: pb.Context[str]) -> str:
        return inner(input)

    rows = [row | {"id": row["input"], "user": "ada"} for row in cases(4)]
    assert [each.id for each in pb.Suite(answer, rows).run(model=ScriptedModel("yes")).cases] == ["2", "3"]


def test_an_example_may_hold_what_its_function_has_as_a_context():
    @pb.prompt(examples=[({"input": "0", "user": "ada"}, "yes")])
    def inner(input: str, user: str) -> str:
        """Answer."""

    def answer(input: str, user: pb.Context[str]) -> str:
        return inner(input, user)

    rows = [row | {"id": row["input"], "user": "ada"} for row in cases(2)]
    assert [each.id for each in pb.Suite(answer, rows).run(model=ScriptedModel("yes")).cases] == ["1"]


def test_the_variants_of_examples_make_no_prompt_better():
    shown = prompt("Do it.\n" + "".join(f'- "{n}" -> yes\n' for n in range(60)), "b.md")
    rows = [{"id": n, "input": f"{n}{end}", "expected": "yes"} for n in range(200) for end in ("", "!")]
    model = ScriptedModel(
        lambda r: "yes" if f'"{r.messages[-1].content.strip("!")}"' in r.messages[0].content else "no"
    )
    assert pb.compare(prompt("Do it."), shown, rows, model=model).verdict == "same"
