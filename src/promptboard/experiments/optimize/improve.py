"""Raise the score: in each round, race some moves and take the one that wins."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Sequence

from promptboard.experiments.optimize.drafts import Draft, Move, example_clusters, tokens_in
from promptboard.experiments.optimize.moves import Proposer
from promptboard.experiments.optimize.search import Search
from promptboard.experiments.optimize.selection import FIRST_BATCH, MIN_GAIN, Entrant, select

MAX_ROUNDS = 8
# What a token more, and a line changed, count against a candidate's gain.
_TOKEN_PENALTY, _LINE_PENALTY = 5e-6, 1e-4
# The standard errors that a gain needs. The verdict tests only all the changes together, so a further
# section has to show here that it earns its place.
_Z_TAKE, _Z_ANOTHER_SECTION = 1.0, 2.5
# The first round leaves this share of the runs to later ones.
_SAVED = 0.3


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
    running = list(drafts)
    while running:
        entrants = {_entrant(search, draft): draft for draft in running}
        runs = search.runs_left(running)
        runs -= int(runs * saved) if runs > 2 * FIRST_BATCH * len(entrants) else 0
        incumbent = search.arm(search.best)
        lasted, dropped = select(search.experiment(search.best), incumbent, list(entrants), runs)
        search.is_cut_short |= any(not each.asked for each in entrants)
        good = [each for each in lasted if _is_worth_taking(search, drafts[entrants[each]], each)]
        promising = [entrants[each] for each in (*lasted, *dropped) if each.gain >= MIN_GAIN]
        start = search.arm(search.target.start)
        if winner := next((e for e in good if search.is_guarded(entrants[e], e.asked, start)), None):
            search.accept(move := drafts[entrants[winner]], winner.effect)
            return [drafts[each] for each in promising if drafts[each].place != move.place]
        # Those that broke a guard may have put others out of the race.
        refused = [entrants[each] for each in lasted]
        running = [each for each in running if each not in refused] if good else []
    return []


def _is_worth_taking(search: Search, move: Move, entrant: Entrant) -> bool:
    is_another = search.effects and move.place not in search.effects
    return entrant.gain >= max(MIN_GAIN, entrant.error * (_Z_ANOTHER_SECTION if is_another else _Z_TAKE))


def _entrant(search: Search, draft: Draft) -> Entrant:
    old, new = (
        [line for prompt in each for section in prompt.sections for line in section.text.split("\n")]
        for each in (search.best, draft)
    )
    changed = sum(line[0] in "+-" for line in difflib.unified_diff(old, new, n=0))
    penalty = _TOKEN_PENALTY * (tokens_in(draft) - tokens_in(search.best)) + _LINE_PENALTY * changed
    shown = {at for cluster in example_clusters(draft) for at in cluster}
    examples = {each for each in search.experiment(search.best).clusters if each[0] in shown}
    return Entrant(search.arm(draft), examples, penalty)
