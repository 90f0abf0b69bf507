"""Pages of tools/list, and a tool call, for one client with 10,000 agents."""

import argparse
from typing import Any

from harness import ADMIN_KEY, Client, data_folder, milliseconds, report, serving

SAMPLES = 500
SCHEMA = {"type": "object", "required": ["name"], "properties": {"name": {"type": "string", "maxLength": 80}}}


def flow(number: int, public: bool) -> dict[str, Any]:
    return {
        "id": f"agent-{number:06}",
        "description": f"Greets someone in the style of number {number}.",
        "launch": {"public": public},
        "nodes": [
            {"id": "start", "type": "input", "params": {"schema": SCHEMA}},
            {"id": "greet", "type": "transform", "params": {"expression": '{ greeting: "Hello, " + in.name }'}},
            {"id": "reply", "type": "output"},
        ],
    }


def ask(client: Client, key: str, method: str, params: dict[str, Any]) -> Any:
    headers = {"accept": "application/json, text/event-stream", "authorization": key and f"Bearer {key}"}
    return client.send("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, headers)[
        "result"
    ]


def walk(client: Client, key: str, agents: int) -> list[float]:
    """Times each page of the list, which must hold that many agents."""
    pages: list[Any] = []

    def turn(_: int) -> None:
        pages.append(ask(client, key, "tools/list", {"cursor": pages[-1]["nextCursor"]} if pages else {}))

    taken: list[float] = []
    while not pages or "nextCursor" in pages[-1]:
        taken += milliseconds(turn, 1)
    listed = {tool["name"] for page in pages for tool in page["tools"] if tool["name"].startswith("run_")}
    if len(listed) != agents:
        raise RuntimeError(f"the list holds {len(listed)} agents, and not {agents}")
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=10_000)
    agents = parser.parse_args().agents
    # The public ones come last, so that a stranger's first page lies behind all the private ones.
    public = agents // 10
    with data_folder() as data:
        with serving(data) as hawker:
            client = hawker.client()
            for number in range(agents):
                client.launch(flow(number, number >= agents - public))
        with serving(data) as hawker:
            client = hawker.client()
            call = {"name": "run_agent-000000", "arguments": {"name": "Ada"}}

            def run(_: int) -> None:
                if ask(client, ADMIN_KEY, "tools/call", call)["isError"]:
                    raise RuntimeError("the call failed")

            report("tools/list, each page first after a start", walk(client, ADMIN_KEY, agents))
            report("tools/list, each page again", walk(client, ADMIN_KEY, agents))
            walk(client, "", public)
            report(
                "tools/list, a stranger's first page",
                milliseconds(lambda _: ask(client, "", "tools/list", {}), SAMPLES),
            )
            report("tools/call", milliseconds(run, SAMPLES))
            print(f"Started in {hawker.seconds_to_start:.1f} s, and holds {hawker.resident_mb()} MB.")


if __name__ == "__main__":
    main()
