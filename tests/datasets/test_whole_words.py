from random import Random

import pytest
import rjieba
from lemminflect import getAllLemmas
from pypinyin import lazy_pinyin

from promptboard.datasets.perturbations import KINDS
from promptboard.datasets.perturbations.aims import CASES_PER_WORD, aimed_words
from promptboard.datasets.perturbations.changes import changed_number
from promptboard.datasets.perturbations.editing import EditableText
from promptboard.datasets.perturbations.removed_ids import removed_id
from promptboard.datasets.perturbations.typos import aimed_typo

WORDS = {
    "告诉我": ["跟我说"],
    "查一下": ["查询一下"],
    "快递": ["包裹"],
    "退货": ["退回商品"],
    "trial": ["test"],
    "pay": ["settle"],
}


def made(text, kinds):
    return {KINDS[kind](EditableText(text, WORDS), Random(seed)) for kind in kinds for seed in range(8)}


def aimed_at(texts, prompt):
    return aimed_words([(EditableText(each, {}), "") for each in texts], prompt, 0).keys


@pytest.mark.parametrize("text", ["请告诉我们", "检查一下", "快递员", "快递单在哪", "十几个人", "一天到晚"])
def test_no_rule_cuts_a_word(text):
    assert made(text, ["synonyms", "numbers", "units"]) == {text}


@pytest.mark.parametrize(
    "term",
    [
        *("7天无理由退货", "七天无理由退货", "48小时发货", "15天包换", "三包", "4S店", "一下"),
        *("北京万达文华酒店", "绿茶餐厅(光华店)", "24-hour", "7-day trial", "7 day trial", "Apple Pay"),
    ],
)
def test_no_rule_rewrites_a_fixed_term(term):
    text = f"Can I use the {term} here?" if term.isascii() else f"请问{term}是怎么回事？"
    assert all(term in each for each in made(text, ["synonyms", "numbers", "units", "typos", "statement"]))


@pytest.mark.parametrize(
    ("kind", "text", "wanted"),
    [
        ("synonyms", "快递很慢", "包裹很慢"),
        ("synonyms", "等了3天快递还没到", "等了3天包裹还没到"),
        ("units", "3天内发货", "72小时内发货"),
        ("units", "7天内发货", None),
        ("units", "我要住2天。", None),
        ("numbers", "It left on May 5 to London", None),
        ("statement", "How long does it take?", None),
        ("added_detail", "味道很好，下次还来。", None),
        ("units", "我已經等了3天了", "我已經等了72小時了"),
        ("synonyms", "我要退貨", "我要退回商品"),
        ("statement", "請問這個多少錢？", "我想知道這個多少錢。"),
        ("statement", "还能保修吗？", "我想知道是否还能保修。"),
        ("statement", "难道我就不能退款吗？", None),
        ("statement", "周边都有啥景点吗？", None),
        ("statement", "你们怎么能这样？", None),
        ("statement", "How do I know when it ships?", None),
        ("statement", "Are you kidding me?", None),
        ("numbers", "Do you sell 2 in 1 laptops?", None),
        ("numbers", "Do Section 2 terms apply?", None),
        ("removed_detail", "台灯已经收到了，谢谢！", None),
        ("punctuation", "这个能退？", "这个能退？？"),
    ],
)
def test_a_rule_applies_only_where_it_is_natural(kind, text, wanted):
    assert made(text, [kind]) == {wanted or text}


@pytest.mark.parametrize("word", ["退货", "发票", "优惠券", "地址"])
def test_a_chinese_typo_has_the_same_sound_and_is_no_other_word(word):
    for seed in range(8):
        typo = aimed_typo(EditableText(f"我的{word}呢", {}), word, Random(seed))[2:-1]
        assert lazy_pinyin(typo) == lazy_pinyin(word)
        assert not rjieba.has_word(typo)


def test_an_english_typo_is_in_every_form_of_the_word_and_is_no_other_word():
    for seed in range(8):
        first, *_, last = aimed_typo(
            EditableText("Refund it or get refunded", {}), "refund", Random(seed)
        ).split()
        assert first.lower() + "ed" == last != "refunded"
        assert not getAllLemmas(first.lower())


def test_words_are_aimed_at_if_the_cases_share_them_with_the_prompt_or_each_other():
    texts = [
        "我要退货",
        "退货单在哪",
        "发票丢了",
        "衣服太小",
        "Refunds are slow",
        "the refund for Paris",
        "to Paris",
    ]
    assert aimed_at(texts, "处理发票问题。") == {
        "我要退货": ["退货"],
        "退货单在哪": ["退货"],
        "发票丢了": ["发票"],
        "Refunds are slow": ["refund"],
        "the refund for Paris": ["refund"],
    }


def test_a_common_word_is_varied_in_a_few_cases_whatever_their_order():
    texts = [f"refund {at}" for at in range(50)]
    assert aimed_at(texts, "") == aimed_at(texts[::-1], "")
    assert len(aimed_at(texts, "")) == CASES_PER_WORD


@pytest.mark.parametrize(
    ("text", "instruction", "wanted"),
    [
        ("成本低于5万元", "", "成本低于10万元"),
        ("成本低于5万元", "5 -> 8", "成本低于8万元"),
        ("五万元以内", "", "10万元以内"),
        ("6月15日买的2件", "", "6月15日买的4件"),
        ("2月2日买的2件", "2 -> 8", "2月2日买的8件"),
        ("2024年3月5号下午3点买了两件", "", "2024年3月5号下午3点买了4件"),
        ("7天无理由退货，第2件买了3个", "", "7天无理由退货，第2件买了6个"),
        ("要3-5天", "", "要3-10天"),
        ("On June 15 at 5 pm I bought 2 lamps", "", "On June 15 at 5 pm I bought 4 lamps"),
        ("双11买了3件", "", "双11买了6件"),
        ("满300减50，我买了400元", "", "满300减50，我买了800元"),
        ("2万5的预算", "", "5万的预算"),
        ("一万五的预算", "", "3万的预算"),
        ("身高1米75", "", "身高1米75"),
        ("Room 302 needs 1 towel", "", "Room 302 needs 2 towels"),
        ("Version 2.1 crashes 3 times", "", "Version 2.1 crashes 6 times"),
        ("At 12 Main Street I need 3 boxes", "", "At 12 Main Street I need 6 boxes"),
        ("Between $10 and $15", "", "Between $10 and $30"),
        ("Twenty-five people came", "", "50 people came"),
        ("My budget is $1.5k", "", "My budget is $3k"),
        ("under $2 million", "", "under $4 million"),
    ],
)
def test_the_changed_number_is_a_quantity(text, instruction, wanted):
    assert changed_number(EditableText(text, {}), instruction) == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("快递单号是SF1029，到哪了", "快递到哪了"),
        ("我的订单号是A12345，请帮我退款", "请帮我退款"),
        ("我要退货，订单号为A123。", "我要退货。"),
        ("查一下订单号A123的物流", "查一下订单的物流"),
        ("My order number is A1234, where is it?", "Where is it?"),
        ("iPhone15的订单A1234到哪了", "iPhone15的订单到哪了"),
        ("我买的RTX4090坏了，订单号JD88812345", "我买的RTX4090坏了。"),
        ("我的訂單編號是TW12345，請幫我查詢", "請幫我查詢"),
        ("COVID-19 delayed my order A1234", "COVID-19 delayed my order"),
        ("I need A1234 by Friday.", "I need it by Friday."),
        ("Is A1234 shipped yet?", "Is it shipped yet?"),
        ("Where is A1234?", "Where is it?"),
        ("I need a refund for order number A1234.", "I need a refund for my order."),
    ],
)
def test_a_removed_id_leaves_a_whole_sentence(text, wanted):
    assert removed_id(EditableText(text, {}), "") == wanted


@pytest.mark.parametrize(
    "text",
    ["请把A1234和B5678都取消", "Cancel A1234 and B5678", "不是A1234，是B5678", "Hi and my order is A1234"],
)
def test_an_id_that_the_sentence_needs_is_refused(text):
    with pytest.raises(ValueError, match="no whole sentence"):
        removed_id(EditableText(text, {}), "A1234")


def test_no_typo_is_made_three_times():
    assert aimed_typo(EditableText("退货，退货，我要退货", {}), "退货", Random(0)) is None


def test_an_input_that_is_only_an_id_cannot_lose_it():
    with pytest.raises(ValueError, match="nothing is left"):
        removed_id(EditableText("A1234", {}), "")
