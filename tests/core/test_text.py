import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptboard.core.text.chunks import chunks
from promptboard.core.text.negation import negations
from promptboard.core.text.numbers import numbers


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("twenty-one, One hundred and five, a million, 2 million", [21, 105, 10**6, 2 * 10**6]),
        ("1,234.50 or ５００, -5, 3-5 days, 5kg", [1234.5, 500, -5, 3, 5, 5]),
        ("三十五个，两天，1.5万，一万五，一百零五，一点五万", [35, 2, 15000, 15000, 105, 15000]),
        ("A12 ORD-123 #55 007 2024-01-05 10:30 1.2.3 3rd, no one, someone", []),
        ("一些 一起 一下 统一 十分感谢 两三天", []),
        ("订单A12共300元，退款100，200元", [300, 100, 200]),
    ],
)
def test_numbers_are_read_in_any_spelling_and_ids_are_not(text, values):
    assert [each.value for each in numbers(text)] == values


def test_words_that_only_look_negative_are_no_negations():
    text = "Not only that: I don't, 不仅 不错 非常 未来 无线 是不是 特别，无法确认，没有"
    assert [text[start:end] for start, end in negations(text)] == ["don't", "无法", "没有"]


@given(st.text("ab 汉。，.\n", max_size=200), st.integers(3, 30))
def test_chunks_fit_and_lose_no_word(text, limit):
    pieces = chunks(text, limit, len)

    assert max(map(len, pieces)) <= limit
    assert re.findall(r"\w", "".join(pieces)) == re.findall(r"\w", text)
