"""Whether a loop's time grows with its length, and whether 10,000 unfinished runs delay /health."""

import asyncio
import contextlib
import statistics
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from harness import Client, Hawker, data_folder, free_port, milliseconds, report, serving

SHORT, LONG, ROUNDS, MAX_RATIO = 1_000, 10_000, 3, 12
UNFINISHED, CALLERS = 10_000, 50


class Receiver:
    """Answers requests that have no body. While it is closed, it hangs up on them instead."""

    def __init__(self) -> None:
        self.port = free_port()
        self.is_open = True
        self.answered = 0
        loop = asyncio.new_event_loop()
        loop.run_until_complete(asyncio.start_server(self.converse, "127.0.0.1", self.port, backlog=1024))
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            while await reader.readuntil(b"\r\n\r\n") and self.is_open:
                self.answered += 1
                writer.write(b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok")

    def node(self, method: str) -> dict[str, Any]:
        return {"id": "send", "type": "http", "params": {"method": method, "url": f"http://127.0.0.1:{self.port}/"}}

    def settings(self) -> dict[str, str]:
        return {"HAWKER_EGRESS_ALLOW": f"127.0.0.1:{self.port}"}


def flow(name: str, node: dict[str, Any]) -> dict[str, Any]:
    return {"id": name, "timeoutMs": 3_600_000, "nodes": [{"id": "start", "type": "input"}, node]}


def loops(receiver: Receiver) -> None:
    with data_folder() as data, serving(data, **receiver.settings()) as hawker:
        client = hawker.client()
        client.send("PUT", "/api/flows/step", flow("step", receiver.node("POST")))
        each = {"flowId": "step", "maxIterations": LONG, "concurrency": 1}
        client.launch(flow("loop", {"id": "each", "type": "loop", "params": each}))

        def seconds(steps: int) -> float:
            before, started = receiver.answered, time.perf_counter()
            client.send("POST", "/api/agents/loop/run", {"input": [0] * steps})
            if receiver.answered - before != steps:
                raise RuntimeError(f"{receiver.answered - before} of {steps} requests arrived")
            return time.perf_counter() - started

        seconds(100)
        shorts, longs = zip(*[(seconds(SHORT), seconds(LONG)) for _ in range(ROUNDS)], strict=True)
    short, long = statistics.median(shorts), statistics.median(longs)
    print(f"{SHORT:,} HTTP steps in a row take {short:.2f} s, and {LONG:,} take {long:.2f} s.")
    print(f"That is {long / short:.1f} times as long; the target is at most {MAX_RATIO}.", flush=True)


def leave_unfinished(hawker: Hawker, receiver: Receiver) -> None:
    """Each run's request fails, and the server is killed while they all wait to try again."""
    receiver.is_open = False
    hawker.client().launch(flow("once", {**receiver.node("PUT"), "retry": {"attempts": 10, "backoffMs": 60_000}}))

    def call(client: Client) -> None:
        for _ in range(UNFINISHED // CALLERS):
            client.send("POST", "/api/agents/once/run", {}, {"prefer": "respond-async"})

    with ThreadPoolExecutor(CALLERS) as callers:
        list(callers.map(call, [hawker.client() for _ in range(CALLERS)]))
    hawker.process.kill()
    hawker.process.wait()
    receiver.is_open = True


def health_until_recovered(client: Client) -> Iterator[float]:
    while client.send("GET", "/api/runs?status=running&limit=1")["runs"]:
        yield from milliseconds(lambda _: client.send("GET", "/health"), 1)
        time.sleep(0.005)


def recovery(receiver: Receiver) -> None:
    roomy = {"HAWKER_MAX_RUNS": str(UNFINISHED), "HAWKER_MAX_RUNS_PER_AGENT": str(UNFINISHED)}
    with data_folder() as data:
        with serving(data):
            pass
        with serving(data, **receiver.settings(), **roomy) as hawker:
            print(f"With nothing to recover, /health answers {hawker.seconds_to_start * 1000:.0f} ms after the start.")
            client = hawker.client()
            report("/health, idle", milliseconds(lambda _: client.send("GET", "/health"), 1_000))
            leave_unfinished(hawker, receiver)
        before = receiver.answered
        with serving(data, **receiver.settings()) as hawker:
            print(f"With {UNFINISHED:,} unfinished runs, it answers after {hawker.seconds_to_start * 1000:.0f} ms.")
            client, started = hawker.client(), time.perf_counter()
            report("/health, during recovery", list(health_until_recovered(client)))
            print(f"All were recovered in {time.perf_counter() - started:.1f} s, with {hawker.resident_mb()} MB held.")
            if receiver.answered - before != UNFINISHED or client.send("GET", "/api/runs?status=error")["runs"]:
                raise RuntimeError(f"{receiver.answered - before} of {UNFINISHED} runs sent their request")


def main() -> None:
    receiver = Receiver()
    loops(receiver)
    recovery(receiver)


if __name__ == "__main__":
    main()
