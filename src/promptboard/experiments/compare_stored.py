"""Compare what the store holds: two runs, or two versions of a prompt."""

from __future__ import annotations

from dataclasses import dataclass

from promptboard.core.jsondata import digest
from promptboard.datasets.case import Case
from promptboard.evals.aggregators import Aggregator
from promptboard.evals.log import parse
from promptboard.evals.results import Run
from promptboard.experiments.arms import Arm
from promptboard.experiments.experiment import Experiment, clusters_of
from promptboard.experiments.results import Effect, Flip, effect_of
from promptboard.prompts.spec import Change, PromptSpec, setting_changes, spec_from_texts
from promptboard.store.events import Version


@dataclass(frozen=True)
class MetricComparison:
    metric: str
    effect: Effect
    broken: list[Flip]
    fixed: list[Flip]


def compare_runs(a: Run, b: Run) -> dict[str, MetricComparison]:
    """Each metric of both runs, on the cases that both have, as ``compare`` finds if it asks them all."""
    before, after = Arm().add(a.trials, _content), Arm().add(b.trials, _content)
    shared = [(key, trials[0].case) for key, trials in after.trials.items() if key in before.trials]
    found = {}
    for name in filter(a.metrics.__contains__, b.metrics):
        scored = (
            (key, case)
            for key, case in shared
            if all(name in arm.trials[key][0].scores for arm in (before, after))
        )
        experiment = Experiment(Aggregator(name, b.metrics[name].lower_is_better), clusters_of(scored))
        broken, fixed = (experiment.flips(before, after, sign) for sign in (-1, 1))
        found[name] = MetricComparison(name, effect_of(experiment.compare(before, after)), broken, fixed)
    return found


def changes_between(a: Run, b: Run) -> list[Change]:
    if a.prompt and b.prompt:
        changes = a.prompt.diff(b.prompt)
    else:
        changes = spec_from_texts(a.sections, a.settings).diff(spec_from_texts(b.sections, b.settings))
    return changes + setting_changes({"model": a.model}, {"model": b.model})


def version_changes(old: Version, new: Version) -> list[Change]:
    if old.spec and new.spec:
        return parse(PromptSpec, old.spec).diff(parse(PromptSpec, new.spec))
    before, after = (
        spec_from_texts([(each["name"], each["text"]) for each in version.sections], version.settings)
        for version in (old, new)
    )
    return before.diff(after)


def _content(case: Case) -> str:
    """A run that 0.1.0 stored lacks its cases' hashes, and an id such as "row 7" can move."""
    return digest([case.inputs, case.expected, case.columns])
