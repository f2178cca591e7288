"""Dates and times of day, in English, Chinese and digits."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date

from promptboard.core.text.numbers import whole_number
from promptboard.core.text.regexes import lazy
from promptboard.core.text.segments import tag_at
from promptboard.core.text.units import counts_something
from promptboard.core.text.values import RANGE, Kind, Token

_MONTHS = """january february march april may june july august september october november
december""".split()  # noqa: SIM905
_MONTH_NUMBERS = {name: at for at, each in enumerate(_MONTHS, 1) for name in (each, each[:3])} | {"sept": 9}
_LEAP_YEAR = 2000
_FLAGS = re.IGNORECASE | re.ASCII

_NUMERALS = "零〇一二两三四五六七八九十"
# Not the end of a longer number, or of an id.
_START = r"(?<![\w#])(?<!\d[.:/])"
_SMALL = rf"(?:{_START}\d{{1,2}}|(?<![{_NUMERALS}百千万第])[{_NUMERALS}]{{1,3}})"
_END = r"(?![\w%]|[.:/]\d|,\d{3}(?![\d:]))"
_YEAR = rf"(?:{_START}(?:19|20)\d\d|(?<![{_NUMERALS}])(?:一九|二[零〇])[{_NUMERALS[:-1]}]{{2}})"
_NAME = rf"\b(?P<month>{'|'.join(_MONTH_NUMBERS)})(?![a-z])"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_THEN_YEAR = rf"(?:\.?,? (?P<year>(?:19|20)\d\d){_END})?"
_DATES = [
    lazy(pattern, _FLAGS)
    for pattern in [
        rf"(?:(?P<year>{_YEAR}|{_START}\d\d) ?年 ?)?(?P<month>{_SMALL}) ?月份?"
        rf"(?: ?(?P<day>\d{{1,2}}(?![\d.:])|[{_NUMERALS}]{{1,3}}(?=[日号])|[二三]?十[一二三四五六七八九])"
        r"(?P<mark> ?[日号])?)?",
        rf"(?P<year>{_YEAR}) ?年",
        rf"(?<=月)(?P<day>{_SMALL})(?P<mark>[日号])",
        rf"{_START}(?<![a-z]-)(?P<year>(?:19|20)\d\d)(?P<by>[-/.])(?P<month>\d\d?)(?P=by)(?P<day>\d\d?)"
        r"(?:T(?=\d\d:)|(?![\w%]|[./]\d|-\d{3}(?!\d[-/.])))",
        rf"{_START}(?<!\w-)(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)(?!-\d){_END}",
        rf"{_START}(?P<month>\d\d?)(?P<either>[-/.])(?P<day>\d\d?)(?P=either)(?P<year>(?:19|20)\d\d){_END}",
        rf"{_START}(?<![a-z]-)(?P<month>\d\d?)(?P<short>/)(?P<day>\d\d?){_END}",
        rf"{_START}(?<!\w-)(?P<month>0\d)(?P<short>-)(?P<day>\d\d)(?!-\d){_END}",
        # 15/06, but not 24/7.
        rf"{_START}(?P<day>1[3-9]|[23]\d)(?P<short>/)(?P<month>\d\d){_END}",
        rf"{_START}{_DAY}(?={RANGE}\d\d?(?:st|nd|rd|th)? {_NAME}{_THEN_YEAR})",
        rf"{_NAME}\.? ?(?:the )?{_DAY}{_END}{_THEN_YEAR}",
        # In "15 may be enough" it is a verb.
        rf"(?:\bthe )?{_START}{_DAY}(?: of |[- ])(?!(?-i:may) [a-z]){_NAME}(?:-(?=\d{{4}}))?"
        rf"(?:(?:\.?,? |(?<=-))(?P<year>(?:19|20)\d\d){_END})?",
        rf"{_NAME}\.?,? (?P<year>(?:19|20)\d\d){_END}",
    ]
]
_LAST_DAY = lazy(
    rf"{RANGE}(?P<day>{_SMALL}|(?<=[-~])\d\d?)(?:[日号]|(?:st|nd|rd|th)?(?=[.,;)]|$| [a-z]))", _FLAGS
)

_MORNING, _NOON, _EVENING = "凌晨|清晨|早晨|早上|上午|(?<!最)早", "中午", "晚上|晚间|夜里|夜间|(?<!最)晚"
_PERIOD = rf"(?:(?:(?P<morning>{_MORNING})|(?P<noon>{_NOON})|(?P<late>下午|傍晚)|(?P<night>{_EVENING})) ?)?"
_AM_PM = r"(?P<half>[ap])(?:m\b|\.m\b\.?)"
_TIMES = [
    lazy(_PERIOD + pattern, _FLAGS)
    for pattern in [
        rf"(?:{_START}|(?<=\dT))(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?"
        rf"(?: ?{_AM_PM}|Z?{_END})",
        rf"{_START}(?P<hour>\d\d?)(?:\.(?P<minute>\d\d))?(?: ?{_AM_PM}| o['’]clock)",
        rf"(?P<hour>{_SMALL}) ?(?P<mark>[点时])(?:(?P<part>半|一刻|三刻)|(?P<sharp>钟|整(?![理个体]))"
        rf"| ?(?P<minute>\d\d(?![\d.])|\d(?=分)|[二三四五]?十[一二三四五六七八九]?"
        rf"|[零〇]?[{_NUMERALS}](?=分))分?"
        rf"|(?![\d{_NUMERALS}]))",
    ]
]
_PARTS_OF_HOUR = {"一刻": 15, "半": 30, "三刻": 45}
_RANGE = lazy(RANGE)


def dates(text: str) -> Iterator[Token]:
    """They may overlap. The text has simplified characters and narrow digits."""
    for pattern in _DATES:
        for match in pattern.finditer(text):
            yield from _date(match)


def _date(match: re.Match[str]) -> Iterator[Token]:
    text, parts, end = match.string, match.groupdict(), match.end()
    year, month, day = (_field(parts.get(name)) for name in ("year", "month", "day"))
    if year is not None and year < 100:
        year += 2000 if year < 69 else 1900
    if day and not parts.get("mark") and end == match.end("day") and _is_count(text, end):
        if parts.get("short"):
            return
        # The 3 in 6月3天 and in "in June 3 days" is not a day of the month.
        day, end = None, match.start("day") - text.endswith(" ", 0, match.start("day"))
    if parts.get("either") and month and day and (month > 12 or (parts["either"] == "." and day <= 12)):
        month, day = day, month
    if not _is_date(year, month, day):
        return
    token = _date_token(match.start(), end, year, month, day)
    if parts.get("short") and day and day <= 12 and match[0][0] != "0":
        # 1/2 may be a fraction, so it is looked for as it is written.
        token = token._replace(text=match[0], also=frozenset([token.text]))
    yield token
    if day and (last := _LAST_DAY.match(text, end)) and not _is_count(text, last.end("day")):
        last_day = _field(last["day"]) or 0
        if last_day > day and _is_date(year, month, last_day):
            yield _date_token(last.start("day"), last.end(), year, month, last_day)


def _field(written: str | None) -> int | None:
    """An unreadable one is 0, which no date has."""
    if written is None:
        return None
    return _MONTH_NUMBERS.get(written.lower()) or whole_number(written) or 0


def _is_count(text: str, at: int) -> bool:
    return not text.startswith("日", at) and (counts_something(text, at) or text.startswith("点", at))


def _is_date(year: int | None, month: int | None, day: int | None) -> bool:
    try:
        date(year or _LEAP_YEAR, 1 if month is None else month, 1 if day is None else day)
    except ValueError:
        return False
    return True


def _date_token(start: int, end: int, year: int | None, month: int | None, day: int | None) -> Token:
    parts = [f"{value}{name}" for value, name in zip((year, month, day), "年月日", strict=True) if value]
    within = {"".join(parts[first:last]) for last in range(len(parts) + 1) for first in range(last)}
    if year:
        within.add(str(year))
    return Token(start, end, "".join(parts), Kind.DATE, frozenset(within))


def times(text: str) -> Iterator[Token]:
    """They may overlap. One that doesn't say which half of the day counts as on the 24-hour clock."""
    matches = sorted((each for pattern in _TIMES for each in pattern.finditer(text)), key=re.Match.start)
    previous_end, previous_hour = 0, 0
    for match in matches:
        parts = match.groupdict()
        written, minute = whole_number(match["hour"]), whole_number(parts["minute"] or "0")
        minute = _PARTS_OF_HOUR.get(parts.get("part") or "", minute)
        if written is None or minute is None or written > 24 or minute > 59:
            continue
        hour = _hour_of_day(written, parts)
        # 下午3点到5点 says the half of the day once.
        in_range = previous_end > 0 and _RANGE.fullmatch(text, previous_end, match.start())
        if hour is None and in_range and written < 12 <= previous_hour <= written + 12 and match[0][0] != "0":
            hour = written + 12
        if hour is None and not in_range and not _is_clearly_time(match):
            continue
        seconds = f":{parts['second']}" if int(parts.get("second") or 0) else ""
        exact, loose = f"{(written if hour is None else hour) % 24:02}:{minute:02}", f"{written}:{minute:02}?"
        is_loose = hour is None and written <= 12 and match["hour"][0] != "0" and ":" not in match[0]
        also = frozenset([exact, loose, exact + seconds, loose + seconds])
        yield Token(*match.span(), (loose if is_loose else exact) + seconds, Kind.TIME, also)
        previous_end, previous_hour = match.end(), written if hour is None else hour


def _hour_of_day(hour: int, parts: dict[str, str | None]) -> int | None:
    """On the 24-hour clock, if the half of the day is known."""
    half = (parts.get("half") or "").lower()
    if hour > 12:
        return hour
    if half == "a" or parts["morning"]:
        return hour if hour == 12 and parts["morning"] == "上午" else hour % 12
    if parts["noon"]:
        return hour + 12 if hour < 3 else hour
    if parts["night"] and (hour < 5 or hour == 12):
        return hour % 12
    return hour % 12 + 12 if half or parts["late"] or parts["night"] else None


def _is_clearly_time(match: re.Match[str]) -> bool:
    """一点 is also "a little", 两点建议 is two suggestions, and 为3时 is "when it is 3"."""
    parts = match.groupdict()
    if not parts.get("mark") or parts["minute"] or parts["part"] or parts["sharp"]:
        return True
    if parts["mark"] == "时":
        return len(match["hour"]) == 2 and match["hour"].isdecimal()
    return match["hour"] != "一" and not tag_at(match.string, match.end()).startswith("n")
