"""``steps``: the share of the required steps that the output takes, in order."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from promptboard.core.i18n import comma_list, marked, tr
from promptboard.core.text.clauses import BREAK, Stem, is_han, stems
from promptboard.evals.metrics.item_lists import Aliases, Items, aliases_of, list_metric, pattern_in
from promptboard.evals.metrics.keywords import find_item
from promptboard.evals.metrics.metric import Metric

# How many other words, or Chinese characters, may stand between two words of a step.
_GAP, _HAN_GAP = 3, 5
_NUMBERING = re.compile(r"^(?:\d{1,2}(?:[.)] |[、）]|\.(?=\D))|[-*•] )")
_UNDONE_AFTER = re.compile(
    r" (?:(?:has |have )?failed|(?:is|was|were|are)(?:n['’]t| not) (?:possible|done)|(?:is|was) impossible"
    r"|(?:is|was) skipped)\b|失败|不了|未成功|未完成",
    re.IGNORECASE,
)
_UNDONE_BEFORE = re.compile(
    r"(?:\b(?:forgot to|skipped|instead of|rather than) (?:the )?|跳过了?)$", re.IGNORECASE
)


def steps(required: Items = (), *, aliases: Aliases | None = None) -> Metric:
    """The share of ``required``, and then of the column ``steps``, that is taken in order."""
    return list_metric("steps", required, aliases, _score)


def _score(wanted: list[str], text: str) -> tuple[float, str]:
    tokens = stems(text)
    mentions = [
        [each for form in aliases_of(step) for each in _mentions(form, text, tokens)] for step in wanted
    ]
    places = [sorted(place for place, agrees in each if agrees) for each in mentions]
    met = _longest_in_order(places)
    problems: dict[str, list[str]] = {}
    for index, step in enumerate(wanted):
        if index in met:
            continue
        if places[index]:
            template = marked("out of order: {items}")
        else:
            template = marked("negated: {items}") if mentions[index] else marked("missing: {items}")
        problems.setdefault(template, []).append(aliases_of(step)[0])
    note = "; ".join(tr(template, items=comma_list(names)) for template, names in problems.items())
    return len(met) / len(wanted), note


def _mentions(step: str, text: str, tokens: Sequence[Stem]) -> Iterator[tuple[int, bool]]:
    """Where each mention ends, and whether it agrees with the step on negation."""
    step_tokens = [] if pattern_in(step) else stems(_NUMBERING.sub("", step))
    if not step_tokens:
        yield from ((place, True) for place in find_item(step, text))
        return
    negative = any(each.negated for each in step_tokens) or bool(_UNDONE_AFTER.search(step))
    words = [each.text for each in step_tokens]
    # The verb may come last: "the stock was checked", 库存已检查.
    verb = 2 if is_han(words[0]) else 1
    orders = [words, words[verb:] + words[:verb]] if len(words) >= 2 * verb else [words]
    for order in orders:
        for first, last in _matches(order, tokens):
            start, end = tokens[first].start, tokens[last].end
            negated = (
                any(each.negated for each in tokens[first : last + 1] if each.text in words)
                or _UNDONE_AFTER.search(text[start:end])
                or _UNDONE_AFTER.match(text, end)
                or _UNDONE_BEFORE.search(text[max(start - 20, 0) : start])
            )
            yield tokens[last].start, bool(negated) == negative


def _matches(words: Sequence[str], tokens: Sequence[Stem]) -> Iterator[tuple[int, int]]:
    """The first and last index of each stretch of a clause that holds the words in their order."""
    ends = {index: index for index, each in enumerate(tokens) if each.text == words[0]}
    for number, word in enumerate(words[1:], 1):
        gap = _HAN_GAP if is_han(word) else _GAP
        # Most Chinese words have two characters, so a gap there would split the first or the last word.
        if is_han(word) and is_han(words[number - 1]) and number in (1, len(words) - 1):
            gap = 0
        reached = {}
        for end, first in ends.items():
            for index in range(end + 1, min(end + gap + 2, len(tokens))):
                if tokens[index].text == word:
                    reached[index] = first
                if tokens[index].text in (word, BREAK):
                    break
        ends = reached
    return ((first, last) for last, first in ends.items())


def _longest_in_order(places: Sequence[Sequence[int]]) -> tuple[int, ...]:
    """The longest sequence of steps found in order, so that one misplaced step doesn't fail the others."""
    # For each length, the chain of steps that ends earliest.
    chains: list[tuple[int, tuple[int, ...]]] = [(-1, ())]
    for step, own in enumerate(places):
        for length, (end, chain) in reversed(list(enumerate(chains, 1))):
            if (index := bisect_right(own, end)) < len(own) and (
                length == len(chains) or own[index] < chains[length][0]
            ):
                chains[length : length + 1] = [(own[index], (*chain, step))]
    return chains[-1][1]
