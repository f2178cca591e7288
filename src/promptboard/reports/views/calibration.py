"""A metric's agreement with labels."""

from __future__ import annotations

from collections.abc import Iterator

from promptboard.advice.calibrate import Calibration
from promptboard.core.i18n import marked, paragraph, tr, trn
from promptboard.reports import text
from promptboard.reports.blocks import (
    Block,
    Cell,
    Detail,
    GroupBlock,
    ParagraphBlock,
    TableBlock,
    TableRow,
    TitleBlock,
    quote,
)
from promptboard.reports.views.run import notices

# Each figure's label, and its value by chance.
_FIGURES = {
    "spearman": (marked("Spearman"), 0),
    "balanced_accuracy": (marked("Balanced accuracy"), 0.5),
    "auc": (marked("AUC"), 0.5),
    "kappa": (marked("Kappa"), 0),
    "good_passed": (marked("Good rows passed"), None),
    "bad_caught": (marked("Bad rows caught"), None),
}
# By whether the labels are graded, and whether a lower score is better.
_DIRECTIONS = {
    (True, True): marked('The best label is "{label}", and should go with a low score.'),
    (True, False): marked('The best label is "{label}", and should go with a high score.'),
    (False, True): marked('The good label is "{label}", and should go with a low score.'),
    (False, False): marked('The good label is "{label}", and should go with a high score.'),
}


def view(result: Calibration, detail: Detail) -> Iterator[Block]:
    total = len(result.rows)
    scored = trn(
        "{scored:,} of {count:,} row scored",
        "{scored:,} of {count:,} rows scored",
        total,
        scored=result.scored,
    )
    yield TitleBlock("calibrate", result.metric, details=[scored, f"{result.scored * 100 // total}%"])
    yield from notices(
        result.warnings, result.stopped and paragraph([result.stopped, tr("Run it again to resume.")])
    )
    sentences = [tr(_DIRECTIONS[result.graded, result.lower_is_better], label=result.good)]
    if result.calls:
        cost = text.money(result.cost)
        sentences.append(
            trn(
                "{count:,} call sent. Cost: {cost}.",
                "{count:,} calls sent. Cost: {cost}.",
                result.calls,
                cost=cost,
            )
        )
    yield ParagraphBlock(paragraph(sentences))
    yield GroupBlock(tr("Worst disagreements"), [_disagreements(result, detail)])
    rows: list[TableRow] = []
    for name, each in result.figures.items():
        label, chance = _FIGURES[name]
        note = "" if chance is None else tr("{value} is chance", value=chance)
        interval = tr("{low} to {high}", low=f"{each.low:.3f}", high=f"{each.high:.3f}")
        rows.append([tr(label), f"{each.value:.3f}", interval, Cell(note, "muted")])
    yield TableBlock(rows, [tr("Agreement"), tr("Value"), tr("95% interval"), ""])
    if result.threshold is None or not result.figures:
        return
    if result.lower_is_better:
        threshold = tr("Threshold: a row passes with a score of at most {value:g}.", value=result.threshold)
    else:
        threshold = tr("Threshold: a row passes with a score of at least {value:g}.", value=result.threshold)
    yield ParagraphBlock(Cell(threshold, strong=True))
    if result.cross_validated:
        yield ParagraphBlock(
            tr("The figures are cross-validated: no row helped to choose its own threshold.")
        )


def _disagreements(result: Calibration, detail: Detail) -> TableBlock:
    rows: list[TableRow] = [
        [
            quote(row.id, 40, "warning"),
            quote(row.output, 200),
            quote(row.label),
            text.score(row.score),
            row.note and quote(row.note, 200),
        ]
        for row in result.disagreements[: detail.cases]
    ]
    return TableBlock(rows, [tr("Row"), tr("Output"), tr("Label"), tr("Score"), tr("Note")], layout="cases")
