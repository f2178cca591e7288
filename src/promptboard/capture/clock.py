"""Dates and times in a prompt: has one moved with the clock, or did someone edit it?"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from functools import cached_property

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905
_CHINESE_WEEKDAYS = {name: min(n, 6) for n, name in enumerate("一二三四五六日天")}
_MONTH = "(?:" + "|".join(f"{each[:3]}(?:{each[3:]})?" for each in _MONTHS) + ")"
_WEEKDAY = "(?:" + "|".join(f"{each[:3]}(?:{each[3:]})?" for each in _WEEKDAYS) + ")"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_KINDS = {
    "epoch": r"[12]\d{9}(?:\d{3}|\.\d+)?",
    "date": r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|20\d{6}"
    r"|(?:\d{4} ?年 ?)?\d\d? ?月 ?\d\d? ?[日号]"
    rf"|{_MONTH}\.? +{_DAY}(?:,? \d{{4}})?|{_DAY}[ -]{_MONTH}(?:,?[ -]\d{{4}})?",
    "time": r"\d\d?[:时点]\d\d?(?:[:分]\d\d?(?:\.\d+)?)?[分秒]?(?: ?[AaPp][Mm])?(?:[+-]\d\d:?\d\d|Z)?",
    "month": rf"20\d\d ?(?:[-/]\d\d|年 ?\d\d? ?月)|{_MONTH}",
    "weekday": rf"{_WEEKDAY}|(?:星期|周|礼拜)[{''.join(_CHINESE_WEEKDAYS)}]",
    "year": r"20\d\d",
}
# The first test makes the search several times quicker. A "T" joins a date and a time.
CLOCK = re.compile(
    r"(?=[\dADFJMNOSTW星周礼])(?:(?<![0-9A-SU-Za-z])|(?=[星周礼]))(?:"
    + "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items())
    + r")(?:(?![0-9a-z])|(?<![0-9A-Za-z]))"
)
# What differs between two readings in one format, and what stands for it. An offset depends on the machine.
_VARYING = [
    (re.compile(pattern), stand_in)
    for pattern, stand_in in [
        (r"(:\d\d)\.\d+|(\d{10})\.\d+", r"\1\2"),
        (r"(:.*)(?:[+-]\d\d:?\d\d|Z)$", r"\1Z"),
        (r"(?<!\d)\d\d?(?!\d)(?:st|nd|rd|th)?", "0"),
        (r"\d", "0"),
        (rf"{_MONTH}|{_WEEKDAY}|[AaPp][Mm]|(?<=[期周拜]).", "x"),
        (r" +", " "),
    ]
]
# Between a reading of the clock and the request, which may be as long as an application takes to load.
_DELAY = timedelta(minutes=10)
_ZONES = [timezone(timedelta(minutes=30 * n)) for n in range(-24, 29)]


def local_now() -> datetime:
    return datetime.now().astimezone()


@dataclass(frozen=True)
class TimeShift:
    """From the moment of a recording to that of its replay, each with its machine's time zone."""

    then: datetime
    now: datetime

    def explains(self, old: re.Match[str], new: re.Match[str]) -> bool:
        """Whether two matches of ``CLOCK`` are one reading of the clock at the two moments, in one format."""
        if old.lastgroup != new.lastgroup or format_of(old) != format_of(new):
            return False
        if old.lastgroup != "date":
            return any(_shows(old, then) and _shows(new, now) for then, now in self._in_each_zone)
        return any(self._explains_date(old[0], new[0], day_first) for day_first in (False, True))

    def _explains_date(self, old: str, new: str, day_first: bool) -> bool:
        if any(
            then.date() in _dates(old, then.date(), day_first)
            and now.date() in _dates(new, now.date(), day_first)
            for then, now in self._in_each_zone
        ):
            return True
        # Such as tomorrow, or thirty days ago.
        return any(
            after - before == now.date() - then.date() != timedelta()
            for then, now in self._in_each_zone[:2]
            for before in _dates(old, then.date(), day_first)
            for after in _dates(new, now.date(), day_first)
        )

    @cached_property
    def _in_each_zone(self) -> list[tuple[datetime, datetime]]:
        zoned = [(self.then.astimezone(zone), self.now.astimezone(zone)) for zone in (UTC, *_ZONES)]
        return [(self.then, self.now), *zoned]


def format_of(match: re.Match[str]) -> str:
    """A match of ``CLOCK`` without its values: "0000-0-0" for 2026-03-04."""
    text = match[0]
    for pattern, stand_in in _VARYING:
        text = pattern.sub(stand_in, text)
    return text


def with_now_as(text: str, hole: str, now: datetime) -> str:
    """Today's date, and the time of day beside it or to the second, are replaced."""
    has_date = False

    def replace(match: re.Match[str]) -> str:
        nonlocal has_date
        is_exact = match.lastgroup in ("date", "epoch") or (
            match.lastgroup == "time" and (has_date or match[0].count(":") > 1)
        )
        has_date = is_exact and shows(match, now)
        return hole if has_date else match[0]

    return CLOCK.sub(replace, text)


def shows(match: re.Match[str], moment: datetime) -> bool:
    """Whether a match of ``CLOCK`` is this moment, in its own time zone or in UTC."""
    return _shows(match, moment) or _shows(match, moment.astimezone(UTC))


def _shows(match: re.Match[str], moment: datetime) -> bool:
    text, numbers = match[0], _numbers(match[0])
    match match.lastgroup:
        case "epoch":
            return abs(int(text[:10]) - moment.timestamp()) <= _DELAY.total_seconds()
        case "date":
            return any(moment.date() in _dates(text, moment.date(), first) for first in (False, True))
        case "time":
            # A clock of twelve hours may have no AM or PM.
            minutes = ((numbers[0] - moment.hour) * 60 + numbers[1] - moment.minute) % 720
            return timedelta(minutes=min(minutes, 720 - minutes)) <= _DELAY
        case "month":
            return numbers == [moment.year, moment.month] or text[:3] == _MONTHS[moment.month - 1][:3]
        case "weekday":
            day = moment.weekday()
            return _CHINESE_WEEKDAYS.get(text[-1]) == day or text[:3] == _WEEKDAYS[day][:3]
    return numbers == [moment.year]


def _numbers(text: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", text)))


def _dates(text: str, near: date, day_first: bool) -> Iterator[date]:
    """Each date that the text can mean. ``day_first`` reads 03/04/2026 as 3 April."""
    numbers = _numbers(re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", text))
    if named := [n for n, month in enumerate(_MONTHS, 1) if month[:3] in text]:
        numbers = [*numbers[1:], named[0], numbers[0]]
    if len(numbers) == 2:
        readings = [(near.year + step, *numbers) for step in (-1, 0, 1)]
    elif numbers[0] > 99:
        readings = [tuple(numbers)]
    else:
        month, day = numbers[1::-1] if day_first else numbers[:2]
        readings = [(2000 + numbers[2] % 2000, month, day)]
    for reading in readings:
        with suppress(ValueError):
            yield date(*reading)
