"""What 10,000 schedules cost while none is due, and how long they take when all are due in the same minute."""

import contextlib
import os
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Hawker, data_folder, serving

SCHEDULES, LAUNCHERS, IDLE_SECONDS, MAX_PERCENT = 10_000, 8, 30, 1.0
ZONES = ["UTC", "Europe/Berlin", "America/New_York", "Asia/Tokyo"]


def launch_all(hawker: Hawker) -> None:
    far_month = (time.gmtime().tm_mon + 5) % 12 + 1

    def launch_share(first: int) -> None:
        client = hawker.client()
        for number in range(first, SCHEDULES, LAUNCHERS):
            params = {"cron": f"{number % 60} {number % 24} 1 {far_month} *", "timezone": ZONES[number % len(ZONES)]}
            nodes = [{"id": "tick", "type": "schedule", "params": params}, {"id": "reply", "type": "output"}]
            client.launch({"id": f"job-{number}", "nodes": nodes})

    with ThreadPoolExecutor(LAUNCHERS) as pool:
        list(pool.map(launch_share, range(LAUNCHERS)))


def processor_seconds(hawker: Hawker) -> float:
    """User and system time of all its threads, as Linux counts them."""
    fields = Path(f"/proc/{hawker.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def idle_percent(hawker: Hawker) -> float:
    time.sleep(2)
    before = processor_seconds(hawker)
    time.sleep(IDLE_SECONDS)
    return (processor_seconds(hawker) - before) / IDLE_SECONDS * 100


def count(data: Path, query: str) -> int:
    with contextlib.closing(sqlite3.connect(data / "hawker.db")) as database:
        return int(database.execute(query).fetchone()[0])


def main() -> None:
    with data_folder() as data:
        with serving(data) as hawker:
            launch_all(hawker)
        with serving(data) as hawker:
            waiting, percent = count(data, "SELECT COUNT(next_at) FROM schedules"), idle_percent(hawker)
            print(f"{waiting:,} schedules idle at {percent:.2f}% of a core, in {hawker.resident_mb()} MB", flush=True)
        with contextlib.closing(sqlite3.connect(data / "hawker.db")) as database, database:
            database.execute("UPDATE schedules SET next_at = 0")
        with serving(data):
            started = time.perf_counter()
            while count(data, "SELECT COUNT(*) FROM runs WHERE status = 'done'") < SCHEDULES:
                time.sleep(0.1)
            seconds = time.perf_counter() - started
        runs = count(data, "SELECT COUNT(*) FROM runs")
        print(f"All due at once after a restart: {runs:,} runs in {seconds:.1f} s")
    if percent >= MAX_PERCENT or (waiting, runs) != (SCHEDULES, SCHEDULES):
        raise SystemExit(
            f"Expected {SCHEDULES:,} schedules that idle under {MAX_PERCENT}% of a core and fire once each"
        )


if __name__ == "__main__":
    main()
