"""What each chat service's webhook takes, and how it confirms a message.

Apprise 2.4 is not used: it reports success for an error code inside a 200, can't sign for Feishu,
passes mention markup on, and counts characters where a limit is in bytes.
"""

from __future__ import annotations

import base64
import hmac
import json
import re
from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import SplitResult

from promptboard.core.i18n import tr, translate

# Chat services read <!channel>, <at user_id="all"> and <url|label> as markup.
NO_TAGS = str.maketrans("<>", "‹›")


@dataclass(frozen=True)
class RequestSignature:
    query: Mapping[str, str] = field(default_factory=dict)
    body: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ChatService:
    """``path`` matches the end of a URL's path, so that a relay on another host is recognised too.

    ``limit`` bounds the ``size`` of the text. ``confirms`` gets the reply's JSON value, or else its text.
    """

    name: str
    path: str
    payload: Callable[[str], dict[str, Any]]
    limit: int
    size: Callable[[str], int]
    confirms: Callable[[Any], bool]
    sign: Callable[[str, float], RequestSignature] | None = None
    query: Mapping[str, str] = field(default_factory=dict)
    keeps_generic_fields: bool = False

    def shorten(self, text: str) -> str:
        if self.size(text) <= self.limit:
            return text
        note = "\n" + translate(tr("[The rest was cut to fit this chat.]"))
        fitting = bisect_right(range(self.limit), self.limit, key=lambda end: self.size(text[:end] + note))
        return text[: fitting - 1] + note


def service_of(url: SplitResult) -> ChatService | None:
    return next((each for each in _SERVICES if re.search(f"{each.path}/?$", url.path)), None)


def chat_text(subject: str, text: str) -> str:
    """A message in which users' words can't mention anyone, or hide a link behind a label."""
    # A robot that is secured by a keyword needs one word that every message has.
    message = f"[promptboard] {subject}\n\n{text}".encode(errors="replace").decode()
    return message.translate(NO_TAGS).replace("@", "＠").replace("](", "] (")


def _utf8_bytes(text: str) -> int:
    return len(text.encode())


def _json_bytes(text: str) -> int:
    return len(json.dumps(text, ensure_ascii=False).encode())


def _utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _sign_feishu(secret: str, now: float) -> RequestSignature:
    timestamp = str(int(now))
    digest = hmac.digest(f"{timestamp}\n{secret}".encode(), b"", "sha256")
    return RequestSignature(body={"timestamp": timestamp, "sign": base64.b64encode(digest).decode()})


def _sign_dingtalk(secret: str, now: float) -> RequestSignature:
    timestamp = str(int(now * 1000))
    digest = hmac.digest(secret.encode(), f"{timestamp}\n{secret}".encode(), "sha256")
    return RequestSignature(query={"timestamp": timestamp, "sign": base64.b64encode(digest).decode()})


def _zero_in(*keys: str) -> Callable[[Any], bool]:
    return lambda reply: isinstance(reply, dict) and any(reply.get(key) in (0, "0") for key in keys)


def _object_or_empty(reply: Any) -> bool:
    return isinstance(reply, dict) or reply == ""


def _adaptive_card(text: str) -> dict[str, Any]:
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [{"type": "TextBlock", "text": text, "wrap": True}],
    }
    return {
        "type": "message",
        "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}],
    }


# Feishu and DingTalk take a body of 20,000 bytes, which also holds the other fields.
_ROBOT_BYTES = 19_500

_DINGTALK = ChatService(
    name="DingTalk",
    path=r"/robot/send",
    payload=lambda text: {"msgtype": "text", "text": {"content": text}},
    limit=_ROBOT_BYTES,
    size=_json_bytes,
    confirms=_zero_in("errcode"),
    sign=_sign_dingtalk,
)
_DISCORD = ChatService(
    name="Discord",
    # The long id distinguishes it from an application's own /api/webhooks/42/KEY.
    path=r"/api(/v\d+)?/webhooks/\d{15,}/[^/]+",
    payload=lambda text: {"content": text, "allowed_mentions": {"parse": []}},
    limit=2000,
    size=_utf16_units,
    confirms=_object_or_empty,
    # Without it, Discord reports no error for a message that it fails to save.
    query={"wait": "true"},
)
_TEAMS = ChatService(
    name="Teams",
    path=r"/webhook(b2)?/[^/]+/IncomingWebhook/.+",
    payload=lambda text: {"text": text},
    limit=14_000,  # Teams takes 28 KB, but measures the message after it has added to it.
    size=_json_bytes,
    confirms=lambda reply: reply in (1, ""),
)
# Slack has no row, since it takes the generic payload.
_SERVICES = (
    ChatService(
        name="Feishu or Lark",
        path=r"/open-apis/bot/v2/hook/[^/]+",
        payload=lambda text: {"msg_type": "text", "content": {"text": text}},
        limit=_ROBOT_BYTES,
        size=_json_bytes,
        confirms=_zero_in("code", "StatusCode"),
        sign=_sign_feishu,
    ),
    _DINGTALK,
    replace(_DINGTALK, name="WeCom", path=r"/cgi-bin/webhook/send", limit=2048, size=_utf8_bytes, sign=None),
    _DISCORD,
    replace(
        _DISCORD,
        path=f"{_DISCORD.path}/slack",
        payload=lambda text: {"text": text},
        confirms=lambda reply: reply == "ok" or _object_or_empty(reply),
    ),
    ChatService(
        name="Google Chat",
        path=r"/v1/spaces/[^/]+/messages",
        payload=lambda text: {"text": text},
        limit=4000,
        size=_utf16_units,
        confirms=_object_or_empty,
    ),
    _TEAMS,
    replace(
        _TEAMS,
        path=r"/workflows/[^/]+/triggers/manual/paths/invoke",
        payload=_adaptive_card,
        # Any Power Automate flow has this path. It may read the generic fields, and chooses its own reply.
        confirms=lambda reply: True,
        keeps_generic_fields=True,
    ),
)
