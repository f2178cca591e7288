"""Opening a report's file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from promptboard.errors import UsageError


@contextmanager
def open_for_writing(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Open ``path`` and make its folders. A failure, then or while writing, is a ``UsageError``."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
            yield file
    except OSError as error:
        cause = f"{error.filename} is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise UsageError(f"Can't write {path}: {cause or error}. Choose another path.") from error
