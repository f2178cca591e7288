"""What must not get worse while one metric gets better: other gated metrics, and critical tags."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from promptboard.core.i18n import tr
from promptboard.core.text.listing import listed
from promptboard.datasets.case import CRITICAL, Case
from promptboard.evals.aggregate import failed_gates, gate_result
from promptboard.evals.aggregators import Aggregator
from promptboard.evals.gates import Gate
from promptboard.evals.plan import Plan
from promptboard.evals.runner import Runner
from promptboard.evals.thresholds import meets
from promptboard.evals.units import amount
from promptboard.experiments.arms import PlanArm
from promptboard.experiments.experiment import MAX_MISSING, Cluster, Experiment
from promptboard.experiments.optimize.held_out import CaseSample
from promptboard.experiments.strict import CheckedDifferences

_TOLERANCE = 1e-9


def differences_once(experiment: Experiment, before: PlanArm, after: PlanArm) -> CheckedDifferences:
    """On all the experiment's clusters, with no early look, so the interval is a plain 95% one."""
    return experiment.compare(before, after, early=1e-9)


def tag_gates(plan: Plan, metrics: Sequence[Aggregator]) -> list[Gate]:
    """The gates on tags, and one that allows no miss in the critical cases if they have none."""
    gates = [each for each in plan.gates if each.label]
    if all(each.label != CRITICAL for each in gates) and any(CRITICAL in each.labels for each in plan.cases):
        gates += [Gate(each.name, CRITICAL, each.orient(1)) for each in metrics]
    return gates


@dataclass(frozen=True)
class Guards:
    """``metrics`` are the deciding one and all that are gated. Each check yields what got worse, in words."""

    plan: Plan
    runner: Runner
    metrics: Sequence[Aggregator]
    tags: Sequence[Gate]
    margin: float

    def is_tagged(self, case: Case) -> bool:
        return any(each.label in case.labels for each in self.tags)

    def tagged(self, sample: CaseSample) -> CaseSample:
        return CaseSample([group for group in sample.groups if any(map(self.is_tagged, group))])

    def of_metrics(
        self,
        sample: CaseSample,
        clusters: Sequence[Cluster],
        before: PlanArm,
        after: PlanArm,
        besides: Aggregator | None = None,
    ) -> Iterator[str]:
        for metric in (each for each in self.metrics if each is not besides):
            experiment = sample.experiment(self.runner, metric, clusters)
            gaps = differences_once(experiment, before, after)
            gate = next((e for e in self.plan.gates if e.name == metric.name), None)
            if gaps.missing > MAX_MISSING:
                yield _unscored(metric.name)
            elif gaps.mean < -_TOLERANCE:
                old, new = _means(experiment, before, after)
                misses_gate = gate and not meets(new, gate.threshold, metric.lower_is_better)
                if misses_gate or gaps.below(0) or gaps.mean <= -self.margin:
                    yield _fell(metric.name, old, new)

    def of_tags(self, sample: CaseSample, before: PlanArm, after: PlanArm) -> Iterator[str]:
        """Any fall counts: there are seldom enough such cases to show one."""
        for gate in self.tags:
            metric = self.plan.aggregator(gate.metric)
            assert metric
            experiment = sample.experiment(self.runner, metric, keeps=lambda e: gate.label in e.labels)  # noqa: B023
            gaps = differences_once(experiment, before, after)
            if gaps.mean < -_TOLERANCE:
                yield _fell(gate.name, *_means(experiment, before, after))
            elif gaps.strict.mean < -_TOLERANCE or gaps.missing > MAX_MISSING:
                yield _unscored(gate.name)

    def broken_critical_cases(self, halves: Iterable[tuple[CaseSample, PlanArm, PlanArm]]) -> Iterator[str]:
        """Others that were fixed may hide them in their tag's score."""
        broken = [
            flip.after.case
            for sample, before, after in halves
            for metric in self.metrics
            for flip in sample.experiment(self.runner, metric).flips(before, after, -1)
        ]
        if names := listed((each.id for each in broken if self.is_tagged(each)), 10, ""):
            yield tr("No critical tag scores lower, but these critical cases do: {cases}.", cases=names)

    def missed_gates(self, arm: PlanArm) -> Iterator[str]:
        for gate in failed_gates(self.plan, arm.scored_trials()).values():
            if gate.score.value is not None:
                yield tr(
                    "On the held-out cases, the new prompt misses its gate of {gate:g} on {name}, with "
                    "{score:.3g}.",
                    gate=gate.threshold,
                    name=gate.name,
                    score=gate.score.value,
                )

    def of_whole_run(self, clusters: Sequence[Cluster], before: PlanArm, after: PlanArm) -> Iterator[str]:
        """A gate on time or cost is a budget: within it, more is no worse."""
        shown = before.examples | after.examples
        cases = [at for each in clusters for at in each if at not in shown]
        for gate in self.plan.gates:
            if not (metric := self.plan.run_metrics.get(gate.metric)) or not cases:
                continue
            sides = [[trial for at in cases for trial in arm.trials[at]] for arm in (before, after)]
            old, new = map(metric.value, sides)
            if old is None or new is None or not (score := metric.aggregate(sides[1], {})):
                yield _unscored(gate.name)
                continue
            loss = metric.orient(old) - metric.orient(new)
            misses_gate = gate_result(gate, score).verdict != "pass"
            if (misses_gate and loss > _TOLERANCE) or (not metric.unit and loss >= self.margin):
                yield _fell(gate.name, old, new, metric.unit)


def _means(experiment: Experiment, before: PlanArm, after: PlanArm) -> tuple[float, float]:
    paired = experiment.paired_scores([before, after], experiment.clusters).values()
    old, new = zip(*(case for cluster in paired for case in cluster), strict=True)
    return fmean(old), fmean(new)


def _fell(name: str, old: float, new: float, unit: str = "") -> str:
    return tr(
        "{name} got worse, from {old} to {new}.", name=name, old=amount(old, unit), new=amount(new, unit)
    )


def _unscored(name: str) -> str:
    return tr("Too many cases lack a score to tell whether {name} got worse.", name=name)
