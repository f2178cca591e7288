"""``promptboard ui``"""

from __future__ import annotations

import gc
import os
import secrets
from contextlib import suppress
from typing import Annotated

import typer

from promptboard.cli.shell import Shell
from promptboard.core.extras import require
from promptboard.core.i18n import tr


def ui(
    context: typer.Context,
    port: Annotated[int, typer.Option(metavar="N", help="0 picks a free one.")] = 8400,
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="The address to listen on. Any but loopback needs a token."),
    ] = "127.0.0.1",
    allow_run: Annotated[
        bool, typer.Option("--allow-run", help="Let the playground call models, which costs money.")
    ] = False,
    allow_write: Annotated[
        bool,
        typer.Option(
            "--allow-write", help="Let pages edit prompts and case files, and delete a user's traces."
        ),
    ] = False,
    max_calls: Annotated[
        int, typer.Option(metavar="N", min=0, help="The most calls that the playground may make in all.")
    ] = 1000,
) -> None:
    """Browse prompts, runs and traces, try edits and review cases, in a local dashboard."""
    require("fastapi", "web")
    from promptboard.dashboard.access import Permissions
    from promptboard.dashboard.app import application
    from promptboard.web import server

    shell: Shell = context.obj
    given = os.environ.get("PROMPTBOARD_UI_TOKEN", "").strip()
    generated = "" if given or server.is_loopback(host) else secrets.token_urlsafe(24)
    app = application(None, host, given or generated, Permissions(allow_run, allow_write, max_calls))
    gc.freeze()  # Otherwise the collector scans every imported module repeatedly while a large run loads.
    with server.listen(host, port) as listener:
        if not server.is_loopback(host):
            shell.warn(tr("The token and the pages are unencrypted. Use a trusted network or a TLS proxy."))
        address = f"http://{server.in_url(host)}:{listener.getsockname()[1]}/"
        if generated:
            address += f"?token={generated}"
        shell.say(tr("The dashboard is on {address} (Ctrl-C stops it)", address=address))
        if allow_run:
            shell.say(tr("The playground may make up to {count:,} calls.", count=max_calls))
        shell.stdout.flush()
        with suppress(KeyboardInterrupt):
            server.run(app, listener)
