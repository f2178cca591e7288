"""First files: the starter, and an empty case sheet for an existing prompt."""

from __future__ import annotations

import csv
import io
from importlib import resources
from pathlib import Path
from typing import Any

from promptboard.core.foreign_messages import describe_os_error
from promptboard.core.i18n import tr
from promptboard.errors import UsageError
from promptboard.evals.suite import Suite, as_target, target_of
from promptboard.prompts.contracts.schema import resolve
from promptboard.prompts.section import Language

_STARTER = ("triage.py", "cases.csv")


def write_starter(folder: Path, language: Language = "en") -> list[Path]:
    source = resources.files("promptboard") / "starter" / language
    return _write({folder / name: (source / name).read_bytes() for name in _STARTER})


def write_sheet(found: Any, folder: Path) -> Path:
    target = target_of(found) if isinstance(found, Suite) else as_target(found)
    schema = target.output.schema if target.output else {}
    expected = [f"expected.{name}" for name in resolve(schema, schema).get("properties", ())] or ["expected"]
    text = io.StringIO()
    csv.writer(text).writerow(dict.fromkeys(["id", *target.inputs.names, *expected, "tags"]))
    # With the byte order mark, Excel saves what is typed into it as UTF-8.
    return _write({folder / "cases.csv": text.getvalue().encode("utf-8-sig")})[0]


def _write(files: dict[Path, bytes]) -> list[Path]:
    if taken := [path for path in files if path.exists()]:
        raise UsageError(
            tr("{taken} exists, and nothing is overwritten. Name another folder.", taken=taken[0])
        )
    try:
        for path, data in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    except OSError as error:
        raise UsageError(
            tr(
                "{filename} can't be written: {reason}.",
                filename=error.filename,
                reason=describe_os_error(error),
            )
        ) from error
    return list(files)
