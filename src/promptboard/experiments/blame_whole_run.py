"""Find the change that spoiled a metric of the whole run. Each step of this search takes every case."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from promptboard.core.i18n import and_list, tr
from promptboard.evals.aggregators import RunAggregator
from promptboard.evals.units import amount
from promptboard.experiments.bisection import NONE, Applied, PromptVersions, smallest_set
from promptboard.experiments.experiment import DEFAULT_MARGIN
from promptboard.experiments.results import Culprit
from promptboard.experiments.suspects import Suspects
from promptboard.experiments.whole_run import (
    describe_run_metric,
    gate_on,
    gate_verdict,
    paired_effect,
    run_metric_change,
)
from promptboard.lockfile.format import LockEntry


class RunMetricDrop(NamedTuple):
    reason: str
    culprit: Culprit | None = None


def run_metric_drops(
    entry: LockEntry, metrics: Sequence[RunAggregator], versions: PromptVersions, suspects: Suspects
) -> list[RunMetricDrop]:
    """For those that miss their gates today, or have fallen since the lock."""
    today, drops = versions.shared(suspects.everything), []
    for metric in metrics:
        locked, now = entry.scores.get(metric.name), metric.value(today.scored_trials())
        if now is None:
            drops.append(RunMetricDrop(tr("{name} could not be measured.", name=metric.name)))
            continue
        fall = 0 if metric.unit or locked is None else metric.orient(locked) - metric.orient(now)
        if fall >= DEFAULT_MARGIN or gate_verdict(metric, gate_on(today.plan, metric), today) != "pass":
            drops.append(_explain(metric, locked, now, versions, suspects))
    return drops


def _explain(
    metric: RunAggregator, locked: float | None, now: float, versions: PromptVersions, suspects: Suspects
) -> RunMetricDrop:
    old, today = versions.shared(NONE), versions.shared(suspects.everything)
    then = metric.value(old.scored_trials())
    if then is not None and paired_effect(metric, old, today).high < 0:
        middle = metric.orient((then + now) / 2)

        def is_harmful(applied: Applied) -> bool:
            value = metric.value(versions.shared(applied).scored_trials())
            return value is not None and metric.orient(value) < middle

        found = frozenset(smallest_set(NONE, sorted(suspects.everything), is_harmful))
        # The changes were picked on those replies, so new ones confirm them.
        change = run_metric_change(metric, versions.redraw(NONE), versions.redraw(found), DEFAULT_MARGIN)
        if change.difference.high < 0:
            changes = [suspects.changes[position] for position in sorted(found)]
            reason = tr(
                "With the change to {names}: {effect}",
                names=and_list(f"`{each.name}`" for each in changes),
                effect=describe_run_metric(change),
            )
            return RunMetricDrop(reason, Culprit(changes, change.difference, [], metric.name, metric.unit))
    shown = ["-" if each is None else amount(each, metric.unit) for each in (now, locked, then)]
    return RunMetricDrop(
        tr(
            "{name} is {values[0]}, and was {values[1]} in the lock. No edit is shown to cause that: the "
            "locked prompt, asked afresh, gives {values[2]}.",
            name=metric.name,
            values=shown,
        )
    )
