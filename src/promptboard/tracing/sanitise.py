"""What of a call's steps and request may leave the process, and how much."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from promptboard.core.i18n import edit_message
from promptboard.tracing.capture import ValueCopier
from promptboard.tracing.span import SpanRequest, SpanStep
from promptboard.tracing.static_text import StaticText

MAX_STEPS = 200
MAX_MESSAGES = 50
# In characters: one step, all steps, the sections apart from their fixed text, and the history.
STEP_TEXT, ALL_STEPS_TEXT, SECTIONS_TEXT, HISTORY_TEXT = 10_000, 100_000, 30_000, 20_000
_ARGUMENTS_TEXT = _MESSAGE_TEXT = 2_000


def copied_message(message: str, copy: Callable[[str], str]) -> str:
    """One that is masked or cut can't be translated any more, since its parts would give that away."""
    if not message:
        return ""
    copied = copy(str(message))
    return edit_message(message, copy) if copied == message else copied


def copied_steps(steps: Sequence[SpanStep], keys: tuple[str, ...], text: bool) -> list[SpanStep]:
    """Of too many, the first and the last ones."""
    if len(steps) > MAX_STEPS:
        steps = [*steps[: MAX_STEPS // 2], *steps[-MAX_STEPS // 2 :]]
    limit = min(STEP_TEXT, ALL_STEPS_TEXT // max(len(steps), 1))
    return [copied_step(each, keys, text, limit) for each in steps]


def copied_step(step: SpanStep, keys: tuple[str, ...], text: bool, limit: int = STEP_TEXT) -> SpanStep:
    copy = SpanStep(step.kind, step.name[:200], step.offset, step.latency, step.error, tokens=step.tokens)
    if text:
        if step.arguments is not None:
            copy.arguments = ValueCopier(keys, min(limit, _ARGUMENTS_TEXT)).copy(step.arguments)
        copy.message = copied_message(step.message, lambda each: ValueCopier(keys, _MESSAGE_TEXT).copy(each))
        copy.result = step.result and ValueCopier(keys, limit).copy(step.result)
        copy.passages = step.passages and tuple(ValueCopier(keys, limit).copy(step.passages))
    return copy


def copied_request(request: SpanRequest, keys: tuple[str, ...], static: StaticText) -> SpanRequest:
    """With references in the place of fixed text, and the newest messages of a long history."""
    copier = ValueCopier(keys, SECTIONS_TEXT)
    sections = {name: static.packed(name, text, copier.copy) for name, text in request.sections.items()}
    history, room, is_cut = [], HISTORY_TEXT, False
    for message in reversed(request.history[-MAX_MESSAGES:]):
        if room <= 0:
            break
        copier = ValueCopier(keys, room)
        history.append(copier.copy(message))
        room, is_cut = copier.room, copier.cut
    return SpanRequest(
        sections,
        history[::-1],
        ValueCopier(keys).copy(request.turn),
        request.tools,
        has_whole_history=request.has_whole_history and not is_cut and len(history) == len(request.history),
    )
