"""A span as a row of the store, and back."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from promptboard.core.messages import Usage
from promptboard.tracing.span import Span

_LABELS = ("id", "parent", "prompt", "version", "fingerprint", "model", "degraded", "error")
_FIGURES = ("started", "latency", "cost", "retries", "reasks")
_TOKENS = ("input_tokens", "output_tokens", "cached_tokens")
_BODY = ("settings", "notes", "inputs", "output", "error_message")


def to_row(span: Span) -> dict[str, Any]:
    """Only values that both databases take, since one that they reject would block its whole batch."""
    return {
        **{name: label(getattr(span, name)) for name in _LABELS},
        **{name: getattr(span, name) for name in _FIGURES},
        **{name: min(max(int(getattr(span.usage, name)), 0), 2**53) for name in _TOKENS},
        "body": json.dumps({name: getattr(span, name) for name in _BODY}, separators=(",", ":")),
    }


def from_row(row: Mapping[str, Any]) -> Span:
    body = json.loads(row["body"])
    return Span(
        **{name: row[name] for name in _LABELS + _FIGURES},
        **body | {"notes": tuple(body["notes"])},
        usage=Usage(*(row[name] for name in _TOKENS)),
    )


def label(value: object) -> str | None:
    return None if value is None else str(value)[:200].replace("\0", "").encode(errors="replace").decode()
