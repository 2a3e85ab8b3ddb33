#!/usr/bin/env python3
"""Holds random hosts against laws that relate one answer to another.

Usage: scripts/check_laws.py [SCENARIOS [FIRST_SEED]]
RXSIM names the program. More of a resource may lose, as it can on a real host, but then rxsim must
say why. A law that is broken prints the command that shows it.
"""

import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

RXSIM = os.environ.get("RXSIM", "rxsim")
GBPS = "throughput_gbps"
# A suspect of the first is run again with the second.
LENGTHS = [
    ["run.warmup=10ms", "run.duration=15ms", "run.replications=2"],
    ["run.warmup=100ms", "run.duration=150ms", "run.replications=4"],
]
NOTABLE = 0.1
# These warnings are a reason for a loss by themselves.
REASONS = {"trapped", "buffer_wasted", "rings_unfilled"}
UNITS = {
    "MHz": "host.clock",
    "Mbps": "link.rate traffic.offered",
    "ns": "link.rtt app.hold app.service_time nic.rx_usecs",
    "KiB": "memory.size kernel.tcp_rmem_max sender.send_buffer",
    "B": "app.read_size traffic.request_size traffic.message_size",
}
UNIT_OF = {key: unit for unit, keys in UNITS.items() for key in keys.split()}
NUDGED = [*UNIT_OF, "link.mtu", "app.release_batch", "traffic.requests_per_s"]
MORE = {"host.clock": 1.25, "nic.rx_ring": 2, "link.rate": 2, "memory.size": 2}

Values = dict[str, Any]
# A law, whether it held, and the command that shows it.
Finding = tuple[str, bool, list[str]]


def spelled(values: Values) -> list[str]:
    return [f"{key}={value}{UNIT_OF.get(key, '')}" for key, value in values.items()]


def traffic(dice: random.Random, queues: int, rate: int) -> Values:
    match dice.choice(["bulk"] * 4 + ["offered", "requests"]):
        case "offered":
            return {
                "traffic.pattern": dice.choice(["poisson", "paced"]),
                "traffic.offered": round(rate * dice.uniform(0.2, 0.8)),
                "traffic.message_size": dice.choice([16384, 65536]),
            }
        case "requests":
            return {
                "traffic.pattern": "requests",
                "traffic.flows": queues * dice.choice([4, 16]),
                "traffic.request_size": dice.choice([128, 4096, 65536]),
                "app.workers": queues,
                "app.service_time": dice.choice([2000, 5000, 20000]),
                "app.release_batch": 1,
            } | dice.choice([{}, {"traffic.requests_per_s": queues * 20000}])
    return {}


@dataclass
class Host:
    name: str
    values: Values

    @staticmethod
    def draw(dice: random.Random) -> "Host":
        name = dice.choice(["spr-idpf", "icx-mlx5", "skx-mlx5", "epyc-mlx5"])
        queues, ring = dice.choice([1, 1, 1, 2, 4, 8]), dice.choice([512, 1024, 2048, 4096])
        rate, mtu = dice.choice([10, 25, 50, 100, 200]) * 1000, dice.choice([1500, 4148, 9000])
        values: Values = {
            "host.clock": dice.randrange(2200, 3700),
            "link.rate": rate,
            "link.mtu": mtu,
            "link.rtt": dice.choice([20, 30, 50, 100, 200]) * 1000,
            "nic.queues": queues,
            "nic.rx_ring": ring,
            "nic.gro": dice.choice(["sw", "hw"]),
            "nic.steering": dice.choice(["rss", "round-robin"]),
            "traffic.flows": queues * dice.choice([1, 1, 2, 4]),
            "app.api": dice.choice(["copy", "copy", "devmem", "devmem", "zcrx"]),
            "app.placement": dice.choice(["same", "separate", "separate"]),
            "app.read_size": dice.choice([16, 64, 128, 1024]) << 10,
            "app.work_per_byte": dice.choice([0, 0, 0, 0.1, 0.5]),
            "kernel.version": dice.choice(["6.14", "7.3"]),
            "kernel.tcp_rmem_max": dice.choice([6, 16, 64]) << 10,
            "sender.send_buffer": dice.choice([4, 16]) << 10,
        }
        if values["app.api"] != "copy":
            rings = queues * ring * 4 * (1 if "idpf" in name else 1 + -(-mtu // 4096))
            values |= {
                "nic.steering": "round-robin",
                "memory.size": round(rings * dice.uniform(1, 2)) + (dice.choice([8, 16, 64]) << 10),
                "app.release_batch": dice.choice([1, 1, 64, 256]),
                "app.hold": dice.choice([0, 0, 100, 300, 1000]) * 1000,
            }
        values |= dice.choice([{}, {}, {}, {"nic.rx_usecs": dice.choice([8, 20, 50]) * 1000}])
        return Host(f"hosts/{name}", values | traffic(dice, queues, rate))

    def words(self, command: str, settings: list[str], *more: str) -> list[str]:
        sets = [f"--set={one}" for one in [*spelled(self.values), *settings]]
        return [command, self.name, *sets, *more]

    def scaled(self, key: str, factor: float) -> list[str]:
        return spelled({key: round(self.values[key] * factor)})


def ask(words: list[str]) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        command = [RXSIM, *words, "--json", "--quiet", "--jobs=1"]
        done = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, timeout=600, check=False
        )
    if done.returncode not in (0, 1):
        sys.exit(f"{shlex.join(command)}\n{done.stderr}")
    return json.loads(done.stdout)


def loses_for_a_reason(law: str, host: Host, base: list[str], change: list[str]) -> Finding:
    """Holds if the change keeps the throughput, or `compare` says why it does not."""
    for length in LENGTHS:
        words = host.words("compare", length + base, "--no-range", f"--with={','.join(change)}")
        result = ask(words)
        new = result["points"][0]["metrics"][GBPS][1]
        lost = -(new.get("change_pct") or 0) - (new.get("change_ci95_pct") or 0)
        has_reason = result["sides"][1]["why_slower"] or REASONS & set(result["warning_codes"])
        if lost <= 100 * NOTABLE or has_reason:
            return law, True, words
    return law, False, words


def monotony(host: Host, dice: random.Random) -> Iterator[Finding]:
    for key, factor in MORE.items():
        if key in host.values:
            yield loses_for_a_reason(f"more {key}", host, [], host.scaled(key, factor))
    for key in dice.sample([key for key in NUDGED if host.values.get(key, 0) > 50], 2):
        now, near = host.scaled(key, 1), host.scaled(key, dice.choice([0.98, 1.02]))
        for base, change in [(now, near), (near, now)]:
            yield loses_for_a_reason("a change of 2%", host, base, change)
    scenario = ask(host.words("run", LENGTHS[0], "--no-range"))["scenario"]
    costs = {key: value for key, value in scenario.items() if key.endswith((".cycles", ".remote"))}
    cheaper = [f"{key}={0.8 * value:.4f}" for key, value in costs.items() if value]
    yield loses_for_a_reason("cheaper costs", host, [], cheaper)


def seeds(host: Host) -> Iterator[Finding]:
    for length in LENGTHS:
        words = [
            host.words("run", [*length, "run.replications=5", f"run.seed={seed}"], "--no-range")
            for seed in (1, 77)
        ]
        one, other = map(ask, words)
        gap = abs(one["metrics"][GBPS] - other["metrics"][GBPS])
        room = one["ci95"][GBPS] + other["ci95"][GBPS] + 0.01 * one["metrics"][GBPS]
        if gap <= room:
            break
    yield "another seed agrees", gap <= room, words[1]


def agreement(host: Host) -> Iterator[Finding]:
    # A plan takes eight replications where RSS places the flows.
    length = [*LENGTHS[0], "run.replications=8"]
    words = host.words("run", length)
    run = ask(words)
    ranges = {name: ends for name, ends in run["range"].items() if None not in ends}
    means = {name: mean for name, mean in run["metrics"].items() if mean is not None}
    outside = [
        name
        for name, (low, high) in ranges.items()
        if name in means and not low * (1 - 1e-9) <= means[name] <= high * (1 + 1e-9)
    ]
    yield "the estimate is in its range", not outside, words
    is_possible = ranges[GBPS][1] <= host.values["link.rate"] / 1000
    yield "the range is possible", is_possible and min(min(ranges.values())) >= 0, words

    ring = host.values["nic.rx_ring"]
    rest = Host(host.name, {key: it for key, it in host.values.items() if key != "nic.rx_ring"})
    wanted = run["metrics"][GBPS], run["bottleneck"]
    words = rest.words("sweep", length, f"--vary=nic.rx_ring={ring // 2},{ring}", "--no-range")
    point = ask(words)["points"][1]
    yield "sweep equals run", (point["metrics"][GBPS], point["bottleneck"]) == wanted, words
    words = host.words("compare", length, f"--with=nic.rx_ring={ring // 2}", "--no-range")
    point = ask(words)["points"][0]
    found = point["metrics"][GBPS][0]["mean"], point["bottleneck"][0]
    yield "compare equals run", found == wanted, words
    question = [f"--target={GBPS}>=0", f"--minimize=nic.rx_ring={ring}", "--no-range"]
    words = rest.words("plan", length, *question)
    if (plan := ask(words))["met"]:
        yield "plan equals run", (plan["metrics"][GBPS], plan["bottleneck"]) == wanted, words


def findings(seed: int) -> list[Finding]:
    dice = random.Random(seed)
    host = Host.draw(dice)
    return [*monotony(host, dice), *(agreement(host) if seed % 2 else seeds(host))]


def main(count: int = 150, first: int = 0) -> int:
    tried, broken = Counter[str](), Counter[str]()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for found in pool.map(findings, range(first, first + count)):
            for law, held, words in found:
                tried[law] += 1
                broken[law] += not held
                if not held:
                    print(f"Broken: {law}\n  {shlex.join(['rxsim', *words])}", flush=True)
    for law, times in tried.items():
        print(f"{law:32}{times:6} tried{broken[law]:6} broken")
    return int(broken.total() > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
