"""The flags of every command that scores cases, declared once."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from promptboard.cli import flags
from promptboard.core.i18n import tr
from promptboard.reports.formats import FORMAT_FLAGS

_SHARED: dict[str, tuple[Any, Any]] = {
    "sheet": (flags.Sheet, None),
    "columns": (flags.Columns, None),
    "encoding": (flags.Encoding, None),
    "no_template": (flags.NoTemplate, False),
    "metrics": (flags.Metrics, None),
    "judge": (flags.Judge, None),
    "self_judge": (flags.SelfJudge, False),
    "by_meaning": (flags.ByMeaning, False),
    "repeat": (flags.Repeat, None),
    "gates": (flags.Gates, None),
    "model": (flags.Models, None),
    "concurrency": (flags.Concurrency, None),
    "fresh": (flags.Fresh, False),
    "dry_run": (flags.DryRun, False),
    "max_calls": (flags.MaxCalls, None),
    "max_cost": (flags.MaxCost, None),
    "prices": (flags.Prices, None),
    "as_json": (flags.Json, False),
    "html": (flags.Html, None),
}
_FORMATS = {
    name: (Annotated[Path | None, Option(metavar="FILE", help=text)], None)
    for name, text in FORMAT_FLAGS.items()
}


def with_shared_flags(function: Callable[..., int]) -> Callable[..., int]:
    """Show Typer the shared flags in place of the function's ``**given``, which then receives them."""
    return _add_flags(function, _SHARED | _FORMATS)


def with_format_flags(function: Callable[..., int]) -> Callable[..., int]:
    """The same, with only the flags of the output formats."""
    return _add_flags(function, _FORMATS)


def _add_flags(function: Callable[..., int], added: Mapping[str, tuple[Any, Any]]) -> Callable[..., int]:
    own = inspect.signature(function, eval_str=True).parameters
    parameters = [each for each in own.values() if each.kind is not each.VAR_KEYWORD]
    if taken := FORMAT_FLAGS.keys() & {*own, *_SHARED, "json"}:
        raise ValueError(
            tr("The output format {taken} needs another name: that flag is taken.", taken=min(taken))
        )
    for name, (annotation, default) in added.items():
        if name not in own:
            parameters.append(
                inspect.Parameter(
                    name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
                )
            )
    function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    function.__annotations__ = {each.name: each.annotation for each in parameters}
    return function
