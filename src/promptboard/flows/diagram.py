"""A flow as a Mermaid state diagram."""

from __future__ import annotations

import re

from promptboard.core.i18n import comma_list, tr
from promptboard.flows.graph import Graph
from promptboard.flows.step import Step


def mermaid(graph: Graph) -> str:
    """The newest version of each step, with its token budget, and their sum."""
    ids = {state: f"s{number}" for number, state in enumerate(graph.states)}
    steps = [graph.newest(name) for name in graph.steps]
    lines = [f'state "{_escape(state)}" as {id}' for state, id in ids.items()]
    if any(step.targets is None for step in steps):
        lines.append('state "?" as chosen')
    lines.append(f"[*] --> {ids[graph.initial]}")
    for step in steps:
        version = f" v{step.version}" if len(graph.steps[step.name]) > 1 else ""
        label = _escape(f"{step.name}{version} ({_budget_label(step)})")
        for source in filter(step.starts_in, ids):
            targets = ["chosen"] if step.targets is None else [ids[each or source] for each in step.targets]
            lines += [f"{ids[source]} --> {target}: {label}" for target in dict.fromkeys(targets)]
    tokens = sum(step.budget or 0 for step in steps)
    if unbounded := [step.name for step in steps if step.budget is None]:
        total = tr("{tokens:,} tokens in all, without {steps}", tokens=tokens, steps=comma_list(unbounded))
    else:
        total = tr("{tokens:,} tokens in all", tokens=tokens)
    lines.append(f"note left of {ids[graph.initial]}: {_escape(total)}")
    return "\n    ".join(["stateDiagram-v2", *lines])


def _budget_label(step: Step) -> str:
    if not step.prompts:
        return tr("no prompt")
    return tr("{tokens:,} tokens", tokens=step.budget) if step.budget else tr("no budget")


def _escape(text: str) -> str:
    """With Mermaid's entity codes for all that could be markup."""
    return re.sub(r"[^\w (),.-]", lambda found: f"#{ord(found[0])};", text)
