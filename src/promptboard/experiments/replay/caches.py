"""Find out whether a function keeps its answers, and so would give one version's answer for another."""

from __future__ import annotations

from functools import partial

from promptboard.core.i18n import tr
from promptboard.errors import ConfigError
from promptboard.evals.call_log import CallLog
from promptboard.evals.plan import Plan
from promptboard.experiments.replay.player import Player
from promptboard.experiments.replay.script import Script, answer_of


def cache_error(plan: Plan) -> ConfigError:
    return ConfigError(
        tr(
            "{name} keeps answers between calls, so one version's answer would be scored for another. "
            "Switch off its cache for this command.",
            name=plan.target.name,
        )
    )


def refuse_cache(log: CallLog, one_thread: bool) -> None:
    """Once two versions have run: run a case for each place again, on its own replies, and see if it asks."""
    while len(log.versions) > 1 and log.first_uses:
        plan, case, observation = log.first_uses.pop()
        answers = [answer_of(call, call.request.lines()) for call in observation.calls]
        player = Player(one_thread=one_thread, user_messages={case.hash: observation.user_messages})
        playback = player.play_whole(plan, case, partial(Script, answers), sends_embeddings=True)
        if not playback.has_asked_all and not playback.error:
            raise cache_error(plan)
