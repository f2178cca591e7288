"""A definition, compiled: all that can be done before a call is done once, here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from promptboard.errors import DefinitionError
from promptboard.messages import Message, Request
from promptboard.runtime.callbacks import Callback, identity_of
from promptboard.runtime.definition import Definition, digest
from promptboard.runtime.options import settings_of
from promptboard.sections import layout
from promptboard.sections.layout import Part
from promptboard.sections.section import Section
from promptboard.sections.template import Template, compile_template
from promptboard.sections.wording import wording_for


@dataclass(frozen=True)
class Slot:
    """A section in its place. ``part`` holds its finished text, unless a template or a function makes it."""

    part: Part
    template: Template | None = None
    function: Callback | None = None
    added: str = ""

    @property
    def variables(self) -> frozenset[str]:
        return (
            self.template.variables
            if self.template
            else frozenset(self.function.names if self.function else ())
        )


class Plan:
    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.name, self.inputs, self.output = definition.name, definition.inputs, definition.output
        options = definition.options
        self.words = wording_for(
            "\n".join(each.text for each in definition.own if isinstance(each.text, str))
        )
        slots = [self._slot(section) for section in definition.sections]
        templated = {name for slot in slots if slot.template for name in slot.variables}
        declared = ("input",) if definition.inferred else self.inputs.names
        self.data_names = tuple(name for name in declared if name not in templated)
        bare = definition.as_written and self.data_names == ("input",)
        self._add(slots, "inputs", self.words.inputs, "" if bare else self.inputs.describe(self.data_names))
        self._add(slots, "output", self.words.output, self.output.instruction(self.words))
        self.slots = tuple(slots)
        self.examples = definition.example_turns()
        self.has_functions = any(slot.function for slot in slots)
        self.settings = settings_of(options)
        check = options.get("check")
        self.check = Callback(check, self.inputs.names, f"{self.name}, check=", 1) if check else None
        self._prefix = layout.static_prefix([slot.part for slot in slots], self.examples)

    @cached_property
    def section_names(self) -> tuple[str, ...]:
        names = [slot.part.name for slot in self.slots]
        return tuple(dict.fromkeys(names + ["examples"] * bool(self.examples)))

    @cached_property
    def fingerprint(self) -> str:
        definition = self.definition
        sections = [
            [
                each.name,
                slot.part.lifetime,
                each.text if isinstance(each.text, str) else identity_of(each.text),
            ]
            for each, slot in zip(definition.sections, self.slots, strict=False)
        ]
        examples = [turn.content for turn in self.examples]
        generated = [name for name in ("inputs", "output") if name in self.section_names]
        return digest([sections, examples, generated, definition.code(), definition.settings()])

    async def computed(self, arguments: Mapping[str, Any]) -> dict[str, str]:
        """The text of each section that comes from a function, and has the arguments that it needs."""
        texts = {}
        for slot in self.slots:
            if slot.function and slot.variables <= arguments.keys():
                name, text = slot.part.name, await slot.function(arguments)
                if not isinstance(text, str | None):
                    raise DefinitionError(
                        f'{self.name}, section "{name}": its function gave {text!r:.40}, not text.'
                    )
                texts[name] = self.definition.titled(name, (text or "").strip())
        return texts

    def parts(self, arguments: Mapping[str, Any], computed: Mapping[str, str]) -> list[Part]:
        """Each section filled in. One that lacks an argument, as in a preview, stays as it was written."""
        parts = []
        for slot in self.slots:
            part = slot.part
            if slot.template or slot.function:
                text = computed.get(part.name, part.text)
                if slot.template and slot.variables <= arguments.keys():
                    text = slot.template.render(arguments)
                part = part._replace(text="\n".join(filter(None, [text, slot.added])))
            parts.append(part)
        return parts

    def data(self, arguments: Mapping[str, Any]) -> str:
        """The arguments that no template takes. One left at a default of None is not sent."""
        values = {name: arguments.get(name, f"{{{{ {name} }}}}") for name in self.data_names}
        defaults = self.inputs.defaults
        return self.definition.user_text(
            {k: v for k, v in values.items() if v is not None or defaults.get(k, 0) is not None}
        )

    def request(self, parts: Sequence[Part], data: str) -> Request:
        messages: tuple[Message, ...]
        if self.definition.as_written:
            messages = layout.as_written(parts, self.examples, data)
        else:
            messages = layout.for_cache(self._prefix, parts, data)
        return Request(messages, None if self.output.is_text else self.output.schema, self.settings)

    def _slot(self, section: Section) -> Slot:
        name, text, where = section.name, section.text, f'{self.name}, section "{section.name}"'
        template, function = None, None
        if not isinstance(text, str):
            function, text = Callback(text, self.inputs.names, where), f"{{{{ {name}(...) }}}}"
        elif self.definition.options.get("template", True):
            template = compile_template(text, where)
            if unknown := sorted(template.variables - set(self.inputs.names)):
                known = ", ".join(self.inputs.names) or "it has none"
                raise DefinitionError(
                    f'{where} names "{unknown[0]}", which is not a parameter ({known}). '
                    "Add it, or keep the braces as text with {% raw %}...{% endraw %} or template=False."
                )
            if not template.variables:
                text, template = template.render({}), None
        varies = bool(template or function)
        if varies and section.lifetime == "static":
            raise DefinitionError(
                f"{where} varies from call to call, so it can't be static. Use session or turn."
            )
        lifetime = section.lifetime or ("session" if varies else "static")
        return Slot(Part(name, lifetime, text, section.gap), template, function)

    def _add(self, slots: list[Slot], name: str, title: str, text: str) -> None:
        """Add generated text, to the author's section of that name if there is one."""
        if not text or self.definition.omits(name):
            return
        for index, slot in enumerate(slots):
            if slot.part.name == name:
                part = (
                    slot.part
                    if slot.template or slot.function
                    else slot.part._replace(text=f"{slot.part.text}\n{text}")
                )
                slots[index] = Slot(part, slot.template, slot.function, text)
                return
        slots.append(Slot(Part(name, "static", f"{self.definition.mark} {title}\n{text}")))
