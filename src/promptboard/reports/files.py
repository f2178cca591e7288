"""Opening a report's file."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TextIO, cast

from promptboard.core.files import probe_writing
from promptboard.core.foreign_messages import describe_os_error
from promptboard.core.i18n import tr
from promptboard.errors import UsageError

# A command's last check that its output files are not among its inputs. It raises.
write_guard: ContextVar[Callable[[], None]] = ContextVar("write_guard", default=lambda: None)


@contextmanager
def open_for_writing(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Open ``path`` and make its folders. A failure, then or while writing, is a ``UsageError``."""
    write_guard.get()()
    with writing_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        # Opening /dev/stdout to write would erase a file that the output is redirected to.
        mode = "a" if path.parent == Path("/dev") else "w"
        with path.open(mode, encoding=encoding, errors="backslashreplace", newline="") as file:
            yield cast("TextIO", file)


def check_writable(path: Path) -> None:
    """Raise what writing it would, without changing it."""
    if path.is_dir():
        raise UsageError(tr("{path} is a folder. Name another file.", path=path))
    with writing_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        probe_writing(path)


@contextmanager
def writing_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (
            tr("{filename} is not a folder", filename=error.filename)
            if isinstance(error, FileExistsError)
            else describe_os_error(error)
        )
        raise UsageError(
            tr("Can't write {path}: {cause}. Choose another path.", path=path, cause=cause)
        ) from error
