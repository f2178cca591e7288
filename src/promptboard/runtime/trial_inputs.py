"""Recognise a running trial's inputs in a thread that its evaluation can't follow."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

# A real user is unlikely to send so long a text at the very moment at which a case does.
_DISTINCT_LENGTH = 20

_running: dict[object, list[str]] = {}


@contextmanager
def tracked(inputs: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The inputs, with each text as a new object, which only this trial can have passed on."""
    own = {name: value[:1] + value[1:] if type(value) is str else value for name, value in inputs.items()}
    _running[key := object()] = [each for each in own.values() if type(each) is str and len(each) > 1]
    try:
        yield own
    finally:
        del _running[key]


def come_from_a_trial(arguments: Mapping[str, Any]) -> bool:
    return any(
        value is text or (len(text) >= _DISTINCT_LENGTH and text in value)
        for texts in list(_running.values())
        for text in texts
        for value in arguments.values()
        if isinstance(value, str)
    )
