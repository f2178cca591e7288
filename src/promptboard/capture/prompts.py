"""The prompts of a function as data, and what changed between two versions of them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from promptboard.prompts.spec import Change, PromptSpec, setting_changes

EXAMPLES = "examples"


@dataclass(frozen=True)
class SentPrompt:
    """One place that sends. ``model`` is the one that its code names, if any.

    ``slots`` says which block of the request holds each section. One of our own prompts has None.
    """

    name: str
    model: str
    spec: PromptSpec
    slots: dict[str, str] | None = None
    address: str = field(default="", compare=False)

    def diff(self, new: SentPrompt) -> list[Change]:
        return [*self.spec.diff(new.spec), *setting_changes({"model": self.model}, {"model": new.model})]


def prefix_of(name: str, names: Iterable[str]) -> str:
    """Where there are several prompts, a section is called ``PROMPT:section``."""
    return f"{name}:" if len(set(names)) > 1 else ""


def combined(prompts: Sequence[SentPrompt]) -> PromptSpec:
    """All of them as one spec."""
    spec = PromptSpec([], [], [], {}, {}, {})
    for prompt in prompts:
        prefix, own = prefix_of(prompt.name, (each.name for each in prompts)), prompt.spec
        spec.sections.extend(replace(each, name=prefix + each.name) for each in own.sections)
        spec.examples.extend(own.examples)
        spec.settings.update({prefix + name: value for name, value in own.settings.items()})
        spec.code.update({prefix + name: value for name, value in own.code.items()})
    return spec
