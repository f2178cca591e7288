"""What a set of cases holds, and what it can show. No model is called."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from statistics import NormalDist
from typing import Any

from promptboard.core.jsondata import as_text, digest, plain
from promptboard.core.stored_messages import english_data
from promptboard.core.text.words import normal
from promptboard.datasets.case import WHOLE, Case
from promptboard.datasets.duplicates import near_duplicates
from promptboard.evals.suite import Suite, source_of, target_of
from promptboard.experiments.experiment import DEFAULT_MARGIN
from promptboard.stats.paired import Differences

POWER = 0.8
# The share of cases that flip between two versions anyway, half each way.
CHURN = 0.1
_STEPS = 1000


@dataclass(frozen=True)
class Alike:
    """Cases by id, and each one's input."""

    ids: list[str]
    inputs: list[str]


@dataclass(frozen=True)
class Conflict:
    """Cases with equal inputs, and what each expects."""

    ids: list[str]
    input: str
    expected: list[Any]


@dataclass(frozen=True)
class Dataset:
    """``independent`` counts cases that share an id, or inputs, once. ``expected`` counts values by column.

    ``detectable`` is the smallest change in a pass rate that ``compare`` finds four times in five if a tenth
    of the cases flip anyway, and ``detectable_at_best`` if none does. None means that no change is enough.
    ``needed`` is the number of independent cases at which ``detectable`` falls to ``compare``'s margin.
    """

    cases: int
    independent: int
    groups: dict[str, int]
    tags: dict[str, int]
    expected: dict[str, dict[str, int]]
    duplicates: list[Alike]
    conflicts: list[Conflict]
    detectable: float | None
    detectable_at_best: float | None
    needed: int
    warnings: list[str]

    def to_json(self) -> dict[str, Any]:
        return english_data(asdict(self))


def check_dataset(suite: Suite) -> Dataset:
    """The mix of a suite's cases, those that repeat or contradict each other, and what they can detect."""
    read = source_of(suite).read(target_of(suite))
    cases = read.cases
    expected: dict[str, list[str]] = defaultdict(list)
    for case in cases:
        for path, value in case.answers.items():
            expected["expected" if path == WHOLE else f"expected.{path}"].append(as_text(value))
    independent = len({case.cluster for case in cases})
    # A variant is meant to be like its original, which stands for it. Rows with no id are each their own.
    firsts: dict[str, Case] = {}
    for case in sorted(cases, key=lambda each: each.group == "perturbed"):
        firsts.setdefault(case.id, case)
    named = list(firsts.values())
    texts = [{name: as_text(value) for name, value in case.inputs.items()} for case in named]
    return Dataset(
        cases=len(cases),
        independent=independent,
        groups=_counts(case.group or "none" for case in cases),
        tags=_counts(tag for case in cases for tag in case.tags),
        expected={column: _counts(values) for column, values in expected.items()},
        duplicates=[
            Alike([named[at].id for at in group], [_input_text(named[at]) for at in group])
            for group in near_duplicates(texts)
        ],
        conflicts=_conflicts(cases),
        detectable=smallest_change(independent, CHURN),
        detectable_at_best=smallest_change(independent, 0),
        needed=bisect_left(
            range(10**6), True, 1, key=lambda count: _is_detected(DEFAULT_MARGIN, count, CHURN)
        ),
        warnings=read.warnings,
    )


def smallest_change(count: int, churn: float) -> float | None:
    steps = range(round((1 - churn) * _STEPS) + 1)
    step = bisect_left(steps, True, key=lambda each: _is_detected(each / _STEPS, count, churn))
    return step / _STEPS if step in steps else None


def _is_detected(change: float, count: int, churn: float) -> bool:
    """Whether the test of ``compare`` finds it in a sample as unlucky as one in five."""
    flipped = churn + change
    seen = change - NormalDist().inv_cdf(POWER) * math.sqrt(max(flipped - change**2, 0) / count)
    worse = churn / 2
    shares = {1.0: seen + worse, -1.0: worse, 0.0: 1 - seen - 2 * worse}
    # The test counts its values, so it takes a table of counts too, and they need not be whole.
    counts = {gap: share * count for gap, share in shares.items()}
    return seen > 0 and Differences(counts, final=True).above(0)


def _counts(values: Iterable[str]) -> dict[str, int]:
    return dict(Counter(values).most_common())


def _input_text(case: Case) -> str:
    return " | ".join(map(as_text, case.inputs.values()))


def _conflicts(cases: Sequence[Case]) -> list[Conflict]:
    same: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        if case.answers:
            same[digest(plain(case.inputs))].append(case)
    found = []
    for group in same.values():
        values = {(path, normal(as_text(value))) for case in group for path, value in case.answers.items()}
        if len(values) > len({path for path, _ in values}):
            answers = [plain(case.expected) for case in group]
            found.append(Conflict([case.id for case in group], _input_text(group[0]), answers))
    return found
