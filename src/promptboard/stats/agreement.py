"""How well scores agree with labels. Throughout, a higher score and a higher label are better."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from promptboard.stats.intervals import Figure

Numbers = NDArray[np.float64]
Indices = NDArray[np.intp]
# Each takes the scores and the labels as indices among their sorted distinct values, and the rows' weights.
Statistic = Callable[[Indices, Indices, Numbers], float]

FOLDS = 5
_DRAWS = 1000


def figure(statistic: Statistic, scores: NDArray[Any], labels: Numbers, clusters: Indices) -> Figure:
    """The interval is from a Bayesian bootstrap of the clusters.

    Alone, that would claim certainty for ten rows that all agree. So it is widened to hold a second one,
    with half a cluster added at each pairing of the best and worst score and label, as in Jeffreys' prior.
    """
    # All verdicts may be equal, and the other verdict must still have its own index.
    x = np.unique(scores, return_inverse=True)[1] if scores.dtype != bool else scores.astype(np.intp)
    y = np.unique(labels, return_inverse=True)[1]
    value = statistic(x, y, np.ones(len(x)))
    top, count = max(x.max(), 1), clusters.max() + 1
    x, y = np.append(x, [0, 0, top, top]), np.append(y, [0, y.max(), 0, y.max()])
    random, draws = np.random.default_rng(0), []
    for _ in range(_DRAWS):
        weights = random.exponential(size=count)[clusters]
        added = random.gamma(0.5, size=4) * len(clusters) / count
        draws.append([statistic(x, y, np.append(weights, added * share)) for share in (0, 1)])
    lows, highs = np.quantile(draws, [0.025, 0.975], axis=0)
    return Figure(*(round(float(each), 6) for each in (value, min(value, *lows), max(value, *highs))))


def good_passed(passed: Indices, good: Indices, weights: Numbers) -> float:
    return _mean(passed, weights * good)


def bad_caught(passed: Indices, good: Indices, weights: Numbers) -> float:
    return good_passed(1 - passed, 1 - good, weights)


def balanced_accuracy(passed: Indices, good: Indices, weights: Numbers) -> float:
    return (good_passed(passed, good, weights) + bad_caught(passed, good, weights)) / 2


def kappa(passed: Indices, good: Indices, weights: Numbers) -> float:
    agreed, a, b = (_mean(each, weights) for each in (passed == good, passed, good))
    chance = a * b + (1 - a) * (1 - b)
    return (agreed - chance) / (1 - chance)


def auc(scores: Indices, good: Indices, weights: Numbers) -> float:
    """The chance that a good row outscores a bad one. A tie counts as half."""
    return _mean(_ranks(scores, weights * (1 - good)), weights * good)


def spearman(scores: Indices, labels: Indices, weights: Numbers) -> float:
    """0 if the scores are all equal."""
    a, b = _ranks(scores, weights) - 0.5, _ranks(labels, weights) - 0.5
    spread = np.sqrt((weights * a * a).sum() * (weights * b * b).sum())
    return float((weights * a * b).sum() / spread) if spread > 1e-9 else 0.0


def _mean(values: NDArray[Any], weights: Numbers) -> float:
    return float((values * weights).sum() / weights.sum())


def _ranks(indices: Indices, weights: Numbers) -> Numbers:
    """The share of the weight that lies below each row, with half of what ties with it."""
    each = np.bincount(indices, weights)
    return np.asarray(((each.cumsum() - each / 2) / each.sum())[indices], float)


def percentiles(values: Numbers) -> Numbers:
    return _ranks(np.unique(values, return_inverse=True)[1], np.ones(len(values)))


def best_threshold(scores: Numbers, good: Numbers) -> float | None:
    """The threshold with the best balanced accuracy, midway between two scores, if there is one."""
    values, indices = np.unique(scores, return_inverse=True)
    if len(values) < 2 or good.min() == good.max():
        return None
    bad_below, good_below = (np.bincount(indices, each).cumsum() / each.sum() for each in (1 - good, good))
    at = int(np.argmax((bad_below - good_below)[:-1].round(12)))
    low, high = float(values[at]), float(values[at + 1])
    rounded = (round((low + high) / 2, digits) for digits in range(2, 17))
    return next((each for each in rounded if low < each < high), high)


def held_out_verdicts(
    scores: Numbers, good: Numbers, clusters: Indices, fallback: float
) -> NDArray[np.bool_]:
    """Whether each row passes a threshold that was chosen without its cluster."""
    folds = (np.random.default_rng(0).permutation(clusters.max() + 1) % FOLDS)[clusters]
    passed = np.zeros(len(scores), bool)
    for fold in np.unique(folds):
        held_out = folds == fold
        cut = best_threshold(scores[~held_out], good[~held_out])
        passed[held_out] = scores[held_out] >= (fallback if cut is None else cut)
    return passed


def numbered(names: Sequence[str]) -> Indices:
    """A number for each cluster, whatever the order of the rows."""
    numbers = {name: number for number, name in enumerate(sorted(set(names)))}
    return np.array([numbers[name] for name in names], np.intp)
