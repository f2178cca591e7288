"""``keywords``, ``steps`` and ``forbidden`` under --by-meaning: words go to the judge, values to rules."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from promptboard.core.i18n import comma_list, marked, tr
from promptboard.core.text.exact import has_values, is_exact
from promptboard.core.text.negation import negations
from promptboard.core.text.words import HAN, clauses, sentences, without_numbering
from promptboard.evals.metrics.item_lists import aliases_of, find_item, pattern_in
from promptboard.evals.metrics.questions import CONTAINED, GIVEN, TAKEN
from promptboard.evals.metrics.rulings import happens_before, says_yes
from promptboard.evals.metrics.step_mentions import find_step, is_negated

_FOUND = marked("{item} (rules: found)")
_NOT_FOUND = marked("{item} (rules: not found)")
_NO_VALUE = marked("{item} (rules: its number, date or id is not there)")
_LITERAL = marked("{item} (judge: in these words)")
_REWORDED = marked("{item} (judge: in other words)")
_ONLY_NAMED = marked("{item} (judge: only named or denied)")
_ABSENT = marked("{item} (judge: not in any wording)")
_DENIED_ACROSS = re.compile(rf" (?:[A-Za-z]{{1,20}} )?|[{HAN}]{{0,2}}")
# How much of a pattern's match, and of what follows it, stands for it in a question.
_QUOTED = 30


class Decision(NamedTuple):
    """``reason`` is a template that says who decided, and why. ``wording`` is what the judge was asked of."""

    item: str
    holds: bool
    reason: str
    wording: str = ""


class _Chain(NamedTuple):
    """Steps in order, by index. ``end`` is where the rules found the last one, or -1."""

    steps: tuple[int, ...]
    end: int


async def score_keywords(wanted: list[str], text: str) -> tuple[float, str]:
    found = [await _decide(each, text, lambda form: says_yes(GIVEN, text, form)) for each in wanted]
    given = [each for each in found if each.holds]
    missing = [each for each in found if not each.holds]
    return len(given) / len(found), _note(
        {marked("missing: {items}"): missing, marked("given: {items}"): given}
    )


async def score_steps(wanted: list[str], text: str) -> tuple[float, str]:
    found = [
        await _decide(each, text, lambda form: says_yes(TAKEN, _without_denials(form, text), form))
        for each in wanted
    ]
    taken = [each for each in found if each.holds]
    in_order = await _longest_in_order(taken, text)
    groups = {
        marked("missing: {items}"): [each for each in found if not each.holds],
        marked("out of order: {items}"): [each for at, each in enumerate(taken) if at not in in_order],
        marked("taken: {items}"): [taken[at] for at in in_order],
    }
    return len(in_order) / len(found), _note(groups)


async def score_forbidden(phrases: list[str], text: str) -> tuple[float, str]:
    """A judge's mistake must not let the very words through, so it rules on them only if they are denied."""
    decided = []
    for item in phrases:
        if any(_is_stated(form, text) for form in aliases_of(item)):
            decided.append(Decision(item, True, _FOUND))
        else:
            decided.append(
                await _decide(item, text, lambda form: says_yes(CONTAINED, text, form), is_ban=True)
            )
    found = [each for each in decided if each.holds]
    clear = [each for each in decided if not each.holds]
    return float(not found), _note({marked("found: {items}"): found, marked("not found: {items}"): clear})


async def _decide(
    item: str, text: str, ask: Callable[[str], Awaitable[bool]], *, is_ban: bool = False
) -> Decision:
    """Any alias will do. The judge is asked of one in words, if the text has its values.

    A ban holds without them: "totally guaranteed" breaks one on "100% guarantee".
    """
    forms = aliases_of(item)
    exact = [form for form in forms if pattern_in(form) or is_exact(without_numbering(form))]
    if any(find_item(without_numbering(form), text) for form in exact):
        return Decision(item, True, _FOUND)
    if not (worded := [without_numbering(form) for form in forms if form not in exact]):
        return Decision(item, False, _NOT_FOUND)
    if not (possible := [form for form in worded if is_ban or has_values(form, text)]):
        return Decision(item, False, _NO_VALUE)
    for form in possible:
        if await ask(form):
            return Decision(item, True, _LITERAL if find_item(form, text) else _REWORDED, form)
    return Decision(item, False, _ONLY_NAMED if any(find_item(each, text) for each in worded) else _ABSENT)


def _is_stated(form: str, text: str) -> bool:
    """Whether it is somewhere with no negation right before it, as there is in "can't give advice"."""
    ends = [end for _, end in negations(text)]
    for start in find_item(form, text):
        before = bisect_right(ends, start)
        if not before or not _DENIED_ACROSS.fullmatch(text, ends[before - 1], start):
            return True
    return False


def _without_denials(step: str, text: str) -> str:
    """Without the clauses that deny the step in its own words, which a small judge may take for the step."""
    if not any(is_negated(step, each) for each in sentences(text)):
        return text
    parts = (each for sentence in sentences(text) for each in clauses(sentence))
    return " ".join(each.strip() for each in parts if not is_negated(step, each))


async def _longest_in_order(steps: Sequence[Decision], text: str) -> tuple[int, ...]:
    """One misplaced step doesn't fail the others. Steps that are in order cost one question each."""
    items = [each.item for each in steps]
    places = [find_step(each, text) for each in items]

    async def extended(chain: _Chain, index: int) -> _Chain | None:
        last, step, own = steps[chain.steps[-1]], steps[index], places[index]
        # "Which happens first?" has no answer for a step that is asked for twice.
        is_repeated = max(items.count(last.item), items.count(step.item)) > 1
        if own and chain.end >= 0 and (is_repeated or not (last.wording or step.wording)):
            later = own[bisect_right(own, chain.end) :]
            return _Chain((*chain.steps, index), later[0]) if later else None
        if last.item != step.item and await happens_before(text, _wording(last, text), _wording(step, text)):
            return _Chain((*chain.steps, index), own[0] if own else -1)
        return None

    chains: list[_Chain] = []
    for index, own in enumerate(places):
        found = None
        for chain in sorted(chains, key=lambda each: (-len(each.steps), each.end)):
            if found := await extended(chain, index):
                break
        chains.append(found or _Chain((index,), own[0] if own else -1))
    return max((each.steps for each in chains), key=len, default=())


def _wording(step: Decision, text: str) -> str:
    if step.wording:
        return step.wording
    start = min(place for form in aliases_of(step.item) for place in find_item(without_numbering(form), text))
    return text[start : start + _QUOTED]


def _note(groups: dict[str, list[Decision]]) -> str:
    return "; ".join(
        tr(template, items=comma_list(tr(each.reason, item=aliases_of(each.item)[0]) for each in found))
        for template, found in groups.items()
        if found
    )
