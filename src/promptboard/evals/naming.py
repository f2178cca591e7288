"""Find the ``TARGET`` under which the user's code holds an object."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from promptboard.runtime.define import load
from promptboard.runtime.prompt import Prompt, origin_of


def calling_modules() -> tuple[str, ...]:
    """The modules that are running now, the innermost first, each followed by those in its variables."""
    names = []
    frame = inspect.currentframe()
    while frame:
        names.append(frame.f_globals.get("__name__", ""))
        names += [each.__name__ for each in list(frame.f_locals.values()) if type(each) is ModuleType]
        frame = frame.f_back
    return tuple(dict.fromkeys(names))


def target_name(value: Any, callers: Iterable[str]) -> str | None:
    """It is looked for in its own module, and then in the project's modules that ``callers`` reach."""
    home = sys.modules.get(getattr(value, "__module__", ""))
    # A Metric or a partial is likely to be made beside its function.
    function = getattr(value, "function", None) or getattr(value, "func", None)
    others = _project_modules(["__main__", getattr(function, "__module__", ""), *callers])
    for module in filter(None, [home, *others]):
        for name, held in list(vars(module).items()):
            if held is value and (file := getattr(module, "__file__", None)):
                by_file = module.__name__ == "__main__" or (
                    _in_project(module) and "site-packages" not in file
                )
                return f"{file if by_file else module.__name__}:{name}"
    if isinstance(value, Prompt):
        path, function = origin_of(value)
        if not function and load(path).fingerprint == value.fingerprint:
            return path
    return None


def _project_modules(names: Iterable[str]) -> Iterator[ModuleType]:
    """These modules, and those that they import, as far as they lie in the working folder."""
    queue = [sys.modules[name] for name in names if name in sys.modules]
    seen = set()
    for module in queue:
        if module not in seen and _in_project(module):
            seen.add(module)
            yield module
            queue += [each for each in list(vars(module).values()) if type(each) is ModuleType]


def _in_project(module: ModuleType) -> bool:
    # A package without __init__.py has only a path.
    place = vars(module).get("__file__") or next(iter(vars(module).get("__path__", ())), "")
    return str(place).startswith(str(Path.cwd()))
