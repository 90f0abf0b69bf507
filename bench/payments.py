"""Hawker's own share of a paid call: one client, and a facilitator that says yes at once."""

import argparse
import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from harness import Client, data_folder, milliseconds, report, serving

WARM_UP, PAYERS = 200, 50
PRICE_USDC = 0.01
STRANGER = {"authorization": ""}


class Facilitator(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        yes = {"isValid": True} if self.path == "/verify" else {"success": True, "transaction": "0x" + "ab" * 32}
        body = json.dumps(yes).encode()
        self.send_response_only(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def flow(name: str, **launch: Any) -> dict[str, Any]:
    double = {"id": "double", "type": "transform", "params": {"expression": "in.n * 2"}}
    nodes = [{"id": "start", "type": "input"}, double, {"id": "reply", "type": "output"}]
    return {"id": name, "launch": {"public": True, **launch}, "nodes": nodes}


def payment(terms: dict[str, Any], number: int) -> dict[str, str]:
    """Only a facilitator checks the signature, so any will do."""
    authorization = {
        "from": f"0x{number % PAYERS + 1:040x}",
        "to": terms["payTo"],
        "value": terms["amount"],
        "validAfter": "0",
        "validBefore": str(int(time.time()) + 3600),
        "nonce": f"0x{number:064x}",
    }
    signed = {"signature": "0x" + "cd" * 65, "authorization": authorization}
    payload = json.dumps({"x402Version": 2, "accepted": terms, "payload": signed})
    return {**STRANGER, "payment-signature": base64.b64encode(payload.encode()).decode()}


def calls(client: Client, agent: str, headers: list[dict[str, str]]) -> list[float]:
    def call(turn: int) -> None:
        run = client.send("POST", f"/api/agents/{agent}/run", {"input": {"n": turn}}, headers[turn])
        if run["result"] != turn * 2:
            raise RuntimeError(f"{agent} answered {run}")

    return milliseconds(call, len(headers))[WARM_UP:]


def measure(samples: int) -> None:
    facilitator = ThreadingHTTPServer(("127.0.0.1", 0), Facilitator)
    threading.Thread(target=facilitator.serve_forever, daemon=True).start()
    count, url = WARM_UP + samples, f"http://127.0.0.1:{facilitator.server_port}"
    with data_folder() as data, serving(data, HAWKER_FACILITATOR_URL=url) as hawker:
        client = hawker.client()
        client.launch(flow("free"))
        report("A free call", calls(client, "free", [STRANGER] * count))

        for index, settle in enumerate(["after", "before"]):
            client.launch(flow(settle, priceUsdc=PRICE_USDC, payoutAddress="0x" + "12" * 20, settle=settle))
            terms = client.send("GET", f"/api/agents/{settle}/.well-known/x402")["accepts"][0]
            payments = [payment(terms, index * count + number) for number in range(count)]
            report(f"A paid call, settled {settle} its run", calls(client, settle, payments))

        earned = sum(total["earnedUsdc"] for total in client.send("GET", "/api/payments")["totals"])
        if round(earned / PRICE_USDC) != 2 * count:
            raise RuntimeError(f"{2 * count} sales earned {earned} USDC")
        print("A paid call includes the client and both requests to the facilitator, so Hawker's own share is less.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=2_000, help="how many calls of each kind to time")
    measure(parser.parse_args().calls)
