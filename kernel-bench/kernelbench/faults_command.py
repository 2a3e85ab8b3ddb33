"""Plants a fault in random healthy hosts, and counts how often `rxsim diagnose` names it first."""

import argparse
import os
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from . import BenchError, cpu
from .bench import Bench, add_options, exit_status, positive
from .design import Dice
from .geometry import PAGE
from .paste import TOOLS, Observed, paste
from .scenario import Scenario, Value, spell

Values = dict[str, Value]
Plant = Callable[[Dice, Values], Values]
# A fault must cost this share of the throughput, on a host that fills its link without it.
HARM = 0.1
DRAWS_MAX = 200


def zero_copy(dice: Dice, _: Values) -> Values:
    return {
        "app.api": dice.pick(["devmem", "devmem", "zcrx"]),
        "app.hold": f"{dice.between(500, 4000):.0f}us",
        "memory.size": f"{dice.between(6, 32):.0f}MiB",
    }


def small_ring(dice: Dice, _: Values) -> Values:
    """Late interrupts stand for late softirqs, since the bench has only those."""
    return {
        "nic.rx_ring": dice.pick([64, 128, 256]),
        "nic.rx_usecs": f"{dice.between(100, 800):.0f}us",
    }


def loss(dice: Dice, _: Values) -> Values:
    return {"link.loss_pct": float(f"{dice.between(0.02, 2):.2g}")}


def stopping_reader(dice: Dice, _: Values) -> Values:
    return {"app.pause": f"{dice.between(10, 40):.0f}ms", "app.pause_interval": "10ms"}


def short_window(dice: Dice, _: Values) -> Values:
    key = dice.pick(["kernel.tcp_rmem_max", "kernel.rcvbuf"])
    return {
        "link.rtt": f"{dice.between(500, 4000):.0f}us",
        key: f"{dice.between(256, 2048):.0f}KiB",
    }


def slow_dma(dice: Dice, host: Values) -> Values:
    rate = dice.between(0.4, 0.85) * int(str(host["link.rate"]).removesuffix("Gbps"))
    return {"host.pcie_rate": f"{rate:.1f}Gbps", "link.pause_frames": False}


def costly_softirq(dice: Dice, _: Values) -> Values:
    """As a long list of firewall rules does."""
    return {"costs.tcp_v4_rcv": round(dice.between(20_000, 200_000))}


def shared_core(dice: Dice, _: Values) -> Values:
    """A slower clock, so that a core's work fits only if it has that core alone."""
    return {"app.placement": "same", "host.clock": f"{dice.between(500, 2000):.0f}MHz"}


def busy_reader(dice: Dice, _: Values) -> Values:
    return {"app.work_per_byte": round(dice.between(0.5, 8), 2)}


# The cause that should come first, and how to bring it about.
ON_BOTH: list[tuple[str, Plant]] = [
    ("memory", zero_copy),
    ("rx_ring", small_ring),
    ("path_loss", loss),
    ("slow_reader", stopping_reader),
    ("tcp_window", short_window),
]
# The bench has no PCIe, no CRC counter, and one CPU that is never full.
ON_RXSIM: list[tuple[str, Plant]] = [
    *ON_BOTH,
    ("wire_errors", loss),
    ("port_buffer", slow_dma),
    ("softirq_cpu", costly_softirq),
    ("shared_cpu", shared_core),
    ("slow_reader", busy_reader),
]
# Where the fault comes with a workload, the healthy host has that too.
CURES: dict[str, Values] = {
    "memory": {"memory.size": "256MiB"},
    "shared_cpu": {"app.placement": "separate"},
}


@dataclass(frozen=True)
class Trial:
    cause: str
    named: str
    settings: list[str]


def draw_host(dice: Dice, drivers: list[str]) -> Values:
    driver, flows = dice.pick(drivers), dice.pick([1, 1, 2, 4])
    mtu = dice.pick([1500, 4148, 4148, 9000])
    return {
        "kernel.version": "7.3",
        "app.api": "copy",
        "nic.driver": driver,
        "nic.rx_ring": dice.pick([511, 1023] if driver == "bnxt" else [1024, 2048]),
        "nic.gro": "sw" if driver == "ice" else dice.pick(["sw", "hw"]),
        "nic.rx_usecs": "20us",
        "nic.steering": "round-robin",
        "nic.queues": dice.pick([1, flows]),
        "traffic.flows": flows,
        "link.mtu": mtu,
        "link.rate": f"{dice.pick([10, 25] if mtu == 1500 else [25, 50])}Gbps",
        "link.rtt": f"{dice.between(30, 200):.0f}us",
        "sender.send_buffer": "16MiB",
        "kernel.tcp_rmem_max": dice.pick(["6MiB", "32MiB"]),
        "run.duration": "500ms",
        "run.replications": 1,
    }


def on_kernel(bench: Bench, scenario: Scenario, _: list[str]) -> Observed:
    figures = bench.measure(scenario).figures()
    return Observed(
        gbps=figures["gbps"],
        packets=figures["segments_per_s"] - figures["drops_per_s"],
        ring_drops=figures["drops_per_s"],
        retransmits=figures["retransmits_per_s"],
        socket_drops=figures["socket_drops_per_s"],
        alloc_empty=figures["alloc_empty_per_s"],
        recycle_ring_full=figures["recycle_ring_full_per_s"],
        provided_pages=scenario.number("memory.size") / PAGE - figures["pages_provider"],
        unread_bytes=figures["pages_receive_queue"] * PAGE * payload_share(scenario),
        rcvbuf=figures["rcvbuf_bytes"],
    )


def payload_share(scenario: Scenario) -> float:
    """Of a buffer, roughly, where each segment starts a new one."""
    mss, size = scenario.number("link.mtu") - 52, scenario.number("nic.rx_buf_len")
    return mss / (size * -(-mss // size))


def on_rxsim(bench: Bench, scenario: Scenario, settings: list[str]) -> Observed:
    result = bench.rxsim.predict("hosts/spr-idpf", settings)
    metrics = {name: value or 0.0 for name, value in result.metrics.items()}
    used = sum(metrics[f"pages.{place}"] for place in ("posted", "queued", "held"))
    # A pool keeps what it once took, unless its ring overflows.
    keeps = not metrics["payload_pool.recycle_ring_full"]
    return Observed(
        gbps=metrics["throughput_gbps"],
        packets=metrics["wire_packets"] - metrics["drops.no_buffer"],
        ring_drops=metrics["drops.no_buffer"],
        starved_drops=metrics["drops.no_memory"],
        port_drops=metrics["drops.port"],
        crc_errors=metrics["drops.wire"],
        retransmits=metrics["retransmits"],
        socket_drops=metrics["drops.socket"],
        time_squeeze=metrics["napi.time_squeeze"],
        alloc_empty=metrics["payload_pool.alloc_empty"],
        recycle_ring_full=metrics["payload_pool.recycle_ring_full"],
        provided_pages=metrics["memory.peak_bytes"] / PAGE if keeps else used,
        unread_bytes=metrics["pages.queued"] * PAGE * payload_share(scenario),
        rcvbuf=metrics["tcp.rcvbuf_bytes"],
        cores=result.cores,
    )


def trial(bench: Bench, options: argparse.Namespace, number: int) -> Trial:
    is_kernel = options.on == "kernel"
    faults = ON_BOTH if is_kernel else ON_RXSIM
    base, observe = ("bench/unlimited", on_kernel) if is_kernel else ("hosts/spr-idpf", on_rxsim)
    cause, plant = faults[number % len(faults)]
    # Not every driver counts at the port, and bnxt counts failed allocations, unlike the bench.
    drivers = ["mlx5", "bnxt", "ice"] if cause in ("wire_errors", "port_buffer") else []
    drivers = drivers or ["mlx5", "idpf", "gve", *([] if is_kernel else ["bnxt"])]

    def run(values: Values) -> tuple[Scenario, list[str], Observed]:
        settings = [f"{key}={spell(value)}" for key, value in values.items()]
        scenario = bench.rxsim.resolve(base, settings)
        return scenario, settings, observe(bench, scenario, settings)

    for draw in range(DRAWS_MAX):
        dice = Dice(f"fault-{options.seed}-{number}-{draw}")
        host = draw_host(dice, drivers)
        fault = plant(dice, host)
        scenario, settings, seen = run(host | fault)
        full = cpu.full_rate_gbps(scenario)
        # With no packet lost while the counters are read, nothing on a host shows these faults.
        drops = seen.ring_drops + seen.port_drops
        is_unseen = cause in ("memory", "rx_ring", "port_buffer") and not drops
        if seen.gbps > (1 - HARM) * full or not seen.gbps or is_unseen:
            continue
        healthy = run(host | fault | CURES[cause] if cause in CURES else host)[2]
        if healthy.gbps < (1 - HARM / 2) * full or healthy.ring_drops:
            continue
        seen = seen if cause == "wire_errors" else replace(seen, crc_errors=0)
        text = paste(scenario, str(host["nic.driver"]), seen, options.without)
        # No counter shows the size of a zcrx area, but its owner knows it.
        known = [f"memory.size={fault['memory.size']}"] if fault.get("app.api") == "zcrx" else []
        return Trial(cause, bench.rxsim.first_cause(text, known), settings)
    raise BenchError(f"no host in {DRAWS_MAX} showed {cause}")


def run_all(options: argparse.Namespace) -> None:
    bench = Bench(options)
    if options.on == "kernel":
        bench.image(bench.rxsim.resolve("bench/unlimited", ["kernel.version=7.3"]))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        trials = list(pool.map(lambda number: trial(bench, options, number), range(options.count)))
    planted, right = Counter(one.cause for one in trials), Counter[str]()
    for one in trials:
        right[one.cause] += one.named == one.cause
        if one.named != one.cause:
            print(f"{one.cause} taken for {one.named}: {' '.join(one.settings)}")
    print(", ".join(f"{cause} {right[cause]}/{count}" for cause, count in planted.items()))
    print(f"The first cause is right in {right.total()} of {len(trials)}.")
    if 100 * right.total() < options.least * len(trials):
        raise BenchError(f"that is less than {options.least}%")


def main() -> int:
    parser = argparse.ArgumentParser(prog="kernel-bench/faults", description=__doc__)
    parser.add_argument(
        "--on", choices=["kernel", "rxsim"], default="kernel", help="default: %(default)s"
    )
    parser.add_argument("--count", type=positive, default=50, help="default: %(default)s")
    parser.add_argument("--seed", type=positive, default=1, help="default: %(default)s")
    parser.add_argument(
        "--without", choices=TOOLS, action="append", default=[], help="leave this tool's output out"
    )
    parser.add_argument(
        "--least", metavar="PERCENT", type=positive, default=0, help="fail if fewer are right"
    )
    add_options(parser)
    options = parser.parse_args()
    return exit_status(lambda: run_all(options))
