"""A server on the official Python SDK. Arguments: its port, and "json" or "sse"."""

import sys

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("arithmetic")


@server.tool()
def divide(a: int, b: int) -> float:
    """Divides a by b."""
    if b == 0:
        raise ToolError("Nothing divides by zero.")
    return a / b


server.run("streamable-http", port=int(sys.argv[1]), json_response=sys.argv[2] == "json")
