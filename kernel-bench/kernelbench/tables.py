"""Lays the kernel's figures beside rxsim's, and lists what becomes of each key."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from . import keys
from .figures import POOL_COUNTERS, Measurement
from .rxsim import Prediction
from .scenario import Scenario, Value, spell

# A label, the kernel's figures that add up to it, and rxsim's metrics that do.
ROWS: list[tuple[str, list[str], list[str]]] = [
    ("throughput, Gbit/s", ["gbps"], ["throughput_gbps"]),
    ("  slowest run", ["gbps_min"], []),
    ("  fastest run", ["gbps_max"], []),
    ("requests /s", ["answered_per_s"], ["requests_per_s"]),
    ("  packets for each", ["packets_per_request"], ["requests.packets_mean"]),
    ("  median latency, us", ["latency_p50_us"], ["latency.p50_us"]),
    ("  p99 latency, us", ["latency_p99_us"], ["latency.p99_us"]),
    ("steps /s", ["steps_per_s"], ["steps_per_s"]),
    ("  median step, us", ["step_p50_us"], ["step.p50_us"]),
    ("  p99 step, us", ["step_p99_us"], ["step.p99_us"]),
    ("  with a timeout, %", ["step_timeout_pct"], ["step.timeout_pct"]),
    ("packets /s", ["segments_per_s"], ["wire_packets"]),
    ("segments in an aggregate", ["packet_segments"], ["gro.hw_segments_mean"]),
    ("segments in an skb", ["skb_segments"], ["gro.skb_segments_mean"]),
    ("lost on the wire /s", ["lost_per_s"], ["drops.wire"]),
    ("drops at the NIC /s", ["drops_per_s"], ["drops.no_buffer"]),
    ("drops at the socket /s", ["socket_drops_per_s"], ["drops.socket"]),
    ("retransmits /s", ["retransmits_per_s"], ["retransmits"]),
    ("timeouts /s", ["timeouts_per_s"], ["tcp.timeouts"]),
    ("ACKs /s", ["acks_per_s"], ["tcp.acks"]),
    ("interrupts /s", ["interrupts_per_s"], ["napi.interrupts"]),
    ("polls /s", ["polls_per_s"], ["napi.polls"]),
    ("zcrx ENOSPC /s", ["enospc_per_s"], ["zcrx.enospc"]),
    ("receive buffer, bytes", ["rcvbuf_bytes"], ["tcp.rcvbuf_bytes"]),
    *((f"pool {name} /s", [f"{name}_per_s"], [f"payload_pool.{name}"]) for name in POOL_COUNTERS),
    ("pages in the ring", ["pages_ring"], ["pages.posted"]),
    ("pages queued", ["pages_receive_queue", "pages_out_of_order"], ["pages.queued"]),
    ("  out of order", ["pages_out_of_order"], []),
    ("pages held", ["pages_held"], ["pages.held"]),
    ("pages idle", ["pages_pool", "pages_provider"], ["pages.idle"]),
    ("  in the provider", ["pages_provider"], []),
    ("peak memory, bytes", ["peak_bytes"], ["memory.peak_bytes"]),
]
OF_REQUESTS = ["answered_per_s", "packets_per_request", "latency_p50_us", "latency_p99_us"]
OF_STEPS = ["steps_per_s", "step_p50_us", "step_p99_us", "step_timeout_pct"]
SWEEP_HEADINGS = ["kernel", "slowest", "fastest", "stalled", "rxsim", "error", "bottleneck"]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 or value == int(value) else f"{value:.2f}"


def line(label: str, width: int, cells: Sequence[str]) -> str:
    return (label.ljust(width) + "".join(f" {cell:>11}" for cell in cells)).rstrip()


def stalls(measurement: Measurement) -> str:
    return f"{measurement.figures()['runs_stalled']} of {len(measurement.runs)}"


def point_table(measurement: Measurement, prediction: Prediction) -> str:
    figures = measurement.figures()
    width = max(len(label) for label, _, _ in ROWS)
    lines = [line("", width, ["kernel", "rxsim"])]
    for label, names, metrics in ROWS:
        if names[0] in OF_REQUESTS and not figures["answered_per_s"]:
            continue
        if names[0] in OF_STEPS and not figures["steps_per_s"]:
            continue
        predicted = [value for m in metrics if (value := prediction.metrics.get(m)) is not None]
        cells = [number(sum(figures[name] for name in names))]
        lines.append(line(label, width, cells + ([number(sum(predicted))] if predicted else [])))
    lines.append(line("runs stalled", width, [stalls(measurement)]))
    lines.append(line("bottleneck", width, ["", prediction.bottleneck]))
    if figures["runs_not_up"]:
        lines.append("A queue did not come up: memory.size cannot fill its ring.")
    return "\n".join(lines)


def sweep_cells(measurement: Measurement, prediction: Prediction) -> list[str]:
    runs, predicted = measurement.gbps_runs, prediction.metrics["throughput_gbps"] or 0.0
    return [
        *(f"{gbps:.2f}" for gbps in (measurement.gbps, min(runs), max(runs))),
        stalls(measurement),
        f"{predicted:.2f}",
        f"{predicted / measurement.gbps - 1:+.1%}" if measurement.gbps else "",
        prediction.bottleneck,
    ]


def key_table(
    scenario: Scenario, defaults: dict[str, Value], as_json: bool, by: keys.Judge = keys.judge
) -> str:
    verdicts = keys.classify(scenario, defaults, by)
    if as_json:
        return json.dumps({key: asdict(verdict) for key, verdict in verdicts.items()}, indent=2)
    lines = []
    for key, verdict in verdicts.items():
        # The many costs of zero would hide the rest.
        is_free = not scenario[key] or key.endswith(".name")
        if not (is_free and key.startswith(("costs.", "extra."))):
            setting = f"{key}={spell(scenario[key])}"
            lines.append(f"{verdict.status:<11}{setting:<46} {verdict.reason}".rstrip())
    return "\n".join(lines)
