"""Tests on paired differences that stay valid however early they stop."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from statistics import NormalDist

# The share of its wealth that each bettor stakes, and that bettor's share of the starting wealth.
# Small stakes find small effects in many cases, and large ones large effects in few.
_BETTORS = {0.02: 0.03, 0.08: 0.05, 0.2: 0.1, 0.4: 0.22, 0.6: 0.27, 0.8: 0.25, 0.95: 0.08}


class Differences:
    """Independent differences from -1 to 1, and what they show of their mean.

    ``alpha`` is the two-sided chance of a false claim over all looks. The share ``early`` of it goes to
    looks along the way, which bet against the claim's opposite (Waudby-Smith and Ramdas): a fair bet
    multiplies wealth by 1/p with a chance of at most p, whenever one stops. The rest goes to the
    ``final`` look, at a size fixed beforehand, whose normal interval is much narrower.

    With ``weights``, the mean is a weighted one. They run up to 1, which is the most that any difference
    could weigh, whether it is among these or is still to come.
    """

    def __init__(
        self,
        values: Iterable[float],
        *,
        final: bool,
        alpha: float = 0.05,
        early: float = 0.6,
        weights: Iterable[float] | None = None,
    ) -> None:
        if weights is None:
            self._counts = Counter({(value, 1.0): n for value, n in Counter(values).items()})
        else:
            self._counts = Counter(zip(values, weights, strict=True))
        self.final, self.count = final, self._counts.total()
        self.total_weight = math.fsum(w * n for (_, w), n in self._counts.items())
        self._weight = self.total_weight or 1.0
        self.mean = math.fsum(d * w * n for (d, w), n in self._counts.items()) / self._weight
        self._needed_wealth = 2 / (alpha * early)
        self._z = NormalDist().inv_cdf(1 - alpha * (1 - early) / 2) if early < 1 else math.inf

    def above(self, value: float) -> bool:
        """Is the mean shown to be above this?"""
        return self.interval[0] > value if self.final else self._wins(1, value)

    def below(self, value: float) -> bool:
        return self.interval[1] < value if self.final else self._wins(-1, value)

    def within(self, margin: float) -> bool:
        return self.above(-margin) and self.below(margin)

    @cached_property
    def interval(self) -> tuple[float, float]:
        if not self.final:
            return self._bound(1), self._bound(-1)
        centre, half = self._normal(self.count)
        return max(-1.0, min(self.mean, centre - half)), min(1.0, max(self.mean, centre + half))

    def needed(self, margin: float) -> int | None:
        """The count at which differences like these would show a direction, or lie within the margin."""
        size = self.count
        while 0 < size < 10**7:
            size = math.ceil(size * 1.05)
            low, high = self.projected(size)
            if low > 0 or high < 0 or -margin < low <= high < margin:
                return size
        return None

    def projected(self, size: float) -> tuple[float, float]:
        """The final interval that so many differences like these would give."""
        centre, half = self._normal(size)
        return centre - half, centre + half

    def _normal(self, size: float) -> tuple[float, float]:
        # Weights are relative to their mean here. ``typical`` is the mean when they are drawn by weight.
        scale = self.count / self._weight
        typical = math.fsum(w**2 * n for (_, w), n in self._counts.items()) * scale / self._weight or 1.0
        squares = math.fsum((d * w) ** 2 * n for (d, w), n in self._counts.items()) * scale / self._weight
        # Differences of -1 and 1 are added, or a few cases that all agree would claim certainty.
        extra = self._z**2 * typical
        total = size + extra
        centre = self.mean * size / total
        variance = (squares * size + extra * typical) / total - centre**2
        return centre, self._z * math.sqrt(max(0.0, variance) / total)

    def _wins(self, side: int, value: float) -> bool:
        """Has betting that the mean lies on this side of the value paid enough?"""
        if side * (self.mean - value) <= 0:
            return False
        if (worst_loss := 1 + side * value) <= 0:
            return True
        wealth = 0.0
        for stake, share in _BETTORS.items():
            gain = sum(
                n * math.log1p(stake * side * (d - value) * w / worst_loss)
                for (d, w), n in self._counts.items()
            )
            wealth += share * math.exp(min(gain, 700))
        return wealth >= self._needed_wealth

    def _bound(self, side: int) -> float:
        refuted, possible = -float(side), self.mean
        for _ in range(20):
            middle = (refuted + possible) / 2
            refuted, possible = (middle, possible) if self._wins(side, middle) else (refuted, middle)
        return refuted
