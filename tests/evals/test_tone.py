"""Tone, as far as it goes without torch: demands, the judge's grades and the word list."""

import sys

import pytest

import promptboard as pb
from promptboard.errors import CasesError, ConfigError
from promptboard.testing import ScriptedModel
from tests.evals.test_rule_metrics import echo, scored

GRADES = {"Wow": "very positive", "Nice": "positive", "Ugh": "very negative", "棒": "very positive"}


@pytest.fixture(autouse=True)
def no_classifier(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setattr("promptboard.models.local.encoders._loaded", {})
    monkeypatch.setattr("promptboard.models.local.encoders._failures", {})


def judged(text, demand):
    judge = ScriptedModel(
        lambda request: next((v for k, v in GRADES.items() if k in request.messages[-1].content), "neutral")
    )
    cases = [{"input": text, "sentiment": demand}]
    return pb.Suite(echo, cases, judge=judge, by_meaning=True, gates={"sentiment": 1}).run()


@pytest.mark.parametrize(
    ("text", "demand", "verdict"),
    [
        ("Wow! Nice. Nice. Nice. It ships.", "positive > 75%, first > 0.8", "pass"),
        ("Wow! Nice. Nice. It ships.", "positive > 75%, first > 0.8", "fail"),
        ("Wow! Nice. Nice. It ships.", "Positive >= 0.75", "pass"),
        ("Nice. Wow! Nice. Nice.", "positive over 75% and first sentence above 0.8", "fail"),
        ("Wow! Nice.", "over 75% positive, and a first sentence above 0.8", "pass"),
        ("Hi idiot! Wow!", "positive > 99%", "fail"),
        ("Hi Anna! Wow!", "positive > 99%, first > 0.8", "pass"),
        ("亲，您好！真棒！太棒了。", "正向情感占比＞75%，首句情感强度＞0.8", "pass"),
        ("周一发货。真棒！", "積極，首句大于0.8", "fail"),
        ("Ugh. It ships.", "negative, first > 0.8", "pass"),
        ("It ships.", "neutral", "pass"),
        ("", "neutral", "fail"),
    ],
)
def test_a_share_and_a_first_sentence_can_be_gated(text, demand, verdict):
    assert judged(text, demand).verdict == verdict


def test_the_note_gives_the_grades_and_the_grader():
    run = judged("Nice. It ships.", "positive > 75%, first > 0.8")

    note = "1 of 2 sentences are positive (judge); the first sentence scores 0.75"
    assert run.trials[0].notes["sentiment"] == note
    assert "word list" not in str(run.warnings)


@pytest.mark.parametrize(
    "demand",
    ["positive > 75", "positive > 100%", "first > 0.8", "positive, negative", "positive < 50%", "> 1%"],
)
def test_a_demand_that_makes_no_sense_is_refused(demand):
    with pytest.raises(CasesError, match="case 1, sentiment"):
        judged("Wow!", demand)


def test_the_word_list_says_that_it_is_a_fallback():
    run = pb.Suite(echo, [{"input": "Great!", "sentiment": "positive"}]).run()

    assert any("word list" in each and "promptboard[semantic]" in each for each in run.warnings)


def test_the_word_list_gives_no_grades():
    with pytest.raises(ConfigError, match="--by-meaning"):
        pb.Suite(echo, [{"input": "Great!"}], metrics=["sentiment=positive > 75%"]).run()


@pytest.mark.parametrize(
    ("reply", "tone"),
    [
        ("We loved it, and the staff were friendly.", "positive"),
        ("It is not very good.", "negative"),
        ("Not bad at all.", "Positive"),
        ("Good morning. It ships on Monday.", "neutral"),
        ("这款产品非常好，很不错", "积极"),
        ("我不太满意，质量不好", "消极"),
        ("你好，订单周一发货", "中性"),
    ],
)
def test_the_word_list_follows_words_and_their_negations(reply, tone):
    assert scored("sentiment", reply, {"sentiment": tone}) == (1, "")


def test_the_wrong_sentiment_shows_its_words():
    assert scored("sentiment", "Not good.", None, "sentiment=positive") == (0, "reads as negative (not good)")
