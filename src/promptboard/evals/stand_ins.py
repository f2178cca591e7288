"""What an evaluation runs in the place of tools and retrievers."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from promptboard.core.i18n import comma_list, error_message, tr
from promptboard.datasets.case import Case
from promptboard.datasets.readers import column_key
from promptboard.errors import CasesError, ConfigError, DefinitionError
from promptboard.evals.metrics.tool_cells import ANY_TOOL, Demand, demands
from promptboard.prompts.callbacks import Callback
from promptboard.prompts.contracts.extract import json_or_cell
from promptboard.runtime.prompt import Prompt, compiled_of
from promptboard.runtime.scope import Action


@dataclass(frozen=True)
class StandIns:
    """``given`` maps a tool or a section to a value or a function. The ``real`` tools may run."""

    given: Mapping[str, Any] = field(default_factory=dict)
    real: Collection[str] = ()

    def covers(self, name: str, case: Case) -> bool:
        return name in self.given or column_key(name) in results_in(case)

    def action(self, name: str, arguments: Mapping[str, Any], case: Case, real: Action | None) -> Action:
        """The case's stand-in, else the suite's, else ``real``, else an action that does nothing."""
        if callable(given := results_in(case).get(column_key(name), self.given.get(name))):
            values = {"case": case, **arguments}
            try:
                return partial(Callback(given, values, tr('The stand-in for "{name}"', name=name)), values)
            except DefinitionError as error:
                raise ConfigError(error_message(error)) from None

        async def fixed() -> Any:
            return given

        return real if real and not self.covers(name, case) else fixed

    def warnings(self, prompt: Prompt[..., Any] | None, cases: Sequence[Case]) -> list[str]:
        """``cases`` include the turns of conversations. A ``tools`` cell that can never match is an error."""
        in_file = list(dict.fromkeys(name for case in cases for name in results_in(case)))
        if prompt is None:
            message = tr(
                "Stand-ins replace only the tools and sections of a @prompt. A tool that the function runs "
                "itself runs for real."
            )
            return [message] if in_file else []
        tools = {each.name: each.tool for each in compiled_of(prompt).tools.values()}
        known = [*tools, *(slot.part.name for slot in compiled_of(prompt).slots if slot.function)]
        unknown = [name for name in (*self.given, *self.real) if name not in known]
        unknown += [name for name in in_file if name not in map(column_key, known)]
        warnings = []
        if unknown:
            warnings.append(
                tr(
                    "{prompt} has no tool or section function {names}. It has: {known}.",
                    prompt=prompt.name,
                    names=comma_list(unknown),
                    known=comma_list(known) or tr("none"),
                )
            )
        if skipped := [
            name
            for name, tool in tools.items()
            if not tool.harmless and name not in (*self.given, *self.real) and column_key(name) not in in_file
        ]:
            warnings.append(skipped_tools_warning(skipped))
        return [*warnings, *_tool_cell_warnings(prompt, cases)]


def results_in(case: Case) -> dict[str, Any]:
    """From the columns ``stand_in.NAME``, and from ``stand_ins``, which holds several by name."""
    found = {}
    for column, cell in case.stand_in_columns.items():
        if name := column.partition(".")[2]:
            found[name] = cell
        elif isinstance(cell := json_or_cell(cell), Mapping):
            found |= {column_key(name): each for name, each in cell.items()}
        else:
            raise CasesError(
                tr(
                    '{case}: "{column}" must hold results by the name of their tool. For one tool, name the '
                    "column stand_in.TOOL.",
                    case=case.id,
                    column=column,
                )
            )
    return found


def _tool_cell_warnings(prompt: Prompt[..., Any], cases: Sequence[Case]) -> Iterator[str]:
    schemas = {each.name.casefold(): each.spec.parameters for each in compiled_of(prompt).tools.values()}
    missing = set()
    for case in (each for each in cases if "tools" in each.columns):
        # If the metric tools reads the column, it has reported such a cell already.
        with suppress(ValueError):
            for demand in demands(case.columns["tools"]):
                if demand.name in schemas:
                    _check_arguments(case, demand, schemas[demand.name])
                elif demand.name != ANY_TOOL:
                    missing.add(demand.name)
    if missing:
        yield tr(
            "The column tools names {names}, which {prompt} lacks, so it is never called. It has: {known}.",
            names=comma_list(sorted(missing)),
            prompt=prompt.name,
            known=comma_list(each.name for each in compiled_of(prompt).tools.values()) or tr("none"),
        )


def _check_arguments(case: Case, demand: Demand, schema: Mapping[str, Any]) -> None:
    """A misspelt argument matches no call, so a call that it rules out would pass."""
    known = schema.get("properties", {})
    for name in demand.arguments if known and not schema.get("additionalProperties") else ():
        if name not in known and column_key(name).partition(".")[0] not in map(column_key, known):
            raise CasesError(
                tr(
                    '{case}, tools: {tool} has no argument "{name}". It has: {known}.',
                    case=case.id,
                    tool=demand.name,
                    name=name,
                    known=comma_list(known),
                )
            )


def skipped_tools_warning(names: Sequence[str]) -> str:
    return tr(
        'These tools are not run, and answer "Done.": {names}. '
        "Add a column stand_in.TOOL, or give the suite stand_ins={{...}} or real_tools=[...].",
        names=comma_list(names),
    )
