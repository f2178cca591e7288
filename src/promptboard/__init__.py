"""Prompts as typed, versioned, tested Python modules."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from promptboard import errors
from promptboard.errors import PromptboardError

if TYPE_CHECKING:
    from promptboard import context, metrics, monitoring, testing, tracing, web
    from promptboard.analysis.blame import blame
    from promptboard.analysis.calibrate import calibrate
    from promptboard.analysis.check import check
    from promptboard.analysis.compare import compare
    from promptboard.analysis.lint import lint
    from promptboard.analysis.lock import lock
    from promptboard.analysis.prune import prune
    from promptboard.contracts.context import Context
    from promptboard.contracts.history import History
    from promptboard.contracts.image import Image
    from promptboard.evals.metrics.metric import Metric
    from promptboard.evals.perturbations import Perturb
    from promptboard.evals.results import Run
    from promptboard.evals.suite import Suite
    from promptboard.flows.flow import Flow
    from promptboard.flows.step import From
    from promptboard.guard import Guard
    from promptboard.models.model import Model
    from promptboard.runtime.define import load, prompt
    from promptboard.runtime.prompt import AsyncPrompt, Prompt
    from promptboard.runtime.result import Result
    from promptboard.runtime.tool import Tool
    from promptboard.sections.section import Section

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
    "metrics",
    "monitoring",
    "prompt",
    "prune",
    "testing",
    "tracing",
    "web",
]

# Each name is imported on first use, so that a program pays only for the parts that it uses.
_HOMES = {
    "AsyncPrompt": "runtime.prompt",
    "Context": "contracts.context",
    "Flow": "flows.flow",
    "From": "flows.step",
    "Guard": "guard",
    "Tool": "runtime.tool",
    "History": "contracts.history",
    "Image": "contracts.image",
    "Metric": "evals.metrics.metric",
    "Model": "models.model",
    "Perturb": "evals.perturbations",
    "Prompt": "runtime.prompt",
    "Result": "runtime.result",
    "Run": "evals.results",
    "Section": "sections.section",
    "Suite": "evals.suite",
    "load": "runtime.define",
    "prompt": "runtime.define",
    "blame": "analysis.blame",
    "calibrate": "analysis.calibrate",
    "check": "analysis.check",
    "compare": "analysis.compare",
    "lint": "analysis.lint",
    "lock": "analysis.lock",
    "prune": "analysis.prune",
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
