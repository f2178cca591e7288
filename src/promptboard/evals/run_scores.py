"""The scores of a whole run that are not a mean from 0 to 1: latency, cost, and a user's own."""

from __future__ import annotations

import math
import numbers
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, stdev
from typing import Any

from promptboard.core.i18n import error_with_type, tr
from promptboard.evals.results import Score, Trial, latencies_of, percentile
from promptboard.stats.bootstrap import bootstrap_margin
from promptboard.stats.intervals import Z_95


def slow_latency(trials: Iterable[Trial]) -> float | None:
    return percentile(times, 95) if (times := latencies_of(trials)) else None


def latency_score(trials: Sequence[Trial]) -> Score:
    """The interval is that of a rank. A trial with no answer could have taken any time."""
    times, missing = latencies_of(trials), sum(not e.is_answered or e.latency is None for e in trials)
    if not times:
        return Score(None, 0, 0, 0, missing, 0, math.inf, True)
    rank, spread = len(times) * 0.95, Z_95 * math.sqrt(len(times) * 0.95 * 0.05)
    low, high = times[max(0, math.floor(rank - spread))], times[min(len(times) - 1, math.ceil(rank + spread))]
    least, most = percentile([0.0] * missing + times, 95), percentile(times + [math.inf] * missing, 95)
    return Score(percentile(times, 95), low, high, _cases(trials), missing, least, most, True)


def mean_cost(trials: Iterable[Trial]) -> float | None:
    costs = [each.cost for each in trials if each.is_answered and each.cost is not None]
    return fmean(costs) if costs else None


def cost_score(trials: Sequence[Trial]) -> Score:
    """A trial with no answer or no price could have cost any sum."""
    known = [each for each in trials if each.is_answered and each.cost is not None]
    missing = len(trials) - len(known)
    if (value := mean_cost(known)) is None:
        return Score(None, 0, 0, 0, missing, 0, math.inf, True)
    means = [mean_cost(each) or 0 for each in _clusters(known)]
    margin = Z_95 * stdev(means) / math.sqrt(len(means)) if len(means) > 1 else value
    least, most = value * len(known) / len(trials), math.inf if missing else value
    return Score(value, max(0.0, value - margin), value + margin, _cases(known), missing, least, most, True)


class OwnStatistic:
    """A user's function of the answered trials. ``problem`` says why it last gave no value."""

    def __init__(self, function: Callable[..., Any], lower_is_better: bool) -> None:
        self._function, self._lower_is_better = function, lower_is_better
        self.problem = ""

    def value(self, trials: Sequence[Trial]) -> float | None:
        if not (answered := [each for each in trials if each.is_answered]):
            return None
        try:
            value = self._function(answered)
        except Exception as error:
            self.problem = error_with_type(error)
            return None
        if not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
            self.problem = tr("it returned {score!r}, not a score from 0 to 1", score=value)
            return None
        return float(value)

    def score(self, trials: Sequence[Trial]) -> Score:
        """A missing answer or score could move the value anywhere from 0 to 1."""
        if (value := self.value(trials)) is None:
            return Score(None, 0, 1, 0, len(trials), 0, 1, self._lower_is_better)
        clusters = _clusters(each for each in trials if each.is_answered)
        margin = bootstrap_margin(clusters, lambda drawn: self.value([t for each in drawn for t in each]))
        missing = sum(not each.is_answered or None in each.scores.values() for each in trials)
        least, most = (0.0, 1.0) if missing else (value, value)
        low, high = max(0.0, value - margin), min(1.0, value + margin)
        return Score(value, low, high, _cases(trials), missing, least, most, self._lower_is_better)


def _clusters(trials: Iterable[Trial]) -> list[list[Trial]]:
    found = defaultdict(list)
    for trial in trials:
        found[trial.case.cluster].append(trial)
    return list(found.values())


def _cases(trials: Iterable[Trial]) -> int:
    return len({id(each.case) for each in trials if each.is_answered})
