"""Find whether B is better than A."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, Unpack

from promptboard.core.i18n import tr
from promptboard.core.messages import total_cost
from promptboard.errors import UsageError
from promptboard.evals.runner import Runner, RunOptions
from promptboard.evals.suite import Suite
from promptboard.experiments.arms import PlanArm
from promptboard.experiments.compare_outcome import (
    ComparisonOutcome,
    ComparisonSetup,
    labels_of,
    outcome_against_lock,
    paired_outcome,
)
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
from promptboard.experiments.log import common_fields, write_result
from promptboard.experiments.lookup import (
    Cases,
    Lockable,
    find_locked,
    find_suite,
)
from promptboard.experiments.pairs import PlanPair, pair_of, pair_with_lock
from promptboard.experiments.results import Comparison, Effect, Side
from promptboard.models.model import ModelChoice
from promptboard.runtime.prompt import compiled_of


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
    gates, (label_a, label_b) = gates_of(pair.b), labels_of(pair)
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
            found = ComparisonOutcome(experiments[0], before, after, "same", reason, Effect(0, 0, 0, 0))
        else:
            setup = ComparisonSetup(pair, experiments, whole_run, margin, is_metric_named=bool(metric))
            found = (outcome_against_lock if pair.locked else paired_outcome)(setup, before, after)
            before, after = found.before, found.after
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


def _is_identical(pair: PlanPair) -> bool:
    a, b = pair.a, pair.b
    if pair.warnings or not a.target.prompt or compiled_of(a.target.prompt).has_functions:
        return False
    return a.target.fingerprint == b.target.fingerprint and a.models == b.models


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
