"""Compare arms on a metric of the whole run, such as F1 or latency. It takes every case."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

from promptboard.core.i18n import marked, paragraph, tr
from promptboard.evals.aggregate import gate_result
from promptboard.evals.aggregators import RunAggregator
from promptboard.evals.gates import Gate
from promptboard.evals.plan import Plan
from promptboard.evals.results import Trial, Verdict
from promptboard.evals.units import amount
from promptboard.experiments.arms import PlanArm
from promptboard.experiments.experiment import DEFAULT_MARGIN, MAX_MISSING, clusters_of
from promptboard.experiments.results import Effect, RunMetricChange
from promptboard.stats.bootstrap import bootstrap_margin

_REASONS = {
    "worse": marked("B ({b}) is worse than A ({a})."),
    "inconclusive": marked("These cases don't show that B ({b}) is as good as A ({a})."),
    "better": marked("B ({b}) is better than A ({a})."),
}
_Pair = tuple[list[Trial], list[Trial]]


def gate_on(plan: Plan, metric: RunAggregator) -> Gate | None:
    return next((each for each in plan.gates if each.metric == metric.name), None)


def gate_verdict(metric: RunAggregator, gate: Gate | None, arm: PlanArm) -> Verdict:
    score = gate and metric.aggregate(arm.scored_trials(), {})
    return gate_result(gate, score).verdict if gate and score else "pass"


def is_measured(metric: RunAggregator, arm: PlanArm) -> bool:
    """Whether the answers that it lacks could change the value by no more than a small margin."""
    if not (score := metric.aggregate(arm.scored_trials(), {})) or score.value is None:
        return False
    return score.most - score.least <= DEFAULT_MARGIN * (score.value if metric.unit else 1)


def paired_effect(metric: RunAggregator, before: PlanArm, after: PlanArm, alpha: float = 0.05) -> Effect:
    """In the metric's own unit, over the clusters that both arms answered. Above 0 is better."""
    for arm in (before, after):
        arm.all_trials()
    pairs: list[_Pair] = []
    shown = before.examples | after.examples
    for cluster in clusters_of(enumerate(after.plan.cases)):
        old, new = ([trial for case in cluster for trial in arm.trials[case]] for arm in (before, after))
        if all(each.is_answered for each in (*old, *new)) and shown.isdisjoint(cluster):
            pairs.append((old, new))

    def values(drawn: Sequence[_Pair]) -> list[float]:
        found = (metric.value([trial for pair in drawn for trial in pair[side]]) for side in (0, 1))
        return [each for each in found if each is not None]

    def gain(drawn: Sequence[_Pair]) -> float | None:
        both = values(drawn)
        return metric.orient(both[1]) - metric.orient(both[0]) if len(both) == 2 else None

    if (value := gain(pairs)) is None:
        return Effect(0, -1, 1, 0)
    scale = max(values(pairs)) if metric.unit else 1
    margin = bootstrap_margin(pairs, gain, scale=scale, alpha=alpha) + metric.noise(scale)
    limit = math.inf if metric.unit else 1
    return Effect(value, max(value - margin, -limit), min(value + margin, limit), len(pairs))


def run_metric_change(
    metric: RunAggregator, before: PlanArm, after: PlanArm, margin: float, alpha: float = 0.05
) -> RunMetricChange:
    """A gate on time or cost is a budget: within it, more is no worse."""
    gate, effect = gate_on(after.plan, metric), paired_effect(metric, before, after, alpha)
    old, new = (metric.value(arm.scored_trials()) for arm in (before, after))
    was, now = (gate_verdict(metric, gate, arm) for arm in (before, after))
    shown = before.examples | after.examples
    clusters = len({case.cluster for at, case in enumerate(after.plan.cases) if at not in shown})
    verdict: Literal["better", "worse", "same", "inconclusive"] = "inconclusive"
    if metric.unit and gate and now == "pass":
        verdict = "same"
    elif effect.cases < (1 - MAX_MISSING) * clusters:
        pass
    elif effect.high < 0:
        verdict = "worse"
    elif (now == "pass" and (gate or is_measured(metric, after))) or was == now == "fail":
        small = margin * (old or 0) if metric.unit else margin
        verdict = "better" if effect.low > 0 else "same" if effect.low >= -small else verdict
    threshold = gate.threshold if gate else None
    return RunMetricChange(metric.name, metric.unit, threshold, old, new, effect, verdict, now)


def describe_run_metric(change: RunMetricChange) -> str:
    if change.before is None or change.after is None:
        return tr("{name} could not be measured on both sides.", name=change.name)
    old, new = amount(change.before, change.unit), amount(change.after, change.unit)
    if change.gate is None or change.gate_verdict == "pass":
        return tr("{name} went from {old} to {new}.", name=change.name, old=old, new=new)
    return tr(
        "{name} went from {old} to {new}, and doesn't pass its gate of {gate}.",
        name=change.name,
        old=old,
        new=new,
        gate=amount(change.gate, change.unit),
    )


def with_run_metrics(
    verdict: str, reason: str, changes: Sequence[RunMetricChange], margin: float, a: str, b: str
) -> tuple[str, str]:
    """They can overturn what the cases' own scores show. A gain in one counts only if those are the same."""

    def decides(change: RunMetricChange) -> bool:
        if change.verdict == "inconclusive" and verdict == "better":
            gap = change.difference
            return change.gate_verdict != "pass" or not gap.cases or gap.value <= -margin
        return change.verdict != "better" or verdict == "same"

    for wanted, message in _REASONS.items():
        if found := [
            describe_run_metric(each) for each in changes if each.verdict == wanted and decides(each)
        ]:
            return wanted, paragraph([tr(message, a=a, b=b), *found])
    missed = [describe_run_metric(each) for each in changes if each.gate_verdict != "pass"]
    return verdict, paragraph(list(dict.fromkeys([reason, *missed])))
