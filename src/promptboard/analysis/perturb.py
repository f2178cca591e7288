"""A suite's cases with their variants, to be written to a file and reviewed."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

from promptboard.analysis.dataset import cases_of
from promptboard.bridge import run_sync
from promptboard.evals.case import Case
from promptboard.evals.perturbations import KINDS, Perturb, variants_of
from promptboard.evals.runner import Job, Runner, RunOptions, Subject
from promptboard.evals.stand_ins import StandIns
from promptboard.evals.suite import Suite
from promptboard.evals.target import Target
from promptboard.models.model import chain_of
from promptboard.runtime.scope import scoped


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

    def summary(self) -> dict[str, Any]:
        counts = {"cases": self.originals, "variants": sum(self.kinds.values()), "kinds": self.kinds}
        return {**counts, "calls": self.calls, "cost": self.cost, "warnings": self.warnings}


def perturb(suite: Suite, settings: Perturb | None = None, **options: Unpack[RunOptions]) -> Variants:
    """Vary every case. The target is not called; paraphrases are counted and stored like any reply."""
    settings = settings or (suite.perturb if isinstance(suite.perturb, Perturb) else Perturb())
    target, read = cases_of(suite)
    subject = Subject(target, (), chain_of(settings.paraphraser)[:1], (), StandIns())
    with Runner(options) as runner:
        made = run_sync(_varied(read.cases, subject, settings, runner))
    cases: list[Case] = []
    # Once they have ids, rows with equal inputs would count as independent unless they share one.
    names: dict[str, str] = {}
    for case, own in zip(read.cases, made, strict=True):
        name = names.setdefault(case.cluster, case.id)
        cases += [replace(each, id=name, group=each.group or "baseline") for each in (case, *own)]
    counts = Counter(each.columns["perturbation"] for own in made for each in own)
    missed = [kind for kind in settings.kinds if not counts[kind]]
    if settings.paraphraser is not None and not settings.kinds and not counts["paraphrase"]:
        missed.append("paraphrase")
    warnings = [*read.warnings, *(f'No case got a variant of the kind "{kind}".' for kind in missed)]
    kinds = {kind: counts[kind] for kind in KINDS if counts[kind]}
    return Variants(suite, target, cases, len(read.cases), kinds, runner.meter.calls, runner.cost, warnings)


async def _varied(
    cases: Sequence[Case], subject: Subject, settings: Perturb, runner: Runner
) -> list[list[Case]]:
    made: dict[int, list[Case]] = {}
    queue, options = enumerate(cases), runner.options
    since = runner.started if options.get("fresh") else 0.0
    workers = (options.get("concurrency") or subject.models[0].connect().concurrency) if subject.models else 1

    async def work() -> None:
        for index, case in queue:
            with scoped(models=subject.models, harness=runner.recorder(Job(subject, case), since)):
                made[index] = await variants_of(case, subject.target, settings)
            if progress := options.get("progress"):
                progress(len(made), len(cases))
            await asyncio.sleep(0)  # Rules never wait, and Ctrl-C needs a turn of the loop.

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(workers):
                group.create_task(work())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [made[index] for index in range(len(cases))]
