"""The earlier turns of a chat."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, overload

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import core_schema

from promptboard.core.i18n import tr
from promptboard.core.jsondata import as_text, encode_unknown
from promptboard.core.messages import Message, Picture, ToolCall
from promptboard.errors import ArgumentError
from promptboard.prompts.contracts.hints import format_errors

VERSION = 1


class History(Sequence[Message]):
    """A parameter of this type makes a prompt a chat. A turn is added whole if it succeeds, or not at all."""

    def __init__(self, messages: Iterable[Message] = ()) -> None:
        self._messages = list(messages)
        self._summary = (0, "")
        if not all(isinstance(each, Message) for each in self._messages):
            raise ArgumentError(tr("A History holds Messages. For dicts, use History.from_openai(messages)."))

    @overload
    def __getitem__(self, index: int) -> Message: ...
    @overload
    def __getitem__(self, index: slice) -> list[Message]: ...
    def __getitem__(self, index: int | slice) -> Message | list[Message]:
        return self._messages[index]

    def __len__(self) -> int:
        return len(self._messages)

    def __iter__(self) -> Iterator[Message]:
        return iter(self._messages)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, History) and self._messages == other._messages

    def __repr__(self) -> str:
        return f"History({self._messages!r})"

    def extend(self, messages: Iterable[Message]) -> None:
        self._messages += [replace(each, boundary=None) for each in messages]

    def to_json(self) -> str:
        """Text from which ``from_json`` restores everything, a provider's signed reasoning too."""
        messages = _adapter().dump_python(self._messages, mode="json", exclude_defaults=True)
        data = {"version": VERSION, "messages": messages}
        if self._summary[0]:
            data["summary"] = self._summary
        return json.dumps(data, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> History:
        try:
            data = json.loads(text)
            if data["version"] > VERSION:
                raise ArgumentError(
                    tr("This history has version {version}. Upgrade promptboard.", version=data["version"])
                )
            history = cls(_adapter().validate_python(data["messages"]))
            covered, summary = data.get("summary", (0, ""))
            history._summary = (int(covered), str(summary))
            return history
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
            cause = format_errors(error) if isinstance(error, ValidationError) else repr(error)
            raise ArgumentError(
                tr("This is not a history that to_json wrote: {cause}", cause=cause)
            ) from None

    @classmethod
    def from_openai(
        cls, messages: Iterable[Mapping[str, Any] | BaseModel], *, keep_system: bool = False
    ) -> History:
        """System messages are dropped by default: in a history, one replaces the prompt's own text."""
        found = []
        for number, each in enumerate(messages, 1):
            try:
                found.append(_from_openai(each.model_dump() if isinstance(each, BaseModel) else each))
            except (LookupError, TypeError, AttributeError, ValueError) as error:
                raise ArgumentError(
                    tr("Message {number} is not in OpenAI's format: {error!r}.", number=number, error=error)
                ) from None
        return cls(drop_unpaired_calls([each for each in found if keep_system or each.role != "system"]))

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        return core_schema.is_instance_schema(cls)

    @classmethod
    def __get_pydantic_json_schema__(cls, *_: Any) -> dict[str, str]:
        return {"type": "history"}


def summary_of(history: History) -> tuple[int, str]:
    """How many of the oldest messages were summarised to fit a budget, and their summary."""
    return history._summary


def set_summary(history: History, covered: int, summary: str) -> None:
    history._summary = (covered, summary)


def drop_unpaired_calls(messages: Sequence[Message]) -> list[Message]:
    """Without the tool calls that lack a result and the results that lack a call, which providers refuse."""
    result: list[Message] = []
    for index, message in enumerate(messages):
        if message.role == "tool":
            continue
        results: dict[str, Message] = {}
        while message.tool_calls and (index := index + 1) < len(messages) and messages[index].role == "tool":
            results[messages[index].call_id] = messages[index]
        calls = tuple(call for call in message.tool_calls if call.id in results)
        if calls != message.tool_calls:
            message = replace(message, tool_calls=calls, native=None)
        if message.content or message.images or calls:
            result += [message, *(results[call.id] for call in calls)]
    return result


def turn_starts(messages: Sequence[Message]) -> list[int]:
    """Where a history can be cut without separating a tool call from its result."""
    return [index for index, message in enumerate(messages) if message.role == "user"]


@cache
def _adapter() -> TypeAdapter[list[Message]]:
    return TypeAdapter(list[Message])


def _from_openai(message: Mapping[str, Any]) -> Message:
    role: Any = {"developer": "system"}.get(message["role"], message["role"])
    if role not in ("system", "user", "assistant", "tool"):
        raise ValueError(tr("unknown role {role}", role=role))
    content = message.get("content") or ""
    parts: Any = [{"type": "text", "text": content}] if isinstance(content, str) else content
    images = tuple(Picture(part["image_url"]["url"]) for part in parts if part["type"] == "image_url")
    text = "\n".join(part[part["type"]] for part in parts if part["type"] != "image_url")
    calls = tuple(
        ToolCall(each["id"], each["function"]["name"], as_text(each["function"]["arguments"]))
        for each in (message.get("tool_calls") or () if role == "assistant" else ())
    )
    return Message(role, text, images=images, tool_calls=calls, call_id=message.get("tool_call_id") or "")


@encode_unknown.register
def _encode_history(history: History) -> list[dict[str, str]]:
    return [{"role": each.role, "content": each.content} for each in history]
