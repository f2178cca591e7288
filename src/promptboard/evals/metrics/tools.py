"""``tools``: the tools that a case names were called, and those it rules out were not."""

from __future__ import annotations

import re
from typing import Any

from promptboard.core.jsondata import as_text
from promptboard.evals.metrics.metric import Builtin, Metric, TrialOutput


def demands(cell: Any) -> dict[str, bool]:
    """Each name in a cell, and whether it must be called. ``none`` stands for every tool."""
    text = "|".join(map(as_text, cell)) if isinstance(cell, list | tuple) else as_text(cell)
    items = re.findall(r"([!！]?)\s*([\w.\-/]+)", text.casefold())
    return {name: not mark and name != "none" for mark, name in items} or {"none": False}


def tools() -> Metric:
    """1 if the calls were those that the column ``tools`` asks for."""
    return Builtin(_score, name="tools")


async def _score(output: Any, tools: Any, outcome: TrialOutput) -> tuple[bool, str]:
    called = {name.casefold() for name in outcome.tools}
    wrong = [
        f"{name} was not called"
        if wanted
        else f"{', '.join(sorted(called)) if name == 'none' else name} was called"
        for name, wanted in demands(tools).items()
        if (bool(called) if name == "none" else name in called) != wanted
    ]
    return not wrong, "; ".join(wrong)
