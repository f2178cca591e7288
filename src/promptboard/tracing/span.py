"""The record of one call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from promptboard.core.messages import Usage

# The version of a prompt whose requests the application sends itself.
CAPTURED = "captured"


@dataclass(slots=True)
class Span:
    """The call fills it in as it goes. ``id`` is its ``Result.id``.

    ``started`` is in seconds since the epoch. ``retries`` counts requests sent again after a fault, and
    ``reasks`` replies that broke the contract. ``error`` is an error's code or class, and ``notes`` say
    what was left out or flagged. ``inputs``, ``output`` and ``error_message`` may hold users' text.
    """

    id: str
    prompt: str
    version: str | None
    fingerprint: str
    started: float
    inputs: Mapping[str, Any]
    settings: Mapping[str, Any]
    parent: str | None = None
    model: str = ""
    latency: float = 0.0
    usage: Usage = field(default_factory=Usage)
    cost: float | None = 0.0
    retries: int = 0
    reasks: int = 0
    degraded: str | None = None
    error: str | None = None
    error_message: str = ""
    notes: Sequence[str] = ()
    output: Any = None
