"""Patterns in a run, from tables of rules, each with something to try. No model is asked."""

from __future__ import annotations

from typing import Any

from promptboard.core.i18n import tr
from promptboard.evals.diagnosis import from_instructions, from_metrics, from_outputs, from_variants
from promptboard.evals.diagnosis.correlations import correlations, redundant_metrics
from promptboard.evals.diagnosis.facts import Facts
from promptboard.evals.diagnosis.misses import commonest_misses
from promptboard.evals.results import Finding

__all__ = ["Facts", "diagnose"]


def diagnose(facts: Facts) -> dict[str, Any]:
    """The run's ``findings`` and ``correlations``."""
    findings = [
        Finding(rule.name, tr(rule.cause), evidence, tr(rule.fix), facts.command(rule.command, rule.metric))
        for rule in (*from_metrics.RULES, *from_variants.RULES, *from_instructions.RULES, *from_outputs.RULES)
        if (evidence := rule.evidence(facts))
    ]
    findings += list(commonest_misses(facts, findings))
    matrix = correlations(facts.run)
    return {"findings": [*findings, *redundant_metrics(matrix, facts)], "correlations": matrix}
