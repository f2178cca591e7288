"""SDK clients, one for each event loop, since a connection can't move between loops."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncGenerator, Callable, Hashable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from promptboard.core.concurrency import invoke, use_threads

if TYPE_CHECKING:
    import ssl

T = TypeVar("T")

_Key = tuple[asyncio.AbstractEventLoop, Hashable]
_clients: dict[_Key, asyncio.Task[tuple[Any, AsyncGenerator[None, None]]]] = {}
_inherited: list[object] = []


async def in_thread(function: Callable[[], T]) -> T:
    """Block neither the loop nor a blocking caller's thread, so that both can stop at a deadline."""

    async def run() -> T:
        use_threads()
        return cast(T, await invoke(function))

    return await asyncio.create_task(run())


async def shared_client(identity: Hashable, make: Callable[[], Any]) -> Any:
    """The cached result of ``make``, which runs in a thread. A client is closed with the loop."""
    key = (asyncio.get_running_loop(), identity)
    if (task := _clients.get(key)) is None:
        for stale in [each for each in list(_clients) if each[0].is_closed()]:
            _clients.pop(stale, None)

        def drop_if_failed(done: asyncio.Task[Any]) -> None:
            if done.cancelled() or done.exception():
                _clients.pop(key, None)

        task = _clients[key] = asyncio.create_task(_open(key, make))
        task.add_done_callback(drop_if_failed)
    if task.done():
        return task.result()[0]
    # One caller's deadline must not undo the set-up that others wait for.
    return (await asyncio.shield(task))[0]


def shared_ssl_context() -> ssl.SSLContext:
    """One for all loops: reading the certificates costs twenty times the rest of a call."""
    import ssl

    file, folder = os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")
    # A context of the class that gevent has replaced can no longer be configured.
    return _ssl_context((ssl.SSLContext, file, file and Path(file).stat().st_mtime_ns, folder))


@lru_cache(maxsize=1)
def _ssl_context(_settings: Hashable) -> ssl.SSLContext:
    import httpx2

    return httpx2.create_ssl_context()


async def _open(key: _Key, make: Callable[[], Any]) -> tuple[Any, AsyncGenerator[None, None]]:
    client = await in_thread(make)
    await anext(closer := _closing(key, client))
    return client, closer


async def _closing(key: _Key, client: Any) -> AsyncGenerator[None, None]:
    """A loop finishes its async generators as it shuts down, which is the only hook that it offers."""
    try:
        yield
    finally:
        _clients.pop(key, None)
        if client is not None:
            await client.close()


def _after_fork() -> None:
    # The connections are the parent's: the child must neither use nor close them.
    _inherited.extend(_clients.values())
    _clients.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
