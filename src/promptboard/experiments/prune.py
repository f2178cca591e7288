"""Find what each section adds to the score, and which sections can go."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, Unpack

from promptboard.core.i18n import comma_list, paragraph, tr
from promptboard.errors import UsageError
from promptboard.evals.draws import Draw
from promptboard.evals.plan import Plan
from promptboard.evals.runner import Job, Runner, RunOptions
from promptboard.evals.suite import plan_of
from promptboard.experiments.arms import PlanArm
from promptboard.experiments.experiment import (
    DEFAULT_MARGIN,
    MAX_MISSING,
    Experiment,
    check_margin,
    choose_metric,
    untested_gate_warnings,
)
from promptboard.experiments.lock import gates_of
from promptboard.experiments.log import common_fields, write_result
from promptboard.experiments.lookup import Cases, Lockable, find_suite
from promptboard.experiments.results import Effect, Pruning, SectionEffect, effect_of
from promptboard.experiments.strict import CheckedDifferences
from promptboard.prompts.section import guards_safety
from promptboard.runtime.prompt import Prompt, compiled_of
from promptboard.runtime.scope import scoped

_TOKEN_SAMPLE = 50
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
    if not (prompt := plan.target.prompt):
        raise UsageError(
            tr("{target} is a function, which has no sections. Name a prompt.", target=plan.target.name)
        )
    chosen, names, kept = choose_metric(plan, metric), prompt.sections, _reasons_to_keep(prompt, keep)
    with Runner(options) as runner:
        experiment = Experiment.of_plan(plan, chosen, seed, runner)

        def without(removed: Sequence[str], draw: Draw) -> PlanArm:
            return PlanArm(runner, plan.with_prompt(prompt.without(*removed)), draw)

        jobs = [Job(plan, plan.cases[cluster[0]]) for cluster in experiment.clusters[:_TOKEN_SAMPLE]]
        tokens, exact = _tokens(prompt, jobs, runner)
        # Every section is compared with the whole prompt, so that is worth asking more often (Dunnett).
        whole = without([], Draw.evaluation(round(math.sqrt(len(names))) * plan.repeat))
        sections, missing = [], 0.0
        for name in names:
            gaps = (experiment if tokens[name] else replace(experiment, clusters=[])).compare(
                without([name], Draw.evaluation(plan.repeat)),
                whole,
                lambda gaps: gaps.above(0) or gaps.below(0) or gaps.within(margin),
                alpha=0.05 / len(names),
                early=_EARLY,
            )
            missing = max(missing, gaps.missing)
            measured = effect_of(gaps if gaps.strict.count else gaps.strict)
            sections.append(
                SectionEffect(name, tokens[name], measured, _status(gaps, margin), kept.get(name, ""))
            )
        spare = [each for each in sections if each.status in ("hurts", "unnecessary") and not each.kept]
        spare.sort(key=lambda each: (each.status != "hurts", -each.tokens))
        again = without([], Draw.confirmation(2 * plan.repeat))

        def confirm(removed: list[str], alpha: float) -> Effect | None:
            gaps = experiment.compare(
                again,
                without(removed, Draw.confirmation(plan.repeat)),
                lambda gaps: gaps.above(-margin) or gaps.below(-margin),
                alpha=alpha,
                early=_EARLY,
            )
            return effect_of(gaps) if gaps.above(-margin) and gaps.missing <= MAX_MISSING else None

        remove, effect = _safe_set(spare, confirm)
        result = Pruning(
            name=prompt.name,
            metric=chosen.name,
            remove=[name for name in names if name in remove],
            reason=paragraph(_reasons(sections, remove, spare, margin, missing)),
            effect=effect,
            tokens=sum(tokens.values()),
            tokens_saved=sum(tokens[name] for name in remove),
            exact_tokens=exact,
            sections=sections,
            model=plan.models[0].name,
            margin=margin,
            cases=len(experiment.clusters),
            **common_fields(
                runner, [experiment], [*plan.warnings, *untested_gate_warnings(plan, gates_of(plan))]
            ),
        )
        write_result(runner.database, result, prompt.fingerprint)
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


def _status(gaps: CheckedDifferences, margin: float) -> Any:
    if gaps.above(0):
        return "helps"
    if gaps.missing > MAX_MISSING:
        return "untested"
    return "hurts" if gaps.below(0) else "unnecessary" if gaps.below(margin) else "untested"


def _reasons_to_keep(prompt: Prompt[..., Any], keep: Collection[str]) -> dict[str, str]:
    definition = compiled_of(prompt).definition
    own = {each.name: each for each in definition.sections}
    kept = dict.fromkeys(("inputs", "output"), "generated") | {"task": "the task"}
    for name, section in own.items():
        # Cases seldom attack a prompt, so a section on safety would look useless.
        if guards_safety(section):
            kept[name] = "safety"
    asked = [definition.address(name, list(own.values()), prompt.sections).partition("/")[0] for name in keep]
    return kept | dict.fromkeys(asked, "asked to keep")


def _tokens(prompt: Prompt[..., Any], jobs: Sequence[Job], runner: Runner) -> tuple[dict[str, int], bool]:
    """Each section's tokens in a mean call. With none, the cases never bring it into the request."""
    varies = any(slot.template or slot.function for slot in compiled_of(prompt).slots)
    prompt, renderings = prompt.replace(guard=None, budget=None), []
    for job in jobs[: None if varies else 1]:
        with scoped(models=job.plan.models, harness=runner.recorder(job)):
            renderings.append(prompt.preview(**job.case.inputs))
    totals: Counter[str] = Counter()
    for rendered in renderings:
        totals.update({each.name: each.tokens for each in rendered.sections})
    return {name: math.ceil(totals[name] / len(renderings)) for name in prompt.sections}, renderings[0].exact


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
        yield tr(
            "Removing {names} saves {tokens:,} tokens a call, and is shown not to lower the score by "
            "{margin:g} or more.",
            names=comma_list(remove),
            tokens=sum(each.tokens for each in sections if each.name in remove),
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
