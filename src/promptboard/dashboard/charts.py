"""Figures over time, as coordinates for the macro ``chart``."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from promptboard.core.i18n import marked, tr, translating
from promptboard.dashboard.pages import as_datetime
from promptboard.reports import text
from promptboard.store.figures import Totals, sum_of

HOUR, DAY = 3600, 86_400


class ChartPeriod(NamedTuple):
    label: str
    step_seconds: int
    steps: int


PERIODS = {
    "24h": ChartPeriod(marked("24 hours"), HOUR, 24),
    "7d": ChartPeriod(marked("7 days"), 6 * HOUR, 28),
    "30d": ChartPeriod(marked("30 days"), DAY, 30),
    "90d": ChartPeriod(marked("90 days"), 3 * DAY, 30),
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
    format_value: Callable[[float], str],
    *,
    top: float | None = None,
    min_top: float = 0,
    bars: bool = False,
) -> Chart:
    top = top or _round_up(max([min_top, *(each or 0 for values in series.values() for each in values)]))
    titles = [
        label
        + "".join(f"\n{n}: {format_value(v)}" for n, v in zip(series, values, strict=True) if v is not None)
        for label, *values in zip(labels, *series.values(), strict=True)
    ]
    heights = {name: [each and each / top for each in values] for name, values in series.items()}
    return Chart(
        title, headline, heights, [format_value(top * n / 2) for n in range(3)], list(labels), titles, bars
    )


@translating()
def usage_charts(steps: Sequence[tuple[float, float]], totals: Sequence[Totals]) -> list[Chart]:
    style = tr("%b %d") if steps[0][1] - steps[0][0] >= DAY else tr("%b %d %H:%M")
    labels = [text.dated(as_datetime(start), style) for start, _ in steps]

    def column(field: str) -> list[float]:
        return [getattr(total, field) for total in totals]

    def ratios(
        title: str,
        headline: str,
        fields: Mapping[str, str],
        per: str,
        format_value: Callable[[float], str],
        min_top: float,
    ) -> Chart:
        """``headline`` is a message whose parameters are the ``fields``, which map to their labels."""
        whole = sum(column(per))
        means = {field: format_value(sum(column(field)) / whole) for field in fields if whole}
        series = {
            label: [
                part / total if total else None
                for part, total in zip(column(field), column(per), strict=True)
            ]
            for field, label in fields.items()
        }
        headline = tr(headline, **means) if means else tr("unknown")
        return chart(title, headline, series, labels, format_value, min_top=min_top)

    calls, priced = sum(column("calls")), sum(column("priced"))
    spent = text.money(known_cost := sum_of(totals).known_cost)
    if known_cost and priced < calls:
        spent = tr("{cost}, {count:,} unpriced", cost=spent, count=calls - priced)
    costs = {tr("cost"): [total.known_cost if total.calls else None for total in totals]}
    calls_by_step = {tr("calls"): column("calls")}
    problems = {"errors": tr("failed"), "degraded": tr("degraded")}
    latency = {"seconds": tr("mean")}
    tokens = {"input_tokens": tr("in"), "output_tokens": tr("out")}
    cache = {"cached_tokens": tr("cached")}
    return [
        chart(tr("Calls"), f"{calls:,}", calls_by_step, labels, _count, min_top=2, bars=True),
        ratios(
            tr("Problems"), marked("{errors} failed, {degraded} degraded"), problems, "calls", _share, 0.02
        ),
        ratios(tr("Latency"), marked("{seconds} mean"), latency, "calls", text.duration, 0.002),
        ratios(
            tr("Tokens a call"), marked("{input_tokens} in, {output_tokens} out"), tokens, "calls", _count, 2
        ),
        chart(tr("Cost"), spent, costs, labels, text.money, min_top=0.0002, bars=True),
        ratios(tr("Cache hits"), marked("{cached_tokens} of input tokens"), cache, "input_tokens", _share, 1),
    ]


def _round_up(value: float) -> float:
    """To a number whose half is round too."""
    unit = 10.0 ** math.floor(math.log10(value))
    return next(each * unit for each in (1, 2, 4, 6, 8, 10) if each * unit >= value * 0.999999)


def _count(value: float) -> str:
    return f"{value:,.0f}"


def _share(value: float) -> str:
    return f"{value:.1%}".replace(".0%", "%")
