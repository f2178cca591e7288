"""Kinds that write an amount in another way: 3 as three, and 3 days as 72 hours."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from random import Random

from promptboard.datasets.perturbations.editing import Edit, EditableText
from promptboard.datasets.perturbations.facts import UNITS, Amount

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_DIGITS = "零一二三四五六七八九"
# Measure words that seldom follow a numeral inside a name, as 元 does in 大三元.
_MEASURE_WORDS = re.compile("[个天周次人位件张只岁辆间份瓶]|小时|分钟|公里|公斤|块钱")
_CURRENCIES = {"$": "dollars", "€": "euros"}
# The unit that each is turned into, if the result is a whole number.
_CONVERSIONS = {
    unit: other
    for units, other in {
        "day days minute minutes": "hours",
        "week weeks": "days",
        "hour hours seconds": "minutes",
        "year years": "months",
        "months": "years",
        "km kilometer kilometers kilometre kilometres cm centimeters centimetres": "meters",
        "meter meters metre metres": "centimeters",
        "kg kilogram kilograms": "grams",
        "grams": "kilograms",
        "liter liters litre litres": "milliliters",
        "foot feet": "inches",
        "inches yard yards": "feet",
        "天 分钟": "小时",
        "周 星期 个星期": "天",
        "小时 个小时": "分钟",
        "公里 千米 厘米": "米",
        "米": "公里",
        "公斤 千克 斤": "克",
        "升": "毫升",
    }.items()
    for unit in units.split()
}
_SINGULAR = {"feet": "foot", "inches": "inch"}
# "5 days a week" counts days and "8 years old" is an idiom: neither is a length of time to convert.
_NO_MEASURE = re.compile(r" (?:a|an|per|each|every|of|old|off)\b|-|[半多岁]|周?年")
_RATE = re.compile(r"\b(?:an?|per|each|every) ([a-z]+)|每个?(天|周|星期|小时|分钟)", re.IGNORECASE)
# As in "a 7 day period".
_ADJECTIVES = {*"day week hour minute year foot meter metre liter litre yard".split()}  # noqa: SIM905
_CONNECTOR = re.compile(r" ?(?:to|or|and|[-–~～到至或零、])? ?")
_MAX_VALUE = 100_000


def numbers(text: EditableText, random: Random) -> str:
    return text.apply(edit for each in _standalone_amounts(text) if (edit := _respell(text, each)))


def units(text: EditableText, random: Random) -> str:
    edits: list[Edit] = []
    # Beside "3 hours a day", 2 days are two working days and not 48 hours.
    rates = {UNITS.get(each.lower()) for found in _RATE.findall(text.value) for each in found}
    for each in _standalone_amounts(text):
        if not (unit := _CONVERSIONS.get(each.unit)) or _NO_MEASURE.match(text.value, each.stop):
            continue
        if UNITS[each.unit] in rates or (each.unit in _ADJECTIVES and each.value != 1):
            continue
        value = each.value * UNITS[each.unit][1] / UNITS[unit][1]
        if value % 1 or not 0 < value < _MAX_VALUE or text.value[each.end] == "-":
            continue
        if unit.isascii():
            unit = " " + (_SINGULAR.get(unit, unit[:-1]) if value == 1 else unit)
        edits.append((each.start, each.stop, f"{int(value)}{unit}"))
    return text.apply([random.choice(edits)] if edits else [])


def _standalone_amounts(text: EditableText) -> Iterator[Amount]:
    """The amounts that are not part of a literal, a range, an ordinal or a longer amount."""
    joined = {
        each
        for pair in pairwise(text.amounts)
        if _CONNECTOR.fullmatch(text.value, pair[0].stop, pair[1].start)
        for each in pair
    }
    for each in text.amounts:
        is_ordinal = text.value.endswith(tuple("第每这那前周"), 0, each.start)
        if each not in joined and not is_ordinal and not text.overlaps_literal(each.start, each.stop):
            yield each


def _respell(text: EditableText, amount: Amount) -> Edit | None:
    start, end, value = amount.start, amount.end, amount.value
    old = text.value[start:end]
    before, after = text.value[max(start - 1, 0) : start], text.value[end : end + 3]
    counts = bool(_MEASURE_WORDS.match(after) if text.chinese else re.match(" [a-z]", after))
    if not re.search(r"\d", old):
        # "One" and 一 are mostly a pronoun or an article.
        return (start, end, str(int(value))) if counts and value > 1 and not value % 1 else None
    if not re.fullmatch(r"[0-9,.]+", old):
        return None
    if not text.chinese and after[:1] == "%":
        return end, end + 1, " percent"
    if not text.chinese and before in _CURRENCIES and value != 1 and not counts:
        return start - 1, end, f"{old} {_CURRENCIES[before]}"
    if re.fullmatch(r"\d{1,3}(,\d{3})+", old):
        return start, end, old.replace(",", "")
    if counts and old.isdigit() and 0 < value < 100 and before not in UNITS:
        return start, end, _in_chinese(int(value)) if text.chinese else _in_english(int(value))
    if old.isdigit() and value >= 1000 and (before in UNITS or amount.unit not in ("", "年")):
        return start, end, f"{int(value):,}"
    return None


def _in_english(number: int) -> str:
    tens, ones = divmod(number, 10)
    if number < 20:
        return _SMALL[number]
    return f"{_TENS[tens - 2]}-{_SMALL[ones]}" if ones else _TENS[tens - 2]


def _in_chinese(number: int) -> str:
    tens, ones = divmod(number, 10)
    if not tens:
        return "两" if ones == 2 else _DIGITS[ones]
    return f"{_DIGITS[tens]}十{_DIGITS[ones]}".removeprefix("一").removesuffix("零")
