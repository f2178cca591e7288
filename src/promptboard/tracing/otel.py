"""Spans in OpenTelemetry's GenAI semantic conventions."""

from __future__ import annotations

import json
from typing import Any

from opentelemetry import context, trace

from promptboard.tracing.span import Span, SpanStep

# Prefixes that the conventions name differently.
PROVIDERS = {
    "openai-responses": "openai",
    "gemini": "gcp.gemini",
    "local": "llama.cpp",
    "qwen-cn": "qwen",
    "moonshot": "moonshot_ai",
    "moonshot-intl": "moonshot_ai",
    "zhipu-intl": "zhipu",
}
_SAME_NAMES = ("openai", "anthropic", "deepseek", "qwen", "zhipu", "openrouter", "ollama", "vllm")


class Exporter:
    """A call's span is current while the call runs, so that those of HTTP clients and tools nest in it."""

    def __init__(self, provider: trace.TracerProvider | None) -> None:
        self._tracer = trace.get_tracer("promptboard", tracer_provider=provider)

    def start(self, span: Span) -> tuple[trace.Span, Any]:
        known = {"gen_ai.operation.name": "chat", "gen_ai.prompt.name": span.prompt}
        live = self._tracer.start_span(
            "chat", kind=trace.SpanKind.CLIENT, attributes=known, start_time=int(span.started * 1e9)
        )
        return live, context.attach(trace.set_span_in_context(live))

    def end(self, started: tuple[trace.Span, Any], span: Span, *, text: bool) -> None:
        live, token = started
        try:
            if live.is_recording():
                attributes = _attributes(span) | (_content(span) if text else {})
                live.set_attributes({name: each for name, each in attributes.items() if each is not None})
                live.update_name(f"chat {attributes['gen_ai.request.model'] or ''}".strip())
                if span.error:
                    live.set_status(trace.StatusCode.ERROR, str(span.error_message) or None)
        finally:
            live.end()
            context.detach(token)

    def start_tool(self, name: str, call_id: str) -> tuple[trace.Span, Any]:
        name = _encodable(name[:200])
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": name,
            "gen_ai.tool.type": "function",
            "gen_ai.tool.call.id": _encodable(call_id),
        }
        live = self._tracer.start_span(f"execute_tool {name}", attributes=attributes)
        return live, context.attach(trace.set_span_in_context(live))

    def end_tool(self, started: tuple[trace.Span, Any], step: SpanStep) -> None:
        live, token = started
        try:
            if step.arguments is not None:
                live.set_attribute("gen_ai.tool.call.arguments", _as_text(step.arguments))
            if step.error:
                live.set_attribute("error.type", step.error)
                live.set_status(trace.StatusCode.ERROR, _encodable(step.result) or None)
            elif step.result:
                live.set_attribute("gen_ai.tool.call.result", _encodable(step.result))
        finally:
            live.end()
            context.detach(token)


def _attributes(span: Span) -> dict[str, Any]:
    prefix, _, model = span.model.partition(":")
    if prefix not in PROVIDERS and prefix not in _SAME_NAMES:
        prefix, model = "openai", span.model  # A bare name is on a server that uses OpenAI's protocol.
    settings = dict(span.settings)
    if stop := settings.pop("stop", None):
        settings["stop_sequences"] = [stop] if isinstance(stop, str) else stop
    return {
        "gen_ai.provider.name": PROVIDERS.get(prefix, prefix)
        if span.model not in ("", "fallback")
        else "promptboard",
        "gen_ai.request.model": model or span.model or None,
        **{f"gen_ai.request.{name}": value for name, value in settings.items()},
        "gen_ai.usage.input_tokens": span.usage.input_tokens,
        "gen_ai.usage.output_tokens": span.usage.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": span.usage.cached_tokens,
        "error.type": span.error,
        "gen_ai.conversation.id": span.session,
        "user.id": span.user,
        "promptboard.tags": tuple(span.tags) or None,
        "promptboard.id": span.id,
        "promptboard.version": span.version,
        "promptboard.fingerprint": span.fingerprint,
        "promptboard.cost": span.cost,
        "promptboard.retries": span.retries,
        "promptboard.reasks": span.reasks,
        "promptboard.degraded": span.degraded,
    }


def _content(span: Span) -> dict[str, Any]:
    output = None if span.error else _messages("assistant", span.output, finish_reason="stop")
    return {"gen_ai.input.messages": _messages("user", span.inputs), "gen_ai.output.messages": output}


def _messages(role: str, value: Any, **more: str) -> str:
    return _as_text([{"role": role, "parts": [{"type": "text", "content": _as_text(value)}], **more}])


def _as_text(value: Any) -> str:
    return _encodable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _encodable(text: str) -> str:
    """A lone surrogate would make the exporter drop its whole batch."""
    return text.encode(errors="replace").decode()
