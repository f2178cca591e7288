"""Find the answers in a reply that may also hold reasoning, prose and fences."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

# Repair is slow on long text, and a reply this long with broken JSON is better asked again.
MAX_REPAIR = 50_000

_TOKEN = re.compile(r"""\\.|["'{}\[\]]""", re.DOTALL)
_FENCED = re.compile(r"^[ \t]*```\w*[ \t]*\n(.*?)\n?[ \t]*```", re.DOTALL | re.MULTILINE)


def without_thinking(text: str) -> str:
    """What follows a reasoning model's thoughts, whose opening tag some servers leave out."""
    opened = text.lstrip().startswith("<think>")
    before, closed, after = text.partition("</think>")
    if not closed:
        return "" if opened else text
    return after if opened or ("<think>" not in before and not list(whole(text))) else text


def whole(text: str) -> Iterator[Any]:
    """The text's value, if all of it is JSON."""
    with suppress(ValueError, RecursionError):
        yield json.loads(text, strict=False, parse_constant=_refuse)


def structures(text: str) -> Iterator[list[Any]]:
    """Groups of the JSON values in a text, from the likeliest to be its answer to the least."""
    yield list(whole(text))
    fenced = _FENCED.findall(text)
    yield [value for block in fenced for value in whole(block)]
    spans = list(_spans(text))
    yield [value for span in spans for value in whole(span)]
    yield [value for span in spans if not list(whole(span)) for value in _repaired(span)]


def phrases(text: str) -> Iterator[list[Any]]:
    """Groups of the pieces of a text that may be a bare label or number."""
    yield [text]
    yield _FENCED.findall(text)
    lines = [line for line in text.splitlines() if line.strip()]
    ends = lines[:1] + lines[-1:]
    yield ends
    yield [parts[1] for line in ends if len(parts := re.split(r": |：", line)) == 2]


def _refuse(constant: str) -> None:
    raise ValueError(constant)


def _spans(text: str) -> Iterator[str]:
    """The outermost bracketed stretches. One that is never closed is not guessed at."""
    depth, start, quote = 0, 0, ""
    for match in _TOKEN.finditer(text):
        token = match[0]
        if quote:
            quote = "" if token == quote else quote
        elif token in "{[":
            start = start if depth else match.start()
            depth += 1
        elif depth and token in "}]":
            depth -= 1
            if not depth:
                yield text[start : match.end()]
        elif depth and token in "\"'" and not text[match.start() - 1].isalnum():
            quote = token


def _repaired(span: str) -> Iterator[Any]:
    # Without a quote, a colon or a digit it is prose in brackets, which repair would turn into a list.
    if len(span) <= MAX_REPAIR and re.search(r"""["':\d]""", span):
        import json_repair

        with suppress(ValueError, RecursionError):
            yield json_repair.loads(span)
