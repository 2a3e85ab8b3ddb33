"""Turns the counters and samples of a set-up's runs into figures. A page is 4 KiB of payload."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from ..figures import POOL_COUNTERS, ratio
from ..geometry import PAGE
from .rounds import Series
from .run import GAUGES, Place, Run

CORES = (0, 1)
CONTEXTS = ("softirq", "read", "release", "other")
LOCKS = ("payload", "header", "defer", "socket", "tokens", "other")
POOLS = ("payload", "header")


class Totals:
    """The counters of all runs together."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._sums: Counter[str] = Counter()
        for run in runs:
            for counters in run.slices:
                self._sums.update(counters)
        self.pages = self["bytes"] / PAGE

    def __getitem__(self, name: str) -> int:
        """A counter that each core has is summed, unless the name ends with a core's number."""
        if name in self._sums:
            return self._sums[name]
        if f"{name}.0" not in self._sums:
            raise KeyError(name)
        return sum(self._sums[f"{name}.{core}"] for core in CORES)

    def percent(self, part: str, whole: str) -> float:
        return 100 * ratio(self[part], self[whole])

    def busy(self, core: int) -> int:
        return max(self["cycles"] - self[f"idle.{core}"], 0)

    def cycles(self, core: int, context: str) -> float:
        """For each page. `other` is interrupts, the scheduler and the reader's own loop."""
        if context != "other":
            return ratio(self[f"cycles_{context}.{core}"], self.pages)
        named = sum(self.cycles(core, name) for name in CONTEXTS if name != "other")
        return max(ratio(self.busy(core), self.pages) - named, 0)


def machine(runs: Sequence[Run], totals: Totals) -> dict[str, float]:
    tsc_ghz = totals["cycles"] / totals["ns"]
    return {
        "tsc_ghz": tsc_ghz,
        "round_trip_ns": fmean(trip for run in runs for trip in run.round_trips_ns),
        "core_ghz": fmean(1000 * tsc_ghz / run.results["core_kilocycle"] for run in runs),
        **{f"slowdown_{core}": fmean(run.slowdown(core) for run in runs) for core in CORES},
    }


def cpu(totals: Totals) -> dict[str, float]:
    return {
        **{f"busy_pct_{core}": 100 * totals.busy(core) / totals["cycles"] for core in CORES},
        **{f"cycles_{core}": ratio(totals.busy(core), totals.pages) for core in CORES},
        **{f"cycles_{name}": sum(totals.cycles(core, name) for core in CORES) for name in CONTEXTS},
    }


def batching(totals: Totals) -> dict[str, float]:
    sizes = {"packet": "packets", "tcp_skb": "tcp_skbs", "skb_read": "skbs_read"}
    sizes |= {"poll": "polls", "read": "reads", "release": "releases"}
    rates = ("interrupts", "polls", "acks", "ipis", "defer_kicks", "refills_failed", "enospc")
    return {
        **{
            f"pages_per_{name}": ratio(totals.pages, totals[count]) for name, count in sizes.items()
        },
        **{f"{name}_per_s": 1e9 * totals[name] / totals["ns"] for name in rates},
        "buffers_per_page": ratio(totals["buffers"], totals.pages),
        "backlog_pct": totals.percent("tcp_skbs.1", "tcp_skbs"),
        "late_pct": totals.percent("late_segments", "segments"),
    }


def deferral(totals: Totals) -> dict[str, float]:
    """Of the skbs with data. Those that go the other way are ACKs."""
    cycles_per_us = 1000 * totals["cycles"] / totals["ns"]
    return {
        "deferred_pct": totals.percent("deferred.1", "skbs_read"),
        "skbs_per_flush": ratio(totals["flushed.0"], totals["flushes.0"]),
        "defer_wait_us": ratio(totals["defer_cycles"], totals["flushed.0"]) / cycles_per_us,
        **{
            f"flushed_{when}_pct": totals.percent(f"flushed_{when}", "flushed.0")
            for when in ("in_read", "in_release", "direct")
        },
    }


def last_references(totals: Totals) -> dict[str, float]:
    payload = {name: totals[f"payload_last_{name}"] for name in CONTEXTS}
    payload["refill"] = totals["last_refill"]
    headers = sum(totals[f"header_last_{name}"] for name in CONTEXTS)
    return {
        **{
            f"last_{name}_pct": 100 * ratio(n, sum(payload.values())) for name, n in payload.items()
        },
        "header_last_softirq_pct": 100 * ratio(totals["header_last_softirq"], headers),
    }


def locks(totals: Totals) -> dict[str, float]:
    takes = {pool: totals[f"{pool}_takes"] for pool in POOLS}
    figures = {}
    for pool in POOLS:
        for core in CORES:
            figures[f"{pool}_ring_puts_{core}"] = ratio(
                totals[f"{pool}_ring_puts.{core}"], totals.pages
            )
        figures[f"{pool}_lock_takes"] = ratio(takes[pool], totals.pages)
        figures[f"{pool}_lock_handoff_pct"] = totals.percent(f"{pool}_handoffs", f"{pool}_takes")
    takes["defer"] = totals["deferred"] + totals["flushes"]
    for lock, count in takes.items():
        figures[f"{lock}_lock_contended_pct"] = 100 * ratio(totals[f"{lock}_waits"], count)
    for lock in LOCKS:
        figures[f"{lock}_lock_waits"] = ratio(totals[f"{lock}_waits"], totals.pages)
        for core in CORES:
            waited = totals[f"{lock}_wait_cycles.{core}"]
            figures[f"{lock}_lock_wait_cycles_{core}"] = ratio(waited, totals.pages)
    return figures


def pages(runs: Sequence[Run], totals: Totals) -> dict[str, float]:
    def in_order(index: int) -> float:
        slices = [run.slices[index] for run in runs]
        return 100 * fmean(ratio(gains["buffers_in_order"], gains["buffers"]) for gains in slices)

    moments = sum(len(run.slices) for run in runs)
    return {
        "in_order_pct": totals.percent("buffers_in_order", "buffers"),
        "in_order_first_pct": in_order(0),
        "in_order_last_pct": in_order(-1),
        **{f"pages_{gauge}": totals[gauge] / moments / PAGE for gauge in GAUGES},
        **{
            f"{pool}_{counter}": ratio(totals[f"{pool}_{counter}"], totals.pages)
            for pool in POOLS
            for counter in POOL_COUNTERS
        },
    }


def figures(series: Series) -> dict[str, float]:
    """Throughput is the runs' median. All else is of the runs together."""
    runs = list(series.runs.values())
    totals = Totals(runs)
    return {
        "runs": len(runs),
        "runs_rejected": series.rejected.total(),
        "gbps": series.gbps.median,
        "gbps_q1": series.gbps.low,
        "gbps_q3": series.gbps.high,
        **machine(runs, totals),
        **cpu(totals),
        **batching(totals),
        **deferral(totals),
        **last_references(totals),
        **locks(totals),
        **pages(runs, totals),
        "rcvbuf_bytes": fmean(run.results["rcvbuf"] for run in runs),
        "samples": sum(run.samples.total() for run in runs),
    }


def profile(series: Series) -> dict[Place, float]:
    """Cycles a page, the most first. The counters give each context's, and the samples share them."""
    totals = Totals(list(series.runs.values()))
    samples = sum((run.samples for run in series.runs.values()), Counter[Place]())
    in_context: Counter[tuple[int, str]] = Counter()
    for (core, context, _), count in samples.items():
        in_context[core, context] += count
    cycles = {
        place: totals.cycles(*place[:2]) * count / in_context[place[:2]]
        for place, count in samples.items()
    }
    return dict(sorted(cycles.items(), key=lambda entry: -entry[1]))


def by_function(series: Series) -> dict[tuple[int, str], float]:
    """Cycles a page for each core and function, as `perf report` would list them."""
    sums: dict[tuple[int, str], float] = {}
    for (core, _, function), cycles in profile(series).items():
        sums[core, function] = sums.get((core, function), 0) + cycles
    return sums
