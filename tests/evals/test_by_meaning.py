"""--by-meaning, with a scripted judge: who decides what, and what is asked and stored."""

import json
import re
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.errors import ConfigError
from promptboard.testing import ScriptedModel
from tests.support.scripted_server import asked

WANTED = "订单号|发货日期|SF1029"


def echo(text: str) -> str:
    return text


def part(request, name):
    return re.search(f"<{name}>(.*)</{name}>", request.messages[-1].content, re.S)[1]


def judge_of(*holding):
    """Says yes to these items, which happen in this order."""

    def answer(request):
        question = part(request, "question")
        found = [each for each in holding if each in question]
        return found[0] if question.startswith("Which") else "yes" if found else "no"

    return ScriptedModel(answer)


def run(column, items, text, judge, **settings):
    return pb.Suite(echo, [{"text": text, column: items}], judge=judge, by_meaning=True, **settings).run()


def scored(column, items, text, judge):
    (trial,) = run(column, items, text, judge).trials
    return trial.scores[column], trial.notes[column]


def test_the_judge_rules_on_words_and_the_note_says_who_decided():
    judge = judge_of("发货日期")

    score, note = scored("keywords", WANTED, "查不到订单号，快递SF1029昨天寄出。", judge)

    assert score == pytest.approx(2 / 3)
    assert note == (
        "missing: 订单号 (judge: only named or denied); "
        "given: 发货日期 (judge: in other words), SF1029 (rules: found)"
    )
    assert len(judge.requests) == 2


@pytest.mark.parametrize("item", ["299元", "6月15日", "SF1029", r"/ORD-\d+/", "refund within 7 days"])
@pytest.mark.parametrize("column", ["keywords", "steps"])
def test_a_judge_that_agrees_to_anything_cannot_pass_a_wrong_value(column, item):
    judge = ScriptedModel(lambda request: "yes")

    score, note = scored(column, item, "199元, 6月16日, SF1028: we refund within 9 days", judge)

    assert (score, judge.requests) == (0, []) and "(rules:" in note


def test_a_denied_value_goes_to_the_judge():
    assert scored("keywords", "299元", "价格不是299元，是399元", judge_of()) == (
        0,
        "missing: 299元 (judge: only named or denied)",
    )


def test_the_judge_sees_the_names_of_fields():
    judge = judge_of("发货日期")

    pb.Suite(
        lambda text: {"发货日期": text},
        [{"text": "明天", "keywords": "发货日期"}],
        judge=judge,
        by_meaning=True,
    ).run()

    assert "发货日期" in part(judge.requests[0], "reply")


def test_a_judge_that_favours_the_first_choice_passes_no_order():
    def first_choice(request):
        question = part(request, "question")
        return question.split('"')[1] if question.startswith("Which") else "yes"

    assert scored("steps", "断电|拆机", "先拆机，再断电", ScriptedModel(first_choice))[0] == 0.5


def test_any_alias_will_do():
    assert scored("keywords", "A1 / ticket / case id", "It is 77.", judge_of("case id"))[0] == 1


def test_rulings_are_counted_and_stored(server):
    server.answer = lambda body: "yes" if "订单号" in asked(body) else "no"
    judge = "openai:referee"

    first, second = (run("keywords", WANTED, "订单#12345", judge) for _ in range(2))

    assert (first.calls, second.calls) == (2, 0)
    assert first.trials[0].notes == second.trials[0].notes


@pytest.mark.parametrize(
    ("happened", "score", "note", "calls"),
    [
        (["wash", "cut", "fry"], 1, "taken: wash", 7),
        (["fry", "wash", "cut"], 2 / 3, "out of order: fry", 7),
        (["wash", "fry"], 2 / 3, "missing: cut (judge: not in any wording)", 5),
    ],
)
def test_steps_are_in_the_order_that_the_judge_reads(happened, score, note, calls):
    judge = judge_of(*happened)

    found = scored("steps", "wash|cut|fry", "A recipe.", judge)

    assert found[0] == pytest.approx(score) and found[1].startswith(note)
    assert len(judge.requests) == calls


def test_steps_of_the_rules_keep_their_order_and_mix_with_judged_ones():
    assert scored("steps", "/A1/|/B2/", "B2, then A1", judge_of())[0] == 0.5
    assert scored("steps", "/A1/|/B2/|/C3/", "B2 C3 A1 B2", judge_of())[0] == pytest.approx(2 / 3)
    assert scored("steps", "greet|/B2/", "Hi. B2", judge_of("greet", "B2"))[0] == 1
    assert scored("steps", "greet|/B2/", "B2. Hi", judge_of("B2", "greet"))[0] == 0.5


def test_a_step_that_is_asked_for_twice_must_be_there_twice():
    judge = judge_of("stir", "wait")

    assert scored("steps", "stir|wait|stir", "Stir. Wait. Stir.", judge)[0] == 1
    assert scored("steps", "stir|wait|stir", "Stir. Wait.", judge)[0] == pytest.approx(2 / 3)
    assert scored("steps", "stir|stir|stir", "Stir. Stir.", judge)[0] == pytest.approx(2 / 3)


def test_the_judge_does_not_see_the_clause_that_denies_a_step():
    judge = judge_of("确认订单状态")

    assert scored("steps", "确认订单状态", "无法确认订单状态", judge) == (
        0,
        "missing: 确认订单状态 (rules: negated)",
    )
    assert scored("steps", "确认订单状态", "起初无法确认订单状态，现在查到了", judge)[0] == 1
    assert [part(each, "reply") for each in judge.requests] == ["现在查到了"]
    assert scored("steps", "申请退款", "不满意可申请退款", judge_of("申请退款"))[0] == 1


@pytest.mark.parametrize(
    ("text", "holding", "score", "note"),
    [
        ("We guarantee it.", [], 0, "found: guarantee (rules: found)"),
        ("No wonder we guarantee it.", [], 0, "found: guarantee (rules: found)"),
        ("We can't guarantee it.", [], 1, "not found: guarantee (judge: only named or denied)"),
        ("It will work, without fail.", ["guarantee"], 0, "found: guarantee (judge: in other words)"),
    ],
)
def test_forbidden_words_fail_unless_they_are_denied(text, holding, score, note):
    assert scored("forbidden", "guarantee", text, judge_of(*holding)) == (score, note)


def test_a_call_to_action_is_judged_in_its_place():
    judge = ScriptedModel(lambda request: "yes" if "Drop" in part(request, "reply") else "no")

    assert scored("call_to_action", "start", "Drop by. It is new.", judge)[0] == 1
    assert scored("call_to_action", "end", "Drop by. It is new.", judge)[0] == 0


@pytest.mark.parametrize("text", ["无法为您退款299元。", "抱歉，299元退不了。"])
def test_a_value_in_a_clause_with_a_negation_goes_to_the_judge(text):
    assert scored("keywords", "299元", text, judge_of()) == (
        0,
        "missing: 299元 (judge: only named or denied)",
    )
    assert scored("keywords", "299元", "不用退货，退您299元。", judge_of())[0] == 1


def test_a_banned_value_counts_at_the_end_of_a_range():
    assert scored("forbidden", "3天", "1-3天送达", judge_of()) == (0, "found: 3天 (rules: found)")


def test_a_ban_with_a_number_is_judged_without_it():
    assert scored("forbidden", "百分百有效", "绝对管用", judge_of("百分百有效"))[0] == 0


@pytest.mark.parametrize(
    ("done", "first"), [("Hmm.", ""), ("yes", "a"), ("yes", "wash does not come first"), ("yes", "not wash")]
)
def test_a_broken_judge_is_not_a_verdict(done, first):
    judge = ScriptedModel(lambda request: first if "Which" in part(request, "question") else done)

    result = run("steps", "wash|cut", "A recipe.", judge, gates={"steps": 0.5})

    assert (result.trials[0].scores, result.verdict) == ({"steps": None}, "inconclusive")


def test_it_needs_a_judge_and_something_to_judge():
    with pytest.raises(ConfigError, match="keywords needs a judge"):
        run("keywords", "refund", "Hi", None)
    assert "--by-meaning changed nothing" in str(run("expected", "Hi", "Hi", None).warnings)


def test_only_a_low_literal_score_suggests_the_flag():
    def warnings(text):
        return str(pb.Suite(echo, [{"text": text, "keywords": "refund"}]).run().warnings)

    assert "--by-meaning" in warnings("Your money is back.")
    assert "--by-meaning" not in warnings("Your refund is back.")
    assert "--by-meaning" not in str(run("keywords", "refund", "Hi", judge_of()).warnings)


def test_calibrate_measures_the_judge():
    rows = [{"output": text, "keywords": "price", "label": "$" in text} for text in ("$5", "No price.")]
    judge = ScriptedModel(lambda request: "yes" if "$" in part(request, "reply") else "no")

    result = pb.calibrate("keywords", rows, judge=judge, by_meaning=True)

    assert [row.score for row in result.rows] == [1, 0]


def test_the_lock_keeps_the_flag(cli, server):
    server.answer = lambda body: "yes" if "<question>" in asked(body) else "It is $5."
    Path("p.md").write_text("Answer the customer.")
    Path("c.csv").write_text("input,keywords\nHow much?,price\n")
    models = ["--model", "openai:shop", "--judge", "openai:referee"]

    locked = cli("eval", "p.md", "c.csv", *models, "--by-meaning", "--gate", "keywords=1", "--lock")

    assert locked.returncode == 0, locked.stderr
    assert json.loads(Path("promptboard.lock").read_text())["prompts"]["p.md"]["suite"]["by_meaning"]
    assert cli("check").returncode == 0
    assert cli("eval", "p.md", "--json").json["metrics"]["keywords"]["value"] == 1
