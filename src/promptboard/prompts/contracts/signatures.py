"""What any callable takes: a function, a partial, or an object with ``__call__``."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from functools import partial
from typing import Any


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Python 3.14 evaluates annotations at this point. If one names what isn't there, they stay as text."""
    try:
        return inspect.signature(function)
    except (NameError, AttributeError):
        if sys.version_info >= (3, 14):
            from annotationlib import Format

            return inspect.signature(function, annotation_format=Format.STRING)
        raise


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
    signature = signature_of(function)
    bound = function.keywords if isinstance(function, partial) else {}
    free = [each for each in signature.parameters.values() if each.name not in bound]
    return signature.replace(parameters=free)
