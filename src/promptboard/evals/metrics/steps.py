"""``steps``: the share of the required steps that the output takes, in order."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from promptboard.core.text.clauses import BREAK, Stem, is_han, stems
from promptboard.evals.metrics.keywords import find
from promptboard.evals.metrics.listed import Aliases, Items, forms, list_metric, pattern_in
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
    return list_metric("steps", required, aliases, _judge)


def _judge(wanted: list[str], text: str) -> tuple[float, str]:
    said = stems(text)
    mentions = [[each for form in forms(step) for each in _mentions(form, text, said)] for step in wanted]
    places = [sorted(place for place, agrees in each if agrees) for each in mentions]
    met = _longest_in_order(places)
    faults: dict[str, list[str]] = {}
    for at, step in enumerate(wanted):
        if at not in met:
            fault = "out of order" if places[at] else "negated" if mentions[at] else "missing"
            faults.setdefault(fault, []).append(forms(step)[0])
    return len(met) / len(wanted), "; ".join(f"{fault}: {', '.join(each)}" for fault, each in faults.items())


def _mentions(step: str, text: str, said: Sequence[Stem]) -> Iterator[tuple[int, bool]]:
    """Where each mention ends, and whether it is negative just when the step is."""
    asked = [] if pattern_in(step) else stems(_NUMBERING.sub("", step))
    if not asked:
        yield from ((place, True) for place in find(step, text))
        return
    negative = any(each.negated for each in asked) or bool(_UNDONE_AFTER.search(step))
    words = [each.text for each in asked]
    # The verb may come last: "the stock was checked", 库存已检查.
    verb = 2 if is_han(words[0]) else 1
    orders = [words, words[verb:] + words[:verb]] if len(words) >= 2 * verb else [words]
    for order in orders:
        for first, last in _runs(order, said):
            start, end = said[first].start, said[last].end
            negated = (
                any(each.negated for each in said[first : last + 1] if each.text in words)
                or _UNDONE_AFTER.search(text[start:end])
                or _UNDONE_AFTER.match(text, end)
                or _UNDONE_BEFORE.search(text[max(start - 20, 0) : start])
            )
            yield said[last].start, bool(negated) == negative


def _runs(words: Sequence[str], said: Sequence[Stem]) -> Iterator[tuple[int, int]]:
    """The first and last index of each stretch of a clause that holds the words in their order."""
    ends = {at: at for at, each in enumerate(said) if each.text == words[0]}
    for number, word in enumerate(words[1:], 1):
        gap = _HAN_GAP if is_han(word) else _GAP
        # Most Chinese words have two characters, so a gap there would split the first or the last word.
        if is_han(word) and is_han(words[number - 1]) and number in (1, len(words) - 1):
            gap = 0
        reached = {}
        for end, first in ends.items():
            for at in range(end + 1, min(end + gap + 2, len(said))):
                if said[at].text == word:
                    reached[at] = first
                if said[at].text in (word, BREAK):
                    break
        ends = reached
    return ((first, last) for last, first in ends.items())


def _longest_in_order(places: Sequence[Sequence[int]]) -> tuple[int, ...]:
    """The most steps that can be given rising places, so that one stray step costs only itself."""
    # For each length, the chain of steps that ends earliest.
    chains: list[tuple[int, tuple[int, ...]]] = [(-1, ())]
    for step, own in enumerate(places):
        for length, (end, chain) in reversed(list(enumerate(chains, 1))):
            if (at := bisect_right(own, end)) < len(own) and (
                length == len(chains) or own[at] < chains[length][0]
            ):
                chains[length : length + 1] = [(own[at], (*chain, step))]
    return chains[-1][1]
