#!/usr/bin/env python3
"""Holds runs that find their own length against runs of the whole second, on random scenarios.

Usage: scripts/check_lengths.py [SCENARIOS [SEED]]
RXSIM names the program.
"""

import json
import os
import random
import subprocess
import sys
from typing import Any

from check_verdicts import CHOICES

RXSIM = os.environ.get("RXSIM", "rxsim")
HOSTS = ["hosts/spr-idpf", "hosts/icx-mlx5", "hosts/epyc-mlx5", "talk/base"]
MORE = {
    "kernel.version": "6.12 6.14 7.3",
    "traffic.pattern": "bulk bulk bulk bulk poisson paced",
    "traffic.offered": "10Gbps 20Gbps 40Gbps",
    "app.hold_distribution": "fixed fixed fixed lognormal",
}
LONG = ["run.warmup=200ms", "run.duration=1s"]
WITHIN = 0.02
RIGHT_MIN_PCT = 98


def run(host: str, settings: list[str]) -> Any:
    words = [RXSIM, "run", host, "--json", "--no-range", "--quiet", "--set=run.replications=3"]
    words += [f"--set={setting}" for setting in settings]
    return json.loads(subprocess.run(words, capture_output=True, check=True).stdout)


def main(count: int = 300, seed: int = 1) -> int:
    dice = random.Random(seed)
    early = wrong = stalls = missed = 0
    for _ in range(count):
        host = dice.choice(HOSTS)
        settings = [f"{key}={dice.choice(text.split())}" for key, text in (CHOICES | MORE).items()]
        own, long = run(host, settings), run(host, settings + LONG)
        early += own["window"]["warmup_s"] < 0.2
        stalls += long["bottleneck"] == "stall"
        is_missed = long["bottleneck"] == "stall" and own["bottleneck"] != "stall"
        gbps, truth = own["metrics"]["throughput_gbps"], long["metrics"]["throughput_gbps"]
        is_off = abs(gbps - truth) > max(WITHIN * truth, long["ci95"]["throughput_gbps"])
        # A run that went on for longer than the second is the better of the two.
        is_wrong = is_off and own["window"]["warmup_s"] <= 0.2
        missed += is_missed
        wrong += is_wrong
        if is_wrong or is_missed:
            print(f"{gbps:.1f} for {truth:.1f}, {own['window']}: {host}", *settings, flush=True)
    print(f"{count - wrong} of {count} agree, and {early} ended within their warm-up.")
    print(f"{missed} of {stalls} stalls were missed.")
    return int(100 * (count - wrong) < RIGHT_MIN_PCT * count or missed > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
