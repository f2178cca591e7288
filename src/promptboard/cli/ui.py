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
) -> None:
    """Browse prompts, runs and traces in a local dashboard."""
    require("fastapi", "web")
    from promptboard.dashboard.app import application
    from promptboard.web import server

    shell: Shell = context.obj
    given = os.environ.get("PROMPTBOARD_UI_TOKEN", "").strip()
    generated = "" if given or server.is_loopback(host) else secrets.token_urlsafe(24)
    app = application(None, host, given or generated)
    gc.freeze()  # Otherwise the collector scans every imported module repeatedly while a large run loads.
    with server.listen(host, port) as listener:
        if not server.is_loopback(host):
            shell.warn(tr("The token and the pages are unencrypted. Use a trusted network or a TLS proxy."))
        address = f"http://{server.in_url(host)}:{listener.getsockname()[1]}/"
        if generated:
            address += f"?token={generated}"
        shell.say(tr("The dashboard is on {address} (Ctrl-C stops it)", address=address))
        shell.stdout.flush()
        with suppress(KeyboardInterrupt):
            server.run(app, listener)
