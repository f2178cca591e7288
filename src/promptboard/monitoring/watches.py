"""What of a lock's entry can be held against today's suite, and what has changed since."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from promptboard.evals.results import DIMENSIONS
from promptboard.experiments.check import described
from promptboard.experiments.experiment import oriented
from promptboard.experiments.lock import Locked, gates_of, metric_digests
from promptboard.experiments.snapshot import changes_between, snapshot_of
from promptboard.monitoring.drift import Watch

_OF_VARIANTS = {name for name, dimension in DIMENSIONS.items() if dimension == "adaptability"}


@dataclass(frozen=True)
class Changes:
    """``suspects`` could move a score by themselves. ``others`` only narrow what is compared."""

    suspects: list[str]
    others: list[str]


def changes_of(found: Locked, model: str) -> Changes:
    """``model`` is the one that is asked today."""
    entry, suite = found.entry, found.suite
    suspects = [
        described(each) for each in changes_between(entry.prompt, snapshot_of(suite._prepared.target))
    ]
    if model and entry.model not in ("", model):
        suspects.append(f"the model changed from {entry.model} to {model}")
    others = []
    now = {case.hash for case in suite._prepared.cases.cases}
    if now != entry.cases.keys():
        new, gone = len(now - entry.cases.keys()), len(entry.cases.keys() - now)
        others.append(f"the cases changed ({new} new or edited, {gone} gone or edited, all left out)")
    for name in _differing(entry.metrics, metric_digests(suite)):
        if name.startswith("stand-in "):
            suspects.append(f"the {name} changed")
        else:
            others.append(f"metric `{name}` changed (left out)")
    others += [
        f"gate `{name}` changed (the lock's gates are used)"
        for name in _differing(entry.gates, gates_of(suite))
    ]
    return Changes(suspects, others)


def watches_of(found: Locked) -> list[Watch]:
    """Each unchanged metric and each gated tag, over the unchanged cases. A gated metric leads."""
    entry, prepared = found.entry, found.suite._prepared
    edited = set(_differing(entry.metrics, metric_digests(found.suite)))
    # These are found from the other metrics' verdicts on the variants.
    edited |= _OF_VARIANTS if edited else set()
    scorers = {each.name: each for each in (*prepared.scorers, *prepared.across) if each.name not in edited}
    gated = [name for name in entry.gates if name != "drift"]
    watches = []
    for name in dict.fromkeys([*(each for each in gated if "@" not in each), *scorers, *gated]):
        metric, _, label = name.partition("@")
        if not (scorer := scorers.get(metric)):
            continue
        scores = entry.scores_by_case(metric)
        clusters: dict[str, list[str]] = {}
        for case in prepared.cases.cases:
            if case.hash in scores and (not label or label in case.labels):
                clusters.setdefault(case.cluster, []).append(case.hash)
        if not (
            locked := {case: oriented(scores[case], scorer) for own in clusters.values() for case in own}
        ):
            continue
        gates = {name: oriented(entry.gates[name], scorer)} if name in entry.gates else {}
        if name == "similarity" and "drift" in entry.gates:
            gates["drift"] = sum(locked.values()) / len(locked) - entry.gates["drift"]
        # Variants are made for the first repeat alone.
        repeat = 1 if metric in _OF_VARIANTS else found.suite.repeat
        lower, advisory = scorer.metric.lower_is_better, scorer.builtin.advisory
        watches.append(Watch(name, metric, locked, list(clusters.values()), gates, repeat, lower, advisory))
    return sorted(watches, key=lambda each: each.advisory)


def _differing(before: Mapping[str, object], after: Mapping[str, object]) -> list[str]:
    return [name for name in dict.fromkeys([*before, *after]) if before.get(name) != after.get(name)]
