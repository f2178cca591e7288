"""The test for cases that are asked several times. It also uses the noise between one case's answers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist

from promptboard.experiments.results import Effect
from promptboard.stats.paired import Differences

# The lock rounds its scores.
TOLERANCE = 1e-5


class RepeatedDifferences:
    """A cluster holds, for each case, its earlier score, which is a mean of ``repeat``, and its new ones."""

    def __init__(self, clusters: Iterable[Sequence[tuple[float, Sequence[float]]]], repeat: int) -> None:
        self._sums: list[float] = []
        self._cases, self._variance, swing = 0, 0.0, 0.0
        for cluster in filter(None, clusters):
            gaps = []
            for old, new in cluster:
                count, mean = len(new), sum(new) / len(new)
                gaps.append(gap := mean - old)
                swing = max(swing, max(new) - old, old - min(new))
                # If nothing changed, old and new scores would show one spread (Mantel and Haenszel).
                squares = sum([(each - mean) ** 2 for each in new])
                self._variance += (squares * (1 / repeat + 1 / count) + gap**2) / count
            self._sums.append(sum(gaps))
            self._cases += len(gaps)
        # Differences allows for unseen swings of a whole point, which would hide small ones.
        self._swing = swing if swing > TOLERANCE else 1.0

    def effect(self, alpha: float) -> Effect:
        """A case's mean change, with an interval that is wrong at each end with the chance ``alpha``.

        However often it was asked, a cluster is one piece of evidence.
        """
        if not self._cases:
            return Effect(0.0, -1.0, 1.0, 0)
        unit = self._swing * self._cases / len(self._sums)
        test = Differences([each / unit for each in self._sums], final=True, alpha=2 * alpha, early=1e-9)
        mean, low, high = (each * self._swing for each in (test.mean, *test.interval))
        return Effect(mean, low, high, test.count)

    def fell(self, alpha: float) -> bool:
        """Is the drop beyond the noise between answers, and shared by enough clusters?

        The first test has the power. The second treats cases that broke as noise, so it gets twice the
        chance; it holds when repeats aren't independent, as with a provider that caches its replies.
        """
        beyond = sum(self._sums) < NormalDist().inv_cdf(alpha) * math.sqrt(self._variance)
        return beyond and self.effect(2 * alpha).high < 0
