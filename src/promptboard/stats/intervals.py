"""Intervals for a mean score."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

Z_95 = 1.959963984540054


@dataclass(frozen=True, slots=True)
class Figure:
    """An estimate with its 95% interval."""

    value: float
    low: float
    high: float


def mean_interval(clusters: Sequence[Sequence[float]]) -> tuple[float, float]:
    """A 95% interval for the mean of scores from 0 to 1, where only the clusters are independent.

    It is the clustered interval after adding about two clusters at 0 and two at 1, as Agresti and Coull
    do for a proportion. Without them, twenty cases that all pass would claim certainty.
    """
    count = sum(map(len, clusters))
    if not count:
        return 0.0, 1.0
    size, extra = count / len(clusters), Z_95**2 / 2
    mean = math.fsum(map(math.fsum, clusters)) / count
    total = len(clusters) + 2 * extra
    centre = (mean * len(clusters) + extra) / total
    squares = math.fsum(((math.fsum(each) - centre * len(each)) / size) ** 2 for each in clusters)
    half = Z_95 * math.sqrt(squares + extra * (centre**2 + (1 - centre) ** 2)) / total
    return max(0.0, min(mean, centre - half)), min(1.0, max(mean, centre + half))
