"""What a function takes from its project: files, and variables with keys and addresses."""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from promptboard.capture.places import is_users_file
from promptboard.capture.wire import WireRequest
from promptboard.core.process import add_audit_hook
from promptboard.models.providers.connection import public_url
from promptboard.models.providers.registry import PROVIDERS

PLACEHOLDER_KEY = "promptboard-placeholder-key"
# A larger file, such as an index, counts by its size.
_MAX_READ = 5_000_000
_MAX_WATCHED = 20_000
_READS = frozenset({"open", "sqlite3.connect", "os.scandir", "os.listdir"})

_opened: set[str] = set()


@cache
def watch_files() -> None:
    """From now on, note the files that are read."""
    add_audit_hook(_note)


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _READS or not isinstance(arguments[0], str | Path):
        return
    is_written = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if not is_written and len(_opened) < _MAX_WATCHED and is_users_file(file := str(arguments[0])):
        with suppress(OSError):
            _opened.add(os.path.abspath(file))  # noqa: PTH100


def used_files(root: Path) -> set[str]:
    """The project's modules that are loaded, and its files and folders that were read, from ``root``."""
    files = _opened | set(_module_files().values())
    inside = (Path(each).relative_to(root) for each in files if each.startswith(f"{root}{os.sep}"))
    # Hidden files hold secrets and caches, and differ from machine to machine.
    return {
        path.as_posix()
        for path in inside
        if not any(part.startswith((".", "__pycache__")) for part in path.parts) and (root / path).exists()
    }


def file_digests(root: Path, files: Iterable[str]) -> dict[str, str]:
    return {name: _file_digest(root / name) for name in sorted(files)}


def text_of(root: Path, files: Iterable[str]) -> str:
    return "\n".join(_content(root / name).decode(errors="replace") for name in files)


def _file_digest(path: Path) -> str:
    return hashlib.sha256(_content(path).replace(b"\r\n", b"\n")).hexdigest()[:10]


def _content(path: Path) -> bytes:
    try:
        if path.is_dir():
            names = sorted(
                each.name for each in path.iterdir() if not each.name.startswith((".", "__pycache__"))
            )
            return "\n".join(names).encode(errors="replace")
        return path.read_bytes() if (size := path.stat().st_size) <= _MAX_READ else str(size).encode()
    except OSError:
        return b"missing"


def _module_files() -> dict[str, str]:
    # Not getattr, which makes a lazy module load.
    files = {name: getattr(each, "__dict__", {}).get("__file__") for name, each in sys.modules.copy().items()}
    return {name: file for name, file in files.items() if isinstance(file, str) and is_users_file(file)}


def variables_of(wire: WireRequest) -> dict[str, str]:
    """The variables that hold this request's key or address, each with a value that can stand in for it."""
    found, body = {}, str(wire.body)
    known = {each.key_variable for each in PROVIDERS.values()}
    for name, value in os.environ.items():
        is_sent = len(value) >= 8 and value in wire.all_secrets and value in body
        # A second client may be made and not used, and still needs its key.
        if value and (
            name in known or is_sent or (value in wire.secrets and (len(value) >= 8 or "KEY" in name))
        ):
            found[name] = PLACEHOLDER_KEY
        elif value.startswith("http") and f"{wire.address}/".startswith(f"{public_url(value)}/"):
            found[name] = public_url(value)
        elif value and f"api-version={value}" in wire.url.partition("?")[2].split("&"):
            found[name] = value
    return found


@contextmanager
def with_variables(variables: Mapping[str, str], root: Path | None = None) -> Iterator[None]:
    """Set those that are missing, since an SDK's client can't be made without a key.

    The modules under ``root`` that were imported meanwhile are forgotten.
    """
    missing = {name: value for name, value in variables.items() if not os.environ.get(name)}
    loaded = set(sys.modules)
    os.environ.update(missing)
    try:
        yield
    finally:
        for name in missing:
            if os.environ.get(name) == missing[name]:
                del os.environ[name]
        # A module that has made its client with a placeholder must not serve a real call later.
        for name, file in _module_files().items() if missing else ():
            if root and name not in loaded and Path(file).is_relative_to(root):
                del sys.modules[name]
