"""The bench's two kinds of CPU, and the settings that give rxsim the same."""

import math

from . import SCENARIOS, geometry
from .rxsim import Rxsim
from .scenario import Scenario, spell

MODES = ("unlimited", "paid")

# The costs that the driver can pay by sleeping, and its parameter for each.
PAYABLE = {
    "costs.rest_packet.cycles": "packet_ps",
    "costs.rest_devmem_read.cycles": "read_ps",
    "costs.rest_devmem_release.cycles": "release_ps",
    "costs.gen_pool_alloc_algo_owner.cycles": "chunk_ps",
    "costs.gen_pool_has_addr.cycles": "chunk_ps",
    "costs.gen_pool_free_owner.cycles": "chunk_ps",
}
OVERLAID = (
    "host.clock",
    "host.memory_bandwidth",
    "host.iotlb_miss",
    "host.other_work_pct",
    "nic.irq_cores",
    "nic.header_split",
    "nic.header_buffers",
    "nic.rx_copybreak",
    "app.placement",
    "kernel.skb_defer_max",
)
SUMMARIES = {
    "unlimited": "no CPU costs, each reader on its queue's core",
    "paid": "four CPU costs, a core for each queue and each reader",
}


def is_paid(scenario: Scenario) -> bool:
    return any(scenario.costs().values())


def full_rate_gbps(scenario: Scenario) -> float:
    """What the link carries, or the softirqs and readers if their costs allow less."""
    mss, flows = geometry.mss(scenario), scenario.integer("traffic.flows")
    packet, read, release = (scenario.number(key) for key in list(PAYABLE)[:3])
    if scenario["nic.gro"] == "hw":
        packet /= max(scenario.integer("nic.hw_gro_max_size") // mss, 1)
    frags = -(-mss // scenario.integer("nic.rx_buf_len")) if scenario["app.api"] == "devmem" else 0
    busy_queues = min(scenario.integer("nic.queues"), flows)
    cycles = max(packet / busy_queues, frags * (read + release) / flows)
    cpu = scenario.number("host.clock") / cycles * mss * 8 / 1e9 if cycles else math.inf
    return min(geometry.link_gbps(scenario), cpu)


def scenario_file(mode: str) -> str:
    return str(SCENARIOS / "bench" / f"{mode}.toml")


def own_cores(flows: int, queues: int) -> str:
    """An app.placement that gives each reader a core, after those of the queues."""
    return spell(list(range(queues, queues + flows))) if flows > 1 else "separate"


def overlay(rxsim: Rxsim, mode: str, scenario: Scenario) -> list[str]:
    """The KEY=VALUE that put the scenario on the CPU of scenarios/bench/MODE.toml."""
    bench = rxsim.resolve(scenario_file(mode), [])
    values = {key: bench[key] for key in (*OVERLAID, *bench.costs())}
    if mode == "paid":
        flows, queues = scenario.integer("traffic.flows"), scenario.integer("nic.queues")
        values["app.placement"] = own_cores(flows, queues)
    return [f"{key}={spell(value)}" for key, value in values.items() if scenario[key] != value]
