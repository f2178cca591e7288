"""A sign test that may stop at any time, for pairs that are expected to point one way nearly always."""

from __future__ import annotations

import itertools

# Each bettor's stake, and its share of the starting wealth. The cautious one survives a few losses.
_BETTORS = {0.95: 0.75, 0.6: 0.25}


def wins_needed(wins: int, losses: int, alpha: float) -> int:
    """How many more wins in a row would show that a win is likelier than a loss.

    If it is not, this ever reaches 0 with a chance of at most ``alpha``, however the pairs are chosen.
    """

    def wealth(won: int) -> float:
        return sum(share * (1 + stake) ** won * (1 - stake) ** losses for stake, share in _BETTORS.items())

    return next(more for more in itertools.count() if wealth(wins + more) >= 1 / alpha)
