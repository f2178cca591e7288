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


def public_url(url: str) -> str:
    """An address without the credentials that it may hold."""
    return re.sub(r"(?<=//)[^/]*@|\?.*", "", url).rstrip("/")


def status_error(model: str, status: int, body: Any, headers: Mapping[str, str], key: str) -> ProviderError:
    detail = body.get("error", body) if isinstance(body, dict) else body
    message = detail.get("message", detail) if isinstance(detail, dict) else detail
    # Some servers quote the key that they turn down.
    text = " ".join(str(message or "").split())
    text = (text.replace(key, "***") if len(key) >= 8 else text)[:300]
    fault: Fault = "request"
    if status in (401, 402, 403, 404) or "insufficient_quota" in str(body):
        fault = "account"
    elif status in (408, 409, 429) or status >= 500:
        fault = "transient"
    said = f"{model} answered {status}: {text.rstrip('.')}. {_ADVICE.get(status, '')}".strip()
    return ProviderError(said, fault, status=status, retry_after=_retry_after(headers))


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) * unit
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(value).timestamp() - time.time())
    return None
