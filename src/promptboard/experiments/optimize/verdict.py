"""The one test of a search's best draft, on the held-out cases."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

from promptboard.core.i18n import paragraph, tr
from promptboard.evals.draws import Draw
from promptboard.evals.plan import Plan
from promptboard.experiments.arms import PlanArm
from promptboard.experiments.breaks import break_reason, new_breaks
from promptboard.experiments.compare import side_of
from promptboard.experiments.compare_outcome import other_drops
from promptboard.experiments.experiment import MAX_MISSING, Experiment
from promptboard.experiments.optimize.guards import differences_once
from promptboard.experiments.optimize.held_out import CaseSample
from promptboard.experiments.optimize.results import Goal
from promptboard.experiments.optimize.search import Search
from promptboard.experiments.results import Side
from promptboard.experiments.strict import CheckedDifferences
from promptboard.stats.intervals import Z_95
from promptboard.stats.paired import Differences

# Fewer independent cases, in the search or held out, show next to nothing.
MIN_CASES = 20
# More than this are not asked, apart from the critical ones.
MAX_ASKED = 1000
# So many are asked however large the gain, so that its interval says something.
_LEAST_ASKED = 40
# The verdict is sized to show this share of the gain that the search saw, 19 times in 20.
_EXPECTED_SHARE, _Z_POWER = 0.6, 1.645
# The share of cases that flip between two prompts anyway.
_CHURN = 0.1


def least_held_out(goal: Goal, margin: float) -> int:
    """To show that nothing is lost takes this many cases even if every answer agrees."""
    return MIN_CASES if goal == "score" else max(MIN_CASES, math.floor(Z_95**2 * (1 / margin - 1)) + 1)


def cases_for_gain(gain: float) -> float:
    if gain <= 0:
        return math.inf
    variance = max(min(gain + _CHURN, 1) - gain**2, 0)
    return max(_LEAST_ASKED, (Z_95 + _Z_POWER) ** 2 * variance / (_EXPECTED_SHARE * gain) ** 2)


def smallest_gain(cases: int) -> float:
    """The gain that so many cases show four times in five."""
    gains = (each / 100 for each in range(1, 100))
    return next((e for e in gains if (Z_95 + 0.84) ** 2 * (min(e + _CHURN, 1) - e**2) <= cases * e**2), 1)


@dataclass(frozen=True)
class HeldOutTest:
    """``is_settled`` is false if a limit or missing scores kept it from telling."""

    is_proved: bool
    is_settled: bool
    reason: str
    experiment: Experiment
    gaps: CheckedDifferences
    arms: tuple[PlanArm, PlanArm]
    sides: tuple[Side, Side]
    warnings: list[str]


def judge_on_held_out(
    search: Search, goal: Goal, sample: CaseSample, critical: CaseSample, reference: Plan, draw: Draw
) -> HeldOutTest:
    """``critical`` holds the held-out cases that have a critical tag, whether or not the sample has them."""
    guards, runner, plan = search.guards, search.budget.runner, search.target.plan_of(search.best)
    before, after = sample.arm(runner, reference, draw), sample.arm(runner, plan, draw)
    experiment = sample.experiment(runner, search.metric)
    gaps = differences_once(experiment, before, after)
    paired = experiment.paired_scores([before, after], experiment.clusters)
    scores = [case for cases in paired.values() for case in cases]
    old = side_of(tr("before"), before, paired, [each for each, _ in scores])
    new = side_of(tr("after"), after, paired, [each for _, each in scores])

    remarks: list[str] = []

    def objections() -> Iterator[str]:
        if goal == "tokens":
            yield from _not_shown_equal(search, sample, before, after)
            yield from _not_cheaper(old, new, before, after)
            if not search.metric.orient(old.score or 0):
                yield tr("The prompt gets no case right, so the cases can't show what it needs.")
        elif not gaps.above(0):
            yield tr("The held-out cases don't show that it is better.")
        yield from guards.of_metrics(sample, sample.clusters, before, after)
        for arm in (before, after):
            arm.all_trials()
        yield from guards.of_whole_run(sample.clusters, before, after)
        tagged = _on(critical, before), _on(critical, after)
        yield from guards.of_tags(critical, *tagged)
        if breaks := new_breaks(before, after, guards.metrics):
            yield break_reason(plan.target.name, breaks)
        in_search = (search.sample, search.reference, search.arm(search.best))
        remarks.extend(guards.broken_critical_cases([in_search, (critical, *tagged)]))
        remarks.extend(guards.missed_gates(after))
        remarks.extend(other_drops(guards.metrics, sample.clusters, before, after, tr("The new prompt")))

    is_scored = gaps.missing <= MAX_MISSING and bool(gaps.strict.count)
    objection = next(objections(), "") if is_scored else ""
    is_settled = is_scored and not runner.meter.stopped
    if runner.meter.stopped:
        objection = tr("It stopped before the best candidate was tested. Run it again to go on.")
    elif not is_scored:
        objection = tr("Too many held-out cases lack a score to tell.")
    elif objection:
        objection = paragraph([tr("The best candidate is not taken."), objection])
    return HeldOutTest(
        not objection, is_settled, objection, experiment, gaps, (before, after), (old, new), remarks
    )


def _on(sample: CaseSample, arm: PlanArm) -> PlanArm:
    """The same arm on other cases, with the trials that it has of them."""
    other = sample.arm(arm.runner, arm.plan, arm.draw)
    positions = {id(case): at for at, case in enumerate(arm.plan.cases)}
    for at, case in enumerate(sample.cases):
        if positions.get(id(case)) in arm.trials:
            other.trials[at] = arm.trials[positions[id(case)]]
    return other


def _not_shown_equal(search: Search, sample: CaseSample, before: PlanArm, after: PlanArm) -> Iterator[str]:
    margin = search.guards.margin
    for metric in search.guards.metrics:
        gaps = differences_once(sample.experiment(search.budget.runner, metric), before, after)
        if not gaps.above(-margin):
            yield tr(
                "The held-out cases don't show that {name} falls by less than {margin:g}.",
                name=metric.name,
                margin=margin,
            )


def _not_cheaper(old: Side, new: Side, before: PlanArm, after: PlanArm) -> Iterator[str]:
    """A shorter prompt can make replies longer. Of two free models, the quicker is the cheaper."""
    if before.plan.models == after.plan.models:
        was, now = (
            (e.cost if old.cost and new.cost else e.input_tokens + e.output_tokens) or 0 for e in (old, new)
        )
        if now > was:
            yield tr("With its replies, it costs more than before.")
    elif old.cost is None or new.cost is None:
        yield tr("Some costs are unknown, so it is not shown to be cheaper. A missing price goes in --price.")
    elif old.cost == new.cost == 0:
        pairs = zip(before.all_trials(), after.all_trials(), strict=True)
        times = ((a.latency, b.latency) for a, b in pairs if a.is_answered and b.is_answered)
        wins = (1.0 if a is not None and b is not None and b < a else -1.0 for a, b in times)
        if not Differences(wins, final=True).above(0):
            yield tr("Both models are free, and it is not shown to be quicker than before.")
    elif new.cost >= old.cost:
        yield tr("With its replies, it costs no less than before.")
