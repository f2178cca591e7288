"""``promptboard check``"""

from __future__ import annotations

from typing import Annotated, Any

import typer

from promptboard.cli import flags, outputs
from promptboard.cli.shared import with_format_flags


@with_format_flags
def check(
    context: typer.Context,
    all_cases: Annotated[
        bool, typer.Option("--all-cases", help="Replay every case of a function, even if no file changed.")
    ] = False,
    as_json: flags.Json = False,
    # For check_in_new_process, whose callers show the messages in their own readers' languages.
    templates: Annotated[bool, typer.Option("--templates", hidden=True)] = False,
    **given: Any,
) -> int:
    """Is every locked prompt the one that passed? It needs no key, model or store.

    A locked function is run, and the replies in the lock answer it.
    """
    from promptboard.experiments.check import check

    outputs.show(context.obj, result := check(all_cases=all_cases), wrap=False)
    return outputs.conclude(context.obj, result, given, result.to_json)
