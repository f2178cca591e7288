"""Raise the score: in each round, race some moves and take the one that wins."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

from promptboard.core.tokens import estimate_tokens
from promptboard.experiments.optimize.drafts import Draft, Move, example_clusters, tokens_in
from promptboard.experiments.optimize.moves import Proposer
from promptboard.experiments.optimize.search import Search
from promptboard.experiments.optimize.selection import FIRST_BATCH, MIN_GAIN, RaceCandidate, select

MAX_ROUNDS = 8
# What a token counts against a candidate's gain.
_TOKEN_PENALTY = 5e-6
# The standard errors that a gain needs. The verdict tests only all the changes together, so a further
# section has to show here that it earns its place.
_Z_TAKE, _Z_ANOTHER_SECTION = 1.0, 2.5
# The first round leaves this share of the runs to later ones.
_SAVED = 0.3
_LEAST_RACED = 3


def improve(search: Search, proposer: Proposer, is_enough: Callable[[], bool] = lambda: False) -> None:
    carried: list[Move] = []
    # A writer is given a second round, with other failures, before the search gives up.
    patience = 2 if proposer.writer else 1
    for round in range(MAX_ROUNDS):
        if search.runs_left() - search.unasked(search.best) < 2 * FIRST_BATCH:
            search.is_cut_short |= round == 0
            return
        if is_enough() or not search.losses():
            return
        moves = [*carried, *proposer.for_score(round)]
        before = search.best
        carried = _play_round(search, proposer, moves, _SAVED if round == 0 else 0)
        if search.best == before and not (patience := patience - 1):
            return


def _play_round(search: Search, proposer: Proposer, moves: Sequence[Move], saved: float) -> list[Move]:
    """Returns the moves on other sections that lost, but may help too."""
    drafts: dict[Draft, Move] = {}
    for move in moves:
        if (draft := move.applied(search.best)) not in search.arms and proposer.is_allowed(draft):
            drafts.setdefault(draft, move)
    running = _affordable(search, list(drafts))
    while running:
        candidates = {_candidate(search, draft, is_repair=bool(proposer.locked)): draft for draft in running}
        runs = search.runs_left(running)
        runs -= int(runs * saved) if runs > 2 * FIRST_BATCH * len(candidates) else 0
        incumbent = search.arm(search.best)
        lasted, dropped = select(search.experiment(search.best), incumbent, list(candidates), runs)
        search.is_cut_short |= any(not each.asked for each in candidates)
        search.has_lost_candidate |= any(each.asked and not each.is_scored for each in candidates)
        good = [each for each in lasted if _is_worth_taking(search, drafts[candidates[each]], each)]
        promising = [candidates[each] for each in (*lasted, *dropped) if each.gain >= MIN_GAIN]
        start = search.arm(search.target.start)
        if winner := next((e for e in good if search.is_guarded(candidates[e], start)), None):
            search.accept(move := drafts[candidates[winner]], winner.effect)
            return [drafts[each] for each in promising if drafts[each].place != move.place]
        # Those that broke a guard may have put others out of the race.
        refused = [candidates[each] for each in lasted]
        running = [each for each in running if each not in refused] if good else []
    return []


def _affordable(search: Search, drafts: list[Draft]) -> list[Draft]:
    """Under a limit on cost, the race is priced by its longest draft. So the longest may have to go."""
    while drafts and (runs := search.runs_left(drafts)) < 2 * FIRST_BATCH * min(len(drafts), _LEAST_RACED):
        longest = max(map(tokens_in, drafts))
        shorter = [each for each in drafts if tokens_in(each) < longest]
        if not shorter or search.runs_left() <= runs:
            break
        drafts, search.is_cut_short = shorter, True
    return drafts


def _is_worth_taking(search: Search, move: Move, candidate: RaceCandidate) -> bool:
    is_another = search.effects and move.place not in search.effects
    return candidate.gain >= max(MIN_GAIN, candidate.error * (_Z_ANOTHER_SECTION if is_another else _Z_TAKE))


def _candidate(search: Search, draft: Draft, *, is_repair: bool) -> RaceCandidate:
    """Of two that score alike, the smaller edit wins: the cases may not test what it would throw away.

    In a repair the shorter text wins, or the old lines would stay beside new ones that contradict them.
    """
    old, new = (
        Counter(line for prompt in each for section in prompt.sections for line in section.text.split("\n"))
        for each in (search.best, draft)
    )
    removed = 0 if is_repair else sum(map(estimate_tokens, (old - new).elements()))
    penalty = _TOKEN_PENALTY * (tokens_in(draft) - tokens_in(search.best) + 2 * removed)
    shown = {at for cluster in example_clusters(draft) for at in cluster}
    examples = {each for each in search.experiment(search.best).clusters if each[0] in shown}
    return RaceCandidate(search.arm(draft), examples, penalty)
