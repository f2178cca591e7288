"""What an evaluation runs in the place of tools and retrievers."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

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
                return partial(Callback(given, values, f'The stand-in for "{name}"'), values)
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
        said = []
        if unknown := [name for name in (*self.given, *self.real) if name not in (*tools, *functions)]:
            known = ", ".join([*tools, *functions]) or "none"
            said.append(
                f"{prompt.name} has no tool or section function {', '.join(unknown)}. It has: {known}."
            )
        if idle := [
            n for n, tool in tools.items() if not tool.harmless and n not in (*self.given, *self.real)
        ]:
            said.append(idle_warning(idle))
        named = {name for case in cases if "tools" in case.columns for name in demands(case.columns["tools"])}
        if strangers := sorted(named - {"none", *map(str.casefold, tools)}):
            said.append(
                f"The column tools names {', '.join(strangers)}, which {prompt.name} lacks, so it is never "
                f"called. It has: {', '.join(tools) or 'none'}."
            )
        return said


def idle_warning(names: Sequence[str]) -> str:
    return (
        f'These tools are not run, and answer "Done.": {", ".join(names)}. '
        "Give the suite stand_ins={...} or real_tools=[...]."
    )
