"""Measure how well a metric agrees with labelled outputs."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from promptboard.advice.labels import LabelScale, scale_of
from promptboard.advice.written_outputs import WrittenOutputs
from promptboard.core.concurrency import run_sync
from promptboard.core.i18n import as_clause, comma_list, marked, paragraph, tr
from promptboard.core.jsondata import as_text
from promptboard.core.paths import beside, calling_folder
from promptboard.core.stored_messages import english_data
from promptboard.datasets.case import Case
from promptboard.datasets.loader import CaseSet, load_cases
from promptboard.datasets.readers.table import describe_place
from promptboard.errors import CasesError, ConfigError, UsageError
from promptboard.evals.locate import locate
from promptboard.evals.metrics.builtin import MetricChoice, metric_of, metrics_in_use, with_file
from promptboard.evals.metrics.metric import Scorer, TrialOutput, judged_by_meaning
from promptboard.evals.plan import Plan
from promptboard.evals.results import Trial
from promptboard.evals.runner import Job, Runner, RunOptions
from promptboard.lockfile.suite_spec import is_code
from promptboard.models.model import ModelChoice, chain_of, default_chain
from promptboard.runtime.scope import current_scope
from promptboard.stats import agreement
from promptboard.stats.intervals import Figure

_MAX_DISAGREEMENTS = 10
_FEW_ROWS = 30
_BINARY = ("balanced_accuracy", "auc", "kappa", "good_passed", "bad_caught")


@dataclass(frozen=True, slots=True)
class Labelled:
    """A row with the metric's score, which is None if it gave none, and its note."""

    id: str
    output: Any
    label: str
    score: float | None
    note: str


@dataclass(frozen=True)
class Calibration:
    """How well a metric agrees with labels. In every figure more is better, whichever way the metric runs.

    ``good`` is the label that was taken as best. ``figures`` holds ``spearman`` for graded labels, and else
    ``balanced_accuracy``, ``auc``, ``kappa``, ``good_passed`` and ``bad_caught``; it is empty if too few
    rows were scored. A score at ``threshold`` or better passes. With ``cross_validated``, the threshold was
    chosen from these rows, and each row was judged by one chosen without it.
    """

    metric: str
    lower_is_better: bool
    good: str
    graded: bool
    figures: Mapping[str, Figure]
    threshold: float | None
    cross_validated: bool
    rows: Sequence[Labelled]
    disagreements: Sequence[Labelled]
    calls: int
    cost: float | None
    warnings: Sequence[str]
    stopped: str

    @property
    def scored(self) -> int:
        return sum(row.score is not None for row in self.rows)

    def to_json(self) -> dict[str, Any]:
        counts = {"rows": len(self.rows), "scored": self.scored, "share_scored": self.scored / len(self.rows)}
        return english_data(asdict(replace(self, rows=())) | counts)


class CalibrationOptions(RunOptions, total=False):
    by_meaning: bool
    target: str | Callable[..., Any] | None


def calibrate(
    metric: MetricChoice,
    labels: str | os.PathLike[str] | Iterable[Mapping[str, Any]],
    *,
    good: str | float | None = None,
    threshold: float | None = None,
    judge: ModelChoice | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    **options: Unpack[CalibrationOptions],
) -> Calibration:
    """Score each ``output`` in a file, or a list of dicts, and measure the agreement with its ``label``.

    A label says how good the output is: good or bad, 1 or 0, or a grade. ``good`` names the best label where
    that isn't so. ``threshold`` is tested in the place of a fitted one. Rows that share an ``id`` are one
    piece of evidence. ``target`` is the prompt or function that gave the outputs: they are read as its return
    type, and it is not called. The other arguments are those of a ``Suite`` and its ``run``.
    """
    if threshold is not None and not 0 <= threshold <= 1:
        raise UsageError(tr("A threshold is a score, from 0 to 1."))
    if options.get("model"):
        raise UsageError(tr("calibrate calls no model for the outputs. Name the metric's model with judge=."))
    folder = calling_folder()
    if isinstance(labels, str | os.PathLike):
        labels = beside(folder, labels)
    file = labels.name if isinstance(labels, Path) else "labels"
    outputs = WrittenOutputs(options.pop("target", None))
    code = isinstance(metric, str) and is_code(metric)
    chosen = metric_of(locate(str(metric)) if code else with_file(metric, folder))
    table = load_cases(
        labels, outputs, columns or {}, sheet, encoding, metrics=metrics_in_use([chosen]), is_labelled=True
    )
    chosen = judged_by_meaning(chosen) if options.pop("by_meaning", False) else chosen
    scorer = _BlindScorer(chosen, (), [name for name in table.others if name != "label"])
    cases, written, warnings = _labelled_cases(file, table)
    places = {label: case.id for label, case in zip(written[::-1], cases[::-1], strict=True)}
    scale = scale_of(file, places, None if good is None else as_text(good))
    if scale.graded and threshold is not None:
        raise UsageError(
            tr("{file} holds grades, and a threshold can be tested only on good and bad labels.", file=file)
        )
    judges = (chain_of(judge) or current_scope().models)[:1]
    _check_cells(file, scorer, cases)
    if scorer.builtin.judged and not (judges or default_chain(required=False)):
        raise ConfigError(tr("{scorer} asks a judge. Name one with --judge MODEL.", scorer=scorer.name))
    plan = Plan(outputs, cases, [scorer], judges=judges)
    with Runner(options) as runner:
        trials = run_sync(runner.run([Job(plan, case) for case in cases]))
    rows = [_labelled(trial, label, scorer.name) for trial, label in zip(trials, written, strict=True)]
    # Without an id, equal outputs are still separate evidence, unless their whole rows are equal.
    clusters = [case.id if case.cluster == case.id else case.hash for case in cases]
    figures, cut, worst = _measure(rows, clusters, scale, chosen.lower_is_better, threshold)
    result = Calibration(
        metric=scorer.name,
        lower_is_better=chosen.lower_is_better,
        good=scale.best,
        graded=scale.graded,
        figures=figures,
        threshold=cut,
        cross_validated=threshold is None and cut is not None,
        rows=rows,
        disagreements=worst,
        calls=runner.meter.calls,
        cost=runner.meter.cost,
        warnings=(),
        stopped=runner.meter.stopped,
    )
    return replace(
        result, warnings=[*warnings, *scorer.builtin.caveats(), *_warnings(result, scale, len(set(clusters)))]
    )


class _BlindScorer(Scorer):
    """The output stands for the model's reply too, and the metric can't see the label."""

    async def score(
        self, case: Case, arguments: dict[str, Any], outcome: TrialOutput
    ) -> tuple[float | None, str]:
        case = replace(case, columns={name: each for name, each in case.columns.items() if name != "label"})
        return await super().score(case, arguments, replace(outcome, reply=as_text(outcome.data)))


def _labelled(trial: Trial, label: str, metric: str) -> Labelled:
    """An evaluation fails an invalid output without asking the metric, so the metric gets no credit."""
    if trial.status == "invalid":
        note = tr("the output doesn't fit the target's return type")
        return Labelled(trial.case.id, trial.case.inputs.get("output", ""), label, None, note)
    note = trial.notes.get(metric, "") if trial.scores else tr("a cell that the metric reads is empty")
    return Labelled(trial.case.id, trial.output, label, trial.scores.get(metric), note)


def _labelled_cases(file: str, table: CaseSet) -> tuple[list[Case], list[str], list[str]]:
    """The rows that have a label, their labels, and warnings."""
    cases = [case for case in table.cases if "label" in case.columns]
    if not cases:
        raise CasesError(
            tr(
                '{file} has no labels. Fill in a column "label", or name yours with --column label=NAME. '
                "Other columns found: {names}.",
                file=file,
                names=comma_list(table.others) or tr("none"),
            )
        )
    warnings = list(table.warnings)
    if count := len(table.cases) - len(cases):
        warnings.append(tr("{file}: rows without a label are left out ({count:,}).", file=file, count=count))
    return cases, [as_text(case.columns["label"]).strip() for case in cases], warnings


def _check_cells(file: str, scorer: Scorer, cases: list[Case]) -> None:
    applies = False
    for case in cases:
        try:
            applies |= scorer.applies(case)
        except ValueError as error:
            raise CasesError(
                tr(
                    "{file}, {case}: {error}.",
                    file=file,
                    case=describe_place(case.id),
                    error=as_clause(error),
                )
            ) from None
    if not applies:
        read = scorer.builtin.columns or [n for n in scorer.names if n not in ("output", "case", "outcome")]
        raise CasesError(
            tr(
                "{file}: {scorer} reads {names}, which no row fills in. "
                "Add that column, or name yours with --column NAME=COLUMN.",
                file=file,
                scorer=scorer.name,
                names=comma_list(read or ["expected"]),
            )
        )


def _measure(
    rows: list[Labelled],
    clusters: list[str],
    scale: LabelScale,
    lower_is_better: bool,
    threshold: float | None,
) -> tuple[dict[str, Figure], float | None, list[Labelled]]:
    """The figures, the threshold and the worst disagreements."""
    groups = agreement.numbered([n for n, row in zip(clusters, rows, strict=True) if row.score is not None])
    rows, sign = [row for row in rows if row.score is not None], -1 if lower_is_better else 1
    scores = sign * np.array([row.score for row in rows], float)
    qualities = np.array([scale.qualities[row.label] for row in rows])
    if len(set(qualities)) < 2 or not groups.any():
        return {}, threshold, []
    if scale.graded:
        figures = {"spearman": agreement.figure(agreement.spearman, scores, qualities, groups)}
        gaps = abs(agreement.percentiles(scores) - agreement.percentiles(qualities))
        wrong = gaps > 0.25
    else:
        if threshold is None:
            cut = agreement.best_threshold(scores, qualities)
            passed = agreement.held_out_verdicts(scores, qualities, groups, sign * 0.5)
            threshold = None if cut is None else sign * cut
        else:
            passed = scores >= sign * threshold
        figures = {
            name: agreement.figure(
                getattr(agreement, name), scores if name == "auc" else passed, qualities, groups
            )
            for name in _BINARY
        }
        margins = scores - sign * (0.5 if threshold is None else threshold)
        gaps, wrong = abs(margins), (margins >= 0) != qualities
    worst = [rows[index] for index in np.argsort(-gaps, kind="stable") if wrong[index]]
    return figures, threshold, worst[:_MAX_DISAGREEMENTS]


def _warnings(result: Calibration, scale: LabelScale, clusters: int) -> Iterator[str]:
    unscored = marked("Unscored ({count:,} of {total:,} rows), and left out of the figures: {note}")
    for note, count in Counter(row.note for row in result.rows if row.score is None).most_common(3):
        yield tr(unscored, count=count, total=len(result.rows), note=note)
    if not (order := result.figures.get("spearman") or result.figures.get("auc")):
        yield tr(
            "There are no figures: they need scored rows of both a better and a worse label, under more than "
            "one id."
        )
    advice = tr('If "{label}" is the good label, pass --good "{label}".', label=scale.worst)
    if scale.assumed and result.lower_is_better:
        assumed = marked('"{label}" is taken to mean a good output, which is one with a low {metric}.')
        yield paragraph([tr(assumed, label=scale.best, metric=result.metric), advice])
    if order and order.value < (0 if scale.graded else 0.5):
        yield paragraph([tr("The metric runs against the labels."), advice])
    if order and len({row.score for row in result.rows} - {None}) == 1:
        yield tr("Every row has the same score, so no threshold tells them apart.")
    if order and clusters < _FEW_ROWS:
        few = marked(
            "There are only {count} independent rows, so the intervals are rough. Label 100 or more."
        )
        yield tr(few, count=clusters)
