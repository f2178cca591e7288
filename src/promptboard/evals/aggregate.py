"""From a plan's trials to its run: scores, gates, the verdict and warnings."""

from __future__ import annotations

import math
import os
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from promptboard.core.credentials import masked
from promptboard.core.i18n import and_list, cut_message, paragraph, tr, trn
from promptboard.core.jsondata import plain
from promptboard.core.text.listing import listed
from promptboard.evals.adaptability import (
    VariantResult,
    scores_by_kind,
    tests_wording,
    untested_wording_warning,
    variant_results,
    variant_warnings,
)
from promptboard.evals.aggregators import Aggregator, RunData
from promptboard.evals.baseline import Baseline
from promptboard.evals.classes import Confusion
from promptboard.evals.diagnosis import Facts, diagnose
from promptboard.evals.examples import example_clusters_in, is_perfect
from promptboard.evals.gates import Gate, split_gate
from promptboard.evals.labels import label_pairs
from promptboard.evals.metrics.builtin import traits_of
from promptboard.evals.metrics.metric import Scorer
from promptboard.evals.plan import Plan
from promptboard.evals.results import Break, ClassScores, GateResult, Run, Score, Trial, Verdict, WriterReport
from promptboard.evals.run_metrics import OwnAggregator
from promptboard.evals.runner import Runner
from promptboard.evals.scores import field_scores
from promptboard.evals.stability import stability_of
from promptboard.evals.thresholds import Thresholds, meets
from promptboard.runtime.prompt import compiled_of
from promptboard.runtime.rendered import outline

if TYPE_CHECKING:
    from promptboard.evals.breaks import Findings

_UNSCORED = Score(None, 0, 1, 0, 0, 0, 1)
# Under this, an advisory metric asks for review.
_REVIEW = 0.6
# Under this, a metric with no recommended gate is low.
_LOW = 0.9


def build_run(
    plan: Plan,
    runner: Runner,
    trials: list[Trial],
    generated: Sequence[tuple[Trial, Trial]],
    baseline: Baseline | None,
    writer: WriterReport | None = None,
) -> Run:
    """``generated`` pairs each generated variant's trial with its original's."""
    thresholds = _thresholds(plan)
    plan, trials, examples = _split_off_examples(plan, trials)
    left_out = {id(each) for each in examples}
    generated = [(variant, original) for variant, original in generated if id(original) not in left_out]
    variants = variant_results(trials, generated, thresholds)
    trials = _with_trial_scores(plan.aggregators, RunData(trials, plan.repeat, variants))
    metrics = _aggregate(plan.aggregators, trials, baseline.scores if baseline else {})
    slices = _slices([each for each in plan.aggregators if each.per_case], trials)
    # Before the first lock there is no drift to test.
    drift_name = plan.drift.name if plan.drift else ""
    gates = [
        gate_result(gate, (slices[gate.label] if gate.label else metrics).get(gate.metric, _UNSCORED))
        for gate in plan.gates
        if gate.metric in metrics or gate.metric != drift_name
    ]
    findings = _findings(plan, variants, "")
    breaks = findings.breaks if findings else ()
    gates = [_with_variants(each, plan, variants, breaks, writer) for each in gates]
    kinds = scores_by_kind(variants)
    preserving = [kind for kind, each in kinds.items() if each.preserving]
    drift = metrics.pop(drift_name, None)
    units = {name: each.unit for name, each in plan.run_metrics.items() if each.unit}
    gates = [replace(each, unit=units.get(each.name, "")) for each in gates]
    metrics = {name: score for name, score in metrics.items() if name not in units}
    confusion, classes = _confusions(plan, trials)
    advisory = [each.name for each in plan.aggregators if each.advisory]
    compiled = compiled_of(plan.target.prompt) if plan.target.prompt else None
    run = Run(
        id=os.urandom(8).hex(),
        name=plan.target.name,
        fingerprint=plan.target.fingerprint,
        model=", ".join(sorted(runner.models)),
        settings=masked(plain(compiled.settings)) if compiled else {},
        sections=[(each.name, each.text) for each in outline(compiled)] if compiled else [],
        source=plan.source.path.name if plan.source and plan.source.path else "",
        started=datetime.fromtimestamp(runner.started, UTC),
        duration=time.time() - runner.started,
        repeat=plan.repeat,
        cases=plan.cases,
        trials=trials,
        metrics=metrics,
        slices=slices,
        gates=gates,
        verdict=_verdict(gates, [score for name, score in metrics.items() if name not in advisory]),
        calls=runner.meter.calls,
        batched=runner.batched_calls,
        cost=runner.cost,
        warnings=[],
        stopped=runner.meter.stopped,
        advisory=advisory,
        variants=[trial for trial, _ in generated],
        kinds=kinds,
        stability=stability_of(trials, plan.repeat, thresholds) if plan.repeat > 1 else None,
        drift=drift,
        prompt=plan.target.spec,
        breaks=breaks,
        writer=writer,
        wording_tested=tests_wording(preserving) if preserving else None,
        unlabelled=plan.is_unlabelled,
        example_trials=examples,
        fields=field_scores(trials),
        confusion=confusion,
        classes=classes,
    )
    warnings = [*plan.warnings, *runner.warnings, *_gate_warnings(plan, run)]
    warnings += [*_drift_warnings(plan, run), *_metric_warnings(plan, run)]
    if findings and findings.suspects:
        warnings.append(
            tr(
                "Every variant without {words} broke, but too few cases show it for the gate to fail. "
                "Add cases with {words}.",
                words=listed(findings.suspects),
            )
        )
    if not run.stopped:
        warnings += [*_unscored_warnings(plan, trials), *variant_warnings(variants, thresholds)]
    run = replace(run, warnings=warnings)
    return replace(run, **diagnose(Facts(run, plan, thresholds, variants, baseline)))


def _confusions(
    plan: Plan, trials: Sequence[Trial]
) -> tuple[dict[str, dict[str, dict[str, int]]], dict[str, ClassScores]]:
    counts, scores = {}, {}
    for field, pairs in label_pairs(plan.breakdown.labels, trials):
        if (found := Confusion(field, pairs)).classes:
            counts[field.name], scores[field.name] = found.counts(), found.scores()
        del found, pairs  # Before the next field's are made.
    return counts, scores


def _split_off_examples(plan: Plan, trials: list[Trial]) -> tuple[Plan, list[Trial], list[Trial]]:
    """The plan and its trials without the cases that are examples or variants of one, and those trials."""
    if plan.is_unlabelled or not (shown := example_clusters_in(plan, trials)):
        return plan, trials, []
    # A shown answer can only flatter. So where the model is wrong even so, that may fail a gate.
    failed = {e.case.cluster for e in trials if e.is_example and e.is_answered and not is_perfect(plan, e)}
    rest, with_failed = ([e for e in trials if e.case.cluster not in out] for out in (shown, shown - failed))
    if failed and failed_gates(plan, with_failed).keys() - failed_gates(plan, rest).keys():
        shown -= failed
    cases = [each for each in plan.cases if each.cluster not in shown]
    if not cases:
        warning = tr("Every case is an example in the prompt, so the scores say nothing about other inputs.")
        return replace(plan, warnings=[*plan.warnings, warning]), trials, []
    warning = trn(
        "{count:,} case is left out of the scores, as the prompt has it as an example: {cases}.",
        "{count:,} cases are left out of the scores, as the prompt has them as examples: {cases}.",
        len(plan.cases) - len(cases),
        cases=listed((each.id for each in plan.cases if each.cluster in shown), quote=""),
    )
    return (
        replace(plan, cases=cases, warnings=[*plan.warnings, warning] if shown else plan.warnings),
        [each for each in trials if each.case.cluster not in shown],
        [each for each in trials if each.case.cluster in shown],
    )


def failed_gates(plan: Plan, trials: Sequence[Trial]) -> dict[str, GateResult]:
    """By name, apart from those on tags."""
    gates = ((gate, plan.aggregator(gate.metric)) for gate in plan.gates if not gate.label)
    scores = ((gate, metric and metric.aggregate(trials, {})) for gate, metric in gates)
    results = (gate_result(gate, score) for gate, score in scores if score)
    return {each.name: each for each in results if each.verdict == "fail"}


def with_all_scores(plan: Plan, trials: list[Trial], generated: Sequence[tuple[Trial, Trial]]) -> list[Trial]:
    """With the scores that depend on other trials too, such as stability."""
    variants = variant_results(trials, generated, _thresholds(plan))
    return _with_trial_scores(plan.aggregators, RunData(trials, plan.repeat, variants))


def breaks_of(
    plan: Plan, trials: Sequence[Trial], generated: Sequence[tuple[Trial, Trial]]
) -> tuple[Break, ...]:
    return _breaks(plan, variant_results(trials, generated, _thresholds(plan)), "")


def _breaks(plan: Plan, variants: Sequence[VariantResult], label: str) -> tuple[Break, ...]:
    findings = _findings(plan, variants, label)
    return findings.breaks if findings else ()


def _findings(plan: Plan, variants: Sequence[VariantResult], label: str) -> Findings | None:
    """Against the gate on robustness for this label, or else the recommended one."""
    own = [each for each in variants if not label or label in (each.original or each.trial).case.labels]
    if not any(each.broke for each in own) or not (robustness := plan.aggregator("robustness")):
        return None
    from promptboard.datasets.perturbations import perturb_to_json
    from promptboard.evals.breaks import find_breaks
    from promptboard.evals.variants import prompt_text

    gates = (each.threshold for each in plan.gates if (each.metric, each.label) == ("robustness", label))
    prompt = prompt_text(plan, [each.original for each in own if each.original])
    entries = perturb_to_json(plan.perturb)["synonyms"] if plan.perturb else ()
    return find_breaks(own, next(gates, robustness.recommended_gate or 0), prompt, entries)


def _with_variants(
    gate: GateResult,
    plan: Plan,
    variants: Sequence[VariantResult],
    overall: tuple[Break, ...],
    writer: WriterReport | None,
) -> GateResult:
    """Easy variants raise the mean, so it can't answer for one kind or word, or for variants never made."""
    metric, _, label = gate.name.partition("@")
    if metric != "robustness":
        return gate
    if breaks := _breaks(plan, variants, label) if label else overall:
        return replace(gate, verdict="fail", breaks=breaks)
    if writer and writer.unanswered and gate.verdict == "pass":
        return replace(gate, verdict="inconclusive", missing_variants=writer.unanswered)
    return gate


def _thresholds(plan: Plan) -> Thresholds:
    return Thresholds(plan.scorers, {gate.name: gate.threshold for gate in plan.gates})


def _with_trial_scores(aggregators: Sequence[Aggregator], data: RunData) -> list[Trial]:
    trials = list(data.trials)
    for aggregator in aggregators:
        for position, (score, note) in aggregator.score_trials(data).items():
            trial = trials[position]
            notes = {**trial.notes, aggregator.name: note} if note else trial.notes
            trials[position] = replace(trial, scores={**trial.scores, aggregator.name: score}, notes=notes)
    return trials


def _aggregate(
    aggregators: Sequence[Aggregator], trials: Sequence[Trial], locked: Mapping[str, float]
) -> dict[str, Score]:
    return {each.name: score for each in aggregators if (score := each.aggregate(trials, locked))}


def _slices(aggregators: Sequence[Aggregator], trials: Sequence[Trial]) -> dict[str, dict[str, Score]]:
    by_label: dict[str, list[Trial]] = {}
    for trial in trials:
        for label in trial.case.labels:
            by_label.setdefault(label, []).append(trial)
    return {label: _aggregate(aggregators, by_label[label], {}) for label in sorted(by_label)}


def gate_result(gate: Gate, score: Score) -> GateResult:
    """A pass holds with every unscored trial at its worst, and a failure with every one at its best."""
    met = [meets(value, gate.threshold, score.lower_is_better) for value in (score.least, score.most)]
    verdict: Verdict = "pass" if all(met) else "inconclusive" if any(met) else "fail"
    if math.isinf(score.most):  # A time or a cost has no worst value, and JSON has no infinity.
        score = replace(score, most=score.high)
    return GateResult(gate.name, gate.threshold, score, verdict)


def _verdict(gates: Sequence[GateResult], scores: Sequence[Score]) -> Verdict:
    """With no gate nothing can fail, but a run with missing scores is still not a pass."""
    verdicts = {gate.verdict for gate in gates}
    if "fail" in verdicts:
        return "fail"
    unsettled = "inconclusive" in verdicts if gates else any(score.unscored for score in scores)
    return "inconclusive" if unsettled else "pass"


def _gate_warnings(plan: Plan, run: Run) -> Iterator[str]:
    spans = [
        tr(
            "The interval of {gate.name} ({gate.score.low:.3f} to {gate.score.high:.3f}) spans its gate of "
            "{gate.threshold:g}.",
            gate=gate,
        )
        for gate in run.gates
        if gate.score.value is not None
        and not gate.unit
        and gate.score.low < gate.threshold < gate.score.high
    ]
    if spans:
        advice = tr("Other cases of this kind could give another verdict. Add cases to narrow it.")
        yield paragraph([*spans, advice])
    if any(each.unit == "seconds" for each in run.gates) and any(e.latency is None for e in run.trials):
        yield tr(
            "Replies from a batch have no latency, so the gate on latency can't pass. "
            "To time the model, evaluate with --fresh and without --batch."
        )
    for scorer in plan.scorers:
        error = scorer.builtin.error_rate()
        for gate in plan.gates:
            if gate.metric == scorer.name and abs(1 - scorer.worst - gate.threshold) < error:
                yield tr(
                    "The gate of {gate.threshold:g} on {gate.name} is finer than its detector can tell: on "
                    "public data about {error:.0%} of its verdicts are wrong. Read the cases that it flags, "
                    "and compare it with your own labels, using `promptboard calibrate`.",
                    gate=gate,
                    error=error,
                )


def _drift_warnings(plan: Plan, run: Run) -> Iterator[str]:
    if not (drift := plan.drift):
        return
    if run.drift and (fall := run.drift.value or 0) >= drift.warning:
        yield tr("{name} has fallen by {fall:.2f} since the lock.", name=drift.source.title(), fall=fall)
    if not run.drift and plan.has_drift_gate:
        yield tr(
            "Drift wasn't tested, as the lock has no {name} for these cases. Record one with --lock.",
            name=drift.source,
        )


def _metric_warnings(plan: Plan, run: Run) -> Iterator[str]:
    for each in plan.aggregators:
        if each.advisory:
            scores = ((trial.case.id, trial.scores.get(each.name)) for trial in run.trials)
            if low := listed((case for case, s in scores if s is not None and s < _REVIEW), quote=""):
                yield tr(
                    "Have a person review {cases}: {name} is under {limit:g}.",
                    cases=low,
                    name=each.name,
                    limit=_REVIEW,
                )
        if (
            isinstance(each, OwnAggregator)
            and run.metrics[each.name].value is None
            and each.statistic.problem
        ):
            yield tr(
                "{name} has no score: {reason}",
                name=each.name,
                reason=cut_message(each.statistic.problem, 300),
            )
    if "cost" in plan.run_metrics and any(each.is_answered and each.cost is None for each in run.trials):
        yield tr("The cost of some answers is unknown, so no gate on it can pass. Give a price with --price.")
    if literal := [each.name for each in plan.scorers if _is_low_by_rules(each, run)]:
        yield tr(
            "The score of {names} is literal, so a reply that says it in other words counts as a miss. "
            "To have a judge rule on the meaning, add --by-meaning --judge MODEL.",
            names=and_list(literal),
        )
    if run.wording_tested is False:
        yield untested_wording_warning(run.writer)
    if plan.perturb and "robustness" not in run.metrics:
        yield tr("No variant could be made, so robustness has no score. It needs an input of free text.")


def _is_low_by_rules(scorer: Scorer, run: Run) -> bool:
    """The rules can only miss a forbidden phrase, and a classifier grades the tone."""
    if scorer.builtin.judged or not scorer.builtin.by_meaning or scorer.name in ("forbidden", "sentiment"):
        return False
    value = run.metrics.get(scorer.name, _UNSCORED).value
    has_failed = any(each.verdict == "fail" and split_gate(each.name)[0] == scorer.name for each in run.gates)
    return has_failed or (value is not None and not meets(value, traits_of(scorer.name).gate or _LOW, False))


def _unscored_warnings(plan: Plan, trials: Sequence[Trial]) -> Iterator[str]:
    """Why answers that came have no score."""
    for name in (each.name for each in plan.scorers):
        unscored = (each for each in trials if each.status == "ok" and each.scores.get(name, 0) is None)
        notes = Counter(each.notes.get(name) or tr("it returned None") for each in unscored)
        for note, _ in notes.most_common(1):
            yield tr(
                "{name} left {count:,} of {total:,} answers unscored. Mostly: {reason}",
                name=name,
                count=notes.total(),
                total=len(trials),
                reason=cut_message(note, 300),
            )
