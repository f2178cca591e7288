"""Prompts as typed, versioned, tested Python modules."""

from __future__ import annotations

import importlib
import sys
from typing import TYPE_CHECKING

from promptboard import errors
from promptboard.errors import PromptboardError
from promptboard.old_paths import OldPathImporter

if TYPE_CHECKING:
    from promptboard import context, metrics, monitoring, testing, tracing, web
    from promptboard.advice.calibrate import calibrate
    from promptboard.advice.lint import lint
    from promptboard.datasets.perturbations import Perturb
    from promptboard.evals.metrics.metric import Metric, RunMetric
    from promptboard.evals.results import Run
    from promptboard.evals.suite import Suite
    from promptboard.experiments.blame import blame
    from promptboard.experiments.check import check
    from promptboard.experiments.compare import compare
    from promptboard.experiments.lock import lock
    from promptboard.experiments.matrix import matrix
    from promptboard.experiments.optimize.command import optimize
    from promptboard.experiments.prune import prune
    from promptboard.flows.flow import Flow
    from promptboard.flows.step import From
    from promptboard.guard import Guard
    from promptboard.models.model import Model
    from promptboard.prompts.contracts.context import Context
    from promptboard.prompts.contracts.history import History
    from promptboard.prompts.contracts.image import Image
    from promptboard.prompts.section import Section
    from promptboard.prompts.tools.tool import Tool
    from promptboard.runtime.define import load, prompt
    from promptboard.runtime.prompt import AsyncPrompt, Prompt
    from promptboard.runtime.result import Result

__all__ = [
    "AsyncPrompt",
    "Context",
    "Flow",
    "From",
    "Guard",
    "History",
    "Image",
    "Metric",
    "Model",
    "Perturb",
    "Prompt",
    "PromptboardError",
    "Result",
    "Run",
    "RunMetric",
    "Section",
    "Suite",
    "Tool",
    "blame",
    "calibrate",
    "check",
    "compare",
    "context",
    "errors",
    "lint",
    "load",
    "lock",
    "matrix",
    "metrics",
    "monitoring",
    "optimize",
    "prompt",
    "prune",
    "testing",
    "tracing",
    "web",
]

sys.meta_path.append(OldPathImporter())

# Each name is imported on first use, so that a program pays only for the parts that it uses.
_HOMES = {
    "AsyncPrompt": "runtime.prompt",
    "Context": "prompts.contracts.context",
    "Flow": "flows.flow",
    "From": "flows.step",
    "Guard": "guard",
    "Tool": "prompts.tools.tool",
    "History": "prompts.contracts.history",
    "Image": "prompts.contracts.image",
    "Metric": "evals.metrics.metric",
    "Model": "models.model",
    "Perturb": "datasets.perturbations",
    "Prompt": "runtime.prompt",
    "Result": "runtime.result",
    "Run": "evals.results",
    "RunMetric": "evals.metrics.metric",
    "Section": "prompts.section",
    "Suite": "evals.suite",
    "load": "runtime.define",
    "prompt": "runtime.define",
    "blame": "experiments.blame",
    "calibrate": "advice.calibrate",
    "check": "experiments.check",
    "compare": "experiments.compare",
    "lint": "advice.lint",
    "lock": "experiments.lock",
    "matrix": "experiments.matrix",
    "optimize": "experiments.optimize.command",
    "prune": "experiments.prune",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("context", "metrics", "monitoring", "testing", "tracing", "web"):
            return importlib.import_module(f"promptboard.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'promptboard' has no attribute {name!r}")
        value = globals()[name] = getattr(importlib.import_module(f"promptboard.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return __all__
