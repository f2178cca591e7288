"""The built-in metrics. Each function makes one with settings of your own, for ``Suite(metrics=[...])``."""

from promptboard.evals.metrics.accuracy import accuracy
from promptboard.evals.metrics.authenticity import authenticity
from promptboard.evals.metrics.call_to_action import call_to_action
from promptboard.evals.metrics.checks import checks
from promptboard.evals.metrics.distinctness import distinctness
from promptboard.evals.metrics.forbidden import forbidden
from promptboard.evals.metrics.format import format
from promptboard.evals.metrics.hallucination import hallucination
from promptboard.evals.metrics.keywords import keywords
from promptboard.evals.metrics.rubric import rubric
from promptboard.evals.metrics.sentiment import sentiment
from promptboard.evals.metrics.similarity import similarity
from promptboard.evals.metrics.steps import steps
from promptboard.evals.metrics.tools import tools

__all__ = [
    "accuracy",
    "authenticity",
    "call_to_action",
    "checks",
    "distinctness",
    "forbidden",
    "format",
    "hallucination",
    "keywords",
    "rubric",
    "sentiment",
    "similarity",
    "steps",
    "tools",
]
