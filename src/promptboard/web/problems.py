"""Errors as problem JSON (RFC 9457)."""

from __future__ import annotations

import logging
import math
from http import HTTPStatus
from typing import Any

from promptboard.core.i18n import marked, tr
from promptboard.errors import (
    ArgumentError,
    BudgetError,
    FlowError,
    OutputError,
    PromptboardError,
    ProviderError,
    RefusalError,
)

MEDIA_TYPE = "application/problem+json"

_BY_CODE = {
    "BAD_BODY": 400,
    "CROSS_SITE": 403,
    "SESSION_NOT_FOUND": 404,
    "UNKNOWN_STEP": 404,
    "SESSION_BUSY": 409,
    "STEP_NOT_ALLOWED": 409,
    "VERSION_GONE": 409,
    "TOO_LARGE": 413,
    "BAD_MEDIA_TYPE": 415,
    "KEY_REUSED": 422,
    "SESSIONS_DOWN": 503,
}
# The first match counts. The text here replaces a message that could name a provider, an address or a reply.
_BY_CLASS: list[tuple[type[Exception], int, str | None]] = [
    (FlowError, 500, None),
    (ArgumentError, 422, None),
    (BudgetError, 413, marked("The input is too long for this step. Shorten it.")),
    (RefusalError, 422, marked("The model declined to answer.")),
    (OutputError, 502, marked("The model gave no valid answer. Try again.")),
    (ProviderError, 503, marked("The model gave no answer. Try again soon.")),
    (Exception, 500, marked("The server couldn't do this step.")),
]

_log = logging.getLogger("promptboard")


def problem(error: Exception) -> tuple[dict[str, Any], dict[str, str]]:
    """Its body and headers. The details that the client doesn't get are logged."""
    code = error.code if isinstance(error, PromptboardError) else "STEP_FAILED"
    status, detail = next((status, detail) for kind, status, detail in _BY_CLASS if isinstance(error, kind))
    status, detail = _BY_CODE.get(code, status), tr(detail) if detail else str(error)
    if status == 500:
        _log.error("%s: %s", code, error, exc_info=error)
    elif status > 500 or (code == "VERSION_GONE" and error.__cause__):
        _log.warning("%s: %s %s", code, error, error.__cause__ if isinstance(error, FlowError) else "")
    headers = {}
    if status == 503 or code == "SESSION_BUSY":
        headers["Retry-After"] = str(math.ceil(getattr(error, "retry_after", None) or 1))
    if code == "VERSION_GONE":
        # A page can't drop its cookie by itself.
        detail = tr("{error} DELETE /state ends this one.", error=error)
    title = HTTPStatus(status).phrase
    body = {"type": "about:blank", "title": title, "status": status, "detail": detail}
    return body | {"code": code}, headers
