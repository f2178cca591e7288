"""Rules files: reading them, and applying a user's rules after the built-in ones."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

from promptboard.core.files import read_text
from promptboard.core.i18n import comma_list, tr
from promptboard.core.text.patterns import PatternError
from promptboard.core.text.regexes import lazy
from promptboard.errors import DefinitionError
from promptboard.guard.matching import Matcher, check_pattern, translate

LENGTH = "length"
MAX_FILE_BYTES = 1_000_000

_LIST = re.compile(r"\{(?P<name>[^\W\d][\w-]*+)\}\s*+=\s*+(?P<pattern>.*)")
_RULE = lazy(r"(?P<name>\w[\w-]*+)(?P<exception>\s++except)?\s*+[:：]\s*+(?P<pattern>.*)", re.I)
_COMMENT = lazy(r"^#.*|\s#(?:\s.*|$)")
_QUOTED = lazy(r""""([^"]*)"|'([^']*)'|“([^”]*)”""")


@dataclass(frozen=True)
class RuleLine:
    kind: Literal["rule", "except", "off", "list"]
    name: str
    pattern: str
    place: str = field(compare=False)


def read_rules(path: Path) -> tuple[RuleLine, ...]:
    if not (content := read_text(path, "rules", limit=MAX_FILE_BYTES)).strip():
        raise DefinitionError(
            tr('The rules file {path} is empty. Write a rule or a "#" comment in it.', path=path)
        )
    lines = []
    for number, line in enumerate(content.split("\n"), 1):
        # Files that were joined have a byte order mark in the middle.
        if text := _COMMENT.sub("", line.replace("\ufeff", "").strip()).strip():
            lines.append(_parse(text, tr("{path}, line {number}", path=path, number=number)))
    return tuple(lines)


@lru_cache(maxsize=32)
def build_matchers(user_lines: tuple[RuleLine, ...]) -> dict[str, Matcher]:
    """The active rules, by name. Lines apply in order, the built-in ones first."""
    lists: dict[str, list[str]] = {}
    rules: dict[str, tuple[list[str], list[str]]] = {}
    places: dict[str, str] = {}
    for index, line in enumerate(_built_in() + user_lines):
        with _errors_at(line.place):
            if line.kind in ("off", "except") and line.name not in rules:
                raise PatternError(
                    tr(
                        'there is no rule "{name}". Use one of: {names}',
                        name=line.name,
                        names=comma_list(rules),
                    )
                )
            if line.kind == "off":
                rules[line.name] = ([], [])
                continue
            pattern = translate(line.pattern, lists)
            if index >= len(_built_in()):
                check_pattern(pattern)
        if line.kind == "list":
            lists.setdefault(line.name, []).append(pattern)
        else:
            patterns, exceptions = rules.setdefault(line.name, ([], []))
            (patterns if line.kind == "rule" else exceptions).append(pattern)
            places[line.name] = line.place
    active = {}
    for name, (patterns, exceptions) in rules.items():
        if patterns:
            with _errors_at(places[name]):
                active[name] = Matcher(patterns, exceptions)
    return active


@cache
def _built_in() -> tuple[RuleLine, ...]:
    return read_rules(Path(__file__).with_name("rules.txt"))


@contextmanager
def _errors_at(place: str) -> Iterator[None]:
    try:
        yield
    except PatternError as error:
        raise DefinitionError(tr("{place}: {error}.", place=place, error=error)) from error


def _parse(text: str, place: str) -> RuleLine:
    found = _LIST.fullmatch(text) or _RULE.fullmatch(text)
    if not found or not found["pattern"]:
        raise DefinitionError(
            tr(
                '{place}: "{text}" is not a rule. Write "name: pattern" or "name: off", with no spaces in '
                'the name, or start a comment with "#".',
                place=place,
                text=text[:60],
            )
        )
    name, pattern = found["name"], found["pattern"]
    if quoted := _QUOTED.fullmatch(pattern):
        pattern = "".join(quoted.groups(""))
    if found.re is _LIST:
        return RuleLine("list", name, pattern, place)
    name = name.lower()
    if name == LENGTH:
        raise DefinitionError(
            tr(
                '{place}: "{name}" is the limit that max_length= sets. Choose another name.',
                place=place,
                name=LENGTH,
            )
        )
    if found["exception"]:
        return RuleLine("except", name, pattern, place)
    return (
        RuleLine("off", name, "", place)
        if pattern.lower() == "off"
        else RuleLine("rule", name, pattern, place)
    )
