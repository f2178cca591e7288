"""Rebuild an earlier version of a prompt from its spec."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from promptboard.core.credentials import unmasked
from promptboard.core.i18n import tr
from promptboard.errors import LockError
from promptboard.prompts.definition import Definition
from promptboard.prompts.inferred import file_defaults, inferred_inputs
from promptboard.prompts.options import settings_of
from promptboard.prompts.section import Section, with_gap
from promptboard.prompts.spec import (
    GENERATED_SECTIONS,
    OPTION_DEFAULTS,
    Change,
    PromptSpec,
    SectionSpec,
    moved_sections,
)


def restore(
    definition: Definition, old: PromptSpec, new: PromptSpec, applied: Collection[Change]
) -> Definition:
    """``old`` with the ``applied`` changes, on the code of ``definition``, whose spec is ``new``."""
    names = {change.name for change in applied if change.kind != "setting"}
    current = {each.name: replace(each, key=False, priority=None) for each in definition.sections}
    sections = {
        each.name: _restored(each, current.get(each.name), definition.is_regrouped)
        for each in old.sections
        if not each.function
    }
    names |= {each.name for each in old.sections if each.function and each in new.sections} - moved_sections(
        old, new
    )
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
    options: Any = {name: settings.pop(name, default) for name, default in OPTION_DEFAULTS.items()}
    options["key"] = [name for name in options["key"] if name in sections]
    options["priorities"] = {
        name: value for name, value in options["priorities"].items() if name in (*sections, "examples")
    }
    options |= {
        "settings": _with_credentials(settings, definition),
        "temperature": None,
        "max_tokens": None,
        "lifetimes": {},
    }
    if (old.examples != new.examples and "examples" not in names) or definition.omits("examples"):
        examples = (new if "examples" in names else old).examples
        options["examples"] = [(each["arguments"], each["output"]) for each in examples]
    omitted = frozenset(
        name for name in GENERATED_SECTIONS if name in (new if name in names else old).without
    )
    own = tuple(sections[name] for name in section_order(old, new, names) if name in sections)
    if definition.inferred:
        inputs = inferred_inputs(definition.name, own, options["template"], file_defaults(definition.inputs))
        definition = replace(definition, inputs=inputs)
    shared = {each.name for each in definition.options.get("sections", ())}
    first = next((index for index, each in enumerate(own) if each.name in shared), len(own))
    own, options["sections"] = own[:first], own[first:]
    return replace(definition, own=own, options=definition.options | options, omitted=omitted, regroups=False)


def _restored(old: SectionSpec, today: Section | None, is_regrouped: bool) -> Section:
    section = replace(
        with_gap(today or Section(old.name, ""), old.gap),
        text=old.text,
        lifetime=old.lifetime,
        literal=old.literal,
        _message=old.message,
    )
    if not is_regrouped or (today and not today._blocks):
        return section
    # Between blocks that are laid out for the cache, the gap is always one blank line.
    continues = section._continues or old.gap not in ("", "\n\n")
    return replace(section, _blocks=(replace(section, _blocks=()),), _continues=continues)


def _with_credentials(settings: dict[str, Any], definition: Definition) -> Any:
    """A spec holds no credentials, so today's are used."""
    try:
        return unmasked(settings, settings_of(definition.options))
    except LookupError:
        raise LockError(
            tr(
                "The locked version of {name} can't be rebuilt: a setting that looks like a credential was "
                "changed or removed, and the lock doesn't hold its value. Evaluate and lock it again.",
                name=definition.name,
            )
        ) from None


def section_order(old: PromptSpec, new: PromptSpec, applied: Collection[str]) -> list[str]:
    """The old order, with each applied addition or move put after what it now follows."""
    order, moved = [each.name for each in old.sections], moved_sections(old, new)
    previous = None
    for name in (each.name for each in new.sections):
        if name in moved or name not in order:
            if name not in applied:
                continue
            order = [each for each in order if each != name]
            order.insert(order.index(previous) + 1 if previous else 0, name)
        previous = name
    return order
