"""Chinese words, by jieba's dictionary."""

from __future__ import annotations

from typing import NamedTuple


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
