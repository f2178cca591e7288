"""Ask the two sides of a comparison until there is a verdict."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from promptboard.core.i18n import comma_list, paragraph, tr, trc
from promptboard.evals.aggregators import Aggregator, RunAggregator
from promptboard.evals.runner import Runner
from promptboard.experiments.arms import Arm, PlanArm
from promptboard.experiments.breaks import asks_variants, break_reason, breaks_in, new_breaks
from promptboard.experiments.experiment import (
    Cluster,
    Experiment,
)
from promptboard.experiments.lock_shortcut import LockDrop, drop_from_lock
from promptboard.experiments.pairs import PlanPair
from promptboard.experiments.reply_age import are_from_different_times, from_now, is_below_lock, no_older_than
from promptboard.experiments.results import Effect, RunMetricChange, effect_of
from promptboard.experiments.strict import CheckedDifferences
from promptboard.experiments.verdicts import MetricTest, deciding_test, reason_for, verdict_of
from promptboard.experiments.whole_run import describe_run_metric, run_metric_change, with_run_metrics
from promptboard.runtime.scope import current_scope


@dataclass(frozen=True)
class ComparisonSetup:
    pair: PlanPair
    experiments: Sequence[Experiment]
    whole_run: Sequence[RunAggregator]
    margin: float
    is_metric_named: bool

    @property
    def is_run_metric_alone(self) -> bool:
        return self.is_metric_named and bool(self.whole_run)


@dataclass(frozen=True)
class ComparisonOutcome:
    """Both prompts answered ``asked``. ``scores`` holds A's and B's for each case behind the verdict."""

    experiment: Experiment
    before: PlanArm
    after: PlanArm
    verdict: Any
    reason: str
    difference: Effect
    effects: Mapping[str, Effect] = field(default_factory=dict)
    asked: Sequence[Cluster] = ()
    scores: Sequence[Sequence[float]] = ()
    more_cases: int | None = None
    run_metrics: Sequence[RunMetricChange] = ()
    warnings: Sequence[str] = ()


def outcome_against_lock(setup: ComparisonSetup, before: PlanArm, after: PlanArm) -> ComparisonOutcome:
    """Replies from different times may show that nothing changed, if A's are like the lock's."""
    pair, experiments = setup.pair, setup.experiments
    assert pair.locked
    if pair.has_own_scores and not setup.is_run_metric_alone:
        recent = no_older_than(after, before, experiments[0])
        if drop := drop_from_lock(pair.locked, experiments, recent, after):
            _check_asked(pair, after.runner)
            return _outcome_of_drop(pair, drop, recent, after, len(experiments))
    found = paired_outcome(setup, before, after)
    if are_from_different_times(before, after) and (
        found.verdict in ("better", "worse") or is_below_lock(pair.locked, experiments, before)
    ):
        return paired_outcome(setup, from_now(before), from_now(after))
    return found


def paired_outcome(setup: ComparisonSetup, before: PlanArm, after: PlanArm) -> ComparisonOutcome:
    whole_run, margin = setup.whole_run, setup.margin
    found = _outcome_by_case(setup.pair, setup.experiments, before, after, margin)
    if found.verdict == "worse" and not setup.is_metric_named:
        return found
    alpha = 0.05 / max(len(whole_run), 1)
    changes = [run_metric_change(each, before, after, margin, alpha) for each in whole_run]
    if setup.is_run_metric_alone:
        found = replace(found, verdict="same", reason=describe_run_metric(changes[0]))
    verdict, reason = with_run_metrics(found.verdict, found.reason, changes, margin, *labels_of(setup.pair))
    return replace(found, verdict=verdict, reason=reason, run_metrics=changes)


def _outcome_of_drop(
    pair: PlanPair, drop: LockDrop, before: PlanArm, after: PlanArm, metrics: int
) -> ComparisonOutcome:
    assert pair.locked
    experiment, effect = drop.experiment, effect_of(drop.since.change)
    name = experiment.metric.name
    reason = tr(
        "B ({b}) is worse than the locked scores of {date}, by about {size:.2f}. "
        "New replies from both versions confirm the drop on the cases that fell.",
        b=labels_of(pair)[1],
        date=pair.locked.passed,
        size=-effect.value,
    )
    if metrics > 1:
        reason = tr("In {names}: {reason}", names=name, reason=reason)
    scores = _scores(experiment, drop.locked, after, list(drop.since.gaps))
    return ComparisonOutcome(
        experiment, before, after, "worse", reason, effect, {name: effect}, drop.since.moved, scores
    )


def _outcome_by_case(
    pair: PlanPair, experiments: Sequence[Experiment], before: PlanArm, after: PlanArm, margin: float
) -> ComparisonOutcome:
    metrics, (label_a, label_b) = [each.metric for each in experiments], labels_of(pair)
    tests = _test_metrics(experiments, before, after, margin)
    _check_asked(pair, after.runner)
    experiment, gaps, verdict = decider = deciding_test(tests, margin)
    asked = [c for c in experiment.clusters if c[0] in after.trials and c[0] in before.trials]
    effects = {test.experiment.metric.name: effect_of(test.gaps) for test in tests}
    reason, warnings = reason_for(decider, label_a, label_b, margin), list[str]()
    if len(metrics) > 1:
        names = comma_list(effects) if verdict == "same" else experiment.metric.name
        reason = tr("In {names}: {reason}", names=names, reason=reason)
    if verdict != "worse" and (new := new_breaks(before, after, metrics)):
        unsure = reason if verdict == "inconclusive" else ""
        verdict, reason = "inconclusive", paragraph([break_reason(label_b, new), unsure])
    elif verdict in ("same", "better") and asks_variants(after, metrics):
        old, still = breaks_in(before, metrics), breaks_in(after, metrics)
        if experiment.stopped:
            verdict, reason = "inconclusive", tr("It stopped before every variant was asked.")
        elif old:
            warnings.append(break_reason(label_b, still) if still else break_reason(label_a, old))
    if verdict in ("same", "better"):
        warnings += other_drops(metrics, asked, before, after)
    return ComparisonOutcome(
        experiment,
        before,
        after,
        verdict,
        reason,
        effect_of(gaps),
        effects,
        asked,
        _scores(experiment, before, after, asked),
        more_cases=decider.more_cases(margin),
        warnings=warnings,
    )


def _scores(experiment: Experiment, a: Arm, b: Arm, clusters: Sequence[Cluster]) -> list[list[float]]:
    return [case for cases in experiment.paired_scores([a, b], clusters).values() for case in cases]


def _check_asked(pair: PlanPair, runner: Runner) -> None:
    for plan in (pair.a, pair.b):
        runner.call_log.check_asked(plan, plan.models and not current_scope().models)


def other_drops(
    deciding: Sequence[Aggregator], asked: Sequence[Cluster], before: PlanArm, after: PlanArm, side: str = "B"
) -> Iterator[str]:
    """The metrics that decided nothing, but fell on the cases that were asked."""
    scored = {each.name for each in before.plan.scorers} & {each.name for each in after.plan.scorers}
    for metric in after.plan.aggregators:
        if metric.name in scored and metric not in deciding and not metric.advisory:
            gaps = Experiment(metric, asked).compare(before, after)
            if gaps.below(0):
                yield tr(
                    "{side} is worse in {name}, by about {size:.2f}. That decided nothing: add a gate on it.",
                    side=side,
                    name=metric.name,
                    size=-gaps.mean,
                )


def labels_of(pair: PlanPair) -> tuple[str, str]:
    if pair.labels:
        return pair.labels
    if pair.locked:
        return trc("a side", "locked"), tr("now")
    a, b = pair.a.target.name, pair.b.target.name
    return (trc("a side", "first"), trc("a side", "second")) if a == b else (a, b)


def _test_metrics(
    experiments: Sequence[Experiment], before: PlanArm, after: PlanArm, margin: float
) -> list[MetricTest]:
    """Each in turn on the same replies, until one is worse."""
    tests: list[MetricTest] = []

    def is_settled(gaps: CheckedDifferences) -> bool:
        has_gained = any(each.verdict == "better" for each in tests)
        is_decided = verdict_of(gaps, margin, len(experiments)) != "inconclusive"
        return is_decided or (has_gained and gaps.above(-margin))

    for experiment in experiments:
        gaps = experiment.compare(before, after, is_settled)
        tests.append(MetricTest.of(experiment, gaps, margin, len(experiments)))
        if tests[-1].verdict == "worse":
            break
    return tests
