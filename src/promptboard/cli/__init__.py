"""The command line. Each command parses, calls the library and prints; heavy imports wait inside them."""

from __future__ import annotations

from typing import Annotated

import typer

from promptboard.cli import (
    audit,
    blame,
    calibrate,
    cases,
    check,
    compare,
    evaluate,
    freeze,
    health,
    init,
    lint,
    perturb,
    prune,
    report,
    run,
    serve,
    show,
)
from promptboard.cli.shell import command

app = typer.Typer(
    help="Prompts as typed, versioned, tested Python modules.\n\n"
    "Exit codes: 0 fine, 1 failed, worse or stale, 2 wrong usage or input, 3 inconclusive.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("init")(command(init.init))
app.command("show")(command(show.show))
app.command("run")(command(run.run))
app.command("eval")(command(evaluate.evaluate))
app.command("compare")(command(compare.compare))
app.command("blame")(command(blame.blame))
app.command("prune")(command(prune.prune))
app.command("check")(command(check.check))
app.command("audit")(command(audit.audit))
app.command("calibrate")(command(calibrate.calibrate))
app.command("lint")(command(lint.lint))
app.command("perturb")(command(perturb.perturb))
app.command("serve")(command(serve.serve))
app.command("health")(command(health.health))
app.command("report")(command(report.report))
app.command("freeze")(command(freeze.freeze))
app.command("release")(command(freeze.release))
app.command("cases")(command(cases.cases))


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
    app(prog_name="promptboard")
