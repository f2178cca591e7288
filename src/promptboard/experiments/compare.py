"""Is B better than A?"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, Unpack

from promptboard.core.messages import total_cost
from promptboard.errors import DefinitionError, LockError, UsageError
from promptboard.evals.runner import Runner, RunOptions
from promptboard.evals.suite import MAX_REPEAT, Suite
from promptboard.experiments.check import described
from promptboard.experiments.experiment import (
    DEFAULT_MARGIN,
    Sample,
    Sampler,
    Unit,
    checked_margin,
    deciding_scorer,
    effect_of,
    oriented,
    units_of,
)
from promptboard.experiments.lock import Lockable, Locked, label, locked, tested_label, tested_model
from promptboard.experiments.results import Comparison, Effect, Side
from promptboard.experiments.snapshot import between, changes_between, snapshot_of
from promptboard.experiments.strict import CheckedDifferences
from promptboard.models.model import Model, ModelChoice
from promptboard.runtime.prompt import compiled_of
from promptboard.stats.paired import Differences

CaseSource = str | os.PathLike[str] | Iterable[Mapping[str, Any]]

# With more than this share of the cases unscored, the rest can't show that two prompts are the same.
_MOST_MISSING = 0.1


def compare(
    a: Lockable,
    b: Callable[..., Any] | str | Suite | None = None,
    cases: CaseSource | None = None,
    *,
    models: tuple[ModelChoice, ModelChoice] | None = None,
    metric: str | None = None,
    margin: float = DEFAULT_MARGIN,
    seed: int = 0,
    **options: Unpack[RunOptions],
) -> Comparison:
    """Compare two prompts on ``cases``, or on those of a suite given as ``a``.

    With ``models``, A and B run on one each, and ``b`` may be left out. With neither ``b`` nor ``models``,
    the locked version of ``a`` is A, and today's is B.
    """
    margin, offset = checked_margin(margin), 0
    chosen = models or (options.get("model"),) * 2
    warnings: list[str] = []
    if b is None and models is None:
        if not isinstance(cases, str | os.PathLike | None):
            raise UsageError("To compare with the lock, name the file of cases.")
        found = locked(a, cases)
        suites, labels = (_as_locked(found, warnings), found.suite), ("locked", "now")
        chosen = (options.get("model") or _tested(found), found.model(options.get("model")))
        # The replies that passed the gate were lucky ones, so the locked prompt gets others.
        offset = MAX_REPEAT
    else:
        first = suite_for(a, cases)
        other = b.target if isinstance(b, Suite) else b
        suites = (first, first if other is None else replace(first, target=other))
        names = [suite._prepared.target.name for suite in suites]
        labels = (names[0], names[1]) if names[0] != names[1] else ("first", "second")
    scorer = deciding_scorer(suites[1], metric)
    before, after = (
        Sample(suite._subject(model), suite._prepared.cases.cases, range(1 + shift, 1 + shift + suite.repeat))
        for suite, model, shift in zip(suites, chosen, (offset, 0), strict=True)
    )
    deciding_scorer(suites[0], scorer.name)
    units = units_of(after.cases, scorer.applies, seed)
    identical = _identical(before, after) and not warnings
    with Runner(options) as runner:
        sampler = Sampler(runner, scorer)
        gaps = sampler.until(
            lambda d: _verdict(d, margin) != "inconclusive", before, after, units[: 0 if identical else None]
        )
    verdict: Any = "same" if identical else _verdict(gaps, margin)
    if verdict == "same" and gaps.count < (1 - _MOST_MISSING) * len(after.trials):
        verdict = "inconclusive"
    needed = gaps.needed(margin) if verdict == "inconclusive" else None
    more = needed and max(1, needed - gaps.count)
    paired = [u for u in after.trials if None not in (before.score(u, scorer), after.score(u, scorer))]
    return Comparison(
        verdict=verdict,
        reason="They are the same prompt on the same model."
        if identical
        else _reason(verdict, labels, gaps, margin, more),
        a=_side(labels[0], before, paired, sampler),
        b=_side(labels[1], after, paired, sampler),
        difference=Effect(0, 0, 0, 0) if identical else effect_of(gaps),
        margin=margin,
        cases=len(units),
        more_cases=more,
        broken=sampler.flips(before, after, -1),
        fixed=sampler.flips(before, after, 1),
        **sampler.account(suites[1]._prepared.target.name, [*warnings, *suites[1]._prepared.warnings]),
    )


def suite_for(target: Lockable, cases: CaseSource | None) -> Suite:
    from promptboard.evals.locate import locate
    from promptboard.evals.spec import SuiteSpec

    found = (
        target.suite()
        if isinstance(target, SuiteSpec)
        else locate(target)
        if isinstance(target, str)
        else target
    )
    if isinstance(found, Suite):
        return found if cases is None else replace(found, cases=cases)
    return locked(target).suite if cases is None else Suite(found, cases)


def _as_locked(found: Locked, warnings: list[str]) -> Suite:
    target = found.suite._prepared.target
    if not target.prompt:
        raise LockError(f"{target.name} is a function, and the lock can't restore code. Name both versions.")
    now = snapshot_of(target)
    lost = [change for change in changes_between(found.entry.prompt, now) if change.kind == "code"]
    warnings += [
        f"Both sides run on today's code: {described(each)}, which the lock can't undo." for each in lost
    ]
    try:
        return replace(found.suite, target=between(target.prompt, found.entry.prompt, now, lost))
    except DefinitionError as error:
        raise LockError(
            f"The locked version doesn't fit today's parameters or types, so it can't be rebuilt ({error}) "
            "Use blame, or compare with a copy of the old code."
        ) from None


def _tested(found: Locked) -> ModelChoice | None:
    today, entry = found.model(None), found.entry
    if not isinstance(today, Model) or label(today) == tested_label(entry):
        return today
    return tested_model(entry)


def _identical(before: Sample, after: Sample) -> bool:
    a, b = before.subject, after.subject
    return bool(a.target.prompt and not compiled_of(a.target.prompt).has_functions) and (
        a.target.fingerprint,
        a.models,
    ) == (b.target.fingerprint, b.models)


def _verdict(gaps: Differences, margin: float) -> Any:
    return (
        "better"
        if gaps.above(0)
        else "worse"
        if gaps.below(0)
        else "same"
        if gaps.within(margin)
        else "inconclusive"
    )


def _reason(
    verdict: str, labels: Sequence[str], gaps: CheckedDifferences, margin: float, more: int | None
) -> str:
    if verdict == "same":
        return f"The difference is shown to be less than {margin:g} either way."
    if verdict != "inconclusive":
        return f"B ({labels[1]}) is {verdict} than A ({labels[0]}), by about {abs(gaps.mean):.2f}."
    if gaps.count and not gaps.strict.count:
        return "Neither side gave a reply that could be used."
    count = min(gaps.count, gaps.strict.count)
    advice = f" About {more:,} more would settle it, if they are like these." if more else ""
    return f"{count:,} usable cases show neither a difference nor that it is less than {margin:g}.{advice}"


def _side(name: str, sample: Sample, units: Sequence[Unit], sampler: Sampler) -> Side:
    trials = [trial for unit in units for trial in sample.trials[unit]]
    count, cost = max(len(trials), 1), total_cost(trial.cost for trial in trials)
    scores = [sample.score(unit, sampler.scorer) or 0 for unit in units]
    return Side(
        name,
        ", ".join(model.name for model in sample.subject.models),
        oriented(fmean(scores), sampler.scorer) if scores else None,
        sum(trial.usage.input_tokens for trial in trials) / count,
        sum(trial.usage.output_tokens for trial in trials) / count,
        None if cost is None else cost / count,
    )
