"""Long texts in pieces that a model can read."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from promptboard.core.text.words import sentences


def chunks(text: str, limit: int, size: Callable[[str], int], *, overlap: bool = False) -> list[str]:
    """The whole text, in pieces of at most ``limit`` by ``size`` that end with a sentence where they can.

    With ``overlap``, a piece opens with the last sentence of the one before, if there is room.
    """
    if size(text) <= limit:
        return [text]
    groups: list[list[str]] = [[]]
    used = last = 0
    for sentence in sentences(text) or [text]:
        for piece in _split_in_halves(sentence, limit, size):
            length = size(piece) + 1  # The space that joins it may be a token.
            if groups[-1] and used + length > limit:
                repeat_last = overlap and last + length <= limit
                groups.append(groups[-1][-1:] if repeat_last else [])
                used = last if repeat_last else 0
            groups[-1].append(piece)
            used, last = used + length, length
    return [" ".join(group) for group in groups]


def _split_in_halves(text: str, limit: int, size: Callable[[str], int]) -> Iterator[str]:
    if len(text) < 2 or size(text) <= limit:
        yield text
        return
    middle = len(text) // 2
    cut = max(text.rfind(mark, middle // 2, middle) for mark in " ，；、") + 1 or middle
    yield from _split_in_halves(text[:cut], limit, size)
    yield from _split_in_halves(text[cut:], limit, size)
