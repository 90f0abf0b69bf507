"""Whether three workers do three times the work of one, and what a run costs PostgreSQL."""

import argparse
import asyncio
import contextlib
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Client, data_folder, free_port, serving

POSTGRES = Path(__file__).resolve().parent.parent / "scripts/postgres"
PLACES, DELAY_SECONDS, ROUNDS, TARGET = 16, 0.5, 3, 2.7
COUNTS = """SELECT (SELECT SUM(n_tup_ins + n_tup_upd + n_tup_del) FROM pg_stat_user_tables),
    txid_snapshot_xmax(txid_current_snapshot()), pg_current_wal_insert_lsn() - '0/0'"""


class Receiver:
    """Answers each request after `delay` seconds."""

    def __init__(self, delay: float) -> None:
        self.port, self.delay, self.answered = free_port(), delay, 0
        loop = asyncio.new_event_loop()
        loop.run_until_complete(asyncio.start_server(self.converse, "127.0.0.1", self.port, backlog=1024))
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            while await reader.readuntil(b"\r\n\r\n"):
                await asyncio.sleep(self.delay)
                self.answered += 1
                writer.write(b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok")


class Database:
    def __init__(self, folder: str) -> None:
        self.folder, self.url = Path(folder), script("start", folder)

    def numbers(self, query: str) -> list[float]:
        row = subprocess.check_output([f"{script('find')}/psql", "-XAtc", query, self.url], text=True)
        return [float(cell) for cell in row.split("|")]

    def counts(self) -> list[float]:
        """Rows written, commits that wrote, bytes of log, and processor seconds. A session reports as it ends."""
        while self.numbers("SELECT COUNT(*) FROM pg_stat_activity WHERE backend_type = 'client backend'") != [1]:
            time.sleep(0.1)
        time.sleep(0.5)
        postmaster = (self.folder / "data/postmaster.pid").read_text().split()[0]
        children = Path(f"/proc/{postmaster}/task/{postmaster}/children").read_text().split()
        stats = [Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split() for pid in [postmaster, *children]]
        return [*self.numbers(COUNTS), sum(int(ticks) for stat in stats for ticks in stat[11:15]) / 100]


def script(*args: str) -> str:
    return subprocess.check_output([POSTGRES, *args], text=True).strip()


@contextlib.contextmanager
def postgres() -> Iterator[Database]:
    with tempfile.TemporaryDirectory() as folder:
        database = Database(folder)
        try:
            yield database
        finally:
            script("stop", folder)


@contextlib.contextmanager
def cluster(database: Database, receiver: Receiver, workers: int, places: int) -> Iterator[list[Client]]:
    """Gives callers of the one API server."""
    settings = {
        "HAWKER_DATABASE_URL": database.url,
        "HAWKER_MASTER_KEY": "be" * 32,
        "HAWKER_EGRESS_ALLOW": f"127.0.0.1:{receiver.port}",
    }
    with contextlib.ExitStack() as servers:
        for _ in range(workers):
            data = servers.enter_context(data_folder())
            servers.enter_context(serving(data, HAWKER_ROLE="worker", HAWKER_MAX_RUNS=str(places), **settings))
        api = servers.enter_context(serving(servers.enter_context(data_folder()), HAWKER_ROLE="api", **settings))
        send = {"id": "send", "type": "http", "params": {"method": "POST", "url": f"http://127.0.0.1:{receiver.port}/"}}
        api.client().launch({"id": "wait", "nodes": [{"id": "start", "type": "input"}, send]})
        yield [api.client() for _ in range(PLACES * 6)]


def runs_a_second(callers: list[Client], receiver: Receiver, seconds: float) -> float:
    """Each caller waits for its run, and then starts another."""
    ends: list[float] = []
    before, start = receiver.answered, time.perf_counter() + 2

    def call(client: Client) -> None:
        while time.perf_counter() < start + seconds:
            if client.send("POST", "/api/agents/wait/run", {})["status"] == "done":
                ends.append(time.perf_counter())

    threads = [threading.Thread(target=call, args=[client]) for client in callers]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if receiver.answered - before != len(ends):
        raise RuntimeError(f"{len(ends)} runs ended, and {receiver.answered - before} requests arrived")
    return sum(start <= end < start + seconds for end in ends) / seconds


def scaling(database: Database, seconds: float) -> None:
    receiver, rates = Receiver(DELAY_SECONDS), {}
    for workers in (1, 3):
        with cluster(database, receiver, workers, PLACES) as callers:
            rates[workers] = statistics.median(runs_a_second(callers, receiver, seconds) for _ in range(ROUNDS))
        print(f"Workers: {workers}, each with {PLACES} places: {rates[workers]:.1f} runs/s", flush=True)
    print(f"Three do {rates[3] / rates[1]:.2f} times the work of one; the target is at least {TARGET}.")


def cost(database: Database, seconds: float) -> None:
    receiver, before = Receiver(0), database.counts()
    with cluster(database, receiver, 1, 256) as callers:
        rate = runs_a_second(callers, receiver, seconds)
    rows, commits, log, busy = ((now - then) / receiver.answered for now, then in zip(database.counts(), before))
    print(f"With a receiver that answers at once: {rate:.0f} runs/s. A run with one request writes {rows:.1f} rows")
    print(
        f"in {commits:.2f} commits and {log / 1000:.1f} KB of log, and takes {busy * 1000:.2f} ms of PostgreSQL's CPU."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="the length of one round")
    seconds = parser.parse_args().seconds
    with postgres() as database:
        scaling(database, seconds)
        cost(database, seconds)


if __name__ == "__main__":
    main()
