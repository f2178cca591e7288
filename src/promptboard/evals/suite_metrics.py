"""All that a suite measures: what its columns call for, what it chooses, and what its gates name."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from promptboard.core.i18n import tr
from promptboard.datasets.loader import CaseSet
from promptboard.errors import DefinitionError
from promptboard.evals.aggregators import RunAggregator
from promptboard.evals.gates import split_gate
from promptboard.evals.metrics.accuracy import comparer_of
from promptboard.evals.metrics.builtin import AGGREGATED, MetricChoice, scorers_for
from promptboard.evals.metrics.metric import RunMetric, Scorer
from promptboard.evals.named_metrics import Breakdown, is_named_metric, own_aggregator
from promptboard.runtime.target import Target


class SuiteMetrics(NamedTuple):
    scorers: list[Scorer]
    of_the_run: list[RunAggregator]
    breakdown: Breakdown


def suite_metrics(
    target: Target, cases: CaseSet, chosen: Sequence[MetricChoice], gates: Iterable[str], by_meaning: bool
) -> SuiteMetrics:
    """A user's metric keeps its name, even if that is also the name of a field's, a class's or the cost."""
    of_the_run = [own_aggregator(each) for each in dict.fromkeys(chosen) if isinstance(each, RunMetric)]
    own_names = {each.name.casefold() for each in of_the_run}
    per_case = [
        each
        for each in chosen
        if not (isinstance(each, RunMetric) or is_named_metric(each) or str(each).casefold() in own_names)
    ]
    scorers = scorers_for(target, cases, per_case, by_meaning)
    taken = [*(e.name.casefold() for e in scorers), *(e.name.casefold() for e in of_the_run), *AGGREGATED]
    if twice := [each.name for each in of_the_run if taken.count(each.name.casefold()) > 1]:
        raise DefinitionError(
            tr('The name "{taken}" is taken. Use pb.RunMetric(function, name=...).', taken=twice[0])
        )

    accuracy = next((e for e in scorers if e.name == "accuracy" and e.metric is e.builtin), None)
    breakdown = Breakdown(comparer_of(accuracy, target) if accuracy else None, cases.cases)
    breakdown.check_unordered()
    named = [split_gate(each)[0] for each in (*chosen, *gates) if isinstance(each, str)]
    for name in dict.fromkeys(each for each in named if is_named_metric(each) and each not in taken):
        if isinstance(metric := breakdown.metric(name), RunAggregator):
            of_the_run.append(metric)
        else:
            scorers.append(Scorer(metric, target.inputs.names, cases.others))
    return SuiteMetrics(scorers, of_the_run, breakdown)
