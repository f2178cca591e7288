"""Units of measurement, in English and Chinese."""

import re
from dataclasses import dataclass

from sympy import Rational

# For each quantity, the names of a unit and its size in the smallest one.
TABLE = {
    "money": {"cent penny pennie pence p ¢ 分": 1, "角 毛": 10, "$ € £ ¥ dollar euro pound yuan 元 块": 100},
    "time": {
        "s sec second 秒": 1,
        "min minute 分 分钟": 60,
        "h hr hour 时 小时 个小时": 3600,
        "day 天": 86_400,
        "week 周": 604_800,
    },
    "calendar": {"month 个月": 1, "year 年": 12},
    "metres": {
        "mm millimeter millimetre 毫米": 1,
        "cm centimeter centimetre 厘米": 10,
        "dm 分米": 100,
        "m meter metre 米": 1000,
        "km kilometer kilometre 千米 公里": 10**6,
    },
    "metres²": {"ha hectare 公顷": 10**10},
    "metres³": {"ml milliliter millilitre 毫升": 1000, "l liter litre 升": 10**6},
    "feet": {"inch inche": 1, "ft foot feet": 12, "yd yard": 36, "mile": 63_360},
    "grams": {"mg": 1, "g gram 克": 1000, "斤": 500_000, "kg kilogram 千克 公斤": 10**6, "tonne 吨": 10**9},
    "pounds": {"oz ounce": 1, "lb pound": 16, "ton": 32_000},
    "cups": {"cup": 1, "pint": 2, "quart": 4, "gallon": 16},
    "angle": {"° degree 度": 1},
}


@dataclass(frozen=True)
class Unit:
    quantity: str
    size: int


def _by_name() -> dict[str, set[Unit]]:
    units: dict[str, set[Unit]] = {}
    for quantity, sizes in TABLE.items():
        for names, size in sizes.items():
            for name in names.split():
                units.setdefault(name, set()).add(Unit(quantity, size))
                if quantity in ("metres", "feet"):
                    units[name + "²"] = {Unit(quantity + "²", size**2)}
                    units[name + "³"] = {Unit(quantity + "³", size**3)}
    return units


UNITS = _by_name()
LENGTH = "|".join(sorted((name[:-1] for name in UNITS if name.endswith("²")), key=len, reverse=True))


def units_of(word: str) -> set[Unit]:
    """分 and "pound" are each two units. Chinese runs on after a unit with no space."""
    word = word.lower()
    if word[:1] >= "\u4e00":
        starts = [word[:length] for length in (3, 2, 1)]
    else:
        starts = [word, re.sub("s(?=[²³]?$)", "", word)]
    return next((UNITS[start] for start in starts if start in UNITS), set())


def factors(source: set[Unit], target: set[Unit] | None = None) -> set[Rational]:
    """What a number in one of the first units is multiplied by to be in one of the second, or in any."""
    others = set().union(*UNITS.values()) if target is None else target
    return {Rational(a.size, b.size) for a in source for b in others if a.quantity == b.quantity}
