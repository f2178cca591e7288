"""The sections that ``prune`` can take out of a prompt, or out of the prompts of a function."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from promptboard.capture.discovery import FoundPrompt
from promptboard.capture.edits import Edits
from promptboard.capture.prompts import prefix_of
from promptboard.capture.templates import HOLE, fixed_text
from promptboard.core.i18n import comma_list, tr
from promptboard.core.tokens import estimate_tokens
from promptboard.errors import UsageError
from promptboard.evals.draws import Draw
from promptboard.evals.plan import Plan
from promptboard.evals.runner import Job, Runner
from promptboard.experiments.arms import PlanArm
from promptboard.experiments.experiment import Cluster
from promptboard.prompts.section import Section, guards_safety
from promptboard.runtime.prompt import Prompt, compiled_of
from promptboard.runtime.scope import scoped

_TOKEN_SAMPLE = 50
_ALWAYS_KEPT = {"inputs": "generated", "output": "generated", "task": "the task"}


@dataclass(frozen=True)
class RemovableParts:
    """``tokens`` are each section's in a mean case. With none, the cases never bring it into a request.

    ``kept`` says why a section is never proposed.
    """

    tokens: Mapping[str, int]
    is_exact: bool
    kept: Mapping[str, str]
    without: Callable[[Sequence[str]], Plan]


def removable_parts(
    plan: Plan, keep: Collection[str], clusters: Sequence[Cluster], runner: Runner
) -> RemovableParts:
    if not (prompt := plan.target.prompt):
        return _of_function(plan, keep, runner)
    definition = compiled_of(prompt).definition
    asked = [
        each
        for name in keep
        for each in definition.holders(definition.address(name, definition.sections, prompt.sections))
    ]
    kept = dict.fromkeys(compiled_of(prompt).turn_sections, "holds the input")
    kept |= _reasons_to_keep(definition.sections) | dict.fromkeys(asked, "asked to keep")
    jobs = [Job(plan, plan.cases[cluster[0]]) for cluster in clusters[:_TOKEN_SAMPLE]]
    tokens, is_exact = _tokens(prompt, jobs, runner)
    return RemovableParts(tokens, is_exact, kept, lambda names: plan.with_prompt(prompt.without(*names)))


def _reasons_to_keep(sections: Sequence[Section]) -> dict[str, str]:
    # Cases seldom attack a prompt, so a section on safety would look useless.
    return _ALWAYS_KEPT | {each.name: "safety" for each in sections if guards_safety(each)}


def _tokens(prompt: Prompt[..., Any], jobs: Sequence[Job], runner: Runner) -> tuple[dict[str, int], bool]:
    varies = any(slot.template or slot.function for slot in compiled_of(prompt).slots)
    prompt, renderings = prompt.replace(guard=None, budget=None), []
    for job in jobs[: None if varies else 1]:
        with scoped(models=job.plan.models, harness=runner.recorder(job)):
            renderings.append(prompt.preview(**job.case.inputs))
    totals: Counter[str] = Counter()
    for rendered in renderings:
        totals.update({each.name: each.tokens for each in rendered.sections})
    return {name: math.ceil(totals[name] / len(renderings)) for name in prompt.sections}, renderings[0].exact


def _of_function(plan: Plan, keep: Collection[str], runner: Runner) -> RemovableParts:
    """Its prompts show only when it runs. The whole prompt's arm uses these replies again."""
    runner.call_log.keeps_all = True
    PlanArm(runner, plan, Draw.evaluation(plan.repeat)).load(range(len(plan.cases)))
    runner.call_log.keeps_all = False
    runner.call_log.check_asked(plan, runner.options.get("model"))
    found = runner.call_log.find_prompts(plan)
    tokens, kept, owners = {}, dict[str, str](), {}
    for prompt in found:
        if not prompt.is_editable:
            runner.notes.append(
                tr("{name} was left out, as the function makes it anew from case to case.", name=prompt.name)
            )
            continue
        prefix, calls = prefix_of(prompt.name, (each.name for each in found)), len(prompt.calls)
        texts, reasons = _sections_of(prompt)
        for name, text in texts.items():
            owners[prefix + name] = prompt, name
            tokens[prefix + name] = math.ceil(
                estimate_tokens(text) * calls / len(runner.call_log.observations)
            )
        kept |= {prefix + name: reason for name, reason in reasons.items()}
    if not owners:
        raise UsageError(
            tr(
                "No prompt with sections was seen in {target}, so there is nothing to prune.",
                target=plan.target.name,
            )
        )
    for name in keep:
        if not (matches := [each for each, (_, own) in owners.items() if name in (each, own)]):
            raise UsageError(
                tr(
                    '{name} has no section "{written}". It has: {names}.',
                    name=plan.target.name,
                    written=name,
                    names=comma_list(owners),
                )
            )
        kept |= dict.fromkeys(matches, "asked to keep")

    def without(names: Sequence[str]) -> Plan:
        edits = Edits(found)
        for prompt in dict.fromkeys(owners[name][0] for name in names):
            edits = edits.without(prompt, [owners[name][1] for name in names if owners[name][0] is prompt])
        return replace(plan, edits=edits) if names else plan

    return RemovableParts(tokens, False, kept, without)


def _sections_of(prompt: FoundPrompt) -> tuple[dict[str, str], dict[str, str]]:
    """Each section's text, and the reasons to keep some."""
    texts = prompt.section_texts
    if prompt.caller:
        return texts, _reasons_to_keep(prompt.caller.prompt.definition.sections)
    slots = prompt.sent.slots or {}
    # A provider refuses a request whose user message is empty.
    alone = {
        name for name, slot in slots.items() if slot.startswith("user") and [*slots.values()].count(slot) == 1
    }
    texts = {name: text for name, text in texts.items() if fixed_text(text) and name not in alone}
    inputs = {name for call in prompt.calls for name in call.known.values()}
    filled = {
        name: "holds the input" for name, text in texts.items() if inputs.intersection(HOLE.findall(text))
    }
    return texts, filled | _reasons_to_keep([Section(name, text) for name, text in texts.items()])
