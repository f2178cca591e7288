"""Set cases aside before a search, and remember which have been used."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

from promptboard.core.i18n import tr, trn
from promptboard.core.jsondata import as_text, digest
from promptboard.datasets.case import Case
from promptboard.datasets.duplicates import near_duplicates, padded_copies, repeated_texts
from promptboard.evals.aggregators import Aggregator
from promptboard.evals.draws import Draw
from promptboard.evals.plan import Plan
from promptboard.evals.runner import Runner
from promptboard.experiments.arms import PlanArm
from promptboard.experiments.experiment import Cluster, Experiment
from promptboard.store.database import Database
from promptboard.store.events import events_of, save_event

_KIND = "held-out"

# Cases that are variants or near-duplicates of each other, and so count as one piece of evidence.
Group = Sequence[Case]


@dataclass(frozen=True)
class CaseSample:
    """Some groups. An arm on it has no other case, so it can't ask one."""

    groups: Sequence[Group]

    @cached_property
    def cases(self) -> list[Case]:
        return [case for group in self.groups for case in group]

    @cached_property
    def clusters(self) -> list[Cluster]:
        ends = accumulate(map(len, self.groups))
        return [tuple(range(end - len(each), end)) for each, end in zip(self.groups, ends, strict=True)]

    def arm(self, runner: Runner, plan: Plan, draw: Draw | None = None) -> PlanArm:
        return PlanArm(runner, replace(plan, cases=self.cases), draw or Draw.evaluation(plan.repeat))

    def experiment(
        self,
        runner: Runner,
        metric: Aggregator,
        clusters: Iterable[Cluster] | None = None,
        keeps: Callable[[Case], bool] = lambda case: True,
    ) -> Experiment:
        """On those of the clusters' cases that the metric applies to."""
        narrowed = (
            tuple(at for at in cluster if metric.applies(self.cases[at]) and keeps(self.cases[at]))
            for cluster in (self.clusters if clusters is None else clusters)
        )
        return Experiment(metric, list(filter(None, narrowed)), runner)


def split_cases(cases: Sequence[Case], tags: Sequence[str], seed: int) -> tuple[CaseSample, CaseSample]:
    """The search's cases and the held-out ones, each in a random order.

    Each label and each of these tags is halved. The order of the file doesn't matter.
    """
    keyed = sorted(((digest([seed, key_of(each)]), each) for each in _groups(cases)), key=lambda e: e[0])
    labels = Counter(as_text(group[0].expected) for _, group in keyed)

    def stratum(group: Group) -> tuple[list[str], str]:
        label = as_text(group[0].expected)
        own_tags = [tag for tag in tags if any(tag in each.labels for each in group)]
        return own_tags, label if labels[label] > 1 else ""

    aside = {key for key, _ in sorted(keyed, key=lambda each: stratum(each[1]))[1::2]}
    held_out = [group for key, group in keyed if key in aside]
    return CaseSample([group for key, group in keyed if key not in aside]), CaseSample(held_out)


def key_of(group: Group) -> str:
    """By its inputs, so that it stays when a label or a tag is corrected."""
    return min(digest(_texts(case)) for case in group)


def _texts(case: Case) -> dict[str, str]:
    turns = case.turns or (case,)
    return {"input": "\n".join(as_text(value) for turn in turns for value in turn.shown_inputs.values())}


def _groups(cases: Sequence[Case]) -> list[list[Case]]:
    """Cases with one id, with equal inputs or with nearly equal ones, and all that those link."""
    leaders = list(range(len(cases)))

    def leader(at: int) -> int:
        while leaders[at] != at:
            at = leaders[at] = leaders[leaders[at]]
        return at

    same: dict[str, list[int]] = {}
    for at, case in enumerate(cases):
        for name in (case.cluster, digest(_texts(case))):
            same.setdefault(name, []).append(at)
    # What is found depends on the order, so that is not the file's.
    order = sorted(range(len(cases)), key=lambda at: cases[at].hash)
    inputs = [
        _texts(case) if case.is_conversation else {name: as_text(v) for name, v in case.inputs.items()}
        for case in (cases[at] for at in order)
    ]
    answers = [as_text(cases[at].right_answer) for at in order]
    found = (*near_duplicates(inputs), *padded_copies(inputs), *repeated_texts(inputs, answers))
    alike = ([order[at] for at in each] for each in found)
    for first, *others in (*same.values(), *alike):
        for other in others:
            leaders[leader(other)] = leader(first)
    groups: dict[int, list[Case]] = {}
    for at in order:
        groups.setdefault(leader(at), []).append(cases[at])
    return list(groups.values())


def record_use(database: Database, name: str, sample: CaseSample, candidate: str) -> list[str]:
    """Note that these cases are about to judge a candidate. Returns the warnings about earlier tries."""
    keys = {key_of(each) for each in sample.groups}
    tries = [each.body for each in events_of(database, name, _KIND, limit=None)]
    tries = [each for each in tries if not keys.isdisjoint(each["cases"])]
    if not any(each["candidate"] == candidate and keys <= set(each["cases"]) for each in tries):
        save_event(database, name, _KIND, {"candidate": candidate, "cases": sorted(keys)})
    if others := [each for each in tries if each["candidate"] != candidate or keys != set(each["cases"])]:
        warning = trn(
            "{used:,} of the {total:,} held-out cases were used in {count} earlier try. Each try is another "
            "chance of a lucky verdict, so confirm it on new cases.",
            "{used:,} of the {total:,} held-out cases were used in {count} earlier tries. Each try is "
            "another chance of a lucky verdict, so confirm it on new cases.",
            len(others),
            used=len(keys.intersection(key for each in others for key in each["cases"])),
            total=len(keys),
        )
        return [warning]
    if tries:
        return [
            tr(
                "These held-out cases were used in an earlier try of the same change. This is that test "
                "again, and not a second confirmation."
            )
        ]
    return []
