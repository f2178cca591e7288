"""Does a score fall sharply between two temperatures?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random
from statistics import fmean

from promptboard.capture.discovery import FoundPrompt
from promptboard.capture.edits import Edits
from promptboard.core.i18n import paragraph, tr
from promptboard.errors import ConfigError
from promptboard.evals.plan import Plan
from promptboard.experiments.arms import Arm
from promptboard.experiments.experiment import MAX_MISSING, Experiment
from promptboard.models.providers.hosted import left_out_warning
from promptboard.monitoring.audit_results import Sweep, SweepPoint
from promptboard.monitoring.audit_runner import AuditRunner, why_unscored
from promptboard.monitoring.drift import LockedScore

TEMPERATURES = (1.0, 0.7, 0.5, 0.3)
CLIFF = 0.1
MAX_CLUSTERS = 100
# Each of the three steps can go either way.
_ALPHA = 0.05 / 6


def sweep_temperature(
    plan: Plan, score: LockedScore, runner: AuditRunner, found: Sequence[FoundPrompt]
) -> Sweep:
    """``found`` are the prompts of a target that is a function. All of them get each temperature."""
    if not (prompt := plan.target.prompt) and not found:
        return Sweep(tr("Not swept, as a function has no temperature to set."))
    metric, clusters = score.experiment.metric, score.experiment.clusters
    experiment = Experiment(metric, Random(0).sample(clusters, min(MAX_CLUSTERS, len(clusters))))
    if scorers := [each for each in plan.scorers if each.name == metric.name]:
        # Repeats, variants and other metrics' judges would only cost.
        plan = replace(plan, scorers=scorers, aggregators=[metric], gates=[], repeat=1, perturb=None)
    points, arms = [], {}
    for temperature in TEMPERATURES:
        arm = Arm()
        if prompt:
            varied = plan.with_prompt(prompt.replace(temperature=temperature))
        else:
            varied = replace(plan, edits=Edits(found).with_temperature(temperature))
        if problem := _fill(arm, varied, experiment, runner):
            points.append(SweepPoint(temperature, None, problem))
        else:
            arms[temperature] = arm
            by_case = (arm.scores(case, metric.name) for case in arm.trials)
            points.append(SweepPoint(temperature, fmean(fmean(each) for each in by_case if each)))
    cliffs = []
    for high, low in pairwise(arms):
        gap = experiment.compare_repeated(arms[high], arms[low]).effect(_ALPHA)
        if abs(gap.value) >= CLIFF - 1e-9 and not gap.low <= 0 <= gap.high:
            cliffs.append((abs(gap.value), (high, low) if gap.value > 0 else (low, high)))
    if cliffs:
        size, (worse, better) = max(cliffs)
        note = tr(
            "A cliff: {name} is {size:.2f} worse at {worse} than at {better}. Try temperature={better}.",
            name=score.name,
            size=size,
            worse=worse,
            better=better,
        )
        return Sweep(note, points, (worse, better))
    note = tr("Not swept.")
    if len(arms) > 1:
        note = tr(
            "No cliff is shown in {name}, on {count} cases.", name=score.name, count=len(experiment.clusters)
        )
    return Sweep(paragraph([note, next((each.problem for each in points if each.problem), "")]), points)


def _fill(arm: Arm, plan: Plan, experiment: Experiment, runner: AuditRunner) -> str:
    """Run the cases, and say why if too few got a score. One goes first, in case the setting is refused."""
    metric, (first, *others) = experiment.metric.name, experiment.clusters
    rest = {case for cluster in others for case in cluster}
    try:
        run = runner.run(plan.subset(first))
        if "temperature" in (refusal := run.trials[0].error).lower() and run.errors:
            return tr("The model rejects the temperature: {reason}", reason=refusal)
        if (ignored := left_out_warning(run.model, "temperature")) in run.warnings:
            return tr("The model rejects the temperature: {reason}", reason=ignored)
        arm.add(run.trials)
        if rest:
            run = runner.run(plan.subset(rest))
            arm.add(run.trials)
    except ConfigError as error:
        return str(error)
    if sum(bool(arm.scores(case, metric)) for case in arm.trials) < (1 - MAX_MISSING) * len(
        rest.union(first)
    ):
        return why_unscored(run, metric) or tr("Too many cases got no score.")
    return ""
