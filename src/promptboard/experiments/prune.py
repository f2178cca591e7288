"""Find what each section adds to the score, and which sections can go."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, Unpack

from promptboard.core.i18n import comma_list, paragraph, tr, trn
from promptboard.evals.adaptability import describe_break
from promptboard.evals.draws import Draw
from promptboard.evals.plan import Plan
from promptboard.evals.runner import Runner, RunOptions
from promptboard.evals.suite import plan_of
from promptboard.experiments.arms import PlanArm
from promptboard.experiments.breaks import asks_variants, new_breaks
from promptboard.experiments.deciding import deciding_metrics, untested_gate_warnings
from promptboard.experiments.experiment import (
    DEFAULT_MARGIN,
    MAX_MISSING,
    Experiment,
    check_margin,
)
from promptboard.experiments.lock import gates_of
from promptboard.experiments.log import common_fields, write_result
from promptboard.experiments.lookup import Cases, Lockable, find_suite
from promptboard.experiments.removable import removable_parts
from promptboard.experiments.results import Effect, Pruning, SectionEffect, effect_of
from promptboard.experiments.strict import CheckedDifferences

# A section can go only if every metric allows it.
_DECISIVE_FIRST = ("helps", "untested", "hurts", "unnecessary")
# A useless section shows as such only at the last look, so little is spent on the early ones.
_EARLY = 0.2


def prune(
    target: Lockable,
    cases: Cases | None = None,
    *,
    keep: Collection[str] = (),
    metric: str | None = None,
    margin: float = DEFAULT_MARGIN,
    seed: int = 0,
    **options: Unpack[RunOptions],
) -> Pruning:
    """Measure the prompt without each section, and propose a set to remove. The source is not edited."""
    return prune_plan(plan_of(find_suite(target, cases)), keep, metric, margin, seed, options)


def prune_plan(
    plan: Plan, keep: Collection[str], metric: str | None, margin: float, seed: int, options: RunOptions
) -> Pruning:
    check_margin(margin)
    plan = plan.with_model(options.get("model"))
    gates = gates_of(plan)
    metrics = deciding_metrics(plan, metric, gates)
    with Runner(options) as runner:
        experiments = [Experiment.of_plan(plan, each, seed, runner) for each in metrics]
        parts = removable_parts(plan, keep, experiments[0].clusters, runner)
        names, tokens = list(parts.tokens), parts.tokens

        def without(removed: Sequence[str], draw: Draw) -> PlanArm:
            return PlanArm(runner, parts.without(removed), draw)

        # Every section is compared with the whole prompt, so that is worth asking more often (Dunnett).
        whole = without([], Draw.evaluation(round(math.sqrt(len(names))) * plan.repeat))
        sections, missing, protecting = [], 0.0, []
        for name in names:
            tried = experiments if tokens[name] else [replace(experiments[0], clusters=[])]
            arm = without([name], Draw.evaluation(plan.repeat))
            status, gaps, decider = _measure(tried, arm, whole, margin, 0.05 / len(names))
            if status != "helps" and tokens[name] and asks_variants(arm, metrics):
                if breaks := new_breaks(whole, arm, metrics):
                    status = "helps"
                    protecting += [tr("{name} prevents a break.", name=name), describe_break(breaks[0])]
                elif runner.meter.stopped:
                    status = "untested"
            missing = max(missing, gaps.missing)
            measured = effect_of(gaps if gaps.strict.count else gaps.strict)
            sections.append(
                SectionEffect(name, tokens[name], measured, status, parts.kept.get(name, ""), decider)
            )
        spare = [each for each in sections if each.status in ("hurts", "unnecessary") and not each.kept]
        spare.sort(key=lambda each: (each.status != "hurts", -each.tokens))
        again = without([], Draw.confirmation(2 * plan.repeat))

        def confirm(removed: list[str], alpha: float) -> Effect | None:
            arm, effects = without(removed, Draw.confirmation(plan.repeat)), []
            for experiment in experiments:
                gaps = experiment.compare(
                    again,
                    arm,
                    lambda gaps: gaps.above(-margin) or gaps.below(-margin),
                    alpha=alpha,
                    early=_EARLY,
                )
                if not gaps.above(-margin) or gaps.missing > MAX_MISSING:
                    return None
                effects.append(effect_of(gaps))
            if new_breaks(again, arm, metrics) or (runner.meter.stopped and asks_variants(arm, metrics)):
                return None
            return effects[0]

        remove, effect = _safe_set(spare, confirm)
        result = Pruning(
            name=plan.target.name,
            metric=metrics[0].name,
            remove=[name for name in names if name in remove],
            reason=paragraph([*_reasons(sections, remove, spare, margin, missing), *protecting]),
            effect=effect,
            tokens=sum(tokens.values()),
            tokens_saved=sum(tokens[name] for name in remove),
            exact_tokens=parts.is_exact,
            sections=sections,
            model=plan.models[0].name if plan.models else ", ".join(sorted(runner.models)),
            margin=margin,
            cases=len(experiments[0].clusters),
            **common_fields(
                runner, experiments, [*plan.warnings, *untested_gate_warnings(plan, gates, metrics)]
            ),
        )
        write_result(runner.database, result, plan.target.fingerprint)
    return result


def _safe_set(
    spare: Sequence[SectionEffect], confirm: Callable[[list[str], float], Effect | None]
) -> tuple[list[str], Effect | None]:
    """All the spare sections if they can go together, or else the first and those that can go with it."""
    remove = [each.name for each in spare]
    effect = confirm(remove, 0.05) if len(spare) > 1 else None
    if spare and not effect:
        first = spare[0].effect
        remove, effect = remove[:1], Effect(-first.value, -first.high, -first.low, first.cases)
        for each in spare[1:] if len(spare) > 2 else ():
            if confirmed := confirm([*remove, each.name], 0.05 / len(spare)):
                remove, effect = [*remove, each.name], confirmed
    return remove, effect


def _measure(
    experiments: Sequence[Experiment], without: PlanArm, whole: PlanArm, margin: float, alpha: float
) -> tuple[Any, CheckedDifferences, str]:
    """A section's status, with the differences and the name of the metric that decide it."""
    count, tests = len(experiments), []

    def is_settled(gaps: CheckedDifferences) -> bool:
        return gaps.among(count).above(0) or gaps.among(count).below(0) or gaps.within(margin)

    for experiment in experiments:
        gaps = experiment.compare(without, whole, is_settled, alpha=alpha, early=_EARLY)
        status = _status(gaps, margin, count)
        tests.append((status, gaps if status == "unnecessary" else gaps.among(count), experiment.metric.name))
        if status == "helps":
            break
    return min(tests, key=lambda test: _DECISIVE_FIRST.index(test[0]))


def _status(gaps: CheckedDifferences, margin: float, metrics: int) -> str:
    if gaps.among(metrics).above(0):
        return "helps"
    if gaps.missing > MAX_MISSING:
        return "untested"
    return "hurts" if gaps.among(metrics).below(0) else "unnecessary" if gaps.below(margin) else "untested"


def _reasons(
    sections: Sequence[SectionEffect],
    remove: list[str],
    spare: Sequence[SectionEffect],
    margin: float,
    missing: float,
) -> Iterator[str]:
    if not any(each.effect.cases for each in sections):
        yield tr("No reply could be used, so no section was measured.")
        return
    if remove:
        yield trn(
            "Removing {names} saves {count:,} token a call, and is shown not to lower the score by "
            "{margin:g} or more.",
            "Removing {names} saves {count:,} tokens a call, and is shown not to lower the score by "
            "{margin:g} or more.",
            sum(each.tokens for each in sections if each.name in remove),
            names=comma_list(remove),
            margin=margin,
        )
    else:
        yield tr("No section is shown to be safe to remove.")
    if stays := comma_list(each.name for each in spare if each.name not in remove):
        yield tr("{names} could go instead, but was not shown to be safe to remove as well.", names=stays)
    untested = any(each.status == "untested" for each in sections)
    if untested and missing > MAX_MISSING:
        yield tr("Up to {share:.0%} of the cases lack a score, which is too many to tell.", share=missing)
    elif untested:
        yield tr("More cases, or a wider --margin, would tell about the untested sections.")
