"""A definition, compiled: all that can be done before a call is done once, here."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from promptboard.contracts.history import History, whole_pairs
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

    def written(self, text: str) -> Part:
        return self.part._replace(text="\n".join(filter(None, [text, self.added])))

    @property
    def variables(self) -> frozenset[str]:
        return (
            self.template.variables
            if self.template
            else frozenset(self.function.names if self.function else ())
        )


@dataclass(frozen=True, slots=True)
class Draft:
    """What one request is made of. ``steps`` are the messages of this turn that follow the user's."""

    parts: Sequence[Part]
    examples: Sequence[Message]
    history: Sequence[Message]
    turn: Message
    steps: tuple[Message, ...] = ()
    max_tokens: int | None = None
    left_out: tuple[str, ...] = ()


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
        self.data_names = tuple(
            name for name in declared if name not in templated and name != self.inputs.history
        )
        bare = definition.as_written and self.data_names == ("input",)
        self._add(slots, "inputs", self.words.inputs, "" if bare else self.inputs.describe(self.data_names))
        self._add(slots, "output", self.words.output, self.output.instruction(self.words))
        self.slots = tuple(slots)
        self.examples = definition.example_turns()
        self.has_functions = any(slot.function for slot in slots)
        self.settings = settings_of(options)
        check = options.get("check")
        self.check = Callback(check, self.inputs.names, f"{self.name}, check=", 1) if check else None
        self.fallback = _fallback(options.get("fallback"), self.inputs.names, f"{self.name}, fallback=")
        self.reasks, self.timeout, self.budget = (
            options["reasks"],
            options.get("timeout"),
            options.get("budget"),
        )
        self.version = None if options.get("version") is None else str(options["version"])
        self.optional = sorted(definition.priorities, key=definition.priorities.__getitem__)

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
        examples = [turn.content + "".join(each.url for each in turn.images) for turn in self.examples]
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

    def draft(self, arguments: Mapping[str, Any]) -> Draft:
        """With the templates filled in. What lacks an argument, as in a preview, stays as it was written."""
        parts = [
            slot.written(
                slot.template.render(arguments) if slot.variables <= arguments.keys() else slot.part.text
            )
            if slot.template
            else slot.part
            for slot in self.slots
        ]
        # An argument that is left at a default of None is not sent.
        values = {name: arguments.get(name, f"{{{{ {name} }}}}") for name in self.data_names}
        sent = {
            k: v for k, v in values.items() if v is not None or self.inputs.defaults.get(k, 0) is not None
        }
        history = self.history_in(arguments)
        return Draft(
            parts, self.examples, whole_pairs(history) if history else (), self.definition.user_turn(sent)
        )

    def filled(self, draft: Draft, computed: Mapping[str, str]) -> Draft:
        """With the sections that come from functions."""
        slots = {slot.part.name: slot for slot in self.slots}
        parts = [
            slots[each.name].written(computed[each.name]) if each.name in computed else each
            for each in draft.parts
        ]
        return replace(draft, parts=parts)

    def history_in(self, arguments: Mapping[str, Any]) -> History | None:
        history: History | None = arguments.get(self.inputs.history)
        return history

    def request(
        self,
        draft: Draft,
        on_text: Callable[[str], None] | None = None,
        patience: float = math.inf,
        deadline: float = math.inf,
    ) -> Request:
        lay_out = layout.as_written if self.definition.as_written else layout.for_cache
        messages = lay_out(draft.parts, draft.examples, draft.history, draft.turn) + draft.steps
        settings = {**self.settings, "max_tokens": draft.max_tokens} if draft.max_tokens else self.settings
        return Request(
            messages,
            None if self.output.is_text else self.output.schema,
            settings,
            (),
            on_text,
            patience,
            deadline,
        )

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
            if images := sorted(template.variables & self.inputs.takes_images):
                raise DefinitionError(
                    f'{where} names the image "{images[0]}". Images travel in the user turn.'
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


def _fallback(function: Callable[..., Any] | None, names: Sequence[str], role: str) -> Callback | None:
    """It takes the arguments by name, or in order if it has other names for them."""
    if function is None:
        return None
    try:
        return Callback(function, names, role)
    except DefinitionError:
        if len(inspect.signature(function).parameters) != len(names):
            raise
    return Callback(lambda **values: function(*(values[name] for name in names)), names, role)
