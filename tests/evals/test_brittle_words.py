import random
import re
from pathlib import Path
from typing import Literal

import pytest

import promptboard as pb
from promptboard.errors import ProviderError, UsageError
from promptboard.evals.log import read_run
from promptboard.evals.results import Break
from promptboard.reports import formats
from promptboard.store.database import Database
from promptboard.testing import ScriptedModel

GOODS = ["衣服", "鞋子", "耳机", "水杯", "台灯", "书包", "雨伞", "键盘", "枕头", "手表"]
CASES = [{"message": f"你好，这个{each}可以退货吗？", "expected": "yes", "tags": "returns"} for each in GOODS]
CASES += [{"message": f"你好，这个{each}多少钱？", "expected": "no", "tags": "prices"} for each in GOODS]
SOURCE = '''import promptboard as pb
@pb.prompt
def route(message: str) -> str:
    """判断顾客是否想退货。{}"""
'''


@pb.prompt
def route(message: str) -> Literal["yes", "no"]:
    """判断顾客是否想退货。"""


def needing(*words):
    return ScriptedModel(lambda asked: "yes" if any(w in asked.messages[-1].content for w in words) else "no")


def understanding(noise=0.0, seed=0):
    dice = random.Random(seed)
    return ScriptedModel(
        lambda asked: "yes" if ("可以" in asked.messages[-1].content) != (dice.random() < noise) else "no"
    )


def given(request):
    return dict(re.findall(r"<(\w+)>\s*(.*?)\s*</\1>", request.messages[-1].content, re.S))


def rewording(request):
    return given(request)["message"].replace("退货", "寄回去")


def run(model, cases=CASES, **settings):
    return pb.Suite(route, cases, **{"perturb": True, "recommended": True, **settings}).run(model=model)


def test_rules_alone_fail_a_model_that_needs_a_word_and_name_it_in_every_format():
    failed = run(needing("退货"))
    assert failed.metrics["robustness"].value > 0.85
    assert (failed.verdict, failed.breaks) == ("fail", (Break("aimed_typo", "退货", 10, 10),))
    assert [each.rule for each in failed.findings if '"退货"' in each.evidence] == ["one-wording"]
    stored = read_run(Database(None), failed.id)
    assert (stored.gates, stored.breaks, stored.wording_tested) == (failed.gates, failed.breaks, False)
    assert stored.to_json()["gates"][-1]["breaks"][0]["word"] == "退货"
    for name in formats.FORMATS:
        assert "whatever the mean" in " ".join(formats.render(stored, name).split())
    for name in ("terminal", "html"):
        assert "t tested: the variants change only the surface" in formats.render(stored, name)


def test_a_listed_synonym_that_breaks_fails_the_gate_however_many_variants_pass():
    perturb = pb.Perturb(synonyms={"退货": ["寄回去"]})
    failed = run(
        ScriptedModel(lambda r: "no" if re.search("寄回|钱", r.messages[-1].content) else "yes"),
        perturb=perturb,
    )
    assert (failed.verdict, failed.breaks) == ("fail", (Break("synonyms", "退货", 10, 10),))
    assert failed.wording_tested and not any("wasn't tested" in each for each in failed.warnings)


def test_words_that_were_always_lost_together_are_not_named():
    writer = ScriptedModel(lambda asked: given(asked)["message"].replace("refund my order", "return my buy"))
    perturb = pb.Perturb(kinds=["paraphrase", "punctuation", "width"], paraphraser=writer)
    cases = [{"message": f"Hi, refund my order {at}.", "expected": "yes"} for at in range(10)]
    assert run(needing("refund"), cases, perturb=perturb).breaks == (Break("paraphrase", None, 10, 10),)


def test_a_kind_that_breaks_is_named_and_no_word_is():
    model = ScriptedModel(lambda r: "yes" if re.search("可以.*？|,.*钱", r.messages[-1].content) else "no")
    failed = run(model, perturb=pb.Perturb(kinds=["width", "typos", "aimed_typo", "added_detail"]))
    assert failed.breaks == (Break("width", None, 20, 20),)
    assert [each.rule for each in failed.findings if each.rule == "one-wording"] == []


def test_a_gate_on_a_tag_answers_for_its_own_cases():
    gates = {"robustness@returns": 0.7, "robustness@prices": 0.7}
    assert [each.verdict for each in run(needing("退货"), gates=gates, recommended=False).gates] == [
        "fail",
        "pass",
    ]


@pytest.mark.parametrize("seed", range(4))
def test_a_noisy_model_has_no_word_or_kind_blamed(seed):
    assert run(understanding(0.25, seed)).breaks == ()


def test_too_few_cases_show_nothing():
    assert run(needing("退货"), CASES[8:]).breaks == ()


def test_the_writer_finds_a_word_that_typos_do_not_and_the_judge_checks_each_variant():
    model = ScriptedModel(lambda r: "no" if re.search("寄回|钱", r.messages[-1].content) else "yes")
    judge = ScriptedModel(lambda r: "no" if "雨伞" in r.messages[-1].content else "yes", name="judge")
    writer = ScriptedModel(rewording, name="writer")
    failed = run(model, perturb=pb.Perturb(kinds=["reword", "aimed_typo"], writer=writer), judge=judge)
    assert (failed.verdict, failed.breaks) == ("fail", (Break("reword", "退货", 9, 9),))
    assert (failed.writer.kept, failed.writer.discarded["rejected"], len(judge.requests)) == (9, 1, 10)
    assert failed.calls == sum(len(each.requests) for each in (model, judge, writer))
    assert "1 judged unnatural" in " ".join(formats.as_text(failed).split())
    assert read_run(Database(None), failed.id).writer == failed.writer


@pytest.mark.parametrize(
    ("replies", "kept", "discarded"),
    [
        (["A123不能寄回去吗？", "yes"], 1, {}),
        (["A123不能退货么？", '["退货", "寄回去"]', "yes"], 1, {}),
        (["A123不能退货么？", '["办退货"]'], 0, {"not_reworded": 1}),
        (["A123能寄回去吗？", "[]"], 0, {"changed_facts": 1}),
        (["A124不能寄回去吗？", "Sorry."], 0, {"changed_facts": 1}),
        (["A123不能换货吗？", "no"], 0, {"rejected": 1}),
        (["A123不能寄回去吗？", "Sorry."], 0, {"no_ruling": 1}),
    ],
)
def test_with_no_judge_the_writer_checks_itself_and_the_report_says_so(replies, kept, discarded):
    perturb = pb.Perturb(kinds=["reword", "width"], writer=ScriptedModel(*replies))
    result = run(ScriptedModel("yes"), [{"message": "A123不能退货吗？", "expected": "yes"}], perturb=perturb)
    assert (result.writer.kept, result.writer.discarded, result.wording_tested) == (
        kept,
        discarded,
        bool(kept),
    )
    assert "checked its own" in " ".join(formats.as_text(result).split())


@pytest.mark.parametrize(
    ("kind", "reply", "kept"),
    [
        ("range", "Do you have a lamp for no more than $50?", 1),
        ("range", "Do you have a lamp for no more than $60?", 0),
        ("range", "Is there a lamp for at most $50?", 0),
        ("audience", "yo got a lamp for at most $50?", 1),
    ],
)
def test_a_range_or_the_audience_is_changed_and_the_amounts_stay(kind, reply, kept):
    perturb = pb.Perturb(kinds=[kind], writer=ScriptedModel(reply, "yes"))
    cases = [{"message": "Do you have a lamp for at most $50?", "expected": "yes"}]
    assert len(run(ScriptedModel("yes"), cases, perturb=perturb).variants) == kept


def test_a_writer_that_gives_no_answer_leaves_the_gate_inconclusive():
    result = run(
        understanding(), perturb=pb.Perturb(writer=ScriptedModel(ProviderError("down", "request"), "no"))
    )
    assert (result.verdict, result.metrics["robustness"].value) == ("inconclusive", 1)
    assert "could not be written" in " ".join(formats.as_text(result).split())


def test_the_kind_synonyms_with_no_list_says_what_it_needs():
    result = run(understanding(), perturb=pb.Perturb(kinds=["synonyms"]))
    assert result.verdict == "inconclusive"
    assert any("no built-in" in each for each in result.warnings)


def test_the_writer_has_one_name_at_a_time():
    with pytest.raises(UsageError, match="older name"):
        pb.Perturb(writer="openai:a", paraphraser="openai:b")


def test_the_words_of_a_functions_prompt_are_aimed_at():
    cases = [CASES[0], {"message": "多少钱？", "expected": "no"}]
    result = pb.Suite(lambda message: route(message), cases, perturb=pb.Perturb(kinds=["aimed_typo"]))
    [variant] = result.run(model=understanding()).variants
    assert "退货" not in variant.case.inputs["message"]


@pytest.mark.slow
def test_no_command_turns_a_broken_word_green(cli, server):
    def answer(body):
        prompt, message = body["messages"][0]["content"], body["messages"][-1]["content"]
        return "yes" if ("退货" if "照字面" in prompt or has_drifted else "可以") in message else "no"

    has_drifted, server.answer = False, answer
    rows = [*CASES[:5], *CASES[10:]]
    Path("cases.csv").write_text(
        "message,expected\n" + "".join(f"{e['message']},{e['expected']}\n" for e in rows)
    )
    Path("app.py").write_text(SOURCE.format(""))
    words = [
        "eval",
        "app.py:route",
        "cases.csv",
        "--perturb",
        "--recommended",
        "--model",
        "openai:m",
        "--lock",
    ]
    assert cli(*words).returncode == 0
    has_drifted = True
    audit = cli("audit", "--json")
    assert (audit.returncode, audit.json["prompts"][0]["failed_gates"]) == (1, ["robustness"])
    has_drifted = False
    Path("app.py").write_text(SOURCE.format("照字面判断。"))
    assert (cli(*words).returncode, cli("check").returncode) == (1, 1)
    for command in (["compare", "app.py:route", "--margin", "0.5"], ["blame", "app.py:route"]):
        result = cli(*command, "--json")
        assert result.returncode in (1, 3)
        assert '"退货"' in result.json["reason"]
