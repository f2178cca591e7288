"""Intervals for a mean score."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

Z_95 = 1.959963984540054


@dataclass(frozen=True, slots=True)
class Figure:
    """An estimate with its 95% interval."""

    value: float
    low: float
    high: float


class Clusters:
    """Scores by their cluster. Most clusters have one score, and those with the same one share it."""

    def __init__(self) -> None:
        self._scores: dict[str, Sequence[float]] = {}

    def add(self, cluster: str, score: float) -> None:
        if (known := self._scores.get(cluster)) is None:
            self._scores[cluster] = _alone(score)
        elif isinstance(known, list):
            known.append(score)
        else:
            self._scores[cluster] = [*known, score]

    def scores(self) -> list[float]:
        return [score for each in self._scores.values() for score in each]

    def interval(self) -> tuple[float, float]:
        return mean_interval(list(self._scores.values()))


@lru_cache(maxsize=64)
def _alone(score: float) -> tuple[float]:
    return (score,)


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
