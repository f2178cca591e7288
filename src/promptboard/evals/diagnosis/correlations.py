"""Which metrics move together."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import combinations
from statistics import correlation, fmean

from promptboard.core.i18n import tr
from promptboard.core.text.listing import listed
from promptboard.evals.diagnosis.facts import Facts
from promptboard.evals.results import Finding, Run, is_part_of_accuracy

HIGH_CORRELATION = 0.9
_MIN_CASES = 10


def correlations(run: Run) -> dict[str, dict[str, float]]:
    """Pearson's r over the cases, for each pair of metrics that vary.

    Invalid replies are left out: every metric is at its worst there, which alone would tie them.
    """
    varying = [name for name, score in run.metrics.items() if score.value not in (None, 0, 1)]
    varying = [name for name in varying if not is_part_of_accuracy(name)]
    scores: dict[str, dict[str, list[float]]] = {name: {} for name in varying}
    for trial in run.trials if len(varying) > 1 else ():
        for name in varying:
            if trial.status == "ok" and (score := trial.scores.get(name)) is not None:
                scores[name].setdefault(trial.case.hash, []).append(score)
    means = {name: {case: fmean(each) for case, each in cases.items()} for name, cases in scores.items()}
    matrix: dict[str, dict[str, float]] = {name: {} for name in varying}
    for one, other in combinations(varying, 2):
        shared = [case for case in means[one] if case in means[other]]
        columns = [[means[name][case] for case in shared] for name in (one, other)]
        if len(shared) >= _MIN_CASES and all(max(each) - min(each) > 1e-9 for each in columns):
            matrix[one][other] = matrix[other][one] = round(correlation(*columns), 4)
    return {name: row for name, row in matrix.items() if row}


def redundant_metrics(matrix: Mapping[str, Mapping[str, float]], facts: Facts) -> Iterator[Finding]:
    """One finding for all the pairs, or three metrics that agree would give three findings."""
    # A wrong answer is wrong in its variants too, so those metrics are expected to agree.
    names = [name for name in matrix if name in facts.run.dimensions["accuracy"]]
    pairs = [(a, b, r) for a, b in combinations(names, 2) if abs(r := matrix[a].get(b, 0)) > HIGH_CORRELATION]
    if pairs:
        one, other, _ = max(pairs, key=lambda pair: abs(pair[2]))
        figures = (tr("{a} and {b} {r:.2f}", a=a, b=b, r=r) for a, b, r in pairs)
        yield Finding(
            "twin-metrics",
            tr("The scores of {a} and {b} move together.", a=one, b=other)
            if len(pairs) == 1
            else tr("The scores of several metrics move together."),
            tr("Correlation over the cases: {pairs}.", pairs=listed(figures, 8, "")),
            tr("They may measure the same thing. Drop one of a pair, or add cases that tell them apart."),
            facts.command("prune", other),
        )
