"""From trials to scores and verdicts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from promptboard.errors import DefinitionError
from promptboard.evals.case import Case
from promptboard.evals.metrics.builtin import full_name, recommended_gate
from promptboard.evals.metrics.metric import Metric, Scorer
from promptboard.evals.results import GateResult, Score, Trial, Verdict
from promptboard.stats.intervals import mean_interval

# So that 17 of 20 meets 0.85, whatever the rounding.
_SLACK = 1e-9
# The falls in similarity since the lock at which a run warns, and at which the recommended gate fails.
DRIFT_WARNING, DRIFT_GATE = 0.15, 0.25
# Under this, an advisory metric asks for review.
REVIEW = 0.6


@dataclass(frozen=True)
class Gate:
    metric: str
    label: str
    threshold: float

    @property
    def name(self) -> str:
        return f"{self.metric}@{self.label}" if self.label else self.metric


def gates_for(
    gates: Mapping[str, float], scorers: Sequence[Scorer], cases: Sequence[Case], recommended: bool
) -> list[Gate]:
    """The gates, each shown to have cases to test."""
    by_name = {scorer.name.casefold(): scorer for scorer in scorers}
    if "similarity" in by_name:
        by_name.setdefault(
            "drift", Scorer(Metric(lambda output: None, name="drift", lower_is_better=True), (), ())
        )
    usual = {name: DRIFT_GATE if name == "drift" else recommended_gate(name) for name in by_name}
    checked = []
    for name, threshold in gates.items():
        metric, _, label = (part.strip().casefold() for part in name.rstrip("<>").partition("@"))
        metric = full_name(metric, by_name)
        if (scorer := by_name.get(metric)) is None:
            raise DefinitionError(
                f'Gate "{name}": no such metric here. The metrics are: {", ".join(by_name)}.'
            )
        if scorer.builtin.advisory:
            raise DefinitionError(f'Gate "{name}": {metric} only asks for review, and never fails a run.')
        if metric == "drift" and label:
            raise DefinitionError(f'Gate "{name}": drift is of the whole suite. Leave out "@{label}".')
        if name.endswith(">" if scorer.metric.lower_is_better else "<"):
            better = "less" if scorer.metric.lower_is_better else "more"
            raise DefinitionError(f'Gate "{name}=": for {scorer.name}, {better} is better. Write {metric}=X.')
        if not isinstance(threshold, int | float) or not 0 <= threshold <= 1:
            raise DefinitionError(
                f'Gate "{name}": scores run from 0 to 1, so {threshold!r} can\'t be a gate.'
            )
        labels = {each for case in cases if scorer.applies(case) for each in case.labels}
        if label and label not in labels:
            known = ", ".join(sorted(labels)[:30]) or "none"
            raise DefinitionError(f'Gate "{name}": no scored case has the tag "{label}". Tags: {known}.')
        checked.append(Gate(scorer.name, label, float(threshold)))
    given = {gate.name for gate in checked}
    added = [Gate(name, "", bar) for name, bar in usual.items() if recommended and bar and name not in given]
    return checked + added


def score_of(trials: Iterable[Trial], scorer: Scorer) -> Score | None:
    """None if the metric applies to none of the trials. Each case counts once, however many its repeats."""
    by_case: dict[int, tuple[str, list[float | None]]] = {}
    for trial in trials:
        if scorer.name in trial.scores:
            by_case.setdefault(id(trial.case), (trial.case.cluster, []))[1].append(trial.scores[scorer.name])
    if not by_case:
        return None
    clusters: dict[str, list[float]] = {}
    least, most, unscored = [], [], 0
    for cluster, scores in by_case.values():
        known = [score for score in scores if score is not None]
        missing = len(scores) - len(known)
        unscored += missing
        least.append(sum(known) / len(scores))
        most.append((sum(known) + missing) / len(scores))
        if known:
            clusters.setdefault(cluster, []).append(sum(known) / len(known))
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
    met = [sign * (value - gate.threshold) >= -_SLACK for value in (score.least, score.most)]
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
