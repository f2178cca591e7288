"""Opening a report's file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from promptboard.core.i18n import tr
from promptboard.errors import UsageError


@contextmanager
def open_for_writing(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Open ``path`` and make its folders. A failure, then or while writing, is a ``UsageError``."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
            yield file
    except OSError as error:
        cause = (
            tr("{filename} is not a folder", filename=error.filename)
            if isinstance(error, FileExistsError)
            else error.strerror
        )
        raise UsageError(
            tr("Can't write {path}: {cause}. Choose another path.", path=path, cause=cause or error)
        ) from error
