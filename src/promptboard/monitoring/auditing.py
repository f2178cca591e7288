"""Do the locked prompts still score as they did? Made to run unattended."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from promptboard.advice.lint import lint
from promptboard.core.i18n import comma_list, error_message, paragraph, tr
from promptboard.core.messages import total_cost
from promptboard.core.stored_messages import templates_entry
from promptboard.core.text.listing import listed
from promptboard.errors import ConfigError, LockError, PromptboardError, StoreError
from promptboard.evals.adaptability import describe_break
from promptboard.evals.evaluate import estimate_plan
from promptboard.evals.load import load_suite
from promptboard.evals.plan import Estimate, Plan
from promptboard.evals.results import Run
from promptboard.evals.runner import Runner, RunOptions
from promptboard.evals.suite import Suite, plan_of
from promptboard.experiments.arms import Arm
from promptboard.experiments.lock import missing_score_warnings
from promptboard.experiments.lookup import Lockable, find_locked_suite, model_to_ask
from promptboard.experiments.old_entries import in_todays_terms
from promptboard.lockfile.format import LockEntry, find_lock, read_lock
from promptboard.models.model import ModelChoice, chain_of
from promptboard.monitoring.audit_results import Audit, Audits, Verdict
from promptboard.monitoring.audit_runner import AuditRunner, why_unscored
from promptboard.monitoring.comparable import EditsSinceLock, edits_since, locked_scores
from promptboard.monitoring.drift import ScoreChange, score_changes
from promptboard.monitoring.examples import review_examples
from promptboard.monitoring.sweep import sweep_temperature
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
    """Ask the locked cases afresh, for one locked prompt or all, and compare the scores with the lock.

    On drift, ``judge`` is asked whether the examples are still right. The lock is never written.
    """
    entries, runner = _entries(target), AuditRunner(options)
    chain_of(judge), chain_of(options.get("model"))  # A wrong name is an error, not a prompt's result.
    with Runner(options) as store_owner:
        # Every verdict comes first, so that one prompt's follow-up can't use up another's calls.
        compared = [_try_audit(entry, load, runner) for entry, load in entries]
        audits = [result for result, _ in compared]
        # A failure is saved last, so that a steady entry for the same prompt doesn't hide it from health.
        for index, (result, follow_up) in sorted(
            enumerate(compared), key=lambda each: audits[each[0]].failed
        ):
            if follow_up:
                before = replace(runner)
                result = _add_spending(replace(result, **follow_up(judge, self_judge)), before, runner)
            save_event(store_owner.database, result.name, "audit", result.to_json() | templates_entry(result))
            audits[index] = result
    verdict = min((each.verdict for each in audits), key=_WORST_FIRST.index)
    return Audits(verdict, audits, runner.calls, runner.cost)


def estimates(target: Lockable | None, options: RunOptions) -> list[Estimate]:
    """What each prompt's first pass would send."""
    return [
        estimate_plan(_plan(entry, load(), options).subset(entry.cases), options | {"fresh": True})
        for entry, load in _entries(target)
    ]


def _entries(target: Lockable | None) -> list[tuple[LockEntry, Callable[[], Suite]]]:
    """A suite is loaded later, since that can fail for one entry and not for the next."""
    path = find_lock()
    entries = list(read_lock(path).values())
    if target is not None:
        entries = [each for each in entries if target in (each.name, each.suite.target)]
        if not entries:
            entry, suite = find_locked_suite(target)
            return [(entry, lambda: suite)]
    return [(entry, partial(load_suite, entry.suite, path.parent)) for entry in entries]


def _plan(entry: LockEntry, suite: Suite, options: RunOptions) -> Plan:
    plan = replace(plan_of(suite), must_ask=entry.recording is not None)
    return plan.with_model(model_to_ask(entry, plan, options.get("model")))


def _try_audit(
    entry: LockEntry, load: Callable[[], Suite], runner: AuditRunner
) -> tuple[Audit, FollowUp | None]:
    before, follow_up = replace(runner), None
    result = Audit(
        name=entry.name,
        target=entry.suite.target,
        verdict="inconclusive",
        reason="",
        passed=entry.passed,
        fingerprint=entry.fingerprint,
    )
    try:
        result, follow_up = _audit(entry, load(), result, runner)
    except StoreError:
        raise
    except PromptboardError as error:
        result = replace(result, reason=tr("It couldn't be audited: {error}", error=error))
    return _add_spending(result, before, runner), follow_up


def _add_spending(result: Audit, before: AuditRunner, after: AuditRunner) -> Audit:
    spent = None if after.cost is None or before.cost is None else after.cost - before.cost
    return replace(
        result, calls=result.calls + after.calls - before.calls, cost=total_cost([result.cost, spent])
    )


def _audit(
    entry: LockEntry, suite: Suite, blank: Audit, runner: AuditRunner
) -> tuple[Audit, FollowUp | None]:
    plan = _plan(entry, suite, runner.options)
    entry = in_todays_terms(entry, plan)
    edits, scores = edits_since(entry, plan), locked_scores(entry, plan)
    if all(each.experiment.metric.advisory for each in scores):
        if not edits.others:
            raise LockError(tr("The lock has no scores to compare with. Lock it again."))
        raise LockError(
            tr(
                "Nothing is left to compare with the lock: {changes}. Lock it again.",
                changes=comma_list(edits.others),
            )
        )
    plan, today = plan.subset(entry.cases), Arm()
    runs: list[Run] = []
    outages = []

    def ask(cases: set[str]) -> None:
        # A variant is scored beside its original.
        clusters = {case.cluster for case in plan.cases if case.hash in cases}
        again = plan.subset({case.hash for case in plan.cases if case.cluster in clusters})
        try:
            runs.append(runner.run(again) if runs else runner.run(plan, save=True))
            today.add([*runs[-1].trials, *runs[-1].example_trials])
        except ConfigError as error:
            if not runs:
                raise
            outages.append(error_message(error))

    changes, first = score_changes(scores, today, ask), runs[0]
    reasons = (why_unscored(run, each.experiment.metric.name) for run in reversed(runs) for each in scores)
    trouble = next(filter(None, [*outages, *reasons]), "")
    untested = [name for name in entry.gates if name in plan.run_metrics]
    missed = [gate.name for gate in first.gates if gate.name in untested and gate.verdict != "pass"]
    missed += [gate.name for gate in first.gates if gate.missing_variants]
    verdict, reason = _verdict(entry, changes, edits, missed, trouble, any(run.stopped for run in runs))
    failed = [name for each in changes for name in each.failed_gates]
    for gate in (each for each in first.gates if each.breaks and each.name in entry.gates):
        failing = "" if gate.name in failed else tr("It now fails its gate on {gates}.", gates=gate.name)
        reason = paragraph([reason, failing, *map(describe_break, gate.breaks)])
        failed = list(dict.fromkeys([*failed, gate.name]))
    result = replace(
        blank,
        verdict=verdict,
        reason=reason,
        fingerprint=first.fingerprint,
        model=first.model,
        run=first.id,
        failed_gates=failed,
        moves=changes,
        changed=[*edits.suspects, *edits.others],
        warnings=[
            *plan.warnings,
            *first.warnings,
            *missing_score_warnings(entry, plan),
            *(
                tr(
                    "The gate on {name} was not tested against the lock, as an audit compares single cases.",
                    name=name,
                )
                for name in untested
            ),
            *_warnings(changes, first, trouble if trouble not in reason else ""),
        ],
    )
    if verdict != "drift":
        return result, None
    fallen = next(score for score, change in zip(scores, changes, strict=True) if change.status == "fell")

    def follow_up(judge: ModelChoice | None, self_judge: bool) -> dict[str, Any]:
        return {
            "lint": lint(prompt).findings if (prompt := plan.target.prompt) else [],
            "examples": review_examples(
                plan, first, runner, judge or suite.judge, self_judge or suite.self_judge
            ),
            "sweep": sweep_temperature(plan, fallen, runner, edits.prompts),
        }

    return result, follow_up


def _verdict(
    entry: LockEntry,
    changes: Sequence[ScoreChange],
    edits: EditsSinceLock,
    missed: Sequence[str],
    trouble: str,
    stopped: bool,
) -> tuple[Verdict, str]:
    """``missed`` names the gates on metrics of the whole run that today's run did not pass."""

    def with_status(status: str) -> list[str]:
        return [
            tr(
                "Its {name} went from {old:.2f} to {new:.2f} since the lock of {date}.",
                name=each.name,
                old=each.locked,
                new=each.now or 0,
                date=entry.passed,
            )
            for each in changes
            if each.status == status and not each.advisory
        ]

    gates = comma_list(name for each in changes for name in each.failed_gates)
    failing = tr("It now fails its gate on {gates}.", gates=gates) if gates else ""
    if (fell := with_status("fell")) and edits.suspects:
        advice = tr(
            "This may not be drift, as something else changed too: {edits}. Run promptboard blame {target}",
            edits=listed(edits.suspects, 3, ""),
            target=entry.suite.target,
        )
        return "inconclusive", paragraph([*fell, failing, advice])
    if fell:
        return "drift", paragraph([*fell, tr("That is beyond the noise."), failing])
    if stopped or with_status("unknown"):
        return "inconclusive", paragraph([tr("Too many cases got no score to tell."), failing, trouble])
    near = tr("No score has drifted far since the lock of {date}.", date=entry.passed) if gates else ""
    if missed:
        unsettled = tr(
            "This run did not pass the gate on {gates}, which an audit can't settle. Run eval --fresh.",
            gates=comma_list(missed),
        )
        return "inconclusive", paragraph([near, failing, unsettled])
    if gates:
        return "steady", paragraph([near, failing])
    if noise := with_status("noise"):
        return "steady", paragraph([*noise, tr("These cases can't tell that from noise.")])
    if rose := with_status("rose"):
        return "steady", paragraph([*rose, tr("It got better, so lock it again to raise the baseline.")])
    return "steady", tr("No score has fallen beyond the noise since the lock of {date}.", date=entry.passed)


def _warnings(changes: Sequence[ScoreChange], run: Run, trouble: str) -> Iterator[str]:
    if gates := comma_list(name for each in changes for name in each.doubtful_gates):
        advice = tr("To see smaller changes, add cases.")
        if run.repeat < 3:
            advice = tr("To see smaller changes, add cases or lock with --repeat 3.")
        yield paragraph([tr("It missed its gate on {gates}, but within the noise.", gates=gates), advice])
    if trouble and (count := sum(None in each.scores.values() for each in run.trials)):
        yield tr("{count} answers lacked a score and were left out. {reason}", count=count, reason=trouble)
    elif trouble:
        yield tr("Some answers lacked a score and were left out. {reason}", reason=trouble)
