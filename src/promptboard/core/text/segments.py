"""Chinese words, by jieba's dictionary."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

from promptboard.core.text.regexes import lazy
from promptboard.core.text.words import HAN

# How many characters on each side of a phrase decide where its words end.
CONTEXT = 6
# The sum of the counts in jieba's dictionary.
_TOTAL = 60_000_000
# A phrase that someone looks for is taken to be at least this common, even if the dictionary lacks it.
_MIN_COUNT = 300
# How much less likely than the best reading, as a natural logarithm, a reading with the phrase may be. That
# depends on how many of its ends cut a word that it only overlaps. benchmarks/whole_words.py measures these.
_MAX_LOSS = {0: 20.0, 1: 4.5, 2: 0.0}
# jieba's tags for adverbs, conjunctions, prepositions, pronouns, particles and places.
_NOT_JOINED = frozenset(["d", "c", "p", "r", "u", "uj", "ul", "ns"])

_RUN = lazy(f"[{HAN}]*")


class Segment(NamedTuple):
    """``text[start:end]`` of the whole. ``tag`` is jieba's part of speech, such as "n", "v" or "eng"."""

    start: int
    end: int
    text: str
    tag: str


def segments(text: str) -> list[Segment]:
    """The dictionary's words, which cover the text. A word that it lacks comes as its characters."""
    import rjieba

    found, at = [], 0
    # jieba reads UTF-8, which can't hold half of a surrogate pair. Its guesses at unknown words are often
    # wrong (天无 in 7天无理由), so they are off.
    for word, tag in rjieba.tag(text.encode(errors="replace").decode(), False):
        found.append(Segment(at, at + len(word), text[at : at + len(word)], tag))
        at += len(word)
    return found


def is_whole(before: str, phrase: str, after: str, *, lenient: bool = False) -> bool:
    """Whether it is words here, or part of a compound: 订单 in 订单号, but not 上海 in 马上海运.

    With ``lenient``, so is what may be short for the words that it cuts: 低价 in 最低价格.
    """
    before = _run(before[: -CONTEXT - 1 : -1])[::-1] if _run(phrase[:1]) else ""
    after = _run(after[:CONTEXT]) if _run(phrase[-1:]) else ""
    if len(phrase) < 2 or not (before or after) or _is_likely(before, phrase, after):
        return True
    return lenient and _may_be_short(before, phrase, after)


@lru_cache(maxsize=4096)
def _may_be_short(before: str, phrase: str, after: str) -> bool:
    """Content words are shortened and joined. Function words and names of places are neither."""
    start, end = len(before), len(before + phrase)
    covering = [each for each in segments(before + phrase + after) if each.end > start and each.start < end]
    own = segments(phrase)
    # A whole adverb may start such a word, as 最 does.
    words = [each for each in covering if each.tag != "d" or each.start < start or each.end > end]
    return not any(each.tag in _NOT_JOINED for each in [*words, *(own if len(own) == 1 else ())])


@lru_cache(maxsize=4096)
def _is_likely(before: str, phrase: str, after: str) -> bool:
    # The segmenter's best reading alone would lose true hits, such as 微信 in 加/微/信号.
    text, start, end = before + phrase + after, len(before), len(before + phrase)
    covering = [each for each in segments(text) if each.end > start and each.start < end]
    cuts = (covering[0].start < start) + (covering[-1].end > end)
    if not cuts:
        return True
    own = max(_likelihood(phrase), math.log(_MIN_COUNT / _TOTAL))
    loss = _likelihood(text) - (_likelihood(before) + own + _likelihood(after))
    return loss <= _MAX_LOSS[cuts if len(covering) > 1 else 0]


def tag_at(text: str, at: int) -> str:
    """The part of speech of the Chinese word that starts here, or nothing."""
    return _first_tag(_run(text[at : at + CONTEXT]))


@lru_cache(maxsize=4096)
def _first_tag(run: str) -> str:
    return segments(run)[0].tag if run else ""


def _run(text: str) -> str:
    return match[0] if (match := _RUN.match(text)) else ""


def _likelihood(text: str) -> float:
    import rjieba

    # For one word, the suggested frequency is its count in the dictionary, give or take one.
    words = rjieba.cut(text.encode(errors="replace").decode(), False)
    return sum(math.log(rjieba.suggest_freq(word) / _TOTAL) for word in words)
