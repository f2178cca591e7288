"""Compare an output with the expected values, field by field."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from promptboard.core.jsondata import as_text
from promptboard.datasets.case import WHOLE
from promptboard.datasets.readers import column_key
from promptboard.evals.metrics.equality import ABSENT, child_schema, field_of, same, structure_in
from promptboard.prompts.contracts.coerce import items_of
from promptboard.prompts.contracts.extract import json_or_cell
from promptboard.prompts.contracts.schema import Schema, options
from promptboard.prompts.contracts.spelling import fold_text

# Past so many pairs, the items of two unordered lists match only if they are written alike.
MAX_PAIRS = 100_000


class Leaf(NamedTuple):
    """An expected value that has no fields of its own, and what the output has in its place."""

    path: str
    expected: Any
    actual: Any
    schema: Schema


class Match(NamedTuple):
    """A value's score, and that of each field in it by its path."""

    score: float
    fields: dict[str, float]


@dataclass(frozen=True)
class FieldComparer:
    """``root`` is the output's schema. ``unordered`` names lists by path, and is true for all of them.

    ``known`` are the paths that any case expects. Where a case expects null or no item, those below count
    too, so that a field which was made up is wrong.
    """

    root: Schema
    unordered: bool | tuple[str, ...] = False
    known: Sequence[str] = ()

    def match(self, answers: Mapping[str, Any], data: Any = ABSENT) -> Match:
        """The score is that of the worst field. The paths depend on ``answers`` alone."""
        found = _worst([self._match(each) for each in self._roots(answers, data)])
        found.fields.pop(WHOLE, None)
        return found

    def leaves(self, answers: Mapping[str, Any], data: Any = ABSENT) -> Iterator[Leaf]:
        """A list is one leaf."""
        waiting = list(self._roots(answers, data))[::-1]
        while waiting:
            if children := self._children(leaf := waiting.pop()):
                waiting += children[::-1]
            else:
                yield leaf

    def _roots(self, answers: Mapping[str, Any], data: Any) -> Iterator[Leaf]:
        for path, answer in answers.items():
            actual, schema = data, self.root
            for step in path.split(".") if path != WHOLE else ():
                actual, schema = field_of(actual, step), child_schema(schema, self.root, step)
            yield Leaf(path, answer, actual, schema)

    def _children(self, leaf: Leaf) -> list[Leaf]:
        """A mapping with free keys has no fields, as each case would bring other ones."""
        if leaf.expected is None:
            names = dict.fromkeys(
                each.removeprefix(f"{leaf.path}.").partition(".")[0] for each in self._below(leaf)
            )
            return [
                self._child(leaf, name, None, leaf.actual and field_of(leaf.actual, name)) for name in names
            ]
        if not isinstance(expected := json_or_cell(leaf.expected), dict):
            return []
        if not self._has(leaf.schema, "properties") and self._has(leaf.schema, "additionalProperties"):
            return []
        return [self._child(leaf, key, value, field_of(leaf.actual, key)) for key, value in expected.items()]

    def _child(self, leaf: Leaf, key: str, expected: Any, actual: Any) -> Leaf:
        path = f"{leaf.path}.{key}".removeprefix(".")
        return Leaf(path, expected, actual, child_schema(leaf.schema, self.root, key))

    def _below(self, leaf: Leaf) -> list[str]:
        return [each for each in self.known if leaf.path == WHOLE or each.startswith(f"{leaf.path}.")]

    def _has(self, schema: Schema, keyword: str) -> bool:
        return any(each.get(keyword) for each in options(schema, self.root))

    def _match(self, leaf: Leaf) -> Match:
        if children := self._children(leaf):
            found = _worst(list(map(self._match, children)))
            if leaf.expected is None:
                return Match(float(leaf.actual is None), found.fields)
            actual = structure_in(leaf.actual) if isinstance(leaf.actual, str) else leaf.actual
            # With no declared fields, one that wasn't expected is a mistake.
            fits = isinstance(actual, dict) and (
                len(actual) == len(children) or self._has(leaf.schema, "properties")
            )
            return found if fits else Match(0.0, found.fields)
        expected = json_or_cell(leaf.expected)
        if isinstance(expected, list) or (isinstance(expected, str) and isinstance(leaf.actual, list)):
            return self._match_list(leaf, expected if isinstance(expected, list) else items_of(expected))
        score = float(same(leaf.expected, leaf.actual, leaf.schema, self.root))
        return Match(score, {leaf.path: score})

    def _match_list(self, leaf: Leaf, expected: list[Any]) -> Match:
        is_unordered = self.unordered is True or column_key(leaf.path) in (self.unordered or ())
        actual = structure_in(leaf.actual) if isinstance(leaf.actual, str) else leaf.actual
        if is_unordered and actual is None and isinstance(leaf.actual, str):
            actual = items_of(leaf.actual)
        got, inner = actual if isinstance(actual, list) else [], child_schema(leaf.schema, self.root, None)
        items = [Leaf(leaf.path, each, ABSENT, inner) for each in expected]
        if is_unordered or self._has(leaf.schema, "uniqueItems"):
            pairs = self._pair(items, got)
        else:
            pairs = dict(enumerate(got))
        matches = [self._match(each._replace(actual=pairs.get(at, ABSENT))) for at, each in enumerate(items)]

        right, size = sum(each.score == 1 for each in matches), len(expected) + len(got)
        score = (2 * right / size if size else 1.0) if isinstance(actual, list) else 0.0
        by_path = defaultdict(list)
        for each in matches:
            for path, value in each.fields.items():
                by_path[path].append(value)
        # An item too many is wrong in every field.
        spare = max(0, len(got) - len(expected))
        fields = {path: sum(values) / (len(values) + spare) for path, values in by_path.items()}
        score = score if is_unordered else float(score == 1)
        return Match(
            score, fields | dict.fromkeys([*(() if expected else self._below(leaf)), leaf.path], score)
        )

    def _pair(self, items: Sequence[Leaf], got: Sequence[Any]) -> dict[int, Any]:
        """A partner for each expected item: an equal one, or else the one that shares the most fields."""
        by_text = defaultdict(list)
        for each in got:
            by_text[fold_text(as_text(each))].append(each)
        pairs: dict[int, Any] = {}
        for at, item in enumerate(items):
            if alike := by_text[fold_text(as_text(item.expected))]:
                pairs[at] = alike.pop(alike.index(item.expected) if item.expected in alike else -1)
        free = dict(enumerate(each for alike in by_text.values() for each in alike))
        rest = [at for at in range(len(items)) if at not in pairs]
        if len(rest) * len(free) > MAX_PAIRS:
            return pairs
        ranks = {}
        for at in rest:
            for key, each in free.items():
                found = self._match(items[at]._replace(actual=each))
                ranks[at, key] = (found.score, sum(found.fields.values()))
        for at, key in sorted(ranks, key=ranks.__getitem__, reverse=True):
            if at not in pairs and key in free:
                pairs[at] = free.pop(key)
        return pairs


def _worst(matches: Sequence[Match]) -> Match:
    fields = {path: score for each in matches for path, score in each.fields.items()}
    return Match(min((each.score for each in matches), default=1.0), fields)
