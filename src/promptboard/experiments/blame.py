"""Find what made a prompt worse since it was locked."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any, Unpack

from promptboard.core.i18n import and_list, clause_list, comma_list, marked, paragraph, tr
from promptboard.core.text.listing import listed
from promptboard.errors import LockError
from promptboard.evals.aggregators import Aggregator
from promptboard.evals.plan import Plan
from promptboard.evals.runner import Runner, RunOptions
from promptboard.evals.thresholds import meets
from promptboard.experiments.arms import Arm
from promptboard.experiments.bisection import (
    MODEL_ALPHA,
    NONE,
    Applied,
    Attribution,
    Bisection,
    PromptVersions,
)
from promptboard.experiments.blame_whole_run import run_metric_drops
from promptboard.experiments.breaks import break_reason, breaks_in, is_gated
from promptboard.experiments.change_messages import describe_change
from promptboard.experiments.deciding import deciding_metrics, deciding_run_metrics, untested_gate_warnings
from promptboard.experiments.experiment import (
    DEFAULT_MARGIN,
    MAX_MISSING,
    Experiment,
    clusters_of,
)
from promptboard.experiments.lock import missing_score_warnings
from promptboard.experiments.log import common_fields, write_result
from promptboard.experiments.lookup import Lockable, find_locked, model_to_ask
from promptboard.experiments.optimize.verdict import MIN_CASES
from promptboard.experiments.results import Blame, Culprit, effect_of
from promptboard.experiments.since_lock import locked_arm
from promptboard.experiments.suspects import Suspects, suspects_of
from promptboard.lockfile.format import LockEntry, find_lock
from promptboard.prompts.revisions import revision_of
from promptboard.prompts.spec import Change
from promptboard.runtime.prompt import compiled_of
from promptboard.stats.paired import Differences

# By a change's ``how``. Only a setting is "changed".
_COSTS = {
    "edited": marked("Section `{name}` (edited) costs {loss:.2f} of {metric}."),
    "added": marked("Section `{name}` (added) costs {loss:.2f} of {metric}."),
    "removed": marked("Section `{name}` (removed) costs {loss:.2f} of {metric}."),
    "moved": marked("Section `{name}` (moved) costs {loss:.2f} of {metric}."),
    "changed": marked("Setting `{name}` (changed) costs {loss:.2f} of {metric}."),
}


def blame(
    target: Lockable,
    cases: str | os.PathLike[str] | None = None,
    *,
    metric: str | None = None,
    seed: int = 0,
    **options: Unpack[RunOptions],
) -> Blame:
    """Name the sections, the setting, the code or the model behind a drop. Every reply is asked afresh.

    It looks at ``metric``, or else at every gated one.
    """
    return blame_plan(*find_locked(target, cases), metric, seed, options)


@dataclass(frozen=True)
class _Look:
    """One metric: its change since the lock, what explains it, and the locked prompt's own change."""

    search: Bisection
    drop: Differences
    attributions: Sequence[Attribution] = ()
    drift: Differences | None = None
    # What the changes cost together, where none of them is shown to have a part in it.
    untraced: Differences | None = None

    @property
    def metric(self) -> str:
        return self.search.experiment.metric.name


def blame_plan(entry: LockEntry, plan: Plan, metric: str | None, seed: int, options: RunOptions) -> Blame:
    plan = plan.with_model(model_to_ask(entry, plan, options.get("model")))
    plan = replace(plan, must_ask=entry.recording is not None)
    metrics, suspects = _metrics(entry, plan, metric), suspects_of(entry, plan)
    with Runner(options) as runner:
        repeat = plan.repeat if plan.gated_across_trials else 1
        versions = PromptVersions(runner, suspects.plan_with, repeat)
        searches = [_bisection(entry, plan, each, seed, runner, versions) for each in metrics]
        looks = [_look(replace(each, metrics=len(searches)), suspects.everything) for each in searches]
        runner.call_log.check_asked(plan, options.get("model"))
        looks.sort(key=lambda look: (not look.attributions, not look.drop.below(0), look.drop.mean))
        breaks = breaks_in(versions.shared(suspects.everything), metrics) if is_gated(metrics) else ()
        first, code = looks[0], list(suspects.code)
        code += [
            Change(f"metric {look.metric}", "code", "changed")
            for look in looks
            if plan.digests[look.metric] != entry.metrics[look.metric] and (look is first or look.drift)
        ]
        culprits = _culprits(looks, suspects.changes)
        reasons = [_culprit_reason(culprit) for culprit in culprits]
        # These take every case, so they wait until the cheaper search has found nothing.
        whole_run = [] if culprits else deciding_run_metrics(plan, metric)
        drops = run_metric_drops(entry, whole_run, versions, suspects)
        culprits += [each.culprit for each in drops if each.culprit]
        reasons += [each.reason for each in drops if each.culprit]
        causes = [change for culprit in culprits for change in culprit.changes]
        model = ", ".join(sorted(runner.models))
        warnings = [*plan.warnings, *missing_score_warnings(entry, plan), *suspects.warnings]
        warnings += untested_gate_warnings(plan, entry.gates, [*metrics, *whole_run])
        if not any(look.drop.below(0) for look in looks):
            warnings += _missed_gate_warnings(entry, searches, versions.shared(suspects.everything))
        common = common_fields(runner, [each.experiment for each in searches], warnings)
        if drift := next((look.drift for look in looks if look.drift and look.drift.below(0)), None):
            causes += code
            reasons += _drift_reasons(entry, plan, suspects, code, model, -drift.mean)
        sections = list(dict.fromkeys(each.name for each in causes if each.kind == "section"))
        other = list(dict.fromkeys(each.name for each in causes if each.kind != "section"))
        only_model = (
            model and not suspects.is_blind and all(re.split("[: ]", name)[-1] == "model" for name in other)
        )
        verdict: Any = "sections" if sections else "model" if only_model else "other"
        if not reasons:
            verdicts = [(*_verdict_without_cause(entry, look), look) for look in looks]
            verdict, reason, first = min(verdicts, key=lambda each: each[0] == "none")
            if (breaks or drops) and verdict == "none":
                verdict, reason = "inconclusive", tr("The mean shows no drop to trace to a change.")
            reasons = [reason]
        else:
            reasons += [_untraced_reason(look.untraced, look.metric) for look in looks if look.untraced]
        reasons += [each.reason for each in drops if not each.culprit]
        if breaks:
            reasons.append(break_reason(plan.target.name, breaks))
        known = sum(case.hash in entry.cases for case in plan.cases)
        drift = drift or first.drift
        result = Blame(
            name=plan.target.name,
            metric=first.metric,
            metrics={look.metric: effect_of(look.drop) for look in looks},
            verdict=verdict,
            reason=paragraph(reasons),
            sections=sections,
            other=other,
            model=model,
            locked=entry.passed,
            drop=effect_of(first.drop),
            drift=effect_of(drift) if drift else None,
            culprits=culprits,
            changes=[*suspects.changes, *code],
            cases=known,
            left_out=len(plan.cases) - known,
            repair=_repair_command(entry, sections, len(first.search.experiment.clusters)),
            **common,
        )
        write_result(runner.database, result, plan.target.fingerprint)
    return result


def _missed_gate_warnings(entry: LockEntry, searches: Sequence[Bisection], today: Arm) -> Iterator[str]:
    """A drop too small to trace can still fail the next evaluation."""
    for experiment in (each.experiment for each in searches):
        name, cases = experiment.metric.name, [case for cluster in experiment.clusters for case in cluster]
        if name in entry.gates and all(scores := [today.scores(case, name) for case in cases]):
            score, gate = fmean(map(fmean, scores)), entry.gates[name]
            if not meets(score, gate, experiment.metric.lower_is_better):
                yield tr(
                    "On these replies {name} is {score:.3f}, which misses its gate of {gate:g}. Run eval.",
                    name=name,
                    score=score,
                    gate=gate,
                )


def _repair_command(entry: LockEntry, sections: Sequence[str], independent_cases: int) -> str:
    if not sections or independent_cases < 2 * MIN_CASES:
        return ""
    target = entry.suite.rebase(find_lock().parent, Path.cwd()).target
    named = (word for each in sections for word in ("--section", each))
    return shlex.join(["promptboard", "optimize", target, *named])


def _look(search: Bisection, everything: Applied) -> _Look:
    since = search.against_lock(search.versions.shared(everything))
    drop = since.change
    attributions, recovered = search.culprits(everything, since) if drop.below(0) else ([], True)
    if recovered:
        return _Look(search, drop, attributions)
    drift = search.against_lock(before := search.versions.redraw(NONE), MODEL_ALPHA).change
    if not (rest := everything.difference(*(each.changes for each in attributions))):
        return _Look(search, drop, attributions, drift)
    more, untraced = search.broad_culprits(rest, before)
    return _Look(search, drop, [*attributions, *more], drift, untraced)


def _culprits(looks: Sequence[_Look], changes: Sequence[Change]) -> list[Culprit]:
    """A change that harms several metrics is named once, with the one that it harms most."""
    pairs = [(each, look) for look in looks for each in look.attributions]
    culprits: dict[Applied, Culprit] = {}
    for each, look in sorted(pairs, key=lambda pair: pair[0].effect.mean):
        broken = look.search.experiment.flips(each.before, each.after, -1)
        named = [changes[position] for position in sorted(each.changes)]
        asked = sum(
            all(arm.scores(case, look.metric) for arm in (each.before, each.after))
            for case in each.after.trials
        )
        culprits.setdefault(
            each.changes, Culprit(named, effect_of(each.effect), broken, look.metric, asked=asked)
        )
    return list(culprits.values())


def _metrics(entry: LockEntry, plan: Plan, name: str | None) -> list[Aggregator]:
    gone = [gate for gate in entry.gates if not name and not plan.aggregator(gate.partition("@")[0])]
    metrics = deciding_metrics(plan, name, entry.gates)
    if gone or any(each.name not in entry.metrics for each in metrics):
        locked = comma_list(entry.metrics)
        if name:
            raise LockError(
                tr("The lock has no scores of {name}, only of {locked}.", name=name, locked=locked)
            )
        raise LockError(
            tr("The lock has no scores of this suite's metrics, only of {locked}.", locked=locked)
        )
    return metrics


def _bisection(
    entry: LockEntry, plan: Plan, metric: Aggregator, seed: int, runner: Runner, versions: PromptVersions
) -> Bisection:
    locked = locked_arm(entry, plan, metric.name)
    cases = [
        (at, e) for at, e in enumerate(plan.cases) if locked.scores(at, metric.name) and metric.applies(e)
    ]
    if not cases:
        raise LockError(tr("None of these cases is in the lock, so there is nothing to compare them with."))
    return Bisection(Experiment(metric, clusters_of(cases, seed), runner), locked, versions)


def _culprit_reason(culprit: Culprit) -> str:
    first, loss, metric = culprit.changes[0], -culprit.effect.value, culprit.metric
    if len(culprit.changes) == 1:
        return tr(_COSTS[first.how], name=first.name, loss=loss, metric=metric)
    names = and_list(f"`{each.name}`" for each in culprit.changes)
    return tr(
        "The changes to {names} together cost {loss:.2f} of {metric}.", names=names, loss=loss, metric=metric
    )


def _drift_reasons(
    entry: LockEntry, plan: Plan, suspects: Suspects, code: Sequence[Change], model: str, loss: float
) -> Iterator[str]:
    if suspects.is_blind:
        yield tr("The function, asked afresh, is down {loss:.2f}.", loss=loss)
    else:
        yield tr("The locked prompt, asked afresh, is down {loss:.2f} too.", loss=loss)
    if code:
        changes = clause_list(map(describe_change, code))
        if all(each.name.startswith("setting ") for each in code):
            yield tr("The lock can't restore this: {changes}.", changes=changes)
        elif all(revision_of(each.name) for each in code):
            yield tr(
                "The cause is the model, or a change to the request that the lock can't undo: {changes}.",
                changes=changes,
            )
        elif suspects.is_replayed:
            yield tr(
                "The cause is in code or retrieved data, which the lock can't restore: {changes}.",
                changes=changes,
            )
        else:
            yield tr("It runs on code that the lock can't restore: {changes}.", changes=changes)
    elif not model:
        yield tr("No call to a model was seen, so the cause is in something else that it uses.")
    elif suspects.is_blind:
        yield tr("The cause is in its text, its data or the model. The lock can't tell which.")
    else:
        if entry.model in ("", model):
            yield tr("{model} answers worse than it did on {date}.", model=model, date=entry.oldest_reply)
        else:
            yield tr("The model changed from {old} to {new}.", old=entry.model, new=model)
        if suspects.edited_files:
            yield tr(
                "Or code treats today's replies differently: {files} changed.",
                files=listed(suspects.edited_files, 3, ""),
            )
        elif suspects.is_replayed:
            return
        elif not plan.target.prompt or compiled_of(plan.target.prompt).has_functions:
            yield tr("If its functions read files or other data, those may have changed instead.")


def _untraced_reason(effect: Differences, metric: str) -> str:
    return tr(
        "A loss of {loss:.2f} of {metric} comes from the changes, but these cases can't tell from which. "
        "Add cases, or make fewer changes at a time.",
        loss=-effect.mean,
        metric=metric,
    )


def _verdict_without_cause(entry: LockEntry, look: _Look) -> tuple[str, str]:
    drop, experiment = look.drop, look.search.experiment
    answered, missing = experiment.cases_behind(drop), len(experiment.unscored())
    if experiment.stopped and drop.below(0):
        return "inconclusive", tr(
            "The score is down {loss:.2f}, but the search was stopped before it found the cause.",
            loss=-drop.mean,
        )
    if experiment.stopped or missing > MAX_MISSING * answered:
        return "inconclusive", tr("Too many cases went unanswered to tell.")
    if look.untraced:
        return "inconclusive", _untraced_reason(look.untraced, look.metric)
    if drop.mean <= -DEFAULT_MARGIN and drop.below(0):
        return "inconclusive", tr(
            "The score is down {loss:.2f}, but fresh replies confirm no cause.", loss=-drop.mean
        )
    if drop.mean <= -DEFAULT_MARGIN:
        return "inconclusive", tr(
            "The score is down {loss:.2f}, which {count} cases can't tell from chance.",
            loss=-drop.mean,
            count=drop.count,
        )
    if missing and (drop.mean * answered - missing) / (answered + missing) <= -DEFAULT_MARGIN:
        return "inconclusive", tr("The cases that went unanswered could hide a drop.")
    return "none", tr("No drop is shown since it passed on {date}.", date=entry.passed)
