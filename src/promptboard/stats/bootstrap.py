"""The margin of any statistic, from resampling its independent clusters."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Sequence
from statistics import NormalDist, pstdev
from typing import TypeVar

T = TypeVar("T")
RESAMPLES = 200
# A resample of more clusters draws only so many, and its spread is scaled to the full size.
MAX_DRAWN = 1000


def bootstrap_margin(
    clusters: Sequence[T],
    statistic: Callable[[list[T]], float | None],
    *,
    scale: float = 1,
    alpha: float = 0.05,
) -> float:
    """Half a two-sided interval. ``scale`` is the statistic's range, and the margin if nothing is known.

    It is never less than what cases that didn't turn up could change, or a few that agree would claim
    certainty.
    """
    draw, size = random.Random(0), min(len(clusters), MAX_DRAWN)
    found = (statistic(draw.choices(clusters, k=size)) for _ in range(RESAMPLES if size > 1 else 0))
    if len(values := [each for each in found if each is not None]) < RESAMPLES / 2:
        return scale
    z = NormalDist().inv_cdf(1 - alpha / 2)
    unseen = scale * z**2 / (len(clusters) + z**2)
    return math.hypot(z * pstdev(values) * math.sqrt(size / len(clusters)), unseen)
