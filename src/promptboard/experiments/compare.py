"""Find whether B is better than A."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, Unpack

from promptboard.core.i18n import comma_list, paragraph, tr, trc
from promptboard.core.messages import total_cost
from promptboard.errors import UsageError
from promptboard.evals.aggregators import Aggregator
from promptboard.evals.runner import Runner, RunOptions
from promptboard.evals.suite import Suite
from promptboard.experiments.arms import Arm, PlanArm
from promptboard.experiments.breaks import asks_variants, break_reason, breaks_in, new_breaks
from promptboard.experiments.deciding import (
    deciding_metrics,
    deciding_run_metrics,
    untested_gate_warnings,
    with_metric,
)
from promptboard.experiments.experiment import (
    DEFAULT_MARGIN,
    Cluster,
    Experiment,
    check_margin,
)
from promptboard.experiments.lock import gates_of
from promptboard.experiments.lock_shortcut import LockDrop, drop_from_lock
from promptboard.experiments.log import common_fields, write_result
from promptboard.experiments.lookup import (
    Cases,
    Lockable,
    find_locked,
    find_suite,
)
from promptboard.experiments.pairs import PlanPair, pair_of, pair_with_lock
from promptboard.experiments.reply_age import has_older_replies, is_below_lock, no_older_than
from promptboard.experiments.results import Comparison, Effect, RunMetricChange, Side, effect_of
from promptboard.experiments.strict import CheckedDifferences
from promptboard.experiments.verdicts import MetricTest, deciding_test, reason_for, verdict_of
from promptboard.experiments.whole_run import describe_run_metric, run_metric_change, with_run_metrics
from promptboard.models.model import ModelChoice
from promptboard.runtime.prompt import compiled_of
from promptboard.runtime.scope import current_scope


@dataclass(frozen=True)
class _Finding:
    """Both prompts answered ``asked``. ``scores`` holds A's and B's for each case behind the verdict."""

    experiment: Experiment
    before: PlanArm
    verdict: Any
    reason: str
    difference: Effect
    effects: Mapping[str, Effect] = field(default_factory=dict)
    asked: Sequence[Cluster] = ()
    scores: Sequence[Sequence[float]] = ()
    more_cases: int | None = None
    run_metrics: Sequence[RunMetricChange] = ()
    warnings: Sequence[str] = ()


def compare(
    a: Lockable,
    b: Callable[..., Any] | str | Suite | None = None,
    cases: Cases | None = None,
    *,
    models: tuple[ModelChoice, ModelChoice] | None = None,
    metric: str | None = None,
    margin: float = DEFAULT_MARGIN,
    seed: int = 0,
    **options: Unpack[RunOptions],
) -> Comparison:
    """Compare two prompts on ``cases``, or on those of a suite given as ``a``.

    With ``models``, A and B run on one each, and ``b`` may be left out. With neither ``b`` nor ``models``,
    the locked version of ``a`` is A, and today's is B.
    """
    if b is None and models is None:
        if not isinstance(cases, str | os.PathLike | None):
            raise UsageError(tr("To compare with the lock, name the file of cases."))
        pair = pair_with_lock(*find_locked(a, cases), options.get("model"))
    else:
        pair = pair_of(with_metric(find_suite(a, cases), metric), b, models or (options.get("model"),) * 2)
    return compare_plans(pair, metric, margin, seed, options)


def compare_plans(
    pair: PlanPair, metric: str | None, margin: float, seed: int, options: RunOptions
) -> Comparison:
    check_margin(margin)
    gates, (label_a, label_b) = gates_of(pair.b), _labels(pair)
    metrics = deciding_metrics(pair.b, metric, gates)
    for each in metrics:
        deciding_metrics(pair.a, each.name, ())
    # Another prompt shares other words with the cases, and both sides must get the same variants.
    if pair.a.perturb and pair.a.perturb == pair.b.perturb:
        pair = replace(pair, a=replace(pair.a, aims=pair.b.aims))
    whole_run = deciding_run_metrics(pair.b, metric)
    warnings = [
        *pair.warnings,
        *pair.b.warnings,
        *untested_gate_warnings(pair.b, gates, [*metrics, *whole_run]),
    ]
    with Runner(options) as runner:
        before, after = (PlanArm(runner, plan, draw) for plan, draw in pair.sides)
        experiments = [Experiment.of_plan(pair.b, each, seed, runner) for each in metrics]
        if _is_identical(pair):
            reason = tr("They are the same prompt on the same model.")
            found = _Finding(experiments[0], before, "same", reason, Effect(0, 0, 0, 0))
        else:
            decides_alone = bool(metric and whole_run)
            find = _finding_against_lock if pair.locked and not decides_alone else _paired_finding
            found = find(pair, experiments, before, after, margin)
            before = found.before
            if found.verdict != "worse" or metric:
                alpha = 0.05 / max(len(whole_run), 1)
                changes = [run_metric_change(each, before, after, margin, alpha) for each in whole_run]
                if decides_alone:
                    found = replace(found, verdict="same", reason=describe_run_metric(changes[0]))
                verdict, reason = with_run_metrics(
                    found.verdict, found.reason, changes, margin, label_a, label_b
                )
                found = replace(found, verdict=verdict, reason=reason, run_metrics=changes)
            if found.verdict == "same" and pair.warnings:
                reason = tr(
                    "The edited text scores the same, but the changed code was not compared. Run eval."
                )
                found = replace(found, verdict="inconclusive", reason=reason)

        experiment, scores = found.experiment, found.scores
        paired = experiment.paired_scores([before, after], found.asked)
        result = Comparison(
            name=pair.b.target.name,
            metric=experiment.metric.name,
            metrics=found.effects,
            run_metrics=list(found.run_metrics),
            verdict=found.verdict,
            reason=found.reason,
            a=side_of(label_a, before, paired, [a for a, _ in scores]),
            b=side_of(label_b, after, paired, [b for _, b in scores]),
            difference=found.difference,
            margin=margin,
            cases=len(experiment.clusters),
            more_cases=found.more_cases,
            asked=len(scores),
            paired=sum(map(len, paired.values())),
            broken=experiment.flips(before, after, -1),
            fixed=experiment.flips(before, after, 1),
            **common_fields(runner, experiments, [*warnings, *found.warnings]),
        )
        write_result(runner.database, result, pair.b.target.fingerprint)
    return result


def _finding_against_lock(
    pair: PlanPair, experiments: Sequence[Experiment], before: PlanArm, after: PlanArm, margin: float
) -> _Finding:
    """A's replies from an earlier comparison may show that nothing changed, if they are like the lock's."""
    assert pair.locked
    recent = no_older_than(after, before, experiments[0])
    if pair.has_own_scores and (drop := drop_from_lock(pair.locked, experiments, recent, after)):
        _check_asked(pair, after.runner)
        return _lock_finding(pair, drop, recent, after, len(experiments))
    found = _paired_finding(pair, experiments, before, after, margin)
    if has_older_replies(before, recent) and (
        found.verdict in ("better", "worse") or is_below_lock(pair.locked, experiments, before)
    ):
        return _paired_finding(pair, experiments, recent, after, margin)
    return found


def _lock_finding(pair: PlanPair, drop: LockDrop, before: PlanArm, after: PlanArm, metrics: int) -> _Finding:
    assert pair.locked
    experiment, effect = drop.experiment, effect_of(drop.since.change)
    name = experiment.metric.name
    reason = tr(
        "B ({b}) is worse than the locked scores of {date}, by about {size:.2f}. "
        "New replies from both versions confirm the drop on the cases that fell.",
        b=_labels(pair)[1],
        date=pair.locked.passed,
        size=-effect.value,
    )
    if metrics > 1:
        reason = tr("In {names}: {reason}", names=name, reason=reason)
    scores = _scores(experiment, drop.locked, after, list(drop.since.gaps))
    return _Finding(experiment, before, "worse", reason, effect, {name: effect}, drop.since.moved, scores)


def _paired_finding(
    pair: PlanPair, experiments: Sequence[Experiment], before: PlanArm, after: PlanArm, margin: float
) -> _Finding:
    metrics, (label_a, label_b) = [each.metric for each in experiments], _labels(pair)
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
    return _Finding(
        experiment,
        before,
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


def _labels(pair: PlanPair) -> tuple[str, str]:
    if pair.labels:
        return pair.labels
    if pair.locked:
        return trc("a side", "locked"), tr("now")
    a, b = pair.a.target.name, pair.b.target.name
    return ("first", "second") if a == b else (a, b)


def _is_identical(pair: PlanPair) -> bool:
    a, b = pair.a, pair.b
    if pair.warnings or not a.target.prompt or compiled_of(a.target.prompt).has_functions:
        return False
    return a.target.fingerprint == b.target.fingerprint and a.models == b.models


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


def side_of(label: str, arm: PlanArm, clusters: Iterable[Cluster], scores: Sequence[float]) -> Side:
    trials = [trial for cluster in clusters for case in cluster for trial in arm.trials[case]]
    count, cost = max(len(trials), 1), total_cost(trial.cost for trial in trials)
    return Side(
        label,
        model=", ".join(
            [each.name for each in arm.plan.models] or sorted({c.model for t in trials for c in t.calls})
        ),
        score=fmean(scores) if scores else None,
        input_tokens=sum(trial.usage.input_tokens for trial in trials) / count,
        output_tokens=sum(trial.usage.output_tokens for trial in trials) / count,
        cost=None if cost is None or not trials else cost / count,
    )
