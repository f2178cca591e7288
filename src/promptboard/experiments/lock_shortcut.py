"""Show that an edit is clearly worse than a recent lock, without asking the locked prompt every case.

The locked scores stand in for the locked prompt. They are a little high, as only a run that passed is locked,
and the model may have changed since. So they can only show ``worse``, and only if new replies from both
prompts confirm it on the cases that fell.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from promptboard.evals.draws import Draw
from promptboard.experiments.arms import Arm, PlanArm
from promptboard.experiments.experiment import Experiment
from promptboard.experiments.since_lock import SinceLock, confirmed_drop, locked_arm, looks_since_lock
from promptboard.lockfile.format import LockEntry

# With older replies, it is too likely that the model has changed.
MAX_AGE = timedelta(days=7)
# Between these numbers of clusters, it goes on while the score is down by an amount that grows to _DROP.
_LEAST, _MOST, _DROP = 24, 128, 0.1
# Some cases fall by chance. If the locked prompt now loses over this share of that, the model has changed.
_MOST_LOST = 1 / 3


@dataclass(frozen=True)
class LockDrop:
    experiment: Experiment
    locked: Arm
    since: SinceLock


def drop_from_lock(
    entry: LockEntry, experiments: Sequence[Experiment], before: PlanArm, after: PlanArm
) -> LockDrop | None:
    """If it shows nothing, a full comparison of the same arms uses nearly all the replies that it asked."""
    options = after.runner.options
    if options.get("fresh") or date.today() - entry.oldest_reply > MAX_AGE:
        return None
    # Or a limit could be spent on B alone, and leave nothing to compare.
    if options.get("max_cost") is not None or (options.get("max_calls") or math.inf) < 3 * _MOST:
        return None
    for experiment in experiments:
        if not (locked := _stand_in(entry, experiment, before)):
            continue
        if not (since := _clear_drop(experiment, locked, after, 0.05 / len(experiments))):
            continue
        if not _still_holds(experiment, locked, before, since):
            continue
        if confirmed_drop(experiment, _rounds(before, after), since.fallen):
            return LockDrop(experiment, locked, since)
    return None


def _stand_in(entry: LockEntry, experiment: Experiment, before: PlanArm) -> Arm | None:
    """The locked scores, if they are by today's metric and cover all of today's cases."""
    name = experiment.metric.name
    if name not in entry.metrics or entry.metrics[name] != before.plan.digests.get(name):
        return None
    locked = locked_arm(entry, before.plan, name)
    return locked if all(locked.scores(case, name) for each in experiment.clusters for case in each) else None


def _clear_drop(experiment: Experiment, locked: Arm, after: Arm, alpha: float) -> SinceLock | None:
    for since in looks_since_lock(experiment, locked, after, alpha=alpha, early=1):
        change = since.change
        if change.below(0):
            return since
        if change.count >= _MOST or (change.count >= _LEAST and change.mean > -_DROP * change.count / _MOST):
            break
    return None


def _rounds(before: PlanArm, after: PlanArm) -> Iterator[tuple[Arm, Arm]]:
    """The cases were chosen on B's replies, and not on A's."""

    def again(arm: PlanArm, turn: int) -> PlanArm:
        return PlanArm(
            arm.runner, arm.plan, replace(Draw.recheck(turn, arm.plan.repeat), since=before.draw.since)
        )

    yield before, again(after, 0)
    yield again(before, 1), again(after, 1)


def _still_holds(experiment: Experiment, locked: Arm, before: Arm, since: SinceLock) -> bool:
    own = experiment.gaps(locked, before, since.fallen)
    return sum(each.gap for each in own.values()) >= _MOST_LOST * sum(since.gaps[each].gap for each in own)
