"""A connection to an MCP server that any thread and any event loop can use."""

from __future__ import annotations

import asyncio
import atexit
import os
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import AsyncExitStack, suppress
from operator import methodcaller
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from promptboard.core.concurrency import start_loop
from promptboard.core.i18n import edit_message, error_message, tr
from promptboard.core.process import process_lock
from promptboard.prompts.tools.schema import object_schema

if TYPE_CHECKING:
    from mcp import Client
    from mcp.client import MCPMessage, SendNext

T = TypeVar("T")

# Long enough for npx or uvx to fetch the server first.
START_SECONDS = 60.0
PROBE_SECONDS = 2.0
CLOSE_SECONDS = 10.0

# Collecting a loop that a fork inherited would unregister pipes that the parent still uses.
_loops: list[asyncio.AbstractEventLoop] = []


class McpConnection:
    """``server`` is a URL or a command.

    The SDK's client must be entered and left by one task, and a caller's loop may end at any time. So the
    client lives in a task of its own, on a loop of its own.
    """

    def __init__(
        self, server: str | Sequence[str], env: Mapping[str, str], headers: Mapping[str, str]
    ) -> None:
        self._server, self._env = server, dict(env)
        # A key that was read from a file ends in a line break, and the HTTP client's error would quote it.
        self._headers = {name: value.strip() for name, value in headers.items()}
        # Only the host or the program: the rest may hold a key.
        self.label = urlsplit(server).hostname if isinstance(server, str) else Path(server[0]).name
        self._folder, self._lock, self._pid = Path.cwd(), process_lock(), 0
        atexit.register(self.close)

    def submit(self, use: Callable[[Client], Awaitable[T]]) -> Future[T]:
        """Run ``use`` with a connected client. Any failure is a ``ConnectionError`` that names its cause."""
        with self._lock.get():
            if self._pid != os.getpid():
                self._start_loop()
        future = asyncio.run_coroutine_threadsafe(self._run(use), self._loop)
        future.add_done_callback(self._probe_if_cancelled)
        return future

    def close(self) -> None:
        """End the server's process, or the session."""
        if self._pid == os.getpid():
            with suppress(TimeoutError):
                asyncio.run_coroutine_threadsafe(self._close(), self._loop).result(CLOSE_SECONDS)

    def _probe_if_cancelled(self, future: Future[T]) -> None:
        # The SDK takes time to give up a call, and the next one may start before it has.
        if future.cancelled():
            self._needs_probe = True

    def _start_loop(self) -> None:
        self._pid, self._loop = os.getpid(), start_loop("promptboard-mcp")
        self._connecting = asyncio.Lock()
        self._ready: asyncio.Future[Client] | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._needs_probe = False
        _loops.append(self._loop)

    async def _run(self, use: Callable[[Client], Awaitable[T]]) -> T:
        try:
            client = await self._client()
            try:
                return await use(client)
            except BaseException:
                # Never sent again, as it may have taken effect. The next call probes the server.
                self._needs_probe = True
                raise
        except Exception as error:
            raise ConnectionError(
                tr("The MCP server {label} failed: {cause}", label=self.label, cause=self._cause(error))
            ) from None

    async def _client(self) -> Client:
        async with self._connecting:
            if self._ready and self._needs_probe and not await _is_responsive(self._ready):
                self._disconnect()
            self._needs_probe = False
            if self._ready is None:
                self._ready = self._loop.create_future()
                task = self._loop.create_task(self._keep_open(self._ready))
                self._tasks.add(task)
                task.add_done_callback(self._tasks.discard)
            ready = self._ready
        # A slow start continues for the next call, even if this one runs out of time.
        return await asyncio.shield(ready)

    async def _keep_open(self, ready: asyncio.Future[Client]) -> None:
        from mcp import Client

        failure: Exception = ConnectionError(tr("the connection was closed"))
        self._released = released = asyncio.Event()
        try:
            async with asyncio.timeout(START_SECONDS) as timer, AsyncExitStack() as stack:
                client = Client(
                    await self._transport(stack),
                    cache=None,
                    middleware=[_add_root_types],
                    # The SDK reads an output schema's patterns with Python's re, so mcp_tools checks results.
                    validate_tool_results=False,
                )
                ready.set_result(await stack.enter_async_context(client))
                timer.reschedule(None)
                await released.wait()
        except Exception as error:
            failure = error
        finally:
            if self._ready is ready:
                self._ready = None
            if not ready.done():
                ready.set_exception(failure)
                ready.exception()  # Or asyncio would log it when nobody waits any more.

    async def _transport(self, stack: AsyncExitStack) -> Any:
        import httpx2
        from mcp.client.stdio import StdioServerParameters, stdio_client
        from mcp.client.streamable_http import streamable_http_client

        if isinstance(self._server, str):
            # The tool's own time limit bounds the wait for a result.
            http = httpx2.AsyncClient(headers=self._headers, timeout=httpx2.Timeout(10, read=None))
            return streamable_http_client(self._server, http_client=await stack.enter_async_context(http))
        command, *args = self._server
        launch = StdioServerParameters(command=command, args=args, env=self._env, cwd=self._folder)
        # In a notebook, sys.stderr is not a file that a process could inherit.
        return stdio_client(launch, sys.__stderr__ or sys.stderr)

    def _disconnect(self) -> None:
        # Not by cancelling its task, which could interrupt the SDK while it ends the process.
        if self._ready:
            self._ready = None
            self._released.set()

    async def _close(self) -> None:
        self._disconnect()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _cause(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        cause = error_message(error) or (
            tr("no answer in time") if isinstance(error, TimeoutError) else repr(error)
        )
        if isinstance(self._server, str):
            return edit_message(cause, methodcaller("replace", self._server, str(self.label)))
        return cause


async def _add_root_types(message: MCPMessage, call_next: SendNext) -> Any:
    """The SDK refuses the whole list of tools if one schema's root doesn't have the type "object"."""
    result = await call_next(message)
    if message.method == "tools/list" and result:
        for tool in result.get("tools", ()):
            if isinstance(schema := tool.get("inputSchema"), dict) and schema.get("type") != "object":
                tool["inputSchema"] = object_schema(schema)
    return result


async def _is_responsive(ready: asyncio.Future[Client]) -> bool:
    if not ready.done():
        return True
    try:
        async with asyncio.timeout(PROBE_SECONDS):
            await ready.result().list_tools()
    except Exception:
        return False
    return True
