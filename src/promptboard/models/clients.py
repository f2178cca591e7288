"""SDK clients, one for each event loop, since a connection can't move between loops."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncGenerator, Callable, Hashable
from typing import Any

_Key = tuple[asyncio.AbstractEventLoop, Hashable]
_clients: dict[_Key, tuple[Any, AsyncGenerator[None, None]]] = {}
_inherited: list[object] = []


async def shared_client(identity: Hashable, make: Callable[[], Any]) -> Any:
    key = (asyncio.get_running_loop(), identity)
    if (entry := _clients.get(key)) is None:
        for stale in [each for each in list(_clients) if each[0].is_closed()]:
            _clients.pop(stale, None)
        client = make()
        entry = _clients[key] = client, _closing(key, client)
        await anext(entry[1])
    return entry[0]


async def _closing(key: _Key, client: Any) -> AsyncGenerator[None, None]:
    """A loop finishes its async generators as it shuts down, which is the only hook that it offers."""
    try:
        yield
    finally:
        _clients.pop(key, None)
        await client.close()


def _after_fork() -> None:
    # The connections are the parent's: the child must neither use nor close them.
    _inherited.extend(_clients.values())
    _clients.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
