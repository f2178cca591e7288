"""A named part of a prompt."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal, get_args

from promptboard.core.i18n import comma_list, tr
from promptboard.core.text.regexes import lazy
from promptboard.errors import DefinitionError

Lifetime = Literal["static", "session", "turn"]
LIFETIMES: tuple[Lifetime, ...] = get_args(Lifetime)


Language = Literal["en", "zh"]
# Turns what a section's function returns into text in the prompt's language.
Formatter = Callable[[Any, Language], str | None]

# A section with such a title is about safety, whether or not its author marked it.
_SAFETY = lazy(
    "safe|secur|guard|privacy|complian|jailbreak|inject|harm|abuse|refus|pii|confidential|moderat"
    "|forbid|prohibit|安全|合规|隐私|红线|禁止|敏感|越狱|保密"
)


@dataclass(frozen=True)
class Section:
    """Text that prompts can share, under a name by which it is shown, removed and measured.

    ``text`` is a template, one for each language, or a function that takes some of the call's arguments by
    name and returns finished text (or nothing, to leave the section out).
    """

    name: str
    text: str | Mapping[Language, str] | Callable[..., Any]
    _: KW_ONLY
    # By default, fixed text is static and any other is session.
    lifetime: Lifetime | None = None
    # With a priority it is optional: over budget, the lowest is dropped first.
    priority: int | None = None
    # It is never proposed for removal, nor replaced by a history's system message.
    safety: bool = False
    # It is repeated at the end of each request.
    key: bool = False
    # Its text is not a template.
    literal: bool = False
    # What its function returns comes from outside, so the guard inspects it, as JSON data.
    untrusted: bool = False
    # Tools that are added and removed with it.
    tools: Sequence[Any] = ()
    _formatter: Formatter | None = field(default=None, repr=False)
    # What is sent if its function gives nothing.
    _when_empty: Mapping[Language, str] | None = field(default=None, compare=False, repr=False)
    _gap: str = field(default="\n\n", compare=False, repr=False)
    # In a text with plain headings: the blocks that it is cut from, and whether the last goes on after it.
    _blocks: tuple[Section, ...] = field(default=(), compare=False, repr=False)
    _continues: bool = field(default=False, compare=False, repr=False)
    # In a file of several messages: the name of the one that it is part of, such as "user-2".
    _message: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise DefinitionError(
                tr('A section needs a name, as in Section("tone", ...), not {name!r}.', name=self.name)
            )
        if not isinstance(self.text, str | Mapping) and not callable(self.text):
            raise DefinitionError(
                tr('Section "{name}" takes text or a function, not {text!r}.', name=self.name, text=self.text)
            )
        if self.lifetime not in (None, *LIFETIMES):
            raise DefinitionError(
                tr(
                    'Section "{name}": no lifetime {lifetime!r}. Use {names}.',
                    name=self.name,
                    lifetime=self.lifetime,
                    names=comma_list(LIFETIMES),
                )
            )


def gap_of(section: Section) -> str:
    """The white space after the section in its file, so that the file can be sent as written."""
    return section._gap


def message_of(section: Section) -> str:
    """In a file of several messages, the name of the one that it is part of."""
    return section._message


def blocks_of(section: Section) -> tuple[Section, ...]:
    """The blocks that it was regrouped from, or else itself."""
    return section._blocks or (section,)


def with_gap(section: Section, gap: str) -> Section:
    return replace(section, _gap=gap)


def formatter_of(section: Section) -> Formatter | None:
    return section._formatter


def with_formatter(section: Section, formatter: Formatter) -> Section:
    """A copy whose function may return any data. The formatter's source is part of the fingerprint."""
    return replace(section, _formatter=formatter)


def text_when_empty(section: Section, language: Language) -> str:
    return section._when_empty[language] if section._when_empty else ""


def with_text_when_empty(section: Section, texts: Mapping[Language, str]) -> Section:
    return replace(section, _when_empty=texts)


def guards_safety(section: Section) -> bool:
    titles = re.findall(r"(?m)^#+.*", section.text) if isinstance(section.text, str) else []
    names = [section.name, *(each.name for each in section._blocks)]
    return section.safety or bool(_SAFETY.search(" ".join([*names, *titles]).lower()))
