"""What a rewording must not change: ids, amounts, negations, addresses, code and quoted text."""

from __future__ import annotations

import re
from collections import Counter
from decimal import Decimal
from typing import NamedTuple

from promptboard.core.text.negation import negations
from promptboard.core.text.numbers import numbers
from promptboard.core.text.scripts import simplified

TextRange = tuple[int, int]

# Each part is bounded, or starts only at the start of a token, so that a search takes linear time.
_VERBATIM = re.compile(
    r"""```[\s\S]*?(?:```|\Z) | `[^`\n]{1,2000}` | ^(?:\ {4}|\t)[^\n]+ | (?<!\d)\d{1,3}(?:\ \d{3}(?!\d)){1,6}
    | \A\s*(?:\{|\[\s*[\[{"\d])[\s\S]*[\]}]\s*\Z
    | \{[^{}]{0,2000}\} | </?[A-Za-z][^<>\n]{0,500}>
    | "[^"]{1,2000}" | “[^“”]{1,2000}” | 「[^「」]{1,2000}」 | 『[^『』]{1,2000}』 | 《[^《》]{1,200}》
    | (?<![A-Za-z0-9])['‘](?:[^'‘’\n]|(?<=[A-Za-z])['’](?=[a-z])){1,300}['’](?![A-Za-z0-9])
    | (?i:https?://|www\.)[^\s<>"，。！？；、）]*[^\s<>"，。！？；、）.,!?;:)]
    """,
    re.VERBOSE | re.MULTILINE,
)
_TOKEN = re.compile(r"[#@]?[A-Za-z0-9_]+(?:(?:[-./\\@+:=]|://)[A-Za-z0-9_]+)*(?:\([^()\n]{0,200}\))?")
_CODE = re.compile(r"[_@#\\=(]|[A-Za-z]{2}\.[A-Za-z]{2}|^[a-z]{2,}[A-Z]|^0\d|\d{6}|\d[-/:]\d")
_ID_PREFIX = re.compile(
    r"(?:\b(?:order|invoice|ticket|account|booking|flight|reference|number|no\.|id|code|pin)(?: is)?"
    r"|订单|单号|编号|号码|账号|卡号|尾号|工单)[是为:： ]{0,2}$",
    re.IGNORECASE,
)

# By what they measure, the units' names and sizes. A month has no fixed length.
_MEASURES: dict[str, dict[str, int]] = {
    "time": {
        "second seconds 秒钟 秒": 1,
        "minute minutes min mins 分钟": 60,
        "hour hours hr hrs 小时 个小时": 3600,
        "day days 天": 86400,
        "week weeks 周 星期 个星期": 604800,
    },
    "calendar": {"month months 个月": 1, "year years 年": 12},
    "length": {
        "centimeter centimeters centimetre centimetres cm 厘米": 1,
        "meter meters metre metres 米": 100,
        "kilometer kilometers kilometre kilometres km 公里 千米": 100_000,
    },
    "inches": {"inch inches": 1, "foot feet": 12, "yard yards": 36, "mile miles": 63360},
    "mass": {"gram grams 克": 1, "斤": 500, "kilogram kilograms kg 公斤 千克": 1000},
    "volume": {
        "milliliter milliliters millilitre millilitres ml 毫升": 1,
        "liter liters litre litres 升": 1000,
    },
    "dollars": {"$ dollar dollars usd 美元": 1},
    "euros": {"€ euro euros eur 欧元": 1},
    "pounds": {"£ pound pounds gbp 英镑": 1},
    "yuan": {"¥ ￥ yuan rmb 元 块 块钱": 1},
    "percent": {"% ％ percent": 1},
}
UNITS = {
    name: (measure, size)
    for measure, units in _MEASURES.items()
    for names, size in units.items()
    for name in names.split()
}
_UNIT = re.compile(
    "[ -]?({})".format(
        "|".join(
            re.escape(name) + ("(?![a-z])" if name.isascii() and name.isalpha() else "")
            for name in sorted(UNITS, key=len, reverse=True)
        )
    ),
    re.IGNORECASE | re.ASCII,
)


class Amount(NamedTuple):
    """A number. ``unit`` is the known unit that follows it, if any, and ``stop`` is where that ends."""

    start: int
    end: int
    value: Decimal
    unit: str
    stop: int


def ids(text: str) -> list[TextRange]:
    """Order numbers and the like: ``A1234``, ``#88``, ``order 5521``, or six digits and more."""
    found, text = [], simplified(text)
    for token in _TOKEN.finditer(text):
        word, digits = token[0], sum(map(str.isdigit, token[0]))
        if digits < 2 or re.search(r"[@/.:(]", word) or _UNIT.match(text, token.end()):
            continue
        has_prefix = digits > 2 and _ID_PREFIX.search(text[max(token.start() - 16, 0) : token.start()])
        is_price = text[token.start() - 1 : token.start()] in UNITS
        if has_prefix or not word[0].isdigit() or (re.search(r"\d{6}", word) and not is_price):
            found.append(token.span())
    return found


def literals(text: str) -> list[TextRange]:
    """The parts that must stay exactly as they are, in order."""
    spans = [match.span() for match in _VERBATIM.finditer(text)] + ids(text)
    for token in _TOKEN.finditer(text):
        mixed = re.search(r"\d", token[0]) and re.search("[A-Za-z]", token[0])
        if mixed or _CODE.search(token[0]):
            spans.append(token.span())
    merged: list[TextRange] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def amounts(text: str) -> list[Amount]:
    found, text = [], simplified(text)
    for number in numbers(text):
        match = _UNIT.match(text, number.end)
        unit, stop = (match[1].lower(), match.end()) if match else ("", number.end)
        found.append(Amount(number.start, number.end, number.value, unit, stop))
    return found


def facts(text: str) -> Counter[object]:
    """Equal for two texts with the same literals, the same amounts and as many negations."""
    found: Counter[object] = Counter(text[start:end] for start, end in literals(text))
    for each in amounts(text):
        measure, size = UNITS.get(each.unit) or UNITS.get(text[each.start - 1 : each.start], ("", 1))
        found[measure, each.value * size] += 1
    found[None] = len(negations(simplified(text)))
    return found
