"""The warehouse, as an MCP server."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("warehouse", log_level="WARNING")


@server.tool()
def in_stock(item: str) -> int:
    """Count how many of an item, such as kettle, are in stock."""
    return {"kettle": 12, "teapot": 3}.get(item.lower(), 0)


if __name__ == "__main__":
    server.run()
