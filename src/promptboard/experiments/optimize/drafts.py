"""Versions of a target's prompts as plain values, and the moves from one to another."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from promptboard.core.tokens import MESSAGE_TOKENS, estimate_tokens
from promptboard.experiments.experiment import Cluster

EXAMPLES = "examples"


@dataclass(frozen=True)
class DraftSection:
    """``message`` names the message that holds it, and ``gap`` is the white space after it."""

    name: str
    text: str
    gap: str = "\n\n"
    message: str = ""

    @classmethod
    def of(cls, name: str, text: str, gap: str, message: str) -> DraftSection:
        body = text.rstrip()
        return cls(name, body, text[len(body) :] + gap, message)


@dataclass(frozen=True)
class Example:
    """``arguments`` and ``output`` are JSON. ``cluster`` holds the search case that it was made from."""

    arguments: str
    output: str
    cluster: Cluster = field(default=(), compare=False)

    @property
    def pair(self) -> tuple[dict[str, Any], Any]:
        return json.loads(self.arguments), json.loads(self.output)

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.arguments + self.output) + 2 * MESSAGE_TOKENS


@dataclass(frozen=True)
class EditedPrompt:
    """``examples`` are those of ``examples=``. ``added`` are those that the search chose from the cases."""

    sections: tuple[DraftSection, ...]
    examples: tuple[Example, ...] = ()
    added: tuple[Example, ...] = ()

    def section(self, name: str) -> DraftSection | None:
        return next((each for each in self.sections if each.name == name), None)

    @property
    def messages(self) -> dict[str, str]:
        texts: dict[str, str] = {}
        for each in self.sections:
            texts[each.message] = texts.get(each.message, "") + each.text + each.gap
        return texts

    @property
    def text_tokens(self) -> int:
        return sum(estimate_tokens(each.text) for each in self.sections)

    @property
    def tokens(self) -> int:
        return self.text_tokens + sum(each.tokens for each in (*self.examples, *self.added))

    def with_text(self, name: str, text: str) -> EditedPrompt:
        return self._with_sections(replace(e, text=text) if e.name == name else e for e in self.sections)

    def without(self, name: str) -> EditedPrompt:
        return self._with_sections(each for each in self.sections if each.name != name)

    def with_section(self, section: DraftSection, after: str | None) -> EditedPrompt:
        """Added or moved: behind the section ``after``, or with None at the start of its message."""
        others = [each for each in self.sections if each.name != section.name]
        if after is None:
            at = next((at for at, each in enumerate(others) if each.message == section.message), 0)
        else:
            at = [each.name for each in others].index(after) + 1
        return self._with_sections([*others[:at], section, *others[at:]])

    def _with_sections(self, given: Iterable[DraftSection]) -> EditedPrompt:
        """Each message ends as it did, and a section that is no longer last gets a blank line after it."""
        sections = list(given)
        was_last = {each.message: each for each in self.sections}
        is_last = {each.message: each for each in sections}

        def gap(section: DraftSection) -> str:
            ending = was_last.get(section.message, section)
            if section is is_last[section.message]:
                return ending.gap
            return "\n\n" if section.name == ending.name or not section.gap else section.gap

        return replace(self, sections=tuple(replace(each, gap=gap(each)) for each in sections))


# One draft for each of a target's prompts.
Draft = tuple[EditedPrompt, ...]


def tokens_in(draft: Draft) -> int:
    return sum(each.tokens for each in draft)


def example_clusters(draft: Draft) -> set[Cluster]:
    return {example.cluster for each in draft for example in each.added}


@dataclass(frozen=True)
class Move:
    """A change to one section. ``prompt`` is the position of its prompt in a draft."""

    prompt: int
    section: str
    change: Callable[[EditedPrompt], EditedPrompt]

    @classmethod
    def to_text(cls, prompt: int, section: str, text: str) -> Move:
        return cls(prompt, section, lambda draft: draft.with_text(section, text))

    @classmethod
    def removal(cls, prompt: int, section: str) -> Move:
        return cls(prompt, section, lambda draft: draft.without(section))

    @classmethod
    def to_examples(cls, prompt: int, examples: Iterable[Example]) -> Move:
        kept = tuple(examples)
        return cls(prompt, EXAMPLES, lambda draft: replace(draft, examples=kept))

    @classmethod
    def to_added(cls, prompt: int, examples: Iterable[Example]) -> Move:
        added = tuple(examples)
        return cls(prompt, EXAMPLES, lambda draft: replace(draft, added=added))

    @property
    def place(self) -> tuple[int, str]:
        return self.prompt, self.section

    def applied(self, draft: Draft) -> Draft:
        return tuple(self.change(each) if at == self.prompt else each for at, each in enumerate(draft))
