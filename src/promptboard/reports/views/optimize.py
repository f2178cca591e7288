"""The changes that optimize proposes, and their test on held-out cases."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

from promptboard.core.i18n import clause_list, marked, paragraph, tr, trn
from promptboard.experiments.optimize.results import Optimization, ProposedChange, RewriteCounts
from promptboard.reports.blocks import (
    Block,
    Cell,
    Detail,
    GroupBlock,
    Inline,
    ParagraphBlock,
    TableBlock,
    VerdictBlock,
    muted,
    quote,
)
from promptboard.reports.views.changes import change_label, diff_block
from promptboard.reports.views.compare import sides_table
from promptboard.reports.views.effects import axis_limit, cost_block, effect_cell, flips_table, opening

_DROPPED = {
    "unusable": marked("{count} empty, unchanged or with new headings"),
    "variables": marked("{count} with other variables"),
    "language": marked("{count} in another language"),
    "copies_case": marked("{count} that copied a case"),
    "too_long": marked("{count} too long"),
}


def view(result: Optimization, detail: Detail) -> Iterator[Block]:
    question = tr("Is there a better prompt?") if result.goal == "score" else tr("Is there a cheaper prompt?")
    yield from opening(result, "optimize", question, result.cases, result.model)
    if result.verdict != "none":
        yield VerdictBlock(
            "pass", tr("better") if result.verdict == "better" else tr("cheaper"), result.reason
        )
    elif result.is_complete:
        yield VerdictBlock("done", tr("no change"), result.reason)
    else:
        yield VerdictBlock("inconclusive", tr("inconclusive"), result.reason)
    changes = result.changes or result.rejected
    limit = axis_limit([result.difference, *(each.effect for each in changes)], result.margin)
    if result.before and result.after:
        marks = [-result.margin] if result.goal == "tokens" else []
        yield TableBlock(
            [[tr("On held-out cases"), effect_cell(result.difference, limit, marks)]], layout="cards"
        )
        yield sides_table(result.before, result.after, result.metric, [tr("Before"), tr("After")])
    title = (
        trn("{count} change", "{count} changes", len(changes))
        if result.changes
        else tr("Tried, and not taken")
    )
    yield GroupBlock(title, list(_changes(changes, limit, detail)))
    yield ParagraphBlock(paragraph(_notes(result)))
    if result.broken:
        title = trn(
            "It broke {count:,} held-out case", "It broke {count:,} held-out cases", len(result.broken)
        )
        table = flips_table(result.broken, result.metric, [tr("Before"), tr("After")], detail)
        yield GroupBlock(title, [table], appendix=True)
    yield GroupBlock(tr("The search"), [TableBlock(_search_facts(result))])
    yield cost_block(result)


def _changes(changes: Sequence[ProposedChange], limit: float, detail: Detail) -> Iterator[Block]:
    rows: list[list[Inline]] = [
        [quote(each.name, 80, note=change_label(each)), f"{each.tokens:+,}", effect_cell(each.effect, limit)]
        for each in changes
    ]
    yield TableBlock(rows, [tr("Section"), tr("Tokens"), tr("Effect")])
    if len(changes) > 1:
        yield muted(
            tr("These are the search's effects, which tend to be optimistic. The verdict is on all together.")
        )
    # The diff is the result, so no line of it is left out.
    whole = replace(detail, diff_lines=sys.maxsize, characters=sys.maxsize)
    yield from (diff_block(each, whole) for each in changes if each.diff)


def _notes(result: Optimization) -> Iterator[str]:
    if (repair := result.repair) and repair.broken:
        yield tr(
            "It wins back {won} of the {broken} cases that broke since the lock.",
            won=repair.won_back,
            broken=repair.broken,
        )
    if repair and repair.fixed:
        yield tr("It keeps {kept} of the {fixed} that the edit fixed.", kept=repair.kept, fixed=repair.fixed)
    if result.examples:
        yield trn(
            "{count} case became an example, and is left out of later scores.",
            "{count} cases became examples, and are left out of later scores.",
            len(result.examples),
        )
        yield tr("Examples are chosen from the errors, so those scores tend to be above the held-out one.")


def _search_facts(result: Optimization) -> list[list[Inline]]:
    split = tr(
        "{search:,} to search with, {held_out:,} held out",
        search=result.cases - result.held_out,
        held_out=result.held_out,
    )
    rows: list[list[Inline]] = [[tr("Cases"), split], [tr("Candidates"), f"{result.candidates:,}"]]
    if stored := max(result.replies - result.calls, 0):
        rows.append([tr("Stored replies"), f"{stored:,}"])
    if result.writer:
        rows.append([tr("Writer"), _writer(result.writer)])
    return rows


def _writer(counts: RewriteCounts) -> Cell:
    dropped = clause_list(tr(_DROPPED[reason], count=count) for reason, count in counts.dropped.items())
    tried = trn(
        "{model}: {count} text tried", "{model}: {count} texts tried", counts.tried, model=counts.model
    )
    return Cell(tried, note=dropped and tr("dropped: {reasons}", reasons=dropped))
