"""Watch prompts in production."""

from promptboard.monitoring.auditing import audit
from promptboard.monitoring.health import health
from promptboard.monitoring.period import report
from promptboard.monitoring.switches import feedback, freeze, release

__all__ = ["audit", "feedback", "freeze", "health", "release", "report"]
