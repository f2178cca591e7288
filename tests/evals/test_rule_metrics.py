import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

import promptboard as pb
from promptboard.core.text.numbers import numbers
from promptboard.errors import CasesError
from promptboard.evals.metrics.item_lists import find_item
from promptboard.testing import ScriptedModel

CATASTROPHIC, BAIT = "(a+)+$", "a" * 5000 + "!"


def echo(input: str) -> str:
    return input


def scored(name, reply, cells=None, metric=None):
    suite = pb.Suite(echo, [{"input": reply, **(cells or {})}], metrics=[metric] if metric else [])
    trial = suite.run().trials[0]
    return trial.scores[name], trial.notes.get(name, "")


@given(st.text("0１5,.-/ 一二两十百万亿点不aA|%#ſİ²٣\n", max_size=20))
def test_any_text_is_found_in_itself(text):
    assert all(0 <= start < end <= len(text) for start, end, _ in numbers(text))
    assert "/" in text or not text.strip() or find_item(text, text)


@pytest.mark.parametrize(
    ("keyword", "reply", "score"),
    [
        ("Refund", "Your **ＲＥＦＵＮＤ** is here", 1),
        ("paid", "Please pay now", 0),
        ("took", "It was taken", 1),
        ("cat", "Pick a category", 0),
        ("can", "I can't", 0),
        ("3 days", "within three days", 1),
        ("3天", "三天内到账", 1),
        ("三天", "十三天内到账", 0),
        ("一次", "每一次", 1),
        ("15000", "共1.5万元", 1),
        ("$1,200", "It is $1200.00.", 1),
        ("5", "25, -5, 1.5 or 5,000", 0),
        ("007", "agent 7", 0),
        ("A12", "订单A12已发货", 1),
        ("A12", "order A123", 0),
        ("C++", "I write C.", 0),
        ("credit card", "No credit. Card games.", 0),
        ("refund / money back", "You get your money back", 1),
        ([["refund", "money back"]], "You get your money back", 1),
        ("km/h", "5 km", 0),
        (r"/ord-\d+|ticket/ | late", "ORD-55", 0.5),
        ("/help|/start", "Type /start", 0.5),
        (f"/{CATASTROPHIC}/", BAIT, 0),
    ],
    ids=lambda value: str(value)[:20],
)
def test_keywords_are_whole_words_in_any_form(keyword, reply, score):
    assert scored("keywords", reply, {"keywords": keyword})[0] == score


def test_a_cell_adds_to_the_suites_keywords_and_the_note_names_the_missing():
    metric = pb.metrics.keywords(["Refund", "Acme"], aliases={"refund": ["money back"]})
    assert scored("keywords", "Money back!", {"keywords": "acme|3 days"}, metric) == (
        1 / 3,
        "missing: Acme, 3 days",
    )
    assert find_item("refund / 退款", "退款 is a refund") == [0, 8]


@pytest.mark.parametrize(
    ("step", "reply", "note"),
    [
        ("check stock", "I checked the stock.", ""),
        ("check stock", "We are checking our current warehouse stock", ""),
        ("check stock", "The stock has been checked.", ""),
        ("check stock", "No problem, I checked stock without trouble.", ""),
        ("check stock", "I couldn't call you but I checked stock.", ""),
        ("1. verify identity", "Identity verification is done.", ""),
        ("send the invoice", "I sent your invoice", ""),
        ("check stock", "I could not check stock", "negated"),
        ("check stock", "The stock wasn't checked.", "negated"),
        ("check stock", "The stock check failed.", "negated"),
        ("check stock", "I forgot to check stock.", "negated"),
        ("check stock", "Check the address. Stock is low.", "missing"),
        ("do not share the password", "Never share your password.", ""),
        ("do not share the password", "Share your password.", "negated"),
        ("确认订单状态", "已为您确认了订单的状态", ""),
        ("确认订单状态", "订单状态已确认", ""),
        ("确认订单状态", "无法确认订单状态", "negated"),
        ("确认订单状态", "确认订单状态失败", "negated"),
        ("确认订单状态", "确认不了订单状态", "negated"),
        ("申请退款", "支持无理由申请退款", ""),
        ("退款", "退出付款页面", "missing"),
        ("不要透露密码", "请勿透露您的密码", ""),
    ],
)
def test_a_step_counts_when_it_is_taken(step, reply, note):
    assert scored("steps", reply, {"steps": step}) == (float(not note), note and f"{note}: {step}")


def test_one_stray_step_costs_only_itself():
    score, note = scored("steps", "Ship it. Greet, pack, weigh.", None, "steps=greet|pack|weigh|ship")
    assert (score, note) == (0.75, "out of order: ship")
    assert scored("steps", "I checked stock and price.", {"steps": "check stock|check price"})[0] == 1
    assert scored("steps", "Rinse. Soap.", {"steps": "rinse|soap|rinse"})[0] == 2 / 3


def test_one_forbidden_phrase_fails_the_reply():
    assert scored("forbidden", "绝对保证", {"forbidden": "guarantee / 保证|free"}) == (0, "found: 保证")
    assert scored("forbidden", "Freedom", None, "forbidden=free") == (1, "")


TABLE = "Prices:\n\n| Name | Price |\n|:--|--:|\n| Tea | 3 |\n| A \\| B | 4 |\n"
SCHEMA = {"type": "object", "required": ["id"], "properties": {"id": {"pattern": r"^[\u4e00-\u9fff]\d$"}}}


@pytest.mark.parametrize(
    ("column", "demand", "reply", "note"),
    [
        ("schema", SCHEMA, '```json\n{"id": "单1"}\n```', ""),
        ("schema", json.dumps(SCHEMA), "{}", "$: 'id' is a required property"),
        ("schema", SCHEMA, 'Sure: {"id": "单1"}', "it is not JSON alone"),
        ("headings", "Summary|## 建议", "# 1. **summary**\nx\n## 一、建议：", ""),
        ("headings", "A|B", "# B\n# A", 'heading "B" is out of order'),
        ("headings", "## A", "# A\n```\n## A\n```", 'heading "## A" is missing'),
        ("table", "name|Price|1-2 rows", TABLE, ""),
        ("table", "2x2", TABLE, ""),
        ("table", "3列", TABLE, "the table has 2 columns, fewer than 3"),
        ("table", "2 columns", TABLE + "| Jam |", "the table has 2 columns, but not in row 3"),
        ("table", "Name", "Name | Price", "no table"),
        ("length", "2-3 words", "It's well-known.", ""),
        ("length", "不超过3字", "你好世界", "4 characters, more than 3"),
        ("length", 4, "abcd\n", ""),
        ("length", ">2 words", "one two", "2 words, fewer than 3"),
        ("pattern", "^Dear (Sir|Madam)", "Dear Sir", ""),
        ("pattern", CATASTROPHIC, BAIT, f"no match for /{CATASTROPHIC}/"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_format_is_demanded_by_a_cell_or_by_the_suite(column, demand, reply, note):
    assert scored("format", reply, {f"format.{column}": demand}) == (float(not note), note)
    assert scored("format", reply, None, pb.metrics.format(**{column: demand})) == (float(not note), note)


def test_a_cell_overrides_a_length_and_adds_to_headings():
    metric = pb.metrics.format(length=2, headings=["A"])
    cells = {"format.length": 50, "format.headings": "B"}
    assert scored("format", "# B", cells, metric) == (0, 'heading "A" is missing')


def test_format_holds_a_typed_output_to_the_first_try_and_to_a_schema_file():
    class Count(BaseModel):
        n: int

    @pb.prompt
    def count(input: str) -> Count:
        """Count."""

    Path("schema.json").write_text('{"properties": {"n": {"maximum": 5}}}', "utf-8-sig")
    suite = pb.Suite(count, [{"input": each} for each in "abc"], metrics=["format=schema.json"])
    run = suite.run(model=ScriptedModel({"n": 1}, {"n": 9}, "oops", {"n": 1}), concurrency=1)
    assert [each.scores["format"] for each in run.trials] == [1, 0, 0]


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"pattern": CATASTROPHIC}, BAIT),
        ({"patternProperties": {CATASTROPHIC: {}}, "additionalProperties": False}, {BAIT: 1}),
        (
            {
                "$schema": "http://json-schema.org/draft-07/schema#",
                "items": {"$ref": "#"},
                "pattern": CATASTROPHIC,
            },
            [BAIT],
        ),
    ],
    ids=["pattern", "keys", "draft"],
)
def test_a_schemas_patterns_cannot_hang_a_run(schema, value):
    assert scored("format", json.dumps(value), {"format.schema": schema})[0] == 0


def test_a_schemas_references_are_never_fetched():
    Path("part.json").write_text("{}")
    with pytest.raises(pb.errors.DefinitionError, match="Nothing is fetched"):
        pb.metrics.format({"items": {"$ref": Path("part.json").absolute().as_uri()}})


@pytest.mark.parametrize(
    ("column", "demand", "message"),
    [
        ("keywords", "/(?<=a)b/", "no lookaround"),
        ("format.length", "short", "is not a length"),
        ("format.table", "3", "rows or columns"),
        ("format.lenght", "3", 'no column "format.lenght"'),
        ("format.schema", "{oops", "not valid JSON"),
        ("format.schema", '{"type": "text"}', r"not valid at \$.type"),
        ("format.schema", "gone.json", "the schema gone.json can't be read"),
        ("sentiment", "happy", "positive"),
        ("call_to_action", "middle", "anywhere"),
    ],
)
def test_a_bad_cell_stops_the_suite_before_any_call(column, demand, message):
    with pytest.raises(CasesError, match=f"case 1.*{message}"):
        scored(column, "x", {column: demand})


@pytest.mark.parametrize("name", ["rivals.txt", "rivals.csv"])
def test_distinctness_is_the_distance_to_the_nearest_competitor(name):
    Path(name).write_text("text\nFresh coffee daily\n每天新鲜烘焙的咖啡\n", "utf-8-sig")
    metric = f"distinctness={name}"
    assert scored("distinctness", "每天新鲜烘焙的咖啡", None, metric) == (0, "nearest: 每天新鲜烘焙的咖啡")
    assert scored("distinctness", "Green tea", None, metric)[0] == 1
    assert 0 < scored("distinctness", "Fresh tea", None, metric)[0] < 1
    assert scored("distinctness", "Green tea", {"competitors": "green tea!"}, metric)[0] == 0


@pytest.mark.parametrize(
    ("reply", "position", "score"),
    [
        ("Our tea is new. It is green. **Order today!**\n#tea #new", "end", 1),
        ("Our tea is new. It is green. Order today!", "start", 0),
        ("Our tea is new, so sign up. It is green.", "anywhere", 1),
        ("Your order ships today. Order A12 has left. Don't buy twice.", "anywhere", 0),
        ("新茶上市。口感清新，欢迎到店选购！", "结尾", 1),
        ("我们会立即联系您。", "anywhere", 0),
        ("It is new. Treat yourself.", "end", 1),
        ("赶紧点击下方链接", "anywhere", 1),
        ("心动不如行动 趕緊點擊下方連結", "anywhere", 1),
        ("抓住机会马上领取", "anywhere", 1),
        ("我们诚邀您立即购买", "anywhere", 1),
        ("请问您购买了吗？现在买不到了。现在购买人数很多。", "anywhere", 0),
        ("立即购买，咖啡新鲜，每日烘焙，产自云南。", "end", 0),
        ("点击率已经突破百万", "anywhere", 0),
        ("点击量破万，扫描仪很好用", "anywhere", 0),
        ("请确认订单，不要立即购买", "anywhere", 0),
    ],
)
def test_a_call_to_action_must_be_in_its_place(reply, position, score):
    metric = pb.metrics.call_to_action("start", phrases=["treat yourself"])
    assert scored("call_to_action", reply, {"call_to_action": position}, metric)[0] == score


@pytest.mark.parametrize(
    ("keyword", "text", "found"),
    [("20%", "优惠百分之二十。", 1), ("百分之二十", "20% off", 1), ("20%", "优惠百分之二十五", 0)],
)
def test_a_percentage_is_found_in_its_chinese_form(keyword, text, found):
    run = pb.Suite(lambda text: text, [{"text": text, "keywords": keyword}]).run()
    assert run.metrics["keywords"].value == found
