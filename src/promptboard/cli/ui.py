"""``promptboard ui``"""

from __future__ import annotations

import gc
import os
import secrets
from contextlib import suppress
from typing import Annotated

import typer

from promptboard.cli.shell import Shell
from promptboard.errors import require


def ui(
    context: typer.Context,
    port: Annotated[int, typer.Option(metavar="N", help="0 picks a free one.")] = 8400,
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="The address to listen on. Beyond loopback, a token is needed."),
    ] = "127.0.0.1",
) -> None:
    """Browse prompts, runs and traces in a local dashboard."""
    require("fastapi", "web")
    from promptboard.dashboard.app import application
    from promptboard.web import server

    shell: Shell = context.obj
    given = os.environ.get("PROMPTBOARD_UI_TOKEN", "").strip()
    made = "" if given or server.is_loopback(host) else secrets.token_urlsafe(24)
    app = application(None, host, given or made)
    gc.freeze()  # Or loading a large run has the collector walk every imported module several times.
    with server.listen(host, port) as listener:
        if not server.is_loopback(host):
            shell.warn("The token and the pages travel unencrypted. Use a trusted network or a TLS proxy.")
        address = f"http://{server.in_url(host)}:{listener.getsockname()[1]}/"
        shell.say(f"The dashboard is on {address}{f'?token={made}' if made else ''} (Ctrl-C stops it)")
        shell.stdout.flush()
        with suppress(KeyboardInterrupt):
            server.run(app, listener)
