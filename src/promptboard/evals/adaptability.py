"""Adaptability: whether a reworded input keeps its answer, and a changed one gets another."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from promptboard.core.i18n import comma_list, marked, paragraph, tr
from promptboard.core.text.listing import listed
from promptboard.datasets.case import kind_of, metric_for
from promptboard.evals.results import Break, PerturbationScore, Trial, WriterReport
from promptboard.evals.stability import agreement, parts_of
from promptboard.evals.thresholds import Thresholds
from promptboard.stats.intervals import Clusters


@dataclass(frozen=True)
class VariantResult:
    """A variant's trial. ``passed`` is None if it has no score."""

    trial: Trial
    original: Trial | None
    passed: bool | None
    original_passed: bool | None

    @property
    def broke(self) -> bool:
        return self.passed is False and bool(self.original_passed)

    @property
    def kind(self) -> str:
        return kind_of(self.trial.case)

    @property
    def metric(self) -> str | None:
        return metric_for(self.trial.case)


def variant_results(
    trials: Sequence[Trial], variants: Iterable[tuple[Trial, Trial]], thresholds: Thresholds
) -> list[VariantResult]:
    """The variants that the file holds, and then the generated ones, which come with their originals."""
    in_file = [trial for trial in trials if trial.case.group == "perturbed"]
    originals: dict[tuple[str, int], Trial] = {}
    for trial in trials if in_file else ():
        if trial.case.group != "perturbed":
            originals.setdefault((trial.case.id, trial.repeat), trial)
    pairs = [*((each, originals.get((each.case.id, each.repeat))) for each in in_file), *variants]
    found = []
    for trial, original in pairs:
        passed = (
            thresholds.passes(trial, original)
            if metric_for(trial.case) == "robustness"
            else _answer_changed(trial, original)
        )
        found.append(
            VariantResult(trial, original, passed, thresholds.passes(original) if original else None)
        )
    return found


def variant_scores(
    trials: Sequence[Trial], variants: Sequence[VariantResult]
) -> dict[int, tuple[float | None, str]]:
    """By position: each original, or else the variant itself, gets the share of its variants that passed."""
    by_owner: dict[int, list[VariantResult]] = {}
    for each in variants:
        by_owner.setdefault(id(each.original or each.trial), []).append(each)
    return {at: _pass_rate(by_owner[id(trial)]) for at, trial in enumerate(trials) if id(trial) in by_owner}


def _pass_rate(variants: Sequence[VariantResult]) -> tuple[float | None, str]:
    if missing := [each.kind for each in variants if each.passed is None]:
        return None, tr("no score for: {kinds}", kinds=comma_list(missing))
    failed = [each.kind for each in variants if not each.passed]
    note = tr("failed: {kinds}", kinds=comma_list(failed)) if failed else ""
    return fmean(bool(each.passed) for each in variants), note


def scores_by_kind(results: Sequence[VariantResult]) -> dict[str, PerturbationScore]:
    """The weakest kind first."""
    groups: dict[str, list[VariantResult]] = {}
    for each in results:
        if each.passed is not None:
            groups.setdefault(each.kind, []).append(each)
    found = {}
    for kind, own in groups.items():
        clusters = Clusters()
        for each in own:
            clusters.add(each.trial.case.cluster, float(bool(each.passed)))
        found[kind] = PerturbationScore(
            own[0].metric == "robustness",
            len(own),
            sum(each.broke for each in own),
            fmean(bool(each.passed) for each in own),
            *clusters.interval(),
        )
    return dict(sorted(found.items(), key=lambda item: item[1].value))


def tests_wording(kinds: Iterable[str]) -> bool:
    """Of kinds that keep the answer. One that only a file of cases names is taken to reword."""
    from promptboard.datasets.perturbations import SURFACE_KINDS

    return not SURFACE_KINDS.issuperset(kinds)


def untested_wording_warning(writer: WriterReport | None) -> str:
    cause = tr("Wording wasn't tested: the variants change only the surface, such as typos and punctuation.")
    if not writer:
        advice = tr(
            "To test it, name a model with --writer (writer=), or list the cases' words in --synonyms."
        )
    elif writer.discarded:
        advice = tr("None of the writer's variants was kept. Name a stronger model with --writer.")
    else:
        advice = ""
    return paragraph([cause, advice])


def variant_warnings(variants: Sequence[VariantResult], thresholds: Thresholds) -> Iterator[str]:
    """Why some variants say less than they seem to."""
    if count := sum(each.passed is None and each.trial.status == "ok" for each in variants):
        yield tr(
            "{count:,} of {total:,} variants lack a score and are left out. Those that failed another "
            "metric still count, so adaptability may read too low.",
            count=count,
            total=len(variants),
        )
    own = [each for each in variants if each.metric == "robustness"]
    if empty := [(e.trial.case.id, name) for e in own for name in thresholds.left_out(e.trial, e.original)]:
        yield tr(
            "The variants of {cases} have no cell for {names}, and their originals have. Fill it in.",
            cases=listed((case for case, _ in empty), quote=""),
            names=comma_list(dict.fromkeys(name for _, name in empty)),
        )
    if alone := [each.trial.case.id for each in variants if not each.original]:
        yield tr(
            "The variants {cases} have no original, so they can't show which word or kind breaks an answer. "
            "Give each the id of the row that it rewords.",
            cases=listed(alone, quote=""),
        )


def describe_break(found: Break) -> str:
    counts = {"broke": found.broke, "total": found.cases, "kind": found.kind}
    if not found.word:
        return tr("Variants of the kind {kind} broke {broke:,} of {total:,} right answers.", **counts)
    if found.replacement:
        template = marked('With "{new}" for "{word}", {broke:,} of {total:,} right answers broke ({kind}).')
    elif found.expected is not None:
        template = marked(
            'Without the word "{word}", {broke:,} of {total:,} right answers broke in the cases that expect '
            '"{expected}" ({kind}).'
        )
    else:
        template = marked('Without the word "{word}", {broke:,} of {total:,} right answers broke ({kind}).')
    return tr(template, word=found.word, new=found.replacement, expected=found.expected, **counts)


def describe_example(found: Break) -> str:
    if not found.after:
        return ""
    return tr('For example, "{found.before}" → "{found.after}" got the answer "{found.answer}".', found=found)


def _answer_changed(trial: Trial, original: Trial | None) -> bool | None:
    """Did the answer change as the case says it should?"""
    if trial.status != "ok":
        return False if trial.status == "invalid" else None
    if trial.case.answers:
        score = trial.scores.get("accuracy")
        return None if score is None else score == 1
    if original is None or original.status != "ok":
        return None
    return agreement(parts_of(trial), parts_of(original)) < 1
