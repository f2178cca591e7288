"""Modules that have moved, under the paths that a release gave them. Imports and pickles name those paths.

Only modules that hold a public class or a documented function are listed.
"""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

# Each old module, and the modules that hold its names today.
MOVED = {
    "analysis": [],
    "analysis.blame": ["experiments.blame"],
    "analysis.calibrate": ["advice.calibrate"],
    "analysis.changes": ["experiments.check_results", "prompts.spec"],
    "analysis.check": ["experiments.check"],
    "analysis.compare": ["experiments.compare"],
    "analysis.dataset": ["advice.dataset"],
    "analysis.findings": ["experiments.results"],
    "analysis.lint": ["advice.lint"],
    "analysis.lock": ["experiments.lock"],
    "analysis.perturb": ["evals.perturb"],
    "analysis.prune": ["experiments.prune"],
    "contracts": [],
    "contracts.context": ["prompts.contracts.context"],
    "contracts.history": ["prompts.contracts.history"],
    "contracts.image": ["prompts.contracts.image"],
    "evals.case": ["datasets.case"],
    "evals.perturbations": ["datasets.perturbations"],
    "evals.perturbations.settings": ["datasets.perturbations.settings"],
    "messages": ["core.messages"],
    "monitoring.moves": ["monitoring.drift"],
    "monitoring.vitals": ["monitoring.health"],
    "runtime.tool": ["prompts.tools.tool"],
    "sections": [],
    "sections.section": ["prompts.section"],
}


class OldPathImporter:
    """A finder and loader for ``sys.meta_path``."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        if package != "promptboard" or old not in MOVED:
            return None
        is_package = any(each.startswith(f"{old}.") for each in MOVED)
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        for new in MOVED[module.__name__.partition(".")[2]]:
            for name, value in vars(importlib.import_module(f"promptboard.{new}")).items():
                if not name.startswith("_"):
                    setattr(module, name, value)
