"""Bans and limits on length, as the diagnosis reads them, and the commonest miss of a low metric."""

from dataclasses import replace
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.reports import formats
from promptboard.testing import ScriptedModel


def run_of(prompt, reply, metrics=(), **columns):
    Path("p.md").write_text(prompt, "utf-8")
    cases = [{"input": f"Question {n}", **(columns or {"forbidden": "x1"})} for n in range(3)]
    return pb.Suite("p.md", cases, metrics=metrics).run(model=ScriptedModel(reply))


def found(*arguments, **columns):
    return {each.rule: each.evidence for each in run_of(*arguments, **columns).findings}


@pytest.mark.parametrize(
    ("prompt", "obeys", "breaks", "word"),
    [
        ("不要用“你”，要用“您”。", "您的迷你音箱已发货。", "你的订单已发货。", "你"),
        ("不要用“你”要用“您”", "您好。", "你好。", "你"),
        ("不要用你，要用您。", "请问您是？", "请问你们是？", "你"),
        ("严禁使用“亲”。", "请亲自来取。", "亲，在吗？", "亲"),
        ("不允许出现“抱歉”二字。", "久等了。", "很抱歉，久等了。", "抱歉"),
        ("别说不知道。", "我来查。", "我不知道。", "不知道"),
        ("不得使用绝对化用语（如“最好”、“绝对”）。", "求绝对值。", "绝对好用。", "绝对"),
        ("严禁向客户承诺赔偿。", "我们无法承诺赔偿。", "我们承诺赔偿。", "赔偿"),
        ("不要回答“是”。", "这是新款。", "是的。", "是"),
        ('Use "customer", never "client".', "Dear customer", "Dear client", "client"),
        ('Avoid filler words (e.g. "um", "well").', "The drum is here.", "Um, it is here.", "um"),
        ("Never use these words:\n- cheap\n- best", "It is good.", "It is the best.", "best"),
        ("Never mention Globex.", "I can't discuss Globex.", "Globex has one.", "Globex"),
    ],
)
def test_a_ban_is_reported_with_the_word_only_when_it_is_broken(prompt, obeys, breaks, word):
    assert found(prompt, obeys) == {}
    assert f'3 of 3 replies do it: "{word}"' in found(prompt, breaks)["ignored-ban"]


@pytest.mark.parametrize(
    "prompt",
    [
        'Never say "sorry".\nIf we lost the parcel, say "sorry".',
        '{% if input == "x" %}Never say "sorry".{% endif %}',
        'Answer.\n```\nNever say "sorry".\n```',
        'Never say "".\nNever mention any.\nNever say " ".',
    ],
)
def test_a_ban_that_may_not_hold_for_a_reply_is_not_checked(prompt):
    assert found(prompt, "Sorry about that.") == {}


@pytest.mark.parametrize(
    ("prompt", "obeys", "breaks", "length"),
    [
        ("回答控制在100字以内。", "好" * 100 + "。", "好" * 380, "longest has 380 characters"),
        ("字数不少于二十", "好" * 20, "好" * 5, "shortest has 5 characters"),
        ("回复请保持在两句话之内。", "好的。已发货。", "好的。已发货。再见。", "longest has 3 sentences"),
        ("Word limit: 5", "It ships today.", "It ships today from our shop.", "longest has 6 words"),
        ("Use fewer than three sentences.", "Yes. Go.", "Yes. Go. Now.", "longest has 3 sentences"),
    ],
)
def test_a_limit_is_reported_with_the_length_only_when_it_is_broken(prompt, obeys, breaks, length):
    assert found(prompt, obeys) == {}
    assert length in found(prompt, breaks)["ignored-length"]


def test_each_ban_of_one_sentence_is_named():
    assert '"亲", "😊"' in found("严禁使用“亲”，别用表情。", "亲，好的😊")["ignored-ban"]


def test_a_low_metric_names_what_is_missed_most():
    evidence = found("回答。", "已安排发货。", steps="核查库存|安排发货")["commonest-miss"]
    assert '"核查库存" is scored as not done' in evidence and "安排发货" not in evidence
    assert '"断电"' in found("回答。", "好的。", steps="断电")["commonest-miss"]
    assert (
        '"bug" where "billing" was expected' in found("Label.", "bug", expected="billing")["commonest-miss"]
    )


def test_a_metric_where_lower_is_better_is_low_when_it_is_high():
    def rudeness(score):
        return [pb.Metric(lambda output: (score, "shouts"), name="rudeness", lower_is_better=True)]

    assert found("Answer.", "Hi", rudeness(0)) == {}
    assert "shouts" in found("Answer.", "Hi", rudeness(1))["commonest-miss"]


def test_what_a_judge_found_is_never_called_missing():
    def judged(output):
        return 0.5, "missing: 物流单号; by the judge: 发货日期 (it says 6月15日), 物流单号 (not given)"

    metric = replace(pb.metrics.keywords(), function=judged)
    [evidence] = found("回答。", "6月15日寄出。", [metric], keywords="发货日期|物流单号").values()
    assert "物流单号" in evidence and "发货日期" not in evidence


@pytest.mark.parametrize("kind", ["html", "markdown"])
def test_a_report_tells_what_was_observed_from_what_to_try(kind):
    run = run_of("严禁使用表情。", "好的😊")
    formats.write_report(run, kind, path := Path("report"))
    for shown in (formats.as_text(run), path.read_text("utf-8")):
        assert "Observed" in shown and "To try" in shown and "likely cause" not in shown.lower()
