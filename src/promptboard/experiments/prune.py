"""What does each section buy, and which can go?"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, Unpack

from promptboard.errors import UsageError
from promptboard.evals.runner import Job, Runner, RunOptions
from promptboard.evals.suite import MAX_REPEAT
from promptboard.experiments.compare import CaseSource, suite_for
from promptboard.experiments.experiment import (
    DEFAULT_MARGIN,
    Sample,
    Sampler,
    checked_margin,
    deciding_scorer,
    effect_of,
    units_of,
)
from promptboard.experiments.lock import Lockable
from promptboard.experiments.results import Effect, Pruning, SectionEffect
from promptboard.prompts.section import guards_safety
from promptboard.runtime.prompt import Prompt, compiled_of
from promptboard.runtime.scope import scoped
from promptboard.runtime.target import Target
from promptboard.stats.paired import Differences
from promptboard.store.database import Database
from promptboard.store.events import save_event

_TOKEN_SAMPLE = 50
# A useless section shows as such only at the last look, so little is spent on the early ones.
_EARLY = 0.2


def prune(
    target: Lockable,
    cases: CaseSource | None = None,
    *,
    keep: Collection[str] = (),
    metric: str | None = None,
    margin: float = DEFAULT_MARGIN,
    seed: int = 0,
    **options: Unpack[RunOptions],
) -> Pruning:
    """Measure the prompt without each section, and propose a set to remove. The source is not edited."""
    suite, margin = suite_for(target, cases), checked_margin(margin)
    subject, all_cases = suite._subject(options.get("model")), suite._prepared.cases.cases
    if not (prompt := subject.target.prompt):
        raise UsageError(f"{subject.target.name} is a function, which has no sections. Name a prompt.")
    scorer, names, kept = deciding_scorer(suite, metric), prompt.sections, _kept(prompt, keep)
    units = units_of(all_cases, scorer.applies, seed)

    def without(removed: Sequence[str], first: int = 1, times: int = 1) -> Sample:
        varied = replace(subject, target=Target(prompt.without(*removed)))
        return Sample(varied, all_cases, range(first, first + times * suite.repeat))

    with Runner(options) as runner:
        sampler = Sampler(runner, scorer)
        tokens, exact = _tokens(
            prompt, [Job(subject, all_cases[unit[0]]) for unit in units[:_TOKEN_SAMPLE]], runner
        )
        # Every section is held against the whole prompt, so that is worth asking more often (Dunnett).
        whole = without([], times=round(math.sqrt(len(names))))
        worths = []
        for name in names:
            gaps = sampler.until(
                lambda d: d.above(0) or d.below(0) or d.within(margin),
                *(without([name]), whole, units if tokens[name] else []),
                alpha=0.05 / len(names),
                early=_EARLY,
            )
            measured = effect_of(gaps if gaps.strict.count else gaps.strict)
            worths.append(
                SectionEffect(name, tokens[name], measured, _status(gaps, margin), kept.get(name, ""))
            )
        spare = [each for each in worths if each.status in ("hurts", "unnecessary") and not each.kept]
        spare.sort(key=lambda each: (each.status != "hurts", -each.tokens))
        # The sections were picked on the replies so far, so the set is confirmed on others.
        again = without([], 40 * MAX_REPEAT, 2)

        def harmless(removed: list[str], alpha: float) -> Effect | None:
            sides = (again, without(removed, 40 * MAX_REPEAT), units)
            gaps = sampler.until(
                lambda d: d.above(-margin) or d.below(-margin), *sides, alpha=alpha, early=_EARLY
            )
            return effect_of(gaps) if gaps.above(-margin) else None

        remove = [each.name for each in spare]
        effect = harmless(remove, 0.05) if len(spare) > 1 else None
        if spare and not effect:
            first = spare[0].effect
            remove, effect = remove[:1], Effect(-first.value, -first.high, -first.low, first.cases)
            for each in spare[1:] if len(spare) > 2 else ():
                if confirmed := harmless([*remove, each.name], 0.05 / len(spare)):
                    remove, effect = [*remove, each.name], confirmed
    saved = sum(tokens[name] for name in remove)
    found = Pruning(
        remove=[name for name in names if name in remove],
        reason=_reason(worths, remove, [each.name for each in spare], saved, margin),
        effect=effect,
        tokens=sum(tokens.values()),
        tokens_saved=saved,
        exact_tokens=exact,
        sections=worths,
        model=subject.models[0].name,
        margin=margin,
        cases=len(units),
        **sampler.account(prompt.name, suite._prepared.warnings),
    )
    with closing(Database(options.get("store"))) as database:
        save_event(database, prompt.name, "prune", found.to_json() | {"fingerprint": prompt.fingerprint})
    return found


def _status(gaps: Differences, margin: float) -> Any:
    if gaps.above(0):
        return "helps"
    return "hurts" if gaps.below(0) else "unnecessary" if gaps.below(margin) else "untested"


def _kept(prompt: Prompt[..., Any], keep: Collection[str]) -> dict[str, str]:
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
        with scoped(models=job.subject.models, harness=runner.recorder(job)):
            renderings.append(prompt.preview(**job.case.inputs))
    totals: Counter[str] = Counter()
    for rendered in renderings:
        totals.update({each.name: each.tokens for each in rendered.sections})
    return {name: math.ceil(totals[name] / len(renderings)) for name in prompt.sections}, renderings[0].exact


def _reason(
    worths: Sequence[SectionEffect], remove: list[str], spare: list[str], saved: int, margin: float
) -> str:
    if not any(each.effect.cases for each in worths):
        return "No reply could be used, so no section was measured."
    said = [
        f"Removing {', '.join(remove)} saves {saved:,} tokens a call, "
        f"and is shown not to lower the score by {margin:g} or more."
    ]
    said = said if remove else ["No section is shown to be safe to remove."]
    if stays := [name for name in spare if name not in remove]:
        said.append(f"{', '.join(stays)} could go instead, but was not shown to be safe to remove as well.")
    if any(each.status == "untested" for each in worths):
        said.append("More cases, or a wider --margin, would tell about the untested sections.")
    return " ".join(said)
