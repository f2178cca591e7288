"""A flow as a Mermaid state diagram."""

from __future__ import annotations

import re

from promptboard.flows.graph import Graph
from promptboard.flows.step import Step


def mermaid(graph: Graph) -> str:
    """The newest version of each step, with its token budget, and their sum."""
    ids = {state: f"s{number}" for number, state in enumerate(graph.states)}
    steps = [graph.newest(name) for name in graph.steps]
    lines = [f'state "{_text(state)}" as {id}' for state, id in ids.items()]
    if any(step.targets is None for step in steps):
        lines.append('state "?" as chosen')
    lines.append(f"[*] --> {ids[graph.initial]}")
    for step in steps:
        version = f" v{step.version}" if len(graph.steps[step.name]) > 1 else ""
        label = _text(f"{step.name}{version} ({_budget(step)})")
        for source in filter(step.starts_in, ids):
            targets = ["chosen"] if step.targets is None else [ids[each or source] for each in step.targets]
            lines += [f"{ids[source]} --> {target}: {label}" for target in dict.fromkeys(targets)]
    total = f"{sum(step.budget or 0 for step in steps):,} tokens in all"
    if unbounded := [step.name for step in steps if step.budget is None]:
        total += f", without {', '.join(unbounded)}"
    lines.append(f"note left of {ids[graph.initial]}: {_text(total)}")
    return "\n    ".join(["stateDiagram-v2", *lines])


def _budget(step: Step) -> str:
    return "no prompt" if not step.prompts else f"{step.budget:,} tokens" if step.budget else "no budget"


def _text(text: str) -> str:
    """With Mermaid's entity codes for all that could be markup."""
    return re.sub(r"[^\w (),.-]", lambda found: f"#{ord(found[0])};", text)
