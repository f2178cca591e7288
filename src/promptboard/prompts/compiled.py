"""A compiled definition. All the work that can be done before a call is done here, once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.jsondata import as_json, as_text, digest
from promptboard.core.tokens import estimate_tokens
from promptboard.errors import DefinitionError
from promptboard.models.strict import is_lossless
from promptboard.prompts.callbacks import Callback
from promptboard.prompts.contracts.history import History
from promptboard.prompts.contracts.input_data import input_data
from promptboard.prompts.contracts.signatures import signature_of
from promptboard.prompts.definition import Definition, source_of
from promptboard.prompts.input_filter import InputFilter
from promptboard.prompts.layout import Part
from promptboard.prompts.messages import USER, role_of
from promptboard.prompts.options import MAX_STEPS, settings_of
from promptboard.prompts.revisions import REVISIONS, Tested
from promptboard.prompts.scheme import current_scheme
from promptboard.prompts.section import Lifetime, Section
from promptboard.prompts.template import Template, compile_exactly, compile_template

# Stands for the rest of a block, so that a template keeps the white space that it has before that.
_REST = "."


@dataclass(frozen=True)
class Slot:
    """A section in its place. ``part`` holds its finished text, unless a template or a function makes it."""

    part: Part
    template: Template | None = None
    function: Callback | None = None
    added: str = ""

    def with_text(self, text: str) -> Part:
        return self.part._replace(text="\n".join(filter(None, [text, self.added])))

    def filled(self, arguments: Mapping[str, Any]) -> Part:
        """With its template filled in."""
        assert self.template
        text = self.template.render(arguments)
        if self.part.message:
            text, gap = text.removesuffix(_REST), self.part.gap
            return self.with_text(text.removesuffix(gap))._replace(gap=gap if text.endswith(gap) else "")
        if not self.part.continues:
            return self.with_text(text)
        body = text.removesuffix(_REST).rstrip()
        return self.with_text(body)._replace(gap=text.removesuffix(_REST)[len(body) :])

    @property
    def variables(self) -> frozenset[str]:
        return (
            self.template.variables
            if self.template
            else frozenset(self.function.names if self.function else ())
        )


class CompiledPrompt:
    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.name, self.inputs, self.output = definition.name, definition.inputs, definition.output
        options = definition.options
        self.words, self.tools = definition.words, definition.tools
        self.specs = tuple(each.spec for each in self.tools.values())
        if definition.has_messages and not definition.as_written:
            raise DefinitionError(
                tr('{name} has its own messages, so it can\'t have layout="cache".', name=self.name)
            )
        slots = [
            self._slot(section, section._continues and bool(following and following._blocks))
            for section, following in zip_longest(definition.sections, definition.sections[1:])
        ]
        templated = {name for slot in slots if slot.template for name in slot.variables}
        declared = [name for name in self.inputs.names if name == "input" or not definition.inferred]
        self.data_names = tuple(
            name for name in declared if name not in (*templated, self.inputs.history, *self.inputs.context)
        )
        in_turn = {name for slot in slots if role_of(slot.part.message) == "user" for name in slot.variables}
        # The parameters that are sent in a user message, as data or through a template.
        self.turn_names = tuple(name for name in self.inputs.names if name in (*self.data_names, *in_turn))
        if self.inputs.history and not self.turn_names and templated - {*self.inputs.context}:
            raise DefinitionError(
                tr(
                    "{name} is a chat, so what the user says must be sent in the user turn, which the "
                    "history stores. Take that parameter out of the template.",
                    name=self.name,
                )
            )
        bare = definition.as_written and self.data_names == ("input",)
        self._add_generated(
            slots, "inputs", self.words.inputs, "" if bare else self.inputs.describe(self.data_names)
        )
        advice = [
            f"{definition.mark}# {name}\n{each.advice}" for name, each in self.tools.items() if each.advice
        ]
        self._add_generated(slots, "tools", self.words.tools, "\n\n".join(advice))
        self._add_generated(slots, "output", self.words.output, self.output.instruction(self.words))
        self.slots = tuple(slots)
        self.examples = definition.example_turns()
        self.has_functions = any(slot.function for slot in slots)
        self.settings = settings_of(options)
        check = options.get("check")
        self.check = Callback(check, self.inputs.names, f"{self.name}, check=", 1) if check else None
        self.fallback = _fallback(options.get("fallback"), self.inputs.names, f"{self.name}, fallback=")
        self.reasks = options["reasks"]
        self.timeout, self.budget = options.get("timeout"), options.get("budget")
        self.max_steps, self.reflect = options.get("max_steps", MAX_STEPS), options.get("reflect", False)
        self.summarize, self.guard = options.get("summarize", False), options.get("guard")
        key = {each.name for each in definition.sections if each.key}
        self.restated = key and key | {"task"}
        self.version = None if options.get("version") is None else str(options["version"])
        self.optional = sorted(definition.priorities, key=definition.priorities.__getitem__)

    @cached_property
    def section_names(self) -> tuple[str, ...]:
        names = [slot.part.name for slot in self.slots]
        if self.examples:
            names.append("examples")
        return tuple(dict.fromkeys(names))

    @cached_property
    def example_answers(self) -> dict[tuple[str, ...], str]:
        given = (self.inputs.validate(each) for each, _ in self.definition.options.get("examples", ()))
        return {
            example_key(arguments.values()): answer.content
            for arguments, answer in zip(given, self.examples[1::2], strict=False)
        }

    @cached_property
    def schema_tokens(self) -> int:
        """Some providers are shown the schema, and the others count it as input."""
        return estimate_tokens(as_json(self.output.schema)) + 20

    @cached_property
    def schema_is_complete(self) -> bool:
        """The strict schema has every bound and description, and the section `output` adds nothing."""
        schema, own = self.output.schema, {each.name for each in self.definition.sections}
        return "output" not in own and schema.get("type") == "object" and is_lossless(schema)

    @cached_property
    def output_resembles_call(self) -> bool:
        """An answer may have the form of a tool call."""
        schema = as_json(self.output.schema)
        return '"name"' in schema and ('"arguments"' in schema or '"parameters"' in schema)

    @property
    def fingerprint(self) -> str:
        if not (scheme := current_scheme.get()):
            return self._fingerprint
        scheme.reached.append(self.definition)
        return self._digest()

    @cached_property
    def _fingerprint(self) -> str:
        return self._digest()

    def _digest(self) -> str:
        definition = self.definition
        if ungrouped := self._ungrouped():
            return ungrouped._digest()
        sections = []
        for section, slot in zip(definition.sections, self.slots, strict=False):
            entry = [section.name, slot.part.lifetime, source_of(section)]
            if section._message:
                entry += [section._message, section._gap]
            sections.append([*entry, "literal"] if section.literal else entry)
        examples = [turn.content + "".join(each.url for each in turn.images) for turn in self.examples]
        generated = [name for name in ("inputs", "output", "tools") if name in self.section_names]
        revised = [e.name for e in REVISIONS if not e.parts and e.applies(Tested(definition))]
        return digest([sections, examples, generated, definition.code(), definition.settings(), *revised])

    def _ungrouped(self) -> CompiledPrompt | None:
        """The same prompt without its plain headings, which only give names and so change no fingerprint."""
        definition = self.definition
        if not definition.is_regrouped:
            return None
        removed = [
            [each.text for each in version.declared if definition.omits(each.name)]
            for version in (definition, definition.ungrouped)
        ]
        # An option may name a section that only a plain heading makes.
        with suppress(DefinitionError):
            return CompiledPrompt(definition.ungrouped) if removed[0] == removed[1] else None
        return None

    @property
    def turn_sections(self) -> list[str]:
        """The sections of a file's last user message without which the model has nothing to answer."""
        slots = [slot for slot in self.slots if slot.part.message == USER]
        return [slot.part.name for slot in [each for each in slots if each.variables] or slots[-1:]]

    def input_filter(self) -> InputFilter:
        return InputFilter(self.guard, self.words.withheld)

    def history_in(self, arguments: Mapping[str, Any]) -> History | None:
        history: History | None = arguments.get(self.inputs.chat)
        return history

    def _slot(self, section: Section, continues: bool) -> Slot:
        name, text = section.name, section.text
        where = tr('{name}, section "{section}"', name=self.name, section=name)
        template, function = None, None
        if not isinstance(text, str):
            assert callable(text)
            function, text = Callback(text, self.inputs.names, where), f"{{{{ {name}(...) }}}}"
        elif self.definition.options.get("template", True) and not section.literal:
            if section._message:
                template = compile_exactly(text + section._gap + _REST, where)
            else:
                template = compile_template(text + section._gap + _REST if continues else text, where)
            if unknown := sorted(template.variables - set(self.inputs.names)):
                known = ", ".join(self.inputs.names) or tr("it has none")
                raise DefinitionError(
                    tr(
                        '{where} names "{unknown}", which is not a parameter ({known}). '
                        "Add it, or keep the braces as text with {{% raw %}}...{{% endraw %}} or "
                        "template=False.",
                        where=where,
                        unknown=unknown[0],
                        known=known,
                    )
                )
            if images := sorted(template.variables & self.inputs.takes_images):
                raise DefinitionError(
                    tr(
                        '{where} names the image "{image}". Images are sent in the user turn.',
                        where=where,
                        image=images[0],
                    )
                )
        varies = bool(function or (template and template.variables))
        if varies and section.lifetime == "static":
            raise DefinitionError(
                tr(
                    "{where} varies from call to call, so it can't be static. Use session or turn.",
                    where=where,
                )
            )
        lifetime: Lifetime = "static"
        if varies:
            lifetime = "turn" if section._message == USER else "session"
        continues = continues or bool(section._message and section._gap)
        part = Part(name, section.lifetime or lifetime, text, section._gap, continues, section._message)
        slot = Slot(part, template, function)
        return Slot(slot.filled({})) if template and not varies else slot

    def _add_generated(self, slots: list[Slot], name: str, title: str, text: str) -> None:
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


def example_key(values: Iterable[Any]) -> tuple[str, ...]:
    """Arguments in the order of their parameters. Letter case and a closing mark don't tell them apart."""
    return tuple(as_text(input_data(each)).casefold().rstrip(" .?!。？！") for each in values)


def _fallback(function: Callable[..., Any] | None, names: Sequence[str], role: str) -> Callback | None:
    """It takes the arguments by name, or in order if it has other names for them."""
    if function is None:
        return None
    try:
        return Callback(function, names, role)
    except DefinitionError:
        if len(signature_of(function).parameters) != len(names):
            raise
    return Callback(lambda **values: function(*(values[name] for name in names)), names, role)
