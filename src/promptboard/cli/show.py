"""``promptboard show``"""

from __future__ import annotations

import typer

from promptboard.cli import flags, outputs, targets
from promptboard.cli.shell import Shell


def show(
    context: typer.Context,
    target: flags.Target,
    values: flags.Values = None,
    model: flags.Model = None,
    encoding: flags.Encoding = None,
    no_template: flags.NoTemplate = False,
    as_json: flags.Json = False,
) -> None:
    """Print the request that the model would get, with each section's tokens.

    An argument that is left out is shown by its name. A flow is drawn in Mermaid, with its token budgets.
    """
    from promptboard.core.jsondata import plain
    from promptboard.flows.flow import Flow, graph_of
    from promptboard.reports.views.request import RequestPreview

    shell: Shell = context.obj
    if isinstance(prompt := targets.served_of(target, model, encoding, no_template), Flow):
        diagram = prompt.mermaid()
        graph = graph_of(prompt)
        budgets = {name: graph.newest(name).budget for name in graph.steps}
        total = None if None in budgets.values() else sum(filter(None, budgets.values()))
        shell.say(diagram)
        shell.data({"name": prompt.name, "mermaid": diagram, "budgets": budgets, "budget": total})
        return
    rendered = prompt.preview(**targets.arguments_of(prompt, values))
    if as_json:
        shell.data({"name": prompt.name, "fingerprint": prompt.fingerprint, **plain(rendered)})
    else:
        outputs.show(shell, RequestPreview(prompt.name, prompt.fingerprint, rendered))
