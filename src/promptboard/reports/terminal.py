"""A run in the terminal. The verdict comes last, where the eye is when the command ends."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from promptboard.evals.results import Run, Score, Trial, misses
from promptboard.reports import outcomes, text

MAX_CASES = 5
MAX_ERRORS = 3
MAX_INPUTS = 4
MAX_SLICES = 10
COLORS = {"pass": "green", "fail": "red", "inconclusive": "yellow", "done": "default"}

Block = Iterator[RenderableType]


def print_run(run: Run, console: Console) -> None:
    trials = outcomes.by_outcome(run)
    blocks = [
        _title(run),
        _worst(run, trials["wrong"] + trials["partial"]),
        _errors(trials["error"]),
        _metrics(run),
        _slices(run, console.width),
        _flaky(run),
        _kinds(run),
        _findings(run),
        _gates(run),
        _spending(run),
        _cautions(run),
        _verdict(run),
    ]
    print_blocks(blocks, console)


def print_blocks(blocks: Iterable[Iterable[RenderableType]], console: Console) -> None:
    """Print the blocks that aren't empty, a blank line apart, with no trailing spaces to paste."""
    for index, block in enumerate(filter(None, map(list, blocks))):
        if index:
            console.print()
        for segments in console.render_lines(Group(*block), pad=False):
            line = Text()
            for segment in segments:
                # A pipe may be ASCII or a legacy code page.
                encoded = segment.text.encode(console.encoding, "backslashreplace")
                line.append(encoded.decode(console.encoding), segment.style)
            line.rstrip()
            console.print(line, soft_wrap=True)


def cell(value: object, style: str = "", limit: int = 1000) -> Text:
    """Rich reads markup and emoji codes in a ``str``, but not in a ``Text``."""
    return Text(text.compact(value, limit) if value != "" else "", style)


def grid(rows: list[list[Text]], indent: int = 0, unbroken: int = 0) -> RenderableType:
    """Rows in columns. The first ``unbroken`` columns never wrap."""
    # Rich gives an empty column room that it didn't measure, and takes it from the widest one.
    filled = [index for index in range(len(rows[0])) if any(row[index].plain for row in rows)]
    table = Table.grid(padding=(0, 2))
    for index in filled:
        table.add_column(overflow="fold", no_wrap=index < unbroken)
    for row in rows:
        table.add_row(*(row[index] for index in filled))
    return Padding.indent(table, indent)


def _title(run: Run) -> Block:
    on = f" on {text.compact(run.model)}" if run.model else ""
    yield cell(run.name, "bold") + Text(
        f"{on}: {text.size(run)} in {text.duration(run.duration)}", "not bold"
    )


def _worst(run: Run, trials: list[Trial]) -> Block:
    # Or the repeats of one bad case would fill the list.
    by_case = defaultdict(list)
    for trial in trials:
        by_case[trial.case.id, trial.case.hash].append(trial)
    if by_case:
        yield Text("Worst cases", "bold")
    for repeats in list(by_case.values())[:MAX_CASES]:
        trial = repeats[0]
        remarks = [text.compact(", ".join(trial.case.labels), 40)] if trial.case.labels else []
        if len(repeats) <= run.repeat > 1:
            # A metric such as similarity takes a little from every repeat, the right ones too.
            alike = sum(misses(run, trial).keys() <= misses(run, each).keys() for each in repeats)
            remarks.append(f"in {alike} of {run.repeat} repeats")
        remark = f" ({'; '.join(remarks)})" if remarks else ""
        yield Text.assemble("  ", cell(trial.case.id, "red", 40), (remark, "dim"))
        rows = [[Text(f"{label:8}", "dim"), Text(value)] for label, value in _evidence(run, trial)]
        yield grid(rows, 4)
    if len(by_case) > MAX_CASES:
        yield Text(f"  and {len(by_case) - MAX_CASES:,} more", "dim")


def _evidence(run: Run, trial: Trial) -> Iterator[tuple[str, str]]:
    inputs = trial.case.inputs
    for index, (name, value) in enumerate(list(inputs.items())[:MAX_INPUTS]):
        label = f"{text.compact(name, 24)}: " if len(inputs) > 1 else ""
        yield "" if index else "input", label + text.compact(value, 120)
    if len(inputs) > MAX_INPUTS:
        yield "", f"and {len(inputs) - MAX_INPUTS} more"
    if trial.case.answers:
        yield "expected", text.compact(trial.case.expected, 120)
    if trial.status == "invalid":
        yield "got", text.compact(trial.reply, 120)
        yield "why", text.compact(f"invalid reply: {trial.error}")
        return
    yield "got", text.compact(trial.output, 120)
    missed = misses(run, trial)
    # Expected and got already say it all.
    if missed == {"accuracy": 1} and trial.case.answers and not trial.notes.get("accuracy"):
        return
    for index, name in enumerate(missed):
        note = f": {trial.notes[name]}" if trial.notes.get(name) else ""
        yield "" if index else "why", text.compact(f"{name} {text.score(trial.scores[name])}{note}")


def _errors(trials: list[Trial]) -> Block:
    if not trials:
        return
    yield Text.assemble(
        (text.plural(len(trials), "error"), "bold"), " (no answer came; not counted as wrong)"
    )
    groups = outcomes.by_message(trials)
    rows = [
        [
            Text(f"{len(group):,}×", "yellow"),
            Text.assemble(cell(message, limit=300), (f" ({outcomes.some_ids(group)})", "dim")),
        ]
        for message, group in groups[:MAX_ERRORS]
    ]
    yield grid(rows, 2)
    if len(groups) > MAX_ERRORS:
        yield Text(f"  and {text.plural(len(groups) - MAX_ERRORS, 'other message')}", "dim")


def _metrics(run: Run) -> Block:
    rows = [[Text(title, "bold") for title in ("Metric", "Score", "95% interval", "Cases", "")]]
    dimensions = {title: names for title, names in run.dimensions.items() if names}
    for title, names in dimensions.items():
        several = len(dimensions) > 1
        rows += [[Text(title.capitalize(), "dim"), *[Text()] * 4]] * several
        for name in names:
            score, label = run.metrics[name], Text("  " * several) + cell(name, limit=24)
            figures = [Text(text.score(score.value), "bold cyan"), Text(text.interval(score))]
            rows.append(
                [label, *figures, Text(f"{score.scored:,}"), Text(", ".join(text.remarks(run, name)), "dim")]
            )
    if run.metrics:
        yield grid(rows, unbroken=4)


def _flaky(run: Run) -> Block:
    if run.stability and (flaky := run.stability.flaky):
        yield Text(text.plural(len(flaky), "flaky case"), "bold")
        rows = [
            [cell(each.id, limit=24), Text(text.passes(each)), cell(text.answers(each), "dim", 100)]
            for each in flaky[:MAX_CASES]
        ]
        yield grid(rows, 2, 2)


def _kinds(run: Run) -> Block:
    rows = [
        [Text(title, "bold") for title in ("Perturbation", "Passed", "95% interval", "Variants", "Broke", "")]
    ]
    for kind, each in run.kinds.items():
        figures = [text.score(each.value), text.interval(each), f"{each.variants:,}", f"{each.broke:,}"]
        remark = Text("" if each.preserving else "should change the answer", "dim")
        rows.append([cell(kind, limit=24), *map(Text, figures), remark])
    if run.kinds:
        yield grid(rows, unbroken=5)


def _findings(run: Run) -> Block:
    for each in run.findings:
        yield Text.assemble(("Likely cause", "bold yellow"), "  ", cell(each.cause, "bold"))
        said = {"evidence": each.evidence, "fix": each.fix, "confirm": each.command}
        yield grid([[Text(label, "dim"), cell(value)] for label, value in said.items()], 2, 1)


def _slices(run: Run, width: int) -> Block:
    slices = outcomes.weakest_slices(run)
    if not slices:
        return
    # A metric that is perfect overall is perfect in every slice.
    telling = [name for name, s in run.metrics.items() if s.value not in (None, float(not s.lower_is_better))]
    wanted = telling or list(run.metrics)[:1]
    names = wanted[: max(1, (width - 30) // 21)]
    rows = [[cell(title, "bold", 19) for title in ("Slice", "Cases", *names)]]
    for label, scores in slices[:MAX_SLICES]:
        cases = max((score.scored for score in scores.values()), default=0)
        rows.append([cell(label, limit=24), Text(f"{cases:,}"), *(_estimate(scores, name) for name in names)])
    yield grid(rows)
    if len(slices) > MAX_SLICES:
        yield Text(f"and {len(slices) - MAX_SLICES:,} more, none weaker", "dim")
    if len(wanted) > len(names):
        yield cell(f"The HTML report also slices {', '.join(wanted[len(names) :])}.", "dim")


def _estimate(scores: Mapping[str, Score], name: str) -> Text:
    if name not in scores or scores[name].value is None:
        return Text("-", "dim")
    return Text.assemble(text.score(scores[name].value), (f" ({text.interval(scores[name])})", "dim"))


def _gates(run: Run) -> Block:
    # The verdict line spells out a lone gate that decided it.
    if [gate.verdict for gate in run.gates] not in ([], [run.verdict]):
        yield Text("Gates", "bold")
        yield grid([[Text(g.verdict, COLORS[g.verdict]), cell(text.finding(g))] for g in run.gates], 2)


def _spending(run: Run) -> Block:
    yield grid(
        [
            [Text(label, "bold"), Text.assemble(figure, (f" ({remark})" if remark else "", "dim"))]
            for label, figure, remark in text.spending(run)
        ]
    )


def _cautions(run: Run) -> Block:
    rows = [[Text("Warning", "yellow"), cell(warning)] for warning in run.warnings]
    if run.stopped:
        skipped = run.count("skipped")
        left = f" ({text.plural(skipped, 'trial')} not run)" if skipped else ""
        rows.append([Text("Stopped", "bold yellow"), cell(run.stopped) + left])
    if rows:
        yield grid(rows)


def _verdict(run: Run) -> Block:
    word, reason = text.verdict(run)
    yield grid([[Text(word.upper(), f"bold {COLORS[word]}"), cell(reason)]])
