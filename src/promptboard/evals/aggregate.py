"""From a suite's trials to its run."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from promptboard.core.text.listing import listed
from promptboard.evals import scoring
from promptboard.evals.adaptability import Tried, by_kind, tried_among, with_adaptability
from promptboard.evals.baseline import baseline_of
from promptboard.evals.diagnosis import Facts, diagnosed
from promptboard.evals.results import GateResult, Run, Score, Trial
from promptboard.evals.stability import with_stability
from promptboard.evals.thresholds import Bars
from promptboard.runtime.prompt import compiled_of
from promptboard.runtime.rendered import outline

if TYPE_CHECKING:
    from promptboard.evals.runner import Runner
    from promptboard.evals.suite import Prepared, Suite

_UNSCORED = Score(None, 0, 1, 0, 0, 0, 1)


def summed_up(
    suite: Suite, runner: Runner, trials: list[Trial], variants: Sequence[tuple[Trial, Trial]]
) -> Run:
    """``variants`` pairs each generated variant's trial with its original's."""
    prepared, stability = suite._prepared, None
    bars = Bars(prepared.scorers, prepared.gates)
    tried = tried_among(trials, variants, bars)
    trials = with_adaptability(trials, tried)
    if suite.repeat > 1:
        trials, stability = with_stability(trials, suite.repeat, bars)
    scorers = [*prepared.scorers, *prepared.across]
    metrics, slices = scoring.scores_of(trials, scorers), scoring.slices_of(trials, scorers)
    baseline, drift = baseline_of(prepared.target.name, prepared.cases.cases, prepared.digests), None
    if baseline and "similarity" in baseline.scores:
        drift = scoring.drift_of(metrics["similarity"], baseline.scores["similarity"])
    overall = {"drift": drift, **metrics}
    gates = [
        scoring.judged(gate, (slices[gate.label] if gate.label else overall).get(gate.metric) or _UNSCORED)
        for gate in prepared.gates
        if overall.get(gate.metric, True)
    ]
    advisory = [each.name for each in scorers if each.builtin.advisory]
    plan = compiled_of(prepared.target.prompt) if prepared.target.prompt else None
    run = Run(
        id=os.urandom(8).hex(),
        name=prepared.target.name,
        fingerprint=prepared.target.fingerprint,
        model=", ".join(sorted(runner.models)),
        settings=plan.settings if plan else {},
        sections=[(each.name, each.text) for each in outline(plan)] if plan else [],
        source=suite.cases.name if isinstance(suite.cases, Path) else "",
        started=datetime.fromtimestamp(runner.started, UTC),
        duration=time.time() - runner.started,
        repeat=suite.repeat,
        cases=prepared.cases.cases,
        trials=trials,
        metrics=metrics,
        slices=slices,
        gates=gates,
        verdict=scoring.verdict_of(gates, {n: each for n, each in metrics.items() if n not in advisory}),
        calls=runner.meter.calls,
        cost=runner.cost,
        warnings=[
            *prepared.warnings,
            *runner.warnings,
            *_cautions(prepared, trials, metrics, gates, drift),
            *(() if runner.meter.stopped else _gaps(prepared, trials, tried)),
        ],
        stopped=runner.meter.stopped,
        advisory=advisory,
        variants=[trial for trial, _ in variants],
        kinds=by_kind(tried),
        stability=stability,
        drift=drift,
    )
    return replace(run, **diagnosed(Facts(run, suite, bars, tried, baseline)))


def _gaps(prepared: Prepared, trials: Sequence[Trial], tried: Sequence[Tried]) -> Iterator[str]:
    """Why answers that came have no score."""
    for name in (each.name for each in prepared.scorers):
        notes = Counter(
            each.notes.get(name) or "it returned None"
            for each in trials
            if each.status == "ok" and each.scores.get(name, 0) is None
        )
        for note, _ in notes.most_common(1):
            yield f"{name} left {notes.total():,} of {len(trials):,} answers unscored. Mostly: {note[:300]}"
    if count := sum(each.passed is None and each.trial.status == "ok" for each in tried):
        yield (
            f"{count:,} of {len(tried):,} variants lack a score and are left out. Those that failed another "
            "metric still count, so adaptability may read too low."
        )


def _cautions(
    prepared: Prepared,
    trials: Sequence[Trial],
    metrics: Mapping[str, Score],
    gates: Sequence[GateResult],
    drift: Score | None,
) -> Iterator[str]:
    yield from scoring.doubts(gates)
    if drift and (drift.value or 0) >= scoring.DRIFT_WARNING:
        yield f"Similarity has fallen by {drift.value:.2f} since the lock."
    if not drift and any(gate.metric == "drift" for gate in prepared.gates):
        yield "Drift wasn't tested, as the lock has no similarity for these cases. Record one with --lock."
    if prepared.perturb and "robustness" not in metrics:
        yield "No variant could be made, so robustness has no score. It needs an input of free text."
    for scorer in prepared.scorers:
        error = scorer.builtin.error_rate()
        for gate in prepared.gates:
            if gate.metric == scorer.name and abs(1 - scorer.worst - gate.threshold) < error:
                yield (
                    f"The gate of {gate.threshold:g} on {gate.name} is finer than its detector can tell: on "
                    f"public data about {error:.0%} of its verdicts are wrong. Read the cases that it flags, "
                    "and hold it against your own labels with `promptboard calibrate`."
                )
        if scorer.builtin.advisory:
            scores = ((each.case.id, each.scores.get(scorer.name)) for each in trials)
            if low := listed((case for case, s in scores if s is not None and s < scoring.REVIEW), quote=""):
                yield f"Have a person review {low}: {scorer.name} is under {scoring.REVIEW:g}."
