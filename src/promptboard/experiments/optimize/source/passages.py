"""Texts as a program reads them from a file, and how a change to such a text changes the file."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple


class Replacement(NamedTuple):
    start: int
    end: int
    text: str


def replaced(text: str, replacements: Sequence[Replacement]) -> str:
    """They don't overlap. Those at one place keep their order."""
    pieces, done = [], 0
    for each in sorted(replacements, key=lambda each: each[:2]):
        pieces += [text[done : each.start], each.text]
        done = each.end
    return "".join([*pieces, text[done:]])


def newline_of(source: str) -> str:
    return "\r\n" if source.partition("\n")[0].endswith("\r") else "\n"


@dataclass(frozen=True, eq=False)
class Passage:
    """``in_source`` turns replacements in its text into those in its file.

    ``margin`` is the indentation for new lines, if none of its own lines shows it.
    """

    text: str
    in_source: Callable[[Sequence[Replacement]], list[Replacement]]
    margin: str = ""


def plain_passage(source: str, start: int = 0, end: int | None = None) -> Passage:
    def in_source(replacements: Sequence[Replacement]) -> list[Replacement]:
        newline = newline_of(source)
        return [Replacement(start + a, start + b, text.replace("\n", newline)) for a, b, text in replacements]

    return Passage(source[start:end], in_source)


def data_passages(source: str) -> Iterator[Passage]:
    """The strings of a JSON or YAML file."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        # YAML allows no tab where JSON does, and a tab in a JSON string is always escaped.
        is_json = source.lstrip("\ufeff \t\r\n").startswith(("{", "["))
        events = list(YAML(typ="safe", pure=True).parse(source.replace("\t", " ") if is_json else source))
    except YAMLError:
        return
    for event in events:
        if isinstance(value := getattr(event, "value", None), str):
            yield _scalar_passage(source, value, event)


def _scalar_passage(source: str, value: str, event: Any) -> Passage:
    start, end = event.start_mark.index, event.end_mark.index
    if event.style == "|":
        return plain_passage(source, source.index("\n", start) + 1, end)
    written = source[start:end]
    # YAML leaves the two halves of JSON's escape for an emoji apart.
    value = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    quoted = partial(json.dumps, ensure_ascii=written.isascii() and not value.isascii())
    end = start + len(written.rstrip())
    return Passage(value, lambda each: [Replacement(start, end, quoted(replaced(value, each)))])
