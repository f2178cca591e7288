"""Several prompts on several models."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from promptboard.core.i18n import clause_list, join_messages, marked, tr, trn
from promptboard.evals.results import Score
from promptboard.experiments.matrix_choice import label_of
from promptboard.experiments.matrix_results import CaseOutputs, CellOutput, Matrix, MatrixCell
from promptboard.reports import text
from promptboard.reports.blocks import (
    Block,
    Cell,
    Detail,
    GroupBlock,
    Inline,
    PlotBlock,
    PlotPoint,
    TableBlock,
    TableRow,
    TitleBlock,
    Tone,
    VerdictBlock,
    muted,
    quote,
)
from promptboard.reports.views.breakdown import confusions_in_words
from promptboard.reports.views.effects import cost_block
from promptboard.reports.views.gates import WORDS, explain_gate
from promptboard.reports.views.run import notices
from promptboard.reports.views.scores import estimate_cell
from promptboard.reports.views.trials import inputs_cell

# The most outputs on one page.
MAX_OUTPUTS = 6000
_STATUSES: dict[str, tuple[Tone, str]] = {
    "best": ("pass", marked("best")),
    "worse": ("muted", marked("worse")),
    "fails": ("fail", marked("fails a gate")),
    "unscored": ("inconclusive", marked("unscored")),
}
_LEGEND = marked(
    "The best cells are those that these cases don't show to be worse than the top one, so the true best is "
    "among them at least 95 times in 100. A cell with fewer cases was beaten early, and asked no further."
)


def verdict_of_matrix(result: Matrix) -> VerdictBlock:
    tone: Tone = "done" if result.verdict == "pass" and not result.has_gates else result.verdict
    return VerdictBlock(tone, tr(WORDS[tone]), result.reason)


def size_of_matrix(result: Matrix) -> str:
    return trn("{count:,} cell", "{count:,} cells", len(result.cells))


def view(result: Matrix, detail: Detail) -> Iterator[Block]:
    details = [each for each in (result.metric, size_of_matrix(result), text.cases(result.cases)) if each]
    yield TitleBlock(
        "matrix", result.name, tr("Which prompt, on which model?"), details, seconds=result.duration
    )
    yield from notices(result.warnings, result.stopped)
    yield verdict_of_matrix(result)
    ranked = sorted(result.cells, key=lambda cell: _rank(result, cell))
    yield _cells(result, ranked, detail)
    if detail.page and result.metric:
        yield muted(tr(_LEGEND))
        yield from _plot(result, ranked)
    yield from _other_scores(result, ranked, detail)
    missed = [
        (quote(label_of(cell)), explain_gate(gate))
        for cell in ranked
        for gate in cell.gates
        if gate.verdict != "pass"
    ]
    yield GroupBlock(tr("Gates that were not passed"), [TableBlock(missed, layout="records")])
    yield _mistakes(ranked if detail.page else [each for each in ranked if each.name in result.best][:2])
    yield _outputs(result, detail)
    yield cost_block(result)


def _score(result: Matrix, cell: MatrixCell) -> Score | None:
    """Cost and latency are not among a cell's metrics."""
    return cell.metrics.get(result.metric)


def _rank(result: Matrix, cell: MatrixCell) -> tuple[int, float]:
    measures = {"cost": cell.cost, "latency": cell.latency.get("p95")}
    value = (score.value if (score := _score(result, cell)) else measures.get(result.metric)) or 0
    return list(_STATUSES).index(cell.status), value if result.lower_is_better else -value


def _cells(result: Matrix, ranked: Sequence[MatrixCell], detail: Detail) -> TableBlock:
    rows: list[TableRow] = []
    for number, cell in enumerate(ranked, 1):
        tone, word = _STATUSES[cell.status]
        if cell.name == result.cheapest and len(result.best) > 1 and cell.status == "best":
            word = marked("best, quickest") if cell.cost == 0 else marked("best, cheapest")
        score = _score(result, cell)
        latency = text.duration(cell.latency["p50"]) if cell.latency else "–"
        slow = tr("95% within {time}", time=text.duration(cell.latency["p95"])) if cell.latency else ""
        rows.append(
            [
                quote(f"{number}. {cell.target}" if detail.page else cell.target, 80),
                quote(cell.model or "–", 60),
                Cell(tr(word), tone) if result.metric else "",
                estimate_cell(score) if score else "",
                f"{cell.cases:,}",
                text.money(cell.cost and cell.cost * 1000),
                Cell(latency, note=slow if detail.page or result.metric == "latency" else ""),
            ]
        )
    metric = quote(result.metric, 40) if any(_score(result, each) for each in ranked) else ""
    costs = tr("Cost, 1,000 cases") if detail.page else tr("$/1,000")
    header: TableRow = [tr("Prompt"), tr("Model"), "", metric, tr("Cases"), costs, tr("Latency")]
    return TableBlock(rows, header, layout="records")


def _plot(result: Matrix, ranked: Sequence[MatrixCell]) -> Iterator[Block]:
    """Against latency if the costs are unknown or all the same, as those of local models are."""
    scored = [
        (number, cell, score)
        for number, cell in enumerate(ranked, 1)
        if (score := _score(result, cell)) and score.value is not None and (cell.latency or cell.cost)
    ]
    costs = [cell.cost for _, cell, _ in scored]
    by_cost = None not in costs and any(costs)
    points = [
        PlotPoint(
            number=number,
            label=label_of(cell),
            x=(cell.cost or 0) * 1000 if by_cost else cell.latency["p50"],
            y=score.value or 0,
            low=score.low,
            high=score.high,
            tone=_STATUSES[cell.status][0],
        )
        for number, cell, score in scored
        if by_cost or cell.latency
    ]
    if not points:
        return
    end = max(each.x for each in points) * 1.15 or 1
    ticks = [(text.money if by_cost else text.duration)(end * step / 2) for step in range(3)]
    axis = tr("Cost of 1,000 cases") if by_cost else tr("Median latency")
    title = tr("Score against cost") if by_cost else tr("Score against latency")
    note = "" if by_cost else tr("a price is unknown") if None in costs else tr("every cell is free")
    yield GroupBlock(Cell(title, note=note), [PlotBlock(points, end, ticks, axis, result.metric)])


def _other_scores(result: Matrix, ranked: Sequence[MatrixCell], detail: Detail) -> Iterator[Block]:
    """The other metrics and the fields, without those in which every cell is perfect."""
    by_cell = [{**each.metrics, **(each.fields if len(each.fields) > 1 else {})} for each in ranked]
    names = dict.fromkeys(
        name
        for scores in by_cell
        for name, score in scores.items()
        if name != result.metric and score.value != float(not score.lower_is_better)
    )
    shown = list(names)[: 8 if detail.page else 3]
    rows: list[TableRow] = [
        [
            quote(label_of(cell), 80),
            *(text.score(scores[name].value) if name in scores else "–" for name in shown),
        ]
        for cell, scores in zip(ranked, by_cell, strict=True)
    ]
    header: TableRow = [tr("Cell"), *(quote(name, 30) for name in shown)]
    table = TableBlock(rows if shown else [], header, text.overflow(len(names), len(shown)), layout="records")
    yield GroupBlock(tr("Other metrics and fields"), [table])


def _mistakes(cells: Sequence[MatrixCell]) -> GroupBlock:
    rows = [
        (quote(label_of(cell), 80, note="" if name == "output" else name), words)
        for cell in cells
        for name, counts in cell.confusion.items()
        if (words := confusions_in_words(counts))
    ]
    return GroupBlock(tr("Commonest confusions"), [TableBlock(rows, layout="records")])


def _outputs(result: Matrix, detail: Detail) -> GroupBlock:
    def spread(case: CaseOutputs) -> tuple[float, int]:
        given = [each for each in case.outputs if each]
        scores = [each.score for each in given if each.score is not None] or [0]
        return max(scores) - min(scores), len({text.stringify(each.output) for each in given})

    cases = sorted(result.outputs, key=spread, reverse=True) if result.metric else result.outputs
    most = MAX_OUTPUTS // len(result.cells) if detail.page else detail.flips
    rows: list[TableRow] = [
        [
            quote(case.id, 40, "accent"),
            inputs_cell(case.inputs, detail.characters),
            "" if case.expected is None else quote(case.expected, detail.characters),
            *(_output(each, result.lower_is_better, detail) for each in case.outputs),
        ]
        for case in cases[:most]
    ]
    header: TableRow = [
        tr("Case"),
        tr("Input"),
        tr("Expected"),
        *(quote(label_of(e), 80) for e in result.cells),
    ]
    notes = [text.overflow(len(cases), len(rows))]
    if any(None in case.outputs for case in cases):
        notes.append(tr("--all-outputs also asks the cells that were beaten"))
    table = TableBlock(rows, header, clause_list(filter(None, notes)), layout="side_by_side")
    order = tr("widest disagreement first") if result.metric else ""
    return GroupBlock(Cell(tr("Outputs"), note=order), [table], appendix=True)


def _output(given: CellOutput | None, lower_is_better: bool, detail: Detail) -> Inline:
    if not given:
        return ""
    if given.status == "error":
        return Cell(tr("no answer"), "warning", text.compact(given.note, detail.characters))
    tone: Tone = ""
    notes = [given.note] if given.note else []
    if given.score is not None:
        tone = "pass" if given.score == float(not lower_is_better) else "fail"
        notes.insert(
            0,
            text.score(given.score)
            if 0 < given.score < 1
            else tr("right")
            if tone == "pass"
            else tr("wrong"),
        )
    note = text.compact(join_messages(tr(": "), notes), detail.characters) if notes else ""
    return quote(given.output, detail.characters, tone, note)
