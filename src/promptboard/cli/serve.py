"""``promptboard serve``"""

from __future__ import annotations

from contextlib import suppress
from typing import Annotated

import typer

from promptboard.cli import flags, targets
from promptboard.cli.shell import Shell
from promptboard.core.i18n import tr


def serve(
    context: typer.Context,
    target: flags.Target,
    port: Annotated[int, typer.Option(metavar="N", help="0 picks a free one.")] = 8000,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    model: flags.Model = None,
    encoding: flags.Encoding = None,
    no_template: flags.NoTemplate = False,
) -> None:
    """Serve a prompt or a flow over HTTP, with no authentication."""
    from promptboard.models.model import chain_of
    from promptboard.runtime.scope import scoped
    from promptboard.web import server

    shell: Shell = context.obj
    served = targets.served_of(target, None, encoding, no_template)
    app = server.application(served, host)
    with scoped(models=chain_of(model)), server.listen(host, port) as listener:
        if not server.is_loopback(host):
            shell.warn(
                tr("Whoever can reach {host} can call {name}, at your cost.", host=host, name=served.name)
            )
        address = f"http://{server.in_url(host)}:{listener.getsockname()[1]}"
        shell.say(tr("Serving {name} on {address}. Ctrl-C stops it.", name=served.name, address=address))
        for path, methods in app.openapi()["paths"].items():
            shell.say("\n".join(f"  {method.upper():6} {path}" for method in methods))
        shell.stdout.flush()
        with suppress(KeyboardInterrupt):
            server.run(app, listener)
