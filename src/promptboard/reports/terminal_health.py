"""Health in the terminal and in a mail. The worst prompt comes first, and the count of colours last."""

from __future__ import annotations

import io
import shlex
from collections import Counter

from rich.console import Console
from rich.text import Text

from promptboard.monitoring.health import NO_TRACES, Health, PromptHealth
from promptboard.monitoring.signals import SEVERITY
from promptboard.reports import text
from promptboard.reports.terminal import Block, cell, grid, print_blocks

MAX_THEMES = 5
MAX_SPIKES = 3
_TONES = {"red": "red", "yellow": "yellow", "green": "green", "unknown": "dim"}


def print_health(health: Health, console: Console, detailed: bool = False) -> None:
    """``detailed`` shows the signals that are fine too."""
    detailed = detailed or len(health.prompts) == 1
    blocks = [_prompt(name, each, health.actions.get(name), detailed) for name, each in _ranked(health)]
    print_blocks([*blocks, [Text(_counts(health), "bold") if blocks else Text(NO_TRACES)]], console)


def briefing(health: Health) -> tuple[str, str]:
    """A mail's subject, and its plain text."""
    print_health(health, Console(file=(page := io.StringIO()), width=100, color_system=None))
    red = ", ".join(name for name, each in _ranked(health) if each.status == "red")
    subject = f"Prompt health: {_counts(health) or 'no traces'}"
    return subject + (f" (red: {text.compact(red, 80)})" if red else ""), page.getvalue()


def _ranked(health: Health) -> list[tuple[str, PromptHealth]]:
    return sorted(health.prompts.items(), key=lambda item: -SEVERITY[item[1].status])


def _counts(health: Health) -> str:
    counts = Counter[str](each.status for _, each in _ranked(health))
    counts["frozen"] = sum(each.frozen is not None for each in health.prompts.values())
    return ", ".join(f"{count} {word}" for word, count in counts.items() if count)


def _prompt(name: str, found: PromptHealth, action: str | None, detailed: bool) -> Block:
    status = (found.status.upper(), f"bold {_TONES[found.status]}")
    yield Text.assemble(status, " ", cell(name, "bold"), ": ", cell(found.reason))
    rows = [
        [Text(each.name, _TONES[each.status]), cell(each.text)]
        for each in found.signals
        if detailed or (each.status != "green" and each.text != found.reason)
    ]
    if found.spikes and (detailed or found.status != "green"):
        shown = found.spikes if detailed else found.spikes[:MAX_SPIKES]
        rows.append([Text("largest calls"), Text("\n").join(cell(each, "cyan") for each in shown)])
    for at, theme in enumerate(found.themes[:MAX_THEMES]):
        example = f': "{text.compact(theme.examples[0], 80)}"'
        said = Text.assemble(cell(theme.label), f" ({theme.count})", (example, "dim"))
        rows.append([Text("" if at else "complaints"), said])
    rows += [[Text("policy", "bold"), cell(action)]] if action else []
    rows += [[Text("frozen", "bold cyan"), cell(found.frozen)]] if found.frozen is not None else []
    rows += (
        [[Text("next", "bold"), Text(text.visible(step))]]
        if (step := _next_step(name, found, action))
        else []
    )
    if rows:
        yield grid(rows, 2, unbroken=1)


def _next_step(name: str, found: PromptHealth, action: str | None) -> str:
    word = shlex.quote(name)
    if found.frozen is not None:
        return f"Once it is mended:\npromptboard release {word}"
    if found.status == "yellow":
        return "Do a spot check: read some of its latest calls in promptboard ui."
    if found.status == "red":
        freeze = "" if action else f" To use its fallback meanwhile:\npromptboard freeze {word}"
        return f"Look for the cause in its latest calls in promptboard ui.{freeze}"
    return ""
