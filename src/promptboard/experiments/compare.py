"""Find whether B is better than A."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, Unpack

from promptboard.core.i18n import comma_list, paragraph, tr
from promptboard.core.messages import total_cost
from promptboard.errors import DefinitionError, LockError, UsageError
from promptboard.evals.aggregators import Aggregator
from promptboard.evals.draws import Draw
from promptboard.evals.plan import Plan
from promptboard.evals.runner import Runner, RunOptions
from promptboard.evals.suite import Suite, plan_of
from promptboard.experiments.arms import PlanArm
from promptboard.experiments.breaks import asks_variants, break_reason, breaks_in, new_breaks
from promptboard.experiments.change_messages import describe_change
from promptboard.experiments.deciding import (
    check_same_cases,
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
from promptboard.experiments.log import common_fields, write_result
from promptboard.experiments.lookup import (
    Cases,
    Lockable,
    find_locked,
    find_suite,
    locked_model,
    model_to_ask,
    restore_prompt,
    verify_locked,
)
from promptboard.experiments.results import Comparison, Effect, RunMetricChange, Side, effect_of
from promptboard.experiments.strict import CheckedDifferences
from promptboard.experiments.verdicts import MetricTest, deciding_test, reason_for, verdict_of
from promptboard.experiments.whole_run import describe_run_metric, run_metric_change, with_run_metrics
from promptboard.lockfile.format import LockEntry
from promptboard.models.model import ModelChoice
from promptboard.prompts.revisions import revision_of
from promptboard.runtime.prompt import compiled_of
from promptboard.runtime.scope import current_scope


@dataclass(frozen=True)
class PlanPair:
    """The two sides of a comparison, each on its model."""

    a: Plan
    b: Plan
    a_is_locked: bool = False
    warnings: Sequence[str] = ()
    labels: tuple[str, str] | None = None

    @property
    def sides(self) -> list[tuple[Plan, Draw]]:
        """The lock's own replies passed its gate, so its version gets new ones."""
        first = Draw.retest(self.a.repeat) if self.a_is_locked else Draw.evaluation(self.a.repeat)
        return [(self.a, first), (self.b, Draw.evaluation(self.b.repeat))]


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


def pair_of(
    suite: Suite, b: Callable[..., Any] | str | Suite | None, models: Sequence[ModelChoice | None]
) -> PlanPair:
    first = plan_of(suite)
    second = first if b is None else plan_of(replace(suite, target=b.target if isinstance(b, Suite) else b))
    check_same_cases([first, second])
    return PlanPair(first.with_model(models[0]), second.with_model(models[1]))


def pair_with_lock(entry: LockEntry, plan: Plan, model: ModelChoice | None) -> PlanPair:
    if not plan.target.prompt:
        return _function_with_lock(entry, plan, model)
    code = [change for change in entry.prompt.diff(plan.target.spec) if change.kind == "code"]
    # Both sides would send today's request, and look the same however much harm it does.
    if revised := [describe_change(each) for each in code if revision_of(each.name)]:
        raise LockError(
            tr(
                "The request of the locked version of {target} can't be rebuilt: {changes}. Use blame, or "
                "evaluate and lock it again.",
                target=plan.target.name,
                changes=comma_list(revised),
            )
        )
    try:
        old = plan.with_prompt(restore_prompt(entry, plan, code))
    except DefinitionError as error:
        raise LockError(
            tr(
                "The locked version doesn't fit today's parameters or types, so it can't be rebuilt "
                "({error}) Use blame, or compare with a copy of the old code.",
                error=error,
            )
        ) from None
    warnings = [
        tr(
            "Both sides run on today's code, as the lock can't undo this: {change}.",
            change=describe_change(each),
        )
        for each in code
    ]
    return PlanPair(
        old.with_model(model or locked_model(entry, plan)),
        plan.with_model(model_to_ask(entry, plan, model)),
        a_is_locked=True,
        warnings=warnings,
    )


def _function_with_lock(entry: LockEntry, plan: Plan, model: ModelChoice | None) -> PlanPair:
    if not (found := verify_locked(entry, plan)):
        raise LockError(
            tr(
                "{target} is a function, and the lock can't restore code. Name both versions.",
                target=plan.target.name,
            )
        )
    # Both sides would run on such a change, and look the same however much harm it does.
    if stuck := [
        *found.unverified,
        *(describe_change(each) for each in found.changes if each.kind == "code"),
    ]:
        raise LockError(
            tr(
                "The locked version of {target} can't be rebuilt: {changes}. Use blame, or compare with a "
                "copy of the old code.",
                target=plan.target.name,
                changes=comma_list(each.rstrip(".") for each in stuck),
            )
        )
    today = plan.with_model(model_to_ask(entry, plan, model))
    return PlanPair(replace(today, edits=found.restored()), today, a_is_locked=True)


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
        experiment, effects = experiments[0], {}
        verdict: Any = "same"
        reason, difference, more = tr("They are the same prompt on the same model."), Effect(0, 0, 0, 0), None
        asked: list[Cluster] = []
        changes: list[RunMetricChange] = []
        if not _is_identical(pair):
            tests = _test_metrics(experiments, before, after, margin)
            for plan in (pair.a, pair.b):
                runner.call_log.check_asked(plan, plan.models and not current_scope().models)
            experiment, gaps, verdict = decider = deciding_test(tests, margin)
            asked = [c for c in experiment.clusters if c[0] in after.trials and c[0] in before.trials]
            difference = effect_of(gaps)
            effects = {test.experiment.metric.name: effect_of(test.gaps) for test in tests}
            reason, more = reason_for(decider, label_a, label_b, margin), decider.more_cases(margin)
            if len(metrics) > 1:
                names = comma_list(effects) if verdict == "same" else experiment.metric.name
                reason = tr("In {names}: {reason}", names=names, reason=reason)
            if verdict != "worse" and (new := new_breaks(before, after, metrics)):
                unsure = reason if verdict == "inconclusive" else ""
                verdict, reason = "inconclusive", paragraph([break_reason(label_b, new), unsure])
            elif verdict in ("same", "better") and asks_variants(after, metrics):
                old, still = breaks_in(before, metrics), breaks_in(after, metrics)
                if runner.meter.stopped:
                    verdict, reason = "inconclusive", tr("It stopped before every variant was asked.")
                elif old:
                    warnings.append(break_reason(label_b, still) if still else break_reason(label_a, old))
            if verdict in ("same", "better"):
                warnings += other_drops(metrics, asked, before, after)
            if verdict != "worse" or metric:
                alpha = 0.05 / max(len(whole_run), 1)
                changes = [run_metric_change(each, before, after, margin, alpha) for each in whole_run]
                if metric and whole_run:  # One that is named decides alone.
                    verdict, reason = "same", describe_run_metric(changes[0])
                verdict, reason = with_run_metrics(verdict, reason, changes, margin, label_a, label_b)
            if verdict == "same" and pair.warnings:
                verdict = "inconclusive"
                reason = tr(
                    "The edited text scores the same, but the changed code was not compared. Run eval."
                )

        paired = experiment.paired_scores([before, after], asked)
        scores = [case for cases in paired.values() for case in cases]
        result = Comparison(
            name=pair.b.target.name,
            metric=experiment.metric.name,
            metrics=effects,
            run_metrics=changes,
            verdict=verdict,
            reason=reason,
            a=side_of(label_a, before, paired, [a for a, _ in scores]),
            b=side_of(label_b, after, paired, [b for _, b in scores]),
            difference=difference,
            margin=margin,
            cases=len(experiment.clusters),
            more_cases=more,
            asked=len(scores),
            broken=experiment.flips(before, after, -1),
            fixed=experiment.flips(before, after, 1),
            **common_fields(runner, experiments, warnings),
        )
        write_result(runner.database, result, pair.b.target.fingerprint)
    return result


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
    if pair.a_is_locked:
        return "locked", "now"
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
