"""Makes tool calls with the official Python client, and prints what it saw.

Standard input is {url, key, command (to go through `hawker mcp`), calls: [{name, arguments, _meta}]}.
"""

import asyncio
import json
import sys

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

plan = json.load(sys.stdin)


def transport():
    if "command" in plan:
        env = {"HAWKER_URL": plan["url"], "HAWKER_KEY": plan["key"]}
        return StdioServerParameters(command=plan["command"], args=["mcp"], env=env)
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {plan['key']}"} if plan["key"] else {}, timeout=60)
    return streamable_http_client(f"{plan['url']}/mcp", http_client=http)


async def main():
    async with Client(transport()) as client:
        results, tools, cursor = [], [], None
        for call in plan["calls"]:
            try:
                result = await client.call_tool(call["name"], call["arguments"], meta=call.get("_meta"))
            except MCPError as error:
                results.append({"thrown": str(error)})
            else:
                results.append(result.model_dump(mode="json", by_alias=True))
        while True:
            page = await client.list_tools(cursor=cursor)
            tools += [tool.name for tool in page.tools]
            if not (cursor := page.next_cursor):
                break
        print(json.dumps({"version": client.protocol_version, "results": results, "tools": tools}))


asyncio.run(main())
