"""The command line. Each command parses, calls the library and prints; it holds its own slow imports."""

from __future__ import annotations

import gc
import importlib
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from promptboard.cli.shell import CommandExit, command, report_failure

# Each command's module and function, in the order of the help.
_COMMANDS = {
    "init": "init.init",
    "show": "show.show",
    "run": "run.run",
    "eval": "evaluate.evaluate",
    "compare": "compare.compare",
    "matrix": "matrix.matrix",
    "blame": "blame.blame",
    "prune": "prune.prune",
    "optimize": "optimize.optimize",
    "check": "check.check",
    "audit": "audit.audit",
    "calibrate": "calibrate.calibrate",
    "lint": "lint.lint",
    "perturb": "perturb.perturb",
    "serve": "serve.serve",
    "ui": "ui.ui",
    "health": "health.health",
    "report": "report.report",
    "freeze": "freeze.freeze",
    "release": "freeze.release",
    "cases": "cases.cases",
    "import": "importing.import_suite",
}


class _LazyCommands(Mapping[str, Any]):
    """Builds a command when it is asked for. Typer would build them all in order to run one."""

    def __getitem__(self, name: str) -> Any:
        module, _, function = _COMMANDS[name].partition(".")
        single = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
        single.command(name)(command(getattr(importlib.import_module(f"{__name__}.{module}"), function)))
        return typer.main.get_command(single)

    def __iter__(self) -> Iterator[str]:
        return iter(_COMMANDS)

    def __len__(self) -> int:
        return len(_COMMANDS)


class _LazyGroup(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        settings["commands"] = _LazyCommands()
        super().__init__(**settings)


app = typer.Typer(
    cls=_LazyGroup,
    help="Prompts as typed, versioned, tested Python modules.\n\n"
    "Exit codes: 0 fine, 1 failed, worse or stale, 2 wrong usage or any other error, 3 inconclusive.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"promptboard {version('promptboard')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    # Modules, cases and trials live until the end, and by default the collector scans them repeatedly.
    gc.set_threshold(50_000)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # The process was started with it closed.
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    try:
        app(prog_name="promptboard")
    except SystemExit as stop:
        # Typer exits with 1 if the help meets a closed pipe.
        sys.exit(2 if stop.code == 1 and not isinstance(stop, CommandExit) else stop.code)
    except Exception as error:
        sys.exit(report_failure(error))
    finally:
        _discard_unwritten_output()


def _discard_unwritten_output() -> None:
    """Python would try to write it again as it ends, and then change the exit code."""
    for stream in (sys.__stdout__, sys.__stderr__):
        try:
            if stream and not stream.closed:
                stream.flush()
        except OSError:
            assert stream
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
