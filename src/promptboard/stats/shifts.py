"""Has a rate or a level risen? Evidence is in standard errors, and is negative for a fall."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from statistics import median
from typing import NamedTuple

from promptboard.stats.intervals import Z_95

# A block this far above the blocks before it was an incident, and stays out of the baseline.
INCIDENT_Z = 2.0


class Proportion(NamedTuple):
    hits: int
    total: int

    @property
    def rate(self) -> float:
        return self.hits / self.total if self.total else 0.0

    def above(self, rate: float) -> float:
        return math.copysign(math.sqrt(self._deviance(rate)), self.rate - rate)

    def beyond(self, other: Proportion) -> float:
        pooled = self._pooled_rate(other)
        deviance = self._deviance(pooled) + other._deviance(pooled)
        return math.copysign(math.sqrt(deviance), self.rate - other.rate)

    def margin_against(self, other: Proportion) -> float:
        """The difference of the two rates that chance stays within 95% of the time."""
        pooled = self._pooled_rate(other)
        return Z_95 * math.sqrt(pooled * (1 - pooled) * (1 / self.total + 1 / other.total))

    def _pooled_rate(self, other: Proportion) -> float:
        return Proportion(self.hits + other.hits, self.total + other.total).rate

    def _deviance(self, rate: float) -> float:
        """Unlike a normal approximation, the likelihood ratio holds for a handful of hits."""
        sides = ((self.hits, rate), (self.total - self.hits, 1 - rate))
        logs = (
            count * math.log(count / (self.total * max(chance, 1e-12))) for count, chance in sides if count
        )
        return max(2 * sum(logs), 0.0)


class Level(NamedTuple):
    mean: float
    variance: float
    total: int

    def beyond(self, other: Level) -> float:
        error = math.sqrt(self.variance / self.total + other.variance / other.total)
        return (self.mean - other.mean) / max(error, 1e-9)


def proportion_of(outcomes: Sequence[bool]) -> Proportion:
    return Proportion(sum(outcomes), len(outcomes))


def level_of(values: Sequence[float]) -> Level:
    mean = sum(values) / len(values)
    return Level(mean, max(math.hypot(*values) ** 2 / len(values) - mean**2, 0.0), len(values))


def baseline_proportion(blocks: Iterable[Proportion]) -> Proportion:
    """Pool the blocks, oldest first, without those that rose above the ones before them.

    An incident never joins the baseline, however much of the history it fills.
    """
    baseline = Proportion(0, 0)
    for block in blocks:
        if not baseline.total or block.rate < 2 * baseline.rate or block.beyond(baseline) < INCIDENT_Z:
            baseline = Proportion(baseline.hits + block.hits, baseline.total + block.total)
    return baseline


def baseline_level(blocks: Iterable[Level], rise: float) -> Level | None:
    """The same for levels: the median of the blocks that weren't ``rise`` above the ones before them."""
    included: list[Level] = []
    baseline = None
    for block in blocks:
        if baseline is None or block.mean - baseline.mean < rise or block.beyond(baseline) < INCIDENT_Z:
            included.append(block)
            means, variances, totals = zip(*included, strict=True)
            baseline = Level(median(means), median(variances), sum(totals))
    return baseline
