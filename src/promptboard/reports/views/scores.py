"""A run's scores: by metric, gate, perturbation and slice."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from promptboard.core.i18n import clause_list, comma_list, marked, tr, trn
from promptboard.evals.metrics.builtin import traits_of
from promptboard.evals.results import PerturbationScore, Run, Score
from promptboard.reports import text
from promptboard.reports.blocks import (
    Bar,
    Block,
    Cell,
    ChartsBlock,
    Detail,
    GroupBlock,
    Inline,
    TableBlock,
    TableRow,
    muted,
    quote,
)
from promptboard.reports.views.gates import WORDS, explain_gate
from promptboard.reports.views.writer import describe_writer
from promptboard.stats.intervals import Figure

_DIMENSIONS = {
    "accuracy": (marked("Accuracy"), marked("is the answer right?")),
    "stability": (marked("Stability"), marked("same input, same answer?")),
    "adaptability": (marked("Adaptability"), marked("a reworded input, still right?")),
}
# The columns of text that a table of slices takes: for its labels, and for each metric.
_LABEL_WIDTH, _METRIC_WIDTH = 30, 21


def estimate_cell(score: Score | PerturbationScore | Figure, marks: Sequence[float] = ()) -> Cell:
    interval = "" if score.value is None else f"{text.score(score.low)}–{text.score(score.high)}"
    return Cell(text.score(score.value), note=interval, bar=Bar(score.value, score.low, score.high, marks))


def dimensions(run: Run, detail: Detail) -> Iterator[Block]:
    measured = {dimension: names for dimension, names in run.dimensions.items() if names}
    header = [tr("Metric"), tr("Score"), tr("95% interval"), tr("Cases"), ""]
    for dimension, names in measured.items():
        blocks: list[Block] = [
            TableBlock([_metric(run, name, detail) for name in names], header, layout="cards")
        ]
        if dimension == "stability":
            blocks.append(_flaky_cases(run, detail))
        if dimension == "adaptability":
            blocks.append(_perturbations(run))
            if run.writer:
                blocks.append(muted(describe_writer(run.writer)))
        title, question = _DIMENSIONS[dimension]
        yield GroupBlock(Cell(tr(title), note=tr(question)) if len(measured) > 1 else "", blocks)


def _metric(run: Run, name: str, detail: Detail) -> TableRow:
    score, gates = run.metrics[name], [gate.threshold for gate in run.gates if gate.name == name]
    remarks = []
    if score.unscored:
        remarks.append(trn("{count:,} trial unscored", "{count:,} trials unscored", score.unscored))
    if score.lower_is_better:
        remarks.append(tr("lower is better"))
    if name in run.advisory:
        remarks.append(tr("advice only"))
    if run.stability and (spread := run.stability.spread.get(name)):
        remarks.append(tr("spread {score}", score=text.score(spread)))
    if run.drift and run.drift.value is not None and traits_of(name).drift:
        remarks.append(tr("drift {score}", score=text.score(run.drift.value)))
    if detail.page:
        gate = (
            marked("gate: at most {value:g}") if score.lower_is_better else marked("gate: at least {value:g}")
        )
        remarks += [tr(gate, value=each) for each in gates]
    estimate = estimate_cell(score, gates)
    value = Cell(estimate.text, "accent", strong=True, bar=estimate.bar)
    return [quote(name, 40), value, estimate.note, f"{score.scored:,}", Cell(clause_list(remarks), "muted")]


def _flaky_cases(run: Run, detail: Detail) -> TableBlock:
    flaky = run.stability.flaky if run.stability else []
    rows: list[TableRow] = [
        [
            quote(case.id, 40),
            tr("passed {passed} of {repeats}", passed=case.passed, repeats=case.repeats),
            quote(
                comma_list(f"{n}× {text.compact(each, 40)}" for each, n in case.answers.items()), 200, "muted"
            ),
        ]
        for case in flaky[: detail.cases]
    ]
    title = trn("{count:,} flaky case", "{count:,} flaky cases", len(flaky))
    return TableBlock(rows, [title, tr("Repeats"), tr("Answers")], text.overflow(len(flaky), detail.cases))


def _perturbations(run: Run) -> TableBlock:
    rows: list[TableRow] = [
        [
            quote(kind, 40, note="" if each.preserving else tr("should change the answer")),
            f"{each.variants:,}",
            f"{each.broke:,}",
            estimate_cell(each),
        ]
        for kind, each in run.kinds.items()
    ]
    header = [tr("Perturbation"), tr("Variants"), tr("Broke"), tr("Passed")]
    return TableBlock(rows, header, tr("A variant broke if it failed and its original passed."))


def charts(run: Run) -> Iterator[Block]:
    radar = {}
    for name in run.dimensions["accuracy"]:
        score = run.metrics[name]
        if score.value is not None:
            radar[f"1 − {name}" if score.lower_is_better else name] = 1 - _gap(score)
    # Fewer than three axes make no shape.
    if len(radar) >= 3 or run.correlations:
        yield ChartsBlock(radar if len(radar) >= 3 else {}, run.correlations)


def gates(run: Run, detail: Detail) -> Iterator[Block]:
    # The verdict already explains a single gate that decided it.
    if not detail.page and [gate.verdict for gate in run.gates] == [run.verdict]:
        return
    rows: list[TableRow] = []
    for gate in sorted(run.gates, key=lambda each: each.verdict == "pass"):
        estimate = estimate_cell(gate.score, [gate.threshold]) if detail.page and not gate.unit else ""
        rows.append([Cell(tr(WORDS[gate.verdict]), gate.verdict), explain_gate(gate), estimate])
    yield GroupBlock(tr("Gates"), [TableBlock(rows)])


def slices(run: Run, detail: Detail) -> Iterator[Block]:
    if not run.slices:
        return
    # Weakest first, so that a shortened list hides no problem.
    ranked = sorted(run.slices.items(), key=lambda item: -_mean_gap(item[1]))
    sliced = [name for name in run.metrics if any(name in scores for scores in run.slices.values())]
    # A metric that is perfect overall is perfect in every slice.
    wanted = [name for name in sliced if _gap(run.metrics[name]) or detail.page] or sliced[:1]
    names = wanted[: max(1, (detail.width - _LABEL_WIDTH) // _METRIC_WIDTH)]
    rows = []
    for label, scores in ranked[: detail.slices]:
        cases = max((score.scored for score in scores.values()), default=0)
        row: list[Inline] = [quote(label, 40), f"{cases:,}"]
        for name in names:
            marks = [gate.threshold for gate in run.gates if gate.name == f"{name}@{label}"]
            row.append(estimate_cell(scores[name], marks) if name in scores else "–")
        rows.append(row)
    rest = len(ranked) - len(rows)
    footer = tr("and {count:,} more, none weaker. The JSON output has them all.", count=rest) if rest else ""
    header: TableRow = [tr("Slice"), tr("Cases"), *(quote(name, 40) for name in names)]
    blocks: list[Block] = [TableBlock(rows, header, footer)]
    if left_out := wanted[len(names) :]:
        blocks.append(muted(tr("The HTML report also slices {metrics}.", metrics=comma_list(left_out))))
    yield GroupBlock(Cell(tr("By tag and group"), note=tr("weakest first")), blocks)


def _gap(score: Score) -> float:
    """The distance from a perfect score."""
    if score.value is None:
        return 0
    return score.value if score.lower_is_better else 1 - score.value


def _mean_gap(scores: Mapping[str, Score]) -> float:
    gaps = [_gap(score) for score in scores.values() if score.value is not None]
    return sum(gaps) / max(len(gaps), 1)
