"""The grader works with no model at all."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import promptboard as pb

R = TypeVar("R")


def has_model() -> bool:
    return bool(os.environ.get("PROMPTBOARD_MODEL"))


def ask(prompt: pb.Prompt[..., R], rules: Callable[..., R], **arguments: Any) -> R:
    """The prompt's answer if PROMPTBOARD_MODEL names a model, and otherwise that of its fallback."""
    return prompt(**arguments) if has_model() else rules(**arguments)
