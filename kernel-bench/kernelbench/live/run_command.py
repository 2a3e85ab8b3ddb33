"""`kernel-bench/run --cpu live`: a scenario, a sweep or a patch on two real cores."""

import argparse
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from .. import BenchError
from ..bench import Bench, given_settings
from ..process import note
from ..rxsim import Prediction
from ..scenario import Scenario, spell
from ..tables import key_table
from . import knobs, rules, tables, tree
from .bench import SCENARIO, LiveBench
from .figures import figures, profile
from .rounds import Series, alternate

# The least that rxsim takes. Two threads of one core can be nearer.
ROUND_TRIP_MIN_NS = 40
# A scenario's own runs are meant for simulated time, so these come from bench/live unless given.
TIMING = ("run.warmup", "run.duration", "run.replications")
SIDE_BY_SIDE_MAX = 4
LATE_PCT_MAX = 1


@dataclass(frozen=True)
class Point:
    label: str
    settings: list[str]
    scenario: Scenario


def plan_points(live: LiveBench, options: argparse.Namespace) -> list[Point]:
    given, usual = given_settings(options), live.resolve(str(SCENARIO), [])
    points = []
    for varied in knobs.sweep_points(live.rxsim, options.scenario, given, options.vary):
        asked = {setting.partition("=")[0] for setting in given + varied}
        adapts = live.resolve(options.scenario, given + varied)["nic.rx_usecs"] == "adaptive"
        taken = [key for key in (*TIMING, *["nic.rx_usecs"] * adapts) if key not in asked]
        settings = [*given, *varied, *(f"{key}={spell(usual[key])}" for key in taken)]
        points.append(Point(" ".join(varied), settings, live.resolve(options.scenario, settings)))
    if len({point.scenario["run.replications"] for point in points}) > 1:
        raise BenchError("all points run in turn, so run.replications cannot be varied")
    return points


def predict(live: LiveBench, name: str, point: Point, series: Series) -> Prediction:
    """At the distance that the cores had while they were measured."""
    round_trip = max(round(figures(series)["round_trip_ns"]), ROUND_TRIP_MIN_NS)
    settings = [*knobs.split(point.settings)[0], f"host.core_round_trip={round_trip}ns"]
    return live.rxsim.predict(name, [*settings, "run.replications=2"])


def cautions(label: str, series: Series) -> list[str]:
    where = f" at {label}" if label else ""
    if not series.runs:
        raise BenchError(f"the machine is too noisy{where}: {series.noise()}")
    found = [f"The machine is too noisy{where}: {series.noise()}."] if series.noise() else []
    if not series.gbps.median:
        found.append(f"Nothing was read{where}: memory.size cannot fill a batch or a packet.")
    elif (late := figures(series)["late_pct"]) > LATE_PCT_MAX:
        found.append(f"{late:.0f}% of packets waited for a buffer{where}; a NIC would drop them.")
    return found


def as_json(series: Series) -> dict[str, object]:
    return {
        **figures(series),
        "gbps_runs": [run.gbps for run in series.runs.values()],
        "noise": series.noise(),
        "profile": [
            {"core": core, "context": context, "function": function, "cycles": cycles}
            for (core, context, function), cycles in profile(series).items()
        ],
    }


def describe(live: LiveBench, options: argparse.Namespace, points: Sequence[Point]) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    release = live.image(points[0].scenario).release
    older = any(point.scenario["kernel.version"] != tree.SOURCE for point in points)
    return (
        f"Measured with rxsim's kernel bench: user-mode Linux {release}"
        f"{' with parts of 6.14' * older} and a NIC in software, on two cores of "
        f"{model[1] if model else 'an unknown CPU'}. The scenario is "
        f"{' '.join([options.scenario, *given_settings(options)])}."
    )


def run(bench: Bench, options: argparse.Namespace) -> None:
    if options.trace:
        raise BenchError("--trace needs virtual time, and --cpu live has none")
    live = LiveBench(bench, options)
    points = plan_points(live, options)
    if options.keys:
        print(key_table(points[0].scenario, live.rxsim.defaults, options.json, rules.judge))
        return
    for point in points:
        live.check(point.scenario)
    for patch in options.patch:
        tree.files_of(patch)
    # The patched kernel is built first, so that a patch that does not apply costs no build.
    sides: list[list[Path]] = [options.patch, []] if options.patch else [[]]
    contenders = [live.contender(point.scenario, side) for point in points for side in sides]
    every = alternate(contenders, points[0].scenario.integer("run.replications"))
    bases, patched = every[len(sides) - 1 :: len(sides)], every[::2] if options.patch else []
    labels = [point.label for point in points]
    warnings = [
        line for n, series in enumerate(every) for line in cautions(labels[n // len(sides)], series)
    ]

    if options.json:
        results = [
            {
                "settings": point.settings,
                "release": live.image(point.scenario).release,
                "kernel": as_json(bases[n]),
                **({"patched": as_json(patched[n])} if patched else {}),
                "rxsim": asdict(predict(live, options.scenario, point, bases[n])),
            }
            for n, point in enumerate(points)
        ]
        print(json.dumps({"version": 1, "scenario": options.scenario, "points": results}, indent=2))
    elif patched:
        pairs = list(zip(bases, patched, strict=True))
        print(tables.cover_letter(describe(live, options, points), labels, pairs))
    else:
        predictions = [
            predict(live, options.scenario, *both) for both in zip(points, bases, strict=True)
        ]
        speeds = [prediction.metrics["throughput_gbps"] or 0.0 for prediction in predictions]
        layout = tables.side_by_side if len(points) <= SIDE_BY_SIDE_MAX else tables.sweep
        print(layout(labels, bases, speeds))
    unknown = {setting for point in points for setting in knobs.split(point.settings)[1]}
    if unknown and not patched:
        note(f"rxsim's figures leave out {' '.join(sorted(unknown))}.")
    for line in dict.fromkeys(warnings):
        note(line)
