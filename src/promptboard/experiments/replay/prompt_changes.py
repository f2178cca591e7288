"""The edits to a function's prompts since the lock, and which of them can be undone on the wire."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from promptboard.capture.alignment import aligned
from promptboard.capture.discovery import FoundPrompt
from promptboard.capture.edits import Edits
from promptboard.capture.prompts import SentPrompt, prefix_of
from promptboard.capture.rewrite import Misfit
from promptboard.capture.wire import EMBEDDINGS
from promptboard.errors import UsageError
from promptboard.experiments.old_entries import renewed_prompt
from promptboard.experiments.replay.player import Playback, Player
from promptboard.lockfile.recording import Recording
from promptboard.prompts.spec import Change

# An edit that fits the requests of so many cases is taken to fit them all.
_TRIED = 50


@dataclass(frozen=True)
class PromptChange:
    """``own`` is the change as its prompt names it, and ``shown`` as the function does."""

    prompt: FoundPrompt
    old: SentPrompt
    own: Change
    shown: Change


def changes_to(
    prompt: FoundPrompt,
    found: Sequence[FoundPrompt],
    recording: Recording,
    player: Player,
    played: Sequence[Playback],
) -> list[PromptChange]:
    """One that can't be undone is shown as a change of code."""
    locked = {each.name: each for each in recording.prompts}
    old, today = locked.get(prompt.name), prompt.sent
    if not old or (old.slots is None) != (today.slots is None):
        return []
    old = aligned(old, prompt, player.matcher)
    if prompt.caller:
        old = replace(old, spec=renewed_prompt(old.spec, prompt.caller.prompt))
    prefix = prefix_of(prompt.name, [*locked, *(each.name for each in found)])
    changes = [
        PromptChange(prompt, old, each, replace(each, name=prefix + each.name))
        for each in old.diff(today)
        # What these do to a request shows in the request.
        if not (each.kind == "code" and (each.how == "edited" or each.name == "parameters"))
    ]

    # The lock doesn't say which case went to which of several models.
    has_one_model = not player.tested and ", " not in old.model + today.model

    def can_undo(change: PromptChange) -> bool:
        if (
            change.own.kind == "code"
            or not prompt.is_editable
            or (change.own.name == "model" and not has_one_model)
        ):
            return False
        try:
            edits = restored(found, changes, [each for each in changes if each is not change])
            for each in (call for playback in played[:_TRIED] for call in playback.calls):
                if each.wire and each.call.protocol != EMBEDDINGS:
                    edits.request(each.wire, each.call)
        except (Misfit, UsageError):
            return False
        return True

    return [each if can_undo(each) else replace(each, shown=_as_code(each.shown)) for each in changes]


def restored(
    found: Sequence[FoundPrompt], changes: Sequence[PromptChange], kept: Sequence[PromptChange]
) -> Edits:
    edits = Edits(found)
    for prompt, old in {each.prompt: each.old for each in changes if each not in kept}.items():
        edits = edits.restored(prompt, old, [each.own for each in kept if each.prompt is prompt])
    return edits


def _as_code(change: Change) -> Change:
    return replace(
        change, kind="code", name=f"setting {change.name}" if change.kind == "setting" else change.name
    )
