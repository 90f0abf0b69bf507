"""Takes the Aidress MCP server from registering to a review with the official client, and prints what each tool gave.

python drive_aidress_mcp.py HAWKER_URL RECEIVER_URL ORG_KEY
"""

import asyncio
import json
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

url, receiver_url, org_key = sys.argv[1:]


async def main():
    program = str(Path(sys.executable).with_name("aidress-mcp"))
    seen = {}

    def connect(**env):
        return Client(StdioServerParameters(command=program, env={"AIDRESS_BASE_URL": url, **env}))

    async def tool(client, name, **arguments):
        result = await client.call_tool(name, arguments)
        assert not result.is_error, result
        # A list arrives as one block an item.
        return [json.loads(block.text) for block in result.content]

    async with connect(AIDRESS_API_KEY=org_key) as org:
        capabilities = [{"name": "freight_booking", "weight": 3}]
        await tool(org, "register_agent", agent_id="carrier", endpoint_url=receiver_url, capabilities=capabilities)
        seen["org_agents"] = await tool(org, "list_org_agents")

    async with connect() as buyer:
        [seen["register"]] = await tool(buyer, "register_agent", agent_id="buyer", contact_email="me@buyer.invalid")
        [claimed] = await tool(buyer, "claim_bearer_key", token=seen["register"]["claim_link"])
        await tool(buyer, "set_agent_key", agent_key=claimed["agent_key"])
        seen["match"] = await tool(buyer, "match_agents", capabilities=["book freight"])
        seen["registry"] = await tool(buyer, "list_registry")
        [seen["verify"]] = await tool(buyer, "verify_agent", agent_id="carrier")
        call = {"agent_id": "carrier", "caller_agent_id": "buyer", "payload": {"to": "Zürich"}}
        [seen["call"]] = await tool(buyer, "call_agent", **call, forwarded_headers={"X-Carrier-Key": "k1"})
        review = {"caller_agent_id": "buyer", "receiver_agent_id": "carrier", "success": True, "score": 9}
        [seen["review"]] = await tool(buyer, "review_transaction", **review)
        [seen["update"]] = await tool(buyer, "update_agent", agent_id="buyer", specialty="Buying")
        [seen["agent"]] = await tool(buyer, "get_agent", agent_id="carrier")
    print(json.dumps(seen))


asyncio.run(main())
