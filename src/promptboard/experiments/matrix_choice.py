"""Which cell of a matrix to choose, and the verdict in words."""

from __future__ import annotations

import math
from collections.abc import Sequence

from promptboard.core.i18n import comma_list, marked, paragraph, tr, trn
from promptboard.core.text.listing import listed
from promptboard.evals.results import Verdict
from promptboard.experiments.experiment import DEFAULT_MARGIN
from promptboard.experiments.matrix_results import CellName, MatrixCell


def label_of(cell: CellName) -> str:
    return tr("{target} on {model}", target=cell.target, model=cell.model) if cell.model else cell.target


def cheapest_of(best: Sequence[MatrixCell], *, saw_all_calls: bool) -> MatrixCell | None:
    """Among equal costs, the quickest. On one model with no price, the one with the fewest tokens."""
    cells = [each for each in best if _is_best_and_passes(each)] or best
    if all(each.cost is not None for each in cells):
        return min(cells, key=lambda each: (each.cost, _seconds(each)), default=None)
    on_one_model = len({each.model for each in cells}) == 1 and all(each.tokens for each in cells)
    if len(cells) == 1 or (on_one_model and saw_all_calls):
        return min(cells, key=lambda each: each.tokens)
    return None


def _seconds(cell: MatrixCell) -> float:
    """Only free models are told apart by time, so that chance doesn't choose among equal prices."""
    return cell.latency.get("p50", math.inf) if cell.cost == 0 else 0


def verdict_of(
    cells: Sequence[MatrixCell],
    best: Sequence[MatrixCell],
    cheapest: MatrixCell | None,
    metric: str,
    *,
    stopped: bool,
) -> tuple[Verdict, str]:
    if stopped:
        return "inconclusive", tr("It stopped before the cells were told apart. Run it again to go on.")
    if not metric:
        if errors := sum(each.errors for each in cells):
            return "inconclusive", trn(
                "{count:,} trial got no answer.", "{count:,} trials got no answer.", errors
            )
        return "pass", tr("There is nothing to score, so no cell is ranked. Read the outputs.")
    sentences = _choice(best, cheapest, metric, len(cells)) if best else []
    if unscored := [label_of(each) for each in cells if each.status == "unscored"]:
        problem = tr("Too many cases got no score to rank {cells}.", cells=comma_list(unscored))
        return "inconclusive", paragraph([problem, *sentences])
    if any(_is_best_and_passes(each) for each in best):
        return "pass", paragraph(sentences)
    missed = dict.fromkeys(gate.name for each in best for gate in each.gates if gate.verdict != "pass")
    values = {"cell": label_of(best[0]), "gates": comma_list(missed)}
    if all(each.status == "fails" for each in best):
        return "fail", tr("No cell passes its gates. The top one is {cell}. Missed: {gates}.", **values)
    return "inconclusive", tr(
        "Missing scores or prices leave it open whether {cell} passes {gates}.", **values
    )


def verdict_of_all(cells: Sequence[MatrixCell]) -> tuple[Verdict, str] | None:
    """None if every cell passes every gate."""
    messages: dict[Verdict, str] = {
        "fail": marked("{count} of {total} cells fail a gate: {cells}."),
        "inconclusive": marked("{count} of {total} cells could pass or fail a gate: {cells}."),
    }
    for verdict, message in messages.items():
        if found := [label_of(e) for e in cells if any(gate.verdict == verdict for gate in e.gates)]:
            return verdict, tr(message, count=len(found), total=len(cells), cells=listed(found, quote=""))
    return None


def _choice(best: Sequence[MatrixCell], cheapest: MatrixCell | None, metric: str, cells: int) -> list[str]:
    top = label_of(best[0])
    if len(best) == 1:
        if best[0].gates:
            return [tr("{cell} has the best {metric} within the gates.", cell=top, metric=metric)]
        return [
            tr("{cell} has the best {metric}: every other is shown to be worse.", cell=top, metric=metric)
        ]
    sentences = [
        tr(
            "{count} of {total} cells may have the best {metric}, and {cell} is on top.",
            count=len(best),
            total=cells,
            metric=metric,
            cell=top,
        )
    ]
    if not cheapest:
        return [
            *sentences,
            tr("Some costs are unknown, so none is named the cheapest. A missing price goes in --price."),
        ]
    if all(each.cost == 0 for each in best):
        sentences.append(tr("They are all free, and the quickest is {cell}.", cell=label_of(cheapest)))
    else:
        sentences.append(tr("The cheapest of them is {cell}.", cell=label_of(cheapest)))
    if cheapest.behind and (loss := -cheapest.behind.low) > DEFAULT_MARGIN:
        sentences.append(tr("It could be up to {loss:.2f} worse: more cases would tell.", loss=loss))
    return sentences


def _is_best_and_passes(cell: MatrixCell) -> bool:
    return cell.status == "best" and all(each.verdict == "pass" for each in cell.gates)
