"""Where a step is defined, in a form that is the same in every checkout and survives edits of its text."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import Any

from promptboard.prompts.callbacks import name_of
from promptboard.prompts.contracts.signatures import routine_of
from promptboard.runtime.prompt import Prompt, origin_of


def place_of(function: Callable[..., Any]) -> str:
    """Such as ``shop/prompts.py:chat``."""
    if isinstance(function, Prompt):
        file, name = origin_of(function)
    else:
        code = getattr(inspect.unwrap(routine_of(function)), "__code__", None)
        file, name = code.co_filename if code else "", name_of(function)
    return f"{path_in_package(file)}:{name}"


def path_in_package(file: str) -> str:
    """Not the module's name, which depends on how the program was started."""
    path = Path(file).absolute()
    packages = [each.name for each in takewhile(lambda each: (each / "__init__.py").is_file(), path.parents)]
    return "/".join([*reversed(packages), path.name]) if file else ""
