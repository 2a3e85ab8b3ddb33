"""Runs a scenario or a sweep on the real kernel, and prints its figures beside rxsim's."""

import argparse
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from . import BenchError, cpu, keys, tables
from .bench import Bench, add_options, exit_status, given_settings, positive
from .live import bench as live_bench
from .live import run_command as live_command
from .live.tree import VERSIONS
from .process import note
from .rxsim import Rxsim
from .scenario import Scenario
from .source import SUITES


@dataclass(frozen=True)
class Point:
    varied: list[str]
    overlay: list[str]
    settings: list[str]
    scenario: Scenario


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="kernel-bench/run", description=__doc__)
    add = parser.add_argument
    add("scenario", metavar="SCENARIO", help="a scenario file, or the name of a built-in one")
    add("--set", metavar="KEY=VALUE", action="append", default=[], help="as in rxsim run")
    add("--vary", metavar="KEY=VALUES", action="append", default=[], help="as in rxsim sweep")
    add("--kernel", choices=sorted({*SUITES, *VERSIONS}), help="set kernel.version on both sides")
    add(
        "--cpu",
        choices=[*cpu.MODES, "live"],
        help="give both sides the CPU of scenarios/bench/MODE.toml; `live` gives the kernel real cores",
    )
    add(
        "--patch",
        metavar="FILE",
        type=Path,
        action="append",
        default=[],
        help="with --cpu live, measure a kernel patch against its base; repeat it for a series",
    )
    add("--seeds", metavar="N", type=positive, help="set run.replications on both sides")
    add("--json", action="store_true", help="print one JSON object in place of the table")
    add("--trace", metavar="FILE", type=Path, help="write the first run's time series as CSV")
    add("--keys", action="store_true", help="run nothing; say what the bench makes of each key")
    add("--source", metavar="TARBALL", type=Path, help="a kernel's source, in place of Debian's")
    add_options(parser)
    live_bench.add_options(parser)
    return parser.parse_args()


def plan_points(rxsim: Rxsim, options: argparse.Namespace) -> list[Point]:
    given = given_settings(options)
    points = []
    for varied in rxsim.sweep_points(options.scenario, given, options.vary):
        scenario = rxsim.resolve(options.scenario, given + varied)
        overlay = cpu.overlay(rxsim, options.cpu, scenario) if options.cpu else []
        asked = {setting.partition("=")[0] for setting in given + varied}
        if clashes := [setting for setting in overlay if setting.partition("=")[0] in asked]:
            raise BenchError(
                f"--cpu {options.cpu} needs {clashes[0]}, but you set or vary that key"
            )
        settings = given + varied + overlay
        points.append(Point(varied, overlay, settings, rxsim.resolve(options.scenario, settings)))
    return points


def run(options: argparse.Namespace) -> None:
    bench = Bench(options, options.source)
    if options.cpu == "live":
        live_command.run(bench, options)
        return
    if options.patch or options.cores:
        raise BenchError("--patch and --cores need --cpu live")
    points = plan_points(bench.rxsim, options)
    if options.cpu:
        changed = [setting for setting in points[0].overlay if not setting.startswith("costs.")]
        note(" ".join([f"Both sides have {cpu.SUMMARIES[options.cpu]}.", *changed]))
    if options.keys:
        print(tables.key_table(points[0].scenario, bench.rxsim.defaults, options.json))
        return
    if options.trace and len(points) > 1:
        raise BenchError(f"--trace takes one point, and this sweep has {len(points)}")
    for point in points:
        keys.check(point.scenario, bench.rxsim.defaults)
    if options.trace:
        options.trace.touch()
    for release in sorted({bench.image(point.scenario).release for point in points}):
        note(f"Linux {release}")

    width = max(len(" ".join(point.varied)) for point in points)
    if len(points) > 1 and not options.json:
        print(tables.line("Gbit/s", width, tables.SWEEP_HEADINGS))
    results = []
    for point in points:
        measurement = bench.measure(point.scenario, options.trace)
        prediction = bench.rxsim.predict(options.scenario, point.settings)
        if options.json:
            results.append(
                {
                    "settings": point.settings,
                    "release": bench.image(point.scenario).release,
                    "full_rate_gbps": cpu.full_rate_gbps(point.scenario),
                    "kernel": {**measurement.figures(), "gbps_runs": measurement.gbps_runs},
                    "rxsim": asdict(prediction),
                }
            )
        elif len(points) > 1:
            cells = tables.sweep_cells(measurement, prediction)
            print(tables.line(" ".join(point.varied), width, cells), flush=True)
        else:
            print(tables.point_table(measurement, prediction))
    if options.json:
        print(json.dumps({"version": 1, "scenario": options.scenario, "points": results}, indent=2))


def main() -> int:
    options = parse_options()
    return exit_status(lambda: run(options))
