"""The colour of each signal: values in, values out."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from promptboard.monitoring.traffic import DAY, FEWEST, HOUR, Traffic
from promptboard.stats.shifts import Level, Share, level_of, share_of, usual_level, usual_share
from promptboard.store.figures import INVALID
from promptboard.store.samples import Call

Status = Literal["green", "yellow", "red", "unknown"]
SEVERITY: dict[Status, int] = {"green": 0, "unknown": 1, "yellow": 2, "red": 3}

FEWEST_RATINGS = 10
# A short window beside the long one shows an outage early, and shows that it is over.
NEWEST = 30
# In standard errors. All signals share the false alarms, and those that can be red get most of them.
SURE, SURER, VERY_SURE = 3.0, 3.5, 4.0
SLOWER, NEWEST_SLOWER, MUCH_SLOWER = 1.5, 2.5, 3.0
# Under this many seconds, a rise is the machine's and not the model's.
JITTER = 0.01
SPIKE = 2


@dataclass(frozen=True)
class Signal:
    """``value`` and ``baseline`` are shares from 0 to 1, or seconds for latency. ``text`` is one sentence."""

    name: str
    status: Status
    value: float | None
    baseline: float | None
    text: str


@dataclass(frozen=True)
class Rule:
    """A share under ``floor`` is never unusual, and one over ``ceiling`` is never usual.

    ``dire`` is the share that is red whatever the baseline. With None, the signal is yellow at worst.
    """

    name: str
    did: str
    floor: float
    ceiling: float
    dire: float | None = None
    noun: str = "calls"


RULES: dict[Rule, Callable[[Call], bool]] = {
    Rule("errors", "failed", 0.01, 0.10, 0.25): lambda call: call.error is not None,
    Rule("degraded", "got the fallback", 0.01, 0.10, 0.25): lambda call: call.degraded == "fallback",
    Rule("format", "broke the output format", 0.01, 0.25): lambda call: (
        call.reasks > 0 or call.error in INVALID
    ),
    Rule("retries", "needed a retry or another model", 0.02, 0.5): lambda call: (
        call.degraded in ("retry", "model")
    ),
}
# Some apps only ask about bad answers, so no share of those is red by itself.
FEEDBACK = Rule("feedback", "were negative", 0.02, 0.5, 1.0, "ratings")


def worst(signals: Sequence[Signal]) -> Signal:
    return max(signals, key=lambda signal: SEVERITY[signal.status])


def call_signals(traffic: Traffic, now: float) -> list[Signal]:
    """There are none with too few calls."""
    if len(traffic.latest) < FEWEST:
        return []
    signals = []
    past = sum(block[0].started < now - DAY for block in traffic.blocks)
    today = sum(block[0].started < now - HOUR for block in traffic.blocks)
    for rule, hit in RULES.items():
        shares = [Share(sum(map(hit, block)), len(block)) for block in traffic.blocks]
        signal = _rated(rule, list(map(hit, traffic.latest)), shares)
        if signal.status == "green" and rule.dire:
            signal = _earlier_today(rule, shares[past:today], shares[:past]) or signal
        signals.append(signal)
    return [*signals, *_latency(traffic, now), *_tokens(traffic)]


def feedback_signals(latest: Sequence[bool], blocks: Sequence[Sequence[bool]]) -> list[Signal]:
    """True is a negative rating."""
    if len(latest) < FEWEST_RATINGS:
        return []
    return [_rated(FEEDBACK, latest, [share_of(block) for block in blocks])]


def mean_tokens(traffic: Traffic) -> float | None:
    """Of the baseline's calls. It is None if the provider counts none."""
    counts = ([call.tokens for call in block if call.tokens] for block in traffic.blocks)
    levels = [level_of(each) for each in counts if each]
    usual = usual_level(levels, levels[0].mean / 2) if levels else None
    return usual.mean if usual else None


def _colour(rule: Rule, share: Share, usual: Share) -> Status:
    evidence = min(share.beyond(usual), share.above(max(usual.rate, rule.floor)))
    # Rates swing with the hour, so a rise must be large as well as sure.
    odds = share.rate * (1 - usual.rate) / max(usual.rate * (1 - share.rate), 1e-12)
    if rule.dire and (share.above(rule.dire) >= SURE or (evidence >= VERY_SURE and odds >= 5)):
        return "red"
    rose = evidence >= (SURE if rule.dire else SURER) and odds >= 2.5
    return "yellow" if rose or share.above(rule.ceiling) >= SURE else "green"


def _rated(rule: Rule, marks: Sequence[bool], blocks: Sequence[Share]) -> Signal:
    usual = usual_share(blocks)
    against = f", against {_percent(usual.rate)} usually" if usual.total else ""
    signals = []
    for share in (share_of(marks), share_of(marks[-NEWEST:])):
        subject = f"{share.hits} of the last {share.total} {rule.noun} ({_percent(share.rate)})"
        said = f"{subject} {rule.did}{against}."
        baseline = usual.rate if usual.total else None
        signals.append(Signal(rule.name, _colour(rule, share, usual), share.rate, baseline, said))
    signal = worst(signals)
    if signal.status == "red" and not any(marks[-NEWEST:]):
        return replace(signal, status="yellow", text=f"{signal.text[:-1]}, but none of the last {NEWEST}.")
    return signal


def _earlier_today(rule: Rule, today: Sequence[Share], before: Sequence[Share]) -> Signal | None:
    """A busy prompt's latest calls span seconds, and a daily briefing has to tell of last night's outage."""
    share = Share(sum(each.hits for each in today), sum(each.total for each in today))
    usual = usual_share(before)
    if not usual.total or _colour(rule, share, usual) != "red":
        return None
    said = (
        f"The latest calls are fine, but about {_percent(share.rate)} of the last day's {rule.did}, "
        f"against {_percent(usual.rate)} usually."
    )
    return Signal(rule.name, "yellow", share.rate, usual.rate, said)


def _log_latency(calls: Sequence[Call]) -> Level | None:
    """A few very slow calls would move a plain mean, and a median jumps between two humps."""
    logs = [
        math.log(call.latency if call.latency > 0.001 else 0.001)
        for call in calls
        if call.error is None and call.degraded != "fallback"
    ]
    return level_of(logs) if len(logs) >= FEWEST // 2 else None


def _usual_latency(traffic: Traffic, now: float) -> Level | None:
    """The lower of all hours' and this hour's: doubled latency at night can be about the day's usual."""
    levels = [(block[0].started, level) for block in traffic.blocks if (level := _log_latency(block))]
    this_hour = [level for started, level in levels if (started - now) % DAY < HOUR]
    choices = [[level for _, level in levels], this_hour if len(this_hour) > 1 else []]
    return min(filter(None, (usual_level(each, math.log(SLOWER)) for each in choices)), default=None)


def _latency(traffic: Traffic, now: float) -> list[Signal]:
    usual = _usual_latency(traffic, now)
    signals = []
    for calls, slower in ((traffic.latest, SLOWER), (traffic.latest[-NEWEST:], NEWEST_SLOWER)):
        if usual and (level := _log_latency(calls)):
            value, baseline = math.exp(level.mean), math.exp(usual.mean)
            status: Status = "green"
            if value >= max(slower * baseline, baseline + JITTER) and level.beyond(usual) >= SURE:
                status = "red" if value >= MUCH_SLOWER * baseline and slower == SLOWER else "yellow"
            said = (
                f"The last {level.total} answers typically took {_seconds(value)}, "
                f"against {_seconds(baseline)} usually."
            )
            signals.append(Signal("latency", status, value, baseline, said))
    return [worst(signals)] if signals else []


def _tokens(traffic: Traffic) -> list[Signal]:
    if not (mean := mean_tokens(traffic)):
        return []
    limit = SPIKE * mean
    rule = Rule("tokens", f"used over twice the mean of {mean:,.0f} tokens", 0.01, 1.0)
    shares = [share_of([call.tokens > limit for call in block]) for block in traffic.blocks]
    return [_rated(rule, [call.tokens > limit for call in traffic.latest], shares)]


def _percent(rate: float) -> str:
    return f"{rate:.1%}" if 0 < rate < 0.095 else f"{rate:.0%}"


def _seconds(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 0.9995 else f"{seconds:.1f} s"
