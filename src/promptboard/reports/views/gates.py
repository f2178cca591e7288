"""A run's verdict, and why each gate passed or failed."""

from __future__ import annotations

from promptboard.core.i18n import comma_list, marked, paragraph, tr, trn
from promptboard.evals.adaptability import describe_break, describe_example
from promptboard.evals.results import GateResult, Run
from promptboard.evals.units import amount
from promptboard.reports import text
from promptboard.reports.blocks import Tone, VerdictBlock

WORDS = {
    "pass": marked("pass"),
    "fail": marked("fail"),
    "inconclusive": marked("inconclusive"),
    "done": marked("done"),
}
_SHOWN_BREAKS = 3


def verdict_of(run: Run) -> VerdictBlock:
    """A pass that no gate tested is only "done"."""
    tone: Tone = "done" if run.verdict == "pass" and not run.gates else run.verdict
    parts = [
        VerdictBlock(gate.verdict, tr(WORDS[gate.verdict]), explain_gate(gate), name=f"gate {gate.name}")
        for gate in run.gates
    ]
    return VerdictBlock(tone, tr(WORDS[tone]), _reason(run), parts=parts)


def _reason(run: Run) -> str:
    if not run.gates:
        if missing := run.errors + run.count("skipped"):
            return trn(
                "No gate was set, and {missing:,} of {count:,} trial got no answer.",
                "No gate was set, and {missing:,} of {count:,} trials got no answer.",
                len(run.trials),
                missing=missing,
            )
        if unscored := [
            name for name, each in run.metrics.items() if each.unscored and name not in run.advisory
        ]:
            return tr(
                "Some answers got no score of {names}, so the scores are incomplete.",
                names=comma_list(unscored),
            )
        if run.unlabelled:
            return tr("No case says what a right answer is, so none was judged. Read the outputs.")
        return tr("No gate was set, so these scores neither pass nor fail.")
    deciding = [gate for gate in run.gates if gate.verdict == run.verdict]
    if not deciding:
        return tr("The run stopped early.") if run.stopped else tr("The gates alone don't decide it.")
    if len(run.gates) == 1:
        return explain_gate(deciding[0])
    if run.verdict == "pass":
        return tr("All {total} gates passed.", total=len(run.gates))
    values = {"count": len(deciding), "total": len(run.gates), "names": comma_list(g.name for g in deciding)}
    if run.verdict == "fail":
        breaks = [each for gate in deciding for each in gate.breaks][:1]
        return paragraph(
            [
                tr("{count} of {total} gates failed: {names}.", **values),
                *map(describe_break, breaks),
                *map(describe_example, breaks),
            ]
        )
    return tr("{count} of {total} gates could pass or fail: {names}.", **values)


def _explain_budget(gate: GateResult) -> str:
    score, limit = gate.score, amount(gate.threshold, gate.unit, 6)
    name = tr("The 95th percentile of latency") if gate.unit == "seconds" else tr("The mean cost of a case")
    if score.value is None:
        return tr("{name} is unknown, and may be at most {limit}.", name=name, limit=limit)
    if (shown := amount(score.value, gate.unit)) == limit:
        shown = amount(score.value, gate.unit, 6)
    sentence = tr("{name} is {value}, and may be at most {limit}.", name=name, value=shown, limit=limit)
    if gate.verdict != "inconclusive":
        return sentence
    unknown = trn("It is unknown for {count:,} trial.", "It is unknown for {count:,} trials.", score.unscored)
    return paragraph([sentence, unknown])


def explain_gate(gate: GateResult) -> str:
    if gate.unit:
        return _explain_budget(gate)
    score, values = gate.score, {"name": gate.name, "threshold": gate.threshold}
    if score.value is None and score.lower_is_better:
        return tr("{name} has no score, and needs at most {threshold:g}.", **values)
    if score.value is None:
        return tr("{name} has no score, and needs at least {threshold:g}.", **values)
    shown = text.score(score.value)
    if float(shown) == gate.threshold != round(score.value, 6):
        shown = f"{score.value:.6f}"  # Or a near miss would read "is 0.900, and needs at least 0.9".
    if score.lower_is_better:
        sentence = tr("{name} is {score}, and needs at most {threshold:g}.", score=shown, **values)
    else:
        sentence = tr("{name} is {score}, and needs at least {threshold:g}.", score=shown, **values)
    if gate.breaks:
        first, *others = gate.breaks[:_SHOWN_BREAKS]
        rule = tr(
            "For {name}, each word and kind of variant needs at least {threshold:g}, whatever the mean "
            "({score}).",
            score=shown,
            **values,
        )
        return paragraph([describe_break(first), describe_example(first), *map(describe_break, others), rule])
    if gate.missing_variants:
        missing = trn(
            "But {count:,} variant could not be written, and it might fail.",
            "But {count:,} variants could not be written, and they might fail.",
            gate.missing_variants,
        )
        return paragraph([sentence, missing])
    if gate.verdict != "inconclusive" or not score.unscored:
        return sentence
    possible = trn(
        "With {count:,} unscored trial it could be {least} to {most}.",
        "With {count:,} unscored trials it could be {least} to {most}.",
        score.unscored,
        least=text.score(score.least),
        most=text.score(score.most),
    )
    return paragraph([sentence, possible])
