"""What any callable takes: a function, a partial, or an object with ``__call__``."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any


def unwrap_partial(function: Callable[..., Any]) -> Callable[..., Any]:
    while isinstance(function, partial):
        function = function.func
    return function


def routine_of(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function that has its annotations."""
    inner = unwrap_partial(function)
    return inner if inspect.isroutine(inner) else type(inner).__call__


def free_signature(function: Callable[..., Any]) -> inspect.Signature:
    """Without what a partial binds. Python counts that as a default, which a caller could read and set."""
    signature = inspect.signature(function)
    bound = function.keywords if isinstance(function, partial) else {}
    free = [each for each in signature.parameters.values() if each.name not in bound]
    return signature.replace(parameters=free)
