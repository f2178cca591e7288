"""``promptboard freeze`` and ``promptboard release``"""

from __future__ import annotations

from typing import Annotated

import typer

from promptboard.cli import flags
from promptboard.cli.shell import Shell
from promptboard.core.i18n import tr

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
    if changed:
        shell.say(tr("{name} is frozen. Workers follow within 2 s.", name=name))
    else:
        shell.say(tr("{name} was frozen already.", name=name))
    shell.data({"name": name, "frozen": True, "changed": changed})


def release(context: typer.Context, name: Name, as_json: flags.Json = False) -> None:
    """Let a frozen prompt ask its models again."""
    from promptboard.monitoring import switches

    shell: Shell = context.obj
    changed = switches.release(name)
    shell.say(tr("{name} is released.", name=name) if changed else tr("{name} wasn't frozen.", name=name))
    shell.data({"name": name, "frozen": False, "changed": changed})
