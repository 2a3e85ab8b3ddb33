"""Prints the kernel's CPU seconds on held-out points, for `cargo bench` to set rxsim's beside."""

import argparse
import csv
import resource

from . import SCENARIOS
from .bench import Bench, add_options, exit_status, positive


def cpu_seconds() -> float:
    """What the programs that have ended took."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(options: argparse.Namespace) -> None:
    bench = Bench(options)
    with open(SCENARIOS / "kernel/points.csv", newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "held-out"]
    # In a stall the kernel waits for 30 s and rxsim stops at once, which would flatter it.
    rows = [row for row in rows if row["group"] == "random" and row["runs_stalled"] == "0"]
    for row in rows[:: max(len(rows) // options.count, 1)][: options.count]:
        settings = [*row["settings"].split(), "run.replications=1", "run.extensions=off"]
        scenario = bench.rxsim.resolve(row["scenario"], settings)
        bench.image(scenario)
        before = cpu_seconds()
        bench.measure(scenario)
        print(f"{cpu_seconds() - before:.3f}", row["scenario"], *settings, flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="kernel-bench/speed", description=__doc__)
    parser.add_argument("--count", type=positive, default=30, help="default: %(default)s")
    add_options(parser)
    options = parser.parse_args()
    return exit_status(lambda: run(options))
