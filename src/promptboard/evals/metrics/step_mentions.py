"""Where a text has a step's words, and whether it denies the step there."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from promptboard.core.text.clauses import BREAK, Stem, compounds, is_han, stems
from promptboard.core.text.scripts import simplified
from promptboard.core.text.segments import CONTEXT, is_whole, segments
from promptboard.core.text.wholes import has_versions, joints
from promptboard.core.text.words import without_numbering
from promptboard.evals.metrics.item_lists import (
    aliases_of,
    find_item,
    pattern_in,
)

# How many other words, or Chinese characters, may stand between two words of a step.
_GAP, _HAN_GAP = 3, 5
_FAILED = "failed|skipped|denied|rejected|declined|refused|pending|impossible|prohibited|forbidden|incomplete"
_DONE = "possible|done|completed?|successful|performed|allowed"
# The outcome may follow as a predicate, or after a colon, a dash or a bracket, as in a checklist.
_UNDONE_AFTER = re.compile(
    rf" (?:has |have )?failed\b| (?:is|was|were|are|has been|have been|remains) (?:still )?(?:{_FAILED})\b"
    rf"| (?:is|was|were|are|has|have)(?:n['’]t| not) (?:yet )?(?:been )?(?:{_DONE})\b"
    rf"|\** ?[-:：—–(（|][ *]{{0,3}}"
    rf"(?:not (?:yet )?(?:{_DONE})\b|(?:{_FAILED}|no|not yet|to ?do|否)(?! ?\w)|[❌✗✘])"
    r"|(?:\** ?[-:：—–(（|][ *]{0,3}|申请|请求)?(?:[尚还暂并仍均已]|仍然)?"
    r"(?:失败|不了(?!解)|(?:未能?|没有?|不)(?:成功|完成|通过)|(?:未|没有?)(?:做|执行|进行)(?!\w)"
    r"|(?:被|遭到?)(?:拒|驳回|取消|跳过)|待(?:完成|处理|办|定)(?!\w))",
    re.IGNORECASE,
)
# These deny only the verb that follows: in 为避免触电先断电 the step is taken.
_UNDONE_BEFORE = re.compile(
    r"(?:\b(?:forg[eo]t(?:ten)? to|neglected to|skip(?:ped)?|avoid(?:ed|s)?|refrain from|instead of"
    r"|rather than) (?:the )?"
    r"|(?:跳过|避免|以免|防止|杜绝|难以|很难|忘记?|放弃|暂缓|省略|[等有尚]待|(?P<alone>[免待]))了?(?:去|再|直接)?"
    # An empty check box, and text that is struck through.
    r"|\[ \] ?|[☐❌✗✘] ?|(?<!\S)~~"
    # The 不 of 不断电 is no negation to ``negations``, which reads 不断.
    r"|(?<!不得)[不没未])\Z",
    re.IGNORECASE,
)
# 别忘了 and "never skip" ask for the step.
_DOUBLE_NEGATIVE = re.compile(r"(?:[不别勿没][要能可得有]?|(?:not|n['’]t|never) )\Z", re.IGNORECASE)
_LOOK_BACK = 20
_PARTICLE = re.compile(r"\b(?:(?P<positive>[io]n(?:to)?)|off|out)\b", re.IGNORECASE | re.ASCII)
_OWN_PARTICLE = re.compile(r"\A\W*\w+ [io]n\b| [io]n\Z", re.IGNORECASE | re.ASCII)
_THEN_PARTICLE = re.compile(
    r"(?: (?:it|them|you|me|him|her|us|back|again)){0,2}[- ](?:[io]n(?:to)?|off|out)\b", re.IGNORECASE
)
_MOVABLE = ("off", "out", "up", "down")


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
        found = list(
            _mentions(simplified(without_numbering(form)), step_tokens, *_read(text, whole, by_value=True))
        )
        if not found and all(each.text.isalpha() for each in step_tokens):
            # A word of the step may be part of a value in the text: "hours" in "24 hours".
            found += _mentions(
                simplified(without_numbering(form)), step_tokens, *_read(text, whole, by_value=False)
            )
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
    if len(words) > 2 and words[1] in _MOVABLE:
        orders += [[words[0], *words[2:], words[1]], [*words[2:], *words[:2]]]
    for order in orders:
        for indexes in _matches(order, tokens):
            matched = [tokens[index] for index in indexes]
            start, end = matched[0].start, matched[-1].end
            if not (
                _are_whole(indexes, tokens, text)
                and _has_particle(step, text, start, end)
                and _has_values(step, text, matched)
            ):
                continue
            negated = (
                any(each.negated for each in matched)
                or _UNDONE_AFTER.search(text[start:end])
                or _UNDONE_AFTER.match(text, end)
                or _is_undone_before(text, start)
                or (order is not words and _is_undone_before(text, matched[-verb].start))
            )
            yield matched[-1].start, bool(negated) == negative


def _is_undone_before(text: str, at: int) -> bool:
    back = max(at - _LOOK_BACK, 0)
    if not (found := _UNDONE_BEFORE.search(text, back, at)):
        return False
    # The 待 of 接待 is no word of its own.
    if found["alone"] and len(segments(text[back : found.end("alone")])[-1].text) > 1:
        return False
    return not _DOUBLE_NEGATIVE.search(text, back, found.start())


def _has_particle(step: str, text: str, start: int, end: int) -> bool:
    """The particles "in" and "on" are not content words, but "log out" is not `log in`."""
    if not _OWN_PARTICLE.search(step):
        return True
    following = _THEN_PARTICLE.match(text, end)
    if found := _PARTICLE.search(text, start, following.end() if following else end):
        return bool(found["positive"])
    return not step.lower().endswith((" in", " on"))


def _has_values(step: str, text: str, matched: Sequence[Stem]) -> bool:
    """Whether the amounts are not parts of longer ones, and versions are as written."""
    numbers = [each for each in matched if each.text[0].isdigit()]
    if numbers and not joints(step) and not joints(text).isdisjoint((numbers[0].start, numbers[-1].end)):
        return False
    return has_versions(step, text[matched[0].start : matched[-1].end])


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
                # The first 库 of 仓库库存 leads nowhere, so only the last word stops at its first place.
                if (index in reached and number == len(words) - 1) or tokens[index].text == BREAK:
                    break
        paths = reached
    return list(paths.values())


def _is(token: Stem, word: str) -> bool:
    return token.text == word or word in token.also
