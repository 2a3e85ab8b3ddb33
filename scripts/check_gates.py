#!/usr/bin/env python3
"""Counts what `--baseline` makes of built-in hosts that are unchanged, slower, or slower to answer.

Usage: scripts/check_gates.py [TRIALS_PER_HOST]
RXSIM names the program. Each sweep has other seeds than its baseline, so even no change is noisy.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from typing import Any

RXSIM = os.environ.get("RXSIM", "rxsim")
RUN = ["run.warmup=30ms", "run.duration=50ms", "run.replications=3"]
HASHED = "nic.queues=4 traffic.flows=4 link.mtu=9000"
POISSON = "traffic.pattern=poisson traffic.offered=20Gbps"
# A host with its settings, what takes 10% of its rate away, and what at least doubles its p99.
HOSTS = [
    ("hosts/spr-idpf", "", "host.clock=3.33GHz", "app.pause=12ms app.pause_interval=20ms"),
    ("hosts/skx-mlx5", "", "host.clock=3.04GHz", ""),
    ("hosts/epyc-mlx5", "", "host.clock=3.28GHz", ""),
    ("hosts/icx-mlx5", HASHED, "host.clock=2.7GHz", ""),
    ("hosts/icx-mlx5", POISSON, "link.rate=19.1Gbps", "nic.rx_usecs=300us nic.rx_frames=off"),
    ("hosts/gpu-400g", "", "link.rate=360Gbps", "nic.rx_usecs=200us nic.rx_frames=off"),
    ("talk/devmem-2cpu-hwgro", "", "host.clock=3.33GHz", ""),
    ("talk/zcrx-2cpu-swgro", "", "host.clock=3.33GHz", ""),
    ("servers/kv-cache", "", "traffic.requests_per_s=360k", "link.rtt=180us"),
    ("servers/storage-zcrx", "", "traffic.requests_per_s=72k", "link.rtt=250us"),
]


def sweep(host: str, words: str, *more: str) -> Any:
    line = [RXSIM, "sweep", host, "--json", "--quiet", "--no-range", "--replace", *more]
    line += ["--metric=latency.p99_us"] + [f"--set={word}" for word in RUN + words.split()]
    return json.loads(subprocess.run(line, capture_output=True, check=False).stdout)


def outcome(result: Any) -> str:
    if result["passed"]:
        return "passed"
    return "missed" if any(one["missed"] for one in result["checks"]) else "inconclusive"


def main(trials: int = 20) -> int:
    totals: dict[str, Counter[str]] = {kind: Counter() for kind in ("unchanged", "loss", "tail")}
    with tempfile.TemporaryDirectory() as folder:
        before, after = f"{folder}/before", f"--out={folder}/after"
        for host, words, loss, tail in HOSTS:
            for seed in range(trials):
                old = sweep(host, f"{words} run.seed={seed}", f"--out={before}")
                for kind, change in {"unchanged": "", "loss": loss, "tail": tail}.items():
                    if kind != "unchanged" and not change:
                        continue
                    changed = f"{words} {change} run.seed={trials + seed}"
                    new = sweep(host, changed, f"--baseline={before}", after)
                    totals[kind][outcome(new)] += 1
                    if seed == 0 and change:
                        metric = "throughput_gbps" if kind == "loss" else "latency.p99_us"
                        figures = [one["points"][0]["metrics"][metric] for one in (old, new)]
                        print(f"{host} {change}: {metric} goes from {figures[0]} to {figures[1]}")
    for kind, outcomes in totals.items():
        print(f"{kind}: {dict(outcomes)}")
    alarms = totals["unchanged"].total() - totals["unchanged"]["passed"]
    return int(alarms + totals["loss"]["passed"] + totals["tail"]["passed"] > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
