"""An evaluation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from promptboard.core.i18n import marked, paragraph, semicolon_list, tr, trc, trn
from promptboard.evals.results import Run, Trial
from promptboard.evals.units import amount
from promptboard.reports import text
from promptboard.reports.blocks import (
    Block,
    Cell,
    CodeBlock,
    Detail,
    GroupBlock,
    NoticeBlock,
    TableBlock,
    TableRow,
    TitleBlock,
    muted,
    quote,
)
from promptboard.reports.views import breakdown, scores
from promptboard.reports.views.gates import verdict_of
from promptboard.reports.views.trials import all_trials, first_outputs, group_by_outcome, worst_cases

MAX_SECTION = 50_000
_SUBJECTS = {
    "pass": marked("{name}: PASS in its evaluation"),
    "fail": marked("{name}: FAIL in its evaluation"),
    "inconclusive": marked("{name}: INCONCLUSIVE in its evaluation"),
    "done": marked("{name}: DONE in its evaluation"),
}


def view(run: Run, detail: Detail) -> Iterator[Block]:
    verdict, trials = verdict_of(run), group_by_outcome(run)
    started = f"{run.started:%Y-%m-%d %H:%M %Z}".strip() if detail.page else ""
    details = [run.model, size_of(run), started, tr("took {time}", time=text.duration(run.duration))]
    yield TitleBlock(
        "eval",
        run.name,
        caption=tr("Evaluation report"),
        details=[each for each in details if each],
        subject=tr(_SUBJECTS[verdict.tone], name=run.name),
        seconds=run.duration,
    )
    yield verdict
    yield from notices(run.warnings, run.stopped, run.count("skipped"))
    yield from scores.dimensions(run, detail)
    if detail.page and run.metrics:
        yield muted(_legend(run))
    yield from breakdown.fields(run, detail)
    yield from breakdown.classes(run, detail)
    yield _findings(run)
    if detail.page:
        yield from scores.charts(run)
    yield from scores.gates(run, detail)
    yield _since_the_lock(run)
    yield from scores.slices(run, detail)
    yield GroupBlock(tr("Cost and speed"), [TableBlock(cost_rows(run), layout="cards")])
    yield _errors(trials["error"], detail)
    if detail.page:
        yield from all_trials(run, trials, detail)
        yield from _prompt(run)
    else:
        if run.unlabelled:
            yield first_outputs(run, detail)
        yield worst_cases(run, trials["wrong"] + trials["partial"], detail)


def size_of(run: Run) -> str:
    if run.repeat == 1:
        return text.cases(len(run.cases))
    return trn(
        "{count:,} case × {repeats} repeats",
        "{count:,} cases × {repeats} repeats",
        len(run.cases),
        repeats=run.repeat,
    )


def notices(warnings: Sequence[str], stopped: str, skipped: int = 0) -> Iterator[NoticeBlock]:
    yield from (NoticeBlock(tr("Warning"), each) for each in warnings)
    if stopped:
        count = trn("{count:,} trial was not run.", "{count:,} trials were not run.", skipped)
        yield NoticeBlock(tr("Stopped"), paragraph([stopped, count]) if skipped else stopped)


def cost_rows(run: Run) -> list[tuple[str, Cell]]:
    started, usage = run.started.timestamp(), run.usage
    stored = sum(each.replied is not None and each.replied < started for each in (*run.trials, *run.variants))
    if not run.calls:  # A run of release 0.1.0 doesn't say when its replies came.
        stored += sum(e.replied is None and e.usage.input_tokens > 0 for e in (*run.trials, *run.variants))
    reused = trn("{count:,} answer came from the store", "{count:,} answers came from the store", stored)
    sent = tr("{count:,} sent", count=run.calls)
    if run.batched:
        sent = tr("{count:,} sent, {batched:,} of them in batches", count=run.calls, batched=run.batched)
    rows = [(tr("Calls"), Cell(sent, note=reused if stored else ""))]
    if usage.input_tokens or usage.output_tokens:
        notes = (
            [tr("{count:,} cached by the provider", count=usage.cached_tokens)] if usage.cached_tokens else []
        )
        if stored:
            notes.append(tr("stored answers included"))
        tokens = tr("{input:,} in, {output:,} out", input=usage.input_tokens, output=usage.output_tokens)
        rows.append((tr("Tokens"), Cell(tokens, note=semicolon_list(notes))))
    if run.latency:
        median = tr("{time} median", time=text.duration(run.latency["p50"]))
        rows.append(
            (
                tr("Latency"),
                Cell(median, note=tr("95% within {time}", time=text.duration(run.latency["p95"]))),
            )
        )
    whole = tr("this run; all answers when first asked: {cost}", cost=text.money(run.full_cost))
    if is_batched := any(each.latency is None for each in run.trials):
        whole = tr("this run; all answers as direct calls: {cost}", cost=text.money(run.full_cost))
    return [*rows, (tr("Cost"), Cell(text.money(run.cost), note=whole if stored or is_batched else ""))]


def _legend(run: Run) -> str:
    sentences = [
        tr(
            "The dot is the score on these cases, and the band is its 95% interval: where the score on many "
            "more cases like them probably lies."
        ),
        tr("The upright line is a gate; when the band crosses it, other cases could give another verdict.")
        if run.gates
        else tr("More cases make it narrower."),
    ]
    if not run.stability:
        sentences.append(tr("Add --repeat 3 to measure stability."))
    if not run.kinds:
        sentences.append(tr("Add --perturb to measure adaptability."))
    return paragraph(sentences)


def _since_the_lock(run: Run) -> GroupBlock:
    if not (old := run.previous):
        return GroupBlock("", [])
    gates = {gate.name: gate.threshold for gate in run.gates}
    values = {name: each.value for name, each in run.metrics.items()}
    units = {gate.name: gate.unit for gate in run.gates}
    values |= {gate.name: gate.score.value for gate in run.gates}
    rows: list[TableRow] = [
        [
            quote(name, 40),
            *(f"{each[name]:g}" if name in each else "-" for each in (old.gates, gates)),
            *(_value(each.get(name), units.get(name, "")) for each in (old.scores, values)),
        ]
        for name in {**old.gates, **old.scores, **values}
    ]
    header = [tr("Metric"), tr("Old gate"), tr("New gate"), tr("Old score"), tr("New score")]
    return GroupBlock(tr("Against the lock of {date}", date=old.passed), [TableBlock(rows, header)])


def _value(value: float | None, unit: str) -> str:
    return amount(value, unit) if unit and value is not None else text.score(value)


def _findings(run: Run) -> GroupBlock:
    tables = [
        TableBlock(
            [
                (tr("Observed"), Cell(each.cause, strong=True)),
                (tr("Evidence"), each.evidence),
                (tr("To try"), each.fix),
                (tr("To test it"), quote(each.command, 1000)),
            ]
        )
        for each in run.findings
    ]
    notes = []
    if any(" EDITED " in each.command for each in run.findings):
        notes.append(muted(tr("In place of EDITED, name a copy of the prompt that has your change.")))
    return GroupBlock(Cell(tr("Diagnosis"), "warning", tr("from simple rules")), [*tables, *notes])


def _errors(trials: Sequence[Trial], detail: Detail) -> GroupBlock:
    by_message = defaultdict(list)
    for trial in trials:
        by_message[trial.error or tr("No message.")].append(trial.case.id)
    rows = [
        [
            Cell(f"{len(ids):,}×", "warning"),
            quote(message, 500, note=text.short_list(list(dict.fromkeys(ids)), 5 if detail.page else 3, 24)),
        ]
        for message, ids in sorted(by_message.items(), key=lambda item: -len(item[1]))[: detail.errors]
    ]
    title = trn("{count:,} error", "{count:,} errors", len(trials))
    table = TableBlock(rows, footer=text.overflow(len(by_message), detail.errors))
    return GroupBlock(Cell(title, note=tr("no answer came; not counted as wrong")), [table])


def _prompt(run: Run) -> Iterator[Block]:
    rows = [
        [quote(name, strong=True, note=trn("{count:,} character", "{count:,} characters", len(body)))]
        for name, body in run.sections
    ]
    texts = [CodeBlock(text.clip(body, MAX_SECTION)) for _, body in run.sections]
    title = Cell(tr("The prompt"), note=trn("{count:,} section", "{count:,} sections", len(rows)))
    yield GroupBlock(title, [TableBlock(rows, layout="folded", folded=texts)])
    facts = {
        tr("Model"): run.model,
        tr("Settings"): dict(run.settings),
        tr("Cases"): run.source,
        tr("Fingerprint"): run.fingerprint,
        trc("its id", "Run"): run.id,
    }
    yield GroupBlock(tr("This run"), [TableBlock([(k, quote(v, 1000)) for k, v in facts.items() if v])])
