"""Put another version of a prompt's sections and settings into a request."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from promptboard.capture.calls import REPLY, SeenCall
from promptboard.capture.prompts import EXAMPLES, SentPrompt
from promptboard.capture.sent import SYSTEM_ROLES, texts_of, with_texts
from promptboard.capture.templates import HOLE, match
from promptboard.capture.wire import WireRequest
from promptboard.models.providers.remote import Json
from promptboard.prompts.spec import SectionSpec, setting_changes

# The values of a section's holes, by the holes' names.
Fillings = dict[str, list[str]]


class Misfit(Exception):
    """The request doesn't fit the template, or the other version has a hole that nothing fills."""


@dataclass(frozen=True)
class Rewrite:
    """``today`` is what the application sends, and ``wanted`` is what the model should get."""

    today: SentPrompt
    wanted: SentPrompt

    def apply(self, wire: WireRequest, call: SeenCall) -> WireRequest:
        settings = self.wanted.spec.settings
        changes = setting_changes(self.today.spec.settings, settings)
        fields = {each.name: settings.get(each.name) for each in changes}
        if self.wanted.model != self.today.model:
            if wire.body.get("model") != wire.model:
                raise Misfit
            fields["model"] = self.wanted.model
        if "***" in json.dumps(fields):
            raise Misfit  # The lock doesn't hold that credential.
        slots = dict.fromkeys([*(self.today.slots or {}).values(), *(self.wanted.slots or {}).values()])
        if changed := [each for each in slots if _text(self.today, each) != _text(self.wanted, each)]:
            wire = wire.with_turns(self._turns(wire, call, changed))
        return wire.with_fields(fields)

    def _turns(self, wire: WireRequest, call: SeenCall, changed: Sequence[str]) -> list[Json]:
        turns, positions = wire.turns, call.slots
        # Not the call's own copy of the texts, in which credentials are masked.
        texts = {slot: texts_of(turns[at])[block] for slot, (at, block) in positions.items()}
        values: dict[str, Fillings] = {}
        for slot in texts.keys() & changed:
            values |= self._read(slot, texts[slot], call.known)
        spare = self._spare_values(values)
        blocks, added = {at: texts_of(turns[at]) for at, _ in positions.values()}, []
        for slot in (each for each in changed if each != EXAMPLES):
            if slot not in positions and _sections(self.today, slot):
                continue  # Only some of this prompt's requests have that block.
            text = "".join(
                _fill(each, values.get(each.name, {}), spare, call.known) + each.gap
                for each in _sections(self.wanted, slot)
            )
            if slot in positions:
                blocks[positions[slot][0]][positions[slot][1]] = text
            elif slot == "system":
                added.append(wire.system_turn(text))
            else:
                raise Misfit
        dropped = call.earlier_turns[: len(_example_turns(self.today))] if EXAMPLES in changed else []
        kept = [
            with_texts(turn, blocks[at]) if at in blocks else turn
            for at, turn in enumerate(turns)
            if at not in dropped
        ]
        kept = added + [each for each in kept if each.get("content") or each.get("role") not in SYSTEM_ROLES]
        if EXAMPLES in changed:
            start = next(
                (n for n, each in enumerate(kept) if each.get("role") not in SYSTEM_ROLES), len(kept)
            )
            kept[start:start] = _example_turns(self.wanted)
        return kept

    def _read(self, slot: str, text: str, known: Mapping[str, str]) -> dict[str, Fillings]:
        """What fills the holes of each of today's sections."""
        sections = _sections(self.today, slot)
        template = _text(self.today, slot)
        if (values := match(template, text, known)) is None:
            raise Misfit
        # If text could be in either of two sections, an edit might move it or leave it in.
        owners = [each.name for each in sections for _ in _holes([each])]
        others = match(template, text, known, from_end=True) or []
        if len({owner for owner, a, b in zip(owners, values, others, strict=True) if a != b}) > 1:
            raise Misfit
        queue, found = iter(values), dict[str, Fillings]()
        for section in sections:
            fillings = found[section.name] = {}
            for name in _holes([section]):
                fillings.setdefault(name, []).append(next(queue))
        return found

    def _spare_values(self, values: Mapping[str, Fillings]) -> Fillings:
        """Those of the holes that have moved to another section, if each has a place to go to."""
        today, wanted = ({each.name: each for each in p.spec.sections} for p in (self.today, self.wanted))
        spare: Fillings = {}
        for name in set(_holes(wanted.values())):
            counts = {key: _holes([each]).count(name) for key, each in wanted.items()}
            free = [
                value
                for key in filter(values.__contains__, today)
                if len(own := values[key].get(name, [])) != counts.get(key)
                for value in own
            ]
            needed = sum(
                count
                for key, count in counts.items()
                if count != (_holes([today[key]]).count(name) if key in today else 0)
            )
            if len(free) == needed:
                spare[name] = free
        return spare


def _fill(section: SectionSpec, own: Fillings, spare: Fillings, known: Mapping[str, str]) -> str:
    names, inputs = _holes([section]), {name: text for text, name in known.items() if name != REPLY}
    queues = {name: list(own[name]) for name in names if len(own.get(name, ())) == names.count(name)}

    def value(name: str) -> str:
        if queue := queues.get(name) or spare.get(name):
            return queue.pop(0)
        if name in inputs:
            return inputs[name]
        raise Misfit

    return HOLE.sub(lambda found: value(found[1]), section.text)


def _holes(sections: Iterable[SectionSpec]) -> list[str]:
    return [name for each in sections for name in HOLE.findall(each.text)]


def _sections(prompt: SentPrompt, slot: str) -> list[SectionSpec]:
    return [each for each in prompt.spec.sections if (prompt.slots or {})[each.name] == slot]


def _text(prompt: SentPrompt, slot: str) -> str:
    return "".join(each.text + each.gap for each in _sections(prompt, slot))


def _example_turns(prompt: SentPrompt) -> list[Json]:
    lines = (line.partition(": ") for each in _sections(prompt, EXAMPLES) for line in each.lines)
    return [{"role": role, "content": json.loads(text)} for role, _, text in lines]
