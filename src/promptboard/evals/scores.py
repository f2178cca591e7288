"""From trials to a score with its interval."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby
from operator import attrgetter
from statistics import fmean

from promptboard.evals.results import Score, Trial
from promptboard.stats.intervals import Clusters


def mean_score(
    trials: Iterable[Trial],
    metric: str,
    lower_is_better: bool,
    scores_of: Callable[[Trial], Mapping[str, float | None]] = attrgetter("scores"),
) -> Score | None:
    """None if the metric applies to none of the trials. A case's repeats are adjacent, and count once."""
    clusters = Clusters()
    least, most, unscored = array("d"), array("d"), 0
    applying = (trial for trial in trials if metric in scores_of(trial))
    for (_, cluster), repeats in groupby(applying, lambda trial: (id(trial.case), trial.case.cluster)):
        scores = [scores_of(trial)[metric] for trial in repeats]
        known = [score for score in scores if score is not None]
        missing = len(scores) - len(known)
        unscored += missing
        least.append(sum(known) / len(scores))
        most.append((sum(known) + missing) / len(scores))
        if known:
            clusters.add(cluster, sum(known) / len(known))
    if not least:
        return None
    means = clusters.scores()
    low, high = clusters.interval()
    value = fmean(means) if means else None
    return Score(value, low, high, len(means), unscored, fmean(least), fmean(most), lower_is_better)


def field_scores(trials: Iterable[Trial]) -> dict[str, Score]:
    by_path = defaultdict(list)
    for trial in trials:
        for path in trial.fields:
            by_path[path].append(trial)
    scores = {path: mean_score(own, path, False, attrgetter("fields")) for path, own in by_path.items()}
    return {path: score for path, score in scores.items() if score}


def fall_from(locked: float, now: Score) -> Score:
    """How far a score has fallen. A rise counts as 0."""
    value, low, high, least, most = (
        max(0.0, locked - each) for each in (now.value or 0, now.high, now.low, now.most, now.least)
    )
    return Score(None if now.value is None else value, low, high, now.scored, now.unscored, least, most, True)
