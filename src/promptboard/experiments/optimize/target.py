"""The prompts of a target, and the plan that sends a draft of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from promptboard.capture.discovery import FoundPrompt
from promptboard.capture.edits import Edits
from promptboard.capture.prompts import prefix_of
from promptboard.core.i18n import comma_list, error_message, tr
from promptboard.errors import DefinitionError, UsageError
from promptboard.evals.plan import Plan
from promptboard.experiments.optimize.drafts import EXAMPLES, Draft
from promptboard.experiments.optimize.editable import found_prompt, own_prompt
from promptboard.prompts.split import slug
from promptboard.prompts.wording import GENERATED
from promptboard.runtime.prompt import compiled_of, with_definition
from promptboard.runtime.target import Target


class EditableTarget:
    """``found`` are the prompts in a function's calls."""

    def __init__(self, plan: Plan, found: Sequence[FoundPrompt] = ()) -> None:
        self.plan, self._found = plan, found
        if plan.target.prompt:
            self.prompts = [own_prompt(compiled_of(plan.target.prompt).definition)]
        else:
            prompts = (found_prompt(each) for each in found if each.is_editable)
            self.prompts = [each for each in prompts if each.start.sections]
        if not self.prompts:
            raise UsageError(
                tr("No prompt that can be edited was seen in {target}.", target=plan.target.name)
            )
        for each in self.prompts:
            each.prefix = prefix_of(each.found.name, (e.name for e in found)) if each.found else ""
        self.start: Draft = tuple(each.start for each in self.prompts)

    def places(self, written: str, others: Draft = ()) -> list[tuple[int, str]]:
        """The sections that a user's name means, each with its prompt's position.

        ``others`` is a version whose sections may be named too. A subheading stands for its section.
        """
        known = {
            prompt.prefix + name: (at, name)
            for at, prompt in enumerate(self.prompts)
            for draft in (prompt.start, *others[at : at + 1])
            for name in (*(each.name for each in draft.sections), EXAMPLES)
        }
        top = written.partition("/")[0]
        spellings = (top, GENERATED.get(slug(top), slug(top)))
        if not (places := [p for full, p in known.items() if full == top or p[1] in spellings]):
            raise UsageError(
                tr(
                    '{name} has no section "{written}" with text to edit. It has: {names}.',
                    name=self.plan.target.name,
                    written=written,
                    names=comma_list(known),
                )
            )
        return places

    def plan_of(self, draft: Draft) -> Plan:
        """Raises a DefinitionError for a draft that is not a valid prompt."""
        changed = [pair for pair in zip(self.prompts, draft, strict=True) if pair[1] != pair[0].start]
        if not changed:
            return self.plan
        if prompt := self.plan.target.prompt:
            edited = with_definition(prompt, self.prompts[0].definition_of(draft[0]))
            return replace(self.plan, target=Target(edited))
        edits = Edits(self._found)
        for each, own in changed:
            assert each.found
            if each.definition:
                edits = edits.with_definition(each.found, each.definition_of(own))
            else:
                edits = edits.with_wanted(each.found, each.sent_as(own))
        return replace(self.plan, edits=edits)

    def problem_with(self, draft: Draft) -> str:
        """Why the source would not load with it, if it wouldn't."""
        try:
            self.plan_of(draft)
        except DefinitionError as error:
            return error_message(error)
        return ""
