"""Find the ``TARGET`` under which the user's code holds an object."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from promptboard.runtime.define import load
from promptboard.runtime.prompt import Prompt, origin_of


def target_name(value: Any) -> str | None:
    """Only needed when Python code gives the lock an object. A suite that has a spec is never searched for.

    A suite, a partial or a prompt's copy doesn't know which module holds it, so after its own module come
    the loaded modules in the working folder.
    """
    here = str(Path.cwd())
    nearby = [each for each in list(sys.modules.values()) if _file_of(each).startswith(here)]
    home = sys.modules.get(getattr(value, "__module__", ""))
    for module in filter(None, [home, *nearby]):
        for name, held in list(vars(module).items()):
            if held is value and (file := _file_of(module)):
                by_file = module.__name__ == "__main__" or (
                    file.startswith(here) and "site-packages" not in file
                )
                return f"{file if by_file else module.__name__}:{name}"
    if isinstance(value, Prompt):
        path, function = origin_of(value)
        if not function and load(path).fingerprint == value.fingerprint:
            return path
    return None


def _file_of(module: object) -> str:
    # Not getattr, which makes a lazy module load.
    return str(getattr(module, "__dict__", {}).get("__file__") or "")
