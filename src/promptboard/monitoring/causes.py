"""The traces behind a health signal, grouped by cause."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from promptboard.core.i18n import marked, tr
from promptboard.monitoring.health import judged_until, last_release, latest_ratings
from promptboard.monitoring.signals import Signal, is_behind
from promptboard.monitoring.themes import grouped
from promptboard.monitoring.traffic import DAY, LATEST_CALLS
from promptboard.store.browsing import traces_with
from promptboard.store.database import Database
from promptboard.store.samples import CallSample, rows_of
from promptboard.tracing.rows import from_row
from promptboard.tracing.span import Span, SpanStep
from promptboard.tracing.timeline import REJECTED, TIMEOUT

# What differs between two messages of one cause: numbers, ids and quoted values.
_PARTICULARS = re.compile(r"""[A-Za-z_-]*\d[\w.,-]*|"[^"]*"|(?<!\w)'[^']*'|“[^”]*”""", re.ASCII)
_LEVELS = {
    "retry": marked("retry"),
    "model": marked("model"),
    "fallback": marked("fallback"),
    "frozen": marked("frozen"),
}
_SLOW_STEPS = {
    "tool": marked("Most of the time went to the tool {name}"),
    "retrieval": marked("Most of the time went to the section {name}"),
    "fallback": marked("Most of the time went to the fallback"),
    "reask": marked("Most of the time went to asking {name} again"),
    "request": marked("Most of the time went to {name}"),
}


@dataclass(frozen=True)
class TraceGroup:
    """``message`` is that of the newest trace, and is empty unless text is recorded."""

    cause: str
    message: str
    spans: list[Span]


def describe_level(degraded: str) -> str:
    """For a trace's ``degraded``."""
    return tr(_LEVELS[degraded]) if degraded in _LEVELS else degraded


def causes_of(database: Database, prompt: str, signal: Signal, now: float) -> list[TraceGroup]:
    """The largest group first. The groups hold the calls that the signal counted."""
    if signal.name == "audit":
        return []
    if signal.name == "feedback":
        return _complaints(database, prompt, signal, now)
    until = judged_until(database, prompt, now)
    if signal.window:
        rows = rows_of(database, prompt, 0, until, signal.window)
    else:
        rows = rows_of(database, prompt, until - DAY, until, LATEST_CALLS, in_trouble=True)
    groups: dict[tuple[str, str], TraceGroup] = {}
    for span in (each for each in map(from_row, rows) if is_behind(signal, _sample(each))):
        cause, message = _cause(signal.name, span)
        key = cause, _PARTICULARS.sub("", message)[:200]
        groups.setdefault(key, TraceGroup(cause, message, [])).spans.append(span)
    return sorted(groups.values(), key=lambda group: -len(group.spans))


def _sample(span: Span) -> CallSample:
    tokens = span.usage.input_tokens + span.usage.output_tokens
    return CallSample(span.started, span.latency, tokens, span.reasks, span.degraded, span.error)


def _cause(signal: str, span: Span) -> tuple[str, str]:
    if signal == "latency":
        return _slowest_part(span), ""
    if signal == "tokens":
        return _largest_part(span), ""
    failed = [each for each in span.steps if each.error and each.kind != "tool"]
    if signal in ("retries", "format"):
        failed = [each for each in failed if (each.error == REJECTED) == (signal == "format")][:1]
    else:
        # A failure that a later request made good didn't end the call.
        last = [
            each for each in span.steps if each.kind != "tool" and (each.error or each.kind != "fallback")
        ][-1:]
        failed = [each for each in last if each.error]
    if not failed:
        return span.error or describe_level(span.degraded or "") or tr(
            "A reply broke the output format"
        ), span.error_message
    return _failure(failed[-1]), failed[-1].message


def _failure(step: SpanStep) -> str:
    if step.error == REJECTED:
        return tr("A reply of {model} was rejected", model=step.name)
    if step.error == TIMEOUT:
        return tr("{model} timed out", model=step.name)
    return tr("{model} failed ({cause})", model=step.name, cause=step.error)


def _slowest_part(span: Span) -> str:
    kind, name = _largest(((e.kind, e.name), e.latency) for e in span.steps) or ("request", span.model)
    return tr(_SLOW_STEPS[kind], name=name)


def _largest_part(span: Span) -> str:
    if span.usage.output_tokens > span.usage.input_tokens:
        return tr("Most of the tokens were in the reply")
    if sum(bool(each.tokens) for each in span.steps) > 2:
        return tr("The call took more than two requests")
    sizes = [(("tool", each.name), len(each.result)) for each in span.steps if each.kind == "tool"]
    if request := span.request:
        sizes += [(("section", name), len(text)) for name, text in request.sections.items()]
        sizes += [(("history", ""), len(each["content"])) for each in request.history]
        sizes.append((("input", ""), len(request.turn)))
    match _largest(sizes):
        case ("tool", name):
            return tr("The result of the tool {name} was long", name=name)
        case ("section", name):
            return tr("The section {name} was long", name=name)
        case ("history", _):
            return tr("The history was long")
        case ("input", _):
            return tr("The input was long")
    return tr("Most of the tokens were in the request")


def _largest(amounts: Iterable[tuple[tuple[str, str], float]]) -> tuple[str, str] | None:
    totals: dict[tuple[str, str], float] = {}
    for key, amount in amounts:
        totals[key] = totals.get(key, 0) + amount
    return max((key for key in totals if totals[key]), key=totals.__getitem__, default=None)


def _complaints(database: Database, prompt: str, signal: Signal, now: float) -> list[TraceGroup]:
    latest = latest_ratings(database, prompt, now, last_release(database, prompt))
    ratings = [each for each in latest[-signal.window :] if each.score < 0.5]
    spans = {row["id"]: from_row(row) for row in traces_with(database, [each.trace for each in ratings])}
    ratings = [each for each in reversed(ratings) if each.trace in spans]
    groups, rest = [], dict(enumerate(ratings))
    for theme, members in grouped([each.comment for each in ratings]):
        own = [spans[rest.pop(index).trace] for index in sorted(members)]
        groups.append(TraceGroup(theme.label, theme.examples[0], own))
    if rest:
        groups.append(TraceGroup(tr("No theme in common"), "", [spans[each.trace] for each in rest.values()]))
    return groups
