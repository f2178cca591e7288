"""The locked prompts. It runs at every commit, so it imports nothing that evaluates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from promptboard.core.i18n import tr, trn
from promptboard.experiments.check_results import Check, CheckedPrompt
from promptboard.reports.blocks import (
    Block,
    Cell,
    Detail,
    GroupBlock,
    ParagraphBlock,
    TableBlock,
    TitleBlock,
    Tone,
    VerdictBlock,
    quote,
)
from promptboard.reports.views.changes import diff_block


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
    else:
        yield VerdictBlock("pass", tr("pass"), tr("Every locked prompt is the one that passed."), parts=parts)
    # The stale come first, since a format may cut the end.
    prompts = sorted(check.prompts, key=lambda each: (not each.problems, not each.warnings))
    yield _table(prompts)
    yield from (_problems(each, detail) for each in prompts)


def _test_case(prompt: CheckedPrompt, detail: Detail) -> VerdictBlock:
    evidence: list[Block] = [_table([prompt])]
    if prompt.problems or prompt.warnings:
        evidence.append(_problems(prompt, detail))
    if prompt.problems:
        evidence.append(ParagraphBlock(tr("Run eval --lock again, or blame.")))
    tone: Tone = "fail" if prompt.problems else "pass"
    return VerdictBlock(tone, "", "; ".join(prompt.problems), name=prompt.target, evidence=evidence)


def _table(prompts: Sequence[CheckedPrompt]) -> TableBlock:
    rows = [
        [
            Cell(tr("stale"), "fail") if each.problems else Cell(tr("ok"), "pass"),
            quote(each.name),
            quote(each.target, 300),
            Cell(str(each.passed)),
            Cell(str(each.due)),
        ]
        for each in prompts
    ]
    return TableBlock(rows, ["", tr("Prompt"), tr("Target"), tr("Passed"), tr("Next check due")])


def _problems(prompt: CheckedPrompt, detail: Detail) -> GroupBlock:
    blocks: list[Block] = [ParagraphBlock(each) for each in prompt.problems]
    blocks += [ParagraphBlock(Cell(tr("warning: {text}", text=each), "warning")) for each in prompt.warnings]
    blocks += [diff_block(each, detail) for each in prompt.changes if each.diff][: detail.changes]
    return GroupBlock(quote(prompt.target, 300), blocks)
