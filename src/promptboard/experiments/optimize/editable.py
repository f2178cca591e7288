"""One prompt as sections of text: what may change in it, and what a changed one is."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from promptboard.capture.discovery import FoundPrompt
from promptboard.capture.prompts import SentPrompt
from promptboard.core.jsondata import as_json, as_text
from promptboard.core.text.template_tags import TEMPLATE_TAG
from promptboard.evals.examples import example_line
from promptboard.experiments.optimize.drafts import EXAMPLES, DraftSection, EditedPrompt, Example
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.prompts.definition import Definition
from promptboard.prompts.edit import edit_sections, with_own_text
from promptboard.prompts.section import Section, gap_of, guards_safety, message_of
from promptboard.prompts.spec import Change, PromptSpec, SectionSpec, diff_lines, spec_of
from promptboard.prompts.split import heading_mark
from promptboard.prompts.wording import wording_for

# The ``message`` of a section that comes from ``sections=``.
SHARED = "shared"
_EXAMPLES_TITLE = {"en": "Examples", "zh": "示例"}


@dataclass(eq=False)
class EditablePrompt:
    """One of our own prompts has a ``definition``. One that a function sends was ``found`` in its calls."""

    start: EditedPrompt
    definition: Definition | None = None
    found: FoundPrompt | None = None
    prefix: str = ""
    # The sections that are never changed, and those of them that are about safety.
    kept: set[str] = field(default_factory=set)
    safety: set[str] = field(default_factory=set)

    @property
    def has_example_turns(self) -> bool:
        """Whether it has a decorator, in which ``examples=`` can be written."""
        return bool(self.definition and not self.definition.inferred)

    @property
    def language(self) -> str:
        return wording_for("\n".join(self.start.messages.values())).language

    def may_rewrite(self, section: DraftSection) -> bool:
        """An earlier turn is an example, and a section of variables alone has nothing to rewrite."""
        is_turn = section.message.startswith(("assistant", "user-")) and not self.found
        return (
            section.name not in self.kept and not is_turn and bool(TEMPLATE_TAG.sub("", section.text).strip())
        )

    def may_remove(self, section: DraftSection) -> bool:
        is_alone = sum(each.message == section.message for each in self.start.sections) == 1
        is_needed = is_alone or section.name == "task" or section.message == SHARED
        return not (section.name in self.kept or is_needed or TEMPLATE_TAG.search(section.text))

    def finished(self, draft: EditedPrompt) -> EditedPrompt:
        """With the added examples in their place: in ``examples=``, or else as lines of text."""
        added, draft = draft.added, replace(draft, added=())
        if not added or self.has_example_turns:
            return replace(draft, examples=(*draft.examples, *added))
        lines = "\n".join(example_line(each.pair[0], as_text(each.pair[1])) for each in added)
        if own := draft.section(EXAMPLES):
            return draft.with_text(EXAMPLES, f"{own.text}\n{lines}")
        first = [each for each in draft.sections if each.message == draft.sections[0].message]
        mark = next(filter(None, (heading_mark(each.text) for each in reversed(first))), None)
        title = _EXAMPLES_TITLE[self.language]
        lead = f"{mark} {title}" if mark else title + ("：" if self.language == "zh" else ":")
        section = DraftSection(EXAMPLES, f"{lead}\n{lines}", message=first[0].message)
        # In a user's message, they go before the input.
        if section.message.startswith("user"):
            first = first[
                : next((at for at, e in enumerate(first) if TEMPLATE_TAG.search(e.text)), len(first))
            ]
        return draft.with_section(section, first[-1].name if first else None)

    def definition_of(self, draft: EditedPrompt) -> Definition:
        """Raises a DefinitionError if the source would not load with that text."""
        assert self.definition
        definition, draft = self.definition, self.finished(draft)
        shared = {e.name: e.text for e in draft.sections if e.message == SHARED}
        if texts := {name: text for name, text in shared.items() if text != section_text(self.start, name)}:
            definition = edit_sections(definition, texts, list(shared))
        if own_messages(draft) != own_messages(self.start):
            definition = with_own_text(definition, own_messages(draft))
        if draft.examples != self.start.examples:
            examples = [each.pair for each in draft.examples]
            definition = replace(definition, options=definition.options | {"examples": examples})
        CompiledPrompt(definition)
        return definition

    def sent_as(self, draft: EditedPrompt) -> SentPrompt:
        assert self.found
        today, sections = self.found.sent, self.finished(draft).sections
        slots = {each.name: each.message for each in sections}
        specs = [SectionSpec(each.name, None, each.text.split("\n"), gap=each.gap) for each in sections]
        for each in today.spec.sections:
            if (today.slots or {})[each.name] == EXAMPLES:
                specs.append(replace(each, name=" turns"))
                slots[" turns"] = EXAMPLES
        return replace(today, spec=replace(today.spec, sections=specs), slots=slots)

    def changes(self, draft: EditedPrompt, names: Collection[str]) -> Iterator[tuple[str, Change, int]]:
        """For each of these sections that differs: its name, its change, and the tokens that it adds."""
        draft = self.finished(draft)
        for name in names:
            old, new = (_only(name, each) for each in (self.start, draft))
            before, after = _lines(old), _lines(new)
            how: Any = "added" if not before else "removed" if not after else "edited"
            if before != after or _neighbour(name, self.start, draft) != _neighbour(name, draft, self.start):
                how = how if before != after else "moved"
                change = Change(self.prefix + name, "section", how, diff_lines(before, after))
                yield name, change, new.tokens - old.tokens


def section_text(draft: EditedPrompt, name: str) -> str:
    return section.text if (section := draft.section(name)) else ""


def own_messages(draft: EditedPrompt) -> dict[str, str]:
    return {message: text for message, text in draft.messages.items() if message != SHARED}


def examples_of(spec: PromptSpec) -> tuple[Example, ...]:
    return tuple(Example(as_json(each["arguments"]), as_json(each["output"])) for each in spec.examples)


def _only(name: str, draft: EditedPrompt) -> EditedPrompt:
    sections = tuple(each for each in draft.sections if each.name == name)
    return EditedPrompt(sections, draft.examples if name == EXAMPLES else ())


def _lines(draft: EditedPrompt) -> list[str]:
    lines = [line for each in draft.sections for line in each.text.split("\n")]
    return lines + [f"{each.arguments} -> {each.output}" for each in draft.examples]


def _neighbour(name: str, draft: EditedPrompt, other: EditedPrompt) -> list[str]:
    """The section before it, among those that both drafts have."""
    names = [each.name for each in draft.sections if other.section(each.name)]
    return names[: names.index(name)][-1:] if name in names else []


def _as_written(definition: Definition) -> list[str]:
    """Each section with its gap. Under plain headings, the prompt's own have the white space that is sent."""
    if not definition.is_regrouped:
        return [f"{each.text}{gap_of(each)}" for each in definition.titled]
    source = "".join(f"{each.text}{gap_of(each)}" for each in definition.own)
    visible = [at for at, character in enumerate(source) if not character.isspace()]
    starts, count = [], 0
    for text in (str(each.text) for each in definition.titled):
        starts.append(visible[count] - (len(text) - len(text.lstrip())) if count else 0)
        count += len("".join(text.split()))
    return [source[start:end] for start, end in pairwise([*starts, len(source)])]


def own_prompt(definition: Definition, found: FoundPrompt | None = None) -> EditablePrompt:
    own, texts = len(definition.titled), _as_written(definition)
    sections = [
        DraftSection.of(each.name, texts[at], "", message_of(each))
        if at < own
        else DraftSection.of(each.name, each.text, gap_of(each), SHARED)
        for at, each in enumerate(definition.declared)
        if isinstance(each.text, str)
    ]
    safety = {each.name for each in definition.declared if guards_safety(each)}
    kept = safety | {each.name for each in sections if each.message == SHARED or definition.omits(each.name)}
    start = EditedPrompt(tuple(sections), examples_of(spec_of(definition)))
    if definition.omits(EXAMPLES):
        kept.add(EXAMPLES)
    return EditablePrompt(start, definition, found, kept=kept, safety=safety)


def sent_sections(prompt: SentPrompt) -> tuple[DraftSection, ...]:
    """Example turns are built by the function's code, and are not text to edit."""
    slots = prompt.slots or {}
    sections = (DraftSection.of(e.name, e.text, e.gap, slots[e.name]) for e in prompt.spec.sections)
    return tuple(each for each in sections if each.message != EXAMPLES)


def found_prompt(found: FoundPrompt) -> EditablePrompt:
    if found.caller:
        return own_prompt(found.caller.prompt.definition, found)
    sections = sent_sections(found.sent)
    safety = {each.name for each in sections if guards_safety(Section(each.name, each.text))}
    return EditablePrompt(EditedPrompt(sections), None, found, kept=set(safety), safety=safety)
