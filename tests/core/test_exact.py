import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptboard.core.text.clauses import stems
from promptboard.core.text.exact import has_values, is_exact
from promptboard.core.text.numbers import numbers
from promptboard.core.text.phrases import places

PIECES = """0 1 5 12 15 2026 一 两 十 百 千 万 亿 点 半 年 月 日 号 块 元 毛 米 到 第 下午 零下 百分之
$ ¥ % - / . : , km h pm June may RMB a@b.com 退貨 refunds İ ſ K ² ٣ １ \ud800 \0""".split()  # noqa: SIM905


def test_a_phrase_that_is_only_a_value_is_exact():
    phrases = """299元|¥299.00|二百九十九元|6月15日|June 15th, 2026|2026-06-15|下午3点半
    |9:00-18:00|SF1029|ORD-123|#12345|007|v1.2.3|3 days|3-5个工作日|20%|百分之二十|42|three
    |3件|15号|B2|两个|400-123-4567|+86 138 0013 8000|700km|25℃|24/7
    |https://example.com/a?b=1|www.example.org|example.com|help@example.com|６月１５號|半小时"""
    assert [each for each in phrases.split("|") if not is_exact(each)] == []


def test_a_phrase_with_a_word_is_not_exact():
    phrases = """refund|订单号|7天无理由退货|refund within 7 days|订单号SF1029|iPhone 15|一下|统一|one of
    |五星级|三星|七夕|十分|一点|一块|May|Node.js|follow-up|3 apples|30-day-trial|visit example.com|%|!| |"""
    assert [each for each in phrases.split("|") if is_exact(each)] == []


@pytest.mark.parametrize(
    ("phrase", "text", "expected"),
    [
        ("refund within 7 days", "You get your money back in seven days.", True),
        ("refund within 7 days", "A 7-day refund window", True),
        ("refund within 7 days", "Refund within 17 days", False),
        ("refund within 7 days", "Refund within 7 hours", False),
        ("7天无理由退货", "七日内可以随时退", True),
        ("七天無理由退貨", "15天无理由退货", False),
        ("6月15日前退款299元", "¥299 会在 2026-06-15 之前到账", True),
        ("6月15日前退款299元", "$299 会在 6月15日 之前到账", False),
        ("6月15日前退款299元", "299元会在6月16日到账", False),
        ("快递单号SF1029", "单号是sf1029。", True),
        ("快递单号SF1029", "单号是SF10290", False),
        ("order 12345 has shipped", "#12345 is on its way", True),
        ("最多买两件", "限购2件", True),
        ("最多买两件", "限购3件", False),
        ("3-5天送达", "三到五天", True),
        ("3-5天送达", "4-5天", False),
        ("保修一年", "保修两年", False),
        ("write to help@example.com", "Mail help@example.com.", True),
        ("write to help@example.com", "Mail sales@example.com.", False),
        ("2. verify identity", "Who are you?", True),
    ],
)
def test_every_value_of_a_phrase_must_be_in_the_text(phrase, text, expected):
    assert has_values(phrase, text) is expected


def test_a_numeral_that_counts_nothing_is_not_a_value():
    phrases = """检查一下|统一回复|one of our agents|提供一个解决方案|offer one solution|第一时间联系
    |十分抱歉|便宜一点|五星级酒店|八达岭长城|扫二维码|一块处理|千万别买|三思而行|周一发货
    |双十一活动|三包政策|二次确认|第三方平台|张三
    |two-factor login|it may help|a second opinion|take a day off|"""
    assert [each for each in phrases.split("|") if not has_values(each, "好")] == []


def test_chinese_numerals_that_have_no_single_value_are_not_numbers():
    assert [each.value for each in numbers("十十，三四十，一亿五，二〇二六，壹佰元，大陆")] == [
        150_000_000,
        2026,
        100,
    ]


@given(st.lists(st.sampled_from([*PIECES, " "]), max_size=8).map("".join))
def test_any_phrase_is_found_in_itself_with_its_values(phrase):
    assert places(phrase, phrase)
    assert has_values(phrase, phrase)
    assert all(0 <= each.start < each.end <= len(phrase) for each in stems(phrase))
    assert not is_exact(f"{phrase}，请稍候")
