"""A prompt as data: what changed between two, and the prompts that lie between them."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from promptboard.core.jsondata import as_json, digest, plain
from promptboard.experiments.changes import Change
from promptboard.prompts.callbacks import name_of
from promptboard.prompts.definition import source_of
from promptboard.prompts.inferred import inferred_inputs
from promptboard.prompts.options import MAX_STEPS
from promptboard.prompts.section import Lifetime, Section
from promptboard.runtime.prompt import Prompt, compiled_of, with_definition
from promptboard.runtime.target import Target

_GENERATED = ("inputs", "output", "tools")
# The options among the settings, with what each is when it is absent.
_OPTIONS = {
    "template": True,
    "layout": "cache",
    "reasks": 2,
    "budget": None,
    "max_steps": MAX_STEPS,
    "reflect": False,
}


@dataclass(frozen=True)
class Text:
    """A section. One that a function writes has that function's name and digest, and no lines."""

    name: str
    lifetime: Lifetime | None
    lines: list[str]
    function: str | None = None
    gap: str = "\n\n"
    literal: bool = False


@dataclass(frozen=True)
class Snapshot:
    """``code`` holds a digest of each thing that can't be rebuilt from data. ``schemas`` show its types."""

    sections: list[Text]
    examples: list[dict[str, Any]]
    without: list[str]
    settings: dict[str, Any]
    code: dict[str, str]
    schemas: dict[str, Any]


def snapshot_of(target: Target) -> Snapshot:
    if not target.prompt:
        return Snapshot([], [], [], {}, {f"function {target.name}": target.fingerprint}, {})
    definition = compiled_of(target.prompt).definition
    sections = [
        Text(each.name, each.lifetime, each.text.split("\n"), None, each._gap, each.literal)
        if isinstance(each.text, str)
        else Text(each.name, each.lifetime, [], f"{name_of(each.text)} {digest(source_of(each))}")
        for each in definition.sections
    ]
    output = definition.output
    examples = [
        {
            "arguments": plain(definition.inputs.validate(given)),
            "output": output.data(output.validate(answer)),
        }
        for given, answer in (() if definition.omits("examples") else definition.options.get("examples", ()))
    ]
    settings = definition.settings()
    settings |= settings.pop("settings")
    schemas = {"parameters": definition.inputs.schema, "return type": output.schema}
    without = [name for name in _GENERATED if definition.omits(name)]
    return Snapshot(sections, examples, without, settings, definition.code(), plain(schemas))


def changes_between(old: Snapshot, new: Snapshot) -> list[Change]:
    """A change of the kind ``code`` can't be undone from the old snapshot."""
    changes = list(_section_changes(old, new))
    for name in dict.fromkeys([*old.settings, *new.settings]):
        before, after = (_lines(name, each.settings) for each in (old, new))
        if before != after:
            changes.append(Change(name, "setting", "changed", diff_of(before, after)))
    for name in dict.fromkeys([*old.code, *new.code]):
        if old.code.get(name) != new.code.get(name):
            before, after = (as_json(each.schemas.get(name), 1).split("\n") for each in (old, new))
            changes.append(Change(name, "code", "changed", diff_of(before, after)))
    return changes


def between(
    prompt: Prompt[..., Any], old: Snapshot, new: Snapshot, applied: Collection[Change]
) -> Prompt[..., Any]:
    """The old prompt with some of the changes, on the code of ``prompt``, which ``new`` shows."""
    definition = compiled_of(prompt).definition
    names = {change.name for change in applied if change.kind != "setting"}
    current = {each.name: replace(each, key=False, priority=None) for each in definition.sections}
    sections = {
        each.name: replace(
            current.get(each.name, Section(each.name, "")),
            text="\n".join(each.lines),
            lifetime=each.lifetime,
            _gap=each.gap,
            literal=each.literal,
        )
        for each in old.sections
        if not each.function
    }
    names |= {each.name for each in old.sections if each.function and each in new.sections} - _moved(old, new)
    sections |= {
        each.name: current[each.name] for each in old.sections if each.function and each.name in current
    }
    sections = {name: each for name, each in sections.items() if name not in names}
    sections |= {name: each for name, each in current.items() if name in names}
    settings = dict(old.settings)
    for change in applied:
        if change.kind == "setting":
            settings.pop(change.name, None)
            settings |= {name: value for name, value in new.settings.items() if name == change.name}
    options: Any = {name: settings.pop(name, absent) for name, absent in _OPTIONS.items()}
    options["key"] = [name for name in settings.pop("key", ()) if name in sections]
    priorities = settings.pop("priorities", {})
    options["priorities"] = {
        name: value for name, value in priorities.items() if name in (*sections, "examples")
    }
    options |= {
        "settings": settings,
        "temperature": None,
        "max_tokens": None,
        "lifetimes": {},
    }
    if (old.examples != new.examples and "examples" not in names) or definition.omits("examples"):
        examples = (new if "examples" in names else old).examples
        options["examples"] = [(each["arguments"], each["output"]) for each in examples]
    omitted = frozenset(name for name in _GENERATED if name in (new if name in names else old).without)
    own = tuple(sections[name] for name in _order(old, new, names) if name in sections)
    if definition.inferred:
        definition = replace(
            definition, inputs=inferred_inputs(prompt.name, own if options["template"] else ())
        )
    shared = {each.name for each in definition.options.get("sections", ())}
    first = next((index for index, each in enumerate(own) if each.name in shared), len(own))
    own, options["sections"] = own[:first], own[first:]
    return with_definition(
        prompt, replace(definition, own=own, options=definition.options | options, omitted=omitted)
    )


def _order(old: Snapshot, new: Snapshot, applied: Collection[str]) -> list[str]:
    """The old order, with each applied addition or move put after what it now follows."""
    order, moved = [each.name for each in old.sections], _moved(old, new)
    previous = None
    for name in (each.name for each in new.sections):
        if name in moved or name not in order:
            if name not in applied:
                continue
            order = [each for each in order if each != name]
            order.insert(order.index(previous) + 1 if previous else 0, name)
        previous = name
    return order


def _moved(old: Snapshot, new: Snapshot) -> set[str]:
    before, after = ([each.name for each in snapshot.sections] for snapshot in (old, new))
    blocks = difflib.SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    return set(before).intersection(after) - {name for a, _, size in blocks for name in before[a : a + size]}


def _section_changes(old: Snapshot, new: Snapshot) -> Iterator[Change]:
    before, after, moved = _texts(old), _texts(new), _moved(old, new)
    functions = {each.name: each.function for each in old.sections if each.function}
    today = {each.name: each.function for each in new.sections}
    for name in dict.fromkeys([*after, *before]):
        if before.get(name) != after.get(name):
            diff = diff_of(before.get(name, []), after.get(name, []))
            lost = name in functions and functions[name] != today.get(name)
            how: Any = "added" if name not in before else "removed" if name not in after else "edited"
            yield Change(name, "code" if lost else "section", how, diff)
        elif name in moved:
            yield Change(name, "section", "moved")


def _texts(snapshot: Snapshot) -> dict[str, list[str]]:
    """All that there is to say of each section, as lines."""
    texts = {
        each.name: [
            *each.lines,
            *([f"(from the function {each.function})"] if each.function else []),
            *([f"(lifetime: {each.lifetime})"] if each.lifetime else []),
            *["(literal)"] * each.literal,
        ]
        for each in snapshot.sections
    }
    for each in snapshot.examples:
        texts.setdefault("examples", []).append(f"{as_json(each['arguments'])} -> {as_json(each['output'])}")
    for name in snapshot.without:
        texts.setdefault(name, []).append("(left out)")
    return texts


def _lines(name: str, settings: dict[str, Any]) -> list[str]:
    return [f"{name} = {as_json(settings[name])}"] if name in settings else []


def diff_of(before: Sequence[str], after: Sequence[str]) -> list[str]:
    lines = list(difflib.unified_diff(before, after, n=1, lineterm=""))[3:]
    return [" ..." if line.startswith("@@") else line for line in lines]
