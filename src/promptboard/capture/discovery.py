"""Find the prompts in the calls that a function made: one for each place that sends."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from promptboard.capture.calls import Observation, SeenCall, numbered
from promptboard.capture.places import CodeLine, Place, function_of
from promptboard.capture.prompts import EXAMPLES, SentPrompt
from promptboard.capture.templates import fixed_text, infer, mask
from promptboard.capture.wire import EMBEDDINGS
from promptboard.core.sequences import common_start
from promptboard.prompts.regroup import regroup
from promptboard.prompts.section import gap_of
from promptboard.prompts.spec import PromptSpec, SectionSpec, spec_of
from promptboard.prompts.split import split
from promptboard.runtime.rendered import outline
from promptboard.runtime.scope import Caller

# One place may send this many different prompts. More texts than that are data.
MAX_VARIANTS = 8
# Prompts that share less than this part of the shortest one's fixed text are different prompts.
_SHARED = 0.3
_START = 24


@dataclass(eq=False)
class FoundPrompt:
    """The calls of one prompt."""

    calls: list[SeenCall]
    name: str = ""

    @property
    def caller(self) -> Caller | None:
        return self.calls[0].caller

    @cached_property
    def is_editable(self) -> bool:
        """One of our own prompts is not, if the function makes a new version of it for most calls."""
        return len({call.caller.prompt.fingerprint for call in self.calls if call.caller}) <= 1

    @cached_property
    def places(self) -> frozenset[Place]:
        return frozenset(call.place for call in self.calls)

    @cached_property
    def templates(self) -> dict[str, str]:
        """By slot."""
        texts = defaultdict(list)
        for call in self.calls:
            for slot, text in call.slot_texts.items():
                texts[slot].append((text, call.known))
        return {slot: infer(each) for slot, each in texts.items()}

    @property
    def fixed_length(self) -> int:
        return sum(len(fixed_text(each)) for each in self.templates.values())

    @property
    def sent(self) -> SentPrompt:
        return replace(self._unnamed, name=self.name)

    @property
    def section_texts(self) -> dict[str, str]:
        sections = outline(self.caller.prompt) if self.caller else self._unnamed.spec.sections
        return {each.name: each.text for each in sections}

    @cached_property
    def _unnamed(self) -> SentPrompt:
        models = sorted({call.request.model for call in self.calls})
        if self.caller:
            return SentPrompt("", ", ".join(models), spec_of(self.caller.prompt.definition))
        sections, slots = [], dict[str, str]()
        for slot, template in self.templates.items():
            for section in regroup(split(template)):
                # The text before any heading is the task, and a later message's is called after its role.
                name = _free_name(slot if section.name == "task" and slots else section.name, slots)
                slots[name] = slot
                sections.append(SectionSpec(name, None, str(section.text).split("\n"), gap=gap_of(section)))
        if examples := self._examples():
            at = sum(slot.startswith("system") for slot in slots.values())
            slots[name := _free_name(EXAMPLES, slots)] = EXAMPLES
            sections.insert(at, SectionSpec(name, None, examples))
        first, *others = [call.request.settings for call in self.calls if not call.is_follow_up] or [{}]
        settings = {name: value for name, value in first.items() if all(value == o.get(name) for o in others)}
        spec = PromptSpec(sections, [], [], settings, {}, {})
        return SentPrompt("", ", ".join(models), spec, slots, self.calls[0].address)

    def _examples(self) -> list[str]:
        """The turns of plain text that every request has before its last user message."""
        turns = [[call.request.messages[at] for at in call.earlier_turns] for call in self.calls]
        lines = []
        for turn in turns[0][: min(common_start(turns[0], each) for each in turns)]:
            if turn.other or len(turn.texts) != 1:
                break
            lines.append(f"{turn.role}: {json.dumps(turn.texts[0], ensure_ascii=False)}")
        return lines


@dataclass
class _Site:
    calls: list[SeenCall] = field(default_factory=list)
    # How many conversations the place had begun in that run before each call's own.
    ordinals: dict[SeenCall, int] = field(default_factory=dict)


def find_prompts(observations: Iterable[Observation], default_name: str) -> list[FoundPrompt]:
    """It also sets each call's ``prompt``. A call that has one already votes for that name."""
    sites: dict[Hashable, _Site] = defaultdict(_Site)
    for observation in observations:
        begun: Counter[Hashable] = Counter()
        for call in (each for each in observation.calls if each.protocol != EMBEDDINGS):
            site = sites[call.site]
            begun[call.site] += not call.is_follow_up
            site.calls.append(call)
            site.ordinals[call] = max(begun[call.site] - 1, 0)
    found = _merge_routes([each for site in sites.values() for each in _variants(site)])
    _name(found, default_name)
    for prompt in found:
        for call in prompt.calls:
            call.prompt = prompt.name
    return found


def _variants(site: _Site) -> list[FoundPrompt]:
    """A loop over steps, a chain or a router sends several prompts from one place."""
    whole = FoundPrompt(site.calls)
    if whole.caller:
        versions = _grouped(site.calls, lambda call: call.caller and call.caller.prompt.fingerprint)
        return versions if len(versions) <= MAX_VARIANTS else [whole]
    # Agents that hand a conversation to each other may share most of their text, but not their tools.
    if 1 < len(agents := _grouped(site.calls, _tool_names)) <= MAX_VARIANTS:
        sites = (_Site(each.calls, {call: site.ordinals[call] for call in each.calls}) for each in agents)
        return [prompt for each in sites for prompt in _variants(each)]
    keys: list[Callable[[SeenCall], Hashable]] = [lambda call: _start_of(call, "system", None)]
    keys.append(lambda call: _start_of(call, "system", _START))
    if any(site.ordinals.values()):
        keys += [lambda call: _start_of(call, "user", _START), site.ordinals.__getitem__]
    for key in keys:
        if 1 < len(parts := _grouped(site.calls, key)) <= MAX_VARIANTS and _differ(whole, parts, site):
            return parts
    return [whole]


def _differ(whole: FoundPrompt, parts: Sequence[FoundPrompt], site: _Site) -> bool:
    if any(site.ordinals.values()):
        # The text of a single call may all be data, unless no other case is there to compare it with.
        first = min(site.ordinals.values())
        if sum(each == first for each in site.ordinals.values()) > 1 and any(
            len(each.calls) == 1 for each in parts
        ):
            return False
        slots = set.intersection(*(set(each.templates) for each in parts))
        shared = sum(len(fixed_text(whole.templates[slot])) for slot in slots)
        return shared < (1 - _SHARED) * max(each.fixed_length for each in parts)
    # With one call a run, shared instructions around different text are one prompt with retrieved data.
    shared = len(fixed_text(whole.templates.get("system", "")))
    return shared < min(_START, _SHARED * min(each.fixed_length for each in parts))


def _tool_names(call: SeenCall) -> frozenset[str]:
    tools = (each for each in call.request.settings.get("tools", ()) if isinstance(each, dict))
    return frozenset(str(each.get("function", each).get("name")) for each in tools)


def _start_of(call: SeenCall, slot: str, length: int | None) -> str:
    return without_ids(mask(call.slot_texts.get(slot, ""), call.known))[:length]


@lru_cache(maxsize=64)
def without_ids(text: str) -> str:
    return re.sub(r"(?<![A-Za-z])[A-Za-z]*+\d[A-Za-z\d]*", "", text)


def _grouped(calls: Iterable[SeenCall], key: Callable[[SeenCall], Hashable]) -> list[FoundPrompt]:
    groups = defaultdict(list)
    for call in calls:
        groups[key(call)].append(call)
    return list(map(FoundPrompt, groups.values()))


def _merge_routes(found: Sequence[FoundPrompt]) -> list[FoundPrompt]:
    """One line that sends one text is one prompt, whichever function leads to it."""
    merged: dict[Hashable, list[FoundPrompt]] = defaultdict(list)
    for prompt in found:
        text = "" if prompt.caller else fixed_text(next(iter(prompt.templates.values()), ""))
        merged[(prompt.calls[0].place[:1], text) if text else prompt].append(prompt)
    return [
        same[0] if len(same) == 1 else FoundPrompt([call for each in same for call in each.calls])
        for same in merged.values()
    ]


def _name(found: Sequence[FoundPrompt], default: str) -> None:
    taken: set[str] = set()
    votes = Counter((each, call.prompt) for each in found for call in each.calls if call.prompt)
    for (prompt, name), _ in votes.most_common():
        if not prompt.name and name not in taken:
            prompt.name = name
            taken.add(name)
    taken |= {name for _, name in votes}
    users = Counter(line for each in found for line in {line for place in each.places for line in place})
    for prompt in sorted(found, key=lambda each: [line.line for line in reversed(each.calls[0].place)]):
        if not prompt.name:
            prompt.name = _free_name(_own_name(prompt, users) or default, taken)
            taken.add(prompt.name)


def _own_name(prompt: FoundPrompt, users: Mapping[CodeLine, int]) -> str:
    """That of the innermost function whose line sends no other prompt."""
    if prompt.caller:
        return prompt.caller.prompt.name
    place = prompt.calls[0].place
    return function_of(tuple(line for line in place if users[line] == 1)) or function_of(place)


def _free_name(name: str, taken: Iterable[str]) -> str:
    used = set(taken)
    return next(each for index in range(len(used) + 1) if (each := numbered(name, index)) not in used)
