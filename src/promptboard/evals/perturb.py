"""A suite's cases with their variants, to be written to a file and reviewed."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Unpack

from promptboard.core.concurrency import run_sync
from promptboard.core.i18n import tr
from promptboard.core.jsondata import plain
from promptboard.datasets.case import ANSWER_CHANGING_KINDS, Case
from promptboard.datasets.perturbations import KINDS, Perturb
from promptboard.evals.adaptability import tests_wording, untested_wording_warning
from promptboard.evals.plan import Plan
from promptboard.evals.results import WriterReport
from promptboard.evals.runner import Runner, RunOptions
from promptboard.evals.suite import Suite, source_of, target_of
from promptboard.evals.variants import make_variants
from promptboard.models.model import chain_of
from promptboard.runtime.target import Target


@dataclass(frozen=True)
class Variants:
    """``cases`` holds each original and then its variants. ``kinds`` counts the variants that were made."""

    suite: Suite
    target: Target
    cases: list[Case]
    originals: int
    kinds: dict[str, int]
    calls: int
    cost: float | None
    warnings: list[str]
    writer: WriterReport | None = None

    def summary(self) -> dict[str, Any]:
        counts = {"cases": self.originals, "variants": sum(self.kinds.values()), "kinds": self.kinds}
        spent = {"calls": self.calls, "cost": self.cost}
        return {**counts, **spent, "writer": plain(self.writer), "warnings": self.warnings}


def perturb(suite: Suite, settings: Perturb | None = None, **options: Unpack[RunOptions]) -> Variants:
    """Vary every case. The target is not called; the writer's and the judge's replies are stored."""
    settings = settings or (suite.perturb if isinstance(suite.perturb, Perturb) else Perturb())
    target = target_of(suite)
    read = source_of(suite).read(target)
    with Runner(options) as runner:
        plan = Plan(target, read.cases, perturb=settings, judges=chain_of(suite.judge))
        made, writer = run_sync(make_variants(plan, runner, progress=options.get("progress")))
    cases: list[Case] = []
    # Once they have ids, rows with equal inputs would count as independent unless they share one.
    names: dict[str, str] = {}
    for case, own in zip(read.cases, made, strict=True):
        name = names.setdefault(case.cluster, case.id)
        cases += [replace(each, id=name, group=each.group or "baseline") for each in (case, *own)]
    counts = Counter(each.columns["perturbation"] for own in made for each in own)
    missed = [kind for kind in settings.kinds if not counts[kind]]
    warnings = [
        *read.warnings,
        *runner.notes,
        *(tr('No case got a variant of the kind "{kind}".', kind=kind) for kind in missed),
    ]
    if counts and not tests_wording(counts.keys() - ANSWER_CHANGING_KINDS):
        warnings.append(untested_wording_warning(writer))
    kinds = {kind: counts[kind] for kind in KINDS if counts[kind]}
    return Variants(
        suite, target, cases, len(read.cases), kinds, runner.meter.calls, runner.cost, warnings, writer
    )
