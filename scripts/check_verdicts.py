#!/usr/bin/env python3
"""Holds the bottleneck that rxsim names against relieving every resource in turn.

Usage: scripts/check_verdicts.py [SCENARIOS [SEED [RELIEF_SEED]]]
RXSIM names the program. SEED draws the scenarios. Their verdicts have a run.seed of 1, and their
reliefs that of RELIEF_SEED.
"""

import json
import os
import random
import re
import subprocess
import sys
from typing import Any

RXSIM = os.environ.get("RXSIM", "rxsim")
GAIN = 1.15
# Reliefs this near the best are as good, since noise orders them.
TIE = 0.95
RIGHT_MIN_PCT = 95

CHOICES = {
    "app.api": "copy copy devmem devmem devmem zcrx",
    "app.placement": "same separate separate",
    "nic.driver": "idpf mlx5 bnxt gve",
    "nic.gro": "sw sw hw",
    "nic.rx_ring": "256 512 1024 2048 4096",
    "nic.queues": "1 1 1 2 4",
    "traffic.flows": "1 1 1 2 4 8",
    "link.rate": "25Gbps 50Gbps 100Gbps 200Gbps 400Gbps",
    "link.mtu": "1500 4168 9000",
    "link.rtt": "20us 50us 100us 300us 1ms",
    "host.clock": "2GHz 3GHz 4GHz",
    "memory.size": "16MiB 32MiB 64MiB 128MiB 256MiB",
    "app.hold": "0us 0us 500us 2ms 5ms",
    "app.release_batch": "1 32 128 512",
    "app.work_per_byte": "0 0 0 0.2",
    "sender.send_buffer": "1MiB 4MiB 16MiB",
    "kernel.tcp_rmem_max": "2MiB 6MiB 64MiB",
}
# The keys that give more of a resource, each with its factor.
SENDER = [f"costs.sender_{name}.cycles" for name in ("packet", "ack", "copy", "devmem", "io_uring")]
RELIEFS: dict[str, dict[str, float]] = {
    "link": {"link.rate": 2},
    "sender": dict.fromkeys(SENDER, 0.5),
    "tcp_window": {"sender.send_buffer": 2, "kernel.tcp_rmem_max": 2},
    "rx_ring": {"nic.rx_ring": 2},
    "memory": {"memory.size": 2},
    "completion_queue": {"app.cq_entries": 2},
    "memory_bandwidth": {"host.memory_bandwidth": 2},
    # The sender has the same clock, and must stay as it is.
    "cpu": {"host.clock": 2, **dict.fromkeys(SENDER, 2)},
}


def run(settings: list[str]) -> Any:
    words = [RXSIM, "run", "hosts/spr-idpf", "--json", "--no-range", "--set=run.replications=3"]
    words += [f"--set={setting}" for setting in settings]
    return json.loads(subprocess.run(words, capture_output=True, check=True).stdout)


def scaled(value: object, factor: float) -> str:
    number, unit = re.findall(r"([\d.]+)(.*)", str(value))[0]
    return f"{float(number) * factor:.12g}{unit}"


def main(count: int = 150, seed: int = 1, relief_seed: int = 1) -> int:
    dice = random.Random(seed)
    counted = right = among = stalls = 0
    for _ in range(count):
        settings = [f"{key}={dice.choice(values.split())}" for key, values in CHOICES.items()]
        result = run(settings)
        named = [re.sub(r".*_cpu", "cpu", name) for name in result["bottlenecks"]]
        gains = {}
        for resource, factors in RELIEFS.items():
            more = [f"{key}={scaled(result['scenario'][key], by)}" for key, by in factors.items()]
            relieved = run([*settings, *more, f"run.seed={relief_seed}"])
            gains[resource] = relieved["metrics"]["throughput_gbps"]
        best = max(gains.values())
        if best <= GAIN * result["metrics"]["throughput_gbps"]:
            continue
        # A stall is no resource, so what it is said to be short of counts.
        stalls += named[0] == "stall"
        named = [name for name in named if name != "stall"] or named
        hits = [gains.get(name, 0) >= TIE * best for name in named]
        counted, right, among = counted + 1, right + hits[0], among + any(hits)
        if not hits[0]:
            figures = " ".join(f"{name}={gbps:.1f}" for name, gbps in gains.items())
            now = result["metrics"]["throughput_gbps"]
            print(
                f"{result['bottlenecks']} at {now:.1f}, {figures}: {' '.join(settings)}", flush=True
            )
    print(
        f"A relief gains over 15% in {counted} of {count} scenarios, of which {stalls} stall.",
        f"The first resource named helps most in {right}, and one of those named in {among}.",
    )
    return int(100 * right < RIGHT_MIN_PCT * counted)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
