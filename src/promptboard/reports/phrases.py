"""What every view says about compare, blame, prune and check. Nothing here returns markup."""

from __future__ import annotations

from promptboard.evals.results import Run, Trial
from promptboard.experiments.changes import Change, Check
from promptboard.experiments.results import (
    Blame,
    Comparison,
    Culprit,
    Effect,
    ExperimentResult,
    Flip,
    Pruning,
)
from promptboard.reports import text

Result = Run | Comparison | Blame | Pruning | Check

COMMANDS = {Run: "eval", Comparison: "compare", Blame: "blame", Pruning: "prune", Check: "check"}
# A section's status in a reader's words, and its tone.
STATUSES = {
    "helps": ("helps", "pass"),
    "hurts": ("hurts", "fail"),
    "unnecessary": ("shown unnecessary", "warning"),
    "untested": ("not tested by these cases", "done"),
}
# A verdict's tone, and its word where the verdict alone would say too little.
_VERDICTS = {
    "pass": ("pass", "pass"),
    "fail": ("fail", "fail"),
    "inconclusive": ("inconclusive", "inconclusive"),
    "better": ("pass", "better"),
    "same": ("pass", "same"),
    "worse": ("fail", "worse"),
    "sections": ("fail", "cause found"),
    "model": ("fail", "the model"),
    "other": ("fail", "not a section"),
    "none": ("pass", "no drop"),
}


def verdict(result: Result) -> tuple[str, str, str]:
    """The tone (pass, fail, inconclusive or done), the word and the reason."""
    if isinstance(result, Run):
        word, reason = text.verdict(result)
        return word, word, reason
    if isinstance(result, Check):
        return *_VERDICTS[result.verdict], text.staleness(result)
    if isinstance(result, Pruning):
        if not result.measured or (result.stopped and not result.remove):
            return "inconclusive", "inconclusive", result.reason
        return "done", "proposal" if result.remove else "keep all", result.reason
    return *_VERDICTS[result.verdict], result.reason


def signed(value: float) -> str:
    # An interval that just clears zero must not read as if it touched it.
    return f"{value:+.{3 if abs(value) < 0.005 else 2}f}" if abs(value) > 1e-9 else "0.00"


def value(effect: Effect) -> str:
    return signed(effect.value) if effect.cases else "-"


def interval(effect: Effect) -> str:
    return f"{signed(effect.low)} to {signed(effect.high)}" if effect.cases else ""


def evidence(effect: Effect) -> str:
    if not effect.cases:
        return "not measured"
    return f"95% interval {interval(effect)}, {text.plural(effect.cases, 'case')}"


def tone(effect: Effect) -> str:
    """Only an interval that is clear of zero earns a colour."""
    return "pass" if effect.low > 0 else "fail" if effect.high < 0 else "done"


def effects(result: Comparison | Blame | Pruning) -> list[tuple[str, Effect]]:
    """The headline effects, each with its label."""
    if isinstance(result, Comparison):
        return [("B against A", result.difference)]
    if isinstance(result, Pruning):
        return [("Without them", result.effect)] if result.effect else []
    drift = [("The locked prompt, today", result.drift)] if result.drift else []
    return [(f"Since it passed on {result.locked}", result.drop), *drift]


def sides(result: Comparison) -> list[list[str]]:
    """Rows of a label, A's figure, B's figure and the change."""
    a, b = result.a, result.b
    rows = [["Model", a.model, b.model, ""]] if a.model or b.model else []
    rows.append([result.metric, text.score(a.score), text.score(b.score), ""])
    for label, old, new in (
        ("in", a.input_tokens, b.input_tokens),
        ("out", a.output_tokens, b.output_tokens),
    ):
        if old or new:
            rows.append([f"Tokens {label}, a case", f"{old:,.0f}", f"{new:,.0f}", _growth(old, new)])
    costs = [text.money(side.cost and side.cost * 1000) for side in (a, b)]
    return [*rows, ["Cost, 1,000 cases", *costs, _growth(a.cost, b.cost)]]


def _growth(old: float | None, new: float | None) -> str:
    if not old or new is None or abs(new / old - 1) < 0.005:
        return ""
    return f"{new / old - 1:+.0%}"


def change(each: Change) -> str:
    return f"{each.kind} {each.how}"


def changes(result: Blame) -> list[tuple[Change, str]]:
    """Every change, the guilty first, with what it is accused of, if anything."""
    accused = {
        (each.kind, each.name): "guilty together" if len(culprit.changes) > 1 else "guilty"
        for culprit in result.culprits
        for each in culprit.changes
    }
    accused |= {("code", name): "suspect: the lock can't restore it" for name in result.other}
    pairs = [(each, accused.get((each.kind, each.name), "")) for each in result.changes]
    return sorted(pairs, key=lambda pair: not pair[1])


def culprit(each: Culprit) -> str:
    names = " and ".join(text.compact(change.name, 40) for change in each.changes)
    return f"{names}, only together" if len(each.changes) > 1 else names


def inputs(flip: Flip, limit: int) -> str:
    values = flip.after.case.inputs
    named = (f"{name}: " * (len(values) > 1) + text.compact(each, limit) for name, each in values.items())
    return text.compact("; ".join(named), limit)


def answer(trial: Trial, metric: str, limit: int) -> str:
    """The reply, with its score unless an expected answer makes that plain."""
    if trial.status == "invalid":
        return f"{text.compact(trial.reply, limit)} (invalid reply)"
    score = trial.scores.get(metric)
    plain = metric == "accuracy" and score in (0, 1) and trial.case.answers
    return text.compact(trial.output, limit) + ("" if plain else f" ({metric} {text.score(score)})")


def expected(flip: Flip, limit: int) -> str:
    case = flip.after.case
    return text.compact(case.expected, limit) if case.answers else ""


def saving(result: Pruning) -> str:
    share = f" ({result.tokens_saved / result.tokens:.0%})" if result.tokens else ""
    about = "" if result.exact_tokens else "about "
    return f"{about}{result.tokens_saved:,} of {text.plural(result.tokens, 'token')} a call{share}"


def scope(result: Comparison | Blame | Pruning) -> str:
    """What follows the prompt's name in a title."""
    model = "" if isinstance(result, Comparison) else result.model
    on = f" on {text.compact(model)}" if model else ""
    return f"{result.metric}{on}, {text.plural(result.cases, 'case')}"


def spending(result: ExperimentResult) -> list[tuple[str, str, str]]:
    """Labels, figures and remarks, as for a run."""
    rows = []
    if isinstance(result, Blame) and result.left_out:
        rows.append(("Left out", text.plural(result.left_out, "case"), "added or edited since the lock"))
    if result.errors:
        rows.append(("Unscored", text.plural(result.errors, "trial"), "not counted as wrong"))
    spent = f"{text.duration(result.duration)}, cost {text.money(result.cost)}"
    return [*rows, ("Calls", f"{result.calls:,} sent", spent)]


def cautions(result: Run | ExperimentResult) -> list[tuple[str, str]]:
    stopped = [("Stopped", result.stopped)] if result.stopped else []
    return [*(("Warning", each) for each in result.warnings), *stopped]
