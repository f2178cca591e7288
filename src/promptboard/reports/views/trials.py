"""A run's trials: their outcomes, the worst cases, and the list that a page can search."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from promptboard.core.i18n import comma_list, semicolon_list, tr, trn, with_label
from promptboard.datasets.conversations import TURNS
from promptboard.evals.results import DIMENSIONS, Run, Trial, misses, shortfall
from promptboard.reports import text
from promptboard.reports.blocks import (
    OUTCOMES,
    Block,
    Cell,
    Detail,
    GroupBlock,
    Inline,
    NoticeBlock,
    TableBlock,
    TableRow,
    TrialEntry,
    TrialsBlock,
    quote,
)
from promptboard.reports.views.transcripts import focus_of, step_texts, turn_entries

MAX_INPUTS = 4
MAX_CALLS = 20
MAX_VARIANTS = 100
# In characters: one text of a trial, and all the texts on a page.
MAX_FIELD = 10_000
MAX_TEXT = 20_000_000


def outcome_of(run: Run, trial: Trial) -> str:
    """A key of ``OUTCOMES``."""
    if trial.status in ("error", "skipped"):
        return trial.status
    gaps = misses(run, trial).values()
    if trial.status == "invalid" or any(gap >= 1 for gap in gaps):
        return "wrong"
    if gaps:
        return "partial"
    scores = [score for name, score in trial.scores.items() if name not in DIMENSIONS]
    return "perfect" if scores and None not in scores and not run.unlabelled else "unscored"


def group_by_outcome(run: Run) -> dict[str, list[Trial]]:
    """The trials under every key of ``OUTCOMES``, worst first."""
    groups: dict[str, list[Trial]] = {name: [] for name in OUTCOMES}
    for trial in run.worst_first():
        groups[outcome_of(run, trial)].append(trial)
    return groups


def inputs_cell(inputs: Mapping[str, object], limit: int) -> Cell:
    values = [
        f"{text.compact(name, 24)}: {text.compact(value, limit)}" if len(inputs) > 1 else value
        for name, value in islice(inputs.items(), MAX_INPUTS)
    ]
    joined = "; ".join(map(text.stringify, values))
    return quote(joined, limit * max(len(values), 1), note=text.overflow(len(inputs), MAX_INPUTS))


def worst_cases(run: Run, trials: Sequence[Trial], detail: Detail) -> GroupBlock:
    # Or the repeats of one bad case would fill the list.
    by_case = defaultdict(list)
    for trial in trials:
        by_case[trial.case.id, trial.case.hash].append(trial)
    table = TableBlock(
        [_worst_case(run, repeats, detail.characters) for repeats in islice(by_case.values(), detail.cases)],
        header=[tr("Case"), tr("Input"), tr("Expected"), tr("Got"), tr("Why")],
        footer=text.overflow(len(by_case), detail.cases),
        layout="cases",
    )
    return GroupBlock(tr("Worst cases"), [table, *_first_transcript(trials, detail)], appendix=True)


def _first_transcript(trials: Sequence[Trial], detail: Detail) -> Iterator[Block]:
    """A summary has room for one, up to the turn that failed."""
    if not (trial := next((each for each in trials if len(each.turns) > 1), None)):
        return
    rows: list[TableRow] = []
    for number, turn in list(enumerate(turn_entries(trial, MAX_FIELD), 1))[: trial.failed_turn][
        -detail.slices :
    ]:
        note = tr("first to fail") if turn.is_first_failure else ""
        rows.append([str(number), tr("user"), quote(turn.said, detail.characters)])
        rows += [
            ["", tr("step"), quote(each, detail.characters, "muted")] for each in turn.steps[: detail.cases]
        ]
        rows.append(["", tr("reply"), quote(turn.answer, detail.characters, "fail" if note else "", note)])
    yield GroupBlock(tr("The conversation {id}", id=text.compact(trial.case.id, 40)), [TableBlock(rows)])


def first_outputs(run: Run, detail: Detail) -> GroupBlock:
    """For a run that scored nothing but its format."""
    trials, limit = [each for each in run.trials if each.is_answered], detail.characters
    rows: list[TableRow] = [
        [
            quote(each.case.id, 40, "accent"),
            inputs_cell(each.parts[-1].case.inputs, limit),
            quote(each.answer, 3 * limit),
        ]
        for each in trials[: detail.slices]
    ]
    header = [tr("Case"), tr("Input"), tr("Got")]
    table = TableBlock(rows, header, text.overflow(len(trials), len(rows)), layout="cases")
    return GroupBlock(tr("Outputs"), [table], appendix=True)


def _worst_case(run: Run, repeats: Sequence[Trial], limit: int) -> TableRow:
    trial, case = repeats[0], repeats[0].case
    notes = [text.compact(comma_list(case.labels), 40)] if case.labels else []
    if len(repeats) <= run.repeat > 1:
        # A metric such as similarity takes a little from every repeat, the right ones too.
        alike = sum(misses(run, trial).keys() <= misses(run, each).keys() for each in repeats)
        notes.append(tr("in {count} of {repeats} repeats", count=alike, repeats=run.repeat))
    if trial.failed_turn:
        notes.append(tr("first failed in turn {number}", number=trial.failed_turn))
    shown = focus_of(trial)
    return [
        quote(case.id, 40, "fail", semicolon_list(notes)),
        inputs_cell(shown.case.shown_inputs, limit),
        quote(shown.case.expected, limit) if shown.case.answers else "",
        quote(shown.answer, limit),
        _why(run, trial),
    ]


def _why(run: Run, trial: Trial) -> Inline:
    if trial.status == "invalid":
        return quote(tr("invalid reply: {error}", error=trial.error), 200)
    missed = misses(run, trial)
    # The expected and the actual answer already explain this.
    if missed == {"accuracy": 1} and trial.case.answers and not trial.notes.get("accuracy"):
        return ""
    scores = {name: f"{name} {text.score(trial.scores[name])}" for name in missed}
    reasons = [
        with_label(score, trial.notes[n]) if trial.notes.get(n) else score for n, score in scores.items()
    ]
    return Cell(semicolon_list(map(text.compact, reasons)), quoted=True)


def all_trials(run: Run, groups: Mapping[str, list[Trial]], detail: Detail) -> Iterator[Block]:
    if run.trials:
        order = tr("worst first, one row for each repeat") if run.repeat > 1 else tr("worst first")
        yield GroupBlock(Cell(tr("Cases"), note=order), [_searchable_trials(run, groups, detail.trials)])
    failed = [each for each in run.variants if outcome_of(run, each) in ("wrong", "partial")]
    # Those that lost more than their originals show what the rewording did.
    before = {each.case.id: shortfall(run, each) for each in run.trials if each.repeat == 1} if failed else {}
    failed.sort(key=lambda each: before.get(each.case.id, 0) - shortfall(run, each))
    if entries := [trial_entry(each, outcome_of(run, each)) for each in failed[:MAX_VARIANTS]]:
        note = tr("the {count} that fell furthest below their originals", count=len(entries))
        yield GroupBlock(Cell(tr("Variants that lost points"), note=note), [TrialsBlock(entries)])


def _searchable_trials(run: Run, groups: Mapping[str, list[Trial]], most: int) -> TrialsBlock:
    listed = list(islice(((trial, outcome) for outcome in groups for trial in groups[outcome]), most))
    # Long texts are cut before any case is left out.
    for limit in (MAX_FIELD, 2_000, 500, 100):
        entries = [trial_entry(trial, outcome, run.repeat > 1, limit) for trial, outcome in listed]
        if sum(map(_size, entries)) <= MAX_TEXT:
            break
    notices = []
    if len(entries) < len(run.trials):
        message = tr(
            "This page lists and searches the worst {shown:,} of {total:,} trials. "
            "The scores cover all of them, as do the CSV and JSON outputs.",
            shown=len(entries),
            total=len(run.trials),
        )
        notices.append(NoticeBlock(tr("Shortened"), message))
    if limit < MAX_FIELD:
        message = tr(
            "This page shows and searches the first {count:,} characters of each. "
            "The JSON output has them whole.",
            count=limit,
        )
        notices.append(NoticeBlock(tr("Long texts are cut"), message))
    counts = {outcome: len(trials) for outcome, trials in groups.items() if trials}
    tags = sorted({label for trial in run.trials for label in trial.case.labels})
    return TrialsBlock(entries, counts, tags, notices)


def _size(entry: TrialEntry) -> int:
    turns = (value for each in entry.turns for value in (each.said, each.answer, *each.steps))
    return sum(len(value) for _, value in entry.fields) + sum(map(len, turns))


def trial_entry(trial: Trial, outcome: str, repeated: bool = False, limit: int = MAX_FIELD) -> TrialEntry:
    case, answered = trial.case, trial.is_answered
    place = [text.compact(case.id), *case.labels]
    if repeated:
        place.append(tr("repeat {number}", number=trial.repeat))
    fields = [(label, text.clip(text.stringify(value), limit)) for label, value in _texts(trial, answered)]
    if answered and trial.scores:
        scores = (f"{name} {text.score(score)}" for name, score in trial.scores.items())
        fields.append((tr("Scores"), " · ".join(scores)))
    if answered:
        call = [text.duration(trial.latency), tr("cost {cost}", cost=text.money(trial.cost))]
        if sent := trial.usage.input_tokens:
            received = trial.usage.output_tokens
            call.insert(
                1, trn("{count} token in, {out} out", "{count} tokens in, {out} out", sent, out=received)
            )
        fields.append((tr("Call"), " · ".join(call)))
    shown = focus_of(trial)
    turn = tr("turn {number}: ", number=trial.failed_turn) if trial.failed_turn else ""
    return TrialEntry(
        outcome=outcome,
        id=text.compact(case.id, 80),
        tags=case.labels,
        input=turn + " · ".join(text.compact(value, 120) for value in shown.case.shown_inputs.values()),
        expected=text.compact(shown.case.expected, 80) if shown.case.answers else "",
        got=text.compact(shown.answer, 80) if answered else "",
        error=trial.error and text.compact(trial.error, 80),
        fields=[(tr("Case"), " · ".join(place)), *fields],
        turns=turn_entries(trial, limit),
    )


def _texts(trial: Trial, answered: bool) -> Iterator[tuple[str, object]]:
    """A conversation's transcript holds its inputs, steps and answers."""
    is_single = not trial.turns
    yield from trial.case.inputs.items() if is_single else ()
    if trial.case.answers:
        yield tr("Expected"), trial.case.expected
    yield from (pair for pair in trial.case.columns.items() if is_single or pair[0] != TURNS)
    yield from step_texts(trial.steps) if is_single else ()
    answer = text.stringify(trial.answer)
    if answered and is_single:
        yield tr("Got"), answer
    if trial.error:
        yield tr("Invalid reply") if trial.status == "invalid" else tr("Error"), trial.error
    yield from ((tr("Note on {metric}", metric=name), note) for name, note in trial.notes.items() if note)
    if trial.reply not in ("", answer) and not trial.calls:
        yield tr("Raw reply"), trial.reply
    for number, call in enumerate(trial.calls[:MAX_CALLS], 1):
        request = "\n\n".join(f"[{role}]\n{content}" for role, content in call.messages)
        label = tr(
            "Request {number}: {prompt} to {model}", number=number, prompt=call.prompt, model=call.model
        )
        yield label, request
        if call.reply is not None:
            tools = (f"→ {each.name} {each.arguments}" for each in call.tool_calls)
            yield tr("Reply {number}", number=number), "\n".join(filter(None, [call.reply, *tools]))
