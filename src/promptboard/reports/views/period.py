"""A period in production against the one before, in words for people who don't code."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from promptboard.core.i18n import comma_list, marked, paragraph, semicolon_list, tr, trc, trn, with_label
from promptboard.monitoring.period import Figures, PromptReport, Report
from promptboard.monitoring.period_runs import PeriodEvaluation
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
    Tone,
    muted,
    quote,
)
from promptboard.stats.shifts import Proportion

MAX_CHANGES = 8
MAX_THEMES = 5
# A smaller relative change is "about the same".
_SAME = 0.02
_STATUSES: dict[str, tuple[Tone, str]] = {
    "green": ("pass", marked("{name}: Healthy")),
    "yellow": ("warning", marked("{name}: Needs a spot check")),
    "red": ("fail", marked("{name}: Needs attention")),
    "unknown": ("muted", marked("{name}: Too little data")),
}
_CHANGES: dict[str, tuple[Tone, str]] = {
    "better": ("pass", marked("better")),
    "worse": ("fail", marked("worse")),
    "same": ("muted", marked("no clear change")),
    "inconclusive": ("muted", marked("no clear change")),
    "other": ("muted", marked("scored in another way")),
}
_NO_TRACES = marked(
    "No calls were recorded in this period. To record them, set PROMPTBOARD_STORE in the application, "
    "or call pb.tracing.enable()."
)
_LEGEND = marked(
    "“Before” is the period of the same length that came just before. Half of the models' answers took less "
    "than the typical wait. A test score is from the last full evaluation on the team's own examples, and is "
    "compared with an earlier one on the same examples. “No clear change” means that chance could explain "
    "the difference. Costs are estimates from list prices, in US dollars."
)


class _Measure(NamedTuple):
    """``now`` and ``before`` are "–" for a period without data."""

    label: str
    now: str
    before: str
    change: Cell = Cell("")


def view(report: Report, detail: Detail) -> Iterator[Block]:
    style = tr("%d %b %Y") if (report.until - report.since).days > 1 else tr("%d %b %Y %H:%M")
    title = tr(
        "Prompts from {start} to {end}",
        start=text.dated(report.since, style),
        end=text.dated(report.until, style),
    )
    yield TitleBlock("report", caption=title, subject=title)
    yield GroupBlock("", [ParagraphBlock(each) for each in (*_summary(report), *_failures(report))])
    if sum(bool(each.now.calls or each.before.calls) for each in report.prompts.values()) > 1:
        yield GroupBlock(tr("All prompts"), _measures(list(_traffic(report, report.comparable)), detail))
    for name, each in report.prompts.items():
        yield _prompt(name, each, report.comparable, detail)
    if detail.page:
        yield muted(tr(_LEGEND))


def _summary(report: Report) -> Iterator[str]:
    now = report.now
    if not now.calls:
        yield tr(_NO_TRACES)
        return
    used = sum(each.now.calls > 0 for each in report.prompts.values())
    sentences = [
        trn("{count:,} prompt was in use.", "{count:,} prompts were in use.", used),
        _requests(now.calls, report.before.calls if report.comparable else 0),
        tr("{count:,} got no answer.", count=now.errors) if now.errors else tr("Every one got an answer."),
    ]
    if now.degraded:
        sentences.append(tr("{count:,} needed a retry or a backup.", count=now.degraded))
    yield paragraph(sentences)
    if names := [name for name, each in report.prompts.items() if each.frozen is not None]:
        yield tr("Frozen now: {names}.", names=comma_list(names))
    if names := [name for name, each in report.prompts.items() if each.status == "red"]:
        yield tr("Needs attention now: {names}.", names=comma_list(names))
    if names := [name for name, each in report.prompts.items() if each.status == "yellow"]:
        yield tr("Needs a spot check: {names}.", names=comma_list(names))
    if not report.comparable:
        yield tr("The records don't cover all of the period before, so its totals aren't compared.")


def _failures(report: Report) -> Iterator[str]:
    if names := [name for name, each in report.prompts.items() if each.failed_gates]:
        yield tr("Failed a gate in its evaluation: {names}.", names=comma_list(names))


def _requests(now: int, before: int) -> str:
    if not before:
        return trn("There was {count:,} request.", "There were {count:,} requests.", now)
    change = now / before - 1
    if abs(change) < _SAME:
        return trn(
            "There was {count:,} request, about as many as in the period before.",
            "There were {count:,} requests, about as many as in the period before.",
            now,
        )
    if change > 0:
        return trn(
            "There was {count:,} request, up {change:.0%} from the period before.",
            "There were {count:,} requests, up {change:.0%} from the period before.",
            now,
            change=change,
        )
    return trn(
        "There was {count:,} request, down {change:.0%} from the period before.",
        "There were {count:,} requests, down {change:.0%} from the period before.",
        now,
        change=-change,
    )


def _prompt(name: str, prompt: PromptReport, comparable: bool, detail: Detail) -> GroupBlock:
    tone, title = _STATUSES[prompt.status]
    reason = prompt.reason if prompt.now.calls or prompt.status != "unknown" else tr("It had no requests.")
    if prompt.failed_gates and prompt.status in ("green", "unknown"):
        tone, title = "warning", marked("{name}: Failed its evaluation")
    # A frozen prompt's health is that of the day when it was frozen.
    if prompt.frozen is not None:
        tone, title = "fail", marked("{name}: Frozen")
        reason = tr("No model answers until someone releases it: {reason}", reason=prompt.frozen)
    complaints: list[TableRow] = [
        [
            quote(theme.label, strong=True),
            trn(
                "{count:,} comment, such as “{example}”",
                "{count:,} comments, such as “{example}”",
                theme.count,
                example=text.compact(theme.examples[0], 160),
            ),
        ]
        for theme in prompt.themes[:MAX_THEMES]
    ]
    changes = [
        (Cell(text.dated(each.when, tr("%d %b")), "muted"), each.text)
        for each in prompt.changes[-MAX_CHANGES:]
    ]
    earlier = len(prompt.changes) - len(changes)
    footer = trn("and {count:,} earlier change", "and {count:,} earlier changes", earlier) if earlier else ""
    blocks: list[Block] = [
        ParagraphBlock(reason),
        *_measures([*_traffic(prompt, comparable), *_scores(prompt)], detail),
        GroupBlock(tr("What users complained about"), [TableBlock(complaints)]),
        GroupBlock(trc("in a period", "What changed"), [TableBlock(changes, footer=footer)]),
    ]
    return GroupBlock(Cell(tr(title, name=name), tone), blocks)


def _measures(measures: Sequence[_Measure], detail: Detail) -> Sequence[Block]:
    if detail.page:
        rows = [(m.label, Cell(m.now, strong=True), Cell(m.before, "muted"), m.change) for m in measures]
        return [TableBlock(rows, ["", tr("This period"), trc("the earlier period", "Before"), tr("Change")])]
    # The summary goes to mail and chat, whose fonts don't align columns.
    lines = []
    for label, now, before, change in measures:
        earlier = "" if before == "–" else tr("before: {value}", value=before)
        lines.append(
            Cell(
                with_label(label, now),
                note=earlier and semicolon_list(filter(None, [earlier, change.text, change.note])),
            )
        )
    return list(map(ParagraphBlock, lines))


def _traffic(report: Report | PromptReport, comparable: bool) -> Iterator[_Measure]:
    """Rates can be compared with part of a period, and totals can't."""
    now, before = report.now, report.before
    if not now.calls and not before.calls:
        return
    calls = _relative(now.calls, before.calls if comparable else None)
    yield _Measure(tr("Requests"), f"{now.calls:,}", f"{before.calls:,}" if before.calls else "–", calls)
    priced = comparable and not now.unpriced and not before.unpriced
    yield _Measure(
        tr("Cost"), _cost(now), _cost(before), _relative(now.cost, before.cost if priced else None)
    )
    waits = ["–" if each.latency is None else text.duration(each.latency) for each in (now, before)]
    yield _Measure(tr("Typical wait"), waits[0], waits[1], _relative(now.latency, before.latency))
    yield _rate(
        tr("Got no answer"), Proportion(now.errors, now.calls), Proportion(before.errors, before.calls)
    )
    yield _rate(
        tr("Needed a retry or a backup"),
        Proportion(now.degraded, now.calls),
        Proportion(before.degraded, before.calls),
    )
    if now.ratings or before.ratings:
        yield _rate(
            tr("Negative ratings"),
            Proportion(now.negative, now.ratings),
            Proportion(before.negative, before.ratings),
        )


def _scores(prompt: PromptReport) -> Iterator[_Measure]:
    run = prompt.evaluation
    label = marked("Test score: {metric}")
    if run and run.is_draft:
        label = marked("Test score of a draft: {metric}")
    elif run and run.is_other_model:
        label = marked("Test score on a model that is not in use: {metric}")
    for name in prompt.scores | prompt.scores_before:
        now, before = prompt.scores.get(name), prompt.scores_before.get(name)
        shown = [f"{each['value']:.1%}" if each else tr("not tested") for each in (now, before)]
        change = _score_change(run, name) if now and before and run else Cell("")
        if run and not run.is_like_before and not run.run_before:
            shown[1] = tr("tested on other cases")
        yield _Measure(tr(label, metric=name), shown[0], shown[1], change)
    if run:
        tested = tr("{cases} on {model}", cases=text.cases(run.cases), model=run.model)
        other = run.model_before if run.model_before != run.model else None
        yield _Measure(tr("Tested with"), tested if run.model else text.cases(run.cases), other or "–")
        if run.unanswered:
            yield _Measure(tr("Tests with no answer, left out of the score"), f"{run.unanswered:,}", "–")


def _score_change(run: PeriodEvaluation, metric: str) -> Cell:
    verdict = run.changes.get(metric, "inconclusive")
    tone, word = _CHANGES[verdict]
    if run.is_like_before:
        return Cell(tr(word), tone, strong=tone != "muted")
    shared = trn(
        "{points:+.0f} points on the {count:,} case that both had",
        "{points:+.0f} points on the {count:,} cases that both had",
        run.paired,
        points=100 * run.gains.get(metric, 0),
    )
    return Cell(
        tr(word) if verdict == "worse" else tr("not comparable"), tone, shared, strong=tone != "muted"
    )


def _cost(figures: Figures) -> str:
    if not figures.calls:
        return "–"
    cost = text.money(figures.cost)
    return tr("at least {cost}", cost=cost) if figures.cost and figures.unpriced else cost


def _relative(now: float | None, before: float | None) -> Cell:
    if now is None or not before:
        return Cell("")
    change = now / before - 1
    if abs(change) < _SAME:
        return Cell(tr("about the same"), "muted")
    return Cell(
        tr("up {change:.0%}", change=change) if change > 0 else tr("down {change:.0%}", change=-change),
        "muted",
    )


def _rate(label: str, now: Proportion, before: Proportion) -> _Measure:
    shown = [
        tr("{share:.1%} ({count:,} of {total:,})", share=count / total, count=count, total=total)
        if total
        else "–"
        for count, total in (now, before)
    ]
    if not now.total or not before.total:
        return _Measure(label, shown[0], shown[1])
    if abs(rise := now.rate - before.rate) <= now.margin_against(before):
        tone, word = _CHANGES["same"]
    else:
        tone, word = _CHANGES["better" if rise < 0 else "worse"]
    return _Measure(label, shown[0], shown[1], Cell(tr(word), tone, strong=tone != "muted"))
