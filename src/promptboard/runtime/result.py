"""The result of a call, and the events of a streamed one. Each has a ``type`` to match on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Literal, TypeVar

from promptboard.core.i18n import comma_list, marked, tr
from promptboard.core.messages import Message, Usage
from promptboard.guard import Flag

R_co = TypeVar("R_co", covariant=True)

Level = Literal["retry", "model", "fallback"]


@dataclass(frozen=True)
class Result(Generic[R_co]):
    """An output, with the details of its call.

    ``messages`` is the last request and the accepted reply, and ``steps`` every tool call and result in
    full. ``usage`` and ``cost`` (US dollars, None if unknown) cover every reply. ``latency`` is in seconds.
    ``degraded`` is the level that answered, or None if the first model did at the first attempt, and
    ``failures`` says why each model before it gave no answer.
    ``left_out`` names what didn't fit the budget, ``replaced`` the sections that a history's system message
    replaced, and ``flags`` what the guard found. ``warnings`` report a setting that the model doesn't
    accept, or a prompt that its server truncated.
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
    replaced: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()
    steps: tuple[Message, ...] = field(default=(), repr=False)
    failures: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def notes(self) -> list[str]:
        """``left_out``, ``replaced`` and ``flags`` in words, and ``warnings``."""
        return [*notes_of(self.left_out, self.replaced, self.flags), *self.warnings]


_ACTIONS = {"flag": marked("flag"), "redact": marked("redact"), "reject": marked("reject")}


def notes_of(left_out: Sequence[str], replaced: Sequence[str], flags: Sequence[Flag]) -> list[str]:
    notes = [tr("left out {part}", part=each) for each in left_out]
    if replaced:
        notes.append(tr("the history's system message replaced {sections}", sections=comma_list(replaced)))
    for flag in flags:
        notes.append(
            tr(
                "guard: {action} {source} ({rule})",
                action=tr(_ACTIONS[flag.action]),
                source=flag.source,
                rule=flag.rule,
            )
        )
    return notes


@dataclass(frozen=True)
class TextDelta:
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


@dataclass(frozen=True)
class ToolCalled:
    """The model asks for a tool. ``arguments`` are as it wrote them: text, if they are not valid JSON."""

    type: ClassVar[Literal["tool_call"]] = "tool_call"
    id: str
    name: str
    arguments: Any


@dataclass(frozen=True)
class ToolResult:
    type: ClassVar[Literal["tool_result"]] = "tool_result"
    id: str
    name: str
    text: str
    failed: bool


Progress = TextDelta | Partial | Restart | ToolCalled | ToolResult
