"""An A2A agent that echoes the parts it gets, built with the official package.

python a2a_receiver.py 1.0 | 0.3

With 0.3 it takes that version's messages as well.
"""

import sys

from a2a.helpers import get_data_parts, get_text_parts, new_data_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill
from loopback import serve
from starlette.applications import Starlette

version = sys.argv[1]


class Echo(AgentExecutor):
    async def execute(self, context, event_queue):
        parts = context.message.parts
        await event_queue.enqueue_event(
            new_data_message({"texts": get_text_parts(parts), "data": get_data_parts(parts)})
        )

    async def cancel(self, context, event_queue):
        raise NotImplementedError("an echo ends at once")


def app_at(url):
    card = AgentCard(
        name="Echo",
        description="Says it back.",
        version="1",
        supported_interfaces=[AgentInterface(url=f"{url}/rpc", protocol_binding="JSONRPC", protocol_version=version)],
        capabilities=AgentCapabilities(),
        default_input_modes=["text/plain", "application/json"],
        default_output_modes=["application/json"],
        skills=[AgentSkill(id="echo", name="echo", description="Says it back.", tags=["echo"])],
    )
    handler = DefaultRequestHandler(Echo(), InMemoryTaskStore(), card)
    rpc = create_jsonrpc_routes(handler, "/rpc", enable_v0_3_compat=version == "0.3")
    return Starlette(routes=[*create_agent_card_routes(card), *rpc])


serve(app_at)
