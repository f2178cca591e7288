"""A real MCP server: over stdio, or over HTTP on the port that it is given."""

import asyncio
import os
import sys
import time

from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("test", instructions="Sums are {{ exact }}.", log_level="CRITICAL")


@server.tool()
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@server.tool()
def shelves() -> list[dict[str, int]]:
    return [{"a": 1}, {"b": 2}]


@server.tool()
def pid() -> int:
    return os.getpid()


@server.tool()
def greet(ctx: Context) -> list:
    name = os.environ.get("GUEST") or ctx.request_context.request.headers["x-guest"]
    return [f"你好，{name}", Image(data=b"png", format="png")]


@server.tool()
def fail() -> str:
    raise ToolError("The shelf is empty.")


@server.tool()
def die() -> str:
    os._exit(1)


@server.tool()
async def dawdle() -> None:
    await asyncio.sleep(600)


@server.tool()
async def freeze() -> None:
    time.sleep(600)


if __name__ == "__main__":
    server.run("streamable-http", port=int(sys.argv[1])) if sys.argv[1:] else server.run()
