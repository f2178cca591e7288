"""What the views of experiments share: effects, cases that changed, and cost."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from promptboard.core.i18n import join_messages, tr, trc, trn
from promptboard.evals.results import Trial
from promptboard.experiments.results import Effect, ExperimentResult, Flip
from promptboard.reports import text
from promptboard.reports.blocks import (
    Bar,
    Block,
    Cell,
    Detail,
    GroupBlock,
    TableBlock,
    TableRow,
    TitleBlock,
    Tone,
    quote,
)
from promptboard.reports.views.run import notices
from promptboard.reports.views.trials import inputs_cell


def opening(
    result: ExperimentResult, command: str, question: str, cases: int, model: str = ""
) -> Iterator[Block]:
    details = [each for each in (result.metric, model, text.cases(cases)) if each]
    yield TitleBlock(command, result.name, question, details, seconds=result.duration)
    yield from notices(result.warnings, result.stopped)


def cost_block(result: ExperimentResult, left_out: int = 0) -> GroupBlock:
    rows = []
    if left_out:
        rows.append(
            (
                trc("cases that don't count", "Left out"),
                Cell(text.cases(left_out), note=tr("added or edited since the lock")),
            )
        )
    if result.errors:
        trials = trn("{count:,} trial", "{count:,} trials", result.errors)
        rows.append((tr("Unscored"), Cell(trials, note=tr("not counted as wrong"))))
    spent = tr("{time}, cost {cost}", time=text.duration(result.duration), cost=text.money(result.cost))
    if not result.calls and result.cost is not None:
        spent = tr("{time}; only stored replies were used", time=text.duration(result.duration))
    rows.append((tr("Calls"), Cell(tr("{count:,} sent", count=result.calls), note=spent)))
    return GroupBlock(tr("Cost and speed"), [TableBlock(rows, layout="cards")])


def sample_note(asked: int) -> str:
    """An experiment stops when it has its answer, so its counts are not those of all the cases."""
    return tr("of the {count:,} that were asked", count=asked) if asked else ""


def axis_limit(effects: Iterable[Effect | None], margin: float = 0) -> float:
    """One axis for a whole report, so that its bars can be compared."""
    ends = [abs(end) for effect in effects if effect and effect.cases for end in (effect.low, effect.high)]
    return next((each for each in (0.1, 0.25, 0.5) if max([*ends, margin]) < each), 1)


def interval_of(effect: Effect) -> str:
    return tr("{low} to {high}", low=_signed(effect.low), high=_signed(effect.high)) if effect.cases else ""


def effect_cell(effect: Effect, limit: float, marks: Sequence[float] = ()) -> Cell:
    """Its bar runs from ``-limit`` to ``limit``. Only an interval that excludes zero gets a colour."""
    value = effect.value if effect.cases else None
    bar = Bar(value, max(effect.low, -limit), min(effect.high, limit), [0, *marks], -limit, limit)
    if value is None:
        return Cell("-", "done", tr("not measured"), bar=bar)
    tone: Tone = "pass" if effect.low > 0 else "fail" if effect.high < 0 else "done"
    note = trn(
        "95% interval {low} to {high}, {count:,} case",
        "95% interval {low} to {high}, {count:,} cases",
        effect.cases,
        low=_signed(effect.low),
        high=_signed(effect.high),
    )
    return Cell(_signed(value), tone, note, strong=True, bar=bar)


def _signed(value: float) -> str:
    # An interval that just excludes zero must not look as if it included it.
    return f"{value:+.{3 if abs(value) < 0.005 else 2}f}" if abs(value) > 1e-9 else "0.00"


def flips_table(flips: Sequence[Flip], metric: str, sides: Sequence[str], detail: Detail) -> TableBlock:
    rows: list[TableRow] = []
    for flip in flips[: detail.flips]:
        id, flip = flip.after.case.id, _first_difference(flip, metric)
        case = flip.after.case
        expected = quote(case.expected, detail.characters) if case.answers else ""
        answers = [_answer(trial, metric, detail.characters) for trial in (flip.before, flip.after)]
        rows.append(
            [quote(id, 40, "accent"), inputs_cell(case.shown_inputs, detail.characters), expected, *answers]
        )
    footer = ""
    if len(flips) > len(rows):
        footer = tr("Showing {shown} of {total:,} cases.", shown=len(rows), total=len(flips))
    return TableBlock(
        rows, [tr("Case"), tr("Input"), tr("Expected"), *sides], footer, layout="cases", searchable=True
    )


def _first_difference(flip: Flip, metric: str) -> Flip:
    """In a conversation, the first turn whose scores differ."""
    turns = zip(flip.before.turns, flip.after.turns, strict=False)
    return next((Flip(a, b) for a, b in turns if a.scores.get(metric) != b.scores.get(metric)), flip)


def _answer(trial: Trial, metric: str, limit: int) -> Cell:
    """The reply, with its score unless an expected answer makes that obvious."""
    score = trial.scores.get(metric)
    if trial.status == "invalid":
        return quote(trial.answer, limit, note=tr("invalid reply"))
    if metric == "accuracy" and score in (0, 1) and trial.case.answers:
        return quote(trial.output, limit, "pass" if score else "")
    note = join_messages(tr(": "), filter(None, [f"{metric} {text.score(score)}", trial.notes.get(metric)]))
    return quote(trial.output, limit, note=text.compact(note, limit))
