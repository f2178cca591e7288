"""Keep a comparison with the lock from taking a change in the model for one in the prompt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from promptboard.experiments.arms import PlanArm
from promptboard.experiments.experiment import DEFAULT_MARGIN, Experiment
from promptboard.experiments.since_lock import locked_arm
from promptboard.experiments.strict import differences_of
from promptboard.lockfile.format import LockEntry

# A comparison that was interrupted leaves a few pairs with one stored reply.
_MOST_MIXED = 0.1


def no_older_than(after: PlanArm, before: PlanArm, experiment: Experiment) -> PlanArm:
    """``before``, without the replies that came earlier than the first of ``after``."""
    after.load([case for cluster in next(experiment.batches(), ()) for case in cluster])
    runner = after.runner
    # A function's trial may mix new replies with old ones, of the prompts that were not edited.
    since = runner.started if runner.meter.calls else min(_times(after), default=0)
    return PlanArm(runner, before.plan, replace(before.draw, since=since))


def from_now(arm: PlanArm) -> PlanArm:
    """It keeps the replies that this command asked, and no others."""
    return PlanArm(arm.runner, arm.plan, replace(arm.draw, since=arm.runner.started))


def are_from_different_times(before: PlanArm, after: PlanArm) -> bool:
    """One comparison asks its arms in turns, so their times overlap."""
    started = before.runner.started
    pairs = [
        (old.replied, new.replied)
        for case in before.trials.keys() & after.trials.keys()
        for old, new in zip(before.trials[case], after.trials[case], strict=False)
        if old.replied and new.replied
    ]
    if sum((old < started) != (new < started) for old, new in pairs) > _MOST_MIXED * len(pairs):
        return True
    stored = [pair for pair in pairs if max(pair) < started]
    if len(stored) <= _MOST_MIXED * len(pairs):
        return False
    olds, news = zip(*stored, strict=True)
    return bool(max(olds) < min(news) or max(news) < min(olds))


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
