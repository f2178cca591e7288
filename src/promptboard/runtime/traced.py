"""A call's requests, as its trace holds them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from promptboard.core.messages import Backend, Message, Reply, Request
from promptboard.errors import ProviderError
from promptboard.models.middleware.timing import Hang
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.runtime.draft import RequestDraft, closing_text
from promptboard.runtime.rendered import section_texts
from promptboard.tracing.sanitise import MAX_MESSAGES
from promptboard.tracing.span import SpanRequest
from promptboard.tracing.timeline import TIMEOUT, Timeline


class TracedBackend:
    """Each attempt is a step, so it goes inside the retries."""

    def __init__(self, inner: Backend, timeline: Timeline) -> None:
        self.name, self._inner, self._timeline = inner.name, inner, timeline

    async def complete(self, request: Request) -> Reply:
        with self._timeline.step(self._timeline.next_request_kind(self.name), self.name) as step:
            try:
                reply = await self._inner.complete(request)
            except ProviderError as error:
                step.error = TIMEOUT if isinstance(error, Hang) else str(error.status or error.fault)
                raise
            step.result, step.tokens = reply.text, (reply.usage.input_tokens, reply.usage.output_tokens)
            return reply


def traced_request(compiled: CompiledPrompt, draft: RequestDraft) -> SpanRequest:
    added = {"(summary)": draft.summary, "(progress)": draft.note, "(closing)": closing_text(compiled, draft)}
    sections = section_texts(compiled, draft) | {name: text for name, text in added.items() if text}
    return request_with(sections, draft.history, draft.turn, [each.name for each in draft.tools])


def request_with(
    sections: Mapping[str, str], history: Sequence[Message], turn: Message, tools: Sequence[str]
) -> SpanRequest:
    return SpanRequest(
        sections,
        [_message(each) for each in history[-MAX_MESSAGES:]],
        _content(turn),
        tools,
        has_whole_history=len(history) <= MAX_MESSAGES and not any(each.images for each in history),
    )


def _message(message: Message) -> dict[str, Any]:
    data: dict[str, Any] = {"role": message.role, "content": _content(message)}
    if message.tool_calls:
        data["tool_calls"] = [
            {"id": each.id, "function": {"name": each.name, "arguments": each.arguments}}
            for each in message.tool_calls
        ]
    if message.call_id:
        data["tool_call_id"] = message.call_id
    return data


def _content(message: Message) -> str:
    return message.content + "\n<Image>" * len(message.images)
