"""The record of one call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from promptboard.core.messages import Usage

# The version of a prompt whose requests the application sends itself.
CAPTURED = "captured"


StepKind = Literal["request", "reask", "tool", "retrieval", "fallback"]


@dataclass(slots=True)
class SpanStep:
    """One attempt to ask a model, a tool's call, a section's function, or the fallback function.

    ``name`` is the model's, the tool's or the section's. ``offset`` is in seconds since the call began.
    ``error`` is a status, a fault, a class, "timeout", or "rejected" for a reply that broke the contract.
    ``tokens`` are those in and out. The other fields may hold users' text: ``message`` explains the error,
    and ``result`` is the reply, or what the tool gave to the model.
    """

    kind: StepKind
    name: str
    offset: float
    latency: float = 0.0
    error: str | None = None
    message: str = ""
    arguments: Any = None
    result: str = ""
    passages: Sequence[str] = ()
    tokens: Sequence[int] = ()


@dataclass(slots=True)
class SpanRequest:
    """A call's last request, without its steps. ``history`` is in OpenAI's format."""

    sections: Mapping[str, str]
    history: Sequence[Mapping[str, Any]]
    turn: str
    tools: Sequence[str] = ()
    has_whole_history: bool = True


@dataclass(slots=True)
class Span:
    """The call fills it in as it goes. ``id`` is its ``Result.id``.

    ``started`` is in seconds since the epoch. ``retries`` counts requests sent again after a fault, and
    ``reasks`` replies that broke the contract. ``error`` is an error's code or class, and ``notes`` say
    what was left out or flagged. ``inputs``, ``output`` and ``error_message`` may hold users' text.
    So may ``request`` and ``steps``.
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
    session: str | None = None
    user: str | None = None
    tags: Sequence[str] = ()
    request: SpanRequest | None = None
    steps: Sequence[SpanStep] = ()
