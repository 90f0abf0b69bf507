"""Whether a long history slows Hawker down, and whether ten times the work takes more than ten times as much."""

import argparse
import contextlib
import re
import sqlite3
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import load
import workloads
from harness import Client, Hawker, data_folder, milliseconds, serving
from workloads import OWNER, Request, chain, compact, expect, node, order, reshaped

CONNECTIONS, ORDER_LINES, STORED_LINES, PAGE = 64, 20, 3, 50
# Of each 100 stored runs, one failed and nine are of `other`. The agent `retired` made only the oldest page.
HUNDRED = ["refuse"] + ["other"] * 9 + ["reshape"] * 90
FEW_RUNS = PAGE * 101


def launch_agents(client: Client) -> None:
    for flow in [*map(workloads.reshape_flow, ["reshape", "other", "retired"]), workloads.failing_flow()]:
        client.launch(flow)


def run_id(microseconds: int) -> str:
    return f"run_{microseconds:014x}{0:020x}"


def fill(data: Path, runs: int) -> str:
    """Copies one real run of each agent, since making them all would take minutes. Gives an id near the oldest."""
    with serving(data) as hawker:
        client = hawker.client()
        launch_agents(client)
        originals = {
            agent: workloads.run(agent, order(STORED_LINES)).ask(client, 500 if agent == "refuse" else 200)["runId"]
            for agent in {"retired", *HUNDRED}
        }
    oldest = time.time_ns() // 1000 - runs
    with contextlib.closing(sqlite3.connect(data / "hawker.db")) as database:
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000;")
        database.execute("CREATE TEMP TABLE originals AS SELECT * FROM runs")
        database.execute("DELETE FROM runs")
        columns = ", ".join(column[1] for column in database.execute("PRAGMA table_info(runs)") if column[1] != "id")
        database.executemany(
            f"INSERT INTO runs (id, {columns}) SELECT ?, {columns} FROM originals WHERE id = ?",
            ((run_id(oldest + n), originals["retired" if n < PAGE else HUNDRED[n % 100]]) for n in range(runs)),
        )
        database.commit()
        # This commit syncs the file, so that the kernel is not still writing it out during the measurement.
        database.executescript("PRAGMA synchronous = FULL; PRAGMA journal_mode = WAL;")
    return run_id(oldest + 2 * PAGE)


def listings(hawker: Hawker, deep_cursor: str, samples: int) -> dict[str, float]:
    """Without a cursor the database is empty, and so is every page."""
    client, full = hawker.client(), PAGE if deep_cursor else 0

    def median(query: str, length: int) -> float:
        def fetch(_: int) -> None:
            expect(f"the length of {query!r}", len(client.send("GET", f"/api/runs?{query}")["runs"]), length)

        return statistics.median(milliseconds(fetch, samples))

    return {
        "all": median("", full),
        "by agent": median("agent=other", full),
        "by agent, with only old runs": median("agent=retired", full),
        "by status": median("status=error", full),
        "by status, with no match": median("status=cancelled", 0),
        "by agent and status, with no match": median("agent=reshape&status=error", 0),
        "of a failing agent that are done": median("agent=refuse&status=done", 0),
        "a page near the oldest": median(f"cursor={deep_cursor or run_id(0)}", full),
    }


@contextlib.contextmanager
def empty_server() -> Iterator[Hawker]:
    with data_folder() as data, serving(data, **load.KEEP_EVERYTHING) as hawker:
        launch_agents(hawker.client())
        yield hawker


def throughput(hawker: Hawker, seconds: int) -> load.Load:
    return load.wrk(hawker.port, workloads.run("reshape", order(ORDER_LINES)), CONNECTIONS, seconds)


def history(runs: int, rounds: int, seconds: int, samples: int) -> None:
    with empty_server() as hawker:
        columns = [listings(hawker, "", samples)]
    with data_folder() as data:
        cursor = fill(data, FEW_RUNS)
        with serving(data) as hawker:
            columns.append(listings(hawker, cursor, samples))
    with data_folder() as data:
        cursor = fill(data, runs)
        megabytes = (data / "hawker.db").stat().st_size / 2**20
        with serving(data, **load.KEEP_EVERYTHING) as hawker:
            print(f"With {runs:,} runs in {megabytes:,.0f} MB, it started in {hawker.seconds_to_start:.2f} s.\n")
            columns.append(listings(hawker, cursor, samples))
            print(f"{'Milliseconds to list runs, by runs stored':42}{0:10}{FEW_RUNS:10,}{runs:11,}")
            for name, none in columns[0].items():
                print(f"{name:42}{none:10.2f}{columns[1][name]:10.2f}{columns[2][name]:11.2f}", flush=True)
            empty, full = [], []
            for _ in range(rounds):
                with empty_server() as fresh:
                    empty.append(throughput(fresh, seconds))
                full.append(throughput(hawker, seconds))
        load.check_stored(load.count(data, "runs") - runs, sum(done.answered for done in full), CONNECTIONS * rounds)
    before, after = (statistics.median(done.per_second for done in loads) for loads in (empty, full))
    print(
        f"\nRuns a second: {before:,.0f} from empty, {after:,.0f} from {runs:,} stored ({after / before - 1:+.0%}).\n"
    )


@dataclass(frozen=True)
class Job:
    request: Request
    # A key of the reply, and its value.
    answer: tuple[str, Any]
    flows: tuple[dict[str, Any], ...] = ()


def long_input(lines: int) -> Job:
    return Job(workloads.run("reshape", order(lines)), ("result", reshaped(lines)), (workloads.reshape_flow(),))


def counting_flow(nodes: int) -> dict[str, Any]:
    """Every step reads an upstream node by name, which the check must prove to be upstream."""
    steps = (node(f"step{n}", "transform", expression="in + nodes.start") for n in range(nodes - 2))
    return chain("count", *steps)


def checked_nodes(nodes: int) -> Job:
    return Job(Request("/api/check", compact(counting_flow(nodes)), OWNER), ("problems", []))


def run_nodes(nodes: int) -> Job:
    return Job(workloads.run("count", 1), ("result", nodes - 1), (counting_flow(nodes),))


def long_loop(items: int) -> Job:
    child = chain("double", node("double", "transform", expression="in * 2"))
    loop = chain("each", node("each", "loop", flowId="double", maxIterations=10_000, collect="result"))
    return Job(workloads.run("each", list(range(items))), ("result", list(range(0, 2 * items, 2))), (child, loop))


def peak_mb(hawker: Hawker) -> float:
    status = Path(f"/proc/{hawker.process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def cost(job: Job, samples: int) -> tuple[float, float]:
    """The median time and the peak memory, on a server that has done nothing else."""
    with data_folder() as data:
        with serving(data) as hawker:
            for flow in job.flows:
                hawker.client().launch(flow)
        with serving(data) as hawker:
            client, (key, value) = hawker.client(), job.answer
            expect(key, job.request.ask(client)[key], value)
            return statistics.median(milliseconds(lambda _: job.request.send(client), samples)), peak_mb(hawker)


def scaling(samples: int) -> None:
    # Ten times each of these is the limit of `map`, of a flow and of a loop.
    jobs: list[tuple[str, Callable[[int], Job], int]] = [
        ("Lines of input", long_input, 100),
        ("Nodes checked", checked_nodes, 100),
        ("Nodes run", run_nodes, 100),
        ("Loop items", long_loop, 1_000),
    ]
    print(f"{'':16}{'1x':>6}{'ms':>9}{'at 10x':>9}{'ratio':>8}{'base MB':>11}{'more at 1x':>12}{'at 10x':>9}")
    for name, job, size in jobs:
        # The peak at the least size is what the server needs whatever the work.
        (_, base), (short, small), (long, large) = (cost(job(n), samples) for n in (3, size, 10 * size))
        times = f"{short:9.2f}{long:9.2f}{long / short:7.1f}x"
        print(f"{name:16}{size:6,}{times}{base:11.1f}{small - base:12.1f}{large - base:9.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["history", "scaling"])
    parser.add_argument("--runs", type=int, default=1_000_000, help=f"stored; at least {FEW_RUNS}")
    parser.add_argument("--rounds", type=int, default=3, help="of load")
    parser.add_argument("--seconds", type=int, default=5, help="of a round")
    parser.add_argument("--samples", type=int, default=51, help="for each median time")
    options = parser.parse_args()
    if options.runs < FEW_RUNS:
        parser.error(f"--runs must be at least {FEW_RUNS}, to fill a page with failed runs")
    if options.only != "scaling":
        history(options.runs, options.rounds, options.seconds, options.samples)
    if options.only != "history":
        scaling(options.samples)


if __name__ == "__main__":
    main()
