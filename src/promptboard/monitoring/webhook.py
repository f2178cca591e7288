"""Post a result to a webhook, and check that it was accepted."""

from __future__ import annotations

import json
import logging
import re
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import SplitResult, unquote, unquote_plus, urlencode

from promptboard.core.i18n import marked, paragraph, tr
from promptboard.errors import ConfigError, DeliveryError
from promptboard.monitoring.chat_services import NO_TAGS, RequestSignature, chat_text, service_of

TIMEOUT = 30
MAX_TEXT = 30_000
MAX_REPLY = 1_000_000

_CODE_KEYS = ("errcode", "err_code", "errorcode", "error_code", "errno", "code", "statuscode")
_MESSAGE_KEYS = ("errmsg", "msg", "message", "statusmessage", "description", "error", "errors")
_SUCCESS_WORDS = ("ok", "success", "成功")
_FAILURE_WORDS = ("error", "fail", "failed", "failure")
_FAILURE_TEXT = re.compile(r"error\b|failed\b|Webhook message delivery failed|Microsoft Teams endpoint", re.I)


class Webhook:
    """A robot's signing secret follows the URL as ``#secret=...``, which is never sent."""

    def __init__(self, url: SplitResult) -> None:
        self._url, self._service = url, service_of(url)
        self._secret = ""
        # The rest of a webhook's URL is its secret, so messages show only the host.
        self._label = tr("The webhook at {host}", host=url.hostname)
        if self._service:
            self._label = tr("The {service} webhook at {host}", service=self._service.name, host=url.hostname)
        if url.fragment.startswith("secret="):
            self._secret = unquote(url.fragment.removeprefix("secret=")).strip()
            if not (self._service and self._service.sign):
                raise ConfigError(
                    tr("{label} takes no #secret=. Only Feishu, Lark and DingTalk do.", label=self._label)
                )
            if not self._secret:
                raise ConfigError(
                    tr("{label} has nothing after #secret=. Add the signing secret.", label=self._label)
                )

    def send(self, subject: str, text: str, data: Mapping[str, Any]) -> str | None:
        """Returns a warning if only part of the text, or perhaps none, arrived. Raises ``DeliveryError``."""
        generic = {
            "text": f"{subject}\n\n{text}"[:MAX_TEXT].translate(NO_TAGS),
            "subject": subject,
            "data": data,
        }
        if (service := self._service) is None:
            reply = self._deliver(self._url, json.dumps(generic).encode())
            if isinstance(reply, str) and reply.lower().startswith(("<!doctype html", "<html")):
                return tr(
                    "{webhook} answered with a web page. If it is a sign-in page, nothing arrived.",
                    webhook=self._label,
                )
            return None
        message = chat_text(subject, text)
        shortened = service.shorten(message)
        signature = (
            service.sign(self._secret, time.time()) if service.sign and self._secret else RequestSignature()
        )
        payload = {**service.payload(shortened), **signature.body}
        if service.keeps_generic_fields:
            body = json.dumps(generic | payload)
        else:
            # Escaped, Chinese would take twice as much of the size limit.
            body = json.dumps(payload, ensure_ascii=False)
        self._deliver(_with_query(self._url, {**service.query, **signature.query}), body.encode())
        if shortened != message:
            return tr(
                "{webhook} got only the start of the text, which is too long for one message.",
                webhook=self._label,
            )
        return None

    def _deliver(self, url: SplitResult, body: bytes) -> Any:
        """Returns the reply."""
        import httpx2

        try:
            status, reply = _post(url._replace(fragment="").geturl(), body)
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            raise DeliveryError(
                tr("{label} failed: {type}.", label=self._label, type=type(error).__name__)
            ) from None
        if not 200 <= status < 300:
            message = marked("{webhook} failed: it answered {status}{reason}.")
        elif _reports_error(reply):
            message = marked("{webhook} failed: it answered {status} with an error{reason}.")
        elif self._service and not self._service.confirms(reply):
            message = marked(
                "{webhook} failed: it answered {status}, but did not confirm the message{reason}."
            )
        else:
            return reply
        reason = self._redact(_reason(reply), url)
        sentences = [tr(message, webhook=self._label, status=status, reason=reason and f" ({reason})")]
        if self._service and self._service.sign and not self._secret and re.search("sign|签名", reason):
            sentences.append(tr("Add the robot's signing secret to the URL, as #secret=SECRET."))
        raise DeliveryError(paragraph(sentences))

    def _redact(self, text: str, url: SplitResult) -> str:
        """One short line, without the parts of the URL that a server may quote."""
        public = re.findall(r"[\w-]+", self._service.path) if self._service else []
        parts = [each for each in url.path.split("/") if each not in public]
        parts += [each.split("=", 1)[-1] for each in url.query.split("&")]
        parts += [url.username or "", url.password or "", self._secret]
        secrets = {
            spelling for each in parts if each for spelling in (each, unquote(each), unquote_plus(each))
        }
        for secret in sorted(secrets, key=len, reverse=True):
            # A part as short as "1" would otherwise be found inside an error code.
            pattern = re.escape(secret) if len(secret) > 5 else rf"(?<!\w){re.escape(secret)}(?!\w)"
            text = re.sub(pattern, "***", text, flags=re.ASCII)
        return " ".join("".join(each if each.isprintable() else " " for each in text).split())[:300]


def _with_query(url: SplitResult, added: Mapping[str, str]) -> SplitResult:
    """The other parameters keep their spelling, which a signature in the URL may cover."""
    kept = [each for each in url.query.split("&") if each.partition("=")[0] not in added]
    return url._replace(query="&".join(filter(None, [*kept, urlencode(added)])))


def _post(url: str, body: bytes) -> tuple[int, Any]:
    """The status, and the reply's JSON value or else its text."""
    import httpx2

    def drop(record: logging.LogRecord) -> bool:
        return False

    # httpx2 logs each URL, and an evaluated application may have switched logging on.
    log = logging.getLogger("httpx2")
    log.addFilter(drop)
    content, headers = b"", {"Content-Type": "application/json"}
    try:
        with httpx2.stream("POST", url, content=body, headers=headers, timeout=TIMEOUT) as response:
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MAX_REPLY:
                    break
    finally:
        log.removeFilter(drop)
    text = content.decode("utf-8-sig", errors="replace").strip()
    try:
        return response.status_code, json.loads(text)
    except (ValueError, RecursionError):
        return response.status_code, text


def _reports_error(reply: Any) -> bool:
    if not isinstance(reply, dict):
        return isinstance(reply, str) and bool(_FAILURE_TEXT.match(reply))
    reply = {key.lower(): value for key, value in reply.items()}
    flags = [reply[key] for key in ("ok", "success") if isinstance(reply.get(key), bool)]
    if flags:
        return not all(flags)
    if any(reply.get(key) not in (None, 0, "0", "", [], {}) for key in ("error", "errors")):
        return True
    words = [str(reply.get(key)).lower() for key in ("status", "result", "errmsg", "msg", "message")]
    if any(each in _FAILURE_WORDS for each in words):
        return True
    # Some services have 1 or 1000 as their code for success, and say so beside it.
    if any(each in _SUCCESS_WORDS for each in words):
        return False
    codes = [str(reply.get(key)) for key in _CODE_KEYS]
    return any(re.fullmatch(r"-?\d+", each) and not re.fullmatch(r"0+|2\d\d", each) for each in codes)


def _reason(reply: Any) -> str:
    if isinstance(reply, str):
        return "" if reply.startswith("<") else reply
    if not isinstance(reply, dict):
        return ""
    reply = {key.lower(): value for key, value in reply.items()}
    codes = [str(reply[key]) for key in _CODE_KEYS if reply.get(key)]
    messages = [_reason(reply[key]) or str(reply[key]) for key in _MESSAGE_KEYS if reply.get(key)]
    return ": ".join(codes[:1] + messages[:1])
