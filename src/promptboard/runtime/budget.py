"""Fit a request into its budget, and say what was left out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from promptboard.core.jsondata import as_json
from promptboard.core.messages import Message
from promptboard.core.tokens import MESSAGE_TOKENS, estimate_tokens, tokens_of
from promptboard.errors import BudgetError
from promptboard.models.profiles import TOKEN_LIMITS, thinking_budget
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.prompts.contracts.history import turn_starts
from promptboard.runtime.draft import RequestDraft, closing_text

# With no max_tokens, an answer is kept a quarter of the budget, and no more than any model can write.
# Reasoning comes on top of this.
MOST_OUTPUT = 4096
_BLOCKS = 4
# The tags around a summary.
_WRAPPING = 16
# With no budget, the tokens that the steps of one turn may take.
_STEPS = 60_000


def fit_to_budget(
    compiled: CompiledPrompt, draft: RequestDraft, summarized: int | None = None
) -> RequestDraft:
    """Optional sections go first, the lowest priority first, and then the oldest turns.

    With ``summarized``, room is kept for a summary of those turns, and no fewer messages go than that.
    """
    if (budget := compiled.budget) is None:
        return draft
    room, kept = _room(compiled, draft, budget), 0
    for name in compiled.optional:
        if total_tokens(compiled, draft) > room and name in token_sizes(compiled, draft):
            draft = replace(_without(draft, [name]), left_out=(*draft.left_out, name))
    if (excess := total_tokens(compiled, draft) - room) > 0 and draft.history:
        kept = 0 if summarized is None else summary_tokens(compiled) + _WRAPPING
        cut = max(history_cut(draft.history, excess + kept, room // _BLOCKS), summarized or 0)
        gone = f"the first {cut} messages of the history"
        draft = replace(draft, history=draft.history[cut:], left_out=(*draft.left_out, gone))
    if (used := total_tokens(compiled, draft) + kept) > room:
        listed = ", ".join(f"{name} {tokens}" for name, tokens in token_sizes(compiled, draft).items())
        raise BudgetError(
            f"{compiled.name} needs about {used} tokens and {budget - room} for its reply, over its "
            f"budget of {budget}: {listed}. Raise the budget, shorten the input, or give sections priorities."
        )
    if _limit(compiled):
        return draft
    answer = min(budget - used, MOST_OUTPUT + thinking_budget(compiled.settings))
    reasoning = min(budget - used - answer, draft.reasoning_tokens)
    return replace(draft, max_tokens=answer + reasoning, reasoning_tokens=reasoning)


def room_for_steps(compiled: CompiledPrompt, draft: RequestDraft) -> int:
    """What is free, or else half of what the history and the optional sections could give up."""
    if compiled.budget is None:
        return _STEPS
    steps = sum(map(tokens_of, draft.steps))
    room = _room(compiled, draft, compiled.budget) + steps - summary_tokens(compiled) - _WRAPPING
    least = total_tokens(compiled, replace(_without(draft, compiled.optional), history=()))
    return max(room - total_tokens(compiled, draft), (room - least) // 2, 0)


def summary_tokens(compiled: CompiledPrompt) -> int:
    return min((compiled.budget or _STEPS) // 16, 1000)


def _room(compiled: CompiledPrompt, draft: RequestDraft, budget: int) -> int:
    """The tokens for the input. Room to reason is kept only if the required input leaves plenty."""
    if limit := _limit(compiled):
        return budget - limit
    budget_left = budget - thinking_budget(compiled.settings)
    if draft.reasoning_tokens:
        room = budget_left - min(budget // 4, MOST_OUTPUT + draft.reasoning_tokens)
        required = replace(
            _without(draft, compiled.optional), history=(), steps=(), note="", tools=compiled.specs
        )
        if total_tokens(compiled, required) <= room // 2:
            return room
    return budget_left - min(budget // 4, MOST_OUTPUT)


def _limit(compiled: CompiledPrompt) -> int:
    """The author's own limit on the reply, under any provider's name for it."""
    return next((int(limit) for name in TOKEN_LIMITS if (limit := compiled.settings.get(name))), 0)


def _without(draft: RequestDraft, names: Sequence[str]) -> RequestDraft:
    parts = [part for part in draft.parts if part.name not in names]
    return replace(draft, parts=parts, examples=() if "examples" in names else draft.examples)


def history_cut(history: Sequence[Message], excess: int, block: int) -> int:
    """Where to cut to be rid of ``excess`` tokens.

    Blocks are measured from the history's start, so the cut stays put for many turns, and the provider's
    cache with it.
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
    found = {part.name: estimate_tokens(part.text) + 1 for part in draft.parts if part.text}
    end, note = ([Message("user", text)] * bool(text) for text in (closing_text(compiled, draft), draft.note))
    others: dict[str, Iterable[Message]] = {"examples": draft.examples, "(history)": draft.history}
    others |= {"(input)": [draft.turn], "(this turn)": [*note, *draft.steps], "(restated)": end}
    for name, messages in others.items():
        if tokens := sum(map(tokens_of, messages)):
            found[name] = found.get(name, 0) + tokens
    if not compiled.output.is_text:
        found["(output schema)"] = compiled.schema_tokens
    if draft.tools:
        found["(tool schemas)"] = sum(estimate_tokens(as_json(each)) for each in draft.tools)
    return found


def total_tokens(compiled: CompiledPrompt, draft: RequestDraft) -> int:
    return sum(token_sizes(compiled, draft).values()) + 2 * MESSAGE_TOKENS
