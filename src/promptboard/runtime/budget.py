"""Fit a request into its budget, and report what was left out."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace

from promptboard.core.i18n import tr
from promptboard.core.jsondata import as_json
from promptboard.core.messages import Message
from promptboard.core.tokens import MESSAGE_TOKENS, estimate_tokens, tokens_of
from promptboard.errors import BudgetError
from promptboard.models.profiles import TOKEN_LIMITS, thinking_budget
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.prompts.contracts.history import turn_starts
from promptboard.runtime.draft import RequestDraft, closing_text

# With no max_tokens, a quarter of the budget is reserved for the answer, up to what any model can write.
# Reasoning comes on top of this.
MAX_OUTPUT = 4096
# The history is cut in blocks, of which this many fill the room for the input.
_BLOCKS = 4
# The tokens of the tags around a summary.
_SUMMARY_TAGS = 16
# With no budget, the tokens that the steps of one turn may take.
_STEP_TOKENS = 60_000


def fit_to_budget(
    compiled: CompiledPrompt, draft: RequestDraft, summarized: int | None = None
) -> RequestDraft:
    """Drop optional sections, the lowest priority first, and then the oldest turns.

    With ``summarized``, room is reserved for a summary, and at least that many messages are dropped.
    """
    if (budget := compiled.budget) is None:
        return draft
    room, reserved = _input_room(compiled, draft, budget), 0
    if dropped := _sections_to_drop(compiled, draft, room):
        draft = replace(_without(draft, dropped), left_out=(*draft.left_out, *dropped))
    if (excess := total_tokens(compiled, draft) - room) > 0 and draft.history:
        reserved = 0 if summarized is None else summary_tokens(compiled) + _SUMMARY_TAGS
        cut = max(history_cut(draft.history, excess + reserved, room // _BLOCKS), summarized or 0)
        note = tr("the first {count} messages of the history", count=cut)
        draft = replace(draft, history=draft.history[cut:], left_out=(*draft.left_out, note))
    if (used := total_tokens(compiled, draft) + reserved) > room:
        sizes = ", ".join(f"{name} {tokens}" for name, tokens in token_sizes(compiled, draft).items())
        raise BudgetError(
            tr(
                "{prompt} needs about {used} tokens and {reply_tokens} for its reply, over its budget of "
                "{budget}: {sizes}. Raise the budget, shorten the input, or give sections priorities.",
                prompt=compiled.name,
                used=used,
                reply_tokens=budget - room,
                budget=budget,
                sizes=sizes,
            )
        )
    if _reply_limit(compiled):
        return draft
    answer = min(budget - used, MAX_OUTPUT + thinking_budget(compiled.settings))
    reasoning = min(budget - used - answer, draft.reasoning_tokens)
    return replace(draft, max_tokens=answer + reasoning, reasoning_tokens=reasoning)


def _sections_to_drop(compiled: CompiledPrompt, draft: RequestDraft, room: int) -> list[str]:
    if not compiled.optional:
        return []
    sizes, dropped = token_sizes(compiled, draft), []
    excess = total_tokens(compiled, draft) - room
    for name in (each for each in compiled.optional if each in sizes):
        if excess <= 0:
            break
        dropped.append(name)
        excess -= sizes[name]
    if not set(compiled.restated or ()).isdisjoint(dropped):
        # A key section's copy at the end of the request goes too, so fewer may be enough.
        def fits(count: int) -> bool:
            return total_tokens(compiled, _without(draft, dropped[:count])) <= room

        return dropped[: bisect_left(range(len(dropped)), True, key=fits)]
    return dropped


def room_for_steps(compiled: CompiledPrompt, draft: RequestDraft) -> int:
    """The free tokens, or else half of what dropping the history and the optional sections would free."""
    if compiled.budget is None:
        return _STEP_TOKENS
    steps = sum(map(tokens_of, draft.steps))
    room = _input_room(compiled, draft, compiled.budget) + steps - summary_tokens(compiled) - _SUMMARY_TAGS
    least = total_tokens(compiled, replace(_without(draft, compiled.optional), history=()))
    return max(room - total_tokens(compiled, draft), (room - least) // 2, 0)


def summary_tokens(compiled: CompiledPrompt) -> int:
    return min((compiled.budget or _STEP_TOKENS) // 16, 1000)


def _input_room(compiled: CompiledPrompt, draft: RequestDraft, budget: int) -> int:
    """The tokens for the input. Tokens for reasoning are reserved only if the required input is small."""
    if limit := _reply_limit(compiled):
        return budget - limit
    budget_left = budget - thinking_budget(compiled.settings)
    if draft.reasoning_tokens:
        room = budget_left - min(budget // 4, MAX_OUTPUT + draft.reasoning_tokens)
        required = replace(
            _without(draft, compiled.optional), history=(), steps=(), note="", tools=compiled.specs
        )
        if total_tokens(compiled, required) <= room // 2:
            return room
    return budget_left - min(budget // 4, MAX_OUTPUT)


def _reply_limit(compiled: CompiledPrompt) -> int:
    """The author's own limit on the reply, under any provider's name for it."""
    return next((int(limit) for name in TOKEN_LIMITS if (limit := compiled.settings.get(name))), 0)


def _without(draft: RequestDraft, names: Sequence[str]) -> RequestDraft:
    gone = set(names)
    parts = [part for part in draft.parts if part.name not in gone]
    return replace(draft, parts=parts, examples=() if "examples" in gone else draft.examples)


def history_cut(history: Sequence[Message], excess: int, block: int) -> int:
    """Where to cut to drop ``excess`` tokens.

    Blocks are measured from the history's start, so the cut doesn't move for many turns, and the
    provider's cache stays valid.
    """
    starts, before, exact, last_block = set(turn_starts(history)), 0, None, 0
    for index, message in enumerate(history):
        if index in starts:
            if before >= excess:
                exact = index if exact is None else exact
                if before // max(block, 1) > last_block:
                    return index
            last_block = before // max(block, 1)
        before += tokens_of(message)
    return len(history) if exact is None else exact


def token_sizes(compiled: CompiledPrompt, draft: RequestDraft) -> dict[str, int]:
    """The estimated tokens of each thing in the request."""
    sizes = {part.name: estimate_tokens(part.text) + 1 for part in draft.parts if part.text}
    others: dict[str, Iterable[Message]] = {
        "examples": draft.examples,
        "(history)": draft.history,
        "(input)": [draft.turn],
        "(this turn)": [*_as_messages(draft.note), *draft.steps],
        "(restated)": _as_messages(closing_text(compiled, draft)),
    }
    for name, messages in others.items():
        if tokens := sum(map(tokens_of, messages)):
            sizes[name] = sizes.get(name, 0) + tokens
    if not compiled.output.is_text:
        sizes["(output schema)"] = compiled.schema_tokens
    if draft.tools:
        sizes["(tool schemas)"] = sum(estimate_tokens(as_json(each)) for each in draft.tools)
    return sizes


def _as_messages(text: str) -> list[Message]:
    return [Message("user", text)] if text else []


def total_tokens(compiled: CompiledPrompt, draft: RequestDraft) -> int:
    return sum(token_sizes(compiled, draft).values()) + 2 * MESSAGE_TOKENS
