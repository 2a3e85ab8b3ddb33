"""Runs the designed points on real kernels, and writes the file that rxsim is scored against."""

import argparse
import csv
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import SCENARIOS, BenchError, cpu, design, geometry, keys, server_design
from .bench import Bench, add_options, exit_status, positive
from .design import Design
from .figures import Measurement
from .live import bench as live_bench
from .live import record_command as live_command
from .process import note
from .scenario import Scenario, spell

Row = dict[str, str]

FIGURES = [
    *("runs", "gbps", "gbps_min", "gbps_max", "runs_stalled", "runs_with_loss", "runs_not_up"),
    *("flows_silent", "drops_per_s", "retransmits_per_s", "timeouts_per_s", "enospc_per_s"),
    *("rcvbuf_bytes", "interrupts_per_s"),
]
SERVER_FIGURES = [
    *("runs", "gbps", "gbps_min", "gbps_max", "segments_per_s", "packets_per_request"),
    *("packet_segments", "skb_segments", "pages_held", "acks_per_s"),
    *("latency_p50_us", "latency_p99_us", "step_timeout_pct", "peak_bytes"),
]
SERIES = ("knee", "picture")
# A driver's file sets these. A row spells them out, so that it outlives changes to that file.
DRIVERS_NIC_KEYS = ("nic.rx_buf_len", "nic.hw_gro_max_flows")
# As in rxsim's score.
FULL = 0.98
KNEE_STEP = 1.03
KNEE_STEPS_EACH_WAY = 4


class Recorder:
    """Rows are saved as they finish, so that a stopped recording can go on."""

    def __init__(self, bench: Bench, path: Path, figures: list[str]) -> None:
        self._figures = figures
        self._columns = [
            *("id", "group", "series", "split", "kernel", "full_rate_gbps"),
            *figures,
            *("scenario", "settings"),
        ]
        self._bench = bench
        self._path = path
        self._lock = threading.Lock()
        self._rows: dict[str, Row] = {}
        if path.exists():
            with open(path, newline="", encoding="utf-8-sig") as file:
                reader = csv.DictReader(file)
                if reader.fieldnames != self._columns:
                    raise BenchError(f"{path} is not a file of recorded points; pass another --out")
                # A row that was cut short is run again.
                self._rows = {row["id"]: row for row in reader if row["settings"]}
        self.save()

    def save(self) -> None:
        draft = self._path.with_name(self._path.name + ".new")
        with open(draft, "w", newline="") as file:
            writer = csv.DictWriter(file, self._columns, lineterminator="\n")
            writer.writeheader()
            writer.writerows(self._rows[name] for name in sorted(self._rows))
        draft.replace(self._path)

    def _resolve(self, plan: Design, settings: list[str]) -> Scenario:
        return self._bench.rxsim.resolve(str(SCENARIOS / f"{plan.scenario}.toml"), settings)

    def _pinned(self, plan: Design) -> tuple[Scenario, list[str]]:
        settings = plan.settings
        if plan.group not in server_design.POINTS:
            settings += design.drivers_rules(self._bench.rxsim, plan.values["nic.driver"])
        scenario, given = self._resolve(plan, settings), {one.partition("=")[0] for one in settings}
        pinned = [
            f"{key}={spell(scenario[key])}"
            for key, verdict in keys.classify(scenario, self._bench.rxsim.defaults).items()
            if key.startswith(("driver.", *DRIVERS_NIC_KEYS))
            and verdict.status == "honoured"
            and key not in given
        ]
        return scenario, settings + pinned

    def _measure(self, plan: Design, settings: list[str]) -> tuple[Scenario, Measurement]:
        scenario = self._resolve(plan, settings)
        return scenario, self._bench.measure(scenario)

    def _record(self, plan: Design, settings: list[str], memory: int, full: float) -> None:
        name = f"{plan.name}-{memory >> 10:06}KiB" if plan.group in SERIES else plan.name
        if name in self._rows:
            return
        settings = [*settings, f"memory.size={memory >> 10}KiB"]
        scenario, measurement = self._measure(plan, [*settings, "run.replications=1"])
        # Without loss, the seeds of a stream differ by next to nothing.
        has_lost = measurement.figures()["runs_with_loss"]
        seeds_differ = has_lost or plan.group in ("trap", "moderation")
        # One long run gives a collective a firmer 99th percentile than three short ones.
        if seeds_differ and plan.group not in server_design.COLLECTIVES:
            others = self._measure(plan, [*settings, "run.seed=2", "run.replications=2"])[1]
            measurement = Measurement(measurement.runs + others.runs, measurement.seconds)
        figures = measurement.figures()
        row = {
            "id": name,
            "group": plan.group,
            "series": plan.name if plan.group in SERIES else "",
            "split": plan.split,
            "kernel": self._bench.image(scenario).release,
            "full_rate_gbps": f"{full:.6g}",
            **{figure: f"{figures[figure]:.6g}" for figure in self._figures},
            "scenario": plan.scenario,
            "settings": " ".join([*settings, f"run.replications={len(measurement.runs)}"]),
        }
        with self._lock:
            self._rows[name] = row
            self.save()
        note(f"{len(self._rows)} points: {name}")

    def _knee_sizes(
        self, plan: Design, scenario: Scenario, settings: list[str], full: float
    ) -> list[int]:
        """Sizes around the one at which the first seed reaches full rate."""
        estimate = design.memory_for(scenario, full, 1)

        def size(step: int) -> int:
            return geometry.round_up(round(estimate * KNEE_STEP**step), 4 * geometry.PAGE)

        short, enough = -24, 40
        while enough - short > 1:
            middle = (short + enough) // 2
            probe = [*settings, f"memory.size={size(middle)}B", "run.replications=1"]
            if self._measure(plan, probe)[1].gbps >= FULL * full:
                enough = middle
            else:
                short = middle
        return [size(enough + step) for step in range(-KNEE_STEPS_EACH_WAY, KNEE_STEPS_EACH_WAY)]

    def record(self, plan: Design) -> None:
        done = sum(plan.name in (row["id"], row["series"]) for row in list(self._rows.values()))
        if done == {"picture": None, "knee": 2 * KNEE_STEPS_EACH_WAY}.get(plan.group, 1):
            return
        scenario, settings = self._pinned(plan)
        full = cpu.full_rate_gbps(scenario)
        if plan.group == "random" and scenario["traffic.pattern"] == "requests":
            ample = [f"memory.size={server_design.MEMORY}", "run.replications=1"]
            full = self._measure(plan, settings + ample)[1].gbps
        if plan.group == "knee":
            sizes = self._knee_sizes(plan, scenario, settings, full)
        elif plan.group == "picture":
            sizes = [mib << 20 for mib in design.PICTURE_MIB]
        elif plan.group in (*server_design.POINTS, "moderation"):
            sizes = [server_design.MEMORY]
        else:
            sizes = [design.memory_for(scenario, full, plan.memory_share)]
        for size in sizes:
            self._record(plan, settings, size, full)


def record(options: argparse.Namespace) -> None:
    if options.cpu and (options.servers or options.jobs):
        raise BenchError("--cpu live runs one kernel at a time, and no servers")
    if options.cpu:
        live_command.record(Bench(options), options)
        return
    if options.seconds or options.cores:
        raise BenchError("--seconds and --cores need --cpu live")
    designs = server_design.designs() if options.servers else design.designs()
    plans = [plan for plan in designs if plan.name.startswith(options.only)]
    if not plans:
        raise BenchError(f"no point's name starts with {options.only!r}")
    name, figures = ("servers", SERVER_FIGURES) if options.servers else ("points", FIGURES)
    recorder = Recorder(Bench(options), options.out or SCENARIOS / f"kernel/{name}.csv", figures)

    def attempt(plan: Design) -> bool:
        try:
            recorder.record(plan)
        except BenchError as error:
            note(f"{plan.name}: {error}")
            return False
        return True

    pool = ThreadPoolExecutor(options.jobs or os.cpu_count())
    try:
        failures = list(pool.map(attempt, plans)).count(False)
    finally:
        pool.shutdown(cancel_futures=True)
    if failures:
        raise BenchError(f"{failures} of {len(plans)} points or series failed")


def main() -> int:
    parser = argparse.ArgumentParser(prog="kernel-bench/record", description=__doc__)
    add = parser.add_argument
    add(
        "--out",
        metavar="FILE",
        type=Path,
        help="points that it already has are kept (default: in scenarios/kernel)",
    )
    add("--servers", action="store_true", help="the points with requests, messages, steps and loss")
    add("--only", metavar="PREFIX", default="", help="only points whose name starts with this")
    add("--jobs", metavar="N", type=positive, help="kernels at a time (default: one a core)")
    add("--cpu", choices=["live"], help="the pairs of software and HW GRO on two real cores")
    add("--seconds", metavar="N", type=positive, help="with --cpu live, begin no pair after this")
    live_bench.add_options(parser)
    add_options(parser)
    options = parser.parse_args()
    return exit_status(lambda: record(options))
