"""A request in one of the providers' protocols, as an HTTP client sends it, and its response."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from promptboard.core.credentials import credential_values, mask_secrets, secrets_in
from promptboard.models.providers.connection import public_url
from promptboard.models.providers.registry import COMPATIBLE, PROVIDERS, Provider
from promptboard.models.providers.remote import Json

# It holds no prompt. A replay records it, so that a function that searches by meaning can run offline.
EMBEDDINGS = "embeddings"
_PATH = re.compile(
    r"/(?:(?P<chat>chat/completions)|(?P<responses>responses)|(?:v1/)?(?P<messages>messages)"
    r"|(?P<embeddings>embeddings))/?$"
)
# The paths of models, for requests whose protocol or whose client can't be read.
_MODEL_PATH = re.compile(
    r"(/completions|/v1/(messages|responses)|[gG]enerateContent|[rR]awPredict|/api/(chat|generate)"
    r"|/model/.+/(invoke|converse)[\w-]*|-generation/generation)/?$"
)
_DEPLOYMENT = re.compile(r"/deployments/([^/]+)")
_SECRET_HEADER = re.compile(r"auth|(^|[-_])(api[-_]?)?key$|token$|secret|password|cookie", re.IGNORECASE)

# The key of the conversation, and that of the system prompt if it is not a message.
_CONVERSATION = {
    "chat": ("messages", ""),
    "messages": ("messages", "system"),
    "responses": ("input", "instructions"),
    EMBEDDINGS: ("", ""),
}
# These fields say how a reply is delivered, billed or filed, and don't change it.
_DELIVERY = frozenset(
    {"stream", "stream_options", "user", "metadata", "store", "safety_identifier", "prompt_cache_key"}
)

_HOISTED = "promptboard_hoisted"


@dataclass(frozen=True)
class WireRequest:
    """``headers`` have lower-case names. They and ``url`` may hold credentials."""

    protocol: str
    url: str = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)
    body: Json

    @cached_property
    def address(self) -> str:
        """The base URL, as an SDK takes it, without credentials."""
        return _PATH.sub("", public_url(self.url))

    @property
    def model(self) -> str:
        """Azure picks the model by the address, whatever the body says."""
        deployment = _DEPLOYMENT.search(self.address)
        return deployment[1] if deployment else str(self.body.get("model") or "default")

    @cached_property
    def provider(self) -> tuple[str, Provider]:
        """The prefix of its models' names, which is empty for an unknown server, and its row of the table."""
        for prefix, provider in PROVIDERS.items():
            if (provider.protocol == "messages") == (self.protocol == "messages") and self.address in (
                provider.url,
                public_url(os.environ.get(provider.url_variable, "")),
            ):
                return prefix, provider
        is_azure = (urlsplit(self.address).hostname or "").endswith(".azure.com")
        return "", replace(COMPATIBLE, prices="azure") if is_azure else COMPATIBLE

    @property
    def model_name(self) -> str:
        """As ``--model`` would name it."""
        return f"{prefix}:{self.model}" if (prefix := self.provider[0]) else self.model

    @property
    def is_stream(self) -> bool:
        return bool(self.body.get("stream"))

    @cached_property
    def secrets(self) -> tuple[str, ...]:
        """The credentials in its headers and its address."""
        found = (value for name, value in self.headers.items() if _SECRET_HEADER.search(name))
        return tuple(
            filter(None, [*(each.removeprefix("Bearer ") for each in found), *_url_secrets(self.url)])
        )

    @cached_property
    def all_secrets(self) -> tuple[str, ...]:
        """All that must not be stored of it or of its response."""
        return secrets_in(*self.secrets, *credential_values(self.settings))

    @property
    def settings(self) -> Json:
        """The fields that shape the reply, apart from the conversation and the model."""
        skipped = {*_DELIVERY, *_CONVERSATION[self.protocol], "model"}
        return {
            name: value
            for name, value in self.body.items()
            if name not in skipped and value not in (None, []) and (name, value) != ("n", 1)
        }

    @property
    def turns(self) -> list[Json]:
        """The conversation in the protocol's own form, with the system prompt as its first turn."""
        key, system_key = _CONVERSATION[self.protocol]
        turns = self.body.get(key) or []
        if isinstance(turns, str):
            turns = [{"role": "user", "content": turns}]
        system = self.body.get(system_key)
        return [{"role": "system", "content": system, _HOISTED: True}, *turns] if system else list(turns)

    @property
    def opening_text(self) -> str:
        content = next(iter(self.turns), {}).get("content")
        return content if isinstance(content, str) else ""

    def system_turn(self, text: str) -> Json:
        """A first turn for ``with_turns``."""
        turn = {"role": "system", "content": text}
        return turn | {_HOISTED: True} if _CONVERSATION[self.protocol][1] else turn

    def with_turns(self, turns: Iterable[Json]) -> WireRequest:
        key, system_key = _CONVERSATION[self.protocol]
        body = {name: value for name, value in self.body.items() if name != system_key}
        body[key] = []
        for turn in turns:
            if _HOISTED in turn:
                body[system_key] = turn["content"]
            else:
                body[key].append(turn)
        return replace(self, body=body)

    def with_fields(self, fields: Mapping[str, Any]) -> WireRequest:
        """A field whose value is None is left out."""
        body = self.body | dict(fields)
        return replace(self, body={k: v for k, v in body.items() if v is not None or k not in fields})


@dataclass(frozen=True)
class WireResponse:
    """``body`` is whole, and is not compressed."""

    status: int
    body: bytes
    headers: Mapping[str, str] = field(default_factory=lambda: {"content-type": "application/json"})


def parse_request(url: str, headers: Mapping[str, str], content: Callable[[], Any]) -> WireRequest | None:
    """A POST as a request to a model, or None if it is other traffic."""
    if not (match := _PATH.search(url.partition("?")[0])):
        return None
    try:
        body = json.loads(content())
    except (ValueError, TypeError, RuntimeError):  # The last two are for a body that is a stream.
        return None
    protocol = str(match.lastgroup)
    if not isinstance(body, dict) or not ("model" in body or protocol == "chat" or "/openai/" in url):
        return None
    if protocol != EMBEDDINGS:
        turns = body.get(_CONVERSATION[protocol][0])
        is_text = protocol == "responses" and isinstance(turns, str | None)
        if not is_text and not (isinstance(turns, list) and all(isinstance(each, dict) for each in turns)):
            return None
    return WireRequest(protocol, url, {name.lower(): value for name, value in headers.items()}, body)


def is_model_url(url: str) -> bool:
    return bool(_MODEL_PATH.search(url.partition("?")[0]))


def error_response(message: str) -> WireResponse:
    """In the form that all three protocols' SDKs read, with a status that none of them retries."""
    error = {"type": "invalid_request_error", "message": message}
    return WireResponse(400, json.dumps({"type": "error", "error": error}).encode())


def without_secrets(value: Any, secrets: Sequence[str]) -> Any:
    """JSON data with these credentials masked."""
    if isinstance(value, str):
        return mask_secrets(value, secrets)
    if isinstance(value, list):
        items = [without_secrets(each, secrets) for each in value]
        # The chunks of a stream may hold a key between them.
        whole = "".join(items) if all(isinstance(each, str) for each in items) else ""
        return items if (masked := mask_secrets(whole, secrets)) == whole else [masked]
    if isinstance(value, dict):
        return {key: without_secrets(each, secrets) for key, each in value.items() if key != _HOISTED}
    return value


def _url_secrets(url: str) -> list[str]:
    query = [value for name, value in parse_qsl(url.partition("?")[2]) if _SECRET_HEADER.search(name)]
    return [*query, *re.findall(r"//[^/:?]*:([^/?]+)@", url)]
