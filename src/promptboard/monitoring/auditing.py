"""Do the locked prompts still score as they did? Made to run unattended."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from promptboard.advice.lint import lint
from promptboard.core.messages import total_cost
from promptboard.errors import ConfigError, LockError, PromptboardError, StoreError
from promptboard.evals.results import Run
from promptboard.evals.runner import Runner, RunOptions
from promptboard.evals.suite import Estimate
from promptboard.experiments.lock import Lockable, Locked, locked
from promptboard.lockfile.format import LockEntry, find_lock, read_lock
from promptboard.models.model import ModelChoice, chain_of
from promptboard.monitoring.audit_results import Audit, Audits, Verdict
from promptboard.monitoring.drift import ScoreChange, Scores, Watch, moves_of
from promptboard.monitoring.examples import examined
from promptboard.monitoring.passes import Asker, narrowed, scores_in, trouble_in
from promptboard.monitoring.sweep import swept
from promptboard.monitoring.watches import Changes, changes_of, watches_of
from promptboard.store.events import save_event

_WORST_FIRST: tuple[Verdict, ...] = ("drift", "inconclusive", "steady")

# Gives the fields that an audit gains on drift.
FollowUp = Callable[[ModelChoice | None, bool], dict[str, Any]]


def audit(
    target: Lockable | None = None,
    *,
    judge: ModelChoice | None = None,
    self_judge: bool = False,
    **options: Unpack[RunOptions],
) -> Audits:
    """Ask the locked cases afresh, for one locked prompt or all, and hold the scores against the lock.

    On drift, ``judge`` is asked whether the examples still hold. The lock is never written.
    """
    entries, asker = _entries(target), Asker(options)
    chain_of(judge), chain_of(options.get("model"))  # A wrong name is no finding about a prompt.
    with Runner(options) as runner:
        # Every verdict comes first, so that one prompt's follow-up can't use up another's calls.
        compared = [_guarded(entry, load, asker) for entry, load in entries]
        audits = [result for result, _ in compared]
        # A failure is kept last, so that a steady entry for the same prompt doesn't hide it from health.
        for index, (result, follow_up) in sorted(
            enumerate(compared), key=lambda each: audits[each[0]].failed
        ):
            if follow_up:
                calls, cost = asker.calls, asker.cost
                result = _charged(replace(result, **follow_up(judge, self_judge)), asker, calls, cost)
            save_event(runner.database, result.name, "audit", result.to_json())
            audits[index] = result
    verdict = min((each.verdict for each in audits), key=_WORST_FIRST.index)
    return Audits(verdict, audits, asker.calls, asker.cost)


def estimates(target: Lockable | None, options: RunOptions) -> list[Estimate]:
    """What each prompt's first pass would send."""
    return [
        narrowed(found.suite, found.entry.cases).estimate(
            **options | {"fresh": True, "model": found.model(options.get("model"))}
        )
        for found in (load() for _, load in _entries(target))
    ]


def _entries(target: Lockable | None) -> list[tuple[LockEntry, Callable[[], Locked]]]:
    """Loading waits, since it can fail for one entry and not for the next."""
    path = find_lock()
    entries = read_lock(path)
    if target is not None:
        named = [each for each in entries.values() if target in (each.name, each.suite.target)]
        if not named:
            found = locked(target)
            return [(found.entry, lambda: found)]
        entries = {each.suite.target: each for each in named}

    def load(entry: LockEntry) -> Locked:
        return Locked(entry, entry.suite.suite(path.parent))

    return [(entry, partial(load, entry)) for entry in entries.values()]


def _guarded(entry: LockEntry, load: Callable[[], Locked], asker: Asker) -> tuple[Audit, FollowUp | None]:
    calls, cost, follow_up = asker.calls, asker.cost, None
    result = Audit(
        name=entry.name,
        target=entry.suite.target,
        verdict="inconclusive",
        reason="",
        passed=entry.passed,
        fingerprint=entry.fingerprint,
    )
    try:
        result, follow_up = _compared(load(), result, asker)
    except StoreError:
        raise
    except PromptboardError as error:
        result = replace(result, reason=f"It couldn't be audited: {error}")
    return _charged(result, asker, calls, cost), follow_up


def _charged(result: Audit, asker: Asker, calls: int, cost: float | None) -> Audit:
    """With what was spent since the asker stood at ``calls`` and ``cost``."""
    spent = None if asker.cost is None or cost is None else asker.cost - cost
    return replace(result, calls=result.calls + asker.calls - calls, cost=total_cost([result.cost, spent]))


def _compared(found: Locked, blank: Audit, asker: Asker) -> tuple[Audit, FollowUp | None]:
    suite, model = found.suite, found.model(asker.options.get("model"))
    changes = changes_of(found, "".join(each.name for each in suite._subject(model).models))
    watches = watches_of(found)
    if all(each.advisory for each in watches):
        edits = "; ".join(changes.others) or "it has no scores"
        raise LockError(f"nothing is left to hold against the lock, as {edits}. Lock it again.")
    suite = narrowed(suite, found.entry.cases)
    first = asker.run(suite, model, keep=True)
    runs, outages, sent_warnings = [first], [], asker.warnings
    waiting = [first]

    def ask(cases: set[str]) -> Scores:
        if waiting:
            return scores_in(suite, waiting.pop())
        # A variant is scored beside its original.
        clusters = {case.cluster for case in first.cases if case.hash in cases}
        again = narrowed(suite, {case.hash for case in first.cases if case.cluster in clusters})
        try:
            runs.append(asker.run(again, model))
        except ConfigError as error:
            outages.append(str(error))
            return {}
        return scores_in(suite, runs[-1])

    moves = moves_of(watches, ask)
    troubles = [*outages, *(trouble_in(run, each.metric) for run in reversed(runs) for each in watches)]
    trouble = next(filter(None, troubles), "")
    verdict, reason = _verdict(found.entry, moves, changes, trouble, any(run.stopped for run in runs))
    result = replace(
        blank,
        verdict=verdict,
        reason=reason,
        fingerprint=first.fingerprint,
        model=first.model,
        run=first.id,
        failed_gates=[name for each in moves for name in each.failed_gates],
        moves=moves,
        changed=[*changes.suspects, *changes.others],
        warnings=[
            *suite._prepared.warnings,
            *sent_warnings,
            *found.warnings(),
            *_cautions(moves, first, trouble if trouble not in reason else ""),
        ],
    )
    if verdict != "drift":
        return result, None
    fallen: Watch = next(watch for watch, move in zip(watches, moves, strict=True) if move.status == "fell")

    def follow_up(judge: ModelChoice | None, self_judge: bool) -> dict[str, Any]:
        return {
            "lint": lint(prompt).findings if (prompt := suite._prepared.target.prompt) else [],
            "examples": examined(suite, first, asker, judge, self_judge),
            "sweep": swept(suite, fallen, asker, model),
        }

    return result, follow_up


def _verdict(
    entry: LockEntry, moves: Sequence[ScoreChange], changes: Changes, trouble: str, stopped: bool
) -> tuple[Verdict, str]:
    def told(status: str) -> str:
        return " and ".join(
            f"{each.name} went from {each.locked:.2f} to {each.now or 0:.2f}"
            for each in moves
            if each.status == status and not each.advisory
        )

    since = f"since the lock of {entry.passed}"
    gates = ", ".join(name for each in moves for name in each.failed_gates)
    failing = f", and it fails its gate on {gates}" if gates else ""
    if fell := told("fell"):
        if changes.suspects:
            edits = " and ".join(changes.suspects[:3]) + " and more" * (len(changes.suspects) > 3)
            return "inconclusive", (
                f"Its {fell}{failing}, but {edits} {since}, so this may be no drift: "
                f"run promptboard blame {entry.suite.target}"
            )
        return "drift", f"Its {fell} {since}, which is beyond the noise{failing}."
    if stopped or told("unknown"):
        return "inconclusive", f"Too many cases got no score to tell{failing}. {trouble}".strip()
    if gates:
        return "steady", f"No score has drifted far {since}, but it now fails its gate on {gates}."
    if noise := told("noise"):
        return "steady", f"Its {noise} {since}, which these cases can't tell from noise."
    if rose := told("rose"):
        return "steady", f"It got better: {rose} {since}, so lock it again to raise the baseline."
    return "steady", f"No score has fallen beyond the noise {since}."


def _cautions(moves: Sequence[ScoreChange], run: Run, trouble: str) -> Iterator[str]:
    if doubtful := [name for each in moves for name in each.doubtful_gates]:
        advice = "add cases" + " or lock with --repeat 3" * (run.repeat < 3)
        gates = ", ".join(doubtful)
        yield f"It missed its gate on {gates}, but within the noise. To see smaller moves, {advice}."
    if trouble:
        lacking = sum(None in each.scores.values() for each in run.trials)
        yield f"{lacking or 'Some'} answers lacked a score and were left out. {trouble}"
