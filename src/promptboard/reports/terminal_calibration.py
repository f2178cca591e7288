"""A metric's agreement with labels, in the terminal."""

from __future__ import annotations

from rich.console import Console

from promptboard.advice.calibrate import Calibration
from promptboard.reports import text
from promptboard.reports.terminal import MAX_CASES, Block, cell, grid, print_blocks

_FIGURES = {
    "spearman": ("Spearman", "0 is chance"),
    "balanced_accuracy": ("Balanced accuracy", "0.5 is chance"),
    "auc": ("AUC", "0.5 is chance"),
    "kappa": ("Kappa", "0 is chance"),
    "good_passed": ("Good rows passed", ""),
    "bad_caught": ("Bad rows caught", ""),
}


def print_calibration(result: Calibration, console: Console) -> None:
    print_blocks([_title(result), _disagreements(result), _figures(result), _threshold(result)], console)


def _title(result: Calibration) -> Block:
    count = len(result.rows)
    yield cell(
        f"{result.metric}: {result.scored:,} of {text.plural(count, 'row')} scored "
        f"({result.scored * 100 // count}%)",
        "bold",
    )
    yield cell(
        f'The {"best" if result.graded else "good"} label is "{result.good}", and should go with a '
        f"{'low' if result.lower_is_better else 'high'} score."
    )
    if result.calls:
        yield cell(f"{text.plural(result.calls, 'call')} sent. Cost: {text.money(result.cost)}.")


def _disagreements(result: Calibration) -> Block:
    if result.disagreements:
        yield cell("Worst disagreements", "bold")
    for row in result.disagreements[:MAX_CASES]:
        heading = f"{text.compact(row.id, 40)}: labelled {row.label}, scored {text.score(row.score)}"
        yield grid([[cell(heading, "yellow")]], indent=2)
        yield grid([[cell(each, limit=200)] for each in (row.output or '""', row.note) if each], indent=4)


def _figures(result: Calibration) -> Block:
    rows = [[cell(each, "bold") for each in ("Agreement", "Value", "95% interval", "")]]
    for name, each in result.figures.items():
        title, chance = _FIGURES[name]
        span = f"{each.low:.3f} to {each.high:.3f}"
        rows.append([cell(title), cell(f"{each.value:.3f}"), cell(span), cell(chance, "dim")])
    if result.figures:
        yield grid(rows, unbroken=3)


def _threshold(result: Calibration) -> Block:
    if result.threshold is not None and result.figures:
        side = "most" if result.lower_is_better else "least"
        yield cell(f"Threshold: a row passes with a score of at {side} {result.threshold:g}.", "bold")
        if result.cross_validated:
            yield cell("The figures are cross-validated: no row helped to choose its own threshold.")
