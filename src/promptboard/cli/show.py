"""``promptboard show``"""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import typer

from promptboard.cli import flags, outputs, targets
from promptboard.cli.shell import Shell
from promptboard.core.credentials import masked

if TYPE_CHECKING:
    from promptboard.experiments.replay.preview import FunctionPrompts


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
    A function is run without a model, and the prompts that it sends are printed.
    """
    from promptboard.core.jsondata import plain
    from promptboard.flows.flow import Flow, graph_of
    from promptboard.reports.views.request import RequestPreview

    shell: Shell = context.obj
    if function := _function_prompts(target, values):
        if as_json:
            shell.data(plain(function))
        else:
            outputs.show(shell, function)
        return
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
        shell.data(
            {
                "name": prompt.name,
                "fingerprint": prompt.fingerprint,
                **plain(rendered),
                "settings": masked(rendered.settings),
            }
        )
    else:
        outputs.show(shell, RequestPreview(prompt.name, prompt.fingerprint, rendered))


def _function_prompts(name: str, values: list[str] | None) -> FunctionPrompts | None:
    """None unless the target is a plain function."""
    from promptboard.capture.project import PLACEHOLDER_KEY, with_variables
    from promptboard.errors import LockError
    from promptboard.evals.locate import locate
    from promptboard.evals.suite import Suite, is_flow, target_of
    from promptboard.lockfile.format import find_lock, read_lock
    from promptboard.lockfile.suite_spec import is_prompt_file
    from promptboard.runtime.target import Target

    if is_prompt_file(name):
        return None
    path, variables = find_lock(), dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_API_KEY"], PLACEHOLDER_KEY)
    with suppress(LockError):
        for entry in read_lock(path).values():
            variables |= entry.recording.environment if entry.recording else {}
    with with_variables(variables):
        found = locate(name)
        if (
            is_flow(found)
            or (target := target_of(found) if isinstance(found, Suite) else Target(found)).prompt
        ):
            return None
        # These are slow to import, and only a function needs them.
        from promptboard.experiments.lookup import find_locked
        from promptboard.experiments.replay.preview import preview
        from promptboard.experiments.replay.verify import Verifier

        locked = None
        with suppress(LockError):
            entry, plan = find_locked(name)
            if entry.recording and not entry.recording.problem and not values:
                locked = Verifier(entry.recording, entry.model, plan, path.parent).verify(thorough=True)
        return preview(target, targets.arguments_of(target.function, values), locked)
