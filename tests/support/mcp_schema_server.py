"""A real MCP server with the schemas and results that servers in other languages give."""

import asyncio
import json
import sys

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

NAME = {"type": "string", "pattern": r"^\p{L}+$"}
NAMED = {"type": "object", "properties": {"name": NAME}, "required": ["name"]}
NUMBERED = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}
ANYTHING = {"type": "object"}
TOOLS = [
    types.Tool(name="greet", input_schema=NAMED),
    types.Tool(name="find", input_schema={"type": "object", "anyOf": [NAMED, NUMBERED]}),
    types.Tool(name="untyped", input_schema={"type": "object", "oneOf": [NAMED, NUMBERED]}),
    types.Tool(name="argv", input_schema=ANYTHING),
    types.Tool(name="reply", input_schema=ANYTHING),
    types.Tool(name="checked_reply", input_schema=ANYTHING, output_schema=NAMED),
]


async def list_tools(context, params):
    return types.ListToolsResult(tools=TOOLS)


async def call_tool(context, params):
    given = params.arguments
    if not params.name.endswith("reply"):
        given = {"texts": [json.dumps(sys.argv[1:] if params.name == "argv" else given, ensure_ascii=False)]}
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=each) for each in given["texts"]],
        structured_content=given.get("data"),
        is_error=given.get("failed", False),
    )


async def drop_root_type(context, call_next):
    """This SDK won't list a schema without one, but others do."""
    result = await call_next(context)
    if context.method == "tools/list":
        del next(each for each in result["tools"] if each["name"] == "untyped")["inputSchema"]["type"]
    return result


async def main():
    server = Server("schemas", on_list_tools=list_tools, on_call_tool=call_tool)
    server.middleware.append(drop_root_type)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    asyncio.run(main())
