"""The changes to promptboard that alter a request while the prompt's source stays the same."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from promptboard.core.i18n import marked, tr
from promptboard.core.jsondata import plain
from promptboard.prompts.contracts.enums import hides_names
from promptboard.prompts.contracts.hints import classes_in, docstrings_in, is_annotated_typed_dict, nodes_in
from promptboard.prompts.contracts.input_data import input_data
from promptboard.prompts.contracts.signatures import unwrap_partial
from promptboard.prompts.definition import Definition
from promptboard.prompts.docstring import has_wide_indent, written_docstring
from promptboard.prompts.section import blocks_of, gap_of, text_when_empty
from promptboard.prompts.template import Template, compile_template


@dataclass(frozen=True)
class Tested:
    """A prompt, and the arguments that it was tested with, if they are known."""

    definition: Definition
    calls: Sequence[Mapping[str, Any]] | None = None


@dataclass(frozen=True)
class Revision:
    """A prompt that it ``applies`` to is stale in an older lock, and ``check`` gives the ``reason``.

    One with ``parts`` changes those parts, perhaps on some Pythons only. They then differ from the lock by
    themselves, so it adds its reason to such a difference, and stays out of the fingerprint.
    """

    name: str
    reason: str
    applies: Callable[[Tested], bool]
    parts: tuple[str, ...] = ()

    @property
    def part(self) -> str:
        """The name of its ``Change``."""
        return f"request ({self.name})"


def _templates(definition: Definition) -> Iterator[tuple[str, Template]]:
    # Blocks are filled in as if they were whole, whichever sections are cut from them.
    sections = {id(block): block for each in definition.sections for block in blocks_of(each)}
    for each in sections.values() if definition.options["template"] else ():
        if isinstance(each.text, str) and not each.literal:
            where = tr('{name}, section "{section}"', name=definition.name, section=each.name)
            yield each.text, compile_template(each.text, where)


def _ends_a_line_in_a_tag(tested: Tested) -> bool:
    return any(template.keeps_line_breaks for _, template in _templates(tested.definition))


def _names_a_method(tested: Tested) -> bool:
    inputs = tested.definition.inputs
    templates = {text: each.attributes for text, each in _templates(tested.definition) if each.attributes}
    if tested.calls is not None:
        calls = [inputs.defaults | dict(call) for call in tested.calls]
        return any(_renders_differently(text, attributes, calls) for text, attributes in templates.items())
    if all(each.isdisjoint(dir(dict)) for each in templates.values()):
        return False
    kinds = [each.get("type") for each in nodes_in(inputs.adapter.core_schema)]
    # The parameters themselves are one TypedDict.
    return "dict" in kinds or "any" in kinds or kinds.count("typed-dict") > 1


def _renders_differently(text: str, attributes: frozenset[str], calls: Sequence[Mapping[str, Any]]) -> bool:
    from promptboard.prompts.jinja import compile_marked

    def outcomes(plain_jinja: bool) -> Iterator[str | None]:
        fill, _ = compile_marked(text, plain_jinja)
        for arguments in calls:
            try:
                filled = fill(arguments)
            except Exception:
                yield None
            else:
                # Any other attribute can only turn into an error, and a text may differ by chance.
                yield "" if attributes.isdisjoint(dir(dict)) else filled

    return list(outcomes(plain_jinja=True)) != list(outcomes(plain_jinja=False))


def _has_a_subclass_in_a_field(tested: Tested) -> bool:
    definition = tested.definition
    examples = [arguments for arguments, _ in definition.options.get("examples", ())]
    calls = [definition.inputs.defaults, *examples, *(tested.calls or ())]
    values = (
        value for call in calls for name, value in call.items() if name not in definition.inputs.context
    )
    return any(input_data(value) != plain(value) for value in values)


def _has_references(tested: Tested) -> bool:
    return any(text_when_empty(each, "en") for each in tested.definition.sections)


def _types(definition: Definition) -> list[Any]:
    own = [definition.inputs.adapter.core_schema, definition.output.adapter.core_schema]
    return [*own, *(each.core_schema for each in definition.tools.values())]


def _has_a_typed_dict(tested: Tested) -> bool:
    return any(map(is_annotated_typed_dict, classes_in(_types(tested.definition))))


def _has_a_wide_indent(tested: Tested) -> bool:
    definition = tested.definition
    texts = docstrings_in(_types(definition))
    texts += [
        written_docstring(unwrap_partial(each.tool.function)) or "" for each in definition.tools.values()
    ]
    if not definition.as_written:
        texts.append(
            "".join(each.text + gap_of(each) for each in definition.own if isinstance(each.text, str))
        )
    return any(map(has_wide_indent, texts))


def _has_an_enum_of_codes(tested: Tested) -> bool:
    types = _types(tested.definition)
    literals = (
        type(each) for node in nodes_in(types) if node.get("type") == "literal" for each in node["expected"]
    )
    return any(map(hides_names, [*classes_in(types), *literals]))


def _is_a_file_with_a_history(tested: Tested) -> bool:
    inputs = tested.definition.inputs
    return inputs.chat != inputs.history and any(call.get(inputs.chat) for call in tested.calls or ())


# A lock's entry holds the number of rows that there were when it was written. So rows are only appended.
REVISIONS = (
    Revision(
        "line breaks",
        marked("promptboard now keeps the line break where a line of text ends in a template's block tag"),
        _ends_a_line_in_a_tag,
    ),
    Revision(
        "dict keys",
        marked("promptboard now reads a name such as `order.items` as a dict's key, and never as a method"),
        _names_a_method,
    ),
    Revision(
        "subclass fields",
        marked("promptboard now sends the own fields of a subclass in a field of an input"),
        _has_a_subclass_in_a_field,
    ),
    Revision(
        "empty references",
        marked("promptboard now keeps the rules of `references` when nothing is found"),
        _has_references,
    ),
    Revision(
        "TypedDict",
        marked("promptboard now reads a TypedDict's descriptions and configuration alike on every Python"),
        _has_a_typed_dict,
        parts=("parameters", "return type", "tool"),
    ),
    Revision(
        "full-width indents",
        marked("promptboard now removes a docstring's full-width indentation on every Python"),
        _has_a_wide_indent,
        parts=("section", "parameters", "return type", "tool"),
    ),
    Revision(
        "enum names",
        marked("promptboard now sends the names of an enum's members where its values are not words"),
        _has_an_enum_of_codes,
        parts=("parameters", "return type", "tool"),
    ),
    Revision(
        "history column",
        marked("promptboard now sends a case's history with a prompt file"),
        _is_a_file_with_a_history,
    ),
)


def revision_of(part: str) -> Revision | None:
    return next((each for each in REVISIONS if each.part == part), None)
