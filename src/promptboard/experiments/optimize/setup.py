"""All that optimize decides and checks before it calls a model."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from promptboard.core.i18n import paragraph, tr
from promptboard.core.messages import Usage
from promptboard.errors import CasesError, UsageError
from promptboard.evals.aggregators import Aggregator
from promptboard.evals.evaluate import estimate_plan
from promptboard.evals.gates import Gate
from promptboard.evals.plan import Estimate, Plan
from promptboard.evals.runner import RunOptions
from promptboard.experiments.deciding import deciding_metrics, named_run_metric
from promptboard.experiments.experiment import DEFAULT_MARGIN, check_margin
from promptboard.experiments.lock import gates_of, own_model
from promptboard.experiments.lookup import model_to_ask
from promptboard.experiments.old_entries import in_todays_terms
from promptboard.experiments.optimize.budget import default_search_runs
from promptboard.experiments.optimize.guards import tag_gates
from promptboard.experiments.optimize.held_out import CaseSample, split_cases
from promptboard.experiments.optimize.results import Goal
from promptboard.experiments.optimize.selection import FIRST_BATCH
from promptboard.experiments.optimize.verdict import MAX_ASKED, MIN_CASES, least_held_out, smallest_gain
from promptboard.experiments.pairs import pair_with_lock
from promptboard.lockfile.format import LockEntry
from promptboard.models.model import Model, ModelChoice, chain_of

# If the held-out cases can't show a gain of this size, the user is warned.
_LARGE_GAIN = 0.15


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    goal: Goal = "score"
    writer: ModelChoice | None = None
    sections: Sequence[str] = ()
    keep: Sequence[str] = ()
    metric: str | None = None
    margin: float = DEFAULT_MARGIN
    max_growth: int | None = None
    seed: int = 0
    write: bool = False


@dataclass(frozen=True)
class SearchSetup:
    """``metrics`` are the named one and the gated ones. ``locked`` is the plan that a new model replaces."""

    plan: Plan
    settings: SearchSettings
    entry: LockEntry | None
    locked: Plan | None
    writer: Model | None
    metrics: Sequence[Aggregator]
    tags: Sequence[Gate]
    search: CaseSample
    held_out: CaseSample

    @property
    def least_held_out(self) -> int:
        return least_held_out(self.settings.goal, self.settings.margin)

    @property
    def critical_runs(self) -> int:
        """Both prompts answer every case that has a critical tag."""
        groups = (*self.search.groups, *self.held_out.groups)
        return 2 * sum(any(tag.label in case.labels for tag in self.tags for case in each) for each in groups)

    @property
    def least_runs(self) -> int:
        return MIN_CASES + 3 * FIRST_BATCH + 2 * self.least_held_out + self.critical_runs

    @property
    def default_runs(self) -> int:
        return (
            default_search_runs(self.search)
            + 2 * min(len(self.held_out.groups), MAX_ASKED)
            + self.critical_runs
        )

    @property
    def most_trials(self) -> int:
        return self.default_runs * self.plan.repeat * len(self.search.cases) // len(self.search.groups)


def set_up(
    plan: Plan, entry: LockEntry | None, settings: SearchSettings, model: ModelChoice | None
) -> SearchSetup:
    _check_settings(plan, settings)
    entry, locked, warnings = entry and in_todays_terms(entry, plan), None, list[str]()
    if entry and (given := chain_of(model)) and given[0].name != entry.model:
        if settings.goal == "tokens":
            pair = pair_with_lock(entry, plan, None)
            locked, warnings = pair.a, list(pair.warnings)
        else:
            warnings.append(
                tr(
                    "Both sides run on {model}. To compare with the locked model, add --goal tokens.",
                    model=given[0].name,
                )
            )
    model = model_to_ask(entry, plan, model) if entry else model
    if settings.write and not locked:
        warnings += _written_for_another_model(plan, model)
    plan = plan.with_model(model)
    metrics = deciding_metrics(plan, settings.metric, gates_of(plan))
    if settings.metric and plan.gates:
        metrics += [each for each in deciding_metrics(plan, None, gates_of(plan)) if each not in metrics]
    tags = tag_gates(plan, metrics)
    scored = {case.cluster for case in plan.cases if any(each.applies(case) for each in metrics)}
    cases = [each for each in plan.cases if each.cluster in scored]
    search, held_out = split_cases(cases, [each.label for each in tags], settings.seed)
    count = sum(any(map(metrics[0].applies, group)) for group in held_out.groups)
    _check_size(count, len(search.groups) + len(held_out.groups), settings)
    if settings.goal == "score" and (gain := smallest_gain(count)) > _LARGE_GAIN:
        warnings.append(
            tr(
                "{count} held-out cases can show only a gain of about {gain:.2f} or more.",
                count=count,
                gain=gain,
            )
        )
    plan = replace(plan, warnings=[*plan.warnings, *warnings])
    writer = next(iter(chain_of(settings.writer)), None)
    return SearchSetup(plan, settings, entry, locked, writer, metrics, tags, search, held_out)


def _written_for_another_model(plan: Plan, model: ModelChoice | None) -> Iterator[str]:
    """A function's own model is not known before it runs, and a prompt may have none."""
    given, own = chain_of(model), own_model(plan)
    if given and (not plan.target.prompt or (own and own.name != given[0].name)):
        yield tr(
            "A change is tested on {model} only, and --write leaves the model in the source as it is. On "
            "another model, the change may do harm.",
            model=given[0].name,
        )


def _check_settings(plan: Plan, settings: SearchSettings) -> None:
    check_margin(settings.margin)
    if settings.goal not in get_args(Goal):
        raise UsageError(tr('The goal is "score" or "tokens", not "{goal}".', goal=settings.goal))
    if (settings.max_growth or 0) < 0:
        raise UsageError(tr("The limit on growth is a number of tokens, and can't be negative."))
    if whole := named_run_metric(plan, settings.metric):
        raise UsageError(
            tr(
                "The search ranks by a score for each case, and {name} has none. Put a gate on {name}, so "
                "that it can't get worse. For a lower cost, use --goal tokens.",
                name=whole.name,
            )
        )


def _check_size(held_out: int, total: int, settings: SearchSettings) -> None:
    if held_out >= (least := least_held_out(settings.goal, settings.margin)):
        return
    sentences = [
        tr(
            "There are too few cases: {total} independent ones, of which {count} can be held out. A verdict "
            "needs {least} held out, so about {needed} in all. Variants and near-duplicates count once, as "
            "does a text that is repeated beside other ids or short values.",
            total=total,
            count=held_out,
            least=least,
            needed=2 * least,
        ),
        tr("A wider --margin needs fewer.") if least > MIN_CASES else "",
        tr("To draft more, run: promptboard cases TARGET --generate N"),
    ]
    raise CasesError(paragraph(sentences))


def estimate_search(setup: SearchSetup, options: RunOptions) -> Estimate:
    """The most that it would send, at the size of today's requests."""
    sample = CaseSample(setup.search.groups[:50])
    one = estimate_plan(replace(setup.plan, cases=sample.cases), options | {"fresh": True, "model": None})
    if not one.calls or not one.usage:
        return Estimate(len(setup.plan.cases), None, None, None)
    scale = setup.default_runs / len(sample.groups)
    if (calls := options.get("max_calls")) is not None:
        scale = min(scale, calls / one.calls)
    if (cost := options.get("max_cost")) is not None and one.cost:
        scale = min(scale, cost / one.cost)
    usage = Usage(math.ceil(one.usage.input_tokens * scale), math.ceil(one.usage.output_tokens * scale))
    return Estimate(len(setup.plan.cases), round(one.calls * scale), usage, one.cost and one.cost * scale)
