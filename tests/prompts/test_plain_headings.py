import random
from dataclasses import replace
from pathlib import Path
from typing import Literal

import pytest

import promptboard as pb
from promptboard.errors import DefinitionError
from promptboard.runtime.prompt import compiled_of, with_definition

LONG = "你要耐心回答用户关于订单、物流、退换货和发票的各种问题，遇到不清楚的情况先向用户确认再处理。" * 2


def from_file(text, **options):
    Path("p.md").write_text(text, encoding="utf-8")
    return pb.load("p.md", **options)


def from_docstring(text, returns=str, **options):
    def answer(question: str, shop: str = "店", note: str = ""): ...

    answer.__doc__, answer.__annotations__["return"] = text, returns
    return pb.prompt(**options)(answer)


def sent(prompt, **arguments):
    return [each.content for each in prompt.render("问", **arguments).messages]


def without_plain_headings(prompt):
    return with_definition(prompt, replace(compiled_of(prompt).definition, regroups=False))


@pytest.mark.parametrize(
    "headings",
    [
        "【角色】|【规则】|【示例】",
        "【角色】：|【 规则 】|【示例：】",
        "一、角色|二、规则|三、示例",
        "一. 角色：|二. 规则：|三. 示例：",
        "（一）角色|（二）规则|（三）示例",
        "(一) 角色|(二) 规则|(三) 示例",
        "第一部分 角色|第二部分：规则|第3部分、示例",
        "1、角色|2、规则|3、示例",
        "1. 角色|2. 规则|3. 示例",
        "#角色|#规则|#示例",
        "＃角色|＃ 规则|＃示例",
        "# 角色|＃规则|# 示例",
        "角色：|规则：|示例:",
        "**角色**|**规则**：|**示例：**",
        "**一、角色**|**二、规则**|**三、示例**",
        "一、【角色】|二、【规则】|三、【示例】",
        "【一、角色】|【二、规则】|【三、示例】",
        "[角色]|[规则]|[示例]",
        "=== 角色 ===|=== 规则 ===|=== 示例 ===",
        "■ 角色|■ 规则|■ 示例",
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("body", ["你是客服。", f"{LONG}\n\n{LONG}"], ids=["short", "long"])
def test_each_way_to_write_a_heading_names_a_section(headings, gap, body):
    role, rules, examples = headings.split("|")
    text = gap.join(
        [role, body, rules, "1. 不要承诺退款。\n2. 用“您”。", examples, "输入：\n你好\n输出：\n您好\n"]
    )
    prompt = from_file(text)
    assert prompt.sections == ("角色", "规则", "examples")
    assert sent(prompt)[0] == text
    assert "承诺" not in sent(prompt.without("规则"))[0]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("【角色】你是客服。\n【规则】\n简洁。", ["角色", "规则"]),
        ("一、角色：你是客服。\n二、规则：要简洁。", ["角色", "规则"]),
        ("一、角色\n客服。\n三、规则\n简洁。", ["角色", "规则"]),
        ("你是客服。\n【规则】\n简洁。", ["task", "规则"]),
        ("# 客服提示词\n\n【角色】\n客服。\n【规则】\n简洁。", ["task", "角色", "规则"]),
        ("【客服提示词】\n一、角色\n客服。\n二、规则\n简洁。", ["task", "角色", "规则"]),
        ("一、角色\n客服。\n二、规则\n（一）退货\n七天。\n（二）换货\n十五天。", ["角色", "规则"]),
        ("【角色】\n客服。\n【格式】\n【结论】一句话\n【理由】两句话", ["角色", "格式"]),
        ("【角色】\n客服。\n【示例】\n【用户】\n你好\n【客服】\n您好", ["角色", "examples"]),
        ("【角色】\n客服。\n【规则】\n```\n【代码】\n```", ["角色", "规则"]),
        ("# 角色\n客服。\n# 规则\n【退货】\n七天。\n【换货】\n十五天。", ["角色", "规则"]),
        ("<rules>\n一、退货\n七天。\n二、换货\n十五天。\n</rules>", ["rules"]),
    ],
)
def test_only_the_highest_level_makes_sections(text, names):
    assert list(from_file(text).sections) == names


@pytest.mark.parametrize(
    "text",
    [
        "你是客服。\n1、礼貌\n2、简洁\n3、准确\n请照做。",
        "你是客服。\n1. 礼貌\n\n2. 简洁\n\n3. 准确",
        "你是客服。\n一、不要承诺退款。\n二、不要使用“你”。",
        "你是客服。\n一、礼貌\n二、简洁\n三、准确",
        "规则如下：\n一、退货：七天内\n二、换货：十五天内",
        "按这些步骤处理：\n1、确认订单\n问清单号。\n2、核查库存\n查看仓库。",
        "你是客服。\n1. 确认订单\n   - 问清单号\n2. 核查库存\n   - 查看仓库",
        "你是客服。\n1、退货\n七天。\n2、换货\n十五天。\n3、其他情况请转人工。",
        "你是客服。\n第一步：确认订单\n问清单号。\n第二步：核查库存\n查看仓库。",
        "请遵守以下规则：\n- 礼貌\n例如：\n您好",
        "资料：\n【1】七天可退。\n【2】十五天可换。",
        "You help.\n**Role**\nAgent.\n**Rules**\nBe brief.\nNotes:\nNone.",
    ],
)
def test_a_list_is_not_headings(text):
    assert from_file(text).sections == ("task",)


def test_a_long_list_is_one_section():
    items = "\n\n".join(f"{number}. {LONG}" for number in range(1, 5))
    prompt = from_file(text := f"你是客服。\n\n规则如下：\n\n{items}\n\n最后要道谢。")
    assert prompt.sections == ("task", "规则如下", "最后要道谢")
    assert sent(prompt)[0] == text


def test_what_is_sent_and_the_fingerprint_do_not_depend_on_plain_headings():
    bodies = [LONG, LONG, "店铺：{{ shop }}", "{{ note }}", "忙{% if note %}碌{% endif %}", "{{ note -}}"]
    bodies += ["{% if note %}\n【可选】\n有\n{% endif %}", "<a>\n甲\n</a>", "## 小节\n乙", "如下：", "  缩进"]
    options = [
        {},
        {"key": ["task"]},
        {"lifetimes": {"task": "turn"}},
        {"sections": [pb.Section("共享", "丙")]},
    ]
    chance, regrouped = random.Random(0), 0
    for _ in range(60):
        lines = ["前言。"]
        for title in chance.sample(["角色", "规则", "示例", "输出", "输入"], 3):
            lines += [f"【{title}】", *chance.choices(bodies, k=2)]
        text = "".join(each + chance.choice(["\n", "\n\n", "\n\n\n"]) for each in lines)
        layout, returns = chance.choice(["cache", "written"]), chance.choice([str, Literal["a", "b"]])
        prompt = from_docstring(text, returns, layout=layout, **chance.choice(options))
        before = without_plain_headings(prompt)
        regrouped += prompt.sections != before.sections
        assert prompt.fingerprint == before.fingerprint, text
        for note in ("", "甲\n"):
            assert sent(prompt, note=note) == sent(before, note=note), text
    assert regrouped > 30


def test_a_paragraph_keeps_the_name_that_it_had():
    text = f"一、角色\n{LONG}\n\n二、规则\n{LONG}\n\n另外要简洁。"
    prompt, before = from_docstring(text), without_plain_headings(from_docstring(text))
    assert (prompt.sections, before.sections) == (("角色", "规则"), ("task", "二", "另外要简洁"))
    for name in before.sections:
        assert sent(prompt.without(name)) == sent(before.without(name))
        assert prompt.without(name).fingerprint == before.without(name).fingerprint
        assert sent(prompt.replace(lifetimes={name: "turn"})) == sent(
            before.replace(lifetimes={name: "turn"})
        )
        assert sent(prompt.edit({name: "新的。"})) == sent(before.edit({name: "新的。"}))
    assert compiled_of(prompt).definition.holders("二") == ["规则"]


def test_a_heading_gives_way_to_a_shared_or_generated_section():
    prompt = from_docstring(
        "【规则】\n简洁。\n【输出】\n一个词。", bool, sections=[pb.Section("规则", "礼貌。")]
    )
    assert prompt.sections == ("规则-2", "输出", "规则", "output")


def test_options_take_a_heading():
    prompt = from_docstring("【角色】\n客服。\n【规则】\n简洁。", lifetimes={"规则": "turn"})
    assert sent(prompt) == [
        "【角色】\n客服。",
        "【规则】\n简洁。\n\n<question>问</question>\n<shop>店</shop>\n<note></note>",
    ]
    assert prompt.fingerprint != prompt.replace(lifetimes={}).fingerprint


def test_an_edit_keeps_the_heading():
    prompt = from_docstring("【角色】客服。\n【规则】\n简洁。\n【语气】\n亲切。", priorities={"规则": 1})
    edited = prompt.edit({"角色": "导购。", "规则": "详细。"})
    assert sent(edited)[0] == "【角色】导购。\n【规则】\n详细。\n【语气】\n亲切。"
    renamed = prompt.edit({"规则": "【要求】\n详细。"})
    assert compiled_of(renamed).definition.priorities == {"要求": 1}
    with pytest.raises(DefinitionError, match="different sections"):
        prompt.edit({"规则": "详细。\n【其他】\n无。"})


def test_lint_counts_the_examples_under_a_plain_heading():
    def rules(examples):
        return [each.rule for each in pb.lint(from_file(f"【角色】\n客服。\n【示例】\n{examples}")).findings]

    assert "few-examples" in rules("- 您好")
    assert "few-examples" not in rules("- 您好\n- 请稍等\n- 已为您处理")
