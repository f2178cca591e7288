"""Which of an output's fields hold labels, and which label each trial gave."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from promptboard.core.jsondata import as_text
from promptboard.datasets.case import WHOLE, Case
from promptboard.evals.metrics.equality import ABSENT, same
from promptboard.evals.metrics.fields import FieldComparer, Leaf
from promptboard.prompts.contracts.schema import choices, options
from promptboard.prompts.contracts.spelling import fold_text, read_number

if TYPE_CHECKING:
    from promptboard.evals.results import Trial

# Answers that are not a label: a reply that couldn't be used, and a long text or none.
INVALID, OTHER = "(invalid)", "(other)"
# The expected label of a case whose output was only marked as wrong.
UNKNOWN = ""
MAX_LENGTH = 60
# Without declared choices, more different values than these are data, and not labels.
_MAX_LABELS, _MAX_NUMBERS = 200, 12


class LabelPair(NamedTuple):
    """``got`` is None if no answer came."""

    expected: str
    got: str | None
    cluster: str


@dataclass(frozen=True, eq=False)
class LabelField:
    """``labels`` are the expected ones, and ``allowed`` those that the field's type lists, if it does.

    A field ``is_likely`` to hold labels if its type says so, or if its few short values repeat.
    """

    path: str
    comparer: FieldComparer
    labels: Sequence[str]
    allowed: Sequence[str]
    is_likely: bool
    _answers: dict[tuple[str, str], str] = field(default_factory=dict)
    _spellings: dict[str, str] = field(default_factory=dict)

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.labels)

    def __post_init__(self) -> None:
        self._spellings.update({fold_text(each): each for each in self.labels})

    @property
    def name(self) -> str:
        return self.path if self.path != WHOLE else "output"

    def got(self, leaf: Leaf) -> str:
        """The expected label exactly when ``accuracy`` accepts the answer."""
        if leaf.actual is ABSENT:
            return OTHER
        expected, text = self.label(leaf.expected), as_text(leaf.actual)
        if len(text) > MAX_LENGTH and text not in self.allowed:
            return expected if same(leaf.expected, leaf.actual, leaf.schema, self.comparer.root) else OTHER
        if (key := (expected, repr(leaf.actual))) not in self._answers:
            if same(leaf.expected, leaf.actual, leaf.schema, self.comparer.root):
                self._answers[key] = expected
            else:
                label = self.label(leaf.actual)
                self._answers[key] = label if label and label != expected else OTHER
        return self._answers[key]

    def leaf(self, case: Case, data: Any = ABSENT) -> Leaf | None:
        return next((e for e in self.comparer.leaves(case.answers, data) if e.path == self.path), None)

    def label(self, value: Any) -> str:
        text = as_text(value).strip()
        if self.allowed or text in self._known:
            return text
        return self._spellings.setdefault(fold_text(text), text)


def label_pairs(
    fields: Sequence[LabelField], trials: Iterable[Trial]
) -> Iterator[tuple[LabelField, list[LabelPair]]]:
    """Each answer is taken apart once, for all the fields. Only one field's pairs are made at a time."""
    # The three values of each pair, one after another.
    by_path, found = {each.path: each for each in fields}, {each: list[Any]() for each in fields}
    for trial in trials if fields else ():
        for case, status, output in _answers_of(trial):
            for pairs in found.values() if case.is_rejected else ():
                pairs += (UNKNOWN, None, trial.case.cluster)
            for leaf in fields[0].comparer.leaves(case.answers, output if status == "ok" else ABSENT):
                if own := by_path.get(leaf.path):
                    got = own.got(leaf) if status == "ok" else INVALID if status == "invalid" else None
                    found[own] += (sys.intern(own.label(leaf.expected)), got, trial.case.cluster)
    for each in fields:
        values = iter(found.pop(each))
        yield each, list(map(LabelPair, values, values, values))


def _answers_of(trial: Trial) -> Iterator[tuple[Case, str, Any]]:
    """The turns that a conversation never reached share the fate of the one that ended it."""
    yield from ((each.case, each.status, each.output) for each in trial.parts)
    if trial.turns and trial.status != "ok":
        unreached = [*trial.case.turns[len(trial.turns) :], *([trial.case] if trial.case.user else [])]
        yield from ((each, trial.status, None) for each in unreached)


def label_fields(comparer: FieldComparer, cases: Iterable[Case]) -> list[LabelField]:
    """Every field whose expected values are all single and short."""
    values: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    allowed: dict[str, list[str]] = {}
    others = set()
    for case in cases:
        for leaf in comparer.leaves(case.answers):
            if leaf.path not in allowed:
                allowed[leaf.path] = _allowed(leaf, comparer)
            text = as_text(leaf.expected).strip()
            if not allowed[leaf.path] and (len(text) > MAX_LENGTH or text.startswith(("[", "{"))):
                others.add(leaf.path)
            elif leaf.path not in others:
                values[leaf.path][text] += 1
    found = []
    for path, counts in ((path, counts) for path, counts in values.items() if path not in others):
        if allowed[path]:
            labels = [each for each in dict.fromkeys([*allowed[path], *counts]) if each in counts]
        else:
            labels = sorted({fold_text(each): each for each in reversed(counts)}.values())
        is_likely = bool(allowed[path]) or _repeat_as_labels_do(labels, sum(counts.values()))
        found.append(LabelField(path, comparer, labels, allowed[path], is_likely))
    return found


def _allowed(leaf: Leaf, comparer: FieldComparer) -> list[str]:
    listed: dict[str, list[Any]] = {"boolean": [True, False], "null": [None]}
    members = options(leaf.schema, comparer.root)
    found = [choices(each) or listed.get(str(each.get("type"))) for each in members]
    return [as_text(value) for each in found for value in each or ()] if all(found) else []


def _repeat_as_labels_do(labels: Sequence[str], cases: int) -> bool:
    if not 2 <= len(labels) <= min(_MAX_LABELS, cases / 2):
        return False
    return len(labels) <= _MAX_NUMBERS or any(read_number(each) is None for each in labels)
