"""A prompt as JSON data, for the lock, the run log and the store, and the changes between two."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from promptboard.core.jsondata import as_json, digest, plain
from promptboard.prompts.callbacks import name_of
from promptboard.prompts.contracts.input_data import input_data
from promptboard.prompts.definition import Definition, source_of
from promptboard.prompts.inferred import file_defaults
from promptboard.prompts.options import MAX_STEPS
from promptboard.prompts.section import Lifetime, gap_of

GENERATED_SECTIONS = ("inputs", "output", "tools")
# The options that a spec holds beside the model's settings, each with its default.
OPTION_DEFAULTS = {
    "template": True,
    "layout": "cache",
    "reasks": 2,
    "budget": None,
    "max_steps": MAX_STEPS,
    "reflect": False,
    "key": (),
    "priorities": {},
}


@dataclass(frozen=True)
class Change:
    """A difference between two versions of a prompt. ``diff`` holds lines that start with "+", "-" or " "."""

    name: str
    kind: Literal["section", "setting", "code"]
    how: Literal["edited", "added", "removed", "moved", "changed"]
    diff: Sequence[str] = ()


@dataclass(frozen=True)
class SectionSpec:
    """A section that a function writes has that function's name and digest, and no lines."""

    name: str
    lifetime: Lifetime | None
    lines: list[str]
    function: str | None = None
    gap: str = "\n\n"
    literal: bool = False
    # In a file of several messages: the name of the one that it is part of, such as "user-2".
    message: str = ""

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


@dataclass(frozen=True)
class PromptSpec:
    """``code`` holds a digest of each part that can't be rebuilt from data. ``schemas`` show its types."""

    sections: list[SectionSpec]
    examples: list[dict[str, Any]]
    without: list[str]
    settings: dict[str, Any]
    code: dict[str, str]
    schemas: dict[str, Any]

    def diff(self, new: PromptSpec) -> list[Change]:
        """What ``new`` changes. A change of the kind ``code`` can't be undone from this spec."""
        changes = [*_section_changes(self, new), *setting_changes(self.settings, new.settings)]
        for name in changed_keys(self.code, new.code):
            before, after = (as_json(each.schemas.get(name), 1).split("\n") for each in (self, new))
            changes.append(Change(name, "code", "changed", diff_lines(before, after)))
        return changes


def spec_of(definition: Definition) -> PromptSpec:
    sections = [
        SectionSpec(
            each.name,
            each.lifetime,
            each.text.split("\n"),
            gap=gap_of(each),
            literal=each.literal,
            message=each._message,
        )
        if isinstance(each.text, str)
        else SectionSpec(each.name, each.lifetime, [], f"{name_of(each.text)} {digest(source_of(each))}")
        for each in definition.sections
    ]
    inputs, output = definition.inputs, definition.output
    examples = [
        {"arguments": input_data(inputs.validate(arguments)), "output": output.data(output.validate(answer))}
        for arguments, answer in definition.options.get("examples", ())
        if not definition.omits("examples")
    ]
    settings = definition.settings()
    settings |= settings.pop("settings")
    schemas = {"parameters": inputs.schema, "return type": output.schema}
    if definition.inferred and (defaults := file_defaults(inputs)):
        schemas["defaults"] = defaults
    without = [name for name in GENERATED_SECTIONS if definition.omits(name)]
    return PromptSpec(sections, examples, without, plain(settings), definition.code(), plain(schemas))


def spec_from_texts(sections: Iterable[tuple[str, str]], settings: Mapping[str, Any]) -> PromptSpec:
    """For a run or version that 0.1.0 stored, which has only its rendered sections and model settings."""
    specs = [SectionSpec(name, None, text.split("\n")) for name, text in sections]
    return PromptSpec(specs, [], [], dict(settings), {}, {})


def changed_keys(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    return [name for name in {**old, **new} if old.get(name) != new.get(name)]


def setting_changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[Change]:
    before, after = (
        {name: [f"{name} = {as_json(value)}"] for name, value in each.items()} for each in (old, new)
    )
    return [
        Change(name, "setting", "changed", diff_lines(before.get(name, []), after.get(name, [])))
        for name in changed_keys(before, after)
    ]


def moved_sections(old: PromptSpec, new: PromptSpec) -> set[str]:
    before, after = ([each.name for each in spec.sections] for spec in (old, new))
    blocks = difflib.SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    return set(before).intersection(after) - {name for a, _, size in blocks for name in before[a : a + size]}


def _section_changes(old: PromptSpec, new: PromptSpec) -> Iterator[Change]:
    before, after, moved = _lines_by_section(old), _lines_by_section(new), moved_sections(old, new)
    old_functions = {each.name: each.function for each in old.sections if each.function}
    new_functions = {each.name: each.function for each in new.sections}
    for name in after | before:
        if before.get(name) != after.get(name):
            diff = diff_lines(before.get(name, []), after.get(name, []))
            is_code = name in old_functions and old_functions[name] != new_functions.get(name)
            how: Any = "added" if name not in before else "removed" if name not in after else "edited"
            yield Change(name, "code" if is_code else "section", how, diff)
        elif name in moved:
            yield Change(name, "section", "moved")


def _lines_by_section(spec: PromptSpec) -> dict[str, list[str]]:
    """Each section's text, followed by its other properties, so that a diff shows those too."""
    lines = {each.name: list(each.lines) for each in spec.sections}
    for section in spec.sections:
        if section.function:
            lines[section.name].append(f"(from the function {section.function})")
        if section.lifetime:
            lines[section.name].append(f"(lifetime: {section.lifetime})")
        if section.literal:
            lines[section.name].append("(literal)")
        if section.message:
            lines[section.name].append(f"(message: {section.message})")
            if section.gap not in ("", "\n\n"):
                lines[section.name].append(f"(followed by {as_json(section.gap)})")
    for each in spec.examples:
        lines.setdefault("examples", []).append(f"{as_json(each['arguments'])} -> {as_json(each['output'])}")
    for name in spec.without:
        lines.setdefault(name, []).append("(left out)")
    return lines


def diff_lines(before: Sequence[str], after: Sequence[str]) -> list[str]:
    lines = list(difflib.unified_diff(before, after, n=1, lineterm=""))[3:]
    return [" ..." if line.startswith("@@") else line for line in lines]
