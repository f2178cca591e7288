"""Find a better or a shorter prompt, and prove it on cases that the search never saw."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Unpack

from promptboard.capture.project import watch_files
from promptboard.core.i18n import error_message
from promptboard.evals.runner import Runner, RunOptions
from promptboard.evals.suite import plan_of
from promptboard.experiments.deciding import with_metric
from promptboard.experiments.experiment import DEFAULT_MARGIN
from promptboard.experiments.log import write_result
from promptboard.experiments.lookup import Cases, Lockable, entry_of, find_suite
from promptboard.experiments.optimize.conclusion import conclude, result_of
from promptboard.experiments.optimize.improve import improve
from promptboard.experiments.optimize.results import Goal, Optimization
from promptboard.experiments.optimize.setup import SearchSettings, SearchSetup, set_up
from promptboard.experiments.optimize.shorten import holds, shorten
from promptboard.experiments.optimize.source.write import SourceWriter
from promptboard.experiments.optimize.start import CannotSearch, proposer_for, start_search
from promptboard.models.model import ModelChoice


def optimize(
    target: Lockable,
    cases: Cases | None = None,
    *,
    writer: ModelChoice | None = None,
    section: str | Collection[str] = (),
    goal: Goal = "score",
    write: bool = False,
    keep: str | Collection[str] = (),
    metric: str | None = None,
    margin: float = DEFAULT_MARGIN,
    max_growth: int | None = None,
    seed: int = 0,
    **options: Unpack[RunOptions],
) -> Optimization:
    """Search on half of the cases, and test the best candidate once on the others.

    ``writer`` is a model that rewrites sections. Only ``section`` may change, if it is given, and nothing in
    ``keep``. With ``write``, a proved result is written to the source, or a ``UsageError`` says why not.
    """
    if write:
        watch_files()
    sections, kept = ([each] if isinstance(each, str) else list(each) for each in (section, keep))
    settings = SearchSettings(
        goal=goal,
        writer=writer,
        sections=sections,
        keep=kept,
        metric=metric,
        margin=margin,
        max_growth=max_growth,
        seed=seed,
        write=write,
    )
    plan = plan_of(with_metric(find_suite(target, cases), metric))
    result, apply = run_search(set_up(plan, entry_of(target), settings, options.get("model")), options)
    return apply() if write else result


def run_search(
    setup: SearchSetup, options: RunOptions, on_best: Callable[[float, int], object] = lambda *_: None
) -> tuple[Optimization, Callable[[], Optimization]]:
    """The result, and a function that writes its changes to the source. That needs ``write`` to be set."""
    source = SourceWriter(setup.plan) if setup.settings.write else None
    with Runner(options) as runner:
        try:
            search = start_search(setup, runner, on_best)
        except CannotSearch as error:
            result = result_of(setup, runner, setup.metrics[0].name, error_message(error), is_complete=False)
            return result, lambda: result
        if source:
            source.add_files_of(search.target)
        proposer = proposer_for(setup, search)
        if setup.settings.goal == "score":
            improve(search, proposer)
        else:
            if setup.locked:
                improve(search, proposer, lambda: holds(search, search.best))
            if not setup.locked or holds(search, search.best):
                shorten(search, proposer)
        result = conclude(setup, search, proposer)
        write_result(runner.database, replace(result, prompt=None), setup.plan.target.fingerprint)

    def apply() -> Optimization:
        if not source or result.verdict == "none":
            return result
        model = setup.plan.models[0].name if setup.locked else ""
        tested = [first for first, *_ in search.arm(search.best).trials.values()]
        written, warnings = source.write(search.target, search.best, tested, model)
        return replace(result, written=written, warnings=[*result.warnings, *warnings])

    return result, apply
