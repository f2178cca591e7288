"""Refuse an output file that is also an input, the lock or the store."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from promptboard.core.i18n import marked, tr
from promptboard.core.process import add_audit_hook
from promptboard.errors import LockError, UsageError
from promptboard.reports.files import check_writable, write_guard
from promptboard.reports.formats import FORMAT_FLAGS

_REPORT_FLAGS = ("html", *FORMAT_FLAGS)
OUTPUT_FLAGS = (*_REPORT_FLAGS, "csv", "output")
_INPUT = marked(
    "--{flag} would overwrite {path}, which is the file of cases or of the prompt, or another input. "
    "Name another file."
)
_LOCKED = marked("--{flag} would overwrite {path}, on which a locked prompt depends. Name another file.")
_LOCK = marked("--{flag} would overwrite {path}, which is the lock. Name another file.")
_STORE = marked("--{flag} would overwrite {path}, which is a store. Name another file.")
_SQLITE_HEADER = b"SQLite format 3\0"

# For each running command, the files that the process has read.
_readers: list[set[str]] = []


@contextmanager
def guarding_outputs(arguments: Mapping[str, Any]) -> Iterator[None]:
    """Check a command's output files now, and again before each write, when more has been read."""
    outputs = {flag: Path(arguments[flag]) for flag in OUTPUT_FLAGS if arguments.get(flag)}
    # A path such as new/../cases.csv reaches its file only once its folders have been made.
    outputs |= {flag: Path(os.path.realpath(path)) for flag, path in outputs.items() if ".." in path.parts}
    # Writing to a device or a pipe, such as /dev/stdout, destroys nothing.
    outputs = {flag: path for flag, path in outputs.items() if not _is_stream(path)}
    if not outputs:
        yield
        return
    _check_outputs(outputs, [value for name, value in arguments.items() if name not in OUTPUT_FLAGS])
    existing = {flag: path for flag, path in outputs.items() if path.exists()}
    read: set[str] = set()

    def check_reads() -> None:
        for flag, path in existing.items():
            _refuse_if(any(_is_same(path, each) for each in read.copy()), _INPUT, flag, path)

    if existing:
        _watch_reads()
    _readers.append(read)
    token = write_guard.set(check_reads)
    try:
        yield
    finally:
        write_guard.reset(token)
        _readers.pop()


def _check_outputs(outputs: Mapping[str, Path], others: list[Any]) -> None:
    from promptboard.core.paths import LOCK_FILE
    from promptboard.datasets.readers import SUFFIXES
    from promptboard.lockfile.format import find_lock

    lock, earlier = find_lock(), dict[str, Path]()
    given = [each for value in others for each in (value if isinstance(value, list | tuple) else [value])]
    inputs = [each for each in given if isinstance(each, str | Path) and os.path.isfile(each)]  # noqa: PTH113
    locked = list(_locked_files(lock)) if any(path.exists() for path in outputs.values()) else []
    for flag, path in outputs.items():
        _refuse_if(path.name == LOCK_FILE or _is_same(path, lock), _LOCK, flag, path)
        _refuse_if(_is_store(path), _STORE, flag, path)
        _refuse_if(path.suffix == ".py" or any(_is_same(path, each) for each in inputs), _INPUT, flag, path)
        _refuse_if(any(_is_same(path, each) for each in locked), _LOCKED, flag, path)
        # It may hold the cases of a suite that this command doesn't load.
        _refuse_if(
            flag in _REPORT_FLAGS and path.suffix.lower() in SUFFIXES and path.exists(), _INPUT, flag, path
        )
        if other := next((name for name, each in earlier.items() if _is_same(path, each)), None):
            raise UsageError(
                tr(
                    "--{other} and --{flag} both name {path}. Give each its own.",
                    other=other,
                    flag=flag,
                    path=path,
                )
            )
        earlier[flag] = path
    for path in outputs.values():
        check_writable(path)


def _refuse_if(condition: bool, message: str, flag: str, path: Path) -> None:
    if condition:
        raise UsageError(tr(message, flag=flag, path=path))


def _locked_files(lock: Path) -> Iterator[Path]:
    from promptboard.lockfile.format import read_lock
    from promptboard.lockfile.suite_spec import metric_file

    with suppress(LockError):  # A command that needs the lock reports that.
        for entry in read_lock(lock, required=False).values():
            suite, used = entry.suite, entry.recording.files if entry.recording else ()
            names = [suite.target, suite.cases, (suite.perturb or {}).get("synonyms"), *used]
            yield from (lock.parent / name for name in names if isinstance(name, str))
            yield from filter(None, (metric_file(each, lock.parent) for each in suite.metrics))


def _is_store(path: Path) -> bool:
    """Any SQLite file, or the place of a store that is still to be made, or one of their journals."""
    database = Path(re.sub(r"-(wal|shm|journal)$", "", os.path.realpath(path)))
    with suppress(OSError), database.open("rb") as file:
        if file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER:
            return True
    urls = (os.environ.get(name, "") for name in ("PROMPTBOARD_STORE", "PROMPTBOARD_SESSIONS"))
    named = [found[1] for url in urls if (found := re.match(r"sqlite[^:]*:///([^?]+)", url))]
    defaults = [".promptboard/store.db", ".promptboard/sessions.db"]
    return any(_is_same(database, each) for each in (*named, *defaults))


def _is_same(path: Path, other: str | Path) -> bool:
    """Through links too, and for files that don't exist yet."""
    try:
        return path.samefile(other)
    except OSError:
        return not path.exists() and os.path.realpath(path) == os.path.realpath(other)
    except ValueError:
        return False


def _is_stream(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo() or path.is_socket()


@cache
def _watch_reads() -> None:
    """Only this sees what the user's code reads."""
    add_audit_hook(_note_read)


def _note_read(event: str, arguments: tuple[Any, ...]) -> None:
    if _readers and event == "open" and isinstance(arguments[0], str | Path):
        with suppress(OSError, ValueError):
            if not arguments[2] & os.O_WRONLY:
                _readers[-1].add(os.path.abspath(arguments[0]))  # noqa: PTH100
