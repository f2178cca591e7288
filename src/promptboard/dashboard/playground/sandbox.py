"""What text from a browser may hold. Jinja's sandbox alone would let it call any method of an input."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress

from jinja2 import TemplateSyntaxError, nodes

from promptboard.core.i18n import tr
from promptboard.errors import UsageError
from promptboard.prompts import jinja

_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\{\{|\{%", re.DOTALL)
_BINDINGS = (nodes.Assign, nodes.AssignBlock, nodes.With, nodes.Macro, nodes.CallBlock)


def check_template(name: str, text: str, originals: Iterable[str]) -> None:
    """It may make only the calls that the source makes, on the values that the source makes them on."""
    calls, bindings = _actions(text)
    known = [each for original in originals for found in _actions(original) for each in found]
    if calls and any(each not in known for each in (*calls, *bindings)):
        raise UsageError(
            tr(
                '"{name}": text from the playground can\'t add a call, or a variable beside a call. Use a '
                "filter, as in {{{{ name|upper }}}}, or edit the source.",
                name=name,
            )
        )


def check_sent_text(name: str, text: str, originals: Iterable[str]) -> None:
    """For a function's own string, which its code may pass to a template engine that has no sandbox."""
    known = {tag for original in originals for tag in _TAG.findall(original)}
    if new := [tag for tag in _TAG.findall(text) if tag not in known]:
        raise UsageError(
            tr(
                '"{name}": the function doesn\'t fill in {tag}. Add that in its code.',
                name=name,
                tag=new[0][:60],
            )
        )


def _actions(text: str) -> tuple[list[object], list[object]]:
    """Its calls, and the statements that give a name a value. A syntax error is reported elsewhere."""
    with suppress(TemplateSyntaxError):
        tree = jinja.environment().parse(text)
        loops = [(each.target, each.iter) for each in tree.find_all(nodes.For)]
        return list(tree.find_all(nodes.Call)), [*tree.find_all(_BINDINGS), *loops]
    return [], []
