"""What deserves a reader's attention first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from promptboard.evals.results import DIMENSIONS, Run, Score, Trial, misses
from promptboard.reports import text

# Worst first, each with the words that a reader sees.
OUTCOMES = {
    "wrong": "wrong",
    "partial": "partly right",
    "error": "error",
    "unscored": "unscored",
    "skipped": "not run",
    "perfect": "full marks",
}


def outcome(run: Run, trial: Trial) -> str:
    """A key of ``OUTCOMES``."""
    if trial.status in ("error", "skipped"):
        return trial.status
    gaps = misses(run, trial).values()
    if trial.status == "invalid" or any(gap >= 1 for gap in gaps):
        return "wrong"
    if gaps:
        return "partial"
    own = [score for name, score in trial.scores.items() if name not in DIMENSIONS]
    return "perfect" if own and None not in own else "unscored"


def by_outcome(run: Run) -> dict[str, list[Trial]]:
    """The trials under every key of ``OUTCOMES``, worst first."""
    groups: dict[str, list[Trial]] = {name: [] for name in OUTCOMES}
    for trial in run.worst_first():
        groups[outcome(run, trial)].append(trial)
    return groups


def by_message(trials: list[Trial]) -> list[tuple[str, list[Trial]]]:
    """Trials grouped by their error, the commonest first."""
    groups = defaultdict(list)
    for trial in trials:
        groups[trial.error or "No message."].append(trial)
    return sorted(groups.items(), key=lambda group: -len(group[1]))


def some_ids(trials: list[Trial], limit: int = 3) -> str:
    ids = list(dict.fromkeys(trial.case.id for trial in trials))
    more = f" and {len(ids) - limit:,} more" if len(ids) > limit else ""
    return ", ".join(text.compact(name, 24) for name in ids[:limit]) + more


def weakest_slices(run: Run) -> list[tuple[str, Mapping[str, Score]]]:
    """The slices, weakest first, so that cutting the list short hides no trouble."""

    def mean_gap(scores: Mapping[str, Score]) -> float:
        gaps = [s.value if s.lower_is_better else 1 - s.value for s in scores.values() if s.value is not None]
        return sum(gaps) / max(len(gaps), 1)

    return sorted(run.slices.items(), key=lambda item: -mean_gap(item[1]))
