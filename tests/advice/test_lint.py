from pathlib import Path

import pytest

import promptboard as pb
from promptboard.advice.lint import RULES

ROOT = Path(__file__).parents[2]
STORY = (
    "Our shop opened in a small town many years ago and has grown since then. Customers come from all over "
    "the country to see the teas. {} The staff are proud of the range and like to tell where it is from."
    " Most of them have worked here for years."
)
CHINESE_STORY = (
    "我们的茶店多年前在一个小镇开业，此后规模逐渐扩大。顾客从全国各地赶来品尝各种茶叶。{}"
    "店员们对产品十分自豪，也喜欢向顾客介绍茶叶的产地和历史。"
)
FIXED = "\n".join(f"- Shelf {number} holds tea number {number}." for number in range(30))

# A rule, a prompt that breaks it, the evidence, and the prompt mended.
FAULTS = [
    (
        "role-without-limits",
        "You are a lawyer.",
        "You are a lawyer.",
        "You are a lawyer. Only discuss leases.",
    ),
    ("role-without-limits", "你是一名律师。", "你是一名律师。", "你是一名律师。只回答租赁问题。"),
    ("vague-verb", "- Handle complaints.", "Handle complaints.", "Handle complaints by opening a ticket."),
    ("vague-verb", "请优化这段文案。", "请优化这段文案。", "把这段文案缩短到五十字。"),
    ("few-examples", "Add.\n# Examples\n1 1 -> 2", "1 1 -> 2", "Add.\n# Examples\n1 -> 1\n2 -> 2\n3 -> 3"),
    ("few-examples", "翻译。", "翻译。", "翻译。\n示例1：甲\n示例2：乙\n示例3：丙"),
    (
        "buried-constraint",
        STORY.format("Never quote a price to any of them."),
        "Never quote a price",
        STORY.format("") + "\n- Never quote a price.",
    ),
    (
        "buried-constraint",
        CHINESE_STORY.format("不要报价。"),
        "不要报价。",
        CHINESE_STORY.format("") + "\n- 不要报价。",
    ),
    (
        "repeated-section",
        "# A\nAsk for the order number before any refund.\n"
        "# B\nAlways ask for the order number before any refund.",
        "Always ask",
        "# A\nAsk for the order number before any refund.\n# B\nAsk for the order date if it is late.",
    ),
    (
        "repeated-section",
        "# 甲\n退款之前先询问订单号。\n# 乙\n退款之前先询问订单号。",
        "退款",
        "退款之前先询问订单号。",
    ),
    ("dated-instruction", "Add. Let's think step by step.", "Let's think", "Write a step-by-step guide."),
    ("dated-instruction", "CRITICAL: you MUST add.", "CRITICAL", "It is important that you must add."),
    ("dated-instruction", "深呼吸，然后作答。", "深呼吸", "作答。"),
    (
        "cache-spoiler",
        "It is {{ now }}.\n# Teas\n" + FIXED,
        "{{ now }}",
        FIXED + "\n# Time\nIt is {{ now }}.",
    ),
    ("free-text", "Translate {{ user_message }}.", "{{ user_message }}", "You work for {{ bank }}."),
    ("free-text", "回答：{{ 问题 }}", "{{ 问题 }}", "{% if 问题 %}回答。{% endif %}"),
]


def found(text, rule, **options):
    Path("p.md").write_text(text)
    return [each for each in pb.lint("p.md", **options).findings if each.rule == rule]


@pytest.mark.parametrize(("rule", "bad", "evidence", "good"), FAULTS, ids=[each[0] for each in FAULTS])
def test_a_rule_quotes_the_fault_and_is_quiet_once_it_is_mended_or_ignored(rule, bad, evidence, good):
    [finding] = found(bad, rule)
    assert evidence in finding.evidence
    assert not found(good, rule)
    assert not found(bad, rule, ignore=[rule])
    assert not found(bad, rule, ignore=[f"{rule}@{finding.section}"])
    assert found(bad, rule, ignore=[f"{rule}@elsewhere"])


def test_every_rule_is_tested_and_documented():
    assert {each[0] for each in FAULTS} == set(RULES)
    assert all(f"`{rule}`" in (ROOT / "docs/evaluation.md").read_text() for rule in RULES)


def test_a_removed_rule_can_still_be_ignored(cli):
    assert not found("Greet.\nExample: Hi", "no-counter-example")
    assert pb.lint("p.md", ignore=["no-counter-example", "no-counter-example@task"]) == pb.lint("p.md")
    assert cli("lint", "p.md", "--ignore", "no-counter-example").returncode == 0


def test_the_time_ahead_of_a_history_spoils_the_cache_until_it_is_moved():
    @pb.prompt
    def chat(message: str, now: str, history: pb.History) -> str:
        """Chat.

        # Clock
        It is {{ now }}.
        """

    assert [each.section for each in pb.lint(chat, ignore=["few-examples"]).findings] == ["clock"]
    assert not pb.lint(chat.replace(lifetimes={"clock": "turn"}), ignore=["few-examples"]).findings


@pytest.mark.parametrize(
    "target",
    [
        "src/promptboard/starter/en/triage.py:triage",
        "src/promptboard/starter/zh/triage.py:triage",
        "examples/assistant/assistant.py:assistant",
    ],
)
def test_good_prompts_raise_no_alarm(cli, target):
    assert cli("lint", ROOT / target, "--json").json["findings"] == []


def test_the_command_advises_and_fails_only_on_wrong_usage(cli):
    Path("p.md").write_text("You are a lawyer.")
    done = cli("lint", "p.md", "--ignore", "few-examples")
    assert done.returncode == 0
    assert "role-without-limits, in task" in done.stdout and "advice" in done.stdout
    assert "few-examples" not in done.stdout
    wrong = cli("lint", "p.md", "--ignore", "nope")
    assert wrong.returncode == 2 and "vague-verb" in wrong.stderr
