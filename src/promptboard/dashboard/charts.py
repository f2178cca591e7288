"""Figures over time, as coordinates for the macro ``chart``."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from promptboard.dashboard.pages import moment
from promptboard.reports import text
from promptboard.store.figures import Totals

HOUR, DAY = 3600, 86_400
# Each period's words, the seconds of one step, and the number of steps.
PERIODS = {
    "24h": ("24 hours", HOUR, 24),
    "7d": ("7 days", 6 * HOUR, 28),
    "30d": ("30 days", DAY, 30),
    "90d": ("90 days", 3 * DAY, 30),
}


@dataclass(frozen=True)
class Chart:
    """Heights run from 0 to 1, and None is a gap. ``ticks`` label the heights 0, a half and 1.

    ``labels`` and ``titles`` have an item for each step: its place in time, and its figures.
    """

    title: str
    headline: str
    series: dict[str, list[float | None]]
    ticks: list[str]
    labels: list[str]
    titles: list[str]
    bars: bool


def steps_of(period: str, now: float) -> list[tuple[float, float]]:
    """They begin on round times, and the last holds ``now``."""
    _, size, count = PERIODS[period]
    first = (now // size - count + 1) * size
    return [(first + index * size, first + (index + 1) * size) for index in range(count)]


def chart(
    title: str,
    headline: str,
    series: Mapping[str, Sequence[float | None]],
    labels: Sequence[str],
    spell: Callable[[float], str],
    *,
    top: float | None = None,
    least: float = 0,
    bars: bool = False,
) -> Chart:
    top = top or _round_up(max([least, *(each or 0 for values in series.values() for each in values)]))
    titles = [
        label + "".join(f"\n{n}: {spell(v)}" for n, v in zip(series, values, strict=True) if v is not None)
        for label, *values in zip(labels, *series.values(), strict=True)
    ]
    heights = {name: [each and each / top for each in values] for name, values in series.items()}
    return Chart(title, headline, heights, [spell(top * n / 2) for n in range(3)], list(labels), titles, bars)


def usage_charts(steps: Sequence[tuple[float, float]], totals: Sequence[Totals]) -> list[Chart]:
    style = "%b %d" if steps[0][1] - steps[0][0] >= DAY else "%b %d %H:%M"
    labels = [moment(start).strftime(style) for start, _ in steps]

    def each(field: str) -> list[float]:
        return [getattr(total, field) for total in totals]

    def ratios(
        title: str, fields: Mapping[str, str], per: str, spell: Callable[[float], str], least: float
    ) -> Chart:
        whole = sum(each(per))
        means = [f"{spell(sum(each(field)) / whole)} {name}" for name, field in fields.items() if whole]
        series = {
            name: [
                above / below if below else None for above, below in zip(each(field), each(per), strict=True)
            ]
            for name, field in fields.items()
        }
        return chart(title, ", ".join(means) or "unknown", series, labels, spell, least=least)

    calls, priced = sum(each("calls")), sum(each("priced"))
    spent = text.money(sum(each("cost")) if priced else None)
    unpriced = f", {calls - priced:,} unpriced" if 0 < priced < calls else ""
    costs = {"cost": [total.cost if total.priced else None for total in totals]}
    return [
        chart("Calls", f"{calls:,}", {"calls": each("calls")}, labels, _count, least=2, bars=True),
        ratios("Trouble", {"failed": "errors", "degraded": "degraded"}, "calls", _share, 0.02),
        ratios("Latency", {"mean": "seconds"}, "calls", text.duration, 0.002),
        ratios("Tokens a call", {"in": "input_tokens", "out": "output_tokens"}, "calls", _count, 2),
        chart("Cost", spent + unpriced, costs, labels, text.money, least=0.0002, bars=True),
        ratios("Cache hits", {"of input tokens": "cached_tokens"}, "input_tokens", _share, 1),
    ]


def _round_up(value: float) -> float:
    """To a number whose half is round too."""
    unit = 10.0 ** math.floor(math.log10(value))
    return next(each * unit for each in (1, 2, 4, 6, 8, 10) if each * unit >= value * 0.999999)


def _count(value: float) -> str:
    return f"{value:,.0f}"


def _share(value: float) -> str:
    return f"{value:.1%}".replace(".0%", "%")
