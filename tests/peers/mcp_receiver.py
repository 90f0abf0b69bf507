"""An MCP server at /mcp, built with the official package.

python mcp_receiver.py [stateless] [json] [legacy]

With `legacy` it turns revision 2026-07-28 away, as a server from before it does.
"""

import sys

from loopback import serve
from mcp.server.mcpserver import Context, MCPServer
from starlette.responses import PlainTextResponse

server = MCPServer("adder", log_level="WARNING")


@server.tool()
async def add(a: int, b: int, ctx: Context) -> dict[str, int | str | None]:
    """Adds two numbers. Asked for progress, it sends an event ahead of its answer."""
    await ctx.report_progress(1, 2)
    return {"sum": a + b, "revision": ctx.request_context.request.headers.get("mcp-protocol-version")}


app = server.streamable_http_app(stateless_http="stateless" in sys.argv, json_response="json" in sys.argv)


async def legacy_app(scope, receive, send):
    is_modern = (b"mcp-protocol-version", b"2026-07-28") in scope.get("headers", [])
    await (PlainTextResponse("Unsupported protocol version", 400) if is_modern else app)(scope, receive, send)


serve(lambda _: legacy_app if "legacy" in sys.argv else app)
