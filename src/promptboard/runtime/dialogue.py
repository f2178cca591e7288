"""Say several things to a chat, one after another."""

from __future__ import annotations

import re
import uuid
from collections.abc import Iterable, Mapping
from inspect import isasyncgenfunction, isgeneratorfunction
from typing import Any, NamedTuple, Protocol

from promptboard.core.jsondata import as_text, plain
from promptboard.core.messages import Message
from promptboard.prompts.contracts.history import History
from promptboard.prompts.contracts.inputs import Inputs, read_history
from promptboard.prompts.contracts.schema import options, takes_any_text
from promptboard.runtime.target import Target

_MESSAGE = re.compile(
    r"(?:\w+_)?(?:input|question|query|message|msg|request|utterance|text|prompt)|问题|消息|输入"
)
_MESSAGES = re.compile(r"(?:(?:chat|conversation|message)_?)?history|messages")
_SESSION = re.compile(r"(?:session|thread|conversation|chat)_?id")


class Dialogue(Protocol):
    @property
    def state(self) -> str | None:
        """A flow's state."""

    async def say(self, inputs: Mapping[str, Any]) -> Any: ...

    def inputs_for(self, message: str, last: Mapping[str, Any]) -> dict[str, Any] | None:
        """The inputs of a turn that says this, after the one with ``last``. None if no text can be said."""


class ChatParameters(NamedTuple):
    """The names of the parameters through which a target holds a conversation. Any may be empty.

    ``history`` takes a pb.History, ``messages`` a list of dicts, and ``session`` an id under which the
    function keeps the earlier turns itself. ``message`` is what the user says.
    """

    history: str
    messages: str
    session: str
    message: str

    @property
    def remembers(self) -> bool:
        return bool(self.history or self.messages or self.session)


def chat_parameters(target: Target) -> ChatParameters:
    inputs = target.inputs
    names = () if target.prompt or inputs.chat else inputs.names
    messages, session = (next(filter(each.fullmatch, names), "") for each in (_MESSAGES, _SESSION))
    others = [each for each in inputs.names if each not in (inputs.chat, messages, session, *inputs.context)]
    return ChatParameters(inputs.chat, messages, session, message_parameter(inputs, others))


def message_parameter(inputs: Inputs, names: Iterable[str]) -> str:
    """The only one that takes any text, the only one of those with a message's name, or the only required."""
    root = inputs.schema
    texts = [each for each in names if takes_any_text(options(root["properties"][each], root))]
    for found in (texts, list(filter(_MESSAGE.fullmatch, texts)), [e for e in texts if e in inputs.required]):
        if len(found) == 1:
            return found[0]
    return ""


class ChatDialogue:
    state = None

    def __init__(self, target: Target) -> None:
        self._target, self._names = target, chat_parameters(target)
        self._history: History | None = None
        self._messages: list[Any] | None = None
        self._session = str(uuid.uuid4())

    async def say(self, inputs: Mapping[str, Any]) -> Any:
        """The first turn's inputs may hold earlier messages."""
        names, inputs = self._names, dict(inputs)
        if self._history is None or self._messages is None:
            self._history = History(inputs.get(names.history) or ())
            earlier = inputs.get(names.messages) or []
            is_written = isinstance(earlier, str) or any(isinstance(each, str) for each in earlier)
            self._messages = plain(read_history(earlier)) if is_written else list(earlier)
        if names.messages:
            inputs |= self._target.inputs.validate({names.messages: self._messages})
        if names.session:
            inputs |= self._target.inputs.validate({names.session: self._session})
        length = len(self._history)
        output = await self._target(inputs, self._history if names.history else None)

        function = self._target.function
        if (isgeneratorfunction(function) or isasyncgenfunction(function)) and all(
            isinstance(e, str) for e in output
        ):
            output = "".join(output)
        said, answer = Message("user", _text(inputs.get(names.message))), Message("assistant", _text(output))
        self._messages += plain(History([said, answer]))
        # A prompt adds the turn itself. If its template holds the message, the user's words are missing.
        if not (added := self._history[length:]):
            self._history.extend([said, answer])
        elif not (added[0].content or added[0].images):
            self._history = History([*self._history[:length], said, *added[1:]])
        return output

    def inputs_for(self, message: str, last: Mapping[str, Any]) -> dict[str, Any] | None:
        given = (self._names.history, self._names.messages)
        return {name: e for name, e in last.items() if e or name not in given} | {
            self._names.message: message
        }


def _text(value: Any) -> str:
    return as_text(plain(value))
