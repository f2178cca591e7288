"""What goes to a model and what comes back, in no provider's dialect."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

Role = Literal["system", "user", "assistant"]
Finish = Literal["stop", "length", "refusal"]


@dataclass(frozen=True, slots=True)
class Message:
    """One chat message. ``boundary`` is the offset in ``content`` at which the static prefix ends."""

    role: Role
    content: str
    boundary: int | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Usage:
    """Token counts. ``cached_tokens`` is the part of ``input_tokens`` that the provider's cache served."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
        )


@dataclass(frozen=True, slots=True)
class Request:
    """``schema`` is the reply's JSON Schema, or None for free text. ``settings`` holds only what was set."""

    messages: tuple[Message, ...]
    schema: Mapping[str, Any] | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Reply:
    """``cost`` is in US dollars, and None when the price or the usage is unknown."""

    text: str
    finish: Finish = "stop"
    usage: Usage = field(default_factory=Usage)
    cost: float | None = None


class Backend(Protocol):
    """A connected model. Adapters implement it, and so do the wrappers that add retries or a cache."""

    @property
    def name(self) -> str:
        """As a user writes it, such as ``openai:gpt-5-mini``."""

    async def complete(self, request: Request) -> Reply:
        """One reply, or a ``ProviderError``."""


def total_cost(costs: Iterable[float | None]) -> float | None:
    """A sum with an unknown part is unknown."""
    total = 0.0
    for cost in costs:
        if cost is None:
            return None
        total += cost
    return total
