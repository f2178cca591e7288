"""Units that students change between without saying so."""

from sympy import Rational

# For each quantity, the names of a unit and its size in the smallest one.
TABLE = {
    "money": {"cent penny pennie ¢ 分": 1, "角 毛": 10, "$ € £ ¥ dollar euro yuan 元 块": 100},
    "time": {
        "s sec second 秒": 1,
        "min minute 分 分钟": 60,
        "h hr hour 时 小时": 3600,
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
    "area": {"平方厘米": 1, "平方分米": 100, "平方米": 10**4, "公顷": 10**8, "平方千米": 10**10},
    "feet": {"inch inche": 1, "ft foot feet": 12, "yd yard": 36, "mile": 63_360},
    "grams": {"mg": 1, "g gram 克": 1000, "斤": 500_000, "kg kilogram 千克 公斤": 10**6, "tonne 吨": 10**9},
    "pounds": {"oz ounce": 1, "lb pound": 16, "ton": 32_000},
    "litres": {
        "ml milliliter millilitre 毫升 立方厘米": 1,
        "l liter litre 升 立方分米": 1000,
        "立方米": 10**6,
    },
    "cups": {"cup": 1, "pint": 2, "quart": 4, "gallon": 16},
}
SIZES = [
    (name, quantity, size)
    for quantity, units in TABLE.items()
    for names, size in units.items()
    for name in names.split()
]
NAMES = {name for name, _, _ in SIZES}


def unit(word: str) -> str | None:
    word = word.lower()
    return next((name for name in (word, word.removesuffix("s")) if name in NAMES), None)


def factors(source: set[str], target: set[str] = NAMES) -> set[Rational]:
    """What a number in one of the first units is multiplied by to be in one of the second."""
    return {
        Rational(size, other_size)
        for name, quantity, size in SIZES
        if name in source
        for other, other_quantity, other_size in SIZES
        if other in target and quantity == other_quantity
    }
