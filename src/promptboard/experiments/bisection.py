"""The search behind ``blame``.

Cases are picked because they flipped, and such cases partly flip back by chance. So every accusation rests
on replies that played no part in picking them, and on a drop over a fair sample of all the cases.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from promptboard.experiments.experiment import BATCH, Sample, Sampler, Unit
from promptboard.stats.paired import Differences

# The positions of the changes that are applied to the locked prompt.
Applied = frozenset[int]
NONE: Applied = frozenset()

# Two-sided chances of a false claim. Only drops are claimed, which halves each.
_DROP_ALPHA = 0.1
# The lock's scores are lucky ones, as only passing runs are kept, and the model has no other witness.
MODEL_ALPHA = 0.02
_CONFIRM_ALPHA = 0.02
_CONFIRM_PAIRS = 32
_ENOUGH_FLIPS = 16
_VOTES = 3
_NOISE = 1e-4


@dataclass(frozen=True)
class Guilt:
    changes: Applied
    effect: Differences
    before: Sample
    after: Sample


@dataclass
class Inquiry:
    """``make`` gives the sample for a set of changes. ``locked`` holds the locked score of each unit."""

    sampler: Sampler
    make: Callable[[Applied], Sample]
    locked: Mapping[Unit, float]
    margin: float
    _samples: dict[Applied, Sample] = field(default_factory=dict)
    # Evaluations count their repeats up from 1, so their stored replies are left alone.
    _repeats: itertools.count[int] = field(default_factory=lambda: itertools.count(-2, -1))

    def sample(self, applied: Applied) -> Sample:
        if applied not in self._samples:
            self._samples[applied] = replace(self.make(applied), repeats=[-1], fresh=True)
        return self._samples[applied]

    def redrawn(self, applied: Applied) -> Sample:
        return replace(self.sample(applied), repeats=[next(self._repeats)], trials={})

    def against_lock(self, sample: Sample, alpha: float = _DROP_ALPHA) -> tuple[Differences, list[Unit]]:
        """The change since the lock, and the units that fell, the furthest first."""
        gaps: dict[Unit, float] = {}
        fallen: list[Unit] = []
        found = Differences([], final=False)
        for batch in self.sampler.batches(list(self.locked)):
            scores = zip(batch, self.sampler.scores(sample, batch), strict=True)
            gaps |= {unit: round(score - self.locked[unit], 5) for unit, score in scores if score is not None}
            fallen = sorted((unit for unit in gaps if gaps[unit] < -_NOISE), key=gaps.__getitem__)
            found = Differences(gaps.values(), final=False, alpha=alpha)
            if (len(fallen) >= _ENOUGH_FLIPS and found.below(0)) or found.above(-self.margin / 2):
                return found, fallen
        return Differences(gaps.values(), final=not self.sampler.stopped, alpha=alpha), fallen

    def culprits(self, changes: Applied, fallen: list[Unit]) -> tuple[list[Guilt], bool]:
        """Take guilty changes out until the drop is gone. Also says whether it went."""
        found, remaining, mended = [], changes, False
        while remaining and not mended and (guilty := self._one_culprit(remaining, fallen)):
            found.append(guilty)
            remaining -= guilty
            drop, fallen = self.against_lock(self.sample(remaining))
            mended = not drop.below(0) and not self.sampler.stopped
        guilts = []
        for guilty in found:
            before, after = self.sample(remaining), self.sample(remaining | guilty)
            # An edit can break some cases and mend as many others, so it must lower the score as a whole.
            effect = self.sampler.until(lambda d: d.below(0), before, after, list(self.locked))
            if effect.below(0) or (mended and len(found) == 1):
                guilts.append(Guilt(guilty, effect, before, after))
        return guilts, mended and bool(guilts)

    def broad_culprits(self, changes: Applied, old: Sample, *, drifted: bool) -> list[Guilt]:
        """The slow search, over all the cases, for a fault that makes many of them a little less sure."""
        units, new = list(self.locked), self.redrawn(changes)

        def settled(gaps: Differences) -> bool:
            return gaps.below(0) or gaps.above(-self.margin)

        whole = Guilt(changes, self.sampler.until(settled, old, new, units, alpha=0.04, early=0.2), old, new)
        if not whole.effect.below(0):
            return []
        base = replace(old, repeats=[next(self._repeats), next(self._repeats)], trials={})
        guilts = []
        for change in sorted(changes) if len(changes) > 1 else ():
            alone = self.redrawn(frozenset([change]))
            effect = self.sampler.until(settled, base, alone, units, alpha=0.1 / len(changes), early=0.2)
            if effect.below(0):
                guilts.append(Guilt(frozenset([change]), effect, base, alone))
        unsure = self.sampler.stopped or (drifted and len(changes) > 1)
        return guilts or ([] if unsure else [whole])

    def _one_culprit(self, changes: Applied, fallen: list[Unit]) -> Applied:
        """A least set of the changes that breaks cases, or none."""
        if not (witnesses := self._confirmed(NONE, changes, fallen)):
            return NONE
        if len(changes) == 1:
            return changes
        votes: dict[Applied, list[Unit]] = defaultdict(list)
        for unit in itertools.islice(itertools.cycle(witnesses), 4 * _VOTES):
            voters = votes[frozenset(self._least(NONE, sorted(changes), unit, witnesses[unit]))]
            voters.append(unit)
            if len(voters) == _VOTES:
                break
        for suspects in sorted(votes, key=lambda each: (-len(votes[each]), len(each)))[:2]:
            needed = [
                each for each in suspects if self._confirmed(suspects - {each}, suspects, votes[suspects])
            ]
            if needed:
                return frozenset(needed)
        return NONE

    def _least(self, base: Applied, suspects: Sequence[int], unit: Unit, bar: float) -> list[int]:
        """Given that ``base`` with all the suspects breaks the unit, a least set of them that does.

        It halves the suspects, and keeps one half applied while it searches the other if neither is
        enough alone. The earlier, likelier suspects are tried first.
        """
        if len(suspects) == 1:
            return list(suspects)
        first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        for half in (first, second):
            (score,) = self.sampler.scores(self.redrawn(base.union(half)), [unit])
            if score is not None and score < bar:
                return self._least(base, half, unit, bar)
        needed = self._least(base.union(second), first, unit, bar)
        return needed + self._least(base.union(needed), second, unit, bar)

    def _confirmed(self, before: Applied, after: Applied, units: list[Unit]) -> dict[Unit, float]:
        """If fresh replies show that ``after`` is worse: each unit that it broke, with a score between."""
        signs: list[float] = []
        witnesses: dict[Unit, float] = {}
        queue, size = itertools.cycle(units), min(BATCH, len(units))
        for _ in range(0, _CONFIRM_PAIRS if units else 0, size or 1):
            old = self.redrawn(before)
            for unit, gap in self.sampler.gaps(
                old, self.redrawn(after), [*itertools.islice(queue, size)]
            ).items():
                signs.append((gap > _NOISE) - (gap < -_NOISE))
                if gap < -_NOISE:
                    witnesses[unit] = (old.score(unit, self.sampler.scorer) or 0) + gap / 2
            if Differences(signs, final=False, alpha=_CONFIRM_ALPHA, early=1).below(0):
                return witnesses
        return {}
