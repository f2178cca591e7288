"""Fit a request into its budget, and say what was left out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from promptboard.contracts.history import turn_starts
from promptboard.errors import BudgetError
from promptboard.messages import Message
from promptboard.runtime.plan import Draft, Plan
from promptboard.sections.tokens import MESSAGE_TOKENS, estimate_tokens, tokens_of

# With no max_tokens, a reply is kept a quarter of the budget, and no more than any model can write.
MOST_OUTPUT = 4096
_BLOCKS = 4


def fit(plan: Plan, draft: Draft) -> Draft:
    """Optional sections go first, the lowest priority first, and then the oldest turns."""
    if (budget := plan.budget) is None:
        return draft
    output = plan.settings.get("max_tokens") or min(budget // 4, MOST_OUTPUT)
    room = budget - output
    for name in plan.optional:
        if total(draft) > room and name in sizes(draft):
            parts = [part for part in draft.parts if part.name != name]
            examples = () if name == "examples" else draft.examples
            draft = replace(draft, parts=parts, examples=examples, left_out=(*draft.left_out, name))
    if (excess := total(draft) - room) > 0 and draft.history:
        cut = history_cut(draft.history, excess, room // _BLOCKS)
        gone = f"the first {cut} messages of the history"
        draft = replace(draft, history=draft.history[cut:], left_out=(*draft.left_out, gone))
    if (used := total(draft)) > room:
        listed = ", ".join(f"{name} {tokens}" for name, tokens in sizes(draft).items())
        raise BudgetError(
            f"{plan.name} needs about {used} tokens and {output} for its reply, over its budget of {budget}: "
            f"{listed}. Raise the budget, shorten the input, or give sections priorities."
        )
    return replace(draft, max_tokens=plan.settings.get("max_tokens") or min(budget - used, MOST_OUTPUT))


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


def sizes(draft: Draft) -> dict[str, int]:
    """The estimated tokens of each thing in the request."""
    found = {part.name: estimate_tokens(part.text) + 1 for part in draft.parts if part.text}
    others: dict[str, Iterable[Message]] = {"examples": draft.examples, "(history)": draft.history}
    for name, messages in (others | {"(input)": [draft.turn], "(this turn)": draft.steps}).items():
        if tokens := sum(map(tokens_of, messages)):
            found[name] = found.get(name, 0) + tokens
    return found


def total(draft: Draft) -> int:
    return sum(sizes(draft).values()) + 2 * MESSAGE_TOKENS
