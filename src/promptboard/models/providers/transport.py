"""Post a JSON body through either official SDK, async or blocking."""

from __future__ import annotations

import asyncio
import inspect
import json
import socket
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from types import ModuleType
from typing import Any

from promptboard.models.providers.clients import in_thread
from promptboard.models.providers.sizes import limit_response

Feed = Callable[[Any], None]
_encode = json.JSONEncoder(ensure_ascii=False).encode

# True while promptboard sends a request, so that the hooks on HTTP clients don't count it a second time.
is_own_request: ContextVar[bool] = ContextVar("is_own_request", default=False)


def sdk_of(client: object) -> str | None:
    """The SDK that a client comes from, found without importing either."""
    packages = (each.__module__.partition(".")[0] for each in type(client).__mro__)
    found = next((each for each in packages if each in ("openai", "anthropic")), None)
    return found if hasattr(client, "post") else None


@dataclass(frozen=True)
class Transport:
    sdk: ModuleType
    client: Any
    is_users_client: bool
    headers: Mapping[str, Any]

    async def post(self, path: str, body: dict[str, Any], feed: Feed | None) -> bytes:
        """The reply's bytes. With ``feed``, a stream's events go there, and no bytes are left."""
        token = is_own_request.set(True)
        try:
            return await self._post(path, body, feed)
        finally:
            with suppress(ValueError):  # An abandoned call may be closed in another context.
                is_own_request.reset(token)

    async def _post(self, path: str, body: dict[str, Any], feed: Feed | None) -> bytes:
        arguments = self._arguments(body, stream=feed is not None)
        if not self.is_users_client:
            # The SDK parses a relative path three times over to join it to its base.
            path = _join_url(self.client.base_url, path)
        if not inspect.iscoroutinefunction(self.client.post):
            return await self._post_blocking(path, arguments, feed)
        answer = await self.client.post(path, **arguments)
        if self.is_users_client:
            limit_response(answer if feed is None else answer.response)
        if feed is None:
            return bytes(await answer.aread())
        async with answer:
            if _may_be_whole(answer.response) and _is_whole(data := await answer.response.aread()):
                return bytes(data)
            async for event in answer:
                feed(event)
                # Thousands of events may be buffered, and reading those never lets another task run.
                await asyncio.sleep(0)
        return b""

    def _arguments(self, body: dict[str, Any], *, stream: bool) -> dict[str, Any]:
        import httpx2

        # The typed `create` spends a third of a call's CPU on copying its arguments and its result.
        content = _encode(body).encode(errors="replace")
        # Azure, Bedrock and Vertex clients build the URL from the body, which they need as a dict.
        arguments = {"body": json.loads(content)} if self.is_users_client else {"content": content}
        # The SDK makes a deep copy of the default of each option that it is not given.
        options: dict[str, Any] = {"max_retries": 0, "headers": self.headers, "params": {}}
        options["timeout"] = self.client.timeout
        if self.sdk.__name__ == "openai":
            options["security"] = {"bearer_auth": True}  # Never the admin key.
        if not stream:
            # A user's client has no hook that limits a reply's size, so the body is read here.
            return arguments | {
                "options": options,
                "cast_to": httpx2.Response,
                "stream": self.is_users_client,
            }
        # The SDK's stream class knows Bedrock's binary framing as well as server-sent events.
        kind = self.sdk.AsyncStream if inspect.iscoroutinefunction(self.client.post) else self.sdk.Stream
        return arguments | {"options": options, "cast_to": object, "stream": True, "stream_cls": kind[object]}

    async def _post_blocking(self, path: str, arguments: dict[str, Any], feed: Feed | None) -> bytes:
        loop, abandoned = asyncio.get_running_loop(), False
        opened: list[Any] = []

        async def deliver(event: Any) -> None:
            if feed and not abandoned:
                feed(event)

        def exchange() -> bytes:
            answer = self.client.post(path, **arguments)
            response = answer if feed is None else answer.response
            limit_response(response)
            with closing(answer):
                opened.append(response)
                if abandoned:
                    return b""
                if feed is None:
                    return bytes(response.read())
                if _may_be_whole(response) and _is_whole(data := response.read()):
                    return bytes(data)
                for event in answer:
                    if abandoned:
                        break
                    asyncio.run_coroutine_threadsafe(deliver(event), loop).result()
            return b""

        try:
            return await in_thread(exchange)
        finally:
            abandoned = True
            for response in opened:
                _shut_down_socket(response)


@lru_cache(maxsize=256)
def _join_url(base: Any, path: str) -> str:
    return str(base.copy_with(raw_path=base.raw_path + path.lstrip("/").encode()))


def _may_be_whole(response: Any) -> bool:
    """Some servers and proxies answer a request for a stream in one piece."""
    return bool(response.headers.get("content-type", "").startswith(("application/json", "text/html")))


def _is_whole(data: bytes) -> bool:
    return data.lstrip().startswith((b"{", b"[", b"<"))


def _shut_down_socket(response: Any) -> None:
    """Closing a socket doesn't wake the thread that reads it; shutting it down does."""
    stream = response.extensions.get("network_stream")
    # An HTTP/2 connection carries other requests too.
    if stream and not response.is_closed and response.http_version != "HTTP/2":
        with suppress(OSError, AttributeError):
            stream.get_extra_info("socket").shutdown(socket.SHUT_RDWR)
