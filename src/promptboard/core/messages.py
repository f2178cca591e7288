"""What goes to a model and what comes back, independent of any provider's format."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeVar

T = TypeVar("T")
Role = Literal["system", "user", "assistant", "tool"]
Finish = Literal["stop", "length", "refusal"]

# The tags around a reasoning model's thoughts, where a server leaves them in the reply.
THINK, END_THINK = "<think>", "</think>"


@dataclass(frozen=True, slots=True)
class Picture:
    """An image in a message: an ``https:`` URL, or a ``data:TYPE;base64,...`` one."""

    url: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class ToolSpec:
    """``parameters`` is a JSON Schema with an object at its root."""

    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class ToolCall:
    """``arguments`` is JSON text as the model wrote it, which may be broken."""

    id: str
    name: str
    arguments: str


@dataclass(frozen=True, slots=True)
class Message:
    """One chat message. ``boundary`` is the offset in ``content`` at which the static prefix ends.

    A ``tool`` message answers the call ``call_id``, and may have ``failed``. ``native`` is JSON data that a
    provider wants back unchanged, such as signed reasoning, under the name of the protocol that gave it.
    """

    role: Role
    content: str
    boundary: int | None = field(default=None, compare=False, repr=False)
    images: tuple[Picture, ...] = field(default=(), repr=False)
    tool_calls: tuple[ToolCall, ...] = field(default=(), repr=False)
    call_id: str = field(default="", repr=False)
    failed: bool = field(default=False, repr=False)
    native: Mapping[str, Any] | None = field(default=None, repr=False)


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


def _accept_patience(cls: type[T]) -> type[T]:
    """Lets the constructor take ``first_token_deadline`` by its name in 0.1.0."""
    init: Any = cls.__init__

    @functools.wraps(init)
    def renaming(self: T, *args: Any, **fields: Any) -> None:
        if "patience" in fields:
            fields["first_token_deadline"] = fields.pop("patience")
        init(self, *args, **fields)

    cls.__init__ = renaming  # type: ignore[assignment, method-assign]
    return cls


@_accept_patience
@dataclass(frozen=True, slots=True)
class Request:
    """``schema`` is the reply's JSON Schema, or None for free text. ``settings`` holds only what was set.

    With ``on_text`` the reply is streamed, and each piece of its text is passed there as it arrives.
    Output must begin by ``first_token_deadline`` and end by ``deadline``, both in ``time.monotonic``.
    ``schema_described`` and ``reasoning_tokens`` are internal, and may change in any release.
    """

    messages: tuple[Message, ...]
    schema: Mapping[str, Any] | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    tools: tuple[ToolSpec, ...] = ()
    on_text: Callable[[str], None] | None = field(default=None, compare=False, repr=False)
    first_token_deadline: float = field(default=math.inf, compare=False, repr=False)
    deadline: float = field(default=math.inf, compare=False, repr=False)
    # Called for each event of the stream that has no text, such as reasoning.
    on_event: Callable[[], None] | None = field(default=None, compare=False, repr=False)
    # The messages already describe the schema in words.
    schema_described: bool = field(default=False, compare=False, repr=False)
    # The part of max_tokens that was added as room to reason, and is seldom used up.
    reasoning_tokens: int = field(default=0, compare=False, repr=False)

    @property
    def patience(self) -> float:
        """The name of ``first_token_deadline`` in 0.1.0."""
        return self.first_token_deadline


@dataclass(frozen=True, slots=True)
class Reply:
    """``cost`` is in US dollars, and None when the price or the usage is unknown.

    ``warnings`` say which parts of the request didn't reach the model, such as a setting that was left out.
    """

    text: str
    finish: Finish = "stop"
    usage: Usage = field(default_factory=Usage)
    cost: float | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    native: Mapping[str, Any] | None = None
    warnings: tuple[str, ...] = ()

    def message(self) -> Message:
        return Message("assistant", self.text, tool_calls=self.tool_calls, native=self.native)


class Backend(Protocol):
    """A connected model. Adapters implement it, and so do the wrappers that add retries or a cache."""

    @property
    def name(self) -> str:
        """As a user writes it, such as ``openai:NAME``."""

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
