"""What 10,000 schedules cost while none is due, and how long they take when all are due in the same minute."""

import argparse
import contextlib
import os
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Hawker, data_folder, serving

LAUNCHERS, MAX_PERCENT = 8, 1.0
ZONES = ["UTC", "Europe/Berlin", "America/New_York", "Asia/Tokyo"]


def launch_all(hawker: Hawker, schedules: int) -> None:
    far_month = (time.gmtime().tm_mon + 5) % 12 + 1

    def launch_share(first: int) -> None:
        client = hawker.client()
        for number in range(first, schedules, LAUNCHERS):
            params = {"cron": f"{number % 60} {number % 24} 1 {far_month} *", "timezone": ZONES[number % len(ZONES)]}
            nodes = [{"id": "tick", "type": "schedule", "params": params}, {"id": "reply", "type": "output"}]
            client.launch({"id": f"job-{number}", "nodes": nodes})

    with ThreadPoolExecutor(LAUNCHERS) as pool:
        list(pool.map(launch_share, range(LAUNCHERS)))


def processor_seconds(hawker: Hawker) -> float:
    """User and system time of all its threads, as Linux counts them."""
    fields = Path(f"/proc/{hawker.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def idle_percent(hawker: Hawker, seconds: float) -> float:
    time.sleep(2)
    before = processor_seconds(hawker)
    time.sleep(seconds)
    return (processor_seconds(hawker) - before) / seconds * 100


def count(data: Path, query: str) -> int:
    with contextlib.closing(sqlite3.connect(data / "hawker.db")) as database:
        return int(database.execute(query).fetchone()[0])


def measure(schedules: int, idle_seconds: float) -> None:
    with data_folder() as data:
        with serving(data) as hawker:
            launch_all(hawker, schedules)
        with serving(data) as hawker:
            waiting, percent = count(data, "SELECT COUNT(next_at) FROM schedules"), idle_percent(hawker, idle_seconds)
            print(f"{waiting:,} schedules idle at {percent:.2f}% of a core, in {hawker.resident_mb()} MB", flush=True)
        with contextlib.closing(sqlite3.connect(data / "hawker.db")) as database, database:
            database.execute("UPDATE schedules SET next_at = 0")
        with serving(data):
            started = time.perf_counter()
            while count(data, "SELECT COUNT(*) FROM runs WHERE status <> 'running'") < schedules:
                time.sleep(0.1)
            seconds = time.perf_counter() - started
        runs = count(data, "SELECT COUNT(*) FROM runs WHERE status = 'done'")
        print(f"All due at once after a restart: {runs:,} runs in {seconds:.1f} s")
    if percent >= MAX_PERCENT or (waiting, runs) != (schedules, schedules):
        raise SystemExit(
            f"Expected {schedules:,} schedules that idle under {MAX_PERCENT}% of a core and fire once each"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--schedules", type=int, default=10_000)
    parser.add_argument("--seconds", type=float, default=30, help="how long to watch the idle server")
    options = parser.parse_args()
    measure(options.schedules, options.seconds)


if __name__ == "__main__":
    main()
