"""``promptboard perturb``"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from promptboard.cli import flags, targets
from promptboard.cli.shell import Shell
from promptboard.core.i18n import trn

Kinds = Annotated[
    list[str] | None,
    Option("--kind", metavar="KIND", help="Make this kind of variant, such as typos. By default, all."),
]
Seed = Annotated[int | None, Option(metavar="N", help="Decides the variants. By default 0.")]
Synonyms = Annotated[
    Path | None, Option(metavar="FILE", help='Your word list, with the columns "word" and "synonyms".')
]
Inputs = Annotated[
    list[str] | None,
    Option("--input", metavar="NAME", help="Vary this parameter. By default, the user's free text."),
]
Writer = Annotated[
    str | None, Option(metavar="MODEL", help="Have this model reword the cases. The judge checks its work.")
]
Paraphraser = Annotated[str | None, Option(metavar="MODEL", help="The older name of --writer.")]


def settings_of(
    kinds: list[str] | None,
    seed: int | None,
    synonyms: Path | None,
    inputs: list[str] | None,
    writer: str | None,
    paraphraser: str | None,
) -> dict[str, Any]:
    """The settings of ``pb.Perturb`` that the flags give."""
    given = {
        "kinds": [kind for each in kinds for kind in each.split(",")] if kinds else None,
        "seed": seed,
        "synonyms": synonyms and str(synonyms),
        "inputs": inputs or None,
        "writer": writer,
        "paraphraser": paraphraser,
    }
    return {name: value for name, value in given.items() if value is not None}


def perturb(
    context: typer.Context,
    target: flags.Target,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The .csv or .jsonl file to write.")
    ],
    cases: flags.Cases = None,
    kinds: Kinds = None,
    seed: Seed = None,
    synonyms: Synonyms = None,
    inputs: Inputs = None,
    writer: Writer = None,
    paraphraser: Paraphraser = None,
    judge: flags.Judge = None,
    sheet: flags.Sheet = None,
    columns: flags.Columns = None,
    encoding: flags.Encoding = None,
    no_template: flags.NoTemplate = False,
    concurrency: flags.Concurrency = None,
    fresh: flags.Fresh = False,
    max_calls: flags.MaxCalls = None,
    max_cost: flags.MaxCost = None,
    prices: flags.Prices = None,
    as_json: flags.Json = False,
) -> None:
    """Write the cases and their reworded variants to a file, to review and then evaluate."""
    from promptboard.evals.load import load_suite
    from promptboard.evals.perturb import perturb as vary
    from promptboard.reports.case_file import check_path, write_cases
    from promptboard.reports.files import write_guard
    from promptboard.reports.views.writer import describe_writer

    shell: Shell = context.obj
    given = {"sheet": sheet, "columns": columns, "encoding": encoding, "no_template": no_template}
    settings = settings_of(kinds, seed, synonyms, inputs, writer, paraphraser)
    suite = load_suite(targets.spec_from_flags(target, cases, given | {"perturb": settings, "judge": judge}))
    check_path(output, suite)
    write_guard.get()()
    with shell.progress("perturb") as progress:
        variants = vary(
            suite,
            concurrency=concurrency,
            fresh=fresh,
            max_calls=max_calls,
            max_cost=max_cost,
            prices=flags.prices_of(prices),
            progress=progress,
        )
    write_cases(variants, output)
    for warning in variants.warnings:
        shell.warn(warning)
    total = sum(variants.kinds.values())
    shell.say(
        trn(
            "Wrote {count:,} case to {path}.",
            "Wrote {count:,} cases to {path}.",
            variants.originals,
            path=output,
        )
    )
    shell.say(trn("It also has {count:,} variant.", "It also has {count:,} variants.", total))
    for kind, count in variants.kinds.items():
        shell.say(f"  {kind:<16}{count:>6,}")
    if variants.writer:
        shell.say(describe_writer(variants.writer))
    if variants.calls:
        shell.say(trn("That took {count:,} call.", "That took {count:,} calls.", variants.calls))
    shell.data({"file": str(output), **variants.summary()})
