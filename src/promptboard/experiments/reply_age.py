"""Keep the locked prompt's stored replies from being compared with newer ones of a model that has changed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from promptboard.experiments.arms import PlanArm
from promptboard.experiments.experiment import DEFAULT_MARGIN, Experiment
from promptboard.experiments.since_lock import locked_arm
from promptboard.experiments.strict import differences_of
from promptboard.lockfile.format import LockEntry


def no_older_than(after: PlanArm, before: PlanArm, experiment: Experiment) -> PlanArm:
    """``before``, without the replies that came earlier than the first of ``after``."""
    after.load([case for cluster in next(experiment.batches(), ()) for case in cluster])
    runner = after.runner
    # A function's trial may mix new replies with old ones, of the prompts that were not edited.
    since = runner.started if runner.meter.calls else min(_times(after), default=0)
    return PlanArm(runner, before.plan, replace(before.draw, since=since))


def has_older_replies(before: PlanArm, recent: PlanArm) -> bool:
    return any(each < recent.draw.since for each in _times(before))


def is_below_lock(entry: LockEntry, experiments: Sequence[Experiment], before: PlanArm) -> bool:
    """On the cases that it was asked."""
    for experiment in experiments:
        if (name := experiment.metric.name) in entry.metrics:
            asked = [each for each in experiment.clusters if each[0] in before.trials]
            gaps = experiment.gaps(locked_arm(entry, before.plan, name), before, asked)
            if differences_of(gaps.values(), final=False).mean <= -DEFAULT_MARGIN:
                return True
    return False


def _times(arm: PlanArm) -> list[float]:
    return [trial.replied for repeats in arm.trials.values() for trial in repeats if trial.replied]
