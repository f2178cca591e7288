"""Test prompts offline: a model that follows a script, and a block in which it answers every prompt."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from promptboard.core.jsondata import as_json
from promptboard.core.messages import Reply, Request, ToolCall
from promptboard.models.model import ModelChoice, chain_of
from promptboard.models.scripted import ScriptedModel
from promptboard.runtime.scope import scoped

__all__ = ["Reply", "Request", "ScriptedModel", "calling", "use_model"]

M = TypeVar("M", bound=ModelChoice)

_calls = itertools.count(1)


def calling(tool: str, /, **arguments: Any) -> Reply:
    """A reply that calls a tool."""
    return Reply("", cost=0.0, tool_calls=(ToolCall(f"call_{next(_calls)}", tool, as_json(arguments)),))


@contextmanager
def use_model(model: M) -> Iterator[M]:
    """Every prompt uses ``model`` inside the block, and in the tasks that inherit its context."""
    with scoped(models=chain_of(model)):
        yield model
