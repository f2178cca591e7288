"""``promptboard check``"""

from __future__ import annotations

from typing import Any

import typer

from promptboard.cli import flags, outputs
from promptboard.cli.shared import with_format_flags


@with_format_flags
def check(context: typer.Context, as_json: flags.Json = False, **given: Any) -> int:
    """Is every locked prompt the one that passed? It needs no key, model or store."""
    from promptboard.experiments.check import check

    outputs.show(context.obj, result := check(), wrap=False)
    return outputs.conclude(context.obj, result, given, result.to_json)
