"""Find a better or a shorter prompt, and prove it on cases that the search never saw."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, Unpack

from promptboard.capture.project import watch_files
from promptboard.core.i18n import comma_list, paragraph, tr, trn
from promptboard.core.jsondata import digest, plain
from promptboard.evals.draws import Draw
from promptboard.evals.runner import Runner, RunOptions
from promptboard.evals.suite import plan_of
from promptboard.experiments.deciding import with_metric
from promptboard.experiments.experiment import DEFAULT_MARGIN
from promptboard.experiments.log import common_fields, write_result
from promptboard.experiments.lookup import Cases, Lockable, entry_of, find_suite
from promptboard.experiments.optimize.drafts import example_clusters, tokens_in
from promptboard.experiments.optimize.guards import differences_once
from promptboard.experiments.optimize.held_out import CaseSample, record_use
from promptboard.experiments.optimize.improve import improve
from promptboard.experiments.optimize.moves import Proposer
from promptboard.experiments.optimize.repair import repair_counts
from promptboard.experiments.optimize.results import Goal, Optimization, ProposedChange
from promptboard.experiments.optimize.search import Search
from promptboard.experiments.optimize.setup import SearchSettings, SearchSetup, set_up
from promptboard.experiments.optimize.shorten import holds, shorten
from promptboard.experiments.optimize.source.write import SourceWriter
from promptboard.experiments.optimize.start import CannotSearch, proposer_for, start_search, verdict_size
from promptboard.experiments.optimize.verdict import HeldOutTest, judge_on_held_out
from promptboard.experiments.results import Effect, effect_of
from promptboard.models.model import ModelChoice
from promptboard.prompts.spec import setting_changes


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
            result = _result(setup, runner, setup.metrics[0].name, str(error), is_complete=False)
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
        result = _conclude(setup, search, proposer)
        write_result(runner.database, replace(result, prompt=None), setup.plan.target.fingerprint)

    def apply() -> Optimization:
        if not source or result.verdict == "none":
            return result
        model = setup.plan.models[0].name if setup.locked else ""
        written, warnings = source.write(search.target, search.best, search.arm(search.best), model)
        return replace(result, written=written, warnings=[*result.warnings, *warnings])

    return result, apply


def _conclude(setup: SearchSetup, search: Search, proposer: Proposer) -> Optimization:
    runner, writer = search.budget.runner, proposer.writer
    tried = sum(bool(arm.trials) for draft, arm in search.arms.items() if draft != search.target.start)
    known: dict[str, Any] = {"candidates": tried, "writer": writer and writer.counts()}
    if writer and writer.errors:
        runner.notes.append(
            tr(
                "The writer gave no answer to {count} of its requests: {error}",
                count=len(writer.errors),
                error=writer.errors[0][:300],
            )
        )
    extra = tokens_in(search.best) - tokens_in(search.target.start)
    size = min(verdict_size(setup, search.gain), (search.budget.left(extra) - setup.critical_runs // 2) // 2)
    if reason := _why_untested(setup, search, tried, size):
        is_cut_short = runner.meter.stopped or search.is_cut_short or (writer and writer.errors)
        return _result(
            setup, runner, search.metric.name, reason, search, is_complete=not is_cut_short, **known
        )
    sample = CaseSample(setup.held_out.groups[:size])
    candidate = digest(
        plain([search.best, setup.plan.target.fingerprint, [e.name for e in setup.plan.models]])
    )
    runner.notes += record_use(runner.database, setup.plan.target.name, sample, candidate)
    reference, draw = (setup.locked, Draw.retest(setup.plan.repeat)) if setup.locked else (setup.plan, None)
    critical = search.guards.tagged(setup.held_out)
    test = judge_on_held_out(search, setup.settings.goal, sample, critical, reference, draw)
    runner.notes += test.warnings
    changes, difference = _changes(setup, search, test), effect_of(test.gaps)
    known |= {
        "is_complete": test.is_settled,
        "difference": difference,
        "before": test.sides[0],
        "after": test.sides[1],
        "broken": test.experiment.flips(*test.arms, -1),
        "fixed": test.experiment.flips(*test.arms, 1),
    }
    if not test.is_proved:
        return _result(
            setup, runner, search.metric.name, test.reason, search, test, rejected=changes, **known
        )
    if proposer.locked_scores:
        pairs = [(search.reference, search.arm(search.best)), test.arms]
        known["repair"] = repair_counts(pairs, proposer.locked_scores, search.metric)
    reason = paragraph(_proved(setup, search.metric.name, difference, -extra, changes))
    shown = sorted(example_clusters(search.best))
    return replace(
        _result(setup, runner, search.metric.name, reason, search, test, changes=changes, **known),
        verdict="better" if setup.settings.goal == "score" else "cheaper",
        examples=[search.sample.cases[each[0]].id for each in shown],
        prompt=search.target.plan_of(search.best).target.prompt,
    )


def _why_untested(setup: SearchSetup, search: Search, tried: int, size: int) -> str:
    """Empty if the best draft goes on to the held-out cases."""
    runner, unused = search.budget.runner, tr("The held-out cases were not used.")
    has_candidate = setup.locked or search.best != search.target.start
    if runner.meter.stopped or (has_candidate and size < setup.least_held_out):
        search.is_cut_short = True
        return paragraph(
            [tr("It stopped before the search was over. Raise the limit, or run it again."), unused]
        )
    if setup.locked:
        experiment = search.experiment(search.best)
        asked = [each for each in experiment.clusters if each[0] in search.arm(search.best).trials]
        gaps = differences_once(
            replace(experiment, clusters=asked), search.reference, search.arm(search.best)
        )
        if gaps.mean > -setup.settings.margin:
            return ""
        reason = tr(
            "On {model}, the best prompt that was found is {loss:.2f} behind the locked one.",
            model=setup.plan.models[0].name,
            loss=-gaps.mean,
        )
    elif has_candidate:
        return ""
    elif search.objections:
        reason = paragraph(
            [tr("Each candidate that did well made something else worse."), search.objections[0]]
        )
    elif setup.settings.goal == "tokens":
        reason = tr("No cut was found that keeps the score.")
    elif not search.losses():
        reason = tr("The prompt already gets every case of the search right. Add harder cases.")
    else:
        reason = trn(
            "{count} candidate was tried, and it showed no clear gain.",
            "{count} candidates were tried, and none showed a clear gain.",
            tried,
        )
    limit = tr("The limit left some candidates untried.") if search.is_cut_short else ""
    hint = "" if setup.writer else tr("With --writer MODEL, a model also rewrites sections.")
    return paragraph([reason, unused, limit, hint])


def _changes(setup: SearchSetup, search: Search, test: HeldOutTest) -> list[ProposedChange]:
    found = []
    for at, (prompt, draft) in enumerate(zip(search.target.prompts, search.best, strict=True)):
        for name, change, tokens in prompt.changes(
            draft, [name for own, name in search.effects if own == at]
        ):
            found.append(ProposedChange(**vars(change), effect=search.effects[at, name], tokens=tokens))
    if setup.locked:
        (change,) = setting_changes(*({"model": each.model} for each in test.sides))
        start = search.arm(search.target.start)
        effect = effect_of(differences_once(search.experiment(search.target.start), search.reference, start))
        found.append(ProposedChange(**vars(change), effect=effect, tokens=0))
    return [replace(found[0], effect=effect_of(test.gaps))] if len(found) == 1 else found


def _proved(
    setup: SearchSetup, metric: str, difference: Effect, saved: int, changes: Sequence[ProposedChange]
) -> Iterator[str]:
    if setup.settings.goal == "score":
        yield tr(
            "On {count:,} cases that the search never saw, {metric} is better by {gain:.2f}.",
            count=difference.cases,
            metric=metric,
            gain=difference.value,
        )
        return
    if setup.locked:
        yield tr("It is cheaper on {model} than the locked one.", model=setup.plan.models[0].name)
    else:
        yield tr("It saves about {count:,} tokens a call.", count=saved)
    yield tr(
        "On {count:,} cases that the search never saw, {metrics} is shown not to fall by {margin:g} or more.",
        count=difference.cases,
        metrics=comma_list(each.name for each in setup.metrics),
        margin=setup.settings.margin,
    )
    if removed := [each.name for each in changes if each.how == "removed"]:
        yield tr(
            "These cases don't need {names}, but inputs that they leave out may.", names=comma_list(removed)
        )


def _result(
    setup: SearchSetup,
    runner: Runner,
    metric: str,
    reason: str,
    search: Search | None = None,
    test: HeldOutTest | None = None,
    **known: Any,
) -> Optimization:
    plan, experiments = setup.plan, [test.experiment] if test else []
    return Optimization(
        name=plan.target.name,
        metric=metric,
        reason=reason,
        verdict="none",
        goal=setup.settings.goal,
        model=plan.models[0].name if plan.models else search.models if search else "",
        margin=setup.settings.margin,
        cases=len(setup.search.groups) + len(setup.held_out.groups),
        held_out=len(setup.held_out.groups),
        replies=runner.cache.replies,
        prompt=plan.target.prompt,
        **known,
        **common_fields(runner, experiments, plan.warnings),
    )
