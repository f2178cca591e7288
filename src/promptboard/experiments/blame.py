"""What made a prompt worse since it was locked?"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, Unpack

from promptboard.errors import DefinitionError, LockError
from promptboard.evals.metrics.metric import Scorer
from promptboard.evals.runner import Runner, RunOptions
from promptboard.experiments.bisection import MODEL_ALPHA, NONE, Applied, Inquiry
from promptboard.experiments.changes import Change
from promptboard.experiments.check import described
from promptboard.experiments.experiment import (
    DEFAULT_MARGIN,
    Sample,
    Sampler,
    Unit,
    deciding_scorer,
    effect_of,
    oriented,
    units_of,
)
from promptboard.experiments.lock import Lockable, Locked, locked, metric_digests
from promptboard.experiments.results import Blame, Culprit
from promptboard.experiments.snapshot import between, changes_between, snapshot_of
from promptboard.runtime.prompt import compiled_of
from promptboard.runtime.target import Target
from promptboard.stats.paired import Differences


def blame(
    target: Lockable,
    cases: str | os.PathLike[str] | None = None,
    *,
    metric: str | None = None,
    seed: int = 0,
    **options: Unpack[RunOptions],
) -> Blame:
    """Name the sections, the setting, the code or the model behind a drop. Every reply is asked afresh.

    It looks at ``metric``, or else at each gated one until it finds a drop.
    """
    found = locked(target, cases)
    entry, prepared = found.entry, found.suite._prepared
    subject = found.suite._subject(found.model(options.get("model")))
    old, new = entry.prompt, snapshot_of(prepared.target)
    changes = [_restorable(found, each) for each in changes_between(old, new)]
    lost = [each for each in changes if each.kind == "code"]
    # The biggest edits are the likeliest suspects.
    suspects = sorted(
        (each for each in changes if each.kind != "code"), key=lambda each: -len("".join(each.diff))
    )
    everything = frozenset(range(len(suspects)))

    def make(applied: Applied) -> Sample:
        if applied == everything or not (prompt := prepared.target.prompt):
            return Sample(subject, prepared.cases.cases, [])
        varied = between(prompt, old, new, lost + [suspects[i] for i in applied])
        # A file's parameters are its variables, so another text may take other columns.
        same = compiled_of(varied).inputs.schema == prepared.target.inputs.schema
        read = prepared if same else replace(found.suite, target=varied)._prepared
        return Sample(replace(subject, target=Target(varied)), read.cases.cases, [])

    scorers = _scorers(found, metric)
    with Runner(options) as runner:
        inquiry = Inquiry(Sampler(runner, scorers[0]), make, {}, DEFAULT_MARGIN)
        looks: list[tuple[bool, float, int, Differences, list[Unit], Mapping[Unit, float]]] = []
        for scorer in scorers:
            inquiry.sampler.scorer, inquiry.locked = scorer, _locked_scores(found, scorer, seed)
            drop, fallen = inquiry.against_lock(inquiry.sample(everything))
            looks.append((not drop.below(0), drop.mean, len(looks), drop, fallen, inquiry.locked))
            if drop.below(0):
                break
        *_, position, drop, fallen, inquiry.locked = min(looks)
        sampler = inquiry.sampler
        sampler.scorer = scorers[position]
        guilts, mended = inquiry.culprits(everything, fallen) if drop.below(0) else ([], True)
        drift = None
        if not mended:
            drift, _ = inquiry.against_lock(before := inquiry.redrawn(NONE), MODEL_ALPHA)
            if rest := everything.difference(*(each.changes for each in guilts)):
                guilts += inquiry.broad_culprits(rest, before, drifted=drift.below(0))
    name = sampler.scorer.name
    if metric_digests(found.suite)[name] != entry.metrics[name]:
        lost = [*lost, Change(f"metric {name}", "code", "changed")]
    culprits = [
        Culprit(
            [suspects[i] for i in sorted(each.changes)],
            effect_of(each.effect),
            sampler.flips(each.before, each.after, -1),
        )
        for each in sorted(guilts, key=lambda each: each.effect.mean)
    ]
    guilty = [change for culprit in culprits for change in culprit.changes]
    drifted = drift is not None and drift.below(0)
    model = ", ".join(sorted(runner.models))
    verdict, reason = _verdict(found, culprits, lost if drifted else [], drop, drift, model, sampler)
    known = sum(case.hash in entry.cases for case in prepared.cases.cases)
    return Blame(
        verdict=verdict,
        reason=reason,
        sections=[each.name for each in guilty if each.kind == "section"],
        other=[each.name for each in [*guilty, *(lost if drifted else [])] if each.kind != "section"],
        model=model,
        locked=entry.passed,
        drop=effect_of(drop),
        drift=effect_of(drift) if drift else None,
        culprits=culprits,
        changes=[*suspects, *lost],
        cases=known,
        left_out=len(prepared.cases.cases) - known,
        **sampler.account(prepared.target.name, [*prepared.warnings, *found.warnings()]),
    )


def _restorable(found: Locked, change: Change) -> Change:
    """An old section may name a parameter that is gone, and an old example may not fit today's types."""
    target, old = found.suite._prepared.target, found.entry.prompt
    if (
        change.kind == "section"
        and target.prompt
        and old.code != compiled_of(target.prompt).definition.code()
    ):
        new = snapshot_of(target)
        try:
            between(target.prompt, old, new, [each for each in changes_between(old, new) if each != change])
        except DefinitionError:
            return replace(change, kind="code")
    return change


def _scorers(found: Locked, metric: str | None) -> list[Scorer]:
    present = [scorer.name for scorer in found.suite._prepared.scorers]
    gated = [name for gate in found.entry.gates if (name := gate.partition("@")[0]) in present]
    gated += ["similarity"] * ("drift" in found.entry.gates)
    names = [metric] if metric else dict.fromkeys(gated or present[:1])
    scorers = [deciding_scorer(found.suite, name) for name in names]
    if not scorers or scorers[0].name not in found.entry.metrics:
        raise LockError(
            f"The lock has no scores of {metric or 'them'}, only of {', '.join(found.entry.metrics)}."
        )
    return scorers


def _locked_scores(found: Locked, scorer: Scorer, seed: int) -> dict[Unit, float]:
    scores, cases = found.entry.scores_by_case(scorer.name), found.suite._prepared.cases.cases
    if not (units := units_of(cases, lambda case: case.hash in scores and scorer.applies(case), seed)):
        raise LockError("None of these cases is in the lock, so there is nothing to hold them against.")
    return {
        unit: oriented(fmean(scores[cases[position].hash] for position in unit), scorer) for unit in units
    }


def _verdict(
    found: Locked,
    culprits: Sequence[Culprit],
    code: Sequence[Change],
    drop: Differences,
    drift: Differences | None,
    model: str,
    sampler: Sampler,
) -> tuple[Any, str]:
    kinds = {change.kind for culprit in culprits for change in culprit.changes}
    said = []
    for culprit in culprits:
        names = " and ".join(f"{each.kind} `{each.name}`" for each in culprit.changes)
        together = len(culprit.changes) > 1
        verb = "together cost" if together else f"({culprit.changes[0].how}) costs"
        said.append(
            f"{names[0].upper()}{names[1:]} {verb} {-culprit.effect.value:.2f} of {sampler.scorer.name}."
        )
    verdict = "sections" if "section" in kinds else "other" if kinds else ""
    if drift and drift.below(0):
        fell = f"The locked prompt, asked afresh, is down {-drift.mean:.2f} too"
        if code:
            said.append(f"{fell}, on code that the lock can't restore: {'; '.join(map(described, code))}.")
        elif not model:
            said.append(f"{fell}. It calls no model, so something else that it uses has changed.")
        elif found.entry.model not in ("", model):
            said.append(f"{fell}: the model changed from {found.entry.model} to {model}.")
        else:
            said.append(f"{fell}: {model} answers worse than it did on {found.entry.oldest_reply}.")
        if (
            not code
            and model
            and ((prompt := found.suite._prepared.target.prompt) is None or compiled_of(prompt).has_functions)
        ):
            said.append("If its functions read files or other data, those may have changed instead.")
        verdict = verdict or ("other" if code or not model else "model")
    if verdict:
        return verdict, " ".join(said)
    if sampler.stopped or len(sampler.unscored) > 0.1 * drop.count:
        return "inconclusive", "Too many cases went unanswered to tell."
    if drop.below(0) and drop.mean <= -DEFAULT_MARGIN:
        return (
            "inconclusive",
            f"The score is down {-drop.mean:.2f}, but fresh replies confirm no cause.",
        )
    if drop.mean <= -DEFAULT_MARGIN:
        return (
            "inconclusive",
            f"The score is down {-drop.mean:.2f}, which {drop.count} cases can't tell from chance.",
        )
    missing = len(sampler.unscored)
    if missing and (drop.mean * drop.count - missing) / (drop.count + missing) <= -DEFAULT_MARGIN:
        return "inconclusive", "The cases that went unanswered could hide a drop."
    return "none", f"No drop is shown since it passed on {found.entry.passed}."
