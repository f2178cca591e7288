"""A period's report in plain words, as a page and as text."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from promptboard.monitoring.period import Figures, PromptReport, Report
from promptboard.reports import text

STATUSES = {
    "green": "Healthy",
    "yellow": "Worth a look",
    "red": "Needs attention",
    "unknown": "Too little data",
}
NO_TRACES = (
    "No calls were recorded in this period. To record them, set PROMPTBOARD_STORE in the application, "
    "or call pb.tracing.enable()."
)
_MAX_CHANGES, _MAX_THEMES = 8, 5


class Line(NamedTuple):
    """``tone`` is "good", "bad" or "", for a change that is neither or may be chance."""

    label: str
    now: str
    before: str
    change: str = ""
    tone: str = ""


def title(report: Report) -> str:
    form = "%d %b %Y" if (report.until - report.since).days > 1 else "%d %b %Y %H:%M"
    return f"Prompts from {report.since:{form}} to {report.until:{form}}"


def summary(report: Report) -> list[str]:
    now, before = report.now, report.before
    if not now.calls:
        return [NO_TRACES]
    used = sum(each.now.calls > 0 for each in report.prompts.values())
    said = [f"{text.plural(used, 'prompt')} handled {text.plural(now.calls, 'request')}"]
    if report.comparable and before.calls:
        change = _relative(now.calls, before.calls)
        said[0] += ", about as many as in" if change == "about the same" else f", {change} from"
        said[0] += " the period before"
    said[0] += f". {now.errors:,} got no answer." if now.errors else ". Every one got an answer."
    said[0] += f" {now.degraded:,} needed a retry or a backup." * bool(now.degraded)
    if names := [name for name, each in report.prompts.items() if each.frozen is not None]:
        said.append(f"Frozen now: {', '.join(names)}.")
    for status, verdict in (("red", "Needs attention now"), ("yellow", "Worth a look")):
        if names := [name for name, each in report.prompts.items() if each.status == status]:
            said.append(f"{verdict}: {', '.join(names)}.")
    if not report.comparable:
        said.append("The records don't cover all of the period before, so its totals aren't compared.")
    return said


def lines(now: Figures, before: Figures, comparable: bool) -> Iterator[Line]:
    """Rates can be compared with part of a period, and totals can't."""
    if not now.calls and not before.calls:
        return
    change = _relative(now.calls, before.calls) if comparable else ""
    yield Line("Requests", f"{now.calls:,}", f"{before.calls:,}" if before.calls else "–", change)
    known = comparable and not now.unpriced and not before.unpriced
    yield Line("Cost", _cost(now), _cost(before), _relative(now.cost, before.cost) if known else "")
    waits = ["–" if each.latency is None else text.duration(each.latency) for each in (now, before)]
    yield Line("Typical wait", waits[0], waits[1], _relative(now.latency, before.latency))
    yield _rate("Got no answer", (now.errors, now.calls), (before.errors, before.calls))
    yield _rate("Needed a retry or a backup", (now.degraded, now.calls), (before.degraded, before.calls))
    if now.ratings or before.ratings:
        yield _rate("Negative ratings", (now.negative, now.ratings), (before.negative, before.ratings))


def scores(prompt: PromptReport) -> Iterator[Line]:
    for name in prompt.scores | prompt.scores_before:
        now, before = prompt.scores.get(name), prompt.scores_before.get(name)
        shown = [f"{each['value']:.1%}" if each else "not tested" for each in (now, before)]
        change = tone = ""
        if now and before:
            rise = now["value"] - before["value"]
            noise = math.hypot(now["high"] - now["low"], before["high"] - before["low"]) / 2
            change, tone = _judged(rise, noise, now["lower_is_better"])
        yield Line(f"Test score: {name}", shown[0], shown[1], change, tone)


def context_of(report: Report) -> dict[str, Any]:
    """What ``period.html`` needs."""
    prompts = [
        {
            "name": name,
            **_standing(each),
            "lines": [*lines(each.now, each.before, report.comparable), *scores(each)],
            "themes": each.themes[:_MAX_THEMES],
            "changes": each.changes[-_MAX_CHANGES:],
            "earlier": max(len(each.changes) - _MAX_CHANGES, 0),
        }
        for name, each in report.prompts.items()
    ]
    several = sum(bool(each.now.calls or each.before.calls) for each in report.prompts.values()) > 1
    overall = list(lines(report.now, report.before, report.comparable)) if several else []
    return {"title": title(report), "summary": summary(report), "overall": overall, "prompts": prompts}


def as_text(report: Report) -> str:
    def listed(each: Line) -> str:
        earlier = "" if each.before == "–" else f" (before: {each.before}{each.change and '; '}{each.change})"
        return f"  {each.label}: {each.now}{earlier}"

    page = context_of(report)
    said = [page["title"], "", *page["summary"], *map(listed, page["overall"])]
    for prompt in page["prompts"]:
        said += [
            "",
            f"{prompt['name']}: {prompt['verdict']}. {prompt['reason']}",
            *map(listed, prompt["lines"]),
        ]
        for theme in prompt["themes"]:
            example = text.compact(theme.examples[0], 100)
            said.append(f"  Complaints about {theme.label}: {theme.count}, such as “{example}”")
        said += [f"  {each.when:%d %b}: {each.text}" for each in prompt["changes"]]
    return text.visible("\n".join(said))


def _standing(prompt: PromptReport) -> dict[str, str]:
    # A frozen prompt's health is that of the day when it was frozen.
    if prompt.frozen is not None:
        reason = f"No model answers until someone releases it: {prompt.frozen}"
        return {"status": "red", "verdict": "Frozen", "reason": reason}
    reason = prompt.reason if prompt.now.calls or prompt.status != "unknown" else "It had no requests."
    return {"status": prompt.status, "verdict": STATUSES[prompt.status], "reason": reason}


def _cost(figures: Figures) -> str:
    if not figures.calls:
        return "–"
    return ("at least " if figures.cost and figures.unpriced else "") + text.money(figures.cost)


def _relative(now: float | None, before: float | None) -> str:
    if now is None or not before:
        return ""
    change = now / before - 1
    return "about the same" if abs(change) < 0.02 else f"{'up' if change > 0 else 'down'} {abs(change):.0%}"


def _rate(label: str, now: tuple[int, int], before: tuple[int, int]) -> Line:
    shown = [
        f"{count / total:.1%} ({count:,} of {total:,})" if total else "–" for count, total in (now, before)
    ]
    if not now[1] or not before[1]:
        return Line(label, shown[0], shown[1])
    pooled = (now[0] + before[0]) / (now[1] + before[1])
    noise = 1.96 * math.sqrt(pooled * (1 - pooled) * (1 / now[1] + 1 / before[1]))
    return Line(label, shown[0], shown[1], *_judged(now[0] / now[1] - before[0] / before[1], noise, True))


def _judged(rise: float, noise: float, lower_is_better: bool) -> tuple[str, str]:
    if abs(rise) <= noise:
        return "no clear change", ""
    return ("better", "good") if (rise < 0) == lower_is_better else ("worse", "bad")
