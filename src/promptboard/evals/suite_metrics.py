"""All that a suite measures: what its columns call for, what it chooses, and what its gates name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from promptboard.core.i18n import tr
from promptboard.datasets.loader import CaseSet
from promptboard.errors import DefinitionError
from promptboard.evals.aggregators import RunAggregator
from promptboard.evals.gates import split_gate
from promptboard.evals.metrics.accuracy import comparer_of
from promptboard.evals.metrics.builtin import AGGREGATED, MetricChoice, full_name, metric_of, scorers_for
from promptboard.evals.metrics.metric import Builtin, Metric, RunMetric, Scorer, cell
from promptboard.evals.named_metrics import Breakdown, is_named_metric, own_aggregator
from promptboard.runtime.prompt import compiled_of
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
    cases, gated = cases.with_turns(), [split_gate(each)[0] for each in gates]
    added = {each.name: each for each in _conversation_metrics(target, cases)}
    per_case = [
        each
        for each in chosen
        if not (
            isinstance(each, RunMetric)
            or is_named_metric(each)
            or str(each).casefold() in (*own_names, *added)
        )
    ]
    scorers = scorers_for(target, cases, _with_retrieval(target, cases, per_case, gated), by_meaning)
    added = {name: each for name, each in added.items() if all(scorer.name != name for scorer in scorers)}
    scorers += [Scorer(each, target.inputs.names, cases.others) for each in added.values()]
    taken = [*(e.name.casefold() for e in scorers), *(e.name.casefold() for e in of_the_run), *AGGREGATED]
    if twice := [each.name for each in of_the_run if taken.count(each.name.casefold()) > 1]:
        raise DefinitionError(
            tr('The name "{taken}" is taken. Use pb.RunMetric(function, name=...).', taken=twice[0])
        )

    accuracy = next((e for e in scorers if e.name == "accuracy" and e.metric is e.builtin), None)
    breakdown = Breakdown(comparer_of(accuracy, target) if accuracy else None, cases.cases)
    breakdown.check_unordered()
    named = [*(split_gate(each)[0] for each in chosen if isinstance(each, str)), *gated]
    for name in dict.fromkeys(each for each in named if is_named_metric(each) and each not in taken):
        if isinstance(metric := breakdown.metric(name), RunAggregator):
            of_the_run.append(metric)
        else:
            scorers.append(Scorer(metric, target.inputs.names, cases.others))
    return SuiteMetrics(scorers, of_the_run, breakdown)


def _conversation_metrics(target: Target, cases: CaseSet) -> Iterator[Metric]:
    if any(case.user for case in cases.cases):
        from promptboard.evals.simulated_user import goal_metric

        yield goal_metric()
    if target.is_flow and any("state" in case.columns for case in cases.cases):
        from promptboard.evals.metrics.state import state_metric
        from promptboard.flows.target import FlowTarget

        assert isinstance(target, FlowTarget)
        yield state_metric(target.graph.states)


def _with_retrieval(
    target: Target, cases: CaseSet, chosen: Sequence[MetricChoice], gated: Sequence[str]
) -> list[MetricChoice]:
    """Where ``hallucination`` is asked for, what the target retrieves stands for a missing source.

    Any function may retrieve, so for a function that holds only if no case has a source.
    """
    has_source = any(cell(case, "source") is not None for case in cases.cases)
    compiled = target.prompt and compiled_of(target.prompt)
    if compiled and not (compiled.tools or compiled.has_functions):
        return list(chosen)

    def name_of(choice: MetricChoice) -> str:
        return full_name(choice.partition("=")[0]) if isinstance(choice, str) else metric_of(choice).name

    found = [each for each in chosen if name_of(each) == "hallucination"]
    if not found and (has_source or "hallucination" not in map(full_name, gated)):
        return list(chosen)
    if has_source and not compiled:
        if any(cell(case, "source") is None for case in cases.cases if not case.is_conversation):
            cases.warnings.append(
                tr("Some cases have a source, so hallucination leaves out those that have none.")
            )
        return list(chosen)
    # A bare name only points at the one that has settings.
    found = [each for each in found if not isinstance(each, str) or "=" in each] or ["hallucination"]
    metrics = [
        replace(each, asks=each.asks_without_source)
        if isinstance(each, Builtin) and each.asks_without_source
        else each
        for each in map(metric_of, found)
    ]
    return [*(each for each in chosen if name_of(each) != "hallucination"), *metrics]
