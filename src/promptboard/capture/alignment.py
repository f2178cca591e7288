"""Bring a locked prompt in line with today's, so that only real edits differ between them."""

from __future__ import annotations

import difflib
from dataclasses import replace

from promptboard.capture.discovery import FoundPrompt
from promptboard.capture.matching import LineMatcher
from promptboard.capture.prompts import SentPrompt
from promptboard.capture.templates import HOLE, hole, match
from promptboard.prompts.spec import SectionSpec

# The share of their characters that a paragraph and its rewording have in common, at least.
_ALIKE = 0.5


def aligned(old: SentPrompt, found: FoundPrompt, matcher: LineMatcher) -> SentPrompt:
    if old.slots is None:
        return old
    today = {each.name: each for each in found.sent.spec.sections}
    lines = [line for each in today.values() for line in each.lines]
    new_names = [name for name in today if name not in old.slots]
    sections, slots = [], {}
    for section in old.spec.sections:
        slot = old.slots[section.name]
        # A weekday, or a date that follows from today's, is not an edit.
        section = replace(section, lines=matcher.resolve(section.lines, lines))
        if section.name not in today:
            # A paragraph is named after its first words, which may be the ones that were edited.
            others = (name for name in new_names if (found.sent.slots or {})[name] == slot)
            if name := next((each for each in others if _is_rewording(section, today[each])), None):
                new_names.remove(name)
                section = replace(section, name=name)
        if section.name in today and _only_data_differs(section, today[section.name], slot, found):
            section = today[section.name]
        sections.append(section)
        slots[section.name] = slot
    return replace(old, spec=replace(old.spec, sections=sections), slots=slots)


def _is_rewording(old: SectionSpec, new: SectionSpec) -> bool:
    before, after = (each.text[:2000] for each in (old, new))
    return difflib.SequenceMatcher(None, before, after, autojunk=False).ratio() >= _ALIKE


def _only_data_differs(old: SectionSpec, new: SectionSpec, slot: str, found: FoundPrompt) -> bool:
    """Today's holes are wider, because some cases have changed, while others still send the old text."""
    if old.lines == new.lines or not HOLE.search(new.text) or match(new.text, old.text) is None:
        return False
    anywhere = hole() + old.text + hole()
    return any(match(anywhere, call.slot_texts.get(slot, "")) is not None for call in found.calls)
