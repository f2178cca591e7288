"""``promptboard check``"""

from __future__ import annotations

import typer

from promptboard.cli import flags, outputs


def check(
    context: typer.Context,
    as_json: flags.Json = False,
    junit: flags.Junit = None,
    markdown: flags.Markdown = None,
) -> int:
    """Is every locked prompt the one that passed? It needs no key, model or store."""
    from promptboard.experiments.check import check
    from promptboard.reports.terminal_check import lines_of

    for line, color in lines_of(result := check()):
        context.obj.say(line, color)
    return outputs.conclude(context.obj, result, {"junit": junit, "markdown": markdown})
