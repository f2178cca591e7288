"""Which scores of a lock's entry can be compared with today's, and what has changed since."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from promptboard.capture.discovery import FoundPrompt
from promptboard.core.i18n import tr
from promptboard.evals.aggregators import VariantPassRate
from promptboard.evals.plan import Plan
from promptboard.experiments.arms import ScoreArm
from promptboard.experiments.change_messages import describe_change
from promptboard.experiments.experiment import Experiment, clusters_of
from promptboard.experiments.lock import gates_of, metric_digests
from promptboard.experiments.lookup import verify_locked
from promptboard.lockfile.format import LockEntry
from promptboard.monitoring.drift import LockedScore
from promptboard.prompts.spec import changed_keys


@dataclass(frozen=True)
class EditsSinceLock:
    """``suspects`` could move a score by themselves. ``others`` only narrow what is compared."""

    suspects: list[str]
    others: list[str]
    # The prompts of a function, as they are today.
    prompts: Sequence[FoundPrompt] = ()


def edits_since(entry: LockEntry, plan: Plan) -> EditsSinceLock:
    found = verify_locked(entry, plan)
    changes = found.changes if found and not found.unverified else entry.prompt.diff(plan.target.spec)
    suspects = list(map(describe_change, changes))
    if plan.models and entry.model not in ("", model := plan.models[0].name):
        suspects.append(tr("the model changed from {old} to {new}", old=entry.model, new=model))
    others = []
    if (now := {case.hash for case in plan.cases}) != entry.cases.keys():
        others.append(
            tr(
                "the cases changed ({new} new or edited, {gone} gone or edited, all left out)",
                new=len(now - entry.cases.keys()),
                gone=len(entry.cases.keys() - now),
            )
        )
    for name in changed_keys(entry.metrics, metric_digests(plan)):
        if name.startswith("stand-in "):
            suspects.append(tr("the stand-in {name} changed", name=name.removeprefix("stand-in ")))
        else:
            others.append(tr("metric `{name}` changed (left out)", name=name))
    for name in changed_keys(entry.gates, gates_of(plan)):
        others.append(tr("gate `{name}` changed (the lock's gates are used)", name=name))
    return EditsSinceLock(suspects, others, found.found if found else ())


def locked_scores(entry: LockEntry, plan: Plan) -> list[LockedScore]:
    """Each unchanged metric and each gated tag, over the unchanged cases. A gated metric leads."""
    edited = changed_keys(entry.metrics, metric_digests(plan))
    found = []
    for name in dict.fromkeys(
        [*(each for each in entry.gates if "@" not in each), *plan.digests, *entry.gates]
    ):
        key, _, label = name.partition("@")
        metric = plan.aggregator(key)
        # Variants pass or fail by the other metrics, and are made for the first repeat alone.
        of_variants = isinstance(metric, VariantPassRate)
        if not metric or not metric.per_case or key in edited or (edited and of_variants):
            continue
        scores = entry.scores_by_case(key)
        cases = [case for case in plan.cases if case.hash in scores and (not label or label in case.labels)]
        if not (locked := {case.hash: [scores[case.hash]] for case in cases}):
            continue
        gates = {name: metric.orient(entry.gates[name])} if name in entry.gates else {}
        mean = sum(metric.orient(scores[case]) for case in locked) / len(locked)
        if (drift := plan.drift) and drift.source == name and drift.name in entry.gates:
            gates[drift.name] = mean - entry.gates[drift.name]
        experiment = Experiment(metric, clusters_of((case.hash, case) for case in cases))
        found.append(
            LockedScore(name, experiment, ScoreArm({key: locked}), gates, 1 if of_variants else plan.repeat)
        )
    return sorted(found, key=lambda each: each.experiment.metric.advisory)
