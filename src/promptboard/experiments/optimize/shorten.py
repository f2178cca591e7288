"""Cut tokens: take every cut that loses nothing, alone and together with the others."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean, pstdev

from promptboard.experiments.experiment import MAX_MISSING
from promptboard.experiments.optimize.drafts import Draft, Move, tokens_in
from promptboard.experiments.optimize.guards import differences_once
from promptboard.experiments.optimize.moves import Proposer
from promptboard.experiments.optimize.search import Search
from promptboard.experiments.results import Effect, effect_of

# Each cut is first tried alone on so many cases.
_SCREENED = 24
# A loss of so many standard errors ends a test early.
_Z_LOSES = 1.7


def shorten(search: Search, proposer: Proposer) -> None:
    _take_what_holds(search, proposer, proposer.removals())
    _take_what_holds(search, proposer, proposer.shortenings())
    before = None
    while before != search.best:
        before = search.best
        # The halves exclude each other, so the first that holds is taken.
        for move in proposer.fewer_examples():
            if search.best == before:
                _take_what_holds(search, proposer, [move])


def holds(search: Search, draft: Draft, limit: int | None = None) -> bool:
    """Whether it seems to lose nothing against the reference, on the pool or on its first clusters.

    The verdict has room for chance, but for next to no real loss. So a loss must look like chance.
    """
    for metric in search.guards.metrics:
        experiment, gaps, done = search.experiment(draft, metric), list[float](), 0
        clusters = experiment.clusters[:limit]
        while batch := clusters[done : max(2 * done, _SCREENED // 2)]:
            unasked = sum(each[0] not in search.arm(draft).trials for each in batch)
            if unasked and search.runs_left([draft]) < unasked:
                search.is_cut_short = True
                return False
            gaps += [
                each.gap for each in experiment.gaps(search.reference, search.arm(draft), batch).values()
            ]
            done += len(batch)
            if _loss_in_errors(gaps) >= _Z_LOSES:
                return False
        whole = differences_once(replace(experiment, clusters=clusters), search.reference, search.arm(draft))
        if whole.missing > MAX_MISSING:
            search.has_lost_candidate = True
            return False
        if limit is None and (_loss_in_errors(gaps) >= 1 or whole.mean <= -search.guards.margin / 2):
            return False
    return True


def _loss_in_errors(gaps: Sequence[float]) -> float:
    """How many standard errors the mean is below zero."""
    if not gaps or (mean := fmean(gaps)) >= -1e-9:
        return 0
    return -mean * math.sqrt(len(gaps)) / spread if (spread := pstdev(gaps)) else math.inf


def _take_what_holds(search: Search, proposer: Proposer, moves: Iterable[Move]) -> None:
    effects: dict[Move, Effect] = {}
    for move in sorted(moves, key=lambda each: tokens_in(each.applied(search.best))):
        draft = move.applied(search.best)
        if proposer.is_allowed(draft) and holds(search, draft, _SCREENED):
            experiment = search.experiment(draft)
            first = replace(experiment, clusters=experiment.clusters[:_SCREENED])
            effects[move] = effect_of(differences_once(first, search.arm(search.best), search.arm(draft)))
    _take_together(search, proposer, list(effects), effects)


def _take_together(
    search: Search, proposer: Proposer, moves: Sequence[Move], effects: Mapping[Move, Effect]
) -> None:
    """All of them if that holds, and else each half in the same way."""
    draft = search.best
    for move in moves:
        draft = move.applied(draft)
    if not moves:
        return
    if proposer.is_allowed(draft) and holds(search, draft) and search.is_guarded(draft, search.reference):
        for move in moves:
            search.accept(move, effects[move])
    elif len(moves) > 1:
        for half in (moves[: len(moves) // 2], moves[len(moves) // 2 :]):
            _take_together(search, proposer, half, effects)
