"""A standalone application for a flow or a prompt."""

from __future__ import annotations

import ipaddress
import socket
from typing import TYPE_CHECKING, Any

from promptboard.core.extras import require
from promptboard.core.i18n import tr
from promptboard.errors import UsageError
from promptboard.web import router

if TYPE_CHECKING:
    from fastapi import FastAPI

    from promptboard.flows.flow import Flow
    from promptboard.runtime.prompt import Prompt


def application(target: Flow | Prompt[..., Any], host: str) -> FastAPI:
    routes = router(target)
    from fastapi import FastAPI
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    app = FastAPI(title=target.name, redoc_url=None)
    app.include_router(routes)
    if is_loopback(host):
        # Another site can point a name of its own at loopback, and would then count as the same origin.
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=[in_url(host), "localhost", "127.0.0.1"])
    return app


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise UsageError(
            tr(
                "Can't listen on {host}:{port}: {error}. Try another --port.",
                host=in_url(host),
                port=port,
                error=error,
            )
        ) from None


def run(app: Any, listener: socket.socket) -> None:
    uvicorn = require("uvicorn", "web")
    # asyncio turns Nagle's algorithm off only for sockets that it made, and accepted ones inherit this.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5)).run([listener])
