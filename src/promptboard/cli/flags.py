"""The flags that commands share."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Argument, Option

from promptboard.core.i18n import tr
from promptboard.errors import UsageError

if TYPE_CHECKING:
    from promptboard.evals.runner import RunOptions

Target = Annotated[
    str,
    Argument(metavar="TARGET", help="file.py:name, package.module:name, or a prompt file such as prompt.md."),
]
Cases = Annotated[
    Path | None, Argument(metavar="[CASES]", help="A CSV, TSV, XLSX, JSON, JSONL or YAML file.")
]
Values = Annotated[
    list[str] | None,
    Argument(
        metavar="[NAME=VALUE]...", help="The arguments, by name or in order. A value of - is read from stdin."
    ),
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet.")]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="NAME=COLUMN", help="Read NAME from a column with another title."),
]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The file's encoding, such as gbk or cp1252.")]
NoTemplate = Annotated[bool, Option("--no-template", help="Send a prompt file's braces as they are.")]
Metrics = Annotated[
    list[str] | None,
    Option("--metric", metavar="METRIC", help="Add a metric: NAME, NAME=SETTING or file.py:function."),
]
Judge = Annotated[str | None, Option(metavar="MODEL", help="The model for the prompts that metrics call.")]
SelfJudge = Annotated[bool, Option("--self-judge", help="Let the tested model, or its family, be the judge.")]
ByMeaning = Annotated[
    bool, Option("--by-meaning", help="Have the judge rule on keywords, steps and anchors, in any wording.")
]
Recommended = Annotated[bool, Option("--recommended", help="Give each metric its recommended gate.")]
Repeat = Annotated[int | None, Option(metavar="N", help="Ask each case N times.")]
Gates = Annotated[
    list[str] | None,
    Option(
        "--gate",
        metavar="METRIC[@TAG]=X",
        help="The lowest passing score, or the highest if lower is better.",
    ),
]
Model = Annotated[
    str | None, Option("--model", metavar="MODEL", help="Use this model, and not the prompt's own.")
]
Models = Annotated[
    list[str] | None, Option("--model", metavar="MODEL", help="Use this model, and not the prompt's own.")
]
Concurrency = Annotated[int | None, Option(metavar="N", help="Calls at once. By default 8, and 1 for local.")]
Fresh = Annotated[bool, Option("--fresh", help="Use no stored replies.")]
DryRun = Annotated[bool, Option("--dry-run", help="Estimate the calls and their cost, and send nothing.")]
MaxCalls = Annotated[int | None, Option(metavar="N", help="Stop after N calls.")]
MaxCost = Annotated[float | None, Option(metavar="USD", help="Stop before this is spent.")]
Prices = Annotated[
    list[str] | None,
    Option(
        "--price",
        metavar="[MODEL=]IN,OUT",
        help="Dollars per million input and output tokens, for that model or for all with no list price.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object on stdout, and the rest on stderr.")]
Html = Annotated[
    Path | None, Option(metavar="FILE", help="Write the report here, and not in .promptboard/reports.")
]
Margin = Annotated[float, Option(metavar="X", help="A difference in score that is too small to matter.")]
Seed = Annotated[int, Option(metavar="N", help="Decides the order of the cases.")]


def pairs(items: list[str] | None, flag: str, example: str) -> dict[str, str]:
    found = {}
    for item in items or ():
        name, _, value = (part.strip() for part in item.partition("="))
        if not name or not value:
            raise UsageError(
                tr(
                    '{flag} takes a name and a value, as in {flag} {example}, not "{item}".',
                    flag=flag,
                    example=example,
                    item=item,
                )
            )
        found[name] = value
    return found


def one_model(models: Sequence[str] | None) -> str | None:
    if len(set(models or ())) > 1:
        raise UsageError(
            tr("This command takes one --model. For several, use `promptboard matrix`; for two, `compare`.")
        )
    return models[0] if models else None


def prices_of(items: Sequence[str] | None) -> dict[str, tuple[float, float]]:
    from promptboard.evals.prices import parse_prices

    return parse_prices(items or ())


def run_options(given: dict[str, Any]) -> RunOptions:
    options: Any = {name: given[name] for name in ("model", "concurrency", "fresh", "max_calls", "max_cost")}
    return cast("RunOptions", options | {"prices": prices_of(given["prices"])})
