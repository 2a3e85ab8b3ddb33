"""What both commands share with `--cpu live`: the choice of cores, and a scenario as a contender."""

import argparse
import math
import os
from collections.abc import Sequence
from pathlib import Path

from .. import SCENARIOS, BenchError, keys
from ..bench import Bench
from ..build import Image
from ..scenario import Scenario
from . import config, knobs, rules, run, tree
from .rounds import Contender, Window

SCENARIO = SCENARIOS / "bench/live.toml"


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cores",
        metavar="A,B",
        help="with --cpu live, the host's cores for softirq and the readers (default: the first two)",
    )


def pick_cores(given: str | None, allowed: set[int]) -> list[int]:
    if len(allowed) < 2:
        raise BenchError("--cpu live needs two cores, and this process may use one")
    if not given:
        return sorted(allowed)[:2]
    cores = [int(word) if word.isdecimal() else -1 for word in given.split(",")]
    if len(cores) != 2 or len(allowed.intersection(cores)) != 2:
        raise BenchError(f"--cores {given} does not name two of the cores {sorted(allowed)}")
    return cores


class LiveBench:
    def __init__(self, bench: Bench, options: argparse.Namespace) -> None:
        self.rxsim = bench.rxsim
        self._bench = bench
        self._cores = pick_cores(options.cores, os.sched_getaffinity(0))

    def resolve(self, scenario: str, settings: Sequence[str]) -> Scenario:
        return knobs.resolve(self.rxsim, scenario, settings)

    def check(self, scenario: Scenario) -> None:
        keys.check(scenario, self.rxsim.defaults, rules.judge)

    def image(self, scenario: Scenario, patches: Sequence[Path] = ()) -> Image:
        return self._bench.built(tree.recipe(scenario, patches))

    def contender(self, scenario: Scenario, patches: Sequence[Path] = ()) -> Contender:
        """Builds the kernel now, so that no build falls between two runs."""
        image = self.image(scenario, patches)

        def boot(number: int, window: Window) -> run.Run:
            parameters = {
                **config.parameters(scenario, scenario.integer("run.seed") + number),
                **self._bench.extra,
                **{f"host_core_{cpu}": core for cpu, core in enumerate(self._cores)},
                "round_trip_min_ns": math.ceil(window.low),
                "round_trip_max_ns": math.floor(window.high),
            }
            return run.boot(image, parameters, self._bench.time_limit)

        has_two = scenario["app.placement"] == "separate"
        return Contender(boot, str(scenario["host.core_distance"]) if has_two else None)
