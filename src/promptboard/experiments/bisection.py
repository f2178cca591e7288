"""The search behind ``blame``.

Cases are picked because they flipped, and such cases partly flip back by chance. So every attribution rests
on replies that played no part in picking them, and on a drop over a fair sample of all the cases.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from promptboard.evals.draws import Draw
from promptboard.evals.plan import Plan
from promptboard.evals.runner import Runner
from promptboard.experiments.arms import Arm, PlanArm
from promptboard.experiments.experiment import DEFAULT_MARGIN, Cluster, Experiment
from promptboard.experiments.since_lock import SinceLock, confirmed_drop, looks_since_lock
from promptboard.experiments.strict import differences_of
from promptboard.stats.paired import Differences

# The positions of the changes that are applied to the locked prompt.
Applied = frozenset[int]
NONE: Applied = frozenset()

# Two-sided chances of a false claim. Only drops are claimed, which halves each.
_DROP_ALPHA = 0.1
# Only passing runs are locked, so the lock's scores are a little high. No second test confirms this verdict.
MODEL_ALPHA = 0.02
_ENOUGH_FLIPS = 12
_VOTES = 3
# With a culprit undone, the search goes on while a further drop may be left that is worth finding: one that
# all the cases would nearly always show, which is about this over the root of their number,
_SHOWN_DROP = 1.5
# or one that is this share of the whole drop.
_MOST_LEFT = 2 / 3
# Fewer clusters too often hold none that a second culprit breaks.
_LEAST_RECOVERED = 72


@dataclass(frozen=True)
class Attribution:
    changes: Applied
    effect: Differences
    before: Arm
    after: Arm


class PromptVersions:
    """Arms for the locked prompt with some of the changes applied. ``plan_for`` gives each one's plan."""

    def __init__(self, runner: Runner, plan_for: Callable[[Applied], Plan], repeat: int = 1) -> None:
        self._runner, self._plan_for = runner, plan_for
        self._shared: dict[Applied, PlanArm] = {}
        self._step = self._repeat = repeat

    def shared(self, applied: Applied) -> PlanArm:
        """The same replies each time."""
        if applied not in self._shared:
            self._shared[applied] = PlanArm(
                self._runner, self._plan_for(applied), Draw.search(0, self._repeat)
            )
        return self._shared[applied]

    def redraw(self, applied: Applied, count: int = 1) -> PlanArm:
        """Replies that no other arm has seen."""
        draw = Draw.search(self._step, count * self._repeat)
        self._step += count * self._repeat
        return PlanArm(self._runner, self.shared(applied).plan, draw)


def smallest_set(base: Applied, suspects: Sequence[int], is_harmful: Callable[[Applied], bool]) -> list[int]:
    """Given that ``base`` with all the suspects is harmful, a smallest set of them that is.

    It halves the suspects, and keeps one half applied while it searches the other if neither is enough
    alone. The earlier, likelier suspects are tried first.
    """
    if len(suspects) <= 1:
        return list(suspects)
    first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
    for half in (first, second):
        if is_harmful(base.union(half)):
            return smallest_set(base, half, is_harmful)
    needed = smallest_set(base.union(second), first, is_harmful)
    return needed + smallest_set(base.union(needed), second, is_harmful)


@dataclass(frozen=True)
class Bisection:
    experiment: Experiment
    locked: Arm
    versions: PromptVersions
    # So many metrics are searched, and share the chance of a false claim.
    metrics: int = 1

    def against_lock(self, arm: Arm, alpha: float = _DROP_ALPHA, *, least: float = 0) -> SinceLock:
        """The change since the lock. It stops early too once a drop as large as ``least`` is unlikely."""
        alpha /= self.metrics
        for since in looks_since_lock(self.experiment, self.locked, arm, alpha=alpha):
            change = since.change
            if change.below(0) and len(since.fallen) >= _ENOUGH_FLIPS:
                return since
            if change.above(-DEFAULT_MARGIN / 2) or (least and _is_unlikely(least, since)):
                return since
        final = differences_of(since.gaps.values(), final=not self.experiment.stopped, alpha=alpha)
        return SinceLock(final, since.gaps)

    def culprits(self, changes: Applied, since: SinceLock) -> tuple[list[Attribution], bool]:
        """Take harmful changes out until the drop is gone. Also says whether it went."""
        found, remaining, recovered = [], changes, False
        least = min(_SHOWN_DROP / math.sqrt(len(self.experiment.clusters)), -since.change.mean * _MOST_LEFT)
        while remaining and not recovered and (harmful := self._one_culprit(remaining, since.fallen)):
            found.append(harmful)
            remaining -= harmful
            since = self.against_lock(self.versions.shared(remaining), least=least)
            recovered = not since.change.below(0) and not self.experiment.stopped
        attributions = []
        for harmful in found:
            before, after = self.versions.shared(remaining), self.versions.shared(remaining | harmful)
            # An edit can break some cases and fix as many others, so it must lower the score as a whole.
            effect = self.experiment.compare(before, after, lambda gaps: gaps.below(0))
            if effect.below(0) or (recovered and len(found) == 1):
                attributions.append(Attribution(harmful, effect, before, after))
        return attributions, recovered and bool(attributions)

    def broad_culprits(self, changes: Applied, old: Arm) -> tuple[list[Attribution], Differences | None]:
        """The slow search, over all the cases, for a fault that makes many of them a little less reliable.

        If the changes do harm but none is shown to have a part in it, this gives their effect instead.
        """

        def measure(suspects: Applied, before: Arm, after: Arm, alpha: float) -> Attribution:
            effect = self.experiment.compare(
                before,
                after,
                lambda gaps: gaps.below(0) or gaps.above(-DEFAULT_MARGIN),
                alpha=alpha,
                early=0.2,
            )
            return Attribution(suspects, effect, before, after)

        redraw, singles = self.versions.redraw, [frozenset([each]) for each in sorted(changes)]
        whole = measure(changes, old, redraw(changes), 0.04)
        if not whole.effect.below(0):
            return [], None
        if len(changes) == 1:
            return [] if self.experiment.stopped else [whole], None
        base = redraw(NONE, 2)
        alone = [measure(each, base, redraw(each), 0.1 / len(changes)) for each in singles]
        if harmful := [each for each in alone if each.effect.below(0)]:
            return harmful, None
        # That none is shown to harm alone doesn't show that all are needed. So each is undone in turn.
        today = redraw(changes, 2)
        undone = [measure(each, redraw(changes - each), today, 0.05 / len(changes)) for each in singles]
        needed = [each for each in undone if each.effect.below(0)]
        if len(needed) > 1:
            together = NONE.union(*(each.changes for each in needed))
            joint = measure(together, redraw(changes - together), today, 0.05)
            needed = [joint] if joint.effect.below(0) else needed
        return needed, None if needed or self.experiment.stopped else whole.effect

    def _one_culprit(self, changes: Applied, fallen: list[Cluster]) -> Applied:
        """A smallest set of the changes that breaks cases, or none."""
        if not (broken := self._confirm(NONE, changes, fallen)):
            return NONE
        if len(changes) == 1:
            return changes
        votes: dict[Applied, list[Cluster]] = defaultdict(list)
        for cluster in itertools.islice(itertools.cycle(broken), 4 * _VOTES):
            breaks = partial(self._breaks, cluster, broken[cluster])
            voters = votes[frozenset(smallest_set(NONE, sorted(changes), breaks))]
            voters.append(cluster)
            if len(voters) == _VOTES:
                break
        for suspects in sorted(votes, key=lambda each: (-len(votes[each]), len(each)))[:2]:
            if needed := [
                each for each in suspects if self._confirm(suspects - {each}, suspects, votes[suspects])
            ]:
                return frozenset(needed)
        return NONE

    def _breaks(self, cluster: Cluster, limit: float, applied: Applied) -> bool:
        means = self.experiment.means([self.versions.redraw(applied)], [cluster])
        return bool(means) and means[cluster][0] < limit

    def _confirm(self, before: Applied, after: Applied, clusters: list[Cluster]) -> dict[Cluster, float]:
        rounds = ((self.versions.redraw(before), self.versions.redraw(after)) for _ in itertools.count())
        return confirmed_drop(self.experiment, rounds, clusters)


def _is_unlikely(drop: float, since: SinceLock) -> bool:
    """It only ends the search for more causes, so its interval doesn't allow for many looks."""
    if since.change.count < _LEAST_RECOVERED:
        return False
    plain = differences_of(since.gaps.values(), final=True, alpha=_DROP_ALPHA, early=1e-9)
    return plain.above(-drop)
