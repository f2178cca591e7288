"""The names of currencies and units."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cache

from promptboard.core.text.regexes import lazy

# A name in two rows may mean either unit. An underscore is a space.
_CURRENCIES = {
    "CNY": "¥ cn¥ rmb cny yuan 元 圆 块 块钱 元钱 元整 圆整 元人民币 块人民币 人民币",
    "USD": "$ us$ usd dollar dollars us_dollar us_dollars bucks 美元 美金",
    "EUR": "€ eur euro euros 欧元",
    "GBP": "£ gbp pound pounds 英镑",
    "JPY": "¥ jp¥ jpy yen 円 日元 日圆",
    "HKD": "hk$ hkd hong_kong_dollars 港元 港币",
    "TWD": "nt$ twd ntd 台币 新台币",
    "CAD": "c$ ca$ cad canadian_dollars 加元",
    "AUD": "a$ au$ aud australian_dollars 澳元",
    "NZD": "nz$ nzd",
    "MXN": "mx$ mxn",
    "BRL": "r$ brl",
    "SGD": "s$ sgd singapore_dollars 新加坡元",
    "KRW": "₩ krw 韩元",
    "INR": "₹ inr rupee rupees 卢比",
}
_MEASURES = {
    "percent": "% percent per_cent",
    "km": "km kms kilometer kilometers kilometre kilometres 公里 千米",
    "m": "m meter meters metre metres 米 公尺",
    "cm": "cm centimeter centimeters centimetre centimetres 厘米 公分",
    "mm": "mm millimeter millimeters millimetre millimetres 毫米",
    "mile": "mi mile miles 英里",
    "foot": "ft foot feet 英尺",
    "inch": "inch inches 英寸",
    "m2": "m² m2 ㎡ sqm square_meter square_meters square_metre square_metres 平方米 平米",
    "km2": "km² km2 square_kilometers square_kilometres 平方公里 平方千米",
    "m3": "m³ m3 cubic_meters cubic_metres 立方米",
    "km/h": "km/h kph kmh kilometers_per_hour kilometres_per_hour "
    "公里/小时 千米/小时 公里/时 千米/时 公里每小时 千米每小时",
    "mph": "mph miles_per_hour 英里/小时",
    "tonne": "t ton tons tonne tonnes 吨",
    "kg": "kg kgs kilo kilos kilogram kilograms 公斤 千克",
    "g": "g gram grams 克 公克",
    "mg": "mg milligram milligrams 毫克",
    "jin": "斤",
    "carat": "carat carats 克拉",
    "lb": "lb lbs pound pounds 磅",
    "oz": "oz ounce ounces 盎司",
    "l": "l L liter liters litre litres 升 公升",
    "ml": "ml milliliter milliliters millilitre millilitres 毫升",
    "celsius": "℃ °c celsius degree_celsius degrees_celsius degrees_c degree degrees ° 摄氏度 度",
    "fahrenheit": "℉ °f fahrenheit degree_fahrenheit degrees_fahrenheit degrees_f degree degrees ° 华氏度",
    "ms": "ms millisecond milliseconds 毫秒",
    "second": "s sec secs second seconds 秒 秒钟",
    "minute": "min mins minute minutes 分钟",
    "hour": "h H hr hrs hour hours 小时 个小时 钟头 个钟头",
    "day": "d day days calendar_day calendar_days 天 自然日 个自然日",
    "workday": "business_day business_days working_day working_days workday workdays 工作日 个工作日",
    "week": "week weeks 周 星期 个星期 个礼拜",
    "month": "month months 个月",
    "year": "yr yrs year years 年",
    "age": "岁 周岁",
    "anniversary": "周年",
    "grade": "年级",
    "W": "W watt watts 瓦",
    "kW": "kw kilowatt kilowatts 千瓦",
    "kWh": "kwh 千瓦时 度电",
    "V": "V v volt volts 伏 伏特",
    "mAh": "mah 毫安时",
    "Hz": "hz hertz 赫兹",
    "MB": "mb megabyte megabytes",
    "GB": "gb gigabyte gigabytes",
    "TB": "tb terabyte terabytes",
}
CURRENCIES = frozenset(_CURRENCIES)
# Chinese measure words that count things, and have no other spelling.
MEASURE_WORDS = frozenset("个件次人名位张份台只条本瓶盒箱袋双套家款种项笔单折倍间辆杯片层楼页篇晚分字步")


def _by_name() -> dict[str, frozenset[str]]:
    found = defaultdict[str, frozenset[str]](frozenset)
    for unit, names in (_CURRENCIES | _MEASURES).items():
        for name in names.split():
            found[name.replace("_", " ")] |= {unit}
    return dict(found)


def _any_of(names: list[str]) -> str:
    # One letter keeps its case: 5G is not 5 g.
    return "|".join(
        re.escape(name) if len(name) == 1 else f"(?i:{re.escape(name)})"
        for name in sorted(names, key=len, reverse=True)
    )


_UNITS = _by_name()
_BEFORE_NUMBER = [name for name in _UNITS if name.upper() in CURRENCIES or name[-1] in "$¥€£₩₹"]
_BEFORE_NUMBER += ["rmb", "人民币", "港币", "新台币", "美金"]

# 7日内 is seven days, but 7日 alone may be a date.
NAME = rf"(?:{_any_of(list(_UNITS))}|日(?=[以之]?内|无理由))(?!(?<=[A-Za-z])(?:[A-Za-z]|\d(?<![hms]\d)))"
PREFIX = rf"(?:(?<![A-Za-z])|(?![A-Za-z]))(?:{_any_of(_BEFORE_NUMBER)})"
# The second sign of $3-$5 belongs to the 5.
_AFTER = lazy(rf"[*_]{{0,2}}+(?!-{PREFIX} ?\d| ?{PREFIX}\d)[- ]?({NAME})", re.ASCII)


def units_named(name: str) -> frozenset[str]:
    """The units that a match of ``NAME`` or ``PREFIX`` may mean."""
    return _UNITS["天" if name == "日" else name if len(name) == 1 else name.lower()]


def unit_at(text: str, at: int) -> re.Match[str] | None:
    """The unit after a number that ends here. Its name is group 1."""
    return _AFTER.match(text, at)


def counts_something(text: str, at: int) -> bool:
    """Whether a unit or a measure word follows a number that ends here."""
    is_measure = text[at : at + 1] in MEASURE_WORDS and not text.startswith("晚上", at)
    return is_measure or bool(unit_at(text, at))


@cache
def overlapping(units: frozenset[str]) -> list[frozenset[str]]:
    """The meanings of all the names that may stand for one of these units."""
    return [each for each in set(_UNITS.values()) if each & units]
