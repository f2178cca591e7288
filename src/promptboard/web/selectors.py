"""Refuse to mount a step in which the client would choose whose data is used."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import Any

from promptboard.core.i18n import tr
from promptboard.errors import DefinitionError
from promptboard.flows.graph import Graph
from promptboard.flows.step import Step
from promptboard.prompts.contracts.signatures import signature_of
from promptboard.prompts.tools.tool import context_of
from promptboard.runtime.prompt import compiled_of


def check_selectors(graph: Graph, allowed: Collection[str]) -> None:
    for step in graph:
        from_client = graph.client_parameters(step) - {*allowed}
        for name, user in _selectors(step):
            if name in from_client:
                raise DefinitionError(
                    tr(
                        '{step}: a client could choose "{name}", by which {user} selects data. '
                        "Make it a pb.Context, and mount with context=, a function that gives its value. "
                        'If any caller may use any value, mount with allow_from_client=["{name}"].',
                        step=step.name,
                        name=name,
                        user=user,
                    )
                )


def _selectors(step: Step) -> Iterator[tuple[str, str]]:
    """Each name that a function, a tool or a called prompt takes as a ``pb.Context``, with what takes it."""
    for prompt in step.prompts:
        compiled = compiled_of(prompt)
        callbacks = [(slot.part.name, slot.function) for slot in compiled.slots]
        for role, callback in [*callbacks, ("check=", compiled.check), ("fallback=", compiled.fallback)]:
            if callback:
                yield from ((name, role) for name in _context_names(callback.function))
        for tool in compiled.tools.values():
            yield from ((name, tool.name) for name in tool.context)
        yield from ((name, prompt.name) for name in compiled.inputs.context)


def _context_names(function: Callable[..., Any]) -> Iterator[str]:
    """Unlike a tool's annotations, these may be text that can't be resolved."""
    with suppress(DefinitionError):
        yield from context_of(function)
    with suppress(ValueError):  # Some built-in functions have no signature.
        for name, parameter in signature_of(function).parameters.items():
            if isinstance(parameter.annotation, str) and re.search(r"\bContext\[", parameter.annotation):
                yield name
