"""The prompt as it is on disk, and the plans that a browser's draft makes of it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from promptboard.core.concurrency import run_sync
from promptboard.core.i18n import tr
from promptboard.core.jsondata import digest
from promptboard.dashboard.playground.protocol import SectionEdit, WorkOrder
from promptboard.dashboard.playground.sandbox import check_sent_text, check_template
from promptboard.errors import UsageError
from promptboard.evals.load import load_plan
from promptboard.evals.locate import locate
from promptboard.evals.plan import Plan
from promptboard.evals.results import Trial
from promptboard.evals.runner import Job, Runner
from promptboard.evals.suite import Suite, as_target
from promptboard.experiments.lookup import find_locked, model_to_ask
from promptboard.experiments.optimize.drafts import EXAMPLES, Draft, DraftSection, Move
from promptboard.experiments.optimize.editable import SHARED
from promptboard.experiments.optimize.target import EditableTarget
from promptboard.models.model import Model, ModelChoice, chain_of, default_chain
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.prompts.definition import Definition, warn_of_single_braces
from promptboard.runtime.prompt import compiled_of, models_of
from promptboard.runtime.rendered import outline

# A function's prompts are inferred from its requests for this many cases.
SAMPLE = 30


@dataclass(frozen=True)
class ListedSection:
    """One with no ``own`` section is written by a function or by promptboard, and can only be left out."""

    name: str
    text: str
    prompt: int = 0
    own: DraftSection | None = None
    can_be_off: bool = True


@dataclass(frozen=True)
class EditedTarget:
    """``omitted`` are switched off in a way that can't be written to the source."""

    draft: Draft
    omitted: list[str]
    plan: Plan


class Workspace:
    def __init__(self, order: WorkOrder) -> None:
        self.order, spec = order, order.suite
        self._usual_model: ModelChoice | None = order.tested_model or None
        found = locate(spec.target, None, spec.encoding, spec.template is not False)
        has_cases = spec.cases or isinstance(found, Suite)
        self.plan = load_plan(spec, may_be_unlabelled=True) if has_cases else Plan(as_target(found), [])
        if self.plan.target.name != order.name:
            raise UsageError(
                tr("{target} is no longer the prompt {name}.", target=spec.target, name=order.name)
            )
        if not self.plan.target.prompt and not order.may_run:
            raise UsageError(
                tr(
                    "{name} is a function, whose prompts show only when it runs. Start ui with --allow-run.",
                    name=order.name,
                )
            )
        if order.is_locked:
            self._usual_model = model_to_ask(*find_locked(spec.target), None)

    @property
    def usual_model_name(self) -> str:
        prompt = self.plan.target.prompt
        chain = chain_of(self._usual_model) or (
            prompt and (models_of(prompt) or default_chain(required=False))
        )
        return chain[0].name if chain else ""

    def model(self, typed: str) -> Model | None:
        """The usual one keeps its address and its key. None is the target's own."""
        typed = typed.strip()
        return next(
            iter(chain_of(self._usual_model if typed in ("", self.usual_model_name) else typed)), None
        )

    def original(self) -> Plan:
        return self.plan.with_model(self.model(self.order.draft.original_model))

    def drafted(self) -> Plan:
        return self.edited.plan.with_model(self.model(self.order.draft.model))

    def stored_trials(self, plan: Plan, count: int | None = None) -> list[Trial]:
        """Of its first cases, as far as stored replies take them. No model is asked."""
        return self._replay(plan, count)[0]

    @cached_property
    def target(self) -> EditableTarget:
        if self.plan.target.prompt:
            return EditableTarget(self.plan)
        if not self.plan.cases:
            raise UsageError(
                tr(
                    "{name} is a function, whose prompts show only when it runs. Evaluate it first.",
                    name=self.order.name,
                )
            )
        _, runner = self._replay(plan := self.original(), SAMPLE)
        return EditableTarget(self.plan, runner.call_log.find_prompts(plan))

    @cached_property
    def sections(self) -> dict[str, ListedSection]:
        listed, own_prompt = {}, self.plan.target.prompt
        for at, prompt in enumerate(self.target.prompts):
            for each in prompt.start.sections:
                if not (prompt.definition and prompt.definition.omits(each.name)):
                    can_be_off = bool(own_prompt) or each.message != SHARED
                    name = prompt.prefix + each.name
                    listed[name] = ListedSection(name, each.text, at, each, can_be_off)
        if own_prompt:
            texts = {each.name: each.text for each in outline(compiled_of(own_prompt))}
            for name in own_prompt.sections:
                listed.setdefault(name, ListedSection(name, texts.get(name, "")))
        return listed

    @property
    def version(self) -> str:
        """It changes with the source, so that a page can tell that what it shows is outdated."""
        texts = [each.text for each in self.sections.values()]
        return digest([self.plan.target.fingerprint, texts, self.usual_model_name])

    @cached_property
    def cases_version(self) -> str:
        return digest([each.hash for each in self.plan.cases])

    @cached_property
    def edited(self) -> EditedTarget:
        draft, omitted = self.target.start, []
        for name, edit in self.order.draft.sections.items():
            section = self._section(name, edit)
            own, is_off = section.own, edit.off or bool(section.own and not edit.text.strip())
            if is_off and own and own.message != SHARED:
                draft = Move.removal(section.prompt, own.name).applied(draft)
            elif is_off and name == EXAMPLES and not own:
                draft = Move.to_examples(0, ()).applied(draft)
            elif is_off and section.can_be_off:
                omitted.append(name)
            elif is_off or (not own and edit.text != section.text):
                raise UsageError(tr('"{name}" can\'t be changed in that way.', name=name))
            elif own:
                draft = Move.to_text(section.prompt, own.name, edit.text.rstrip()).applied(draft)
        self._check_texts(draft)
        plan = self.target.plan_of(draft)
        if prompt := plan.target.prompt:
            assert self.plan.target.prompt
            known = compiled_of(self.plan.target.prompt).definition.single_brace_names
            warn_of_single_braces(compiled_of(prompt).definition, known=known)
            # A prompt file's parameters are its variables, so the cases may have to be read again.
            plan = self.plan.with_prompt(prompt.without(*omitted) if omitted else prompt)
        return EditedTarget(draft, omitted, plan)

    def _section(self, name: str, edit: SectionEdit) -> ListedSection:
        if not (section := self.sections.get(name)) or (section.own and section.text != edit.base):
            raise UsageError(tr('"{name}" has changed on disk. Keep your text or reset it.', name=name))
        return section

    def _check_texts(self, draft: Draft) -> None:
        """On the sections that the edit gives, since a typed heading starts a new one."""
        for prompt, new in zip(self.target.prompts, draft, strict=True):
            originals = [each.text for each in prompt.start.sections]
            for each in new.sections if not prompt.definition else ():
                check_sent_text(each.name, each.text, originals)
            if prompt.definition and new != prompt.start:
                before = _templates(prompt.definition)
                for name, text in _templates(prompt.definition_of(new)).items():
                    check_template(name, text, before.values())

    def _replay(self, plan: Plan, count: int | None) -> tuple[list[Trial], Runner]:
        plan = replace(plan, scorers=(), judges=(), impartial=False)
        with Runner({"store": self.order.store, "max_calls": 0}) as runner:
            runner.call_log.keeps_all = True
            return run_sync(runner.run([Job(plan, each) for each in plan.cases[:count]])), runner


def without_functions(plan: Plan) -> tuple[Plan, list[str]]:
    """Without the sections that functions write, and their names. Such a function may cost money."""
    if not (prompt := plan.target.prompt):
        return plan, []
    names = [each.part.name for each in compiled_of(prompt).slots if each.function]
    return plan.with_prompt(prompt.without(*names)) if names else plan, names


def _templates(definition: Definition) -> dict[str, str]:
    return {each.part.name: each.part.text for each in CompiledPrompt(definition).slots if each.template}
