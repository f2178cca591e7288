"""Replace the text of some sections, as if the author had edited the source."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from promptboard.core.i18n import tr
from promptboard.errors import DefinitionError
from promptboard.prompts.contracts.inputs import Inputs
from promptboard.prompts.definition import Definition, is_within
from promptboard.prompts.inferred import file_defaults, inferred_inputs
from promptboard.prompts.messages import sections_of_messages
from promptboard.prompts.options import Options
from promptboard.prompts.regroup import count_headings, with_plain_heading
from promptboard.prompts.section import Section, gap_of
from promptboard.prompts.split import has_titles, split, subsections, trim, with_body
from promptboard.prompts.wording import GENERATED


def edit_sections(definition: Definition, texts: Mapping[str, str], names: Sequence[str]) -> Definition:
    """``names`` are all of the prompt's sections, generated ones too."""
    edits = _edits_by_address(definition, texts, names)
    if not edits:
        return definition
    if definition.is_regrouped and any(each.partition("/")[0] not in names for each in edits):
        blocks = [each.name for each in definition.ungrouped.sections]
        return replace(edit_sections(definition.ungrouped, texts, blocks), regroups=True)
    editor = _Editor(definition)
    # Deepest first: a new heading changes the addresses below it, and never those above it.
    for address in sorted(edits, key=lambda each: -each.count("/")):
        if any(is_within(each, address) and each not in editor.links for each in edits.keys() - {address}):
            raise _overlap_error(definition, address)
        editor.replace_text(address, edits[address])
    return editor.finish()


def with_own_text(definition: Definition, messages: Mapping[str, str]) -> Definition:
    """As if its docstring or file held these messages. A text with no roles is the message ""."""
    own = sections_of_messages(list(messages.items())) if definition.has_messages else split(messages[""])
    return replace(definition, own=own, inputs=_inputs_for(definition, own, definition.options))


def _inputs_for(definition: Definition, own: Sequence[Section], options: Options) -> Inputs:
    if not definition.inferred:
        return definition.inputs
    sections = [*own, *options.get("sections", ())]
    return inferred_inputs(definition.name, sections, options["template"], file_defaults(definition.inputs))


def _edits_by_address(
    definition: Definition, texts: Mapping[str, str], names: Sequence[str]
) -> dict[str, str]:
    """The validated texts, without those that change nothing."""
    if not isinstance(texts, Mapping) or not all(isinstance(name, str) for name in texts):
        raise DefinitionError(
            tr(
                '{prompt}: edit takes texts by section name, as in {{"rules": "Be brief."}}, not '
                "{texts!r:.60}.",
                prompt=definition.name,
                texts=texts,
            )
        )
    current = {each.name: each.text for each in definition.sections}
    edits: dict[str, str] = {}
    for name, text in texts.items():
        address = definition.address(name, definition.sections, names)
        where = tr('{prompt}, section "{address}"', prompt=definition.name, address=address)
        if not isinstance(text, str | None):
            raise DefinitionError(
                tr(
                    "{where}: the new text must be a string, not {type}.",
                    where=where,
                    type=type(text).__name__,
                )
            )
        if definition.omits(address):
            raise DefinitionError(
                tr("{where} was removed with without(), so it can't be edited.", where=where)
            )
        if address in edits:
            raise DefinitionError(tr("{where} is named twice in one edit. Give it one text.", where=where))
        if address in names and address not in current:
            raise DefinitionError(
                tr(
                    "{where} is generated, so it has no text to edit. "
                    "Change the types, tools or examples that it is generated from.",
                    where=where,
                )
            )
        if callable(current.get(address)):
            raise DefinitionError(
                tr(
                    "{where} comes from a function, so it has no text to edit. "
                    "Give another section with replace(sections=[...]).",
                    where=where,
                )
            )
        if text is None or (not text.strip() and current.get(address) != ""):
            raise DefinitionError(
                tr("{where}: the new text is empty. To remove a section, use without().", where=where)
            )
        edits[address] = trim(text)
    unchanged = {name: trim(text) for name, text in current.items() if isinstance(text, str)}
    return {address: text for address, text in edits.items() if text != unchanged.get(address)}


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]


def _overlap_error(definition: Definition, address: str) -> DefinitionError:
    return DefinitionError(
        tr(
            '{prompt}: "{address}" and one of its subheadings are both edited. '
            'Put all of the new text in "{address}".',
            prompt=definition.name,
            address=address,
        )
    )


class _Editor:
    """The texts of the top-level sections while they are edited, and what refers to them."""

    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.texts = {each.name: each.text for each in definition.declared if isinstance(each.text, str)}
        may_have_them = definition.is_regrouped or definition.has_messages
        self.has_plain_headings = may_have_them and bool(count_headings(definition.own))
        self.edited: list[str] = []
        self.omitted = set(definition.omitted)
        options = definition.options
        # Each name in these options, with the address that it means.
        self.addresses = {
            name: definition.address(name, definition.declared, ("examples",))
            for name in (
                *options.get("lifetimes", ()),
                *options.get("priorities", ()),
                *options.get("key", ()),
            )
        }
        # Each address that an option or ``without`` refers to, with the addresses that its text has now.
        self.links = {address: [address] for address in (*self.addresses.values(), *self.omitted)}

    def replace_text(self, address: str, new: str) -> None:
        name = max((each for each in self.texts if is_within(address, each)), key=len)
        text, path = self.texts[name], address.removeprefix(name).removeprefix("/")
        start, end = subsections(text)[path] if path else (0, len(text))
        old = text[start:end].rstrip()
        titled = with_plain_heading(old, new) if self.has_plain_headings and not path else None
        new = self._with_linked_subsections(address, old, titled or with_body(old, new))
        self.texts[name] = text[:start] + new + text[start + len(old) :]
        self.edited.append(address)
        if path:
            new_path = self._path_of_subsection(address, text, path, self.texts[name], start)
            self._rename({address: [f"{name}/{new_path}"]})

    def finish(self) -> Definition:
        definition = self.definition
        own = self._split_own()
        options = definition.options.copy()
        edited = {name for name in self.texts for address in self.edited if is_within(address, name)}
        if "sections" in options:
            declared = definition.declared[len(definition.titled) :]
            options["sections"] = [
                replace(section, text=self.texts[each.name]) if each.name in edited else section
                for section, each in zip(options["sections"], declared, strict=True)
            ]
        if lifetimes := options.get("lifetimes"):
            options["lifetimes"] = {
                new: value for old, value in lifetimes.items() for new in self._names(old)
            }
        if priorities := options.get("priorities"):
            options["priorities"] = {
                new: value for old, value in priorities.items() for new in self._names(old)
            }
        if key := options.get("key"):
            options["key"] = [new for old in key for new in self._names(old)]
        omitted = frozenset(new for old in self.omitted for new in self.links[old])
        inputs = _inputs_for(definition, own, options)
        return replace(definition, own=own, inputs=inputs, options=options, omitted=omitted)

    def _with_linked_subsections(self, address: str, old: str, new: str) -> str:
        """A subheading with its own lifetime, priority or key is a section of its own, so it stays."""
        with_options = {each for link in self.addresses.values() for each in self.links[link]}
        provided = subsections(new)
        for path, (start, end) in subsections(old).items():
            child = f"{address}/{path}"
            if path in provided and child in self.edited:
                raise _overlap_error(self.definition, address)
            if path in provided or child not in with_options:
                # What ``without`` removed is gone now. Text that the caller gives in its place is sent.
                self.omitted.discard(child)
            elif path not in subsections(new):
                new = f"{new}\n\n{old[start:end].rstrip()}"
                if path not in subsections(new):
                    raise DefinitionError(
                        tr(
                            '{prompt}: an option names "{child}", and the new text of "{address}" has no '
                            "place for it. Keep the headings that lead to it.",
                            prompt=self.definition.name,
                            child=child,
                            address=address,
                        )
                    )
        return new

    def _path_of_subsection(self, address: str, old: str, path: str, new: str, start: int) -> str:
        """Its path in the section's new text, where every other subheading must be as it was."""
        spans = subsections(new)
        new_path = next((each for each, span in spans.items() if span[0] == start), "")
        others_before = [each for each in subsections(old) if not is_within(each, path)]
        others_after = [each for each in spans if not is_within(each, new_path)]
        if not new_path or others_before != others_after:
            raise self._split_error([address])
        return new_path

    def _split_own(self) -> tuple[Section, ...]:
        """The docstring or file with its new texts, split as it would be in the source."""
        old = self.definition.titled
        names = [each.name for each in self.definition.declared[: len(old)]]
        pieces = [self.texts[name] + gap_of(each) for name, each in zip(names, old, strict=True)]
        sources: dict[str, str] = {}
        for each, piece in zip(old, pieces, strict=True):
            sources[each._message] = sources.get(each._message, "") + piece
        has_messages = self.definition.has_messages
        new = sections_of_messages(list(sources.items())) if has_messages else split("".join(pieces))
        if self.definition.is_regrouped:
            self._rename_regrouped(names, new)
            return new
        old_cuts = [0, *accumulate(map(len, pieces))]
        new_cuts = [0, *accumulate(len(str(each.text)) + len(gap_of(each)) for each in new)]
        # Paragraphs are cut by the text's length, which the author doesn't choose. So those cuts may move.
        for message, source in sources.items():
            before = [str(each.text) + gap_of(each) for each in old if each._message == message]
            after = [str(each.text) + gap_of(each) for each in new if each._message == message]
            edited = [piece for each, piece in zip(old, pieces, strict=True) if each._message == message]
            if edited != after and (has_titles(source) or has_titles("".join(before))):
                raise self._split_error(self.edited)
        new_names = [GENERATED.get(each.name, each.name) for each in new]
        renamed = {}
        for name, start, end in zip(names, old_cuts, old_cuts[1:], strict=False):
            if start in new_cuts and end in new_cuts:
                renamed[name] = new_names[new_cuts.index(start) : new_cuts.index(end)]
            elif name in self.links:
                raise DefinitionError(
                    tr(
                        '{prompt}: an option or without() names the paragraph "{name}", and the edit would '
                        "join it to another. Give the sections headings.",
                        prompt=self.definition.name,
                        name=name,
                    )
                )
        self._rename(renamed)
        return new

    def _rename_regrouped(self, names: Sequence[str], own: tuple[Section, ...]) -> None:
        if count_headings(own) != count_headings(self.definition.own):
            raise self._split_error(self.edited)
        new = replace(self.definition, own=own).titled
        by_first_line = {_first_line(str(each.text)): each.name for each in new}
        kept = {each.name for each in new}
        lines = {name: _first_line(self.texts[name]) for name in names if name not in kept}
        self._rename({name: [by_first_line[line]] for name, line in lines.items() if line in by_first_line})

    def _rename(self, renamed: Mapping[str, list[str]]) -> None:
        for link, addresses in self.links.items():
            for old, names in renamed.items():
                if is_within(addresses[0], old):
                    self.links[link] = [name + addresses[0].removeprefix(old) for name in names]
                    break

    def _names(self, name: str) -> list[str]:
        """The names that replace ``name`` in an option."""
        address = self.addresses[name]
        if self.links[address] == [address]:
            return [name]
        # This name also means the example turns, which keep it when a heading "Examples" changes.
        if address == "examples":
            return [name, *self.links[address]]
        return self.links[address]

    def _split_error(self, addresses: Sequence[str]) -> DefinitionError:
        names = ", ".join(f'"{each}"' for each in addresses)
        return DefinitionError(
            tr(
                "{prompt}: the new text of {names} would split the prompt into different sections. "
                "Keep a section's heading at its level, give the headings inside it more # marks, and close "
                "its code fences.",
                prompt=self.definition.name,
                names=names,
            )
        )
