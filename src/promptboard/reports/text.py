"""Numbers, values and sentences, spelled the same way in every view. Nothing here returns markup."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from os.path import commonprefix
from typing import TYPE_CHECKING, Any

from promptboard.core.jsondata import plain

if TYPE_CHECKING:
    from promptboard.evals.results import FlakyCase, GateResult, PerturbationScore, Run, Score
    from promptboard.experiments.changes import Check

# Controls, bidirectional overrides and lone surrogates act on a display, or can't be encoded for one.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# How much of a long line is shown before its edit.
_CONTEXT = 40


def visible(text: str) -> str:
    """Text with its unprintable characters spelled out. Tabs and line breaks stay."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}… [{plural(len(text) - limit, 'more character')}]"


def spell(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    if isinstance(value, str):
        return value
    try:
        return json.dumps(value, ensure_ascii=False, default=plain)
    except (TypeError, ValueError):
        return str(value)


def compact(value: Any, limit: int = 200) -> str:
    """A value on one printable line of at most ``limit`` characters."""
    whole = spell(value)
    line = re.sub(r"\s+", " ", visible(whole[: limit * 4])).strip()
    if len(line) > limit or len(whole) > limit * 4:
        return line[: limit - 1] + "…"
    return line or '""'


def diff(lines: Sequence[str], limit: int, width: int) -> list[str]:
    """At most ``limit`` printable lines, and one that counts the rest. Each keeps its sign."""
    shown = []
    for line in lines[:limit]:
        sign, body = line[:1] or " ", line[1:]
        if len(body) > width and sign in "+-":
            # In a long paragraph, the edit may lie past the cut.
            others = (each[1:] for each in lines if each[:1] not in (sign, " "))
            same = max((len(commonprefix([body, other])) for other in others), default=0)  # noqa: RUF071
            body = f"…{body[same - _CONTEXT :]}" if same > _CONTEXT else body
        body = visible(body[:width] + "…" * (len(body) > width))
        shown.append(sign + body.replace("\n", " ").expandtabs(4))
    if len(lines) > limit:
        shown.append(f" … and {plural(len(lines) - limit, 'more line')}")
    return shown


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def score(value: float | None) -> str:
    if value is None:
        return "unscored"
    # One miss in thousands must not round to a perfect score.
    return f"{min(max(value, 0.001), 0.999) if 0 < value < 1 else value:.3f}"


def interval(result: Score | PerturbationScore) -> str:
    return "" if result.value is None else f"{score(result.low)}–{score(result.high)}"


def money(dollars: float | None) -> str:
    if dollars is None:
        return "unknown"
    if dollars < 0.0001:
        return "under $0.0001" if dollars else "$0"
    return f"${dollars:.4f}" if dollars < 1 else f"${dollars:,.2f}"


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def size(run: Run) -> str:
    return plural(len(run.cases), "case") + (f" × {run.repeat} repeats" if run.repeat > 1 else "")


def remarks(run: Run, metric: str) -> list[str]:
    result, spread = run.metrics[metric], run.stability.spread.get(metric) if run.stability else None
    drift = run.drift.value if run.drift and metric == "similarity" else None
    said = {
        f"{result.unscored:,} unscored": result.unscored,
        "lower is better": result.lower_is_better,
        "advice only": metric in run.advisory,
        f"spread {score(spread)}": spread,
        f"drift {score(drift)}": drift is not None,
    }
    return [remark for remark, holds in said.items() if holds]


def passes(flaky: FlakyCase) -> str:
    return f"passed {flaky.passed} of {flaky.repeats}"


def answers(flaky: FlakyCase) -> str:
    return ", ".join(f"{count}× {compact(answer, 40)}" for answer, count in flaky.answers.items())


def demand(gate: GateResult) -> str:
    return f"{'at most' if gate.score.lower_is_better else 'at least'} {gate.threshold:g}"


def finding(gate: GateResult) -> str:
    """Why a gate came out as it did."""
    result = gate.score
    if result.value is None:
        return f"{gate.name} has no score, and needs {demand(gate)}"
    shown = score(result.value)
    if float(shown) == gate.threshold != round(result.value, 6):
        shown = f"{result.value:.6f}"  # Or a near miss would read "is 0.900, and needs at least 0.9".
    said = f"{gate.name} is {shown}, and needs {demand(gate)}"
    if gate.verdict == "inconclusive" and result.unscored:
        span = f"{score(result.least)} to {score(result.most)}"
        said += f"; with {plural(result.unscored, 'unscored trial')} it could be {span}"
    return said


def verdict(run: Run) -> tuple[str, str]:
    """The verdict, or ``done`` for a pass that no gate tested, and a sentence that explains it."""
    if not run.gates:
        word = "done" if run.verdict == "pass" else run.verdict
        if missing := run.errors + run.count("skipped"):
            return (
                word,
                f"No gate was set, and {missing:,} of {plural(len(run.trials), 'trial')} got no answer.",
            )
        return word, "No gate was set, so these scores neither pass nor fail."
    deciding = [gate for gate in run.gates if gate.verdict == run.verdict]
    if not deciding:
        return run.verdict, "The run stopped early." if run.stopped else "The gates alone don't settle it."
    if len(run.gates) == 1:
        return run.verdict, f"{finding(deciding[0])}."
    if run.verdict == "pass":
        return run.verdict, f"All {len(run.gates)} gates passed."
    how = "failed" if run.verdict == "fail" else "could go either way"
    names = ", ".join(gate.name for gate in deciding)
    return run.verdict, f"{len(deciding)} of {len(run.gates)} gates {how}: {names}."


def staleness(check: Check) -> str:
    stale, count = sum(bool(each.problems) for each in check.prompts), len(check.prompts)
    said = f"{stale:,} of {plural(count, 'locked prompt')} changed. Run eval --lock again, or blame."
    return said if stale else "Every locked prompt is the one that passed."


def spending(run: Run) -> list[tuple[str, str, str]]:
    """Calls, tokens, latency and cost, each as a label, a figure and a remark."""
    started, trials = run.started.timestamp(), (*run.trials, *run.variants)
    stored = sum(trial.replied is not None and trial.replied < started for trial in trials)
    reused = f"{plural(stored, 'answer')} came from the store" if stored else ""
    rows = [("Calls", f"{run.calls:,} sent", reused)]
    usage = run.usage
    if usage.input_tokens or usage.output_tokens:
        remarks = [f"{usage.cached_tokens:,} cached by the provider"] if usage.cached_tokens else []
        remarks += ["stored answers included"] if stored else []
        rows.append(("Tokens", f"{usage.input_tokens:,} in, {usage.output_tokens:,} out", "; ".join(remarks)))
    if run.latency:
        median, slow = duration(run.latency["p50"]), duration(run.latency["p95"])
        rows.append(("Latency", f"{median} median", f"95% within {slow}"))
    whole = f"this run; all answers when first asked: {money(run.full_cost)}" if stored else ""
    return [*rows, ("Cost", money(run.cost), whole)]
