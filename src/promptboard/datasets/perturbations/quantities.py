"""Kinds that write an amount in another way: 3 as three, and 3 days as 72 hours."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from random import Random

from promptboard.core.text.words import STOPWORDS
from promptboard.datasets.perturbations.editing import Edit, EditableText
from promptboard.datasets.perturbations.facts import UNITS, Amount

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_DIGITS = "零一二三四五六七八九"
# Measure words that seldom follow a numeral inside a name, as 元 does in 大三元.
_MEASURE_WORDS = re.compile("[个天周次人位件张岁辆间份瓶]|小时|分钟|公里|公斤|块钱")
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
_NEXT_WORD = re.compile(" ([a-z]{3,})")
_CONNECTOR = re.compile(r" ?(?:to|or|and|in|by|for|x|[-–~～到至或零、])? ?")
# A number after one of these, or after a capital inside a sentence, says which and not how many.
_LABEL = re.compile(
    r"(?:(?i:\b(?:section|chapter|page|step|part|item|article|size|version|model|type|level|grade|tier|zone|room"
    r"|floor|gate|seat|table|line|route|flight|platform|terminal|building|unit|number|no\.))"
    r"|[a-z,] [A-Z][A-Za-z]+|\b[a-z]+[A-Z][A-Za-z]*) \Z"
)
# By unit, the most that people say in it rather than in a larger one: 72 hours, but not 168.
_MOST = {"minutes": 120, "hours": 72, "days": 30, "months": 36, "inches": 72, "feet": 30, "centimeters": 300}
_MOST |= {"分钟": 120, "小时": 72, "天": 30}
_MOST_OF_OTHERS = 5000
# Hours stand for days only where they measure time that passes, and not in a stay or a trip of 2 days.
_ELAPSED_AFTER = re.compile(r" (?:ago|later|now|already)\b|了|[以之]?[内前后]|[都还没才]")
_ELAPSED_BEFORE = re.compile(r"\b(?:within|in|after|than|over|been|took|takes?|waited) $|[等过]了$|超过$")


def numbers(text: EditableText, random: Random) -> str:
    return text.apply(edit for each in _standalone_amounts(text) if (edit := _respell(text, each)))


def units(text: EditableText, random: Random) -> str:
    edits: list[Edit] = []
    # Beside "3 hours a day", 2 days are two working days and not 48 hours.
    rates = {UNITS.get(each.lower()) for found in _RATE.findall(text.simplified) for each in found}
    for each in _standalone_amounts(text):
        if not (unit := _CONVERSIONS.get(each.unit)) or _NO_MEASURE.match(text.simplified, each.stop):
            continue
        if UNITS[each.unit] in rates or (each.unit in _ADJECTIVES and each.value != 1):
            continue
        value = each.value * UNITS[each.unit][1] / UNITS[unit][1]
        if value % 1 or not 0 < value <= _MOST.get(unit, _MOST_OF_OTHERS) or text.value[each.end] == "-":
            continue
        if UNITS[each.unit] == UNITS["day"] and not _has_elapsed(text.simplified, each):
            continue
        if unit.isascii():
            unit = " " + (_SINGULAR.get(unit, unit[:-1]) if value == 1 else unit)
        edits.append((each.start, each.stop, f"{int(value)}{unit}"))
    return text.apply([random.choice(edits)] if edits else [])


def _has_elapsed(text: str, amount: Amount) -> bool:
    before = text[max(amount.start - 8, 0) : amount.start]
    return bool(_ELAPSED_AFTER.match(text, amount.stop) or _ELAPSED_BEFORE.search(before))


def _standalone_amounts(text: EditableText) -> Iterator[Amount]:
    """Those that are not part of a literal, a fixed term, a word, a range, an ordinal or a longer amount."""
    joined = {
        each
        for pair in pairwise(text.amounts)
        if _CONNECTOR.fullmatch(text.value, pair[0].stop, pair[1].start)
        for each in pair
    }
    for each in text.amounts:
        if each in joined or is_label(text, each.start):
            continue
        if text.simplified.endswith(tuple("第每这那前周几数好上头双次"), 0, each.start):
            continue
        measure = _MEASURE_WORDS.match(text.simplified, each.end)
        span = each.start, max(each.stop, measure.end() if measure else 0)
        if not (text.overlaps_literal(*span) or text.overlaps_fixed_term(*span) or text.cuts_a_word(*span)):
            yield each


def is_label(text: EditableText, start: int) -> bool:
    """Whether the number that starts here names something, as in Room 302 and on Windows 11."""
    return bool(_LABEL.search(text.value[max(start - 32, 0) : start]))


def _respell(text: EditableText, amount: Amount) -> Edit | None:
    start, end, value = amount.start, amount.end, amount.value
    old = text.value[start:end]
    before, after = text.value[max(start - 1, 0) : start], text.value[end : end + 3]
    counts = _is_counted(text, amount)
    if not re.search(r"\d", old):
        # "One" and 一 are mostly a pronoun or an article.
        return (start, end, str(int(value))) if counts and value > 1 and not value % 1 else None
    if not re.fullmatch(r"[0-9,.]+", old):
        return None
    if not text.chinese and after[:1] == "%":
        return end, end + 1, " percent"
    if not text.chinese and before in _CURRENCIES and value != 1 and not re.match(" [a-z]", after):
        return start - 1, end, f"{old} {_CURRENCIES[before]}"
    if re.fullmatch(r"\d{1,3}(,\d{3})+", old):
        return start, end, old.replace(",", "")
    if counts and old.isdigit() and 0 < value < 100 and before not in UNITS:
        return start, end, _in_chinese(int(value)) if text.chinese else _in_english(int(value))
    if not text.chinese and old.isdigit() and value >= 1000 and (before in UNITS or amount.unit):
        return start, end, f"{int(value):,}"
    return None


def _is_counted(text: EditableText, amount: Amount) -> bool:
    """A measure word, a plural or a unit follows it, as none does in 三包, "May 5 to" or "gate 5 is"."""
    if text.chinese:
        return bool(_MEASURE_WORDS.match(text.simplified, amount.end))
    word = _NEXT_WORD.match(text.value, amount.end)
    is_plural = bool(word and word[1].endswith("s") and word[1] not in STOPWORDS)
    return bool(word and (amount.unit or (is_plural and amount.value != 1)))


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
