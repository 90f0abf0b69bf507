"""Steady mixed traffic for a long time, to show whether memory stays flat."""

import argparse
import itertools
import statistics
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import workloads
from harness import Client, Hawker, data_folder, serving
from workloads import OWNER, Request, compact, expect, order, reshaped

LINES, LOOP_LINES = 20, 5
Work = Callable[[Client, int], None]


class Warehouse(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        self.wfile.write(b'HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: 11\r\n\r\n{"ok":true}')


class Traffic:
    """Each kind of work checks its own answer."""

    def __init__(self, client: Client, warehouse_port: int) -> None:
        client.launch(workloads.reshape_flow())
        client.launch(workloads.failing_flow())
        self.secret = workloads.launch_reserving(client, warehouse_port)
        self.shop = workloads.register(client, warehouse_port)

    def mix(self) -> list[tuple[Work, float]]:
        """With how often each is done in a second."""
        return [
            (self.plain_run, 10),
            (self.webhook, 1),
            (self.failing_run, 2),
            (self.reviewed_call, 2),
            (self.mcp_call, 2),
            (self.event_stream, 1),
            (self.relaunch, 0.2),
        ]

    def plain_run(self, client: Client, _: int) -> None:
        expect("the result", workloads.run("reshape", order(LINES)).ask(client)["result"], reshaped(LINES))

    def delivery(self, number: str, **headers: str) -> Request:
        body = compact({"number": number, **order(LOOP_LINES)})
        signature = workloads.signed(self.secret, body, time.time_ns() // 1_000_000)
        return Request("/api/agents/reserve/webhook", body, signature | headers)

    def webhook(self, client: Client, turn: int) -> None:
        expect("the result", self.delivery(f"awaited-{turn}").ask(client)["result"], {"reserved": LOOP_LINES})

    def failing_run(self, client: Client, _: int) -> None:
        expect("the code", workloads.run("refuse", order(LINES)).ask(client, 500)["error"]["code"], "failed")

    def reviewed_call(self, client: Client, turn: int) -> None:
        reply = workloads.call(self.shop, order(LINES)).ask(client)
        expect("the body", reply["body"], {"ok": True})
        review = {"transaction_id": reply["transaction_id"], "success": True, "score": turn % 10 + 1}
        client.send("POST", "/review", review, self.shop)

    def mcp_call(self, client: Client, turn: int) -> None:
        params = {"name": "run_reshape", "arguments": order(LINES)}
        message = {"jsonrpc": "2.0", "id": turn, "method": "tools/call", "params": params}
        reply = client.send("POST", "/mcp", message, {"accept": "application/json, text/event-stream"})
        expect("isError", reply["result"]["isError"], False)

    def event_stream(self, client: Client, turn: int) -> None:
        """Every other listener hangs up before the end."""
        run = self.delivery(f"watched-{turn}", prefer="respond-async").ask(client, 202)["runId"]
        client.connection.request("GET", f"/api/runs/{run}/events", headers=OWNER)
        with client.connection.getresponse() as stream:
            expect("the status", stream.status, 200)
            if turn % 2:
                client.connection.close()
            else:
                expect("whether the stream ended", b"event: end" in stream.read(), True)

    def relaunch(self, client: Client, turn: int) -> None:
        """Replaces the agent that the plain runs and the MCP calls are using."""
        client.launch(workloads.reshape_flow() | {"description": f"Edition {turn}."})


def repeat(hawker: Hawker, work: Work, per_second: float, stop: threading.Event, errors: list[str]) -> int:
    """Gives how often it did the work."""
    client, started = hawker.client(), time.monotonic()
    for turn in itertools.count():
        if stop.wait(started + turn / per_second - time.monotonic()):
            break
        try:
            work(client, turn)
        except (RuntimeError, OSError, HTTPException, LookupError, ValueError) as error:
            errors.append(f"{work.__name__}: {error!r:.300}")
            client.connection.close()
    return turn


def database_mb(hawker: Hawker) -> float:
    connection = hawker.client().connection
    connection.request("GET", "/metrics", headers=OWNER)
    lines = connection.getresponse().read().decode().splitlines()
    connection.close()
    return next(float(line.split()[1]) for line in lines if line.startswith("hawker_database_bytes ")) / 2**20


def watch(hawker: Hawker, minutes: float, every: float, errors: list[str]) -> list[tuple[float, float]]:
    """Gives the resident memory at each minute mark."""
    started, samples = time.monotonic(), []
    for sample in range(round(minutes * 60 / every) + 1):
        time.sleep(max(0, started + sample * every - time.monotonic()))
        minute, memory, database = sample * every / 60, hawker.resident_mb(), database_mb(hawker)
        samples.append((minute, memory))
        print(f"{minute:5.1f} min {memory:7.1f} MB   database {database:6.1f} MB   {len(errors)} errors", flush=True)
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--every", type=float, default=60, help="seconds between readings")
    parser.add_argument("--pace", type=float, default=1, help="multiplies the rate of all traffic")
    parser.add_argument("--retention", default="60s", help="how long finished runs are kept")
    options = parser.parse_args()
    if not 0 < options.every * 3 <= options.minutes * 60 or options.pace < 0.2:
        parser.error("a slope needs --minutes to cover three readings, and --pace must be 0.2 or more")

    warehouse = ThreadingHTTPServer(("127.0.0.1", 0), Warehouse)
    warehouse.socket.listen(128)
    threading.Thread(target=warehouse.serve_forever, daemon=True).start()
    settings = workloads.allowing(warehouse.server_port) | {"HAWKER_RETENTION": options.retention}
    errors: list[str] = []
    with data_folder() as data, serving(data, **settings) as hawker:
        mix, stop = Traffic(hawker.client(), warehouse.server_port).mix(), threading.Event()
        with ThreadPoolExecutor(len(mix)) as pool:
            turns = {
                work.__name__: pool.submit(repeat, hawker, work, rate * options.pace, stop, errors)
                for work, rate in mix
            }
            try:
                samples = watch(hawker, options.minutes, options.every, errors)
            finally:
                stop.set()

    print(", ".join(f"{name} {count.result():,}" for name, count in turns.items()))
    for error, times in Counter(errors).most_common(10):
        print(f"{times} times {error}")
    minutes, memory = zip(*samples[len(samples) // 3 :], strict=True)
    slope = statistics.linear_regression(minutes, memory).slope
    print(
        f"{len(errors)} errors. Over the last two thirds: {min(memory)} to {max(memory)} MB, {slope:+.3f} MB a minute."
    )
    sys.exit(bool(errors))


if __name__ == "__main__":
    main()
