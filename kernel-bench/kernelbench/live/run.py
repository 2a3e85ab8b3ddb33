"""One boot of the live bench: its counters and samples, less the slices that were disturbed."""

import contextlib
import itertools
import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from .. import BenchError, guest
from ..build import Image
from ..figures import ratio
from ..guest import MIB, Counters, Parameters

# A slice counts if the host ran each core that is in use for this share of it.
UNDISTURBED = 0.98
# Work takes over twice as long while a core's other thread is busy, and 1.5 times after idling.
SLOWDOWN_MAX = 1.85
# These say where the payload is at one moment. All other counters only grow.
GAUGES = ("queued", "backlog", "held", "pooled")
HIGHEST_PRIORITY = -20
# No delay loop is calibrated, and no grace period is waited out while the guest sets itself up.
ARGUMENTS = ["ncpus=2", "seccomp=on", "lpj=1000000", "rcupdate.rcu_expedited=1"]
# RCU would take 100 ms to catch up with the xarray nodes that the tokens free, and slabs would grow.
ARGUMENTS += ["rcutree.blimit=10000"]
# The log goes to standard error.
ARGUMENTS += ["con0=null,fd:2", "console=tty0"]

# A core, what it was doing, and the function that it was in.
Place = tuple[int, str, str]


def slowdown(cycles: int, rounds: int, results: Counters) -> float:
    """The core's own cycles for a round of work, which takes one on a core that is not shared."""
    return ratio(cycles, rounds) * 1000 / results["core_kilocycle"]


def is_undisturbed(gains: Counters, core: int, results: Counters) -> bool:
    pace = slowdown(gains[f"pace_cycles.{core}"], gains[f"pace_rounds.{core}"], results)
    return gains[f"ran_ns.{core}"] >= UNDISTURBED * gains["ns"] and pace <= SLOWDOWN_MAX


@dataclass(frozen=True)
class Run:
    results: Counters
    # What the counters gained in each undisturbed slice, and the gauges at its end.
    slices: list[Counters]
    slices_run: int
    samples: Counter[Place]

    @property
    def round_trips_ns(self) -> list[float]:
        return [ps / 1000 for name, ps in self.results.items() if name.startswith("round_trip")]

    def total(self, counter: str) -> int:
        return sum(counters[counter] for counters in self.slices)

    def slowdown(self, core: int) -> float:
        cycles, rounds = self.total(f"pace_cycles.{core}"), self.total(f"pace_rounds.{core}")
        return slowdown(cycles, rounds, self.results)

    @property
    def gbps(self) -> float:
        return self.total("bytes") * 8 / self.total("ns")


def parse(output: str, log: str, cores_in_use: int) -> Run:
    results = guest.parse_results(output, log, last="placed")
    if results.get("lost"):
        raise BenchError(
            "a socket dropped a packet or an ACK was lost, which the live bench's sender cannot "
            "repair; raise kernel.rcvbuf, or lower sender.send_buffer"
        )
    lines = [line.split() for line in output.splitlines()]
    snapshots = [
        {name: int(value) for name, _, value in (word.partition("=") for word in words[1:])}
        for words in lines
        if words[:1] == ["snapshot"]
    ]
    slices = {}
    for number, (first, last) in enumerate(itertools.pairwise(snapshots), start=1):
        gains = {name: last[name] - (0 if name in GAUGES else first[name]) for name in last}
        if all(is_undisturbed(gains, core, results) for core in range(cores_in_use)):
            slices[number] = gains
    samples = Counter(
        # The compiler's copies of a function have names such as tcp_ack.isra.0.
        (int(words[2]), words[3], words[4].partition(".")[0])
        for words in lines
        if words[:1] == ["sample"] and int(words[1]) in slices
    )
    return Run(results, list(slices.values()), max(len(snapshots) - 1, 0), samples)


def favour(pid: int) -> None:
    """Only root may. With autogroup, a priority counts within a session unless that gets it too."""
    with contextlib.suppress(OSError):
        os.setpriority(os.PRIO_PGRP, pid, HIGHEST_PRIORITY)
        Path(f"/proc/{pid}/autogroup").write_text(str(HIGHEST_PRIORITY))


def memory(parameters: Parameters) -> int:
    """Every page of it takes time to set up, so it is less generous than in virtual time."""
    pages = 2 * parameters["dealt_pages"] + parameters["spare_pages"] + parameters["ring_pages"]
    copies = not parameters["memory_size"]
    socket = (parameters["rcvbuf"] or parameters["tcp_rmem_max"]) + parameters["read_size"]
    buffers = parameters["flows"] * (socket if copies else parameters["control_size"])
    # A header can take as much as the payload beside it.
    return 128 * MIB + 2 * parameters["memory_size"] + 4096 * pages + 2 * buffers


def boot(image: Image, parameters: Parameters, seconds: float) -> Run:
    arguments = [*ARGUMENTS, f"mem={memory(parameters) // MIB}M"]
    output, log = guest.run(image, parameters, arguments, seconds, on_start=favour)
    return parse(output, log, parameters["reader_cpu"] + 1)
