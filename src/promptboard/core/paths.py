"""Where a relative path in the user's code points."""

from __future__ import annotations

import os
import sys
from pathlib import Path


def calling_folder(depth: int = 1) -> Path:
    """The folder of the file that called the caller. From a ``__post_init__`` the depth is 2."""
    return Path(sys._getframe(depth + 1).f_globals.get("__file__") or ".").parent


def beside(folder: Path, path: str | os.PathLike[str]) -> Path:
    """The file in that folder, if there is one, and else in the working folder."""
    return folder / path if (folder / path).exists() else Path(path)
