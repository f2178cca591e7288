"""What a prompt is made of."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

from promptboard.core.credentials import masked
from promptboard.core.i18n import comma_list, marked, tr
from promptboard.core.jsondata import as_text, digest
from promptboard.core.messages import Message, Picture
from promptboard.errors import ArgumentError, DefinitionError, OutputError, PromptboardWarning
from promptboard.guard.guard import guard_fingerprint
from promptboard.prompts.callbacks import identity_of
from promptboard.prompts.contracts.hints import validators_in
from promptboard.prompts.contracts.image import with_images_numbered
from promptboard.prompts.contracts.input_data import input_data
from promptboard.prompts.contracts.inputs import Inputs
from promptboard.prompts.contracts.output import Output
from promptboard.prompts.inferred import file_defaults
from promptboard.prompts.layout import delimit
from promptboard.prompts.options import MAX_STEPS, Options, settings_of
from promptboard.prompts.regroup import may_regroup, regroup
from promptboard.prompts.section import Section
from promptboard.prompts.split import heading_mark, slug, starts_with_title, subsections
from promptboard.prompts.template import compile_template, single_brace_names
from promptboard.prompts.tools.tool import READER, BoundTool
from promptboard.prompts.wording import GENERATED, Wording, wording_for


@dataclass(frozen=True)
class WrittenAt:
    """``file`` holds the text, or else the docstring does, of the function at that ``line`` of ``module``.

    ``examples`` are those that the decorator gave. A copy of the prompt may have others.
    """

    file: Path | None = None
    encoding: str | None = None
    module: Path | None = None
    line: int = 0
    examples: Sequence[Any] = ()


@dataclass(frozen=True)
class Definition:
    """``own`` is the docstring or file, split. ``omitted`` holds the addresses that ``without`` removed."""

    own: tuple[Section, ...]
    inputs: Inputs
    output: Output
    options: Options
    omitted: frozenset[str] = frozenset()
    # Its parameters are not declared, but follow from its text.
    inferred: bool = False
    # ``own`` is regrouped under its plain headings, such as 【角色】.
    regroups: bool = True
    # What its file says about it. It is not sent.
    description: str = ""
    written_at: WrittenAt = field(default=WrittenAt(), compare=False)

    @property
    def name(self) -> str:
        return self.options["name"]

    @property
    def as_written(self) -> bool:
        return self.options.get("layout") == "written"

    @cached_property
    def has_messages(self) -> bool:
        """Whether its file gives the roles."""
        return any(each._message for each in self.own)

    @cached_property
    def words(self) -> Wording:
        return wording_for("\n".join(each.text for each in self.own if isinstance(each.text, str)))

    @cached_property
    def mark(self) -> str:
        """The marks that start this prompt's headings."""
        marks = [heading_mark(each.text) for each in self.own if isinstance(each.text, str)]
        return next(filter(None, reversed(marks)), "#")

    @cached_property
    def ungrouped(self) -> Definition:
        """With the sections that it has if plain headings are text, as they were to 0.1.0."""
        return replace(self, regroups=False) if self.is_regrouped else self

    @cached_property
    def is_regrouped(self) -> bool:
        return self.regroups and any(each._blocks for each in self.titled)

    @cached_property
    def titled(self) -> tuple[Section, ...]:
        """``own`` under its plain headings. A block that an option or ``without`` names stays a section."""
        if not self.regroups or self.has_messages or not may_regroup(self.own):
            return self.own
        shared, blocks = self.options.get("sections", ()), {_generated_name(each.name) for each in self.own}
        generated = self._generated_with_text()
        taken = generated | {_generated_name(each.name) for each in shared}
        grouped = partial(regroup, self.own, taken=taken, varies=None if self.as_written else self._varies)
        named = {
            _top_name(name, blocks)
            for option in ("lifetimes", "priorities", "key")
            for name in cast("Iterable[str]", self.options.get(option, ()))
        }
        if self.options.get("key") or any(each.key for each in shared):
            named.add("task")  # It is restated with them.
        # Generated text goes at the end of the block of its name.
        whole = generated - {"examples"}
        # Options that know only the blocks mean those, even where a heading has the same name.
        if named <= {*blocks, *taken, "task", "examples"}:
            whole |= named
        names = {each.name for each in grouped(whole=whole)}
        return grouped(whole=whole | ((named | {each.partition("/")[0] for each in self.omitted}) - names))

    @cached_property
    def declared(self) -> tuple[Section, ...]:
        """Its own sections and then the shared ones, before any option or ``without`` is applied."""
        sections = [*self.titled, *map(self._with_title, self.options.get("sections", ()))]
        sections = [e if e._blocks else replace(e, name=_generated_name(e.name)) for e in sections]
        if twice := [name for name, count in Counter(each.name for each in sections).items() if count > 1]:
            raise DefinitionError(
                tr('{name} has two sections named "{twice}". Rename one.', name=self.name, twice=twice[0])
            )
        return tuple(sections)

    @cached_property
    def sections(self) -> tuple[Section, ...]:
        """The author's sections, shared ones too, with the options and ``without`` applied."""
        sections = list(self.declared)
        changes: list[tuple[str, dict[str, Any]]] = [
            *((name, {"lifetime": value}) for name, value in self.options.get("lifetimes", {}).items()),
            *((name, {"priority": value}) for name, value in self.options.get("priorities", {}).items()),
            *((name, {"key": True}) for name in self.options.get("key", ())),
        ]
        for written, change in changes:
            address = self.address(written, sections, ("examples",))
            sections = [part for each in sections for part in _split_off(each, address)]
            sections = [replace(each, **change) if each.name == address else each for each in sections]
        for address in self.omitted:
            sections = [part for each in sections for part in _split_off(each, address)]
        return tuple(each for each in sections if not self.omits(each.name))

    @property
    def single_brace_names(self) -> list[str]:
        """The parameters that are written as ``{name}`` in a template, which doesn't fill them in."""
        if not self.options["template"]:
            return []
        texts = [each.text for each in self.sections if isinstance(each.text, str) and not each.literal]
        return single_brace_names("\n".join(texts), self.inputs.names)

    def omits(self, name: str) -> bool:
        return any(is_within(name, address) for address in self.omitted)

    def address(self, written: str, sections: Sequence[Section], generated: Sequence[str] = ()) -> str:
        """The section or subheading that a user means."""
        known = list(
            dict.fromkeys([*(address for each in sections for address in _addresses(each)), *generated])
        )
        first, *rest = map(slug, written.split("/"))
        blocks = [address for each in sections for block in each._blocks for address in _addresses(block)]
        for addresses in (known, [_generated_name(each) for each in blocks]):
            for address in (written, "/".join([_generated_name(first), *rest])):
                if address in addresses:
                    return address
        raise DefinitionError(
            tr(
                '{name} has no section "{written}". It has: {names}.',
                name=self.name,
                written=written,
                names=comma_list(known),
            )
        )

    def holders(self, address: str) -> list[str]:
        """The top-level sections that hold the text at this address."""
        name = address.partition("/")[0]
        if any(each.name == name for each in self.sections):
            return [name]
        found = [e.name for e in self.sections if name in (_generated_name(b.name) for b in e._blocks)]
        return found or [name]

    def user_turn(self, values: dict[str, Any]) -> Message:
        """Arguments as they are sent in the user turn."""
        images: list[Picture] = []
        if self.inputs.takes_images:
            values = with_images_numbered(values, images)
        values = {name: input_data(value) for name, value in values.items()}
        bare = self.as_written and values.keys() == {"input"}
        return Message("user", as_text(values["input"]) if bare else delimit(values), images=tuple(images))

    @cached_property
    def priorities(self) -> dict[str, int]:
        """The optional sections."""
        priorities = {each.name: each.priority for each in self.sections if each.priority is not None}
        if "examples" in (given := self.options.get("priorities", {})):
            priorities["examples"] = given["examples"]
        return priorities

    @cached_property
    def tools(self) -> dict[str, BoundTool]:
        """Its own tools and its sections', by the names that the model sees."""
        given = [*self.options.get("tools", ()), *(tool for each in self.sections for tool in each.tools)]
        tools: dict[str, BoundTool] = {}
        for each in {id(each): each for each in given}.values():
            tool = BoundTool(each, self.inputs.names)
            if tool.spec.name in (*tools, READER):
                raise DefinitionError(
                    tr(
                        '{name}: the name "{tool}" is taken. Use pb.Tool(function, name=...).',
                        name=self.name,
                        tool=tool.spec.name,
                    )
                )
            tools[tool.spec.name] = tool
        return tools

    def example_turns(self) -> tuple[Message, ...]:
        turns: list[Message] = []
        for number, (given, output) in enumerate(self.options.get("examples", ()), 1):
            try:
                values = self.inputs.validate(given)
                answer = self.output.to_text(self.output.validate(output))
            except (ArgumentError, OutputError) as error:
                cause = self.inputs.without_owner(error)
                message = marked("{name}, example {number}, arguments: {cause}")
                if isinstance(error, OutputError):
                    message = marked("{name}, example {number}, output: {cause}")
                raise DefinitionError(tr(message, name=self.name, number=number, cause=cause)) from None
            if not values:
                raise DefinitionError(
                    tr(
                        "{name}, example {number} has no arguments. Give its input.",
                        name=self.name,
                        number=number,
                    )
                )
            turns += [self.user_turn(values), Message("assistant", answer)]
        return () if self.omits("examples") else tuple(turns)

    def code(self) -> dict[str, str]:
        """A digest of each part other than the text that decides what the prompt does."""
        inputs, output = self.inputs, self.output
        parts = {
            "parameters": self.parameters_identity(inputs.schema),
            "return type": [output.schema, _sources(output.adapter.core_schema)],
        }
        if self.inferred:
            del parts["parameters"]
            if defaults := file_defaults(inputs):
                parts["defaults"] = [defaults]
        if check := self.options.get("check"):
            parts["check"] = [identity_of(check)]
        if guard := self.options.get("guard"):
            parts["guard"] = [guard_fingerprint(guard)]
        if summarize := self.options.get("summarize"):
            parts["summarize"] = ["" if summarize is True else identity_of(summarize)]
        parts |= {f"tool {each.name}": each.identity() for each in self.tools.values()}
        return {name: digest(part) for name, part in parts.items()}

    def parameters_identity(self, schema: Mapping[str, Any]) -> list[Any]:
        inputs = self.inputs
        return [schema, _sources(inputs.adapter.core_schema), _defaults(inputs), *inputs.context]

    def settings(self) -> dict[str, Any]:
        """The options that decide what the prompt does, and that JSON can hold."""
        settings: dict[str, Any] = {name: self.options.get(name) for name in ("template", "layout", "reasks")}
        if budget := self.options.get("budget"):
            settings |= {"budget": budget, "priorities": self.priorities}
        if self.tools:
            settings |= {
                "max_steps": self.options.get("max_steps", MAX_STEPS),
                "reflect": bool(self.options.get("reflect")),
            }
        if key := [each.name for each in self.sections if each.key]:
            settings["key"] = key
        return {**settings, "settings": masked(settings_of(self.options))}

    def _generated_with_text(self) -> set[str]:
        """The generated sections that may be sent."""
        shared = self.options.get("sections", ())
        sent = {
            "inputs": not self.inferred and self.inputs.describe(self.inputs.names),
            "output": self.output.instruction(self.words),
            "tools": self.options.get("tools") or any(each.tools for each in shared),
            "examples": self.options.get("examples"),
        }
        return {name for name, text in sent.items() if text}

    def _varies(self, section: Section) -> bool:
        where = tr('{name}, section "{section}"', name=self.name, section=section.name)
        return self.options["template"] and bool(compile_template(str(section.text), where).variables)

    def _with_title(self, section: Section) -> Section:
        """Without a heading, a shared section would read as part of the one before it."""
        if isinstance(texts := section.text, Mapping):
            section = replace(section, text=texts.get(self.words.language, next(iter(texts.values()), "")))
        if not isinstance(section.text, str):
            return section
        return replace(section, text=self.add_heading(section.name, section.text.strip()))

    def add_heading(self, name: str, text: str) -> str:
        if not text or starts_with_title(text):
            return text
        return f"{self.mark} {name[0].upper()}{name[1:]}\n{text}"


def is_within(address: str, parent: str) -> bool:
    """Whether the address is ``parent`` or one of its subheadings."""
    return f"{address}/".startswith(f"{parent}/")


def warn_of_single_braces(definition: Definition, known: Collection[str] = ()) -> None:
    for name in definition.single_brace_names:
        if name not in known:
            message = tr(
                "{prompt}: {{{name}}} is sent as it is. To fill it in, write {{{{ {name} }}}}.",
                prompt=definition.name,
                name=name,
            )
            warnings.warn(message, PromptboardWarning, stacklevel=3)


def source_of(section: Section) -> str:
    """A section's text, or the identity of the functions that write it."""
    if isinstance(section.text, str):
        return section.text
    return "\n".join(identity_of(each) for each in (section.text, section._formatter) if each)


def _generated_name(name: str) -> str:
    return GENERATED.get(name, name)


def _top_name(written: str, names: Collection[str]) -> str:
    first = written.partition("/")[0]
    return first if first in names else _generated_name(slug(first))


def _sources(core_schema: Any) -> list[str]:
    return [identity_of(function) for function in validators_in(core_schema)]


def _defaults(inputs: Inputs) -> dict[str, str]:
    # The order of a set and the address in a plain object's text differ from process to process.
    texts = {
        name: as_text(sorted(map(as_text, v)) if isinstance(v, set | frozenset) else input_data(v))
        for name, v in inputs.defaults.items()
    }
    return {name: text.partition(" at 0x")[0] for name, text in texts.items()}


def _addresses(section: Section) -> Iterator[str]:
    yield section.name
    if isinstance(section.text, str):
        yield from (f"{section.name}/{path}" for path in subsections(section.text))


def _split_off(section: Section, address: str) -> list[Section]:
    """The section, with the subheading at ``address`` as a separate section, if it contains it."""
    path = address.removeprefix(f"{section.name}/")
    if (
        path == address
        or not isinstance(section.text, str)
        or path not in (spans := subsections(section.text))
    ):
        return [section]
    start, end = spans[path]
    rest = (section.text[:start] + section.text[end:]).rstrip()
    return [
        replace(section, text=rest),
        replace(section, name=address, text=section.text[start:end].rstrip()),
    ]
