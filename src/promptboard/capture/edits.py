"""Another version of a function's prompts, which an experiment sends without touching the user's code."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from promptboard.capture.calls import SeenCall
from promptboard.capture.discovery import FoundPrompt
from promptboard.capture.prompts import SentPrompt
from promptboard.capture.rewrite import Misfit, Rewrite
from promptboard.capture.templates import match
from promptboard.capture.wire import WireRequest
from promptboard.models.model import Model
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.prompts.definition import Definition
from promptboard.prompts.restore import restore, section_order
from promptboard.prompts.spec import Change
from promptboard.runtime.scope import Caller


@dataclass(frozen=True, eq=False)
class Edits:
    """``found`` are all of the function's prompts as they are today. The other fields go by their names."""

    found: Sequence[FoundPrompt]
    rewrites: Mapping[str, Rewrite] = field(default_factory=dict)
    definitions: Mapping[str, Definition] = field(default_factory=dict)
    models: Mapping[str, Model] = field(default_factory=dict)

    def without(self, prompt: FoundPrompt, sections: Collection[str]) -> Edits:
        if prompt.caller:
            definition = prompt.caller.prompt.definition
            return self.with_definition(
                prompt, replace(definition, omitted=definition.omitted.union(sections))
            )
        today = prompt.sent
        kept = [each for each in today.spec.sections if each.name not in sections]
        return self.with_wanted(prompt, _tidy(replace(today, spec=replace(today.spec, sections=kept)), today))

    def with_temperature(self, temperature: float) -> Edits:
        edits = self
        for prompt in (each for each in self.found if each.is_editable):
            if prompt.caller:
                definition = prompt.caller.prompt.definition
                options = definition.options | {"temperature": temperature}
                edits = edits.with_definition(prompt, replace(definition, options=options))
            else:
                spec = replace(
                    spec := prompt.sent.spec, settings=spec.settings | {"temperature": temperature}
                )
                edits = edits.with_wanted(prompt, replace(prompt.sent, spec=spec))
        return edits

    def restored(self, prompt: FoundPrompt, old: SentPrompt, applied: Collection[Change]) -> Edits:
        """The ``old`` version of one prompt, with some of the changes that were made to it since."""
        today = prompt.sent
        keeps_model = old.model == today.model or any(each.name == "model" for each in applied)
        if not prompt.caller:
            wanted = _restored(old, today, applied)
            return self.with_wanted(prompt, replace(wanted, model=today.model if keeps_model else old.model))
        definition = restore(prompt.caller.prompt.definition, old.spec, today.spec, applied)
        edits = self.with_definition(prompt, definition)
        _ = edits._compiled  # An old section that doesn't fit today's parameters is reported now.
        return edits if keeps_model else replace(edits, models={**self.models, prompt.name: Model(old.model)})

    def prompt(self, compiled: CompiledPrompt) -> CompiledPrompt:
        return self._compiled.get(self._name_of(compiled), compiled)

    def model(self, caller: Caller) -> Model | None:
        return self.models.get(self._name_of(caller.prompt))

    def request(self, wire: WireRequest, call: SeenCall) -> WireRequest:
        """Raises Misfit if the request is an edited prompt's, and the edit can't be made in it."""
        here = [each for each in self.found if not each.caller and call.place in each.places]
        # A route to a known line may have been taken for the first time.
        near = here or [
            e for e in self.found if not e.caller and any(p[:1] == call.place[:1] for p in e.places)
        ]
        if not any(each.name in self.rewrites for each in near):
            return wire
        fitting = here if len(here) == 1 else [each for each in near if _fits(each, call)]
        if not fitting and here:
            raise Misfit
        best = max(fitting, key=lambda each: each.fixed_length, default=None)
        return self.rewrites[best.name].apply(wire, call) if best and best.name in self.rewrites else wire

    @cached_property
    def _compiled(self) -> dict[str, CompiledPrompt]:
        return {name: CompiledPrompt(each) for name, each in self.definitions.items()}

    def _name_of(self, compiled: CompiledPrompt) -> str:
        for each in self.found:
            own = each.caller and each.caller.prompt
            if own and (own.name, own.fingerprint) == (compiled.name, compiled.fingerprint):
                return each.name
        return ""

    def with_definition(self, prompt: FoundPrompt, definition: Definition) -> Edits:
        return replace(self, definitions={**self.definitions, prompt.name: definition})

    def with_wanted(self, prompt: FoundPrompt, wanted: SentPrompt) -> Edits:
        return replace(self, rewrites={**self.rewrites, prompt.name: Rewrite(prompt.sent, wanted)})


def _fits(prompt: FoundPrompt, call: SeenCall) -> bool:
    texts = call.slot_texts
    return all(match(each, texts.get(slot, "")) is not None for slot, each in prompt.templates.items())


def _restored(old: SentPrompt, today: SentPrompt, applied: Collection[Change]) -> SentPrompt:
    names = {each.name for each in applied if each.kind != "setting"}
    sections, slots = {}, {}
    for version in (old, today):
        for each in version.spec.sections:
            if (each.name in names) == (version is today):
                sections[each.name], slots[each.name] = each, (version.slots or {})[each.name]
    ordered = [sections[name] for name in section_order(old.spec, today.spec, names) if name in sections]
    new = {each.name for each in applied if each.kind == "setting"}
    settings = {name: value for name, value in old.spec.settings.items() if name not in new}
    settings |= {name: value for name, value in today.spec.settings.items() if name in new}
    spec = replace(old.spec, sections=ordered, settings=settings)
    return _tidy(replace(old, spec=spec, slots=slots), old)


def _tidy(prompt: SentPrompt, pattern: SentPrompt) -> SentPrompt:
    """Set the gap after each section: the last in a block keeps ``pattern``'s, and no other is empty."""
    slots, pattern_slots = prompt.slots or {}, pattern.slots or {}
    endings = {pattern_slots[each.name]: each.gap for each in pattern.spec.sections}
    last = {slots[each.name]: each for each in prompt.spec.sections}
    sections = [
        replace(each, gap=endings.get(slots[each.name], each.gap))
        if each is last[slots[each.name]]
        else replace(each, gap=each.gap or "\n\n")
        for each in prompt.spec.sections
    ]
    return replace(prompt, spec=replace(prompt.spec, sections=sections))
