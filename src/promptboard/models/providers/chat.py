"""OpenAI's Chat Completions, which most providers support."""

from __future__ import annotations

from typing import Any

from promptboard.core.messages import Message, Reply, Request, ToolCall, Usage
from promptboard.models.providers.finishes import finish_of
from promptboard.models.providers.remote import Json, ProtocolAdapter
from promptboard.models.providers.sizes import amount_of, count_of
from promptboard.models.providers.turns import (
    arguments_text,
    fit_messages,
    needs_wrapping,
    parse_tool_call,
    result_text,
    text_parts,
)
from promptboard.models.strict import openai_format

# The fields of a choice that say how it ended.
_ENDING = ("finish_reason", "native_finish_reason", "error")
# The fields of a message that its provider wants back.
_NATIVE = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")


class _ChunkAssembler:
    def __init__(self) -> None:
        self._texts: dict[str, list[str]] = {}
        self._message: Json = {"tool_calls": [], "reasoning_details": []}
        self._open: dict[int | None, Json] = {}
        self._ending: Json = {}
        self._usage: Json | None = None

    def add(self, event: Json) -> str:
        self._usage = event.get("usage") or self._usage
        choice = next((each for each in event.get("choices") or () if not each.get("index")), None)
        if choice is None:
            return ""
        self._ending |= {name: choice[name] for name in _ENDING if choice.get(name)}
        self._usage = event.get("usage") or choice.get("usage") or self._usage  # Moonshot's is in the choice.
        delta = choice.get("delta") or {}
        for name in ("content", "refusal", "reasoning_content", "reasoning"):
            if delta.get(name) is not None:
                self._texts.setdefault(name, []).append(delta[name])
        if delta.get("extra_content"):
            self._message["extra_content"] = delta["extra_content"]
        for piece in delta.get("tool_calls") or ():
            self._add_call(piece)
        for piece in delta.get("reasoning_details") or ():
            self._add_detail(piece)
        return delta.get("content") or ""

    def result(self) -> Json | None:
        message = self._message | {name: "".join(pieces) for name, pieces in self._texts.items()}
        if not self._ending.keys() & {"finish_reason", "error"}:
            return None
        return {"choices": [{"message": message, **self._ending}], "usage": self._usage}

    def _add_call(self, piece: Json) -> None:
        """Some servers give every call index 0, or none, and some give no ids."""
        calls, function = self._message["tool_calls"], piece.get("function") or {}
        given, index, name = piece.get("id"), piece.get("index"), function.get("name")
        call = self._open.get(index)
        if given and (call is None or call["id"] != given):
            known = (each for each in calls if each["id"] == given)
            call = None if name else next(known, call)
        elif call and name and not given and _starts_new_call(call["function"], function):
            call = None
        if call is None:
            calls.append(call := {"id": given, "function": {"name": "", "arguments": ""}})
        self._open[index] = self._open[None] = call
        call["function"]["name"] = name or call["function"]["name"]
        if isinstance(arguments := function.get("arguments") or "", str):
            call["function"]["arguments"] += arguments
        else:
            call["function"]["arguments"] = arguments
        if piece.get("extra_content"):
            call["extra_content"] = piece["extra_content"]

    def _add_detail(self, piece: Json) -> None:
        """OpenRouter streams a reasoning block in pieces, and its signature covers the whole."""
        details = self._message["reasoning_details"]
        last = details[-1] if details else {}
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type", ""))
        if field and all(last.get(key) == piece.get(key) for key in ("type", "index")):
            text = (last.get(field) or "") + (piece.get(field) or "")
            last |= {key: value for key, value in piece.items() if value} | {field: text}
        else:
            details.append(dict(piece))


def _starts_new_call(function: Json, piece: Json) -> bool:
    """Whether a named piece with no id is a new call. A server may also repeat the name on every piece."""
    if function["name"] not in ("", piece["name"]) or not isinstance(function["arguments"], str):
        return True
    more = str(piece.get("arguments") or "{")
    return function["arguments"].rstrip().endswith("}") and more.startswith("{")


class ChatCompletions(ProtocolAdapter):
    path = "/chat/completions"
    assembler = _ChunkAssembler

    def _build_body(self, request: Request) -> Json:
        provider = self._provider
        use_format = self._profile.takes_schema and (provider.schema_with_tools or not request.tools)
        # JSON mode enforces only an object, which would contradict what the prompt asks for.
        if provider.json_mode and request.schema_described and needs_wrapping(request):
            use_format = False
        body: Json = {"model": self._served_name}
        if request.tools:
            body["tools"] = [
                {
                    "type": "function",
                    "function": {
                        "name": tool.name,
                        "description": tool.description,
                        "parameters": dict(tool.parameters),
                    },
                }
                for tool in request.tools
            ]
        body["messages"] = self._messages(
            fit_messages(request, provider, show_schema=provider.json_mode or not use_format)
        )
        if request.schema is not None and use_format:
            body["response_format"] = (
                {"type": "json_object"}
                if provider.json_mode
                else {"type": "json_schema", "json_schema": openai_format(request.schema)}
            )
        if request.on_text and "stream_options" not in self._profile.refuses:
            body["stream_options"] = {"include_usage": True}
        return body | self._settings(request)

    def _messages(self, messages: list[Message]) -> list[Json]:
        sent: list[Json] = []
        images: list[Json] = []
        mark = self._cache_mark()
        for message, following in zip(messages, [*messages[1:], None], strict=False):
            images += [{"type": "image_url", "image_url": {"url": each.url}} for each in message.images]
            entry: Json = {"role": message.role, "content": message.content}
            marked = bool(mark) and message.boundary is not None
            if message.role == "tool":
                text = result_text(message)
                content = [{"type": "text", "text": text, **mark}] if marked and text.strip() else text
                entry |= {"content": content, "tool_call_id": message.call_id}
            elif message.role == "user" and images:
                entry["content"], images = [*text_parts(message, "text", mark), *images], []
            elif marked:
                entry["content"] = text_parts(message, "text", mark) or message.content
            sent.append(entry | self._assistant_fields(message) if message.role == "assistant" else entry)
            # Only a user turn can hold images, and none may come between the results of one tool turn.
            if images and message.role == "tool" and (following is None or following.role == "assistant"):
                sent.append({"role": "user", "content": images})
                images = []
        return sent

    def _assistant_fields(self, message: Message) -> Json:
        native = self._native(message) or {}
        fields = {name: native[name] for name in _NATIVE if name in native}
        if not message.tool_calls:
            return fields
        extras = native.get("calls") or {message.tool_calls[0].id: self._provider.foreign_call}
        calls = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": arguments_text(call)},
                **extras.get(call.id, {}),
            }
            for call in message.tool_calls
        ]
        return {**self._provider.foreign_turn, **fields, "tool_calls": calls}

    def _parse_reply(self, data: Json, body: Json) -> Reply:
        self._raise_if_error(choice := data["choices"][0])
        finish = finish_of(
            self.name,
            choice.get("finish_reason"),
            upstream=choice.get("native_finish_reason"),
            lacks_calls="tools" in body and not _get_path(choice, "message.tool_calls"),
        )
        # Gemini sends no message when its filter or the token limit left nothing of it.
        message = choice["message"] if finish == "stop" else choice.get("message") or {}
        usage, cost = self._usage_and_cost(data.get("usage") or {})
        if refusal := message.get("refusal"):
            return Reply(str(refusal), "refusal", usage, cost)
        if not isinstance(text := message.get("content") or "", str):
            raise TypeError(text)
        native = {name: message[name] for name in _NATIVE if message.get(name)}
        calls: list[ToolCall] = []
        for each in message.get("tool_calls") or ():
            function = each["function"]
            calls.append(parse_tool_call(each.get("id"), function["name"], function.get("arguments"), calls))
            if extra := each.get("extra_content"):
                native.setdefault("calls", {})[calls[-1].id] = {"extra_content": extra}
        return Reply(text, finish, usage, cost, tuple(calls), {self._origin: native} if native else None)

    def _usage_and_cost(self, counts: Json) -> tuple[Usage, float | None]:
        def count(path: str) -> int:
            return count_of(_get_path(counts, path))

        input_tokens = count("prompt_tokens")
        # Gemini bills thinking as output, but counts it only in the total.
        output = max(count("completion_tokens"), count("total_tokens") - input_tokens if input_tokens else 0)
        usage = Usage(input_tokens, output, count(self._provider.cache_reads))
        if self._model.price is None and (billed := _get_path(counts, self._provider.billed)) is not None:
            return usage, amount_of(billed)
        return usage, self.cost(usage, count(self._provider.cache_writes)) if input_tokens or output else None


def _get_path(data: Any, path: str) -> Any:
    for key in path.split("."):
        data = (data or {}).get(key)
    return data
