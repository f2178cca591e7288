"""Prompts that can be filled in only when the suite runs: they need its code or the environment."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from promptboard.core.i18n import tr
from promptboard.importers.promptfoo import documents, nunjucks
from promptboard.importers.promptfoo.assertions import as_cell
from promptboard.importers.promptfoo.cases import Data, SourceCase
from promptboard.importers.promptfoo.code import CodeFiles
from promptboard.importers.promptfoo.findings import ImportLog, NotCarried
from promptboard.importers.promptfoo.prompts import SourcePrompt, uses_filter

COLUMN = "template_input"


def read_filters(given: Any, folder: Path, log: ImportLog) -> dict[str, Path]:
    """The file of each of the suite's ``nunjucksFilters``."""
    found = {}
    with log.at("nunjucksFilters"):
        for name, pattern in documents.mapping(given, "nunjucksFilters").items():
            path = documents.existing_files(documents.string(pattern, name), folder)[-1]
            if path.suffix not in (".js", ".cjs", ".mjs"):
                raise NotCarried(tr("{name} is not a JavaScript file.", name=path.name))
            found[name] = path
    return found


@dataclass
class LatePrompts:
    cases: Sequence[SourceCase]
    filters: Mapping[str, Path]
    code: CodeFiles

    def include(self, prompt: SourcePrompt) -> bool:
        is_computed = any(each.is_computed for each in self.cases)
        if prompt.function and is_computed:
            raise NotCarried(tr("A prompt function is not supported with variables that code computes."))
        if is_computed or uses_filter(prompt, self.filters):
            return True
        reads_env = "env" in nunjucks.variables_in(prompt.template())
        return reads_env and any("env" not in each.variables for each in self.cases)

    def expression(self, prompt: SourcePrompt, protocol: str) -> str:
        """The code that gives its messages."""
        self.code.copy("templates.py")
        self.code.node_helper("nunjucks.cjs", "nunjucks")
        self.code.log.note(tr("{place} is filled in by Nunjucks when the suite runs.", place=prompt.place))
        filters = {name: self.code.path_to(path) for name, path in self.filters.items()}
        return f"templates.filled_in({prompt.text!r}, {COLUMN}, {filters!r}, {protocol!r})"

    @cached_property
    def cells(self) -> list[Any]:
        return [as_cell(self._cell(each)) for each in self.cases]

    def _cell(self, case: SourceCase) -> Data:
        variables, computed = dict(case.variables), {}
        for name, written in case.code_variables.items():
            path = self.code.source / written.removeprefix(documents.FILE)
            computed[name], variables[name] = self.code.reference(path, "", "get_var"), ""
        transform = case.options.get("transformVars")
        parts = {
            "transform": transform and self.code.variables_transform(transform),
            "computed": computed,
            "prefix": case.affixes[0],
            "suffix": case.affixes[1],
        }
        return {"vars": variables} | {key: each for key, each in parts.items() if each}
