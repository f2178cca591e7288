"""Classify a provider's error: is it temporary, or caused by the account, the request or a filter?"""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from promptboard.core.credentials import mask_secrets
from promptboard.core.i18n import marked, paragraph, tr
from promptboard.errors import Fault, ProviderError
from promptboard.models.providers.registry import Provider

_Kind = Literal["filtered", "rate limit", "account", "request"]

# Providers use one status, and even one code, for different things. The first row that fits the status (None
# fits any) and is found in the error's own fields decides. With no such row, the status does.
_KINDS: tuple[tuple[_Kind, int | None, str], ...] = (
    # OpenAI, Azure, Moonshot
    ("filtered", None, r"'(code|type)': '(content_filter|bio_policy|cyber_policy|\w+_policy_violation)'"),
    # OpenAI, Qwen, Anthropic, DeepSeek, Zhipu, OpenRouter
    ("filtered", None, r"prompt was flagged|data_?inspection_?failed|blocked by content filtering"),
    ("filtered", None, r"Content Exists Risk|'code': '?1301\b|'flagged_input'"),
    ("filtered", 403, r"moderation|input was flagged"),
    # OpenAI: this request alone is over the tokens for a minute.
    ("request", 429, r"Request too large for"),
    # Qwen's free tier and plans
    ("account", 429, r"(Free|hour|week|month) allocated quota|quota has been exhausted"),
    ("account", None, r"Arrearage|BillOverdue|CommodityNotPurchased|BudgetLimitExceeded"),
    # Qwen's tokens for a minute, under the code of OpenAI's exhausted quota; OpenRouter's 402 for a burst
    ("rate limit", 429, r"#token-limit|Allocated quota exceeded"),
    ("rate limit", 402, r"in_flight_budget"),
    # OpenAI, Anthropic
    ("account", None, r"insufficient_quota|credit_balance_exhausted|(usage|spend)_limit_(exceeded|reached)"),
    ("account", None, r"credit balance is too low|reached your [\w ]*API usage limits"),
    # Gemini, whose hint for a quota of a day may be a few seconds
    ("account", None, r"API_KEY_INVALID|valid API key|API key expired|User location is not supported"),
    ("account", 429, r"credits are depleted|'quotaId': '\w*PerDay|limit: 0\b"),
    # Moonshot, OpenRouter, Zhipu
    ("account", 429, r"exceeded_current_quota|insufficient.balance|TPD rate limit|free-models-per-day"),
    ("account", 429, r"'code': '?(111[0-3]|1121|1304|130[89]|131[01345-9]|132[01])\b|余额不足|已欠费"),
)
# The other fields of an error may quote the user's text or the model's.
_OWN_FIELDS = ("code", "type", "status", "message", "details", "retryDelay")
_ADVICE = {
    401: marked("Check the key."),
    402: marked("Check the balance."),
    404: marked("Check the model's name and the address."),
}
_STATUSES = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "invalid_image": 400,
    "context_length_exceeded": 400,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "model_not_found": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "insufficient_quota": 429,
    "limit_requests": 429,
    "overloaded_error": 529,
}
# "try again in 1m30.5s", "retry after 60 seconds", and Gemini's "retryDelay": "9s"
_WAIT = re.compile(r"(?:(?:try again|retry) (?:in|after) |'retry_?delay': ')((?:[\d.]+ ?[a-z]+ ?)+)", re.I)
_UNITS = {"ms": 0.001, "mil": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "hou": 3600}
_MAX_BODY = 20_000


class Filtered(ProviderError):
    """The provider's content filter blocked the request or its reply. The adapter turns it into a refusal."""


class Rejected(ProviderError):
    """The server answered with an error status, before any output. ``server_message`` is its message."""

    server_message = ""


@dataclass(frozen=True)
class ErrorReader:
    """Reads one model's errors."""

    model: str
    provider: Provider
    secrets: tuple[str, ...]

    def rejection(self, status: int, body: Any, headers: Mapping[str, str]) -> ProviderError:
        server_message = _message(body, self.secrets)
        message = tr(
            "{model} answered {status}: {message}.", model=self.model, status=status, message=server_message
        )
        if status in _ADVICE:
            message = paragraph([message, tr(_ADVICE[status])])
        error = self._error(Rejected, message, status, body, _header_wait(headers))
        if isinstance(error, Rejected):
            error.server_message = server_message
        return error

    def event(self, body: Any) -> ProviderError:
        """An error that came with the status 200. One of an unknown kind counts as temporary."""
        message = tr(
            "{model} failed in its reply: {body}.", model=self.model, body=_message(body, self.secrets)
        )
        return self._error(ProviderError, message, status_of(body), body, None)

    def _error(
        self,
        error_class: type[ProviderError],
        message: str,
        status: int | None,
        body: Any,
        wait: float | None,
    ) -> ProviderError:
        text = _own_fields(body)
        if code := self.provider.rate_limit_code:
            text = text.replace(code, "")
        rows = (row for row in _KINDS if status is None or row[1] in (None, status))
        kind = next((kind for kind, _, pattern in rows if re.search(pattern, text, re.IGNORECASE)), None)
        if kind == "filtered":
            return Filtered(message, "request", status=status)
        wait = _body_wait(text) if wait is None else wait
        if kind == "rate limit":
            return error_class(message, "transient", status=429, retry_after=wait)
        return error_class(message, kind or _fault(status or 500), status=status, retry_after=wait)


def status_of(body: Any) -> int | None:
    """The HTTP status that an error's own code or type stands for."""
    detail = _detail(body)
    names = [str(detail.get(name)) for name in ("code", "type", "status")] if isinstance(detail, dict) else []
    known = (int(name) if re.fullmatch(r"[45]\d\d", name) else _STATUSES.get(name) for name in names)
    return next(filter(None, known), None)


def _own_fields(body: Any) -> str:
    if not isinstance(detail := _detail(body), dict):
        return str(detail)[:_MAX_BODY]
    own = {name: detail[name] for name in _OWN_FIELDS if name in detail}
    if not isinstance(own.get("message", ""), str):
        del own["message"]  # A validator's report, with the input that failed.
    if isinstance(metadata := detail.get("metadata"), dict):
        own["metadata"] = [*metadata, metadata.get("reason"), metadata.get("limit_source")]
    return str(own)[:_MAX_BODY]


def _detail(body: Any) -> Any:
    body = body[0] if isinstance(body, list) and body else body  # Gemini wraps its errors in a list.
    return body.get("error") or body if isinstance(body, dict) else body


def _message(body: Any, secrets: Iterable[str]) -> str:
    detail = _detail(body)
    message = str((detail.get("message", detail) if isinstance(detail, dict) else detail) or "")
    message = mask_secrets(" ".join(message[:_MAX_BODY].split()), secrets)[:300].rstrip(".")
    param = detail.get("param") if isinstance(detail, dict) else None
    return f"{message} ({param[:50]})" if isinstance(param, str) and param not in message else message


def _fault(status: int) -> Fault:
    if status in (401, 402, 403, 404):
        return "account"
    return "transient" if status in (408, 409, 429) or status >= 500 else "request"


def _header_wait(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) * unit
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(value).timestamp() - time.time())
    return None


def _body_wait(text: str) -> float | None:
    if not (found := _WAIT.search(text)):
        seconds = re.search(r"(\d{1,6}) ?秒后", text)
        return float(seconds[1]) if seconds else None
    parts = re.findall(r"(\d+(?:\.\d+)?) ?([a-z]+)", found[1].lower())
    return sum(float(number) * _UNITS.get(unit[:3], 0) for number, unit in parts) or None
