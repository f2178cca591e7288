"""Moves that undo a part of what was done to a section since the lock."""

from __future__ import annotations

import difflib
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import TypeVar

from promptboard.evals.aggregators import Aggregator
from promptboard.evals.results import Trial
from promptboard.experiments.arms import PlanArm
from promptboard.experiments.lookup import verify_locked
from promptboard.experiments.optimize.drafts import EXAMPLES, Draft, DraftSection, EditedPrompt, Move
from promptboard.experiments.optimize.editable import (
    SHARED,
    examples_of,
    section_text,
    sent_sections,
)
from promptboard.experiments.optimize.results import RepairCounts
from promptboard.experiments.optimize.rewrites import Frame
from promptboard.experiments.optimize.target import EditableTarget
from promptboard.lockfile.format import LockEntry
from promptboard.prompts.spec import PromptSpec

T = TypeVar("T")
# An edit of more parts than this is undone in so many larger pieces.
_MAX_PARTS = 8
_LINE, _SENTENCE = re.compile(r"(?=\n)"), re.compile(r"(?=\n)|(?<=[。！？；])|(?<=[.!?;])(?= )")


def locked_draft(entry: LockEntry, target: EditableTarget) -> Draft:
    """The target's prompts as they passed. One that the lock doesn't hold stays as it is."""
    if target.plan.target.prompt:
        return (_draft_of(entry.prompt, target.start[0]),)
    verified = verify_locked(entry, target.plan)
    locked = {each.prompt.name: each.old for each in (verified.prompt_changes if verified else ())}
    drafts = []
    for prompt in target.prompts:
        if not (old := locked.get(prompt.found.name) if prompt.found else None):
            drafts.append(prompt.start)
        else:
            drafts.append(
                _draft_of(old.spec, prompt.start) if prompt.definition else EditedPrompt(sent_sections(old))
            )
    return tuple(drafts)


def _draft_of(spec: PromptSpec, today: EditedPrompt) -> EditedPrompt:
    """In a spec, a subheading that an option names is a section of its own."""
    sections: dict[str, DraftSection] = {}
    for each in (each for each in spec.sections if not each.function):
        name = each.name.partition("/")[0]
        text = "\n\n".join(filter(None, [sections[name].text if name in sections else "", each.text]))
        is_shared = (own := today.section(name)) and own.message == SHARED
        sections[name] = DraftSection.of(name, text, each.gap, SHARED if is_shared else each.message)
    return EditedPrompt(tuple(sections.values()), examples_of(spec))


def undoing(place: tuple[int, str], locked: EditedPrompt, current: EditedPrompt) -> Iterator[Move]:
    """Moves that bring back all of the locked section: its text, its examples, or its place."""
    at, name = place
    if name == EXAMPLES and locked.examples != current.examples:
        yield Move.to_examples(at, locked.examples)
    if not (old := locked.section(name)):
        yield Move.removal(at, name)
        return
    yield Move.to_text(at, name, old.text)
    earlier = [each for each in locked.sections[: locked.sections.index(old)] if each.message == old.message]

    def in_old_place(draft: EditedPrompt) -> EditedPrompt:
        after = next((each.name for each in reversed(earlier) if draft.section(each.name)), None)
        return draft.with_section(replace(old, gap=(draft.section(name) or old).gap), after)

    yield Move(at, name, in_old_place)


def partly_undoing(place: tuple[int, str], other: EditedPrompt, current: EditedPrompt) -> Iterator[Move]:
    """Moves that mix the section with its ``other`` version."""
    at, name = place
    if name == EXAMPLES:
        yield from (Move.to_examples(at, each) for each in _mixtures(current.examples, other.examples))
    if not (now := section_text(current, name)):
        return
    old = section_text(other, name) or Frame.of(now).around("").rstrip()
    differing = set(old.split("\n")) ^ set(now.split("\n"))
    cut = _SENTENCE if len(differing) <= 2 else _LINE
    for parts in _mixtures(*([each for each in cut.split(f"\n{text}") if each] for text in (now, old))):
        if Frame.of(text := "".join(parts).strip("\n")).body.strip():
            yield Move.to_text(at, name, text)


def _mixtures(now: Sequence[T], old: Sequence[T]) -> Iterator[list[T]]:
    """Both together; then for each part of the edit, the old with only it, and the new without it."""
    stretches: list[tuple[Sequence[T], Sequence[T]]] = []
    for kind, i, j, k, m in difflib.SequenceMatcher(None, now, old, autojunk=False).get_opcodes():
        if kind == "equal":
            stretches.append((now[i:j], now[i:j]))
        elif j - i == m - k:
            stretches += [([new], [was]) for new, was in zip(now[i:j], old[k:m], strict=True)]
        else:
            stretches += [([], [each]) for each in old[k:m]] + [([each], []) for each in now[i:j]]
    edits = [at for at, (new, was) in enumerate(stretches) if new != was]
    size = math.ceil(len(edits) / _MAX_PARTS) or 1
    parts = [edits[start : start + size] for start in range(0, len(edits), size)]

    def applying(applied: Collection[int]) -> list[T]:
        return [unit for at, (new, was) in enumerate(stretches) for unit in (new if at in applied else was)]

    yield [unit for new, was in stretches for unit in (new if new == was else [*was, *new])]
    for part in sorted(parts, key=lambda each: not stretches[each[0]][0]):
        yield applying(part)
        yield applying(set(edits).difference(part))


def flipped_since_lock(
    trials: Iterable[Trial], locked: Mapping[str, float], metric: Aggregator, sign: int
) -> list[Trial]:
    """Those that score better (1) or worse (-1) than their cases did in the lock."""
    return [
        trial
        for trial in trials
        if (score := trial.scores.get(metric.name)) is not None and trial.case.hash in locked
        if sign * (metric.orient(score) - metric.orient(locked[trial.case.hash])) > 1e-5
    ]


def repair_counts(
    pairs: Iterable[tuple[PlanArm, PlanArm]], locked: Mapping[str, float], metric: Aggregator
) -> RepairCounts:
    """Each pair is today's prompt and the repaired one, on the same cases."""
    broken, fixed = [], []
    for today, repaired in pairs:
        for at, case in enumerate(today.plan.cases):
            sides = [arm.scores(at, metric.name) for arm in (today, repaired)]
            if case.hash in locked and all(sides):
                was, now, new = map(metric.orient, [locked[case.hash], *map(fmean, sides)])
                if now < was - 1e-5:
                    broken.append(new >= was - 1e-5)
                elif now > was + 1e-5:
                    fixed.append(new >= now - 1e-5)
    return RepairCounts(len(broken), sum(broken), len(fixed), sum(fixed))
