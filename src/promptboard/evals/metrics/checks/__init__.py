"""``checks``: small tests of an output, which a case passes or fails."""

from promptboard.evals.metrics.checks.scoring import checks

__all__ = ["checks"]
