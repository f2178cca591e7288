"""``promptboard freeze`` and ``promptboard release``"""

from __future__ import annotations

from typing import Annotated

import typer

from promptboard.cli import flags
from promptboard.cli.shell import Shell

Name = Annotated[str, typer.Argument(metavar="NAME", help="The prompt's name, as health shows it.")]


def freeze(
    context: typer.Context,
    name: Name,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Shown by health and the dashboard.")] = "",
    force: Annotated[
        bool, typer.Option("--force", help="Even with no fallback: its calls then fail.")
    ] = False,
    as_json: flags.Json = False,
) -> None:
    """Make all workers answer with a prompt's fallback, until it is released."""
    from promptboard.monitoring import switches

    shell: Shell = context.obj
    changed = switches.freeze(name, reason, force=force)
    shell.say(f"{name} is frozen. Workers follow within 2 s." if changed else f"{name} was frozen already.")
    shell.data({"name": name, "frozen": True, "changed": changed})


def release(context: typer.Context, name: Name, as_json: flags.Json = False) -> None:
    """Let a frozen prompt ask its models again."""
    from promptboard.monitoring import switches

    shell: Shell = context.obj
    changed = switches.release(name)
    shell.say(f"{name} is released." if changed else f"{name} wasn't frozen.")
    shell.data({"name": name, "frozen": False, "changed": changed})
