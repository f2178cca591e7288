"""What a call gives, and the events of a streamed one. Each has a ``type`` to match on."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Literal, TypeVar

from promptboard.messages import Message, Usage

R_co = TypeVar("R_co", covariant=True)

Level = Literal["retry", "model", "fallback"]


@dataclass(frozen=True)
class Result(Generic[R_co]):
    """An output, and how it came about.

    ``messages`` is the whole exchange, ending with the accepted reply. ``usage`` and ``cost`` (US dollars,
    None if unknown) cover every reply. ``latency`` is in seconds. ``degraded`` is the level that answered,
    or None if the first model did at the first attempt. ``left_out`` names what didn't fit the budget.
    """

    type: ClassVar[Literal["result"]] = "result"
    output: R_co
    messages: list[Message] = field(repr=False)
    usage: Usage
    cost: float | None
    latency: float
    model: str
    degraded: Level | None
    id: str
    left_out: tuple[str, ...] = ()


@dataclass(frozen=True)
class Text:
    """The next piece of the reply."""

    type: ClassVar[Literal["text"]] = "text"
    text: str


@dataclass(frozen=True)
class Partial:
    """The typed output so far. It is not validated, and what is missing is None."""

    type: ClassVar[Literal["partial"]] = "partial"
    output: Any


@dataclass(frozen=True)
class Restart:
    """What was streamed so far is not the answer, and another follows."""

    type: ClassVar[Literal["restart"]] = "restart"
    reason: str


Progress = Text | Partial | Restart
