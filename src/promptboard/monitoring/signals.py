"""Pure functions that give each health signal its status."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from promptboard.core.i18n import marked, paragraph, tr
from promptboard.monitoring.traffic import DAY, HOUR, MIN_CALLS, Traffic
from promptboard.stats.shifts import (
    Level,
    Proportion,
    baseline_level,
    baseline_proportion,
    level_of,
    proportion_of,
)
from promptboard.store.figures import INVALID
from promptboard.store.samples import CallSample

Status = Literal["green", "yellow", "red", "unknown"]
SEVERITY: dict[Status, int] = {"green": 0, "unknown": 1, "yellow": 2, "red": 3}

MIN_RATINGS = 10
# A short window beside the long one shows an outage early, and shows that it is over.
SHORT_WINDOW = 30
# In standard errors. All signals share the false alarms, and those that can be red get most of them.
Z_MIN, Z_YELLOW_ONLY, Z_RED = 3.0, 3.5, 4.0
YELLOW_SLOWDOWN, SHORT_WINDOW_SLOWDOWN, RED_SLOWDOWN = 1.5, 2.5, 3.0
# Under this many seconds, a rise comes from the machine and not from the model.
JITTER = 0.01
SPIKE_FACTOR = 2


@dataclass(frozen=True)
class Signal:
    """``value`` and ``baseline`` are shares from 0 to 1, or seconds for latency. ``text`` explains them.

    It is about the last ``window`` calls or ratings, or with 0 about the last day. A call counts as slow or
    as large above ``limit``, in seconds or tokens.
    """

    name: str
    status: Status
    value: float | None
    baseline: float | None
    text: str
    window: int = 0
    limit: float | None = None


@dataclass(frozen=True)
class RateRule:
    """A share under ``floor`` is never unusual, and one over ``ceiling`` is never usual.

    ``critical`` is the share that is red whatever the baseline. With None, the signal is yellow at worst.
    """

    name: str
    floor: float
    ceiling: float
    critical: float | None = None


_CALL_RULES: dict[RateRule, Callable[[CallSample], bool]] = {
    RateRule("errors", 0.01, 0.10, critical=0.25): lambda call: call.error is not None,
    RateRule("degraded", 0.01, 0.10, critical=0.25): lambda call: call.degraded == "fallback",
    RateRule("format", 0.01, 0.25): lambda call: call.reasks > 0 or call.error in INVALID,
    RateRule("retries", 0.02, 0.5): lambda call: call.degraded in ("retry", "model"),
}
_TOKENS = RateRule("tokens", 0.01, 1.0)
# Some apps only ask about bad answers, so no share of those is red by itself.
_FEEDBACK = RateRule("feedback", 0.02, 0.5, critical=1.0)

_TEXTS = {
    "errors": marked("{hits} of the last {total} calls ({rate}) failed."),
    "degraded": marked("{hits} of the last {total} calls ({rate}) got the fallback."),
    "format": marked("{hits} of the last {total} calls ({rate}) broke the output format."),
    "retries": marked("{hits} of the last {total} calls ({rate}) needed a retry or another model."),
    "tokens": marked("{hits} of the last {total} calls ({rate}) used over twice the mean of {mean} tokens."),
    "feedback": marked("{hits} of the last {total} ratings ({rate}) were negative."),
}
_EARLIER_TEXTS = {
    "errors": marked("The latest calls are fine, but about {rate} of the last day's failed."),
    "degraded": marked("The latest calls are fine, but about {rate} of the last day's got the fallback."),
}


def worst(signals: Sequence[Signal]) -> Signal:
    return max(signals, key=lambda signal: SEVERITY[signal.status])


def is_behind(signal: Signal, call: CallSample) -> bool:
    """Whether a call in the signal's window counts against the prompt."""
    if signal.limit is None:
        return any(hit(call) for rule, hit in _CALL_RULES.items() if rule.name == signal.name)
    if signal.name == "tokens":
        return call.tokens > signal.limit
    return _is_from_model(call) and call.latency > signal.limit


def _is_from_model(call: CallSample) -> bool:
    return call.error is None and call.degraded != "fallback"


def call_signals(traffic: Traffic, now: float) -> list[Signal]:
    """There are none with too few calls."""
    if len(traffic.latest) < MIN_CALLS:
        return []
    signals = []
    past = sum(block[0].started < now - DAY for block in traffic.blocks)
    today = sum(block[0].started < now - HOUR for block in traffic.blocks)
    for rule, hit in _CALL_RULES.items():
        shares = [Proportion(sum(map(hit, block)), len(block)) for block in traffic.blocks]
        signal = _rate_signal(rule, list(map(hit, traffic.latest)), shares)
        if signal.status == "green" and rule.critical:
            signal = _earlier_today(rule, shares[past:today], shares[:past]) or signal
        signals.append(signal)
    return [*signals, *_latency(traffic, now), *_tokens(traffic)]


def feedback_signals(latest: Sequence[bool], blocks: Sequence[Sequence[bool]]) -> list[Signal]:
    """True is a negative rating."""
    if len(latest) < MIN_RATINGS:
        return []
    return [_rate_signal(_FEEDBACK, latest, [proportion_of(block) for block in blocks])]


def mean_tokens(traffic: Traffic) -> float | None:
    """Of the baseline's calls. It is None if the provider counts none."""
    counts = ([call.tokens for call in block if call.tokens] for block in traffic.blocks)
    levels = [level_of(each) for each in counts if each]
    usual = baseline_level(levels, levels[0].mean / 2) if levels else None
    return usual.mean if usual else None


def _status(rule: RateRule, share: Proportion, usual: Proportion) -> Status:
    evidence = min(share.beyond(usual), share.above(max(usual.rate, rule.floor)))
    # Rates vary with the hour, so a rise must be large as well as significant.
    odds = share.rate * (1 - usual.rate) / max(usual.rate * (1 - share.rate), 1e-12)
    if rule.critical and (share.above(rule.critical) >= Z_MIN or (evidence >= Z_RED and odds >= 5)):
        return "red"
    rose = evidence >= (Z_MIN if rule.critical else Z_YELLOW_ONLY) and odds >= 2.5
    return "yellow" if rose or share.above(rule.ceiling) >= Z_MIN else "green"


def _rate_signal(
    rule: RateRule, marks: Sequence[bool], blocks: Sequence[Proportion], **fields: object
) -> Signal:
    usual = baseline_proportion(blocks)
    baseline = usual.rate if usual.total else None
    signals = []
    for share in (proportion_of(marks), proportion_of(marks[-SHORT_WINDOW:])):
        text = tr(_TEXTS[rule.name], hits=share.hits, total=share.total, rate=_percent(share.rate), **fields)
        text = paragraph([text, _describe_usual(usual)])
        signals.append(
            Signal(rule.name, _status(rule, share, usual), share.rate, baseline, text, share.total)
        )
    signal = worst(signals)
    if signal.status == "red" and not any(marks[-SHORT_WINDOW:]):
        recovery = tr("None of the last {count} was affected.", count=SHORT_WINDOW)
        return replace(signal, status="yellow", text=paragraph([signal.text, recovery]))
    return signal


def _describe_usual(usual: Proportion) -> str:
    return tr("The usual rate is {rate}.", rate=_percent(usual.rate)) if usual.total else ""


def _earlier_today(
    rule: RateRule, today: Sequence[Proportion], before: Sequence[Proportion]
) -> Signal | None:
    """A busy prompt's latest calls span seconds, and a daily briefing has to report last night's outage."""
    share = Proportion(sum(each.hits for each in today), sum(each.total for each in today))
    usual = baseline_proportion(before)
    if not usual.total or _status(rule, share, usual) != "red":
        return None
    text = paragraph([tr(_EARLIER_TEXTS[rule.name], rate=_percent(share.rate)), _describe_usual(usual)])
    return Signal(rule.name, "yellow", share.rate, usual.rate, text)


def _log_latency(calls: Sequence[CallSample]) -> Level | None:
    """A few very slow calls would move a plain mean, and a median jumps between two peaks."""
    logs = [
        math.log(call.latency if call.latency > 0.001 else 0.001) for call in calls if _is_from_model(call)
    ]
    return level_of(logs) if len(logs) >= MIN_CALLS // 2 else None


def _usual_latency(traffic: Traffic, now: float) -> Level | None:
    """The lower of the usual latency overall and at this hour, as double the night's can be normal by day."""
    levels = [(block[0].started, level) for block in traffic.blocks if (level := _log_latency(block))]
    this_hour = [level for started, level in levels if (started - now) % DAY < HOUR]
    choices = [[level for _, level in levels], this_hour if len(this_hour) > 1 else []]
    return min(
        filter(None, (baseline_level(each, math.log(YELLOW_SLOWDOWN)) for each in choices)), default=None
    )


def _latency(traffic: Traffic, now: float) -> list[Signal]:
    usual = _usual_latency(traffic, now)
    signals = []
    for calls, slowdown in (
        (traffic.latest, YELLOW_SLOWDOWN),
        (traffic.latest[-SHORT_WINDOW:], SHORT_WINDOW_SLOWDOWN),
    ):
        if usual and (level := _log_latency(calls)):
            value, baseline = math.exp(level.mean), math.exp(usual.mean)
            status: Status = "green"
            if value >= max(slowdown * baseline, baseline + JITTER) and level.beyond(usual) >= Z_MIN:
                status = (
                    "red" if value >= RED_SLOWDOWN * baseline and slowdown == YELLOW_SLOWDOWN else "yellow"
                )
            text = tr(
                "The last {count} answers typically took {latency}, against {usual} usually.",
                count=level.total,
                latency=_seconds(value),
                usual=_seconds(baseline),
            )
            signals.append(
                Signal("latency", status, value, baseline, text, len(calls), YELLOW_SLOWDOWN * baseline)
            )
    return [worst(signals)] if signals else []


def _tokens(traffic: Traffic) -> list[Signal]:
    if not (mean := mean_tokens(traffic)):
        return []
    limit = SPIKE_FACTOR * mean
    shares = [proportion_of([call.tokens > limit for call in block]) for block in traffic.blocks]
    marks = [call.tokens > limit for call in traffic.latest]
    return [replace(_rate_signal(_TOKENS, marks, shares, mean=f"{mean:,.0f}"), limit=limit)]


def _percent(rate: float) -> str:
    return f"{rate:.1%}" if 0 < rate < 0.095 else f"{rate:.0%}"


def _seconds(seconds: float) -> str:
    if seconds < 0.9995:
        return tr("{milliseconds:.0f} ms", milliseconds=seconds * 1000)
    return tr("{seconds:.1f} s", seconds=seconds)
