"""The health of the prompts in production, the worst first."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterator

from promptboard.core.i18n import clause_list, comma_list, marked, tr
from promptboard.monitoring.health import NO_TRACES, Health, PromptHealth
from promptboard.monitoring.signals import SEVERITY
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
    VerdictBlock,
    quote,
)

MAX_THEMES = 5
MAX_SPIKES = 3
# The tone, the word and the count of each status.
STATUSES: dict[str, tuple[Tone, str, str]] = {
    "red": ("fail", marked("red"), marked("{count} red")),
    "yellow": ("warning", marked("yellow"), marked("{count} yellow")),
    "green": ("pass", marked("green"), marked("{count} green")),
    "unknown": ("muted", marked("unknown"), marked("{count} unknown")),
}
_SIGNALS = {
    "errors": marked("errors"),
    "degraded": marked("degraded"),
    "format": marked("format"),
    "retries": marked("retries"),
    "tokens": marked("tokens"),
    "latency": marked("latency"),
    "feedback": marked("feedback"),
    "audit": marked("audit"),
}


def view(health: Health, detail: Detail) -> Iterator[Block]:
    ranked = sorted(health.prompts.items(), key=lambda item: -SEVERITY[item[1].status])
    if not ranked:
        yield TitleBlock("health", subject=tr("Prompt health: no traces"))
        yield ParagraphBlock(tr(NO_TRACES))
        return
    statuses = Counter(each.status for _, each in ranked)
    counts = [tr(STATUSES[status][2], count=count) for status, count in statuses.items()]
    if frozen := sum(each.frozen is not None for _, each in ranked):
        counts.append(tr("{count} frozen", count=frozen))
    red = text.compact(comma_list(name for name, each in ranked if each.status == "red"), 80)
    subject = (
        marked("Prompt health: {counts} (red: {red})")
        if statuses["red"]
        else marked("Prompt health: {counts}")
    )
    yield TitleBlock("health", subject=tr(subject, counts=clause_list(counts), red=red))
    tone, word, _ = STATUSES[ranked[0][1].status]
    yield VerdictBlock(tone, tr(word), clause_list(counts))
    for name, each in ranked:
        tone, word, _ = STATUSES[each.status]
        rows = [
            *_evidence(each, everything=len(ranked) == 1),
            *_actions(name, each, health.actions.get(name)),
        ]
        yield GroupBlock(
            Cell(f"{tr(word).upper()} {name}", tone), [ParagraphBlock(each.reason), TableBlock(rows)]
        )


def _evidence(prompt: PromptHealth, everything: bool) -> Iterator[TableRow]:
    """With ``everything``, also the signals that are fine."""
    for signal in prompt.signals:
        if everything or (signal.status != "green" and signal.text != prompt.reason):
            yield (
                Cell(
                    tr(_SIGNALS[signal.name]) if signal.name in _SIGNALS else signal.name,
                    STATUSES[signal.status][0],
                ),
                signal.text,
            )
    if everything or prompt.status != "green":
        for index, id in enumerate(prompt.spikes if everything else prompt.spikes[:MAX_SPIKES]):
            yield "" if index else tr("largest calls"), quote(id, tone="accent")
    for index, theme in enumerate(prompt.themes[:MAX_THEMES]):
        example = tr('{count}×: "{example}"', count=theme.count, example=text.compact(theme.examples[0], 80))
        yield "" if index else tr("complaints"), quote(theme.label, note=example)


def _actions(name: str, prompt: PromptHealth, action: str | None) -> Iterator[TableRow]:
    if action:
        yield tr("policy"), action
    if prompt.frozen is not None:
        yield Cell(tr("frozen"), "accent", strong=True), prompt.frozen
        yield tr("next"), tr("Once it is repaired:")
        yield "", quote(f"promptboard release {shlex.quote(name)}", 1000)
    elif prompt.status == "yellow":
        yield tr("next"), tr("Do a spot check: read some of its latest calls in promptboard ui.")
    elif prompt.status == "red":
        yield tr("next"), tr("Look for the cause in its latest calls in promptboard ui.")
        if not action:
            yield "", tr("To use its fallback meanwhile:")
            yield "", quote(f"promptboard freeze {shlex.quote(name)}", 1000)
