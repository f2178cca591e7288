"""The calls that one run of a function made."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import to_jsonable_python

from promptboard.capture.places import Place
from promptboard.capture.sent import SYSTEM_ROLES, SentMessage, SentRequest
from promptboard.core.jsondata import as_text
from promptboard.core.messages import Reply
from promptboard.runtime.scope import Caller

# The name of the hole that an earlier reply fills.
REPLY = "reply"
_MAX_DEPTH = 2
# Where a block of text is: the position of its message, and its own position in that message.
Position = tuple[int, int]


@dataclass(eq=False)
class SeenCall:
    """One request. It comes from one of our own prompts, the ``caller``, or else from a ``place``.

    The first ``opening`` messages began its conversation, and the rest are tool calls or second tries.
    ``known`` holds the texts that its prompt may have been filled with, each with the name of its hole.
    ``model`` is the one that answered, and ``whole`` that model's response if it came in one piece.
    """

    request: SentRequest
    opening: int
    known: Mapping[str, str]
    place: Place = ()
    caller: Caller | None = None
    protocol: str = ""
    address: str = ""
    model: str = ""
    reply: Reply | None = None
    status: int = 200
    whole: str = ""
    # What the model got, if an experiment changed the request.
    edited: SentRequest | None = None
    # The name of its prompt, once that is known.
    prompt: str = ""

    @property
    def site(self) -> str | Place:
        """Where it comes from: the name of one of our own prompts, or else its place."""
        return self.caller.prompt.name if self.caller else self.place

    @property
    def is_follow_up(self) -> bool:
        return self.opening < len(self.request.messages)

    @property
    def slots(self) -> dict[str, Position]:
        """The blocks of text that a template makes: the system prompt's, and the last user message's."""
        messages = self.request.messages
        by_role = {
            "system": [n for n in range(self.opening) if messages[n].role in SYSTEM_ROLES],
            "user": self._last_user(),
        }
        slots: dict[str, Position] = {}
        for role, indexes in by_role.items():
            positions = [(index, block) for index in indexes for block in range(len(messages[index].texts))]
            slots |= {numbered(role, n): position for n, position in enumerate(positions)}
        return slots

    @property
    def slot_texts(self) -> dict[str, str]:
        return {slot: self.request.messages[at].texts[block] for slot, (at, block) in self.slots.items()}

    @property
    def earlier_turns(self) -> list[int]:
        """The positions of the examples, or of a chat's history."""
        end = next(iter(self._last_user()), 0)
        return [n for n, each in enumerate(self.request.messages[:end]) if each.role not in SYSTEM_ROLES]

    def _last_user(self) -> list[int]:
        opening = self.request.messages[: self.opening]
        return [n for n, each in enumerate(opening) if each.role == "user" and each.texts][-1:]


@dataclass
class Observation:
    """One run of a function on one case. ``outcome`` is what it returned."""

    inputs: Mapping[str, Any]
    calls: list[SeenCall] = field(default_factory=list)
    outcome: Any = None
    has_returned: bool = False
    # The variables that the requests took their keys and addresses from. A key's value is not kept.
    environment: dict[str, str] = field(default_factory=dict)
    # What a simulated user said.
    user_messages: list[str] = field(default_factory=list)
    # Why a request to a model could not be followed.
    unseen: str = ""
    # The credentials that the requests carried, to be masked in what is stored of the outcome.
    secrets: tuple[str, ...] = field(default=(), repr=False)

    def add_call(self, request: SentRequest, **fields: Any) -> SeenCall:
        known = {each.reply.text.strip(): REPLY for each in self.calls if each.reply}
        known |= {as_text(value).strip(): name for name, value in self.inputs.items()}
        known.pop("", None)
        call = SeenCall(request, _opening(request.messages, self.calls), known, **fields)
        self.calls.append(call)
        return call


def numbered(name: str, index: int) -> str:
    return f"{name}-{index + 1}" if index else name


def _opening(messages: Sequence[SentMessage], earlier: Sequence[SeenCall]) -> int:
    for call in reversed(earlier):
        before = call.request.messages
        if 0 < len(before) < len(messages) and tuple(messages[: len(before)]) == before:
            return call.opening
    return len(messages)


def outcome_of(output: Any, depth: int = _MAX_DEPTH) -> Any:
    """A function's output as JSON data. An object with no text of its own counts by its public attributes."""

    def unknown(value: Any) -> Any:
        if " at 0x" not in (text := str(value)):
            return text
        public = {name: each for name, each in getattr(value, "__dict__", {}).items() if name[0] != "_"}
        return [type(value).__name__, outcome_of(public, depth - 1) if depth else None]

    if isinstance(output, set | frozenset):
        output = sorted(output, key=str)
    return to_jsonable_python(output, fallback=unknown, bytes_mode="base64", inf_nan_mode="strings")
