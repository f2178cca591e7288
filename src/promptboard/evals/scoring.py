"""From trials to scores and verdicts."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from statistics import fmean

from promptboard.evals.gates import Gate
from promptboard.evals.metrics.metric import Scorer
from promptboard.evals.results import GateResult, Score, Trial, Verdict
from promptboard.stats.intervals import mean_interval

# So that 17 of 20 meets 0.85, whatever the rounding.
SLACK = 1e-9
# The fall in similarity since the lock at which a run warns.
DRIFT_WARNING = 0.15
# Under this, an advisory metric asks for review.
REVIEW = 0.6


def score_of(trials: Iterable[Trial], scorer: Scorer) -> Score | None:
    """None if the metric applies to none of the trials. A case's repeats are adjacent, and count once."""
    clusters: dict[str, list[float]] = {}
    least, most, unscored = array("d"), array("d"), 0
    applying = (trial for trial in trials if scorer.name in trial.scores)
    for (_, cluster), repeats in groupby(applying, lambda trial: (id(trial.case), trial.case.cluster)):
        scores = [trial.scores[scorer.name] for trial in repeats]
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
    return Score(
        value, low, high, len(means), unscored, fmean(least), fmean(most), scorer.metric.lower_is_better
    )


def scores_of(trials: Sequence[Trial], scorers: Sequence[Scorer]) -> dict[str, Score]:
    return {scorer.name: score for scorer in scorers if (score := score_of(trials, scorer))}


def slices_of(trials: Sequence[Trial], scorers: Sequence[Scorer]) -> dict[str, dict[str, Score]]:
    by_label: dict[str, list[Trial]] = {}
    for trial in trials:
        for label in trial.case.labels:
            by_label.setdefault(label, []).append(trial)
    return {label: scores_of(by_label[label], scorers) for label in sorted(by_label)}


def judged(gate: Gate, score: Score) -> GateResult:
    """A pass holds with every unscored trial at its worst, and a failure with every one at its best."""
    sign = -1 if score.lower_is_better else 1
    met = [sign * (value - gate.threshold) >= -SLACK for value in (score.least, score.most)]
    return GateResult(
        gate.name, gate.threshold, score, "pass" if all(met) else "inconclusive" if any(met) else "fail"
    )


def drift_of(now: Score, locked: float) -> Score:
    """How far a score has fallen. A rise is no drift."""
    value, low, high, least, most = (
        max(0.0, locked - each) for each in (now.value or 0, now.high, now.low, now.most, now.least)
    )
    return Score(None if now.value is None else value, low, high, now.scored, now.unscored, least, most, True)


def verdict_of(gates: Sequence[GateResult], metrics: Mapping[str, Score]) -> Verdict:
    """With no gate nothing can fail, but a run with missing scores is still not a pass."""
    verdicts = {gate.verdict for gate in gates}
    if "fail" in verdicts:
        return "fail"
    unsettled = "inconclusive" in verdicts if gates else any(score.unscored for score in metrics.values())
    return "inconclusive" if unsettled else "pass"


def doubts(gates: Sequence[GateResult]) -> list[str]:
    spans = "; ".join(
        f"{gate.name} ({gate.score.low:.2f} to {gate.score.high:.2f}) spans its gate of {gate.threshold:g}"
        for gate in gates
        if gate.score.value is not None and gate.score.low < gate.threshold < gate.score.high
    )
    advice = "Other cases of this kind could give another verdict. Add cases to narrow it."
    return [f"The interval of {spans}. {advice}"] if spans else []
