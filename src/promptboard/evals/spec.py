"""A suite written down as names and paths, as a command line gives it and as the lock keeps it."""

from __future__ import annotations

import dataclasses
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from promptboard.errors import UsageError
from promptboard.evals.locate import PROMPT_FILES, locate, split_spec
from promptboard.evals.metrics.builtin import file_in, is_code, with_file
from promptboard.evals.suite import Suite
from promptboard.models.model import chain_of
from promptboard.runtime.define import load
from promptboard.runtime.prompt import Prompt, origin_of


@dataclass(frozen=True)
class SuiteSpec:
    """If ``target`` names a suite, the rest adds to that suite or overrides it."""

    target: str
    cases: str | None = None
    metrics: list[str] = field(default_factory=list)
    gates: dict[str, float] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    sheet: str | None = None
    encoding: str | None = None
    judge: str | None = None
    repeat: int | None = None
    template: bool | None = None
    recommended: bool | None = None
    self_judge: bool | None = None
    perturb: dict[str, Any] | None = None

    def suite(self, root: Path | None = None) -> Suite:
        """Its paths start at ``root``, or else at the working folder."""
        found = locate(self.target, root, self.encoding, self.template is not False)
        cases = (root or Path.cwd()) / self.cases if self.cases else None
        if not isinstance(found, Suite):
            if cases is None:
                raise UsageError(
                    "Name a file of cases after the target. "
                    "`promptboard init --from TARGET` writes an empty one."
                )
            found = Suite(found, cases)
        given: dict[str, Any] = {
            name: getattr(self, name)
            for name in ("sheet", "encoding", "judge", "repeat", "recommended", "self_judge")
        } | {"cases": cases}
        if self.perturb is not None:
            from promptboard.datasets.perturbations import Perturb

            own = found.perturb if isinstance(found.perturb, Perturb) else Perturb()
            given["perturb"] = dataclasses.replace(
                own, **_with_synonyms(self.perturb, (root or Path.cwd()).joinpath)
            )
        metrics = [
            locate(each, root) if is_code(each) else with_file(each, root or Path.cwd())
            for each in self.metrics
        ]
        suite = dataclasses.replace(
            found,
            metrics=[*found.metrics, *metrics],
            gates={**found.gates, **self.gates},
            columns={**found.columns, **self.columns},
            **{name: value for name, value in given.items() if value is not None},
        )
        # So that a report can spell the commands that it suggests.
        vars(suite)["_recipe"] = self.moved(root, Path.cwd()) if root else self
        return suite

    def over(self, base: SuiteSpec) -> SuiteSpec:
        """This recipe, with ``base`` filling in what it leaves open."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        given |= {name: getattr(base, name) | given[name] for name in ("gates", "columns")}
        given["metrics"] = list(dict.fromkeys(base.metrics + self.metrics))
        return dataclasses.replace(base, **given)

    def moved(self, start: Path, root: Path) -> SuiteSpec:
        """With its paths, which start at ``start``, starting at ``root``."""

        def path(old: str) -> str:
            return Path(os.path.relpath(start / old, root)).as_posix()

        def spec(old: str) -> str:
            place, name = split_spec(old)
            if old.lower().endswith(PROMPT_FILES):
                return path(old)
            # A module that lies in the folder is found by its file, wherever the command is run.
            if not place.endswith(".py") and (start / (file := f"{place.replace('.', '/')}.py")).is_file():
                place = file
            return f"{path(place) if place.endswith('.py') else place}:{name}".removesuffix(":")

        def metric(old: str) -> str:
            if file := file_in(old, start):
                return f"{old.partition('=')[0]}={path(str(file))}"
            return spec(old) if is_code(old) else old

        return dataclasses.replace(
            self,
            target=spec(self.target),
            cases=self.cases and path(self.cases),
            metrics=list(map(metric, self.metrics)),
            perturb=self.perturb and _with_synonyms(self.perturb, path),
        )


def _with_synonyms(perturb: dict[str, Any], moved: Callable[[str], object]) -> dict[str, Any]:
    file = perturb.get("synonyms")
    return perturb | {"synonyms": moved(file)} if isinstance(file, str) else perturb


def recipe_of(suite: Suite) -> SuiteSpec:
    """A suite that a module names is written down by that name, and any other by its parts."""
    if name := reference(suite):
        return SuiteSpec(name)
    target = reference(suite.target) if callable(suite.target) else str(suite.target)
    metrics = [each if isinstance(each, str) else reference(each) for each in suite.metrics]
    if (
        not target
        or None in metrics
        or not isinstance(suite.cases, Path)
        or suite.stand_ins
        or suite.real_tools
        or not isinstance(suite.perturb, bool)
    ):
        raise UsageError(
            "The lock must be able to find this suite again. Give it a name at the top level of a module."
        )
    judges = chain_of(suite.judge)
    return SuiteSpec(
        *(target, str(suite.cases), list(filter(None, metrics)), dict(suite.gates), dict(suite.columns)),
        *(suite.sheet, suite.encoding, judges[0].name if judges else None, suite.repeat),
        recommended=suite.recommended or None,
        self_judge=suite.self_judge or None,
        perturb={} if suite.perturb else None,
    )


def reference(value: Any) -> str | None:
    """The ``TARGET`` under which a module holds this very object."""
    home = sys.modules.get(getattr(value, "__module__", ""))
    here = str(Path.cwd())
    nearby = [
        each
        for each in list(sys.modules.values())
        if str(getattr(each, "__dict__", {}).get("__file__")).startswith(here)
    ]
    for module in filter(None, [home, *nearby]):
        for name, held in list(vars(module).items()):
            if held is value and (file := getattr(module, "__file__", None)):
                own = module.__name__ == "__main__" or (file.startswith(here) and "site-packages" not in file)
                return f"{file if own else module.__name__}:{name}"
    if (
        isinstance(value, Prompt)
        and not origin_of(value)[1]
        and load(origin_of(value)[0]).fingerprint == value.fingerprint
    ):
        return origin_of(value)[0]
    return None
