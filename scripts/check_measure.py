#!/usr/bin/env python3
"""Holds a measured host against iperf3 and Redis on a veth pair, at random points.

Usage: scripts/check_measure.py MEASURED.toml [SEED]
It needs root, two idle CPUs, ethtool, iperf3 before 3.16, which has one thread, and Redis.
RXSIM names the program.
"""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from math import log2
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple, TypeVar

from namespaces import ADDRESS, RECEIVER, SENDER, connect, inside, run, running

RXSIM = os.environ.get("RXSIM", "rxsim")
POINTS, ROUNDS, CALIBRATIONS = 24, 5, 12
CORE = {SENDER: 0, RECEIVER: 1}
VETH = ["nic.driver=veth", "app.workers=1", "app.placement=same"]
Figures = dict[str, float]


class Stream(NamedTuple):
    mtu: int
    size: int
    flows: int

    def settings(self) -> list[str]:
        sizes = [f"{key}={self.size}B" for key in ("app.read_size", "sender.write_size")]
        return [*VETH, f"link.mtu={self.mtu}", f"traffic.flows={self.flows}", *sizes]


class Server(NamedTuple):
    command: str
    size: int
    flows: int

    def settings(self) -> list[str]:
        # What the protocol adds to a value. Redis reads 16 KiB at a time.
        sizes = {"set": (self.size + 44, 5), "get": (36, self.size + 8)}[self.command]
        text = f"""traffic.pattern=requests link.mtu=1500 traffic.flows={self.flows}
            traffic.request_size={sizes[0]}B traffic.response_size={sizes[1]}B app.read_size=16KiB"""
        return VETH + text.split()


Point = TypeVar("Point", Stream, Server)


def pinned(space: str, command: str) -> list[str]:
    return ["taskset", "-c", str(CORE[space]), *command.split()]


def napi_thread(space: str) -> int:
    """Sets one end up as `rxsim measure` does, and returns the thread that polls it."""

    def threads() -> set[str]:
        found = subprocess.run(["pgrep", "^napi/"], capture_output=True, text=True, check=False)
        return set(found.stdout.split())

    before = threads()
    run(*inside(space, "ethtool", "-K", "eth0", "tso", "off", "gro", "on"))
    run(*inside(space, "sh", "-c", "echo 1 > /sys/class/net/eth0/threaded"))
    (thread,) = map(int, threads() - before)
    os.sched_setaffinity(thread, {CORE[space]})
    return thread


def set_mtu(mtu: int) -> None:
    for space in CORE:
        run(*f"ip -n {space} link set eth0 mtu {mtu}".split())


def iperf3(point: Stream, napi: int) -> Figures:
    def counts(reader: int) -> list[float]:
        stats = (Path(f"/proc/{task}/schedstat").read_text() for task in (reader, napi))
        read = Path(f"/proc/{reader}/io").read_text().split()[1]
        return [time.monotonic_ns(), sum(int(text.split()[0]) for text in stats), int(read)]

    set_mtu(point.mtu)
    client = f"iperf3 -c {ADDRESS} -t 60 -l {point.size} -P {point.flows}"
    with (
        running(RECEIVER, *pinned(RECEIVER, "iperf3 -s")) as reader,
        running(SENDER, *pinned(SENDER, client)),
    ):
        first = counts(reader)
        time.sleep(0.3)
        wall, cpu, read = (new - old for new, old in zip(counts(reader), first, strict=True))
    return {"ns_per_page": 4096 * cpu / read, "throughput_gbps": 8 * read / wall}


def redis(point: Server) -> Figures:
    def benchmark(command: str, count: int) -> dict[str, str]:
        options = f"-h {ADDRESS} --csv -t {command} -d {point.size} -c {point.flows} -n {count}"
        words = inside(SENDER, *pinned(SENDER, f"redis-benchmark {options}"))
        text = subprocess.run(words, capture_output=True, text=True, check=True).stdout
        return next(csv.DictReader(text.splitlines()))

    benchmark("set", point.flows)
    row = benchmark(point.command, 30_000)
    return {
        "requests_per_s": float(row["rps"]),
        "latency.p99_us": 1e3 * float(row["p99_latency_ms"]),
    }


def in_rounds(
    points: Sequence[Point], measure: Callable[[Point], Figures], dice: random.Random
) -> list[Figures]:
    """Each point's medians. The points take turns, because the machine's speed drifts."""
    runs: list[list[Figures]] = [[] for _ in points]
    for _ in range(ROUNDS):
        for at in dice.sample(range(len(points)), len(points)):
            runs[at].append(measure(points[at]))
    return [{name: median(one[name] for one in own) for name in own[0]} for own in runs]


def predict(host: str, points: Sequence[Point]) -> list[Figures]:
    def one(point: Point) -> Figures:
        words = [
            RXSIM,
            "run",
            host,
            "--json",
            "--no-range",
            *(f"--set={s}" for s in point.settings()),
        ]
        found = json.loads(subprocess.run(words, capture_output=True, check=True).stdout)
        ghz = float(found["scenario"]["host.clock"].removesuffix("GHz"))
        return {**found["metrics"], "ns_per_page": found["metrics"]["cycles_per_page"] / ghz}

    return [one(point) for point in points]


def error(name: str, real: list[Figures], model: list[Figures], skip: int = -1) -> float:
    pairs = enumerate(zip(model, real, strict=True))
    return mean(100 * abs(one[name] / truth[name] - 1) for at, (one, truth) in pairs if at != skip)


def anchored(name: str, real: list[Figures], model: list[Figures]) -> float:
    """Each point in turn sets the scale for the others."""

    def with_anchor(at: int) -> float:
        scale = real[at][name] / model[at][name]
        return error(name, real, [{name: scale * one[name]} for one in model], at)

    return mean(map(with_anchor, range(len(real))))


def report(title: str, name: str, real: list[Figures], model: list[Figures]) -> None:
    guess = anchored(name, real, [{name: 1}] * len(real))
    figures = f"{error(name, real, model):.0f}% off, {anchored(name, real, model):.0f}% anchored"
    print(f"{title}, {len(real)} points: {figures}, {guess:.0f}% by guessing no change", flush=True)


def calibrations(
    title: str,
    host: str,
    points: list[Stream],
    real: list[Figures],
    before: list[Figures],
    folder: str,
) -> None:
    errors = []
    for at, point in enumerate(points[:CALIBRATIONS]):
        out, given = f"{folder}/calibrated.toml", f"throughput_gbps={real[at]['throughput_gbps']}"
        link = Path(folder, "link.txt")
        link.write_text(f"2: eth0: <BROADCAST,UP> mtu {point.mtu} qdisc noqueue state UP\n")
        words = [RXSIM, "calibrate", host, str(link), given, "--out", out, "--replace", "--quiet"]
        words += [f"--set={setting}" for setting in point.settings()]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        if done.returncode:
            print(done.stderr, end="", file=sys.stderr)
            continue
        errors.append([error("ns_per_page", real, it, at) for it in (before, predict(out, points))])
    old, new = map(mean, zip(*errors, strict=True))
    print(f"{title}: {old:.0f}% off, and {new:.0f}% after each of {len(errors)} throughputs")


def main(host: str, seed: str = "1") -> None:
    dice = random.Random(int(seed))

    def between(low: int, high: int) -> int:
        return round(low * 2 ** (dice.random() * log2(high / low)))

    mtus = [1500, 1500, 2500, 4148, 6000, 9000]
    streams = [
        Stream(dice.choice(mtus), 1024 * between(2, 256), between(1, 128)) for _ in range(POINTS)
    ]
    servers = [
        Server(dice.choice(["set", "get"]), between(16, 16384), between(2, 256))
        for _ in range(POINTS)
    ]
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        connect(stack)
        napi = {space: napi_thread(space) for space in CORE}[RECEIVER]
        streamed = in_rounds(streams, lambda point: iperf3(point, napi), dice)
        set_mtu(1500)
        server = pinned(
            RECEIVER, f"redis-server --bind {ADDRESS} --protected-mode no --dir {folder}"
        )
        with running(RECEIVER, *server, "--save", ""):
            served = in_rounds(servers, redis, dice)

        predicted = predict(host, streams)
        for title, is_small in (("16 KiB or more", False), ("under 16 KiB", True)):
            own = [at for at, one in enumerate(streams) if (one.size < 16384) == is_small]
            real, model = [streamed[at] for at in own], [predicted[at] for at in own]
            report(f"iperf3's time for a byte, in calls of {title}", "ns_per_page", real, model)
        model = predict(host, servers)
        report("Redis's rate", "requests_per_s", served, model)
        report("Redis's p99", "latency.p99_us", served, model)

        clock = tomllib.loads(Path(host).read_text())["host"]["clock"]
        unmeasured = Path(folder, "unmeasured.toml")
        unmeasured.write_text(f'extends = "hosts/epyc-mlx5"\nhost.clock = "{clock}"\n')
        for title, file, before in (
            ("hosts/epyc-mlx5", str(unmeasured), predict(str(unmeasured), streams)),
            ("the measured host", host, predicted),
        ):
            calibrations(f"iperf3 with {title}", file, streams, streamed, before, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
