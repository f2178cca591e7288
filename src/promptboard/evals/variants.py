"""The variants of many cases. Paraphrases are counted and stored like any reply."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import replace

from promptboard.core.i18n import trn
from promptboard.datasets.case import Case
from promptboard.datasets.perturbations import KINDS, Perturb, variants_of
from promptboard.errors import ProviderError
from promptboard.evals.meter import Stopped
from promptboard.evals.plan import Plan
from promptboard.evals.runner import Job, Runner, run_workers
from promptboard.models.model import adapter_of, chain_of
from promptboard.runtime.scope import scoped


async def make_variants(
    plan: Plan, runner: Runner, fresh: bool = False, progress: Callable[[int, int], object] | None = None
) -> list[list[Case]]:
    """A case whose paraphrase got no answer keeps its other variants, and the runner warns of it."""
    cases, perturb = plan.cases, plan.perturb or Perturb()
    made: dict[int, list[Case]] = {}
    missed: list[Exception] = []
    queue, options, models = enumerate(cases), runner.options, chain_of(perturb.paraphraser)[:1]
    by_rule = [kind for kind in perturb.kinds or KINDS if kind != "paraphrase"]
    rules = replace(perturb, paraphraser=None, kinds=by_rule if perturb.kinds else ()) if models else perturb

    async def work() -> None:
        for index, case in queue:
            try:
                with scoped(models=models, harness=runner.recorder(Job(plan, case, fresh=fresh))):
                    made[index] = await variants_of(case, plan.target, perturb)
            except (ProviderError, Stopped) as error:
                missed.append(error)
                made[index] = await variants_of(case, plan.target, rules) if by_rule else []
            if progress:
                progress(len(made), len(cases))
            await asyncio.sleep(0)  # Rules never wait, and Ctrl-C needs a turn of the loop.

    workers = (options.get("concurrency") or adapter_of(models[0]).concurrency) if models else 1
    await run_workers(work, workers)
    if missed:
        runner.notes.append(
            trn(
                "{count} case got no paraphrase. Run again to add it. {error}",
                "{count} cases got no paraphrase. Run again to add them. {error}",
                len(missed),
                error=missed[0],
            )
        )
    return [made[index] for index in range(len(cases))]
