"""The limit on what a template may build."""

from __future__ import annotations

from typing import Any

from promptboard.core.i18n import tr
from promptboard.importers.promptfoo.findings import NotCarried

MAX_CHARACTERS = 10_000_000
_PER_ITEM = 10


def check_length(length: int) -> None:
    if length > MAX_CHARACTERS:
        raise NotCarried(tr("Its template builds more than {limit:,} characters.", limit=MAX_CHARACTERS))


def bounded(value: Any) -> Any:
    """A list may hold another many times, so each time counts."""
    length, waiting = 0, [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, str):
            length += len(each)
        elif isinstance(each, list | tuple | dict):
            length += _PER_ITEM * len(each)
            waiting += [*each, *each.values()] if isinstance(each, dict) else each
        check_length(length)
    return value
