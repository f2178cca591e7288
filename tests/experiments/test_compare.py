import random
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.testing import Reply, ScriptedModel
from tests.support.experiments import answering_below, cases, failing, prompt
from tests.support.scripted_server import asked


def test_clear_difference_is_found_early_in_a_sorted_file():
    model = failing(lambda text, n: "bad" in text and n >= 300)
    worse = pb.compare(prompt("good"), prompt("bad and longer"), cases(500), model=model)
    assert (worse.verdict, worse.fixed) == ("worse", [])
    assert worse.calls < 150 and worse.difference.low <= -0.4 <= worse.difference.high < 0
    assert {(flip.before.output, flip.after.output) for flip in worse.broken} == {("yes", "no")}
    assert worse.b.input_tokens > worse.a.input_tokens
    assert pb.compare(prompt("bad"), prompt("good"), cases(500), model=model).verdict == "better"


def test_same_needs_enough_cases_and_says_how_many():
    model = ScriptedModel("yes")
    few = pb.compare(prompt("a"), prompt("b"), cases(30), model=model)
    assert few.verdict == "inconclusive"
    assert pb.compare(prompt("a"), prompt("b"), cases(30 + few.more_cases), model=model).verdict == "same"


def test_repeats_of_a_few_cases_are_not_evidence_of_many():
    suite = pb.Suite(prompt("good"), cases(3), repeat=30)
    found = pb.compare(suite, prompt("bad"), model=failing(lambda text, n: "bad" in text))
    assert (found.verdict, found.difference.cases) == ("inconclusive", 3)


def test_one_prompt_on_two_models():
    found = pb.compare(prompt("a"), cases=cases(50), models=(ScriptedModel("no"), ScriptedModel("yes")))
    assert (found.verdict, found.a.score, found.b.score) == ("better", 0, 1)


def test_graded_metric_where_less_is_better():
    length = pb.Metric(lambda output: len(output) / 10, name="length", lower_is_better=True)
    model = ScriptedModel(lambda request: request.messages[0].content)
    found = pb.compare(
        pb.Suite(prompt("123456"), cases(200), metrics=[length]), prompt("123"), metric="length", model=model
    )
    assert (found.verdict, found.difference.value, found.b.score) == (
        "better",
        pytest.approx(0.3),
        pytest.approx(0.3),
    )


def test_outage_on_one_side_is_neither_worse_nor_same():
    def answer(request):
        down = "b" in request.messages[0].content and int(request.messages[-1].content) % 2
        return pb.errors.ProviderError("down", "request") if down else "yes"

    found = pb.compare(prompt("a"), prompt("b"), cases(400), model=ScriptedModel(answer))
    assert found.verdict == "inconclusive" and found.errors > 0


@pytest.mark.parametrize("finish", ["refusal", "length"])
@pytest.mark.parametrize("answered", [0, 20])
def test_cases_that_neither_side_answers_do_not_show_same(finish, answered):
    found = pb.compare(prompt("a"), prompt("b"), cases(300), model=answering_below(answered, finish))
    assert (found.verdict, found.errors) == ("inconclusive", 0)
    assert f"In {300 - answered} of the cases, both sides" in found.warnings[-1]
    assert found.reason.startswith("20 usable cases" if answered else "Neither side gave a reply")
    assert found.difference.low < -found.margin and found.difference.high > found.margin
    assert found.more_cases > 900 if answered else found.more_cases is None


def test_answered_cases_decide_beside_those_that_neither_side_answers():
    model = answering_below(200)
    assert pb.compare(prompt("a"), prompt("b"), cases(300), model=model).verdict == "same"
    worse = pb.compare(prompt("a"), cases=cases(300), models=(model, answering_below(0)))
    assert worse.verdict == "worse"
    assert worse.difference.value == pytest.approx(worse.b.score - worse.a.score)


def test_repeats_and_variants_that_both_sides_refuse_do_not_hide_a_difference():
    chance = random.Random(0)
    seldom = ScriptedModel(lambda _: "yes" if chance.random() < 0.03 else Reply("", "refusal"))
    repeated = pb.Suite(prompt("a"), cases(200), repeat=5)
    assert pb.compare(repeated, prompt("b"), model=seldom).verdict == "inconclusive"

    def answer(request):
        text, number = request.messages[0].content, int(request.messages[-1].content)
        return Reply("", "refusal") if number % 5 else "no" if "bad" in text and number % 50 == 0 else "yes"

    clustered = [case | {"id": str(number // 5)} for number, case in enumerate(cases(1000))]
    assert pb.compare(prompt("good"), prompt("bad"), clustered, model=ScriptedModel(answer)).verdict != "same"


@pytest.mark.parametrize("sides", [("good", "bad"), ("bad", "good")])
def test_errors_on_one_side_that_exceed_the_margin_do_not_show_same(sides):
    def answer(request):
        down = "bad" in request.messages[0].content and int(request.messages[-1].content) % 13 == 0
        return pb.errors.ProviderError("down", "request") if down else "yes"

    found = pb.compare(*map(prompt, sides), cases(400), model=ScriptedModel(answer))
    assert (found.verdict, found.difference.value, found.more_cases) == ("inconclusive", 0, None)


def test_functions_that_catch_every_refusal_are_not_the_same():
    def catching(ask):
        def target(input: str) -> str:
            try:
                return ask(input)
            except pb.errors.RefusalError:
                return "yes"

        return target

    found = pb.compare(catching(prompt("a")), catching(prompt("b")), cases(150), model=answering_below(0))
    assert (found.verdict, found.a.score) == ("inconclusive", 1)
    assert "In 300 of the trials, the function answered although" in " ".join(found.warnings)


def test_compare_from_the_command_line(server, cli):
    Path("a.md").write_text("good")
    Path("b.md").write_text("bad")
    Path("cases.csv").write_text("input,expected\n" + "".join(f"{n},yes\n" for n in range(40)))
    server.answer = lambda body: "no" if "bad" in (body["messages"][0]["content"], body["model"]) else "yes"
    done = cli("compare", "a.md", "b.md", "cases.csv", "--model", "openai:m", "--json")
    assert (done.returncode, done.json["verdict"], done.json["calls"]) == (1, "worse", len(server.bodies))
    assert cli("compare", "a.md", "cases.csv", "--model", "openai:bad", "--model", "openai:m").returncode == 0
    assert (
        cli("compare", "a.md", "b.md", "cases.csv", "--model", "openai:x", "--max-calls", 4).returncode == 3
    )
    assert cli("prune", "a.md", "cases.csv", "--model", "openai:m", "--json").json["remove"] == []
    assert all(asked(body).isdigit() for body in server.bodies)
