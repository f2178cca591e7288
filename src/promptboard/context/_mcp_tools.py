"""The tools of an MCP server."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from promptboard.context._files import PathLike
from promptboard.context._mcp_command import split_command
from promptboard.context._mcp_connection import START_SECONDS, McpConnection
from promptboard.context._mcp_result import result_value
from promptboard.context._shared import DynamicFunction, Words, fill_wording
from promptboard.core.extras import require
from promptboard.core.i18n import as_clause, comma_list, tr
from promptboard.core.jsondata import as_text
from promptboard.errors import ConfigError, DefinitionError
from promptboard.prompts.section import Section
from promptboard.prompts.tools.tool import Tool
from promptboard.prompts.tools.validation import SchemaValidator, schema_error

if TYPE_CHECKING:
    from mcp import Client, types

_WORDS: Words = {
    "en": "An outside service runs these tools: {}",
    "zh": "# 外部工具\n以下工具由外部服务提供：{}",
}


def mcp_tools(
    server: str | Sequence[PathLike],
    *,
    name: str = "mcp",
    only: Collection[str] | None = None,
    harmless: Collection[str] = (),
    prefix: str = "",
    timeout: float = 30,
    env: Mapping[str, str] | None = None,
    headers: Mapping[str, str] | None = None,
) -> Section:
    """A section with a server's tools and instructions. It connects now, to list them.

    ``server`` is a URL, which gets ``headers``, or a command that uses stdio, which gets ``env``.
    ``only`` and ``harmless`` name tools as the server does, without ``prefix``.
    """
    require("mcp", "mcp")
    address = _address(server)
    connection = McpConnection(address, env or {}, headers or {})
    try:
        instructions, listed = connection.submit(_describe).result()
    except ConnectionError as error:
        connection.close()
        raise ConfigError(
            tr(
                'Section "{name}": {error}. Check its command or URL.',
                name=name,
                error=as_clause(error),
            )
        ) from None
    if unknown := [each for each in (*(only or ()), *harmless) if each not in listed]:
        connection.close()
        raise DefinitionError(
            tr(
                'Section "{name}": no tool "{unknown}". The server has: {names}.',
                name=name,
                unknown=unknown[0],
                names=comma_list(listed),
            )
        )
    # Where the server runs, and with which keys, differs from one machine to the next.
    words = [] if isinstance(address, str) else [each for each in address if not Path(each).is_absolute()]
    settings = [words, timeout, sorted(env or ()), sorted(headers or ())]
    tools = [
        Tool(
            DynamicFunction(
                prefix + each.name, _caller(connection, each), (), settings, each.name in harmless
            ),
            description=each.description or each.title or each.name,
            parameters=each.input_schema,
            timeout=timeout,
            harmless=each.name in harmless,
        )
        for each in listed.values()
        if only is None or each.name in only
    ]
    names = ", ".join(tool.function.__name__ for tool in tools)
    return Section(
        name, fill_wording(_WORDS, f"{names}\n{instructions}") if tools else "", literal=True, tools=tools
    )


def _address(server: str | Sequence[PathLike]) -> str | list[str]:
    if isinstance(server, str) and server.lower().startswith(("http://", "https://")):
        return server
    try:
        command = split_command(server) if isinstance(server, str) else [os.fspath(each) for each in server]
    except (TypeError, ValueError):
        command = []
    if not command:
        raise DefinitionError(tr('mcp_tools takes a URL, or a command such as ["python", "server.py"].'))
    return command


async def _describe(client: Client) -> tuple[str, dict[str, types.Tool]]:
    """Its instructions and its tools, sorted so that the fingerprint and the cached prefix are stable."""
    async with asyncio.timeout(START_SECONDS):
        page = await client.list_tools()
        tools = list(page.tools)
        while page.next_cursor:
            page = await client.list_tools(cursor=page.next_cursor)
            tools += page.tools
    return client.instructions or "", {each.name: each for each in sorted(tools, key=lambda tool: tool.name)}


def _caller(connection: McpConnection, tool: types.Tool) -> Callable[..., Any]:
    @cache
    def validator() -> SchemaValidator:
        schema = tool.output_schema or {}
        if problem := schema_error(schema):
            raise DefinitionError(
                tr(
                    "The output schema of the tool {tool} is not a valid JSON Schema: {problem}.",
                    tool=tool.name,
                    problem=problem,
                )
            )
        return SchemaValidator(schema, tool.name)

    async def call(**arguments: Any) -> Any:
        result = await asyncio.wrap_future(
            connection.submit(lambda client: client.call_tool(tool.name, arguments))
        )
        value = result_value(result)
        if result.is_error:
            raise RuntimeError(as_text(value))
        if tool.output_schema and (problem := validator().problem(result.structured_content)):
            raise RuntimeError(f"The tool ran, but its result does not match its output schema. {problem}")
        return value

    return call
