"""Cases as a file that ``eval`` reads back to the same inputs."""

from __future__ import annotations

import csv
import json
import tempfile
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from promptboard.core.i18n import paragraph, tr
from promptboard.core.jsondata import as_text, plain
from promptboard.core.messages import Message
from promptboard.datasets.case import WHOLE, Case
from promptboard.datasets.loader import load_cases
from promptboard.datasets.readers import column_key
from promptboard.datasets.sheet_cells import MAX_CELL, is_formula
from promptboard.errors import CasesError, UsageError
from promptboard.evals.perturb import Variants
from promptboard.evals.suite import Suite
from promptboard.prompts.contracts.history import History
from promptboard.prompts.contracts.image import Image, picture_of
from promptboard.reports.files import open_for_writing
from promptboard.runtime.target import Target

# A spreadsheet takes a cell that starts with a no-break space as text. Unlike an apostrophe, which would
# become part of the input, the space is trimmed when the file is read.
_AS_TEXT = "\u00a0"


def check_path(path: Path, suite: Suite) -> None:
    """Raises, before any model is paid, if the cases can't go there."""
    if path.suffix.lower() not in (".csv", ".jsonl"):
        raise UsageError(
            tr("Can't write {path}: cases are written as .csv or .jsonl. Choose one of them.", path=path)
        )
    if (
        path.exists()
        and isinstance(suite.cases, Path)
        and suite.cases.exists()
        and path.samefile(suite.cases)
    ):
        raise UsageError(tr("{path} is the file that the cases come from. Choose another path.", path=path))


def write_cases(variants: Variants, path: str | PathLike[str]) -> None:
    """Write the originals and their variants as CSV or JSONL, by the path's ending."""
    check_path(path := Path(path), variants.suite)
    _write_checked(
        _rows(variants), variants.target, [(each.id, each.inputs) for each in variants.cases], path
    )


def write_drafts(rows: Sequence[Mapping[str, Any]], target: Target, path: Path) -> Path:
    """Rows of JSON data, each with its inputs, its answer and a list of tags."""
    inputs = [
        (f"case {number}", target.inputs.validate({k: v for k, v in row.items() if k in target.inputs.names}))
        for number, row in enumerate(rows, 1)
    ]
    cells = [{k: "null" if (k, v) == ("expected", None) else v for k, v in row.items()} for row in rows]
    _write_checked([row | {"tags": "|".join(row["tags"])} for row in cells], target, inputs, path)
    return path


def _write_checked(
    rows: Sequence[dict[str, Any]],
    target: Target,
    inputs: Sequence[tuple[str, Mapping[str, Any]]],
    path: Path,
) -> None:
    """The file is read back first, so that one which would give other inputs replaces nothing."""
    with tempfile.TemporaryDirectory() as folder:
        _write(rows, copy := Path(folder, path.name))
        advice = tr("Write a .jsonl file.") if path.suffix.lower() == ".csv" else ""
        try:
            read = load_cases(copy, target, {}).cases
        except CasesError as error:
            problem = tr("These cases could not be read back: {error}", error=error)
            raise UsageError(paragraph([problem, advice])) from None
    for (name, values), back in zip(inputs, [*read, None], strict=False):
        if back is None or json_value(back.inputs) != json_value(values):
            problem = tr(
                "{case}: {file} can't hold its inputs exactly, as with white space at either end of a "
                "cell, or an empty one.",
                case=name,
                file=path.name,
            )
            raise UsageError(paragraph([problem, advice]))
    _write(rows, path)


def _rows(variants: Variants) -> list[dict[str, Any]]:
    names = variants.target.inputs.names
    if taken := [name for name in names if column_key(name) in ("id", "group", "perturbation")]:
        raise UsageError(
            tr('The file needs the column "{taken}" to mark variants. Rename that parameter.', taken=taken[0])
        )
    return [_row(case) for case in variants.cases]


def _row(case: Case) -> dict[str, Any]:
    columns = dict(case.columns)
    row = {"id": case.id, "group": case.group, "perturbation": columns.pop("perturbation", "")}
    row |= json_value(case.inputs)
    row |= {
        "expected" if at == WHOLE else f"expected.{at}": "null" if value is None else plain(value)
        for at, value in case.answers.items()
    }
    return {**row, **({"tags": "|".join(case.tags)} if case.tags else {}), **plain(columns)}


def json_value(value: Any) -> Any:
    """An input, as a case file holds it."""
    if isinstance(value, History):
        return [_message(each) for each in value]
    if isinstance(value, Image):
        return picture_of(value).url
    if isinstance(value, dict):
        return {as_text(key): json_value(each) for key, each in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(plain(value), key=as_text)
    return [json_value(each) for each in value] if isinstance(value, list) else plain(value)


def _message(message: Message) -> dict[str, Any]:
    """In OpenAI's format."""
    pictures = [{"type": "image_url", "image_url": {"url": each.url}} for each in message.images]
    content = [{"type": "text", "text": message.content}, *pictures] if pictures else message.content
    calls = [
        {"id": each.id, "function": {"name": each.name, "arguments": each.arguments}}
        for each in message.tool_calls
    ]
    extras = {"tool_calls": calls, "tool_call_id": message.call_id}
    return {"role": message.role, "content": content, **{key: each for key, each in extras.items() if each}}


def _write(rows: Sequence[dict[str, Any]], path: Path) -> None:
    if path.suffix.lower() == ".jsonl":
        with open_for_writing(path) as file:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        return
    header = list(dict.fromkeys(name for row in rows for name in row))
    with open_for_writing(path, "utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(map(safe_cell, header))
        writer.writerows([safe_cell(row.get(name)) for name in header] for row in rows)


def safe_cell(value: Any) -> str:
    """The value as text that a spreadsheet doesn't run as a formula."""
    cell = "" if value is None else as_text(value)
    # Excel spills a longer cell into new rows, where any part of it could start a formula.
    if len(cell.encode("utf-16-le", "replace")) > 2 * MAX_CELL:
        raise UsageError(
            tr(
                "A cell is longer than a spreadsheet's {limit:,} characters. Write a .jsonl file.",
                limit=MAX_CELL,
            )
        )
    return _AS_TEXT + cell if is_formula(cell) else cell
