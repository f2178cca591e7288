"""The first calls of a search: measure the prompt as it is, and size the rest to the budget."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from statistics import fmean

from promptboard.core.i18n import tr
from promptboard.errors import ConfigError, UsageError
from promptboard.evals.aggregators import Aggregator
from promptboard.evals.draws import Draw
from promptboard.evals.runner import Runner
from promptboard.experiments.arms import PlanArm
from promptboard.experiments.experiment import MAX_MISSING, Cluster
from promptboard.experiments.optimize.budget import MAX_POOL, Budget
from promptboard.experiments.optimize.editable import EditableTarget
from promptboard.experiments.optimize.guards import Guards
from promptboard.experiments.optimize.moves import Proposer
from promptboard.experiments.optimize.repair import locked_draft
from promptboard.experiments.optimize.search import Search
from promptboard.experiments.optimize.selection import FIRST_BATCH
from promptboard.experiments.optimize.setup import SearchSetup
from promptboard.experiments.optimize.verdict import MIN_CASES, cases_for_gain
from promptboard.experiments.optimize.writer import SectionWriter

# Of a limited budget: the share for measuring the start, and the share for each side of the verdict.
_POOL_SHARE, _VERDICT_SHARE = 0.15, 0.2


class CannotSearch(Exception):
    """Its text says why."""


def start_search(setup: SearchSetup, runner: Runner, on_best: Callable[[float, int], object]) -> Search:
    plan, sample, calls = setup.plan, setup.search, runner.meter.max_calls
    if plan.target.prompt:
        _open_sections(setup, EditableTarget(plan))  # A wrong name is reported before any call.
    if calls is not None and calls < setup.least_runs * plan.repeat:
        raise _too_little(setup.least_runs * plan.repeat / max(calls, 1), runner)
    start = sample.arm(runner, plan)
    reference = sample.arm(runner, setup.locked, Draw.retest(plan.repeat)) if setup.locked else start
    budget = Budget(runner, setup.default_runs)
    _calibrate(budget, sample.clusters[:FIRST_BATCH], start, reference)
    if (runs := budget.left() + FIRST_BATCH) < setup.least_runs:
        raise _too_little(setup.least_runs / runs, runner)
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
    return math.ceil(min(needed, len(setup.held_out.groups)))


def proposer_for(setup: SearchSetup, search: Search) -> Proposer:
    settings, target, entry = setup.settings, search.target, setup.entry
    proposer = _open_sections(setup, target)(search)
    if setup.writer:
        proposer.writer = SectionWriter(
            setup.writer, target, search.sample, search.budget.runner, settings.max_growth
        )
    if entry and proposer.locked and search.metric.name in entry.metrics:
        proposer.locked_scores = entry.scores_by_case(search.metric.name)
    return proposer


def _open_sections(setup: SearchSetup, target: EditableTarget) -> Callable[[Search], Proposer]:
    """Apply ``keep`` and ``sections`` to the target's prompts."""
    settings = setup.settings
    is_repair = settings.sections and settings.goal == "score"
    locked = locked_draft(setup.entry, target) if setup.entry and is_repair else ()
    kept = [place for name in settings.keep for place in target.places(name)]
    only = [place for name in settings.sections for place in target.places(name, locked)]
    for at, name in only:
        prompt = target.prompts[at]
        if (at, name) in kept:
            raise UsageError(tr('"{name}" is both the section to change and one to keep.', name=name))
        if name not in prompt.safety:
            prompt.kept.discard(name)
        elif not locked or locked[at].section(name) == prompt.start.section(name):
            raise UsageError(tr('"{name}" is about safety, so it is never rewritten or removed.', name=name))
    for at, name in kept:
        target.prompts[at].kept.add(name)
    locked = locked if locked != target.start else ()
    return lambda search: Proposer(search, settings.seed, None, only, settings.max_growth, locked)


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
    if reference is not start and any(each.is_answered and each.cost is None for each in trials):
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
            tr("Too many cases got no score to rank anything. {cause}", cause=cause[:300]).strip()
        )
    return min(scores, key=scores.__getitem__)


def _too_little(factor: float, runner: Runner) -> CannotSearch:
    reason = tr(
        "The limit on calls or cost is too low for a search and its verdict. They need at least "
        "{factor:.1f} times as much.",
        factor=math.ceil(factor * 11) / 10,
    )
    runner.meter.stopped = reason
    return CannotSearch(reason)
