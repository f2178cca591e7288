"""``format``: the reply had the right form at the first try."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from promptboard.core.i18n import comma_list, semicolon_list, tr
from promptboard.datasets.case import Case
from promptboard.evals.metrics import shapes
from promptboard.evals.metrics.item_lists import as_definition_error
from promptboard.evals.metrics.json_schema import schema_text, violation
from promptboard.evals.metrics.metric import Builtin, Metric, TrialOutput
from promptboard.prompts.contracts.extract import whole_json

_SHAPES = {
    "headings": shapes.headings,
    "table": shapes.table,
    "length": shapes.length,
    "pattern": shapes.pattern,
}
COLUMNS = tuple(f"format.{name}" for name in ("schema", *_SHAPES))


def format(
    schema: Mapping[str, Any] | str | os.PathLike[str] | None = None,
    *,
    headings: str | Sequence[str] | None = None,
    table: str | Sequence[str] | None = None,
    length: str | int | None = None,
    pattern: str | None = None,
) -> Metric:
    """1 if the first reply met the return type and all of these.

    The column ``format.headings`` adds to ``headings``, and the other ``format.`` columns override.
    """
    given = {"schema": schema, "headings": headings, "table": table, "length": length, "pattern": pattern}
    with as_definition_error("format"):
        shared = _validate({name: value for name, value in given.items() if value is not None})

    def requirements(case: Case) -> dict[str, Any]:
        cells = {key: value for key, value in case.columns.items() if key.startswith("format.")}
        if unknown := [key for key in cells if key not in COLUMNS]:
            raise ValueError(
                tr(
                    'there is no column "{unknown}". Use {names}',
                    unknown=unknown[0],
                    names=comma_list(COLUMNS),
                )
            )
        own = _validate({key.removeprefix("format."): value for key, value in cells.items()})
        if "headings" in own:
            own["headings"] = list(
                dict.fromkeys(shapes.names_in(headings) + shapes.names_in(own["headings"]))
            )
        return shared | own

    async def score(output: Any, case: Case, outcome: TrialOutput) -> tuple[bool, str]:
        problems = [tr("asked again: {reason}", reason=reason) for reason in outcome.rejections[:1]]
        for name, requirement in requirements(case).items():
            problems.append(
                _schema_problem(requirement, outcome)
                if name == "schema"
                else _SHAPES[name](requirement)(outcome.text)
            )
        return not any(problems), semicolon_list(filter(None, problems))

    settings = shared | ({"schema": json.loads(shared["schema"])} if "schema" in shared else {})
    return Builtin(score, name="format", asks=requirements, columns=COLUMNS, settings=settings or None)


def _validate(requirements: dict[str, Any]) -> dict[str, Any]:
    for name in requirements.keys() & _SHAPES:
        _SHAPES[name](requirements[name])
    return requirements | (
        {"schema": schema_text(requirements["schema"])} if "schema" in requirements else {}
    )


def _schema_problem(schema: str, outcome: TrialOutput) -> str:
    value = outcome.data
    if isinstance(value, str) and (not outcome.contract or outcome.contract.is_text):
        fenced = re.fullmatch(r"(?s)```\w*+\s*+(.*)```", value.strip())
        if not (found := list(whole_json(fenced[1] if fenced else value))):
            return tr("it is not JSON alone")
        value = found[0]
    return violation(schema, value)
