"""Watch prompts in production."""

from promptboard.monitoring.auditing import audit
from promptboard.monitoring.period import report
from promptboard.monitoring.switches import feedback, freeze, release
from promptboard.monitoring.vitals import health

__all__ = ["audit", "feedback", "freeze", "health", "release", "report"]
