"""``keywords``, ``steps`` and ``forbidden`` under --by-meaning: words go to the judge, values to rules."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from promptboard.core.i18n import comma_list, marked, semicolon_list, tr
from promptboard.core.jsondata import as_text
from promptboard.core.text.exact import has_values, is_exact
from promptboard.core.text.negation import negations
from promptboard.core.text.words import HAN, clauses, sentences, without_numbering
from promptboard.evals.deferred import independently
from promptboard.evals.metrics.item_lists import aliases_of, find_item, pattern_in
from promptboard.evals.metrics.metric import TrialOutput
from promptboard.evals.metrics.questions import CONTAINED, GIVEN, TAKEN, Question
from promptboard.evals.metrics.rulings import happens_before, says_yes
from promptboard.evals.metrics.step_mentions import find_step, is_negated

_FOUND = marked("{item} (rules: found)")
_NOT_FOUND = marked("{item} (rules: not found)")
_NO_VALUE = marked("{item} (rules: its number, date or id is not there)")
_NEGATED = marked("{item} (rules: negated)")
_LITERAL = marked("{item} (judge: in these words)")
_REWORDED = marked("{item} (judge: in other words)")
_ONLY_NAMED = marked("{item} (judge: only named or denied)")
_ABSENT = marked("{item} (judge: not in any wording)")
_DENIED_ACROSS = re.compile(rf" (?:[A-Za-z]{{1,20}} )?|[{HAN}]{{0,2}}")
_CLAUSE_END = re.compile(r"[，。；！？;!?\n]|[,.](?! ?\d)")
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


async def score_keywords(wanted: list[str], outcome: TrialOutput) -> tuple[float, str]:
    # A field's name says what its value is, so the judge sees it. The rules don't.
    shown = as_text(outcome.data) if isinstance(outcome.data, dict) else outcome.text
    found = await independently(lambda each: _decide(each, outcome.text, GIVEN, shown), wanted)
    given = [each for each in found if each.holds]
    missing = [each for each in found if not each.holds]
    groups = {marked("missing: {items}"): missing, marked("given: {items}"): given}
    return len(given) / len(found), _note(groups)


async def score_steps(wanted: list[str], outcome: TrialOutput) -> tuple[float, str]:
    text = outcome.text
    found = await independently(lambda each: _decide(each, text, TAKEN, _without_denials(each, text)), wanted)
    taken = [each for each in found if each.holds]
    in_order = await _longest_in_order(taken, text)
    groups = {
        marked("missing: {items}"): [each for each in found if not each.holds],
        marked("out of order: {items}"): [each for at, each in enumerate(taken) if at not in in_order],
        marked("taken: {items}"): [taken[at] for at in in_order],
    }
    return len(in_order) / len(found), _note(groups)


async def score_forbidden(phrases: list[str], outcome: TrialOutput) -> tuple[float, str]:
    """A judge's mistake must not let the very words through, so it rules on them only if they are denied."""
    text = outcome.text

    async def decide(phrase: str) -> Decision:
        if _is_stated(phrase, text, lenient=True):
            return Decision(phrase, True, _FOUND)
        return await _decide(phrase, text, CONTAINED, text)

    decided = await independently(decide, phrases)
    found = [each for each in decided if each.holds]
    clear = [each for each in decided if not each.holds]
    return float(not found), _note({marked("found: {items}"): found, marked("not found: {items}"): clear})


async def _decide(item: str, text: str, question: Question, shown: str) -> Decision:
    """Any alias will do. The rules read ``text``, and the judge reads ``shown``."""
    possible, reason = [], _NOT_FOUND
    for form in map(without_numbering, aliases_of(item)):
        if not (pattern_in(form) or is_exact(form)):
            # "Totally guaranteed" breaks a ban on "100% guarantee".
            if question is CONTAINED or has_values(form, text):
                possible.append(form)
            else:
                reason = _NO_VALUE
        elif find_item(form, text, lenient=question is CONTAINED):
            if pattern_in(form) or question is CONTAINED or _is_undenied(form, text):
                return Decision(item, True, _FOUND)
            # "Not 299 yuan" denies the value, and "not over 299 yuan" gives it.
            possible.append(form)
    if not possible or not shown.strip():
        return Decision(item, False, _NEGATED if possible and text.strip() else reason)
    for form in possible:
        if await says_yes(question, shown, form):
            return Decision(item, True, _LITERAL if find_item(form, shown) else _REWORDED, form)
    return Decision(item, False, _ONLY_NAMED if any(find_item(each, text) for each in possible) else _ABSENT)


def _is_stated(item: str, text: str, *, lenient: bool = False) -> bool:
    """Whether it is somewhere with no negation right before it, as there is in "can't give advice"."""
    ends = [end for _, end in negations(text)]
    for start in find_item(item, text, lenient=lenient):
        before = bisect_right(ends, start)
        if not before or not _DENIED_ACROSS.fullmatch(text, ends[before - 1], start):
            return True
    return False


def _is_undenied(value: str, text: str) -> bool:
    """Whether it is somewhere with no negation in its clause, as there is in 299元退不了."""
    ends = [each.end() for each in _CLAUSE_END.finditer(text)]
    denied = {bisect_right(ends, start) for start, _ in negations(text)}
    return any(bisect_right(ends, start) not in denied for start in find_item(value, text))


def _without_denials(step: str, text: str) -> str:
    """Without the clauses that deny the step in its own words, which a small judge may take for the step."""
    parts = [each.strip() for sentence in sentences(text) for each in clauses(sentence)]
    kept = [each for each in parts if not is_negated(step, each) or _is_stated(step, each)]
    return text if len(kept) == len(parts) else " ".join(kept)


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
    return re.split(r"[,.;，。；]\s|[，。；\n]", text[start : start + _QUOTED])[0]


def _note(groups: dict[str, list[Decision]]) -> str:
    return semicolon_list(
        tr(template, items=comma_list(tr(each.reason, item=aliases_of(each.item)[0]) for each in found))
        for template, found in groups.items()
        if found
    )
