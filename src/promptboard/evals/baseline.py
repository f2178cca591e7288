"""What the lock says that a prompt once scored."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from promptboard.errors import LockError
from promptboard.evals.plan import Plan
from promptboard.lockfile.format import LockEntry, find_lock, read_lock
from promptboard.prompts.scheme import renewed


@dataclass(frozen=True)
class Baseline:
    """``scores`` are over the cases that are still there, for the metrics that haven't changed."""

    entry: LockEntry
    scores: Mapping[str, float]


def baseline_of(plan: Plan) -> Baseline | None:
    """From the entry of this name that shares the most cases."""
    try:
        entries = read_lock(find_lock(), required=False).values()
    except LockError:
        # A gate on drift must not pass untested. Other runs don't need the lock.
        if plan.has_drift_gate:
            raise
        return None
    if not (candidates := [each for each in entries if each.name == plan.target.name]):
        return None
    hashes = {case.hash for case in plan.cases}
    entry = max(candidates, key=lambda each: len(hashes & each.cases.keys()))
    scores, locked = {}, entry.metrics if entry.revision else renewed(entry.metrics, plan.compute_digests)
    for metric, digest in plan.digests.items():
        by_case = entry.scores_by_case(metric) if locked.get(metric) == digest else {}
        if shared := [score for case, score in by_case.items() if case in hashes]:
            scores[metric] = fmean(shared)
    return Baseline(entry, scores)
