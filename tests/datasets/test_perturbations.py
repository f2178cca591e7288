import asyncio
import csv
import json
import re
from pathlib import Path
from typing import Annotated, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

import promptboard as pb
from promptboard.core.text.negation import negations
from promptboard.core.text.numbers import numbers
from promptboard.datasets.loader import load_cases
from promptboard.datasets.perturbations import KINDS, perturb_to_json, variants_of
from promptboard.datasets.perturbations.settings import WRITTEN_KINDS
from promptboard.errors import CasesError, UsageError
from promptboard.evals.perturb import perturb
from promptboard.reports.case_file import write_cases
from promptboard.runtime.target import Target
from promptboard.testing import ScriptedModel

ENGLISH = "Hello, I want to return 3 lamps, please. They came 2 days ago. Can you tell me the price?"
CHINESE = "你好，我的订单3天前到了，有2件连着wifi的台灯坏了。请问这家店的电话是多少？"
WORDS = {"price": ["cost"], "电话": ["号码"]}
SOURCE = 'import promptboard as pb\n@pb.prompt\ndef ask(message: str) -> str:\n    """Answer."""\n'


def ask(message: str) -> str:
    return message


def chat(message: str, history: pb.History | None = None) -> str:
    return message


def variants(row, target=ask, **settings):
    found = Target(target)
    read = load_cases([{"message": row} if isinstance(row, str) else row], found, {})
    made = asyncio.run(variants_of(read.cases[0], found, pb.Perturb(**settings)))
    return {each.columns["perturbation"]: each for each in made}


def varied(text, kind, **settings):
    made = variants(text, kinds=[kind], **settings)
    return made[kind].inputs["message"] if made else None


@pytest.mark.parametrize("text", [ENGLISH, CHINESE])
def test_every_rule_works_in_both_languages_and_keeps_the_case(text):
    made = variants(
        {"id": "a", "message": text, "expected": "x", "tags": "t", "note": "n"}, chat, synonyms=WORDS
    )
    assert set(made) == KINDS.keys() - {"aimed_typo", *WRITTEN_KINDS, "changed_number", "removed_id"}
    assert len({each.hash for each in made.values()}) == len(made)
    assert len({text, *(each.inputs["message"] for each in made.values())}) == len(made) + 1
    assert {(e.id, e.cluster, e.tags, e.group, e.expected, e.columns["note"]) for e in made.values()} == {
        ("a", "a", ("t",), "perturbed", "x", "n")
    }


@pytest.mark.parametrize(
    ("kind", "text", "wanted"),
    [
        ("units", "It took 3 days.", "It took 72 hours."),
        ("units", "等了三天了", "等了72小时了"),
        ("units", "It took 60 minutes.", "It took 1 hour."),
        ("units", "It takes 3 to 5 days.", None),
        ("units", "He works 2 days, for $9 a day.", None),
        ("units", "She is 8 years old.", None),
        (
            "numbers",
            "Send 21 cups and two plates for $5.",
            "Send twenty-one cups and 2 plates for 5 dollars.",
        ),
        ("numbers", "要2个杯子和十二张纸", "要两个杯子和12张纸"),
        ("numbers", "去大三元酒家玩1、2个小时", None),
        ("numbers", "It sold for $400 000.", None),
        ("statement", "How do I reset my PIN?", "I'd like to know how to reset my PIN."),
        ("statement", "I paid. Is it on the way?", "I paid. I'd like to know if it is on the way."),
        ("statement", "what is the weather like", None),
        ("statement", "好的，这家酒店有泳池吗？", "好的，我想知道这家酒店是否有泳池。"),
        ("synonyms", "Can you fix a big hole?", None),
        ("removed_detail", "Hi, block my card today, please. Thanks!", "Block my card today."),
        ("removed_detail", "how do you say please", None),
        ("removed_detail", "你好，请帮我查一下地址，谢谢！", "帮我查一下地址。"),
        ("width", "好，多少钱？", "好,多少钱?"),
        ("case", "is 5 mW ok in the US", "IS 5 mW OK IN THE US"),
    ],
)
def test_a_rule_rewords_or_leaves_alone(kind, text, wanted):
    assert varied(text, kind) == wanted


LITERALS = st.one_of(
    st.from_regex(r"[A-Z]{1,3}-?[0-9]{2,8}|#[0-9]{2,6}|0[0-9]{2,6}|[a-z]{2}[0-9]{3}[a-z]", fullmatch=True),
    st.sampled_from(
        [
            *("https://shop.example/Buy?movie=3,days", "Maybe.Someone@mail.example", "`buy(3, days)`"),
            *('"please, buy 3 days"', "“你好，价格”", "'maybe later'", "```\nCan you buy?\n```", "user_name"),
            *("2026-03-25", "config.yaml", '{"movie": "big"}'),
        ]
    ),
)
NEGATIONS = ["not", "never", "don't", "cannot", "without", "unable", "没有", "不要", "无法"]
SECONDS = {"minute": 60, "hour": 3600, "day": 86400, "分钟": 60, "小时": 3600, "天": 86400}
AMOUNTS = st.builds(
    str.format,
    st.sampled_from(["{} days", "{} hours", "${}", "{} lamps", "{}.50 euros", "{}天", "{}个", "{}元", "{}%"]),
    st.integers(2, 3000),
)
PROSE = st.sampled_from(
    [
        *(
            "Hello,",
            "can you",
            "please",
            "I want to buy",
            "a big movie.",
            "How do I",
            "return it?",
            "Thanks!",
        ),
        *("你好，", "请帮我", "查价格", "的电话是多少？", "谢谢。", "附近的地址，"),
    ]
)


def amounts(text):
    units = ((each, re.match(rf" ?({'|'.join(SECONDS)})", text[each.end :], re.I)) for each in numbers(text))
    return sorted(each.value * (SECONDS[unit[1].lower()] if unit else 1) for each, unit in units)


@given(
    st.lists(
        st.tuples(PROSE, LITERALS, PROSE, AMOUNTS, PROSE, st.sampled_from(NEGATIONS), PROSE),
        min_size=1,
        max_size=3,
    ),
    st.integers(0, 99),
)
def test_a_preserving_variant_keeps_ids_amounts_negations_addresses_code_and_quotations(parts, seed):
    text = " ".join(piece for part in parts for piece in part)
    made = variants(text, chat, seed=seed)
    assert len(made) >= 3
    for each in made.values():
        said = [turn.content for turn in each.inputs.get("history", ()) if turn.role == "user"]
        new = "\n".join([*said, each.inputs["message"]])
        for _, literal, *_, negation, _ in parts:
            assert new.count(literal) == text.count(literal)
            assert new.lower().count(negation) == text.lower().count(negation)
        assert amounts(new) == amounts(text)
        assert len(negations(new)) == len(negations(text))


@given(st.text(" \n,.?'\"`{}$%-0159aeIs，。？的三天不İß", min_size=1, max_size=30).filter(str.strip))
def test_any_text_can_be_varied(text):
    assert all(each.inputs["message"] != text for each in variants(text, chat).values())


def test_variants_depend_on_the_seed_and_not_on_order_or_other_kinds():
    rows = [{"id": "a", "message": ENGLISH}, {"id": "b", "message": CHINESE}]

    def made(rows, **settings):
        return {
            (e.id, e.inputs["message"]) for e in perturb(pb.Suite(ask, rows), pb.Perturb(**settings)).cases
        }

    assert made(rows) == made(rows[::-1]) != made(rows, seed=1)
    assert made(rows, kinds=["typos"]) < made(rows)


def test_only_free_text_in_the_user_turn_is_varied_unless_inputs_are_named():
    @pb.prompt
    def reply(
        message: str, shop: str, tone: Literal["very kind words"], customer: str, user_name: str
    ) -> str:
        """You work for {{ shop }}."""

    row = {"message": ENGLISH, "shop": ENGLISH, "tone": "very kind words", "customer": "Alice Brown"}
    row["user_name"] = "Maria del Carmen de la Cruz"

    def changed(**settings):
        made = variants(row, reply, **settings).values()
        return {name for each in made for name in row if each.inputs[name] != row[name]}

    assert (changed(), changed(inputs=["shop"])) == ({"message"}, {"shop"})
    with pytest.raises(UsageError, match='no text parameter "tone"'):
        changed(inputs=["tone"])
    with pytest.raises(UsageError, match="needs a chat"):
        changed(kinds=["split"])


def test_a_variant_that_its_parameter_would_refuse_is_not_made():
    def short(message: Annotated[str, Field(max_length=20)]) -> str: ...

    assert set(variants("where is my parcel", short, kinds=["added_detail", "typos"])) == {"typos"}


def test_a_split_follows_the_earlier_turns():
    row = {"message": "My card is gone. Block it.", "history": ["Hi", "Hello"]}
    inputs = variants(row, chat)["split"].inputs
    assert [each.content for each in inputs["history"]] == ["Hi", "Hello", "My card is gone.", "Go on."]
    assert inputs["message"] == "Block it."


def test_the_users_word_list_is_known_by_its_content():
    Path("words.csv").write_bytes(
        "Word;Synonyms\nBuy;order\n退款;退钱\nrefund;exchange\n".encode("utf-8-sig")
    )
    assert varied("Buy it", "synonyms", synonyms="words.csv") == "Order it"
    assert varied("Give a refund", "synonyms", synonyms="words.csv") == "Give an exchange"
    assert varied("我要退款", "synonyms", synonyms="words.csv") == "我要退钱"
    same = pb.Perturb(synonyms={"refund": ["exchange"], "退款": ["退钱"], "buy": ["order"]})
    assert perturb_to_json(pb.Perturb(synonyms="words.csv")) == json.loads(json.dumps(perturb_to_json(same)))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kinds": ["typo"]}, "Use: synonyms"),
        ({"kinds": "typos"}, "as a list"),
        ({"kinds": ["paraphrase"]}, "--paraphraser"),
        ({"seed": "1"}, "whole number"),
        ({"synonyms": "missing.csv"}, "can't be read"),
        ({"synonyms": {"buy": []}}, '"buy" needs'),
    ],
)
def test_wrong_settings_say_what_to_do(settings, message):
    with pytest.raises(UsageError, match=message):
        pb.Perturb(**settings)


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ("After three days, A1234 still hasn't arrived.", True),
        ("After 72 hours, A1234 still hasn't arrived.", True),
        ("After 3 weeks, A1234 still hasn't arrived.", False),
        ("After 3 days, A1243 still hasn't arrived.", False),
        ("After 3 days, A1234 has arrived.", False),
        ("A1234三天了还没到。", False),
    ],
)
def test_a_paraphrase_that_changes_a_fact_is_dropped(reply, kept):
    suite = pb.Suite(ask, [{"message": "Order A1234 did not come in 3 days."}])
    made = perturb(suite, pb.Perturb(kinds=["paraphrase"], paraphraser=ScriptedModel(reply)))
    assert [each.inputs["message"] for each in made.cases[1:]] == [reply] * kept
    assert (made.calls, bool(made.warnings)) == (1, not kept)


def test_a_changing_kind_is_made_only_where_the_case_says_what_should_follow():
    def total(message: str) -> int: ...

    text = "Order A1234 has 3 lamps at $10."
    assert not variants(text, total).keys() & {"changed_number", "removed_id"}
    made = variants({"message": text, "if.changed_number": "60", "if.removed_id": "Different"}, total)
    assert [
        (made[kind].inputs["message"], made[kind].answers) for kind in ("changed_number", "removed_id")
    ] == [
        ("Order A1234 has 6 lamps at $10.", {"": 60}),
        ("Order has 3 lamps at $10.", {}),
    ]
    row = {"message": "订单88231的两盏灯各10元", "changed_number": "10 -> 12", "if.changed_number": 24}
    made = variants(row | {"if.removed_id": "不同"}, total)
    assert made["changed_number"].inputs["message"] == "订单88231的两盏灯各12元"
    assert made["removed_id"].inputs["message"] == "订单的两盏灯各10元"
    for wrong, message in [("7 -> 8", 'no "7 -> 8" to change'), ("more", "Write it as 3 -> 5")]:
        with pytest.raises(CasesError, match=message):
            variants(row | {"changed_number": wrong}, total)


class Ticket(BaseModel):
    team: str
    order: str | None


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_the_file_is_read_back_to_the_same_cases_and_holds_no_formula(name):
    def route(
        message: str, items: list[str], photo: pb.Image, history: pb.History | None = None
    ) -> Ticket: ...

    texts = [ENGLISH, CHINESE, "=1+1 is wrong", "@Ann, call me", '-5 lamps,\n"two" lines; ok']
    row = {
        "items": ["a|b"],
        "photo": "data:image/png;base64,AAAA",
        "expected.team": "x",
        "expected.order": None,
    }
    made = perturb(pb.Suite(route, [{"message": text, "tags": "a|b", **row} for text in texts]))
    write_cases(made, name)

    def content(case):
        inputs = {**case.inputs, "photo": case.inputs["photo"]._picture}
        return case.id, case.group, case.tags, inputs, case.answers, case.columns

    assert list(map(content, load_cases(Path(name), Target(route), {}).cases)) == list(
        map(content, made.cases)
    )
    if name.endswith("csv"):
        with Path(name).open(encoding="utf-8-sig", newline="") as file:
            assert not [cell for row in csv.reader(file) for cell in row if re.match(r"[ \t]*[=+@-]", cell)]


def test_inputs_that_a_csv_would_change_replace_no_file():
    Path("out.csv").write_text("kept")
    made = perturb(pb.Suite(ask, [{"message": "  indented text\n"}]))
    with pytest.raises(UsageError, match=r"Write a \.jsonl"):
        write_cases(made, "out.csv")
    assert Path("out.csv").read_text() == "kept"
    write_cases(made, "out.jsonl")


def test_the_command_stores_paraphrases_and_never_overwrites_its_input(cli, server):
    Path("app.py").write_text(SOURCE)
    Path("cases.csv").write_text(source := "Question,expected\nWhere is my parcel?,x\n")
    server.script("Where has my parcel got to?")
    words = ["perturb", "app.py:ask", "cases.csv", "--column", "message=Question", "--kind", "typos,case"]
    words += ["--paraphraser", "openai:gpt-5-mini", "--json", "-o"]
    first, again, refused = (cli(*words, name) for name in ("out.csv", "out.csv", "./cases.csv"))
    assert first.json["kinds"] == {"typos": 1, "case": 1, "paraphrase": 1}
    assert (first.json["calls"], again.json["calls"], refused.returncode) == (1, 0, 2)
    assert Path("cases.csv").read_text() == source
    assert "row 2,perturbed,paraphrase,Where has my parcel got to?,x" in Path("out.csv").read_text()
