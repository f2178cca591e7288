"""A span as a row of the store, and back."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import fields
from functools import cache
from typing import TYPE_CHECKING, Any

from promptboard.core.messages import Usage
from promptboard.core.stored_messages import templates_entry, with_templates
from promptboard.tracing.span import Span, SpanRequest, SpanStep
from promptboard.tracing.static_text import unpacked

if TYPE_CHECKING:
    from promptboard.store.database import Database

_LABELS = ("id", "parent", "prompt", "version", "fingerprint", "model", "degraded", "error")
_FIGURES = ("started", "latency", "cost", "retries", "reasks")
_TOKENS = ("input_tokens", "output_tokens", "cached_tokens")
_BODY = ("settings", "notes", "inputs", "output", "error_message")
_OPTIONAL = ("kind", "error", "message", "arguments", "result", "passages", "tokens")
_encode = json.JSONEncoder(separators=(",", ":")).encode


def to_row(span: Span) -> dict[str, Any]:
    """Only values that both databases take, since one that they reject would block its whole batch."""
    # They are stored with the timeline, because 0.1.0 can't read a body that has another key.
    has_text = span.error_message or span.notes or any(each.message for each in span.steps)
    templates = templates_entry(span, {Span: ("error_message", "notes", "steps")}) if has_text else {}
    return {
        **{name: label(getattr(span, name)) for name in _LABELS},
        **{name: getattr(span, name) for name in _FIGURES},
        **{name: min(max(int(getattr(span.usage, name)), 0), 2**53) for name in _TOKENS},
        "body": _encode({name: getattr(span, name) for name in _BODY}),
        "session_id": label(span.session),
        "user_id": label(span.user),
        "tags": _encode(span.tags) if span.tags else None,
        "timeline": _encode(_timeline(span) | templates) if span.steps or span.request or templates else None,
    }


def from_row(row: Mapping[str, Any]) -> Span:
    """Its request's sections still refer to their version's text."""
    body, timeline = json.loads(row["body"]), json.loads(row["timeline"] or "{}")
    span = Span(
        **{name: row[name] for name in _LABELS + _FIGURES},
        **body | {"notes": tuple(body["notes"])},
        usage=Usage(*(row[name] for name in _TOKENS)),
        session=row["session_id"],
        user=row["user_id"],
        tags=tuple(json.loads(row["tags"] or "[]")),
        request=SpanRequest(**timeline["request"]) if "request" in timeline else None,
        steps=tuple(map(_step, timeline.get("steps", ()))),
    )
    return with_templates(span, timeline)


def read_spans(database: Database, rows: Iterable[Mapping[str, Any]]) -> list[Span]:
    """With the whole text of their requests."""
    from promptboard.store.events import find_version

    @cache
    def written(prompt: str, fingerprint: str) -> dict[str, str]:
        version = find_version(database, prompt, fingerprint)
        return {each["name"]: each["text"] for each in version.sections} if version else {}

    spans = list(map(from_row, rows))
    for span in spans:
        if request := span.request:
            texts = written(span.prompt, span.fingerprint)
            request.sections = {n: unpacked(text, texts.get(n, "")) for n, text in request.sections.items()}
    return spans


def _step(data: dict[str, Any]) -> SpanStep:
    step = SpanStep(**data)
    step.passages, step.tokens = tuple(step.passages), tuple(step.tokens)
    return step


def _timeline(span: Span) -> dict[str, Any]:
    steps = [
        {"offset": round(step.offset, 6), "latency": round(step.latency, 6), "name": step.name}
        | {name: value for name in _OPTIONAL if (value := getattr(step, name)) not in (None, "", ())}
        for step in span.steps
    ]
    if not span.request:
        return {"steps": steps}
    return {"steps": steps, "request": {e.name: getattr(span.request, e.name) for e in fields(SpanRequest)}}


def label(value: object) -> str | None:
    return None if value is None else str(value)[:200].replace("\0", "").encode(errors="replace").decode()
