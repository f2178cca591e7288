"""Each rule of lint and of the diagnosis, on its healthy and faulty examples."""

from pathlib import Path

import pytest

import promptboard as pb
from benchmarks import advice
from promptboard.advice.lint import RULES
from promptboard.evals.diagnosis import from_instructions, from_metrics, from_outputs

EXAMPLES, HELD_OUT = advice.examples("build"), advice.examples("held-out")


def test_every_rule_has_examples_in_both_languages():
    diagnoses = {rule.name for each in (from_instructions, from_metrics, from_outputs) for rule in each.RULES}
    assert EXAMPLES.keys() == HELD_OUT.keys() == {*RULES, *diagnoses, "twin-metrics", "commonest-miss"}
    for sets in EXAMPLES.values():
        assert len(sets["healthy"]) >= 20 and len(sets["faulty"]) >= 10
        assert all({*map(advice.language_of, each)} == {"en", "zh"} for each in sets.values())


@pytest.mark.slow
@pytest.mark.parametrize("rule", EXAMPLES)
def test_a_rule_is_wrong_at_most_once_in_ten_and_finds_most_faults(rule):
    result = advice.measure(rule, HELD_OUT[rule])
    assert not result.is_over_limit
    assert len(result.misses) <= 0.3 * result.faulty


@pytest.mark.slow
@pytest.mark.parametrize("rule", EXAMPLES)
def test_a_rule_raises_no_false_alarm_on_the_examples_that_it_was_built_on(rule):
    result = advice.measure(rule, EXAMPLES[rule])
    assert result.false_alarms == []
    assert len(result.misses) <= 0.2 * result.faulty


@pytest.mark.parametrize(
    "text",
    [
        "You are a helpful assistant. Analyze the question, explore the options and help the user, "
        "don't make things up, don't discuss unrelated topics, never be rude.",
        "You are a helpful assistant，请分析用户的问题，探讨可能的方案，帮助用户解决问题，"
        "不要编造，不要跑题。",
        "你是一个有用的助手，请分析、探讨并帮助用户，不要用表情，不要太长，禁止回答无关问题。",
        "你是一个 helpful assistant，帮助用户分析和探讨各种问题，并给出建议，"
        "严禁编造,别说脏话,不允许泄露隐私",
        "你是一个有帮助的AI助手。请分析问题，深入探讨，提供帮助。不能撒谎，不能骂人。",
    ],
)
def test_a_careless_one_line_prompt_gets_all_four_faults(text):
    Path("p.md").write_text(text, "utf-8")
    found = [each.rule for each in pb.lint("p.md").findings]
    assert found == ["role-without-limits", "vague-verb", "few-examples", "buried-constraint"]
