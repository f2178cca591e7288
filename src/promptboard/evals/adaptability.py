"""A reworded input, still right? And a changed one, noticed?"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from promptboard.datasets.case import kind_of, metric_for
from promptboard.evals.results import PerturbationScore, Trial
from promptboard.evals.stability import agreement, parts_of
from promptboard.evals.thresholds import Bars
from promptboard.stats.intervals import mean_interval


@dataclass(frozen=True)
class Tried:
    """A variant's trial. ``passed`` is None if it has no score, and ``broke`` that its original passed."""

    trial: Trial
    original: Trial | None
    passed: bool | None
    broke: bool

    @property
    def kind(self) -> str:
        return kind_of(self.trial.case)


def tried_among(trials: Sequence[Trial], variants: Iterable[tuple[Trial, Trial]], bars: Bars) -> list[Tried]:
    """The variants that the file holds, and then the generated ones, which come with their originals."""
    listed = [trial for trial in trials if trial.case.group == "perturbed"]
    originals: dict[tuple[str, int], Trial] = {}
    for trial in trials if listed else ():
        if trial.case.group != "perturbed":
            originals.setdefault((trial.case.id, trial.repeat), trial)
    pairs = [*((each, originals.get((each.case.id, each.repeat))) for each in listed), *variants]
    found = []
    for trial, original in pairs:
        passed = (
            bars.passes(trial, original)
            if metric_for(trial.case) == "robustness"
            else _noticed(trial, original)
        )
        found.append(
            Tried(trial, original, passed, passed is False and bool(original and bars.passes(original)))
        )
    return found


def with_adaptability(trials: Sequence[Trial], tried: Sequence[Tried]) -> list[Trial]:
    """Each original, or else the variant itself, gets the share of its variants that passed."""
    by_owner: dict[int, dict[str, list[Tried]]] = {}
    for each in tried:
        metrics = by_owner.setdefault(id(each.original or each.trial), {})
        metrics.setdefault(metric_for(each.trial.case) or "", []).append(each)
    scored = []
    for trial in trials:
        scores, notes = dict(trial.scores), dict(trial.notes)
        for name, own in by_owner.get(id(trial), {}).items():
            missing = [each.kind for each in own if each.passed is None]
            scores[name] = None if missing else fmean(bool(each.passed) for each in own)
            if failed := [each.kind for each in own if each.passed is False]:
                notes[name] = f"failed: {', '.join(failed)}"
            if missing:
                notes[name] = f"no score for: {', '.join(missing)}"
        scored.append(replace(trial, scores=scores, notes=notes) if id(trial) in by_owner else trial)
    return scored


def by_kind(tried: Sequence[Tried]) -> dict[str, PerturbationScore]:
    """The weakest kind first."""
    groups: dict[str, list[Tried]] = {}
    for each in tried:
        if each.passed is not None:
            groups.setdefault(each.kind, []).append(each)
    found = {}
    for kind, own in groups.items():
        clusters: dict[str, list[float]] = {}
        for each in own:
            clusters.setdefault(each.trial.case.cluster, []).append(bool(each.passed))
        found[kind] = PerturbationScore(
            metric_for(own[0].trial.case) == "robustness",
            len(own),
            sum(each.broke for each in own),
            fmean(bool(each.passed) for each in own),
            *mean_interval(list(clusters.values())),
        )
    return dict(sorted(found.items(), key=lambda item: item[1].value))


def _noticed(trial: Trial, original: Trial | None) -> bool | None:
    """Did the answer change as the case says it should?"""
    if trial.status != "ok":
        return False if trial.status == "invalid" else None
    if trial.case.answers:
        score = trial.scores.get("accuracy")
        return None if score is None else score == 1
    if original is None or original.status != "ok":
        return None
    return agreement(parts_of(trial), parts_of(original)) < 1
