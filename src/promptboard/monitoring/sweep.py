"""Does a score fall sharply between two temperatures?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random

from promptboard.capture.discovery import FoundPrompt
from promptboard.capture.edits import Edits
from promptboard.core.i18n import error_message, paragraph, tr
from promptboard.errors import ConfigError
from promptboard.evals.draws import Draw
from promptboard.evals.plan import Plan
from promptboard.experiments.arms import PlanArm
from promptboard.experiments.experiment import Experiment
from promptboard.experiments.race import Race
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
    """A matrix whose cells are the temperatures. Every prompt that is ``found`` in a function gets each."""
    if not (prompt := plan.target.prompt) and not found:
        return Sweep(tr("Not swept, as a function has no temperature to set."))
    metric, clusters = score.experiment.metric, score.experiment.clusters
    sample = Random(0).sample(clusters, min(MAX_CLUSTERS, len(clusters)))
    plan = plan.subset({case for cluster in sample for case in cluster})
    if scorers := [each for each in plan.scorers if each.name == metric.name]:
        # Repeats, variants and other metrics' judges would only cost.
        plan = replace(plan, scorers=scorers, aggregators=[metric], gates=[], repeat=1, perturb=None)

    arms, problems = {}, {}
    with runner.opened(plan) as opened:
        experiment = Experiment.of_plan(plan, metric, 0, opened)
        for temperature in TEMPERATURES:
            if prompt:
                varied = plan.with_prompt(prompt.replace(temperature=temperature))
            else:
                varied = replace(plan, edits=Edits(found).with_temperature(temperature))
            arm = PlanArm(opened, varied, Draw.evaluation(plan.repeat, fresh=True))
            if problem := _refusal(arm, experiment):
                problems[temperature] = problem
            else:
                arms[temperature] = arm
        # A cliff lies between any two neighbours, so no cell stops early.
        race = Race(experiment, list(arms.values()), stops_early=False)
        best = race.best(race.arms)
        for temperature, arm in list(arms.items()):
            if experiment.stopped or not race.is_scored(arm):
                reason = runner.why_stopped(opened) or why_unscored(arm.run(), metric.name)
                problems[temperature] = reason or tr("Too many cases got no score.")
                del arms[temperature]
        points = [
            SweepPoint(
                each, metric.orient(race.score(arms[each], experiment.clusters) or 0), "", arms[each] in best
            )
            if each in arms
            else SweepPoint(each, None, problems[each])
            for each in TEMPERATURES
        ]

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


def _refusal(arm: PlanArm, experiment: Experiment) -> str:
    """One case goes first, in case the setting is refused."""
    try:
        arm.load(experiment.clusters[0])
    except ConfigError as error:
        return error_message(error)
    first = arm.trials[experiment.clusters[0][0]][0]
    if first.status == "error" and "temperature" in first.error.lower():
        return tr("The model rejects the temperature: {reason}", reason=first.error)
    ignored = (left_out_warning(each, "temperature") for each in sorted(arm.runner.models))
    if warning := next(filter(arm.runner.warnings.__contains__, ignored), ""):
        return tr("The model rejects the temperature: {reason}", reason=warning)
    return ""
