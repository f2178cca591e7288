"""Where a text has a step's words, and whether it denies the step there."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from promptboard.core.text.clauses import BREAK, Stem, compounds, is_han, stems
from promptboard.core.text.scripts import simplified
from promptboard.core.text.segments import CONTEXT, is_whole
from promptboard.core.text.words import without_numbering
from promptboard.evals.metrics.item_lists import (
    aliases_of,
    find_item,
    pattern_in,
)

# How many other words, or Chinese characters, may stand between two words of a step.
_GAP, _HAN_GAP = 3, 5
_UNDONE_AFTER = re.compile(
    r" (?:(?:has |have )?failed|(?:is|was|were|are)(?:n['’]t| not) (?:possible|done)|(?:is|was) impossible"
    r"|(?:is|was) skipped)\b|失败|不了|未成功|未完成",
    re.IGNORECASE,
)
_UNDONE_BEFORE = re.compile(
    r"(?:\b(?:forgot to|skipped|instead of|rather than) (?:the )?|跳过了?)$", re.IGNORECASE
)


def find_step(step: str, text: str) -> list[int]:
    """Where the step, or an alias of it, is taken and not negated, in order.

    A place is the start of the step's last word, or of a pattern's match.
    """
    return sorted({place for place, agrees in _all_mentions(step, text) if agrees})


def is_negated(step: str, text: str) -> bool:
    """Whether the text has the step's words, and denies it wherever it does."""
    mentions = [agrees for _, agrees in _all_mentions(step, text)]
    return bool(mentions) and not any(mentions)


def _all_mentions(step: str, text: str) -> Iterator[tuple[int, bool]]:
    """Where each mention ends, and whether it agrees with the step on negation."""
    for form in aliases_of(step):
        whole = compounds(form)
        step_tokens = [] if pattern_in(form) else stems(without_numbering(form), whole)
        if not step_tokens:
            yield from ((place, True) for place in find_item(form, text))
            continue
        found = list(_mentions(simplified(form), step_tokens, *_read(text, whole, by_value=True)))
        if not found and all(each.text.isalpha() for each in step_tokens):
            # A word of the step may be part of a value in the text: "hours" in "24 hours".
            found += _mentions(simplified(form), step_tokens, *_read(text, whole, by_value=False))
        yield from found


@lru_cache(maxsize=8)
def _read(text: str, whole: tuple[str, ...], *, by_value: bool) -> tuple[str, list[Stem]]:
    return simplified(text), stems(text, whole, by_value=by_value)


def _mentions(
    step: str, step_tokens: Sequence[Stem], text: str, tokens: Sequence[Stem]
) -> Iterator[tuple[int, bool]]:
    negative = any(each.negated for each in step_tokens) or bool(_UNDONE_AFTER.search(step))
    words = [each.text for each in step_tokens]
    # The verb may come last: "the stock was checked", 库存已检查.
    verb = 2 if is_han(words[0]) else 1
    orders = [words, words[verb:] + words[:verb]] if len(words) >= 2 * verb else [words]
    for order in orders:
        for indexes in _matches(order, tokens):
            if not _are_whole(indexes, tokens, text):
                continue
            matched = [tokens[index] for index in indexes]
            start, end = matched[0].start, matched[-1].end
            negated = (
                any(each.negated for each in matched)
                or _UNDONE_AFTER.search(text[start:end])
                or _UNDONE_AFTER.match(text, end)
                or _UNDONE_BEFORE.search(text[max(start - 20, 0) : start])
            )
            yield matched[-1].start, bool(negated) == negative


def _are_whole(indexes: Sequence[int], tokens: Sequence[Stem], text: str) -> bool:
    """Whether each run of neighbouring Chinese characters is words of the text: 断电 is not in 判断了电池."""
    runs: list[list[int]] = []
    for index in indexes:
        if not is_han(tokens[index].text):
            continue
        if runs and runs[-1][-1] == index - 1:
            runs[-1].append(index)
        else:
            runs.append([index])
    for run in runs:
        start, end = tokens[run[0]].start, tokens[run[-1]].end
        # A particle or a number next to the run may be the step's own, as in 已经 and 一个.
        neighbours = [*tokens[max(run[0] - 1, 0) : run[0]], *tokens[run[-1] + 1 : run[-1] + 2]]
        edges = {at for each in neighbours if is_han(each.text) for at in (each.start, each.end)}
        before = text[max(start - CONTEXT, 0) : start] if start in edges else ""
        after = text[end : end + CONTEXT] if end in edges else ""
        if not is_whole(before, "".join(tokens[index].text for index in run), after):
            return False
    return True


def _matches(words: Sequence[str], tokens: Sequence[Stem]) -> list[tuple[int, ...]]:
    """The indexes of the words, for each stretch of a clause that holds them in their order."""
    paths: dict[int, tuple[int, ...]] = {
        index: (index,) for index, each in enumerate(tokens) if _is(each, words[0])
    }
    for number, word in enumerate(words[1:], 1):
        gap = _HAN_GAP if is_han(word) else _GAP
        # Most Chinese words have two characters, so a gap there would split the first or the last word.
        if is_han(word) and is_han(words[number - 1]) and number in (1, len(words) - 1):
            gap = 0
        reached = {}
        for end, path in paths.items():
            for index in range(end + 1, min(end + gap + 2, len(tokens))):
                if _is(tokens[index], word):
                    reached[index] = (*path, index)
                if index in reached or tokens[index].text == BREAK:
                    break
        paths = reached
    return list(paths.values())


def _is(token: Stem, word: str) -> bool:
    return token.text == word or word in token.also
