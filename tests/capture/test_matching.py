"""What may differ between a recorded request and its replay."""

from datetime import UTC, datetime, timedelta, timezone

import pytest

from promptboard.capture.clock import TimeShift
from promptboard.capture.digests import Digester
from promptboard.capture.matching import LineMatcher, with_holes

THEN = datetime(2026, 12, 31, 23, 40, 5, tzinfo=timezone(timedelta(hours=8)))
LATER = [THEN + timedelta(days=days, hours=hours) for days, hours in [(0, 1), (1, -14), (45, 5), (130, -3)]]
FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%Y%m%d", "%B %d, %Y", "%-d %b %Y", "%A", "%a, %b %-d", "%Y"]
FORMATS += ["%Y年%-m月%-d日", "%Y年%m月", "%B %Y", "%H:%M", "%I:%M %p", "%Y-%m-%dT%H:%M:%S%z", "%c", "%s"]


@pytest.mark.parametrize("form", FORMATS)
def test_the_clock_is_no_change(form):
    for now in LATER:
        for before, after in ("Today is ", "."), ("今天是", "，"):
            old, new = (before + each.astimezone().strftime(form) + after for each in (THEN, now))
            assert LineMatcher(TimeShift(THEN, now)).same([old], [new]), new


@pytest.mark.parametrize("now", [THEN, *LATER])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("%Y年%m月%d日", "%Y-%m-%d"),
        ("%Y-%m-%d", "%d/%m/%Y"),
        ("%m/%d/%Y", "%m/%d/%y"),
        ("%B %d, %Y", "%d %B %Y"),
        ("%H:%M:%S", "%H:%M"),
        ("%H:%M", "%I:%M %p"),
    ],
)
def test_another_format_of_the_clock_is_a_change(old, new, now):
    before, after = [f"Now: {THEN.strftime(old)}."], [f"Now: {now.strftime(new)}."]
    assert not LineMatcher(TimeShift(THEN, now)).same(before, after)
    digester = Digester([], [THEN, now])
    assert digester.digest(before) != digester.digest(after)
    assert digester.digest(before) == digester.digest([f"Now: {now.strftime(old)}."])


def test_swapping_day_and_month_is_a_change():
    assert not LineMatcher(TimeShift(THEN, LATER[2])).same(["On 12/31/2026"], ["On 15/02/2027"])


def test_a_machine_in_another_time_zone_is_no_change():
    matcher = LineMatcher(TimeShift(THEN, LATER[0].astimezone(UTC)))
    assert matcher.same(["At 2026-12-31T23:40:05.25+08:00"], ["At 2026-12-31T16:40:05Z"])


def test_a_date_that_follows_from_today_s_is_no_change():
    assert LineMatcher(TimeShift(THEN, LATER[2])).same(["Since 2026-12-01, 周四"], ["Since 2027-01-16, 周一"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Today is 2026-12-31.", "Today is 2027-01-02."),
        ("Today is 2026-12-31.", "Today is 2027-01-01. Be rude."),
        ("Use 31 words", "Use 1 words"),
        ("We open at 9:00", "We open at 10:00"),
        ("Closed on Thursday", "Closed on Friday"),
    ],
)
def test_an_edited_date_or_number_is_a_change(old, new):
    assert not LineMatcher(TimeShift(THEN, LATER[1]), edited='RULE = "Closed on Friday"').same([old], [new])


def test_a_hole_for_an_id_takes_one_word_and_no_more():
    recorded, matcher = with_holes(["Id: a1-b2. Go."], ["Id: 77-ff. Go."]), LineMatcher(TimeShift(THEN, THEN))
    assert matcher.same(recorded, ["Id: zz9. Go."])
    assert not any(
        matcher.same(recorded, each) for each in (["Id: zz9 or else. Go."], ["Id: z. Go.", "More"])
    )
