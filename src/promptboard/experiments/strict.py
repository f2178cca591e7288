"""Keep replies that can't be used from showing that two prompts are alike.

Two refusals get the same score whatever the prompts say, and an error that one side alone meets is left out
of the scores. So every claim about a difference must also hold in a strict reading of the same trials.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from promptboard.stats.paired import Differences

# One side's scores for a case, one for each repeat, where more is better. None is a reply that can't be used.
Repeats = Sequence[float | None]


class Weighted(NamedTuple):
    """A cluster's difference, and the number of cases behind it as a share of the largest cluster."""

    gap: float
    weight: float


def differences_of(gaps: Collection[Weighted], *, final: bool, **test: float) -> Differences:
    return Differences(
        (each.gap for each in gaps), weights=(each.weight for each in gaps), final=final, **test
    )


def strict_gap(cases: Iterable[tuple[Repeats, Repeats]], largest: int) -> Weighted | None:
    """The second side less the first over one cluster, or None if neither has a usable reply.

    A reply that can't be used scores 0. A case weighs as much as the share of usable replies on its better
    side, so what both sides lack doesn't pull the gap toward 0.
    """
    gap, usable = 0.0, []
    for before, after in cases:
        gap += fmean([score or 0 for score in after]) - fmean([score or 0 for score in before])
        if share := max(fmean([score is not None for score in side]) for side in (before, after)):
            usable.append(share)
    return Weighted(max(-1.0, min(1.0, gap / sum(usable))), len(usable) / largest) if usable else None


class CheckedDifferences(Differences):
    """The mean is that of ``gaps``. Claims and the interval hold for the ``strict`` differences too.

    ``missing`` is the share of the cases that ``gaps`` leaves out.
    """

    def __init__(
        self,
        gaps: Sequence[Weighted],
        strict: Sequence[Weighted],
        missing: float,
        *,
        final: bool,
        **test: float,
    ) -> None:
        super().__init__((gap for gap, _ in gaps), weights=(w for _, w in gaps), final=final, **test)
        self.strict = differences_of(strict, final=final, **test)
        self.missing = missing
        self._given = gaps, strict, test

    def among(self, metrics: int) -> CheckedDifferences:
        """For a claim that any one of so many metrics could make. One that needs them all shares nothing."""
        if metrics == 1:
            return self
        gaps, strict, test = self._given
        shared = test | {"alpha": test.get("alpha", 0.05) / metrics}
        return CheckedDifferences(gaps, strict, self.missing, final=self.final, **shared)

    def above(self, value: float) -> bool:
        return super().above(value) and self.strict.above(value)

    def below(self, value: float) -> bool:
        return super().below(value) and self.strict.below(value)

    @property
    def interval(self) -> tuple[float, float]:
        return _covering(super().interval, self.strict.interval)

    def projected(self, size: float) -> tuple[float, float]:
        return _covering(
            super().projected(size), self.strict.projected(size * self.strict.count / self.count)
        )


def _covering(one: tuple[float, float], other: tuple[float, float]) -> tuple[float, float]:
    return min(one[0], other[0]), max(one[1], other[1])
