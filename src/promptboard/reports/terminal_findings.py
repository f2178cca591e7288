"""Compare, blame and prune in the terminal. As for a run, the verdict comes last."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from promptboard.experiments.changes import Change
from promptboard.experiments.results import Blame, Comparison, Culprit, Effect, Flip, Pruning
from promptboard.reports import phrases, text
from promptboard.reports.terminal import COLORS, Block, cell, grid, print_blocks

MAX_FLIPS = 3
MAX_CHANGES = 12
MAX_DIFF = 16
_TONES = COLORS | {"warning": "yellow"}
_SIGNS = {"+": "green", "-": "red"}


def print_finding(result: Comparison | Blame | Pruning, console: Console) -> None:
    if isinstance(result, Comparison):
        blocks = [_title(result), *_comparison(result), _account(result)]
    elif isinstance(result, Blame):
        blocks = [_title(result), *_blame(result), _account(result)]
    else:
        blocks = [_title(result), _worths(result), _proposal(result), _account(result)]
    tone, word, reason = phrases.verdict(result)
    verdict = grid([[Text(word.upper(), f"bold {_TONES[tone]}"), cell(reason)]], unbroken=1)
    print_blocks([*blocks, [verdict]], console)


def _title(result: Comparison | Blame | Pruning) -> Block:
    yield Text.assemble(cell(result.name, "bold"), ": ", cell(phrases.scope(result)))


def _effect(effect: Effect) -> Text:
    if not effect.cases:
        return Text(phrases.evidence(effect), "dim")
    figure = (phrases.value(effect), f"bold {_TONES[phrases.tone(effect)]}")
    return Text.assemble(figure, (f" ({phrases.evidence(effect)})", "dim"))


def _effects(result: Comparison | Blame) -> Block:
    yield grid([[Text(label, "bold"), _effect(each)] for label, each in phrases.effects(result)], unbroken=1)


def _account(result: Comparison | Blame | Pruning) -> Block:
    rows = [
        [Text(label, "bold"), Text.assemble(figure, (f" ({remark})", "dim"))]
        for label, figure, remark in phrases.spending(result)
    ]
    yield grid(rows + [[Text(label, "yellow"), cell(said)] for label, said in phrases.cautions(result)])


def _flips(title: str, flips: Sequence[Flip], metric: str, sides: tuple[str, str]) -> Block:
    if flips:
        some = ", such as:" if len(flips) > MAX_FLIPS else ":"
        yield Text(f"{title} {text.plural(len(flips), 'case')}{some}", "bold")
    for flip in flips[:MAX_FLIPS]:
        yield grid([[cell(flip.after.case.id, "cyan", 24), cell(phrases.inputs(flip, 130))]], 2, unbroken=1)
        old, new = (phrases.answer(trial, metric, 100) for trial in (flip.before, flip.after))
        wanted = phrases.expected(flip, 100)
        said = [("expected", wanted)] if wanted not in ("", old, new) else []
        said += [(sides[0], old), (sides[1], new)]
        rows = [[Text(label, "dim"), cell(each, "green" if each == wanted else "")] for label, each in said]
        line = Text("  ").join(Text(" ").join(row) for row in rows)
        yield Padding.indent(line, 4) if line.cell_len <= 74 else grid(rows, 4)


def _diff(change: Change, limit: int, indent: int) -> Block:
    lines = text.diff(change.diff, limit, 300)
    if lines:
        styles = [_SIGNS.get(line[0], "dim") for line in lines]
        rows = [[Text(line[0], on), Text(line[1:], on)] for line, on in zip(lines, styles, strict=True)]
        yield grid(rows, indent, unbroken=1)


def _comparison(result: Comparison) -> Iterator[Block]:
    yield _flips("B broke", result.broken, result.metric, ("A:", "B:"))
    yield _flips("B fixed", result.fixed, result.metric, ("A:", "B:"))
    rows = [
        [Text(), cell(f"A: {result.a.label}", "bold", 60), cell(f"B: {result.b.label}", "bold", 60), Text()]
    ]
    for label, a, b, growth in phrases.sides(result):
        rows.append([cell(label, limit=24), cell(a, limit=60), cell(b, limit=60), Text(growth, "cyan")])
    yield iter([grid(rows, unbroken=1)])
    yield _effects(result)


def _blame(result: Blame) -> Iterator[Block]:
    yield _effects(result)
    yield _changes(result)
    for culprit in result.culprits:
        yield _culprit(culprit)
        yield _flips("It broke", culprit.broken, result.metric, ("before:", "now:"))
    for change, accused in phrases.changes(result):
        if accused and change.kind == "code" and change.diff:
            yield iter([cell(change.name, "bold red"), *_diff(change, MAX_DIFF, 2)])


def _changes(result: Blame) -> Block:
    if not (changes := phrases.changes(result)):
        yield Text("The prompt has not changed since the lock.")
        return
    yield Text(f"{text.plural(len(changes), 'change')} since the lock", "bold")
    rows = [
        [
            cell(change.name, "bold" if accused else "dim", 30),
            Text(phrases.change(change), "" if accused else "dim"),
            Text(accused, "bold red"),
        ]
        for change, accused in changes[:MAX_CHANGES]
    ]
    yield grid(rows, 2, unbroken=2)
    if len(changes) > MAX_CHANGES:
        yield Text(f"  and {len(changes) - MAX_CHANGES:,} more", "dim")


def _culprit(culprit: Culprit) -> Block:
    yield Text.assemble(cell(phrases.culprit(culprit), "bold red"), "  ", _effect(culprit.effect))
    for change in culprit.changes:
        if len(culprit.changes) > 1 or not change.diff:
            yield _indented(f"{change.name}: {phrases.change(change)}", "", 2)
        yield from _diff(change, MAX_DIFF, 2)


def _indented(value: str, style: str, indent: int) -> Padding:
    return Padding.indent(cell(value, style), indent)


def _worths(result: Pruning) -> Block:
    rows = [[Text(title, "bold") for title in ("Section", "Tokens", "Effect", "95% interval", "Finding")]]
    for each in result.sections:
        words, tone = phrases.STATUSES[each.status]
        name = cell(each.name, "bold" if each.name in result.remove else "", 60)
        kept = cell(f"kept: {each.kept}", "dim") if each.kept else Text()
        apart = "" if not kept else ", " if len(words) + len(kept) <= 26 else "\n"
        figures = [f"{each.tokens:6,}", f"{phrases.value(each.effect):>6}", phrases.interval(each.effect)]
        rows.append([name, *map(Text, figures), Text.assemble((words, _TONES[tone]), apart, kept)])
    yield grid(rows)
    yield Text("Effect: the score with the section, less the score without it.", "dim")


def _proposal(result: Pruning) -> Block:
    if result.remove:
        rows = [
            [Text("Remove", "bold"), cell(", ".join(result.remove), "cyan")],
            [Text("Saves", "bold"), Text(phrases.saving(result))],
            *([Text(label, "bold"), _effect(each)] for label, each in phrases.effects(result)),
        ]
        yield grid(rows, unbroken=1)
