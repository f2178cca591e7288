"""``tools``: the tools that a case names were called, and those it rules out were not."""

from __future__ import annotations

import re
from typing import Any

from promptboard.core.i18n import comma_list, tr
from promptboard.core.jsondata import as_text
from promptboard.core.text.regexes import lazy
from promptboard.evals.metrics.metric import Builtin, Metric, TrialOutput

# Arrows and numbers between the names. The order of the calls is not checked.
_ORDER = lazy(r"-{1,3}>|[①-⑳]|(?<![\w.\-/])[（(]?\d\d?(?:[、)）]|\.(?!\d))")
_CALL = "(?:调用|調用|呼叫|使用)"
_NO_TOOL = lazy(rf"^\s*(?:[无無]|[没沒]有|(?:不|不需要?|[无無]需){_CALL}?)(?:任何)?(?:工具)?[。\s]*$")
_NEGATION = lazy(rf"(?<!\w)(?:不[要得能应應可]?|禁止){_CALL}[:：]?")


def demands(cell: Any) -> dict[str, bool]:
    """Each name in a cell, and whether it must be called. ``none`` stands for every tool."""
    text = "|".join(map(as_text, cell)) if isinstance(cell, list | tuple) else as_text(cell)
    text = _NEGATION.sub("!", _NO_TOOL.sub("none", _ORDER.sub("|", text.casefold())))
    items = re.findall(r"([!！]?)\s*([\w.\-/]+)", text)
    return {name: not mark and name != "none" for mark, name in items} or {"none": False}


def tools() -> Metric:
    """1 if the calls were those that the column ``tools`` asks for."""
    return Builtin(_score, name="tools")


async def _score(output: Any, tools: Any, outcome: TrialOutput) -> tuple[bool, str]:
    called = {name.casefold() for name in outcome.tools}
    wrong = []
    for name, wanted in demands(tools).items():
        if wanted and name not in called:
            wrong.append(tr("{tool} was not called", tool=name))
        elif name == "none" and called:
            wrong.append(tr("{tool} was called", tool=comma_list(sorted(called))))
        elif not wanted and name in called:
            wrong.append(tr("{tool} was called", tool=name))
    return not wrong, "; ".join(wrong)
