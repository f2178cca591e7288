"""Tests from the rows of a CSV file, with assertions in the ``__expected`` columns."""

from __future__ import annotations

import csv
import io
import re
from pathlib import Path
from typing import Any

from promptboard.core.i18n import tr
from promptboard.importers.promptfoo.documents import string, text_in
from promptboard.importers.promptfoo.findings import NotCarried

_TYPES = (
    "answer-relevance|bleu|classifier|i?contains(?:-all|-any)?|contains-(?:json|sql|xml)|cost|equals|factuality"
    "|context-(?:faithfulness|recall|relevance)|g-eval|guardrails|is-(?:json|refusal|sql|xml)|javascript|latency"
    "|is-valid-openai-(?:function|tools)-call|levenshtein|llm-rubric|model-graded-(?:closedqa|factuality)"
    "|moderation|perplexity(?:-score)?|python|regex|rouge-n|similar|starts-with|webhook"
)
_TYPED = re.compile(
    rf"(?s)(?P<not>not-)?(?P<type>{_TYPES})(?:\((?P<limit>\d+(?:\.\d+)?)\))?(?::(?P<value>.*))?"
)
_SHORT_NAMES = {"fn": "javascript", "eval": "javascript", "javascript": "javascript", "python": "python"}
_THRESHOLDS = {"similar": 0.8, "cost": 0.75, "latency": 0.75, "levenshtein": 0.75, "classifier": 0.75}


def rows_in(path: Path) -> list[dict[str, str]]:
    text = text_in(path)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    try:
        lines = list(csv.reader(io.StringIO(text), strict=True))
    except csv.Error as error:
        raise NotCarried(tr("{name} is not valid CSV ({error}).", name=path.name, error=error)) from None
    header, *rows = [each for each in lines if len(each) > 1 or "".join(each).strip()] or [[]]
    is_other_separator = any(re.search("[;\t|]", each) for each in header)
    if is_other_separator or not all(header) or not rows or any(len(row) != len(header) for row in rows):
        raise NotCarried(
            tr(
                "{name} must have its titles in the first row, commas between cells, and a cell for "
                "each title.",
                name=path.name,
            )
        )
    # promptfoo would read such a title as a variable, and check nothing.
    if odd := [
        each for each in header if re.match(r"(?i)\W*__expected", each) and not each.startswith("__e")
    ]:
        raise NotCarried(tr('In {name}, write "{title}" as __expected.', name=path.name, title=odd[0]))
    return [dict(zip(header, row, strict=True)) for row in rows]


def from_row(row: dict[str, Any]) -> dict[str, Any]:
    test: dict[str, Any] = {"vars": {}, "assert": [], "options": {}}
    for title, cell in row.items():
        name = title.removeprefix("__")
        if title.startswith("__expected"):
            if string(cell, title).strip():
                test["assert"].append({**_assertion_of(cell), "metric": row.get("__metric")})
        elif title in ("__prefix", "__suffix"):
            test["options"][name] = cell
        elif title in ("__description", "__providerOutput", "__threshold"):
            test |= {name: cell} if cell else {}
        elif title != "__metric":
            test["vars"][title] = cell
    return test


def _assertion_of(cell: str) -> dict[str, Any]:
    start, colon, rest = cell.partition(":")
    if colon and start in _SHORT_NAMES:
        return {"type": _SHORT_NAMES[start], "value": rest.strip()}
    if colon and start == "grade":
        return {"type": "llm-rubric", "value": rest}
    if re.fullmatch(r"file://.*\.py(:.*)?", cell):
        return {"type": "python", "value": cell}
    if not (found := _TYPED.fullmatch(cell)):
        return {"type": "equals", "value": cell}
    kind, value = found["type"], found["value"]
    if kind.endswith(("-all", "-any")) and value:
        value = [each.strip() for each in value.split(",")]
    assertion = {"type": (found["not"] or "") + kind, "value": value}
    if kind in _THRESHOLDS:
        assertion["threshold"] = float(found["limit"] or 0) or _THRESHOLDS[kind]
    return assertion
