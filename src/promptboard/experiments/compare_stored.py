"""Compare two runs of the run log, by the rules of ``compare``."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from promptboard.core.i18n import paragraph, tr
from promptboard.core.jsondata import as_text
from promptboard.datasets.case import Case, is_stand_in
from promptboard.datasets.readers import column_key
from promptboard.evals.aggregators import Aggregator
from promptboard.evals.results import Run
from promptboard.experiments.arms import Arm, CaseKey
from promptboard.experiments.experiment import DEFAULT_MARGIN, MAX_MISSING, Experiment, clusters_of
from promptboard.experiments.results import Effect, Flip, effect_of
from promptboard.experiments.verdicts import MetricTest, deciding_test, reason_for

# A run with a smaller share of the largest run's cases is a quick try, and says little about the prompt.
_FULL_SIZE = 0.5


@dataclass(frozen=True)
class MetricComparison:
    metric: str
    verdict: str
    effect: Effect
    broken: list[Flip]
    fixed: list[Flip]


@dataclass(frozen=True)
class RunComparison:
    """``metric`` decided the verdict, and is None if nothing could be paired.

    ``only_in_a`` and ``only_in_b`` count the cases with no partner, which were added, removed or edited.
    """

    verdict: str
    reason: str
    metric: str | None
    metrics: Mapping[str, MetricComparison]
    paired: int
    only_in_a: int
    only_in_b: int


def compare_runs(a: Run, b: Run) -> RunComparison:
    """Each metric of both runs, on the cases that both have, as ``compare`` finds if it asks them all."""
    columns = _pairing_columns(a, b)
    before, after = _arm(a, columns), _arm(b, columns)
    shared = [(key, trials[0].case) for key, trials in after.trials.items() if key in before.trials]
    unpaired = len(before.trials) - len(shared), len(after.trials) - len(shared)
    doubt, changed = _doubt(a, b, len(shared)), changed_metrics(a, b)
    names = [name for name in b.metrics if name in a.metrics]
    deciding, tests, metrics = _deciding_metrics(b, names), {}, {}
    for name in names:
        scored = (
            (key, case)
            for key, case in shared
            if all(name in arm.trials[key][0].scores for arm in (before, after))
        )
        experiment = Experiment(Aggregator(name, b.metrics[name].lower_is_better), clusters_of(scored))
        gaps = experiment.compare(before, after)
        tests[name] = MetricTest.of(
            experiment, gaps, DEFAULT_MARGIN, len(deciding) if name in deciding else 1
        )
        broken, fixed = (experiment.flips(before, after, sign) for sign in (-1, 1))
        own = "inconclusive" if doubt and tests[name].verdict != "worse" else tests[name].verdict
        own = "inconclusive" if name in changed else own
        metrics[name] = MetricComparison(name, own, effect_of(tests[name].gaps), broken, fixed)
    if not (measured := [tests[name] for name in deciding if tests[name].gaps.count]):
        reason = tr("These runs have no scored case in common, so their scores can't be compared.")
        return RunComparison("inconclusive", reason, None, metrics, len(shared), *unpaired)
    test = deciding_test(measured, DEFAULT_MARGIN)
    verdict, reason = test.verdict, reason_for(test, b_label=b.name, a_label=a.name, margin=DEFAULT_MARGIN)
    if verdict in ("better", "same") and doubt:
        verdict, reason = "inconclusive", doubt
    if (other := [e for e in deciding if e in changed]) and (
        verdict != "worse" or test.experiment.metric.name in changed
    ):
        verdict = "inconclusive"
        reason = tr(
            "The metric {name} changed between the runs, so its scores can't be compared.", name=other[0]
        )
    return RunComparison(verdict, reason, test.experiment.metric.name, metrics, len(shared), *unpaired)


def changed_metrics(a: Run, b: Run) -> list[str]:
    """Those of both runs whose code, settings or judge differ."""
    old, new = (run.origin.metrics if run.origin else {} for run in (a, b))
    return [name for name in new if old.get(name, new[name]) != new[name]]


def full_size(summaries: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Those of a prompt's runs that answered not far fewer cases than its largest."""
    sizes = [each["cases"] - (each["skipped"] + each["errors"]) / each["repeat"] for each in summaries]
    return [each for each, size in zip(summaries, sizes, strict=True) if size >= max(sizes) * _FULL_SIZE]


def has_many_unpaired(a: Run, b: Run, paired: int) -> bool:
    most = max(len(a.cases), len(b.cases))
    return most - paired > most * MAX_MISSING


def _doubt(a: Run, b: Run, paired: int) -> str:
    """Why the paired scores can't show that B is as good as A."""
    sentences = []
    if has_many_unpaired(a, b, paired):
        most = max(len(a.cases), len(b.cases))
        sentences.append(
            tr(
                "Only {count:,} of {total:,} cases are in both runs, too few to tell.",
                count=paired,
                total=most,
            )
        )
    passed = {each.name for each in a.gates if each.verdict == "pass"}
    for gate in b.gates:
        if gate.verdict != "pass" and gate.name in passed:
            sentences.append(tr("A passed the gate on {name}, and B did not.", name=gate.name))
    return paragraph(sentences)


def _deciding_metrics(run: Run, names: Sequence[str]) -> list[str]:
    """The gated ones, or else the first. As in ``compare``, a well-formed answer may be wrong."""
    gated = [name for name in names if any(each.name.partition("@")[0] == name for each in run.gates)]
    others = [name for name in names if name != "format" and name not in run.advisory]
    deciding = [name for name in gated if name != "format"] or others[:1]
    return deciding + [name for name in gated if name == "format"] or list(names[:1])


def _pairing_columns(a: Run, b: Run) -> Collection[str] | None:
    """The inputs and columns that make two cases the same one. None if the runs name no input alike.

    A column that nothing reads is a note. One that only one run has serves only that run's metrics.
    """
    inputs = [{column_key(name) for case in run.cases for name in case.inputs} for run in (a, b)]
    others = [{name for case in run.cases for name in case.columns} for run in (a, b)]
    if any(inputs) and not inputs[0] & inputs[1]:
        return None
    unused = {name for run in (a, b) if run.origin for name in run.origin.unused_columns}
    shared = (inputs[0] | others[0]) & (inputs[1] | others[1])
    return sorted(shared - unused | set(filter(is_stand_in, others[0] | others[1])))


def _arm(run: Run, columns: Collection[str] | None) -> Arm:
    """A case's key is its content and the number of its copy, as an id such as "row 7" can move."""
    arm, copies = Arm(), Counter[CaseKey]()
    for start in range(0, len(run.trials), run.repeat):
        trials = run.trials[start : start + run.repeat]
        copies[content := _content(trials[0].case, columns)] += 1
        arm.trials[content, copies[content]] = list(trials)
    return arm


def _content(case: Case, columns: Collection[str] | None) -> tuple[str, ...]:
    cells = {**case.columns, **{column_key(name): value for name, value in case.inputs.items()}}
    values = case.inputs.values() if columns is None else map(cells.get, columns)
    return tuple(map(as_text, (case.expected, *values)))
