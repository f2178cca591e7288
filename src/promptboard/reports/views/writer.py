"""What became of the variants that a model wrote."""

from __future__ import annotations

from promptboard.core.i18n import clause_list, marked, paragraph, tr
from promptboard.evals.results import WriterReport

_REASONS = {
    "not_reworded": marked("{count:,} not reworded as asked"),
    "changed_facts": marked("{count:,} with another id, amount or negation"),
    "rejected": marked("{count:,} judged unnatural or changed in meaning"),
    "no_ruling": marked("{count:,} with no usable ruling"),
}


def describe_writer(report: WriterReport) -> str:
    total = report.kept + sum(report.discarded.values())
    kept = tr(
        "Kept {kept:,} of the {total:,} variants that {model} wrote.",
        kept=report.kept,
        total=total,
        model=report.model,
    )
    reasons = clause_list(tr(_REASONS[reason], count=count) for reason, count in report.discarded.items())
    if report.judge is None:
        checked = tr("No model checked their meaning. Name one with --judge.")
    elif report.judge == report.model:
        checked = tr("The writer checked its own variants. Name another model with --judge.")
    else:
        checked = tr("{judge} checked them.", judge=report.judge)
    return paragraph([kept, tr("Discarded: {reasons}.", reasons=reasons) if reasons else "", checked])
