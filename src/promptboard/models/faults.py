"""Tell from a failed request what would help."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from promptboard.errors import Fault, ProviderError

_ADVICE = {401: "Check the key.", 402: "Check the balance.", 404: "Check the model's name and the address."}
# What OpenAI, Anthropic, Qwen and Gemini say under 400 or 429 when the account is at fault.
_ACCOUNT = re.compile(r"insufficient_quota|credit balance is too low|Arrearage|API_KEY_INVALID|valid API key")
_STATUSES = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "invalid_image": 400,
    "context_length_exceeded": 400,
    "data_inspection_failed": 400,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "model_not_found": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "overloaded_error": 529,
}


def public_url(url: str) -> str:
    """An address without the credentials that it may hold."""
    return re.sub(r"(?<=//)[^/]*@|\?.*", "", url).rstrip("/")


def hidden(text: str, key: str) -> str:
    """Some servers quote the key that they turn down."""
    return text.replace(key, "***") if len(key) >= 8 else text


def status_error(model: str, status: int, body: Any, headers: Mapping[str, str], key: str) -> ProviderError:
    said = f"{model} answered {status}: {_message(body, key)}. {_ADVICE.get(status, '')}".strip()
    return ProviderError(said, _fault(status, body), status=status, retry_after=_retry_after(headers))


def event_error(model: str, body: Any, key: str) -> ProviderError:
    """An error that came under the status 200. One of no known kind is taken to be passing."""
    detail = _detail(body)
    names = [str(detail.get(name)) for name in ("code", "type", "status")] if isinstance(detail, dict) else []
    known = (int(name) if re.fullmatch(r"[45]\d\d", name) else _STATUSES.get(name) for name in names)
    status = next(filter(None, known), None)
    said = f"{model} failed in its reply: {_message(body, key)}."
    return ProviderError(said, _fault(status or 500, body), status=status)


def _detail(body: Any) -> Any:
    body = body[0] if isinstance(body, list) and body else body  # Gemini wraps its errors in a list.
    return body.get("error") or body if isinstance(body, dict) else body


def _message(body: Any, key: str) -> str:
    detail = _detail(body)
    message = detail.get("message", detail) if isinstance(detail, dict) else detail
    return hidden(" ".join(str(message or "").split()), key)[:300].rstrip(".")


def _fault(status: int, body: Any) -> Fault:
    if status in (401, 402, 403, 404) or _ACCOUNT.search(str(body)):
        return "account"
    return "transient" if status in (408, 409, 429) or status >= 500 else "request"


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) * unit
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(value).timestamp() - time.time())
    return None
