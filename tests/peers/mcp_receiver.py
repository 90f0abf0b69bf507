"""An MCP server at /mcp, built with the official package.

python mcp_receiver.py [stateless] [json]
"""

import sys

from loopback import serve
from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("adder", log_level="WARNING")


@server.tool()
async def add(a: int, b: int, ctx: Context) -> dict[str, int | str | None]:
    """Adds two numbers. Asked for progress, it sends an event ahead of its answer."""
    await ctx.report_progress(1, 2)
    return {"sum": a + b, "revision": ctx.request_context.request.headers.get("mcp-protocol-version")}


serve(lambda _: server.streamable_http_app(stateless_http="stateless" in sys.argv, json_response="json" in sys.argv))
