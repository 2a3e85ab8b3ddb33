"""Turns the counters of a point's runs into the figures that are printed and recorded."""

from dataclasses import dataclass
from statistics import fmean

from .geometry import PAGE
from .guest import Counters

POOL_COUNTERS = [
    *("alloc_fast", "alloc_slow", "alloc_empty", "alloc_refill"),
    *("recycle_cached", "recycle_cache_full", "recycle_ring", "recycle_ring_full"),
]
RATES = [
    *("drops", "retransmits", "timeouts", "loss_probes", "socket_drops"),
    *("acks", "interrupts", "polls", "enospc", "lost", "segments", "answered", "steps"),
    *POOL_COUNTERS,
]
PLACES = ["ring", "pool", "provider", "receive_queue", "out_of_order", "held"]


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


@dataclass(frozen=True)
class Measurement:
    runs: list[Counters]
    seconds: float

    @property
    def gbps_runs(self) -> list[float]:
        return [run["bytes"] * 8 / self.seconds / 1e9 for run in self.runs]

    @property
    def gbps(self) -> float:
        return fmean(self.gbps_runs)

    def mean(self, counter: str) -> float:
        return fmean(run[counter] for run in self.runs)

    def figures(self) -> dict[str, float]:
        """Means over the runs. Pages are of 4 KiB, and averaged over time too."""
        taken, bare_acks = self.mean("segments") - self.mean("drops"), self.mean("bare_acks")
        return {
            "runs": len(self.runs),
            "gbps": self.gbps,
            "gbps_min": min(self.gbps_runs),
            "gbps_max": max(self.gbps_runs),
            "runs_stalled": sum(run["stalled"] for run in self.runs),
            "runs_with_loss": sum(run["drops_with_warmup"] > 0 for run in self.runs),
            "runs_not_up": sum(1 - run["came_up"] for run in self.runs),
            "flows_silent": self.mean("flows_silent"),
            "packets_per_request": ratio(self.mean("segments"), self.mean("answered")),
            "packet_segments": ratio(taken, self.mean("packets")),
            "skb_segments": ratio(taken - bare_acks, self.mean("skbs") - bare_acks),
            "latency_p50_us": self.mean("latency_p50_ns") / 1e3,
            "latency_p99_us": self.mean("latency_p99_ns") / 1e3,
            "step_p50_us": self.mean("latency_p50_ns") / 1e3,
            "step_p99_us": self.mean("latency_p99_ns") / 1e3,
            "peak_bytes": self.mean("space_peak"),
            "step_timeout_pct": 100 * ratio(self.mean("steps_timed_out"), self.mean("steps")),
            "rcvbuf_bytes": self.mean("rcvbuf"),
            **{f"{name}_per_s": self.mean(name) / self.seconds for name in RATES},
            **{f"pages_{place}": self.mean(f"space_{place}") / PAGE for place in PLACES},
        }
