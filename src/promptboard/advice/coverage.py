"""Find the sections that no case tests: those without which no case scores lower."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from promptboard.advice.drafting import SECTION_TAG
from promptboard.core.i18n import tr
from promptboard.errors import ConfigError
from promptboard.evals.draws import Draw
from promptboard.evals.examples import is_perfect
from promptboard.evals.plan import Plan
from promptboard.evals.results import Trial
from promptboard.evals.runner import Runner
from promptboard.experiments.arms import PlanArm
from promptboard.experiments.experiment import BATCH, MAX_MISSING, clusters_of
from promptboard.experiments.removable import removable_parts

# Of a longer file, only so many cases are asked.
MAX_CASES = 200
# A case that scores lower must do so on every one of so many further replies, or it may be chance.
_CONFIRMATIONS = 3
_NOT_REMOVED = ("generated", "the task", "holds the input")


def untested_sections(plans: Sequence[Plan], names: Collection[str], runner: Runner) -> list[str]:
    """Of these sections. Raises a ConfigError if the cases can't be scored."""
    untested, is_measured = list(names), False
    for whole in plans:
        clusters = clusters_of(enumerate(whole.cases), seed=0)[:MAX_CASES]
        plan = replace(
            whole, cases=[whole.cases[each[0]] for each in clusters], repeat=1, perturb=None, gates=()
        )
        parts = removable_parts(plan, (), clusters_of(enumerate(plan.cases)), runner)
        draws = (Draw.evaluation(1), Draw.confirmation(_CONFIRMATIONS))
        full = [PlanArm(runner, plan, draw) for draw in draws]
        trials = _scored_trials(full[0])
        if not any(is_perfect(plan, each) for each in trials):
            continue  # No score can fall.
        is_measured = True
        for name in list(untested):
            if name not in parts.tokens:
                continue  # These cases never reach its prompt.
            is_needed = parts.kept.get(name) in _NOT_REMOVED
            if is_needed or _is_tested(
                name, full, [PlanArm(runner, parts.without([name]), e) for e in draws]
            ):
                untested.remove(name)
    if runner.meter.stopped:
        raise ConfigError(runner.meter.stopped)
    if not is_measured:
        raise ConfigError(tr("The prompt gets none of them right, even with all its sections."))
    return untested


def _is_tested(name: str, full: Sequence[PlanArm], without: Sequence[PlanArm]) -> bool:
    """The cases that were drafted for it are asked first."""
    cases = full[0].plan.cases
    order = sorted(range(len(cases)), key=lambda at: (SECTION_TAG + name).casefold() not in cases[at].tags)
    for start in range(0, len(order), BATCH):
        without[0].load(batch := order[start : start + BATCH])
        if any(all(_scores_lower(at, *pair) for pair in zip(full, without, strict=True)) for at in batch):
            return True
    _scored_trials(without[0])
    return False


def _scored_trials(arm: PlanArm) -> list[Trial]:
    trials = arm.all_trials()
    if len(unscored := [each for each in trials if None in each.scores.values()]) > MAX_MISSING * len(trials):
        raise ConfigError(unscored[0].error or tr("Too many cases got no score."))
    return trials


def _scores_lower(case: int, full: PlanArm, without: PlanArm) -> bool:
    for arm in (full, without):
        arm.load([case])
    for metric in (each for each in full.plan.aggregators if each.per_case and not each.advisory):
        old, new = (
            [metric.orient(each) for each in arm.scores(case, metric.name)] for arm in (full, without)
        )
        if old and new and max(new) < min(old):
            return True
    return False
