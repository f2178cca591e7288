"""The locked prompts. It runs at every commit, so it imports nothing that evaluates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from promptboard.core.i18n import marked, semicolon_list, tr, trc, trn
from promptboard.experiments.check_results import Check, CheckedPrompt
from promptboard.reports.blocks import (
    Block,
    Cell,
    Detail,
    GroupBlock,
    ParagraphBlock,
    TableBlock,
    TitleBlock,
    VerdictBlock,
    quote,
)
from promptboard.reports.views.changes import diff_block

_STATES = {"pass": marked("ok"), "fail": marked("stale"), "inconclusive": marked("unverified")}


def view(check: Check, detail: Detail) -> Iterator[Block]:
    yield TitleBlock("check")
    parts = [_test_case(each, detail) for each in check.prompts]
    if stale := sum(bool(each.problems) for each in check.prompts):
        reason = trn(
            "{stale:,} of {count:,} locked prompt changed. Run eval --lock again, or blame.",
            "{stale:,} of {count:,} locked prompts changed. Run eval --lock again, or blame.",
            len(check.prompts),
            stale=stale,
        )
        yield VerdictBlock("fail", tr("fail"), reason, parts=parts)
    elif unverified := sum(bool(each.unverified) for each in check.prompts):
        reason = trn(
            "{unverified:,} of {count:,} locked prompt could not be verified.",
            "{unverified:,} of {count:,} locked prompts could not be verified.",
            len(check.prompts),
            unverified=unverified,
        )
        yield VerdictBlock("inconclusive", tr("inconclusive"), reason, parts=parts)
    elif by_source := sum(each.method == "source" for each in check.prompts):
        reason = trn(
            "No change was found, but of {count:,} function only the source was verified.",
            "No change was found, but of {count:,} functions only the source was verified.",
            by_source,
        )
        yield VerdictBlock("pass", tr("pass"), reason, parts=parts)
    else:
        yield VerdictBlock("pass", tr("pass"), tr("Every locked prompt is the one that passed."), parts=parts)
    # The stale come first, since a format may cut the end.
    prompts = sorted(
        check.prompts, key=lambda each: (not each.problems, not each.unverified, not each.warnings)
    )
    yield _table(prompts)
    yield from (_problems(each, detail) for each in prompts)


def _test_case(prompt: CheckedPrompt, detail: Detail) -> VerdictBlock:
    evidence: list[Block] = [_table([prompt])]
    if prompt.problems or prompt.warnings or prompt.unverified:
        evidence.append(_problems(prompt, detail))
    if prompt.problems:
        evidence.append(ParagraphBlock(tr("Run eval --lock again, or blame.")))
    reason = semicolon_list(prompt.problems or prompt.unverified)
    return VerdictBlock(prompt.verdict, "", reason, name=prompt.target, evidence=evidence)


def _table(prompts: Sequence[CheckedPrompt]) -> TableBlock:
    has_functions = any(each.method != "definition" for each in prompts)
    rows = [
        [
            Cell(tr(_STATES[each.verdict]), each.verdict),
            quote(each.name),
            quote(each.target, 300),
            Cell(str(each.passed)),
            Cell(str(each.due)),
            *([_method(each)] if has_functions else []),
        ]
        for each in prompts
    ]
    header = ["", tr("Prompt"), tr("Target"), trc("a date", "Passed"), tr("Next eval due")]
    return TableBlock(rows, [*header, tr("Checked by")] if has_functions else header)


def _method(prompt: CheckedPrompt) -> Cell:
    if prompt.method == "replay":
        return Cell(trn("replay of {count:,} case", "replay of {count:,} cases", prompt.replayed))
    return Cell(tr("source alone"), "warning") if prompt.method == "source" else Cell(tr("definition"))


def _problems(prompt: CheckedPrompt, detail: Detail) -> GroupBlock:
    blocks: list[Block] = [ParagraphBlock(each) for each in prompt.problems]
    blocks += [ParagraphBlock(Cell(each, "inconclusive")) for each in prompt.unverified]
    blocks += [ParagraphBlock(Cell(tr("warning: {text}", text=each), "warning")) for each in prompt.warnings]
    blocks += [diff_block(each, detail) for each in prompt.changes if each.diff][: detail.changes]
    return GroupBlock(quote(prompt.target, 300), blocks)
