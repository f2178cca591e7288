"""From a finished search to its result."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from promptboard.core.i18n import comma_list, cut_message, paragraph, tr, trn
from promptboard.core.jsondata import digest, plain
from promptboard.evals.draws import Draw
from promptboard.evals.runner import Runner
from promptboard.experiments.log import common_fields
from promptboard.experiments.optimize.drafts import example_clusters, tokens_in
from promptboard.experiments.optimize.editable import section_text
from promptboard.experiments.optimize.guards import differences_once
from promptboard.experiments.optimize.held_out import CaseSample, record_use
from promptboard.experiments.optimize.moves import Proposer
from promptboard.experiments.optimize.repair import repair_counts
from promptboard.experiments.optimize.results import Optimization, ProposedChange
from promptboard.experiments.optimize.search import Search
from promptboard.experiments.optimize.setup import SearchSetup
from promptboard.experiments.optimize.start import verdict_size
from promptboard.experiments.optimize.verdict import HeldOutTest, judge_on_held_out
from promptboard.experiments.results import Effect, effect_of
from promptboard.prompts.spec import setting_changes


def conclude(setup: SearchSetup, search: Search, proposer: Proposer) -> Optimization:
    runner, writer = search.budget.runner, proposer.writer
    tried = sum(bool(arm.trials) for draft, arm in search.arms.items() if draft != search.target.start)
    known: dict[str, Any] = {"candidates": tried, "writer": writer and writer.counts()}
    if writer and writer.errors:
        runner.notes.append(
            tr(
                "The writer gave no answer to {count} of its requests: {error}",
                count=len(writer.errors),
                error=cut_message(writer.errors[0], 300),
            )
        )
    extra = tokens_in(search.best) - tokens_in(search.target.start)
    size = min(verdict_size(setup, search.gain), (search.budget.left(extra) - setup.critical_runs // 2) // 2)
    if reason := _why_untested(setup, search, tried, size):
        is_cut_short = (
            runner.meter.stopped
            or search.is_cut_short
            or search.has_lost_candidate
            or (writer and writer.errors)
        )
        return result_of(
            setup, runner, search.metric.name, reason, search, is_complete=not is_cut_short, **known
        )
    sample = CaseSample(setup.held_out.groups[:size])
    candidate = digest(
        plain([search.best, setup.plan.target.fingerprint, [e.name for e in setup.plan.models]])
    )
    runner.notes += record_use(runner.database, setup.plan.target.name, sample, candidate)
    # Only a run that passed is locked, so a locked text's stored replies are too good, on either side.
    draw = (Draw.retest if setup.entry else Draw.evaluation)(setup.plan.repeat)
    critical = search.guards.tagged(setup.held_out)
    test = judge_on_held_out(search, setup.settings.goal, sample, critical, setup.locked or setup.plan, draw)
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
        return result_of(
            setup, runner, search.metric.name, test.reason, search, test, rejected=changes, **known
        )
    if proposer.locked_scores:
        pairs = [(search.reference, search.arm(search.best)), test.arms]
        known["repair"] = repair_counts(pairs, proposer.locked_scores, search.metric)
    runner.notes += _cautions(search, proposer)
    reason = paragraph(_proved(setup, search.metric.name, difference, -extra, changes))
    shown = sorted(example_clusters(search.best))
    return replace(
        result_of(setup, runner, search.metric.name, reason, search, test, changes=changes, **known),
        verdict="better" if setup.settings.goal == "score" else "cheaper",
        examples=[search.sample.cases[each[0]].id for each in shown],
        prompt=search.target.plan_of(search.best).target.prompt,
    )


def _why_untested(setup: SearchSetup, search: Search, tried: int, size: int) -> str:
    """Empty if the best draft goes on to the held-out cases."""
    runner, unused = search.budget.runner, tr("The held-out cases were not used.")
    has_candidate = setup.locked or search.best != search.target.start
    if has_candidate and size < setup.least_held_out and not runner.meter.stopped:
        search.is_cut_short = True
        return paragraph([tr("The limit leaves too little to test the best candidate. Raise it."), unused])
    if runner.meter.stopped:
        return paragraph([tr("It stopped before the search was over."), unused])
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
    elif not tried and search.losses():
        reason = tr("No change was tried.")
    elif not search.losses():
        reason = tr("The prompt already gets every case of the search right. Add harder cases.")
    else:
        reason = trn(
            "{count} candidate was tried, and it showed no clear gain.",
            "{count} candidates were tried, and none showed a clear gain.",
            tried,
        )
    limit = tr("The limit left some candidates untried.") if search.is_cut_short else ""
    errors = tr("Errors kept some candidates from being ranked.") if search.has_lost_candidate else ""
    hint = "" if setup.writer else tr("With --writer MODEL, a model also rewrites sections.")
    return paragraph([reason, unused, limit, errors, hint])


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


def _cautions(search: Search, proposer: Proposer) -> Iterator[str]:
    """What the diff of a proved change doesn't show."""
    cases = search.sample.cases
    if twins := sum(len({cases[at].cluster for at in each}) - 1 for each in example_clusters(search.best)):
        yield trn(
            "{count} other case is a near-duplicate of a new example, and would flatter later scores. "
            "Remove it, or give it that example's id.",
            "{count} other cases are near-duplicates of new examples, and would flatter later scores. "
            "Remove them, or give each its example's id.",
            twins,
        )
    for at, name in proposer.only if proposer.locked else ():
        versions = (search.target.start, proposer.locked, search.best)
        edited, locked, repaired = (section_text(each[at], name) for each in versions)
        if edited and edited != locked and repaired == locked:
            yield tr(
                'This undoes the whole edit of "{name}". If that holds a rule which must stay, give the '
                "cases that need it the tag critical.",
                name=search.target.prompts[at].prefix + name,
            )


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


def result_of(
    setup: SearchSetup,
    runner: Runner,
    metric: str,
    reason: str,
    search: Search | None = None,
    test: HeldOutTest | None = None,
    **known: Any,
) -> Optimization:
    plan, experiments = setup.plan, [test.experiment] if test else []
    if search:
        experiments.append(whole := search.experiment(search.target.start))
        whole.paired_scores(list(search.arms.values()), [])  # So that it reports every arm's errors.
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
