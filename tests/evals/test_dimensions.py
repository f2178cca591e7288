"""Stability, adaptability, judges, recommended gates and the diagnosis."""

import itertools
import json
import random
import shlex
from typing import Literal

import pytest

import promptboard as pb
from promptboard.evals.judges import families
from promptboard.evals.metrics.metric import Builtin
from promptboard.reports import formats
from promptboard.testing import Reply, ScriptedModel
from tests.support.drift import reply
from tests.support.scripted_server import asked


@pb.prompt
def route(message: str) -> Literal["money", "other"]:
    """Route the message."""


def by_word(request):
    return "money" if "refund" in request.messages[-1].content else "other"


REFUNDS = [
    {"message": f"I would like a refund for order A{n}, please.", "expected": "money"} for n in range(12)
]


def rules(run):
    return {each.rule: each for each in run.findings}


def test_refusals_are_not_stable_answers():
    suite = pb.Suite(route, REFUNDS, repeat=3, gates={"stability": 0.9})
    run = suite.run(model=ScriptedModel(Reply("", "refusal")))
    assert (run.verdict, run.metrics["stability"].value) == ("fail", 0)


def answering(function, cases, **options):
    return pb.Suite(reply, cases, **options).run(
        model=ScriptedModel(lambda r: function(r.messages[-1].content))
    )


def test_repeats_give_agreement_spread_and_flaky_cases():
    model = ScriptedModel("money", "money", "money", "money", "other", "money")
    run = pb.Suite(route, REFUNDS[:2], repeat=3, gates={"stability": 0.9}).run(model=model)
    assert run.metrics["stability"].value == pytest.approx((1 + 1 / 3) / 2)
    assert run.stability.spread["accuracy"] == pytest.approx((2 / 9) ** 0.5 / 2)
    [flaky] = run.stability.flaky
    assert (flaky.id, flaky.passed, flaky.answers, run.verdict) == (
        "case 2",
        2,
        {"money": 2, "other": 1},
        "fail",
    )
    assert run.dimensions == {
        "accuracy": ["accuracy", "format"],
        "stability": ["stability"],
        "adaptability": [],
    }


def test_a_steadily_wrong_prompt_is_stable_and_an_outage_is_not_unstable():
    run = pb.Suite(route, REFUNDS[:1], repeat=3).run(
        model=ScriptedModel("other", pb.errors.ProviderError("x", "request"), "other")
    )
    assert (run.metrics["accuracy"].value, run.metrics["stability"].value, run.stability.flaky) == (0, 1, [])
    assert run.metrics["stability"].unscored == 1


def test_prose_agrees_by_its_words_and_needs_no_expected_answer():
    model = ScriptedModel("您的退款将在三个工作日内到账", "您的退款将在五个工作日内到账")
    run = pb.Suite(reply, [{"message": "退款"}], repeat=2).run(model=model)
    assert run.metrics["stability"].value == pytest.approx(11 / 13)


def test_variants_count_for_robustness_alone_and_the_weak_word_is_named():
    perturb = pb.Perturb(kinds=["synonyms", "punctuation"], synonyms={"refund": ["reimbursement"]})
    run = pb.Suite(route, REFUNDS, perturb=perturb, recommended=True).run(model=ScriptedModel(by_word))
    assert (run.metrics["accuracy"].value, run.metrics["robustness"].value, len(run.cases)) == (1, 0.5, 12)
    assert {kind: (each.value, each.broke) for kind, each in run.kinds.items()} == {
        "synonyms": (0, 12),
        "punctuation": (1, 0),
    }
    assert {gate.name: gate.verdict for gate in run.gates} == {"format": "pass", "robustness": "fail"}
    assert '"refund"' in rules(run)["one-wording"].evidence


def test_a_variant_that_got_no_answer_is_not_a_failure():
    model = ScriptedModel("money", pb.errors.ProviderError("down", "request"))
    run = pb.Suite(route, REFUNDS[:1], perturb=True, gates={"ARS": 0.7}).run(model=model)
    assert (run.metrics["robustness"].value, run.verdict) == (None, "inconclusive")


@pytest.mark.parametrize(
    ("answer", "noticed"), [(lambda text: "yes" if "A1" in text else "no", 1), (lambda _: "yes", 0)]
)
@pytest.mark.parametrize("stated", ["no", "different"])
def test_a_change_that_matters_must_change_the_answer(answer, noticed, stated):
    cases = [{"message": "Please cancel order A1234 today.", "expected": "yes", "if.removed_id": stated}]
    run = answering(answer, cases, perturb=True)
    assert (run.metrics["sensitivity"].value, run.metrics["robustness"].value) == (noticed, 1)


def test_variants_in_a_file_count_for_their_original():
    cases = [
        {"id": "a", "message": "refund", "expected": "money"},
        {"id": "a", "message": "money back", "expected": "money", "group": "perturbed"},
        {"id": "a", "message": "a refund", "expected": "money", "group": "perturbed"},
    ]
    robustness = pb.Suite(route, cases).run(model=ScriptedModel(by_word)).metrics["robustness"]
    assert (robustness.value, robustness.scored) == (0.5, 1)


def test_a_rubric_is_scored_by_the_judge_and_a_broken_ruling_is_no_verdict(server):
    def answer(body):
        if body["model"] != "judge":
            return "Hello"
        meets = next((each for each in ("yes", "partly") if f"say {each}" in str(body)), None)
        return json.dumps({"reason": "因为", "meets": meets}) if meets else "Sorry."

    server.answer = answer
    cases = [{"message": "Hi", "rubric": each} for each in ("say yes", "礼貌吗？say partly", "Is it kind?")]
    run = pb.Suite(reply, cases, judge="openai:judge").run(model="openai:gpt-5-mini")
    assert [(each.scores["rubric"]) for each in run.trials] == [1, 0.5, None]
    assert any("评分标准" in str(body) for body in server.bodies)


@pytest.mark.parametrize("target", [reply, lambda message: reply.replace(model="openai:gpt-5-mini")(message)])
def test_a_judge_of_the_same_family_is_refused_unless_allowed(server, target):
    server.answer = lambda body: '{"reason": "", "meets": "yes"}'
    options = {"metrics": ["rubric=Is it kind?"], "judge": "openai:gpt-4o"}
    model = "openai:gpt-5-mini" if target is reply else None
    with pytest.raises(pb.PromptboardError, match="--self-judge"):
        pb.Suite(target, [{"message": "Hi"}], **options).run(model=model)
    assert all(body["model"] != "gpt-4o" for body in server.bodies)
    assert (
        pb.Suite(target, [{"message": "Hi"}], self_judge=True, **options)
        .run(model=model)
        .metrics["rubric"]
        .value
        == 1
    )


def test_families_follow_the_model_and_not_its_host():
    assert families("openrouter:anthropic/claude-opus-4") == families("anthropic:claude-haiku-4-5")
    assert families("ollama:deepseek-r1-distill-qwen:7b") == {"DeepSeek", "Qwen"}
    assert not families("ollama:llama3") & families("ollama:mistral")
    assert families("local:granite-350m") == families("ollama:granite-code:8b") != families("local")


APP = """
import os
import promptboard as pb
from tests.support.drift import likeness, reply

hot = reply.replace(model="openai:gpt-5-mini", temperature=float(os.environ["HEAT"]))
cases = [{"message": str(n)} for n in range(200)]
suite = pb.Suite(hot, cases, metrics=[likeness(float(os.environ["LIKE"]))], recommended=True)
"""


@pytest.mark.slow
def test_drift_from_the_lock_warns_then_fails_and_names_the_setting(
    cli, server, tmp_path, monkeypatch, request
):
    (tmp_path / "app.py").write_text(f"import sys\nsys.path.append({str(request.path.parent)!r})\n{APP}")

    def evaluate(heat, like, *more):
        monkeypatch.setenv("HEAT", heat)
        monkeypatch.setenv("LIKE", like)
        return cli("eval", "app.py:suite", "--json", *more).json

    assert "Drift wasn't tested" in str(evaluate("0", "0.9", "--lock")["warnings"])
    assert cli("check").returncode == 0
    warned, failed = evaluate("0", "0.72"), evaluate("1", "0.6")
    assert (warned["verdict"], failed["verdict"]) == ("pass", "fail")
    assert "fallen by 0.18" in str(warned["warnings"])
    assert failed["drift"]["value"] == pytest.approx(0.3)
    assert "temperature was 0.0, and is 1.0" in failed["findings"][0]["evidence"]


def test_an_advisory_metric_asks_for_review_and_decides_nothing():
    scores = iter([0.2, None])
    advice = Builtin(lambda output: next(scores), name="authenticity", advisory=True)
    run = answering(lambda _: "Hi", [{"message": "a"}, {"message": "b"}], metrics=[advice])
    assert (run.verdict, run.warnings[:1]) == (
        "pass",
        ["Have a person review case 1: authenticity is under 0.6."],
    )
    with pytest.raises(pb.errors.DefinitionError, match="never fails"):
        answering(str, [{"message": "a"}], metrics=[advice], gates={"authenticity": 0.5})


def test_a_gate_finer_than_its_detector_gets_a_warning():
    detector = Builtin(lambda output: 0, name="hallucination", lower_is_better=True, error_rate=lambda: 0.13)
    assert "finer than" in str(
        answering(str, [{"message": "a"}], metrics=[detector], recommended=True).warnings
    )
    assert "finer than" not in str(
        answering(str, [{"message": "a"}], metrics=[detector], gates={"HFR": 0.3}).warnings
    )


FILLER = "We have looked into this matter with care and we thank you for your patience with us. "
TURN = ["My order is A17.", "Thank you."]
LONG = itertools.cycle([1, 1, 1, 12, 1])
PLACES = itertools.cycle([f"Refund. {FILLER * 2}", f"{FILLER * 2} Refund."])


def twelve(**columns):
    return [{"message": f"Question {n}", **columns} for n in range(12)]


@pytest.mark.parametrize(
    ("rule", "answer", "cases", "evidence"),
    [
        (
            "examples-lack-entities",
            lambda _: "I check stock.",
            twelve(keywords="Acme", steps="check stock"),
            '"Acme"',
        ),
        (
            "format-instruction",
            lambda _: "Acme",
            twelve(keywords="Acme", **{"format.headings": "Plan"}),
            "Plan",
        ),
        (
            "growing-length",
            lambda text: FILLER * int(text.split()[1].split("<")[0]) + "Acme",
            twelve(forbidden="x1"),
            "grow",
        ),
        ("uneven-length", lambda _: FILLER * next(LONG), twelve(forbidden="x1"), "A tenth"),
        ("moving-facts", lambda _: next(PLACES), twelve(keywords="refund"), '"refund"'),
        ("ignored-ban", lambda _: "Unfortunately, no.", twelve(forbidden="x1"), "unfortunately"),
        ("ignored-ban", lambda _: "好的，马上为您处理😊", twelve(forbidden="x1"), "表情"),
        ("lost-facts", lambda _: "Which order?", twelve(keywords="A17", history=TURN), '"A17"'),
        (
            "keyword-stuffing",
            lambda _: "Refund refund, a refund for your refund.",
            twelve(keywords="refund"),
            "4 times",
        ),
    ],
)
def test_each_rule_finds_its_own_pattern_and_no_other(rule, answer, cases, evidence):
    [finding] = answering(answer, cases).findings
    assert (finding.rule, evidence in finding.evidence) == (rule, True)
    assert finding.fix
    assert finding.command.startswith(("promptboard compare", "promptboard prune"))


def test_a_healthy_run_has_no_findings():
    chance = random.Random(0)
    run = answering(
        lambda _: f"Acme will check stock. {FILLER * chance.randint(1, 2)}",
        twelve(keywords="Acme", steps="check stock"),
    )
    assert run.findings == []


def test_twin_metrics_are_found_and_every_view_shows_the_diagnosis(tmp_path):
    answers = itertools.cycle(["Acme will check stock.", "Unfortunately <script>x</script>"])
    cases = twelve(keywords="Acme", steps="check stock", forbidden="guarantee")
    run = answering(lambda _: next(answers), cases)
    assert run.correlations == {"keywords": {"steps": 1}, "steps": {"keywords": 1}}
    formats.write_report(run, "html", page := tmp_path / "report.html")
    formats.write_report(run, "markdown", summary := tmp_path / "summary.md")
    for shown in (formats.as_text(run), page.read_text(), summary.read_text(), json.dumps(run.to_json())):
        assert "may measure the same thing" in shown
    assert all(each in page.read_text() for each in ('class="radar"', 'class="heat"', "&lt;script&gt;x"))


def test_the_suggested_command_runs(cli, server, tmp_path):
    (tmp_path / "my prompt.md").write_text('Answer.\n\n# Style\nNever say "sorry".')
    (tmp_path / "cases.csv").write_text("Question\n" + "".join(f"Q{n}\n" for n in range(10)))
    server.answer = lambda body: f"Sorry about {asked(body)}" if "Never" in str(body) else "Fine"
    flags = ["--column", "input=Question", "--metric", "forbidden=sorry", "--model", "openai:gpt-5-mini"]
    [finding] = cli("eval", "my prompt.md", "cases.csv", *flags, "--json").json["findings"]
    assert cli(*shlex.split(finding["command"])[1:], "--json").json["remove"] == ["style"]


def test_a_lock_keeps_the_perturbations_and_the_recommended_gates(cli, server, tmp_path):
    (tmp_path / "p.md").write_text("Answer.")
    (tmp_path / "cases.csv").write_text("input,keywords\nCan I get a refund in 3 days?,ok\n")
    (tmp_path / "words.csv").write_text("word,synonyms\nrefund,money back\n")
    flags = [
        "--perturb",
        "--synonyms",
        "words.csv",
        "--recommended",
        "--repeat",
        "2",
        "--model",
        "openai:gpt-5-mini",
    ]
    first = cli("eval", "p.md", "cases.csv", *flags, "--lock", "--json").json
    again = cli("eval", "p.md", "--json").json
    assert (first["verdict"], again["calls"], again["kinds"]) == ("pass", 0, first["kinds"])
    assert (cli("check").returncode, cli("blame", "p.md", "--json").returncode in (0, 3)) == (0, True)
    (tmp_path / "words.csv").write_text("word,synonyms\nrefund,reimbursement\n")
    assert "perturbations" in cli("check").stdout
