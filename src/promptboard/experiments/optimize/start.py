"""The first calls of a search: measure the prompt as it is, and size the rest to the budget."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from promptboard.core.i18n import cut_message, paragraph, tr
from promptboard.core.messages import Usage
from promptboard.errors import ConfigError, UsageError
from promptboard.evals.aggregators import Aggregator
from promptboard.evals.draws import Draw
from promptboard.evals.runner import Runner
from promptboard.experiments.arms import PlanArm
from promptboard.experiments.experiment import MAX_MISSING, Cluster
from promptboard.experiments.optimize.budget import MAX_POOL, Budget
from promptboard.experiments.optimize.drafts import Draft
from promptboard.experiments.optimize.guards import Guards
from promptboard.experiments.optimize.moves import Proposer, SectionPlace
from promptboard.experiments.optimize.repair import locked_draft
from promptboard.experiments.optimize.search import Search
from promptboard.experiments.optimize.selection import FIRST_BATCH
from promptboard.experiments.optimize.setup import SearchSetup
from promptboard.experiments.optimize.target import EditableTarget
from promptboard.experiments.optimize.verdict import MAX_ASKED, MIN_CASES, cases_for_gain
from promptboard.experiments.optimize.writer import SectionWriter
from promptboard.models.model import adapter_of

# Of a limited budget: the share for measuring the start, and the share for each side of the verdict.
_POOL_SHARE, _VERDICT_SHARE = 0.15, 0.2


class CannotSearch(Exception):
    """Its text says why."""


def start_search(setup: SearchSetup, runner: Runner, on_best: Callable[[float, int], object]) -> Search:
    plan, sample, calls = setup.plan, setup.search, runner.meter.max_calls
    if plan.target.prompt:  # A wrong name is reported before any call.
        _named_sections(setup, own := EditableTarget(plan), _version_to_repair_from(setup, own))
    if calls is not None and calls < setup.least_runs * plan.repeat:
        raise _too_little(Budget(runner, 0), setup.least_runs * plan.repeat)
    if setup.locked:
        models = (runner.cache.prices.given_to(each) for each in (*plan.models, *setup.locked.models))
        _check_prices(adapter_of(each).cost(Usage()) for each in models)
    start = sample.arm(runner, plan)
    reference = sample.arm(runner, setup.locked, Draw.retest(plan.repeat)) if setup.locked else start
    budget = Budget(runner, setup.default_runs)
    _calibrate(budget, sample.clusters[:FIRST_BATCH], start, reference)
    if (runs := budget.left() + FIRST_BATCH) < setup.least_runs:
        raise _too_little(budget, setup.least_runs)
    pool = sample.clusters[: min(MAX_POOL, max(MIN_CASES, int(runs * _POOL_SHARE)))]
    _load_start(start, pool)
    runner.call_log.check_asked(plan, runner.options.get("model"))
    guards = Guards(plan, runner, setup.metrics, setup.tags, setup.settings.margin)
    metric = _weakest_metric(setup, runner, start, pool)
    target = EditableTarget(plan, () if plan.target.prompt else runner.call_log.find_prompts(plan))
    start.trials = {at: list(map(runner.call_log.with_names, own)) for at, own in start.trials.items()}
    share = max(setup.least_held_out, int(runs * _VERDICT_SHARE))

    def reserve(gain: float) -> int:
        return 2 * min(verdict_size(setup, gain), share) + setup.critical_runs

    arms = {target.start: start}
    return Search(
        target, sample, pool, metric, guards, budget, reference, reserve, on_best, target.start, arms
    )


def verdict_size(setup: SearchSetup, gain: float) -> int:
    """A large gain shows on few cases. That nothing else got worse shows only on all of them."""
    has_others = len(setup.metrics) > 1 or any(e.metric in setup.plan.run_metrics for e in setup.plan.gates)
    needed = math.inf if has_others or setup.settings.goal == "tokens" else cases_for_gain(gain)
    return math.ceil(min(needed, len(setup.held_out.groups), MAX_ASKED))


def proposer_for(setup: SearchSetup, search: Search) -> Proposer:
    settings, target, entry = setup.settings, search.target, setup.entry
    locked = _version_to_repair_from(setup, target)
    only, kept = _named_sections(setup, target, locked)
    for at, name in only:
        target.prompts[at].kept -= {name} - target.prompts[at].safety
    for at, name in kept:
        target.prompts[at].kept.add(name)
    proposer = Proposer(search, settings.seed, None, only, settings.max_growth, locked)
    if setup.writer:
        proposer.writer = SectionWriter(
            setup.writer, target, search.sample, search.budget.runner, settings.max_growth
        )
    if entry and locked and search.metric.name in entry.metrics:
        proposer.locked_scores = entry.scores_by_case(search.metric.name)
    return proposer


def _version_to_repair_from(setup: SearchSetup, target: EditableTarget) -> Draft:
    """Empty unless a section is named and the prompt has changed since its lock."""
    if not (setup.entry and setup.settings.sections and setup.settings.goal == "score"):
        return ()
    return locked if (locked := locked_draft(setup.entry, target)) != target.start else ()


def _named_sections(
    setup: SearchSetup, target: EditableTarget, locked: Draft
) -> tuple[list[SectionPlace], list[SectionPlace]]:
    """Those to change, and those to keep."""
    kept = [place for name in setup.settings.keep for place in target.places(name)]
    only = [place for name in setup.settings.sections for place in target.places(name, locked)]
    for at, name in only:
        prompt = target.prompts[at]
        if (at, name) in kept:
            raise UsageError(tr('"{name}" is both the section to change and one to keep.', name=name))
        if name in prompt.safety and (not locked or locked[at].section(name) == prompt.start.section(name)):
            raise UsageError(tr('"{name}" is about safety, so it is never rewritten or removed.', name=name))
    return only, kept


def _load_start(start: PlanArm, clusters: Sequence[Cluster]) -> None:
    """A function's prompts show only in its calls, so those are kept."""
    start.runner.call_log.keeps_all = True
    start.load([at for each in clusters for at in each])
    start.runner.call_log.keeps_all = False
    if start.runner.meter.stopped:
        raise CannotSearch(tr("It stopped before the search began. Run it again to go on."))


def _calibrate(budget: Budget, clusters: Sequence[Cluster], start: PlanArm, reference: PlanArm) -> None:
    reference.load([at for each in clusters for at in each] if reference is not start else [])
    _load_start(start, clusters)
    trials = [trial for arm in {start, reference} for own in arm.trials.values() for trial in own]
    runs = len(clusters) * len({start, reference})
    budget.calibrate(runs, sum(each.usage.input_tokens for each in trials) / runs)
    if reference is not start:  # A function's own models show only in its calls.
        _check_prices(each.cost for each in trials if each.is_answered)


def _check_prices(costs: Iterable[float | None]) -> None:
    if None in costs:
        raise ConfigError(
            tr(
                "The price of one of the two models is unknown, so neither can be shown to be cheaper. Give "
                "it in dollars per million input and output tokens: --price MODEL=0.4,1.2"
            )
        )


def _weakest_metric(
    setup: SearchSetup, runner: Runner, start: PlanArm, pool: Sequence[Cluster]
) -> Aggregator:
    """The named one, or else the gated one that has the most to gain."""
    scores = {}
    for metric in setup.metrics[: 1 if setup.settings.metric else None]:
        experiment = setup.search.experiment(runner, metric, pool)
        asked = [each for each in experiment.clusters if not start.examples.issuperset(each)]
        means = experiment.means([start], asked)
        has_enough = len(setup.held_out.experiment(runner, metric).clusters) >= MIN_CASES
        if has_enough and means and len(means) >= (1 - MAX_MISSING) * len(asked):
            scores[metric] = fmean(each for (each,) in means.values())
    if not scores:
        trials = (trial for own in start.trials.values() for trial in own if None in trial.scores.values())
        cause = next((each.error or next(iter(each.notes.values()), "") for each in trials), "")
        raise CannotSearch(
            paragraph([tr("Too many cases got no score to rank anything."), cut_message(cause, 300)])
        )
    return min(scores, key=scores.__getitem__)


def _too_little(budget: Budget, runs: int) -> CannotSearch:
    reason = tr(
        "The limit is too low for a search and its verdict. They need at least {calls:,} calls.",
        calls=budget.calls_for(runs),
    )
    if cost := budget.cost_of(runs):
        reason = paragraph([reason, tr("Those cost about ${cost:.2g}.", cost=cost)])
    budget.runner.meter.stopped = reason
    return CannotSearch(reason)
