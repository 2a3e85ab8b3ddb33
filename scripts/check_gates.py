#!/usr/bin/env python3
"""Plants a loss of 0, 2 and 10% in sweeps, and counts what `--baseline` makes of it.

Usage: scripts/check_gates.py [SWEEPS]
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
RUN = ["run.warmup=100ms", "run.duration=100ms", "run.replications=3"]
# The clock plants the loss, since a core limits each of these.
CLOCK_GHZ = 3.73
HOSTS = {
    "steady": ["talk/devmem-2cpu-swgro"],
    "noisy": ["talk/devmem-1cpu-hwgro", "--set=app.release_batch=128"],
    "very noisy": ["talk/devmem-1cpu-swgro", "--set=memory.size=40MiB"],
}
# A mean of this many replications stands for the truth.
MANY = 300


def sweep(host: list[str], settings: list[str], *more: str) -> Any:
    words = [RXSIM, "sweep", *host, "--json", "--quiet", "--no-range", "--replace", *more]
    words += [f"--set={setting}" for setting in RUN + settings]
    return json.loads(subprocess.run(words, capture_output=True, check=False).stdout)


def truth(host: list[str], clock: float, folder: str) -> tuple[float, float]:
    """The mean throughput, and the standard deviation of one replication."""
    settings = [f"host.clock={clock:.4f}GHz", f"run.replications={MANY}", "run.seed=999999"]
    point = sweep(host, settings, f"--out={folder}/truth")["points"][0]
    return point["metrics"]["throughput_gbps"], point["ci95"]["throughput_gbps"] * MANY**0.5 / 1.97


def main(count: int = 40) -> int:
    wrong = 0
    with tempfile.TemporaryDirectory() as folder:
        for name, host in HOSTS.items():
            mean, deviation = truth(host, CLOCK_GHZ, folder)
            print(f"{name}: a replication varies by {100 * deviation / mean:.1f}%")
            for loss in (0, 2, 10):
                clock = CLOCK_GHZ * (1 - loss / 100)
                outcomes: Counter[str] = Counter()
                for seed in range(count):
                    before = f"{folder}/{name}-{seed}"
                    sweep(host, [f"run.seed={seed}"], f"--out={before}")
                    changed = [f"host.clock={clock:.4f}GHz", f"run.seed={count + seed}"]
                    after = sweep(host, changed, f"--baseline={before}", f"--out={folder}/after")
                    outcomes[after["checks"][0]["outcome"]] += 1
                real = 100 * (1 - truth(host, clock, folder)[0] / mean)
                print(f"  planted {loss}%, in truth {real:.1f}%: {dict(outcomes)}", flush=True)
                wrong += {0: outcomes["missed"], 10: outcomes["passed"]}.get(loss, 0)
    return int(wrong > 0.05 * 2 * count * len(HOSTS))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
