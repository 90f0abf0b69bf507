"""The same expressions in Hawker's evaluator, and in JSONata and CEL on Node.js."""

import argparse
import json
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path

import peers
from workloads import RESHAPE, expect, order

LINES = 20
LIBRARIES = {"JSONata": "jsonata@2.3.0", "CEL": "@marcbachmann/cel-js@8.0.0"}
CASES = {
    "Read a field": {"Hawker": "in.customer.email", "JSONata": "customer.email", "CEL": "order.customer.email"},
    "Test a condition": {
        "Hawker": "len(in.lines) > 10 && in.lines[0].price < 5 && contains(in.customer.email, '@example.')",
        "JSONata": "$count(lines) > 10 and lines[0].price < 5 and $contains(customer.email, '@example.')",
        "CEL": "size(order.lines) > 10 && order.lines[0].price < 5.0 && order.customer.email.contains('@example.')",
    },
    "Build a text": {
        "Hawker": "upper(in.customer.name) + ' ordered ' + string(len(in.lines)) + ' parts'",
        "JSONata": "$uppercase(customer.name) & ' ordered ' & $count(lines) & ' parts'",
        "CEL": "order.customer.name.upperAscii() + ' ordered ' + string(size(order.lines)) + ' parts'",
    },
    "Filter a list": {
        "Hawker": "compact(map(in.lines, line => line.quantity > 2 ? line.sku : null))",
        "JSONata": "lines[quantity > 2].sku",
        "CEL": "order.lines.map(line, line.quantity > 2.0, line.sku)",
    },
    "Reshape an order": {
        "Hawker": RESHAPE,
        "JSONata": "{ 'email': customer.email, 'count': $count(lines), 'skus': lines.sku }",
        "CEL": "{ 'email': dyn(order.customer.email), 'count': dyn(size(order.lines)), "
        "'skus': dyn(order.lines.map(line, line.sku)) }",
    },
    # Standard CEL cannot add up a list.
    "Total an order": {
        "Hawker": "round(sum(map(in.lines, line => line.price * line.quantity)), 2)",
        "JSONata": "$round($sum(lines.(price * quantity)), 2)",
    },
}


def evaluators() -> dict[str, list[str]]:
    example = ["cargo", "run", "--quiet", "--release", "--locked", "--package", "hawker-expr", "--example", "timing"]
    script = str(Path(__file__).with_suffix(".mjs"))
    return {"Hawker": example} | {
        name: [peers.node(), script, package.rpartition("@")[0], str(peers.npm_package(package))]
        for name, package in LIBRARIES.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=1, help="for each expression in a round")
    options = parser.parse_args()

    commands = evaluators()
    results: dict[str, object] = {}
    taken: dict[str, dict[str, list[float]]] = {case: defaultdict(list) for case in CASES}
    for _ in range(options.rounds):
        for name, command in commands.items():
            sources = {case: spellings[name] for case, spellings in CASES.items() if name in spellings}
            job = json.dumps({"input": order(LINES), "seconds": options.seconds, "sources": list(sources.values())})
            timings = json.loads(subprocess.check_output(command, input=job.encode()))
            for case, timing in zip(sources, timings, strict=True):
                expect(f"{name}'s result for {case!r}", timing["result"], results.setdefault(case, timing["result"]))
                taken[case][name].append(timing["nanoseconds"])

    print(f"{'Nanoseconds':18}{'Hawker':>9}" + "".join(f"{name:>11}{'ratio':>8}" for name in LIBRARIES))
    for case, samples in taken.items():
        ours, *theirs = map(statistics.median, samples.values())
        print(f"{case:18}{ours:9,.0f}" + "".join(f"{time:11,.0f}{time / ours:7.1f}x" for time in theirs))
    print("All results are equal.")


if __name__ == "__main__":
    main()
