"""What an evaluation runs in the place of tools and retrievers."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from promptboard.core.i18n import comma_list, tr
from promptboard.datasets.case import Case
from promptboard.errors import ConfigError, DefinitionError
from promptboard.evals.metrics.tools import demands
from promptboard.prompts.callbacks import Callback
from promptboard.runtime.prompt import Prompt, compiled_of
from promptboard.runtime.scope import Action


@dataclass(frozen=True)
class StandIns:
    """``given`` maps a tool or a section to a value or a function. The ``real`` tools may run."""

    given: Mapping[str, Any] = field(default_factory=dict)
    real: Collection[str] = ()

    def action(self, name: str, arguments: Mapping[str, Any], case: Case, real: Action | None) -> Action:
        """With no stand-in that is ``real``, or else an action that does nothing."""
        if callable(given := self.given.get(name)):
            values = {"case": case, **arguments}
            try:
                return partial(Callback(given, values, tr('The stand-in for "{name}"', name=name)), values)
            except DefinitionError as error:
                raise ConfigError(str(error)) from None

        async def fixed() -> Any:
            return given

        return real if real and name not in self.given else fixed

    def warnings(self, prompt: Prompt[..., Any] | None, cases: Sequence[Case]) -> list[str]:
        if prompt is None:
            return []
        tools = {each.name: each.tool for each in compiled_of(prompt).tools.values()}
        functions = [slot.part.name for slot in compiled_of(prompt).slots if slot.function]
        warnings = []
        if unknown := [name for name in (*self.given, *self.real) if name not in (*tools, *functions)]:
            warnings.append(
                tr(
                    "{prompt} has no tool or section function {names}. It has: {known}.",
                    prompt=prompt.name,
                    names=comma_list(unknown),
                    known=comma_list([*tools, *functions]) or tr("none"),
                )
            )
        if skipped := [
            name
            for name, tool in tools.items()
            if not tool.harmless and name not in (*self.given, *self.real)
        ]:
            warnings.append(skipped_tools_warning(skipped))
        named = {name for case in cases if "tools" in case.columns for name in demands(case.columns["tools"])}
        if missing := sorted(named - {"none", *map(str.casefold, tools)}):
            warnings.append(
                tr(
                    "The column tools names {names}, which {prompt} lacks, so it is never called. "
                    "It has: {known}.",
                    names=comma_list(missing),
                    prompt=prompt.name,
                    known=comma_list(tools) or tr("none"),
                )
            )
        return warnings


def skipped_tools_warning(names: Sequence[str]) -> str:
    return tr(
        'These tools are not run, and answer "Done.": {names}. '
        "Give the suite stand_ins={{...}} or real_tools=[...].",
        names=comma_list(names),
    )
