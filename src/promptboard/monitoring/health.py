"""Each prompt's health in production, and the policy that freezes a red one."""

from __future__ import annotations

import math
import time
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from promptboard import tracing
from promptboard.core.i18n import comma_list, marked, paragraph, tr
from promptboard.core.stored_messages import english_data
from promptboard.errors import UsageError
from promptboard.monitoring import signals as rules
from promptboard.monitoring.signals import Signal, Status
from promptboard.monitoring.themes import Theme, themes
from promptboard.monitoring.traffic import (
    DAY,
    HISTORY_DAYS,
    HOUR,
    MIN_CALLS,
    RECENT_DAYS,
    Traffic,
    in_blocks,
    sample_traffic,
)
from promptboard.store.database import Database
from promptboard.store.events import Event, events_of, has_fallback
from promptboard.store.feedback import Rating
from promptboard.store.figures import prompt_names
from promptboard.store.freezes import freeze_reasons, frozen_prompts, set_frozen
from promptboard.store.samples import calls_of, largest_calls, ratings_among
from promptboard.store.traces import recent_traces
from promptboard.tracing.switch import store_in_use

# An hour over a day, so that a nightly job is never silent.
MAX_SILENCE = DAY + HOUR
MAX_SPIKES = 10
MAX_AUDITS = 1_000
LATEST_RATINGS, RATINGS_BLOCK = 200, 50
NO_TRACES = marked(
    "There are no traces: set PROMPTBOARD_STORE=sqlite:///.promptboard/store.db where the app runs, "
    "or call pb.tracing.enable()."
)


@dataclass(frozen=True)
class PromptHealth:
    """``spikes`` are the ids of the latest calls with over twice the mean of tokens, the largest first.

    ``themes`` group the latest negative comments. ``frozen`` is the reason for a freeze, which may be empty.
    """

    status: Status
    reason: str
    signals: list[Signal] = field(default_factory=list)
    spikes: list[str] = field(default_factory=list)
    themes: list[Theme] = field(default_factory=list)
    frozen: str | None = None


@dataclass(frozen=True)
class Health:
    """``actions`` says, for each red prompt, what the freezing policy did."""

    prompts: dict[str, PromptHealth]
    actions: dict[str, str] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return english_data(asdict(self))


def health(
    name: str | None = None, *, store: str | None = None, freeze: bool = False, now: float | None = None
) -> Health:
    """Compare one prompt, or each, with its own history. ``now`` is in seconds since the epoch.

    With ``freeze``, a red prompt that has a fallback is frozen until it is released.
    """
    tracing.flush()
    now = time.time() if now is None else now
    with closing(Database(store or store_in_use())) as database:
        names = prompt_names(database)
        if name is not None and names and name not in names:
            raise UsageError(
                tr(
                    'The store has no prompt "{name}". Name one of: {names}.',
                    name=name,
                    names=comma_list(names[:20]),
                )
            )
        prompts = {each: health_of(database, each, now) for each in (names if name is None else [name])}
        red = [each for each, found in prompts.items() if found.status == "red" and found.frozen is None]
        actions = {each: _apply_policy(database, each, prompts[each]) for each in red if freeze}
        frozen = freeze_reasons(database)
    return Health({each: replace(found, frozen=frozen.get(each)) for each, found in prompts.items()}, actions)


def health_of(database: Database, name: str, now: float) -> PromptHealth:
    """It reads a sample of the traces, so its time doesn't grow with them."""
    frozen, released = freeze_reasons(database, name).get(name), last_release(database, name)
    until = now if frozen is None else judged_until(database, name, now)
    traffic = sample_traffic(partial(calls_of, database, name), until, released)
    last = traffic.latest or calls_of(database, name, 0, until, 1, newest=True)
    silence = until - last[-1].started if last else math.inf
    signals, spikes = rules.call_signals(traffic, until) if silence <= MAX_SILENCE else [], []
    if signals and (mean := rules.mean_tokens(traffic)):
        since = math.nextafter(last[0].started, 0)
        spikes = largest_calls(database, name, since, last[-1].started, rules.SPIKE_FACTOR * mean, MAX_SPIKES)
    feedback, complaints = _feedback(database, name, now, released) if last else ([], [])
    signals += [*feedback, *map(_audit_signal, _last_audit(database, name))]
    status: Status = "unknown"
    if signals and (worst := rules.worst(signals)).status in ("yellow", "red"):
        status, reason = worst.status, worst.text
    elif not last and recent_traces(database, name, 1):
        reason = tr("Its latest calls were all frozen, cancelled or rejected, so they don't show its health.")
    elif not last:
        reason = tr(NO_TRACES)
    elif not (reason := _why_unknown(traffic, silence, released > until - RECENT_DAYS * DAY)):
        status = "green"
        reason = tr("Nothing is unusual in the last {count} calls.", count=len(traffic.latest))
    return PromptHealth(status, reason, signals, spikes, themes(complaints), frozen)


def judged_until(database: Database, name: str, now: float) -> float:
    """A frozen prompt makes no calls of its own, so it is shown as it was."""
    freezes = events_of(database, name, "freeze", limit=1) if name in frozen_prompts(database) else []
    return min([now, *(each.created for each in freezes)])


def latest_ratings(database: Database, name: str, now: float, released: float) -> list[Rating]:
    """Of the calls since it was ``released``, oldest first."""
    return ratings_among(database, name, now - RECENT_DAYS * DAY, now, LATEST_RATINGS, True, released)


def _why_unknown(traffic: Traffic, silence: float, just_released: bool) -> str:
    """Why the calls can't show that all is well, if they can't."""
    count = len(traffic.latest)
    total = count + sum(map(len, traffic.blocks))
    if silence >= 2 * DAY:
        return tr("It has gone silent: the last call was {days:.0f} days ago.", days=silence / DAY)
    if silence > MAX_SILENCE:
        return tr("It has gone silent: the last call was {hours:.0f} hours ago.", hours=silence / HOUR)
    if total < 2 * MIN_CALLS:
        return tr(
            "Too few calls to judge: {count}, and it takes {needed}.", count=total, needed=2 * MIN_CALLS
        )
    if count >= MIN_CALLS:
        return ""
    if just_released:
        template = marked("Too few calls to judge since its release: {count}, and it takes {needed}.")
    else:
        template = marked("Too few calls to judge in the last week: {count}, and it takes {needed}.")
    return tr(template, count=count, needed=MIN_CALLS)


def last_release(database: Database, name: str) -> float:
    return max((each.created for each in events_of(database, name, "release", limit=1)), default=0.0)


def _feedback(database: Database, name: str, now: float, released: float) -> tuple[list[Signal], list[str]]:
    """The signal, and the latest negative comments."""
    if not (latest := latest_ratings(database, name, now, released)):
        return [], []
    complaints = [each.comment for each in latest if each.score < 0.5 and each.comment.strip()]
    end = math.nextafter(latest[0].created, 0)
    first = ratings_among(database, name, now - HISTORY_DAYS * DAY, end, 2 * LATEST_RATINGS)
    marks = [each.score < 0.5 for each in first + latest]
    count = min(len(latest), max(len(marks) // 2, rules.MIN_RATINGS))
    return rules.feedback_signals(marks[-count:], in_blocks(marks[:-count], RATINGS_BLOCK)), complaints


def _last_audit(database: Database, name: str) -> list[Event]:
    """An audit that an outage left without a verdict doesn't clear the one before it."""
    for limit in (1, MAX_AUDITS):
        audits = events_of(database, name, "audit", limit=limit)
        for each in audits:
            if each.body["failed_gates"] or each.body["verdict"] != "inconclusive":
                return [each]
    return audits[:1]


def _audit_signal(audit: Event) -> Signal:
    date = time.strftime("%Y-%m-%d", time.localtime(audit.created))
    status: Status
    if failed := audit.body["failed_gates"]:
        status = "red"
        text = tr("The audit of {date} failed a gate: {gates}.", date=date, gates=comma_list(failed))
    elif audit.body["verdict"] == "drift":
        status = "yellow"
        text = paragraph([tr("The audit of {date} found drift.", date=date), audit.body.get("reason", "")])
    elif audit.body["verdict"] == "steady":
        status, text = "green", tr("The audit of {date} found no drift.", date=date)
    else:
        status, text = "unknown", tr("The audit of {date} was inconclusive.", date=date)
    return Signal("audit", status, value=None, baseline=None, text=text)


def _apply_policy(database: Database, name: str, found: PromptHealth) -> str:
    """Freeze a red prompt if that can help, and say what was done."""
    causes = [each for each in found.signals if each.status == "red" and each.name != "latency"]
    if not causes:
        return tr("Not frozen: a slow answer is better than the fallback.")
    if any(audit.created < last_release(database, name) for audit in _last_audit(database, name)):
        causes = [each for each in causes if each.name != "audit"]
    if not causes:
        return tr("Not frozen: it was released after that audit.")
    if not has_fallback(database, name):
        return tr("Not frozen: it has no fallback, so every call would fail. Give it one with fallback=.")
    set_frozen(database, name, causes[0].text)
    return tr("Frozen just now.")
