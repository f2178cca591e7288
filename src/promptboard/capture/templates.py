"""A template: the text that some requests share, with a hole wherever they differ."""

from __future__ import annotations

import difflib
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from promptboard.capture.clock import local_now, with_now_as
from promptboard.core.sequences import common_ends
from promptboard.core.text.words import HAN

UNNAMED = "…"
HOLE = re.compile(r"\{\{ (\w+|…) \}\}")
_TOKEN = re.compile(rf"\{{\{{ (?:\w+|…) \}}\}}|[^\W{HAN}]+|.", re.DOTALL)
# Two holes with next to nothing between them are one piece of data, whose parts agreed by chance.
_CHANCE = re.compile(r"\{\{ … \}\}(?:\W{0,8}?(?:\w{1,3}\W{0,8}?)?\{\{ … \}\})+")
# A shorter value may be in a prompt by chance.
_DISTINCTIVE, _DISTINCTIVE_AMONG_OTHERS = 8, 2
# A value is there by chance if so many texts all have it, with so many characters on each side.
_COMPARED, _CONTEXT = 50, 3
# Text inside a stretch that differs is kept only from this length on.
_SHARED = 12
# The most pairs of lines or words that are compared. Above it, only a common start and end are kept.
_MAX_PAIRS = 250_000


def hole(name: str = UNNAMED) -> str:
    return f"{{{{ {name} }}}}"


def fixed_text(template: str) -> str:
    return HOLE.sub("", template).strip()


def infer(texts: Sequence[tuple[str, Mapping[str, str]]]) -> str:
    """A template that every text fits. Each comes with the values that may be in it, and their names."""
    distinct = dict(texts)
    if len(distinct) == 1 and len({tuple(known) for _, known in texts}) > 1:
        return with_now_as(texts[0][0], hole("now"), local_now())
    some = list(distinct)[:_COMPARED] if len(distinct) > 1 else []
    masked = {text: mask(text, known, some) for text, known in distinct.items()}
    # The commonest form is the least likely to have a value that is there by chance.
    template = Counter(masked.values()).most_common(1)[0][0]
    for text, form in masked.items():
        if match(template, text) is None or (form != template and not _fills_alike(template, text, distinct)):
            template = _merge(template, form)
    return with_now_as(template, hole("now"), local_now())


def _fills_alike(template: str, text: str, known: Mapping[str, Mapping[str, str]]) -> bool:
    """Whether each named hole holds the value of that name, and no more."""
    values = zip(HOLE.findall(template), match(template, text, known[text]) or (), strict=False)
    names = set(known[text].values())
    return all(name not in names or known[text].get(value.strip()) == name for name, value in values)


def mask(text: str, known: Mapping[str, str], others: Sequence[str] = ()) -> str:
    """With a hole for each known value, except where all the ``others`` have that text too."""
    taken: list[tuple[int, int, str]] = []
    for value in sorted(known, key=len, reverse=True):
        spans = [
            (start, end, known[value])
            for start, end in _occurrences(text, value)
            if not any(start < last and first < end for first, last, _ in taken)
            and not (others and all(_in_context(text, start, end) in each for each in others))
        ]
        if len(spans) == 1 or len(value) >= (_DISTINCTIVE_AMONG_OTHERS if others else _DISTINCTIVE):
            taken += spans
    for start, end, name in sorted(taken, reverse=True):
        text = text[:start] + hole(name) + text[end:]
    return text


def _occurrences(text: str, value: str, most: int = 20) -> Iterator[tuple[int, int]]:
    """Those that are not a part of a longer word."""
    end = 0
    while most and (start := text.find(value, end)) >= 0:
        end, most = start + len(value), most - 1
        edges = text[max(start - 1, 0) : start + 1], text[end - 1 : end + 1]
        if not any(len(pair) == 2 and pair.isascii() and pair.isalnum() for pair in edges):
            yield start, end


def _in_context(text: str, start: int, end: int) -> str:
    return text[max(0, start - _CONTEXT) : end + _CONTEXT]


def match(
    template: str, text: str, known: Mapping[str, str] | None = None, *, from_end: bool = False
) -> list[str] | None:
    """What fills each hole, or None if the text doesn't fit.

    A hole holds the ``known`` value of its name if it can. Any other is as short as can be, taken in turn
    from the start or ``from_end``.
    """
    first, *rest = HOLE.split(template)
    names = Counter((known or {}).values())
    given = {name: value for value, name in (known or {}).items() if names[name] == 1 and value in text}
    pieces = [first]
    for name, after in zip(rest[::2], rest[1::2], strict=True):
        if name in given:
            pieces[-1] += given[name] + after
        else:
            pieces.append(after)
    if (values := _between(pieces, text, from_end)) is None:
        return match(template, text, from_end=from_end) if given else None
    return [given[name] if name in given else values.pop(0) for name in rest[::2]]


def _between(pieces: Sequence[str], text: str, from_end: bool) -> list[str] | None:
    if from_end:
        values = _between([each[::-1] for each in reversed(pieces)], text[::-1], False)
        return values and [each[::-1] for each in reversed(values)]
    if len(pieces) == 1:
        return [] if text == pieces[0] else None
    values, at, stop = [], len(pieces[0]), len(text) - len(pieces[-1])
    if not (text.startswith(pieces[0]) and text.endswith(pieces[-1]) and at <= stop):
        return None
    for piece in pieces[1:-1]:
        if (end := text.find(piece, at, stop)) < 0:
            return None
        values.append(text[at:end])
        at = end + len(piece)
    return [*values, text[at:stop]]


def _merge(one: str, other: str) -> str:
    # Each line starts with its line break, so that a hole for extra lines never hides the next heading.
    lines = [re.split(r"(?=\n)", each) for each in (one, other)]
    pieces = [
        before if before == after else _merge_words(before, after) for before, after in _stretches(*lines)
    ]
    return _CHANCE.sub(hole(), "".join(pieces))


def _merge_words(one: str, other: str) -> str:
    stretches = list(_stretches(_TOKEN.findall(one), _TOKEN.findall(other)))
    return "".join(
        before if before == after and (index in (0, len(stretches) - 1) or len(before) >= _SHARED) else hole()
        for index, (before, after) in enumerate(stretches)
    )


def _stretches(one: list[str], other: list[str]) -> Iterator[tuple[str, str]]:
    """Both sequences in pairs of stretches, which are equal or differ."""
    start, end = common_ends(one, other)
    a, b = one[start : len(one) - end], other[start : len(other) - end]
    pairs = [(a, b)]
    if len(a) * len(b) <= _MAX_PAIRS:
        edits = difflib.SequenceMatcher(None, a, b).get_opcodes()
        pairs = [(a[i:j], b[k:m]) for _, i, j, k, m in edits]
    for before, after in [(one[:start],) * 2, *pairs, (one[len(one) - end :],) * 2]:
        if before or after:
            yield "".join(before), "".join(after)
