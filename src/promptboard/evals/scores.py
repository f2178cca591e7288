"""From trials to a score with its interval."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from statistics import fmean

from promptboard.core.i18n import tr
from promptboard.evals.results import Score, Trial
from promptboard.stats.intervals import mean_interval


def mean_score(trials: Iterable[Trial], metric: str, lower_is_better: bool) -> Score | None:
    """None if the metric applies to none of the trials. A case's repeats are adjacent, and count once."""
    clusters: dict[str, list[float]] = {}
    least, most, unscored = array("d"), array("d"), 0
    applying = (trial for trial in trials if metric in trial.scores)
    for (_, cluster), repeats in groupby(applying, lambda trial: (id(trial.case), trial.case.cluster)):
        scores = [trial.scores[metric] for trial in repeats]
        known = [score for score in scores if score is not None]
        missing = len(scores) - len(known)
        unscored += missing
        least.append(sum(known) / len(scores))
        most.append((sum(known) + missing) / len(scores))
        if known:
            clusters.setdefault(cluster, []).append(sum(known) / len(known))
    if not least:
        return None
    means = [mean for cluster in clusters.values() for mean in cluster]
    low, high = mean_interval(list(clusters.values()))
    value = fmean(means) if means else None
    return Score(value, low, high, len(means), unscored, fmean(least), fmean(most), lower_is_better)


def run_score(
    trials: Sequence[Trial],
    metric: str,
    compute: Callable[[Sequence[Trial]], tuple[float, float, float] | None],
    lower_is_better: bool,
) -> Score:
    """Nothing is known of how a missing trial would move the value, so it could then be 0 to 1."""
    trials = [trial for trial in trials if metric in trial.scores]
    complete = [trial for trial in trials if trial.scores[metric] is not None]
    if not complete or (computed := compute(complete)) is None:
        return Score(None, 0, 1, 0, len(trials), 0, 1, lower_is_better)
    value, low, high = computed
    if not 0 <= value <= 1:
        raise ValueError(tr("A metric of the whole run gave {value}, and must be from 0 to 1.", value=value))
    low, high = max(0.0, low), min(1.0, high)
    missing = len(trials) - len(complete)
    least, most = (0.0, 1.0) if missing else (value, value)
    cases = len({id(trial.case) for trial in complete})
    return Score(value, low, high, cases, missing, least, most, lower_is_better)


def fall_from(locked: float, now: Score) -> Score:
    """How far a score has fallen. A rise counts as 0."""
    value, low, high, least, most = (
        max(0.0, locked - each) for each in (now.value or 0, now.high, now.low, now.most, now.least)
    )
    return Score(None if now.value is None else value, low, high, now.scored, now.unscored, least, most, True)
