"""What a guard does with a text that matches a rule."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Literal, get_args

from promptboard.core.i18n import tr
from promptboard.core.jsondata import digest
from promptboard.errors import DefinitionError
from promptboard.guard.normalise import Range, readings
from promptboard.guard.rules import LENGTH, RuleLine, build_matchers, read_rules

Action = Literal["flag", "redact", "reject"]

REDACTED = "[redacted]"
CUT = "[cut: {:,} more characters]"


@dataclass(frozen=True)
class Flag:
    """The text from ``source`` matched ``rule``, and ``action`` was taken."""

    source: str
    rule: str
    action: Action


@dataclass(frozen=True)
class Guard:
    """Detects well-known prompt injections, and limits the length of input.

    ``rules`` names files that add rules or switch built-in ones off. They are read once, here.
    """

    action: Action = "flag"
    _: KW_ONLY
    max_length: int = 20_000
    rules: str | PathLike[str] | Sequence[str | PathLike[str]] = ()
    _lines: tuple[RuleLine, ...] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        if self.action not in get_args(Action):
            raise DefinitionError(
                tr('A guard\'s action is "flag", "redact" or "reject", not {action!r}.', action=self.action)
            )
        if isinstance(self.max_length, bool) or not isinstance(self.max_length, int) or self.max_length < 1:
            raise DefinitionError(
                tr(
                    "A guard's max_length is a whole number of characters, 1 or more, not {max_length!r}.",
                    max_length=self.max_length,
                )
            )
        paths = [self.rules] if isinstance(self.rules, str | PathLike) else self.rules
        # A set or a glob has no order, and the order of files decides what "off" switches off.
        if not isinstance(paths, Sequence) or not all(isinstance(path, str | PathLike) for path in paths):
            raise DefinitionError(
                tr("A guard's rules are a file's path or a list of them, not {rules!r}.", rules=self.rules)
            )
        object.__setattr__(self, "rules", tuple(paths))
        object.__setattr__(self, "_lines", tuple(line for path in paths for line in read_rules(Path(path))))
        if self._lines:
            # A broken rule has to fail now, not in the middle of a call.
            build_matchers(self._lines)

    def inspect(self, text: str, source: str, *, limit: bool = False) -> tuple[str, list[Flag]]:
        """The text to use, and one flag for each rule that it matches.

        Only ``"redact"`` changes the text: acting on ``"reject"`` is left to the caller. With ``limit``,
        a text over ``max_length`` matches the rule ``length``.
        """
        redact = self.action == "redact"
        matched: list[str] = []
        ending = ""
        if limit and len(text) > self.max_length:
            matched.append(LENGTH)
            if redact:
                text, ending = text[: self.max_length], CUT.format(len(text) - self.max_length)
        to_redact: list[Range] = []
        for reading in readings(text):
            found: list[Range] = []
            for name, matcher in build_matchers(self._lines).items():
                if spans := list(islice(matcher.spans(reading.data), None if redact else 1)):
                    matched.append(name)
                    found += spans
            if redact and found:
                to_redact += reading.in_original(found)
        flags = [Flag(source, name, self.action) for name in dict.fromkeys(matched)]
        return _redact(text, to_redact) + ending, flags


def guard_fingerprint(guard: Guard) -> str:
    """Changes with the action, the limit and the user's rules; not with paths, comments or encoding."""
    lines = [(line.kind, line.name, line.pattern) for line in guard._lines]
    return digest([guard.action, guard.max_length, lines])


def _redact(text: str, spans: list[Range]) -> str:
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not parts:
            parts += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join([*parts, text[done:]])
