"""The search and its verdict, on scripted models."""

import json
import random
from pathlib import Path
from typing import Literal

import pytest
from optimize.rates import measure

import promptboard as pb
from promptboard.errors import CasesError, ConfigError, ProviderError, UsageError
from promptboard.evals.suite import plan_of
from promptboard.experiments.log import read_results
from promptboard.experiments.optimize.drafts import Example
from promptboard.experiments.optimize.examples import ExampleCase, example_sets
from promptboard.experiments.optimize.held_out import split_cases
from promptboard.experiments.optimize.results import Optimization
from promptboard.store.database import Database
from promptboard.testing import Reply, ScriptedModel
from tests.support.experiments import answering_below, cases, failing, prompt

TEXT = "Do it.\n\n# Rule\nRULE\n\n# Noise\nNOISE\n\n# Fluff\nMany words that nobody needs here.\n\n"
TEXT += "# Safety\nBe safe.\n"


def noisy(text, n):
    return ("NOISE" in text and n % 3 == 0) or ("RULE" not in text and n % 3 == 1)


def names(changes):
    return [(each.name, each.how) for each in changes]


def test_a_section_that_hurts_is_removed_and_the_source_is_left_alone():
    found = pb.optimize(prompt(TEXT), cases(200), model=failing(noisy))
    assert (found.verdict, names(found.changes)) == ("better", [("noise", "removed")])
    assert found.difference.low < 1 / 3 < found.difference.high
    assert found.changes[0].effect == found.difference and found.changes[0].tokens < 0
    assert found.prompt.sections == ("task", "rule", "fluff", "safety")
    assert Path("p.md").read_text() == TEXT
    assert read_results(Database(None), "p", Optimization)[0].result.changes[0].name == "noise"
    assert {"verdict", "difference", "changes", "calls"} <= json.loads(json.dumps(found.to_json())).keys()


def test_two_harmful_sections_are_both_removed():
    def rule(text, n):
        return ("NOISE" in text and n % 3 == 0) or ("nobody" in text and n % 3 == 1)

    found = pb.optimize(prompt(TEXT), cases(200), model=failing(rule))
    assert sorted(names(found.changes)) == [("fluff", "removed"), ("noise", "removed")]


def test_held_out_cases_are_asked_only_at_the_end_and_only_of_two_prompts():
    rows, model, writer = cases(200), failing(noisy), ScriptedModel("Think.")
    held_out = {
        case.inputs["input"]
        for case in split_cases(plan_of(pb.Suite(prompt(TEXT), rows)).cases, [], 0)[1].cases
    }
    pb.optimize(prompt(TEXT), rows, model=model, writer=writer)
    asked = [(each.messages[0].content, each.messages[-1].content) for each in model.requests]
    first = next(at for at, (_, case) in enumerate(asked) if case in held_out)
    assert {case for _, case in asked[first:]} <= held_out
    assert len({text for text, _ in asked[first:]}) == 2 and len(set(asked[first:])) == len(asked[first:])
    shown = "".join(text for text, _ in asked) + "".join(e.messages[-1].content for e in writer.requests)
    assert writer.requests and not any(f'"{each}"' in shown for each in held_out)


def test_variants_and_near_duplicates_stay_on_one_side_whatever_the_order():
    draw = random.Random(0)
    texts = ["".join(draw.choices("abcdefghij ", k=60)) for _ in range(40)]
    rows = [
        row | {"expected": "yes", "tags": f"t{n}"}
        for n, text in enumerate(texts)
        for row in (
            {"id": f"a{n}", "input": text},
            {"input": f"{text}s!"},
            {"id": f"a{n}", "input": text[::-1]},
        )
    ]

    def sides(rows):
        halves = split_cases(plan_of(pb.Suite(prompt(TEXT), rows)).cases, [], 0)
        return [{case.tags for case in half.cases} for half in halves]

    search, held_out = sides(rows)
    assert len(search) == len(held_out) == 20 and search.isdisjoint(held_out)
    assert sides(rows[::-1]) == [search, held_out]


def test_a_gain_on_the_search_cases_alone_is_not_better():
    rows = cases(200)
    seen = {
        int(e.inputs["input"])
        for e in split_cases(plan_of(pb.Suite(prompt(TEXT), rows)).cases, [], 0)[0].cases
    }
    found = pb.optimize(
        prompt(TEXT), rows, model=failing(lambda t, n: n % 2 and ("NOISE" in t or n not in seen)), write=True
    )
    assert (found.verdict, found.changes, names(found.rejected)) == ("none", (), [("noise", "removed")])
    assert found.difference.value == 0 and Path("p.md").read_text() == TEXT


@pytest.mark.parametrize(
    ("rows", "goal"), [(cases(30), "score"), (cases(10) * 20, "score"), (cases(140), "tokens")]
)
def test_too_few_cases_are_refused_before_any_call(rows, goal):
    model = failing(noisy)
    with pytest.raises(CasesError, match="too few cases"):
        pb.optimize(prompt(TEXT), rows, goal=goal, model=model)
    assert model.requests == []


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"section": "nope"}, 'no section "nope"'),
        ({"section": "safety"}, "about safety"),
        ({"section": "rule", "keep": "rule"}, "both"),
        ({"goal": "speed"}, "The goal is"),
        ({"metric": "latency"}, "Put a gate on latency"),
        ({"max_growth": -1}, "negative"),
    ],
)
def test_wrong_settings_are_refused_before_any_call(given, message):
    model = failing(noisy)
    with pytest.raises(UsageError, match=message):
        pb.optimize(prompt(TEXT), cases(60), model=model, **given)
    assert model.requests == []


def test_held_out_cases_that_were_used_before_get_a_warning():
    def warnings(text, **options):
        return " ".join(pb.optimize(prompt(text), cases(200), model=failing(noisy), **options).warnings)

    assert "earlier" not in warnings(TEXT)
    assert "same change" in warnings(TEXT)
    assert "used in 1 earlier try" in warnings(TEXT + "More.")
    assert "used in 2 earlier tries" in warnings(TEXT, seed=1)


@pytest.mark.parametrize("gates", [{}, {"accuracy@critical": 0.5}])
@pytest.mark.parametrize("broken", [1, 4, 7, 10])
def test_one_broken_critical_case_rules_out_better_on_either_side(gates, broken):
    rows = [row | {"tags": "critical" if n in (1, 4, 7, 10) else ""} for n, row in enumerate(cases(200))]
    model = failing(lambda text, n: n % 3 == 0 if "NOISE" in text else n == broken)
    found = pb.optimize(pb.Suite(prompt(TEXT), rows, gates=gates), model=model)
    assert found.verdict == "none" and "accuracy@critical got worse" in found.reason


def test_a_candidate_that_breaks_a_gated_metric_gives_way_to_one_that_does_not():
    def answer(request):
        text, n = request.messages[0].content, int(request.messages[-1].content)
        is_wrong = ("NOISE" in text and n % 5 < 3) or ("nobody" in text and n % 5 == 3)
        return ("no" if is_wrong else "yes") + ("" if "NOISE" in text or n % 2 else "!")

    metrics = [
        pb.Metric(lambda output: output[0] == "y", name="right"),
        pb.Metric(lambda output: "!" not in output, name="calm"),
    ]
    suite = pb.Suite(
        prompt(TEXT),
        [{"input": str(n)} for n in range(300)],
        metrics=metrics,
        gates={"calm": 0.9, "right": 0.9},
    )
    found = pb.optimize(suite, model=ScriptedModel(answer))
    assert (found.verdict, found.metric, names(found.changes)) == ("better", "right", [("fluff", "removed")])


def test_a_gate_on_cost_is_a_budget():
    def answer(request):
        is_noisy = "NOISE" in request.messages[0].content
        return Reply(
            "no" if is_noisy and int(request.messages[-1].content) % 2 else "yes",
            cost=0.01 if is_noisy else 0.02,
        )

    def found(gate):
        return pb.optimize(
            pb.Suite(prompt(TEXT), cases(100), gates={"cost": gate}), model=ScriptedModel(answer)
        )

    assert found(0.03).verdict == "better"
    assert "cost got worse" in found(0.015).reason


def test_errors_on_the_hard_cases_are_not_a_gain():
    def answer(request):
        if int(request.messages[-1].content) % 3:
            return "yes"
        return "no" if "NOISE" in request.messages[0].content else ProviderError("Down.", "request")

    found = pb.optimize(prompt(TEXT), cases(80), model=ScriptedModel(answer))
    assert (found.verdict, found.is_complete) == ("none", False) and found.errors


@pytest.mark.parametrize("goal", ["score", "tokens"])
def test_refusals_prove_nothing(goal):
    assert pb.optimize(prompt(TEXT), cases(200), goal=goal, model=answering_below(0)).verdict == "none"


@pytest.mark.parametrize("limit", [0, 50, 120, 200, 400])
def test_the_limit_on_calls_holds_and_leaves_room_for_the_verdict(limit):
    model = failing(lambda text, n: "NOISE" in text and n % 3)
    found = pb.optimize(prompt(TEXT), cases(400), model=model, max_calls=limit)
    assert len(model.requests) == found.calls <= limit
    assert found.verdict == "better" or (limit < 200 and not found.is_complete)


def test_the_limit_on_cost_holds():
    model = ScriptedModel(lambda r: Reply("no" if "NOISE" in r.messages[0].content else "yes", cost=0.01))
    found = pb.optimize(prompt(TEXT), cases(400), model=model, max_cost=2.5)
    assert found.verdict == "better" and found.cost <= 2.5


def test_examples_cover_the_labels_and_are_left_out_of_later_scores():
    labels = ["red", "green", "blue", "grey"]

    @pb.prompt
    def colour(item: str) -> Literal["red", "green", "blue", "grey"]:
        """Name the colour."""

    def answer(request):
        right = labels[int(request.messages[-1].content[6:-7]) % 4]
        return right if any(each.content == right for each in request.messages) else "red"

    model, rows = ScriptedModel(answer), [{"item": str(n), "expected": labels[n % 4]} for n in range(120)]
    found = pb.optimize(colour, rows, model=model)
    assert (found.verdict, names(found.changes), found.after.score) == ("better", [("examples", "added")], 1)
    run = pb.Suite(found.prompt, rows).run(model=model)
    assert len(run.cases) == run.metrics["accuracy"].scored == 120 - len(found.examples) < 120
    assert set(found.examples).isdisjoint(each.id for each in run.cases)
    assert pb.optimize(colour, rows, model=model, max_growth=5).verdict == "none"


@pytest.mark.parametrize(("errors", "left"), [(23, 6), (5, 2), (1, 0)])
@pytest.mark.parametrize("taken", [0, 10])
def test_a_set_of_examples_leaves_errors_on_which_it_can_show_a_gain(errors, left, taken):
    usable = [ExampleCase(Example(str(n), str(n % 20), (n,)), str(n % 20)) for n in range(140)]
    wrong, current = {(n,): 1 for n in range(errors)}, [each.example for each in usable[140 - taken :]]
    sets = example_sets(usable, wrong, current, "")
    assert min(len(wrong.keys() - {each.cluster for each in chosen}) for chosen in sets) == left


def test_examples_that_do_harm_are_not_taken():
    found = pb.optimize(
        prompt(TEXT), cases(200), model=failing(lambda t, n: n % 4 == 0 or (" -> " in t and n % 2))
    )
    assert (found.verdict, found.difference.cases) == ("none", 0) and found.candidates > 3


def test_tokens_keeps_one_of_two_twins_and_never_cuts_safety_or_a_variable():
    text = TEXT + "\n# Twin\nRULE again\n\n# Shop\nIt is {{ shop }}.\n"
    rows = [row | {"shop": "A"} for row in cases(200)]
    found = pb.optimize(
        prompt(text), rows, goal="tokens", model=failing(lambda t, n: "RULE" not in t and n % 3 == 0)
    )
    assert found.verdict == "cheaper" and found.difference.low > -0.05
    assert found.prompt.sections == ("task", "rule", "safety", "shop")


def test_tokens_refuses_a_small_loss_and_a_cut_that_makes_replies_dearer():
    found = pb.optimize(
        prompt(TEXT), cases(400), goal="tokens", model=failing(lambda t, n: "RULE" not in t and n % 16 == 0)
    )
    assert found.verdict == "cheaper" and "rule" in found.prompt.sections
    model = ScriptedModel(lambda r: Reply("yes", cost=0.01 if "nobody" in r.messages[0].content else 0.02))
    found = pb.optimize(prompt(TEXT), cases(200), goal="tokens", model=model)
    assert found.verdict == "none" or "fluff" in found.prompt.sections


def test_a_prompt_that_is_always_right_or_a_model_that_is_down_gets_no_change():
    assert "already" in pb.optimize(prompt(TEXT), cases(60), model=ScriptedModel("yes")).reason
    with pytest.raises(ConfigError):
        pb.optimize(
            prompt(TEXT), cases(60), model=ScriptedModel(ProviderError("No key.", "account", status=401))
        )


@pytest.mark.slow
def test_short_simulations_keep_the_error_rates():
    assert sum(measure("no change helps, 60 cases", 40)["better"]) <= 2
    assert sum(measure("steady, one gains 10 points, 300 cases", 20)["found"]) >= 17


def test_short_texts_with_a_few_characters_added_stay_together():
    texts = ["".join(random.Random(n).choices("天地山水花鸟风云日月星河", k=10)) for n in range(30)]
    rows = [{"input": form.format(each), "expected": "是"} for each in texts for form in ("{}", "请问{}呢？")]
    halves = split_cases(plan_of(pb.Suite(prompt(TEXT), rows)).cases, [], 0)
    assert [len(each) for half in halves for each in half.groups] == [2] * 30


def sentences(count):
    draw = random.Random(0)
    return [" ".join("".join(draw.choices("abcdefghijklmn", k=6)) for _ in range(4)) for _ in range(count)]


@pytest.mark.parametrize(
    ("texts", "answer", "is_question", "groups"),
    [
        (20, lambda text, row: text % 2, False, 20),
        (20, lambda text, row: row % 2, False, 80),
        (20, lambda text, row: 0, False, 80),
        (50, lambda text, row: row % 2, False, 50),
        (50, lambda text, row: text % 2, True, 200),
    ],
    ids=["few texts decide", "the other input decides", "nothing decides", "many texts", "other questions"],
)
def test_a_text_that_is_repeated_beside_ids_counts_once(texts, answer, is_question, groups):
    def sort(text: str, other: str) -> int:
        return 0

    prose = sentences(5 * texts)
    others = prose[texts:] if is_question else list(map(str, random.Random(1).sample(range(10**9), 200)))
    pairs = [(text, row) for text in range(texts) for row in range(4)]
    rows = [{"text": prose[t], "other": others.pop(), "expected": answer(t, r)} for t, r in pairs]
    assert sum(len(each.groups) for each in split_cases(plan_of(pb.Suite(sort, rows)).cases, [], 0)) == groups


def test_near_duplicates_of_new_examples_get_a_warning():
    rows = [{"input": text + end, "expected": "yes"} for text in sentences(60) for end in ("", "s")]
    model = ScriptedModel(lambda request: "yes" if "->" in request.messages[0].content else "no")
    found = pb.optimize(prompt("Do it."), rows, model=model)
    assert any(f"{len(found.examples)} other cases are near-duplicates" in each for each in found.warnings)


def test_the_example_that_protects_a_critical_case_is_not_cut():
    shown = prompt('Do it.\n\n# Shown\n- "4" -> yes\n- "5" -> yes\n')
    for critical in (4, 5):
        rows = [row | {"tags": "critical" * (n == critical)} for n, row in enumerate(cases(160))]
        model = failing(lambda text, n, critical=critical: n == critical and "Shown" not in text)
        assert pb.optimize(shown, rows, goal="tokens", model=model).verdict == "none"


def test_a_critical_case_that_broke_is_named_although_others_were_fixed():
    rows = [row | {"tags": "critical" * (n < 30)} for n, row in enumerate(cases(200))]
    found = pb.optimize(prompt(TEXT), rows, model=failing(lambda t, n: n % 2 if "NOISE" in t else n == 4))
    assert found.verdict == "better" and any("critical cases do: case 5." in each for each in found.warnings)


@pytest.mark.parametrize("broken", range(0, 100, 20))
def test_one_case_that_breaks_a_perfect_gate_rules_out_better(broken):
    def answer(request):
        is_noisy, n = "NOISE" in request.messages[0].content, int(request.messages[-1].content)
        return "no" if is_noisy and n % 3 else "yes!" if not is_noisy and n == broken else "yes"

    metrics = [
        pb.Metric(lambda output: "y" in output, name="a"),
        pb.Metric(lambda output: "!" not in output, name="b"),
    ]
    suite = pb.Suite(
        prompt(TEXT), [{"input": str(n)} for n in range(100)], metrics=metrics, gates={"a": 0.8, "b": 1}
    )
    assert "b got worse" in pb.optimize(suite, model=ScriptedModel(answer)).reason


def test_a_prompt_that_fails_is_not_quietly_made_shorter():
    assert pb.optimize(prompt(TEXT), cases(160), goal="tokens", model=ScriptedModel("no")).verdict == "none"
    suite = pb.Suite(prompt(TEXT), cases(160), gates={"accuracy": 0.9})
    found = pb.optimize(suite, goal="tokens", model=failing(lambda text, n: n % 2))
    assert any("misses its gate" in each for each in found.warnings)
