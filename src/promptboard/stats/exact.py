"""Exact one-sided tests on counts."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count
from math import exp, fsum, lgamma, log


def binomial_tail(hits: int, tries: int, chance: float) -> float:
    """The chance of at least so many hits."""
    if hits <= 0 or chance >= 1:
        return 1.0
    if chance <= 0:
        return 0.0
    return fsum(
        exp(_log_choose(tries, each) + each * log(chance) + (tries - each) * log(1 - chance))
        for each in range(hits, tries + 1)
    )


def fisher_tail(hits: int, tries: int, other_hits: int, other_tries: int) -> float:
    """Fisher's test: the chance that the first group gets at least so many of the hits, if both are alike."""
    total = hits + other_hits
    ways = _log_choose(tries + other_tries, total)
    return fsum(
        exp(_log_choose(tries, each) + _log_choose(other_tries, total - each) - ways)
        for each in range(hits, min(tries, total) + 1)
    )


def tests_that_count(smallest: Iterable[float], alpha: float) -> int:
    """Tarone's divisor of ``alpha``, from the smallest p-value that each test could give.

    It is Bonferroni's, without the tests that have too little data to reach the level.
    """
    values = list(smallest)
    return next(size for size in count(1) if sum(each <= alpha / size for each in values) <= size)


def _log_choose(size: int, chosen: int) -> float:
    return lgamma(size + 1) - lgamma(chosen + 1) - lgamma(size - chosen + 1)
