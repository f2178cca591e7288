"""A label field's confusion matrix, and the precision, recall and F1 of its classes."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from statistics import fmean

from promptboard.evals.labels import UNKNOWN, LabelField, LabelPair
from promptboard.evals.results import ClassScore, ClassScores, Score
from promptboard.stats.intervals import Clusters, Figure


class Confusion:
    """The classes are the labels that were expected, and those of the field's type that were given.

    Any other answer is a miss for its case's class. A ratio with nothing to count is 0, as in scikit-learn.
    """

    def __init__(self, field: LabelField, pairs: Sequence[LabelPair]) -> None:
        self._field = field
        self._pairs = [each for each in pairs if each.got is not None]
        self._missing = Counter(each.expected for each in pairs if each.got is None)
        self._expected = Counter(each.expected for each in self._pairs)
        self._given = Counter(each.got for each in self._pairs)
        self._right = Counter(each.expected for each in self._pairs if each.got == each.expected)
        self.classes = [
            each
            for each in dict.fromkeys([*field.allowed, *field.labels])
            if self._expected[each] or self._given[each]
        ]

    def counts(self) -> dict[str, dict[str, int]]:
        """By the expected label, and then the given one."""
        found: dict[str, Counter[str]] = {each: Counter() for each in self.classes if self._expected[each]}
        for each in self._pairs:
            found[each.expected][str(each.got)] += 1
        return {expected: dict(row.most_common()) for expected, row in found.items()}

    def scores(self) -> ClassScores:
        labels = {
            each: ClassScore(
                precision=self._precision_interval(each),
                recall=self._recall_interval(each),
                f1=self._f1_interval(each),
                count=self._expected[each],
            )
            for each in self.classes
        }
        return ClassScores(_macro([each.f1 for each in labels.values()]), labels)

    def macro_f1(self) -> float | None:
        return fmean(self._f1(each) for each in self.classes) if self.classes else None

    def precision(self, label: str) -> float | None:
        return self._right[label] / max(self._given[label], 1) if self._pairs else None

    def macro_f1_score(self) -> Score:
        """At the worst, each missing answer is a miss of its own class and a false alarm of any other."""
        missing = self._missing.total()
        classes = list(dict.fromkeys([*self.classes, *filter(None, self._missing)]))
        unused = min(missing, len(set(self._field.allowed).difference(classes)))
        least = sum(self._f1(each, wrong=missing) for each in classes) / max(len(classes) + unused, 1)
        most = fmean([self._f1(each, right=self._could_be(each)) for each in classes] or [1])
        return self._score(_macro(list(map(self._f1_interval, self.classes))), least, most)

    def precision_score(self, label: str) -> Score:
        right, given, could_be = self._right[label], self._given[label], self._could_be(label)
        least = right / max(given + self._missing.total() - self._missing[label], 1)
        return self._score(
            self._precision_interval(label), least, (right + could_be) / max(given + could_be, 1)
        )

    def recall(self, label: str) -> float | None:
        return self._right[label] / self._expected[label] if self._expected[label] else None

    def recall_score(self, label: str) -> Score:
        right, missing = self._right[label], self._could_be(label)
        size = max(self._expected[label] + missing, 1)
        return self._score(self._recall_interval(label), right / size, (right + missing) / size)

    def _could_be(self, label: str) -> int:
        """The missing answers that should or might have been this label."""
        return self._missing[label] + self._missing[UNKNOWN]

    def _score(self, found: Figure, least: float, most: float) -> Score:
        value, cases = found.value if self._pairs else None, len({each.cluster for each in self._pairs})
        return Score(value, found.low, found.high, cases, self._missing.total(), least, most)

    def _f1(self, label: str, *, right: int = 0, wrong: int = 0) -> float:
        size = self._expected[label] + self._given[label] + 2 * right + wrong
        return 2 * (self._right[label] + right) / max(size, 1)

    def _f1_interval(self, label: str) -> Figure:
        """F1 rises with the share of right answers among those that expect or give the label."""
        share = _share_right(self._by_label[label])
        return Figure(self._f1(label), *(2 * each / (1 + each) for each in (share.low, share.high)))

    def _precision_interval(self, label: str) -> Figure:
        return _share_right(each for each in self._by_label[label] if each.got == label)

    def _recall_interval(self, label: str) -> Figure:
        return _share_right(each for each in self._by_label[label] if each.expected == label)

    @cached_property
    def _by_label(self) -> dict[str | None, list[LabelPair]]:
        found = defaultdict(list)
        for each in self._pairs:
            for label in {each.expected, each.got}:
                found[label].append(each)
        return found


def _share_right(pairs: Iterable[LabelPair]) -> Figure:
    clusters = Clusters()
    for each in pairs:
        clusters.add(each.cluster, float(each.got == each.expected))
    return Figure(fmean(clusters.scores() or [0]), *clusters.interval())


def _macro(scores: Sequence[Figure]) -> Figure:
    """The classes' margins add as squares. They count twice, since one mistake lowers two classes."""
    if not scores:
        return Figure(0, 0, 1)
    value = fmean(each.value for each in scores)
    below = math.sqrt(2 * sum((each.value - each.low) ** 2 for each in scores)) / len(scores)
    above = math.sqrt(2 * sum((each.high - each.value) ** 2 for each in scores)) / len(scores)
    # With a few cases in each class the mean leans low, and the perfect classes add no margin above.
    return Figure(value, max(0.0, value - below), min(1.0, value + max(above, below)))
