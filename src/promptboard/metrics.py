"""The built-in metrics. Each function makes one with settings of your own, for ``Suite(metrics=[...])``."""

from promptboard.evals.metrics.accuracy import accuracy
from promptboard.evals.metrics.format import format
from promptboard.evals.metrics.tools import tools

__all__ = ["accuracy", "format", "tools"]
