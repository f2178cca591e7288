"""Where a relative path in the user's code points."""

from __future__ import annotations

import os
import stat
import sys
from pathlib import Path

FOLDER = Path(".promptboard")
LOCK_FILE = "promptboard.lock"
_STORE = FOLDER / "store.db"
_ROOT_MARKS = (LOCK_FILE, ".git", "pyproject.toml")


def calling_folder(depth: int = 1) -> Path:
    """The folder of the file that called the caller. From a ``__post_init__`` the depth is 2."""
    return Path(sys._getframe(depth + 1).f_globals.get("__file__") or ".").parent


def beside(folder: Path, path: str | os.PathLike[str]) -> Path:
    """The file in that folder, if there is one, and else in the working folder."""
    return folder / path if (folder / path).exists() else Path(path)


def marked_root(start: Path) -> Path | None:
    """The nearest folder, from ``start`` upwards, with a lock, a repository or a pyproject.toml."""
    folders = (start, *start.parents)
    return next((each for each in folders if any((each / name).exists() for name in _ROOT_MARKS)), None)


def default_store() -> Path:
    """The nearest store in the project, from the working folder upwards, or else its place in that folder."""
    return Path(os.path.relpath(_store_folder() / _STORE))


def project_root() -> Path:
    return marked_root(Path.cwd()) or _store_folder()


def _store_folder() -> Path:
    here = Path.cwd()
    root = marked_root(here)
    for folder in (here, *here.parents):
        # A store in the home folder or in a shared one, such as /tmp, does not belong to a project.
        if folder != here and not root and _is_shared(folder):
            break
        if os.path.exists(folder / _STORE):  # noqa: PTH110
            return folder
        if folder == root:
            break
    return here


def _is_shared(folder: Path) -> bool:
    is_home = str(folder) == os.path.expanduser("~")  # noqa: PTH111
    return is_home or folder == folder.parent or bool(folder.stat().st_mode & stat.S_ISVTX)
