"""What the lock holds of a function: its prompts, and the requests and replies that ``check`` replays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby

from promptboard.capture.prompts import SentPrompt
from promptboard.core.messages import Finish, ToolCall


@dataclass(frozen=True)
class RecordedReply:
    text: str
    finish: Finish = "stop"
    tool_calls: tuple[ToolCall, ...] = ()


@dataclass(frozen=True)
class RecordedCall:
    """``request`` is packed lines. ``whole`` is the response as it came, in the ``protocol``."""

    prompt: str
    function: str
    request: str
    reply: RecordedReply
    protocol: str = ""
    status: int = 200
    whole: str = ""


@dataclass(frozen=True)
class Sample:
    """One case, by its hash. ``outcome`` is packed lines."""

    case: str
    calls: list[RecordedCall]
    outcome: str


@dataclass(frozen=True)
class Recording:
    """``models`` are those that the code names. With a ``problem``, the function can't be replayed.

    ``lines`` holds each line of the samples once, and packed lines are ranges of positions in it.
    ``others`` has a line for each further case, with digests and the positions of its ``replies``.
    ``folder`` is the working folder, from the lock's. ``files`` holds digests of the files that it used.
    """

    prompts: list[SentPrompt]
    models: list[str]
    recorded: datetime
    problem: str = ""
    folder: str = "."
    one_thread: bool = False
    # It keeps answers between runs, so a second run of a case sends less.
    has_cache: bool = False
    environment: dict[str, str] = field(default_factory=dict)
    # What a simulated user said, by its case's hash.
    user_messages: dict[str, list[str]] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    replies: list[RecordedCall] = field(default_factory=list)
    others: dict[str, str] = field(default_factory=dict)

    def unpack(self, packed: str) -> list[str]:
        ranges = (each.partition("-") for each in packed.split())
        return [line for first, _, last in ranges for line in self.lines[int(first) : int(last or first) + 1]]


def pack(lines: Sequence[str], table: dict[str, int]) -> str:
    """New lines are added to the table."""
    positions = [table.setdefault(line, len(table)) for line in lines]
    runs = ([at for _, at in run] for _, run in groupby(enumerate(positions), lambda pair: pair[1] - pair[0]))
    return " ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
