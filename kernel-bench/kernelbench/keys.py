"""Says of every key whether the bench honours it, has no use for it, or must refuse it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from . import BenchError, geometry
from .cpu import PAYABLE, is_paid
from .scenario import Scenario, Value, spell
from .source import SUITES

FLOWS_MAX = QUEUES_MAX = 16
DIM_PROFILES = 5
MIB = 1 << 20
IP_PAYLOAD_MAX = 65535 - geometry.HEADERS
PCIE_MAX = 880e9
USE_CPU = "pass --cpu unlimited or --cpu paid"


@dataclass(frozen=True)
class Verdict:
    status: Literal["honoured", "irrelevant", "refused"]
    reason: str = ""


Test = Callable[[Scenario], object]
# The first rule that gives a verdict decides. A key that none decides is honoured.
Rule = Callable[[Scenario, str], Verdict | None]


def unused(reason: str, when: Test = lambda _: True) -> Rule:
    return lambda scenario, _: Verdict("irrelevant", reason) if when(scenario) else None


def needs(test: Test, reason: str) -> Rule:
    return lambda scenario, _: None if test(scenario) else Verdict("refused", reason)


def only(*values: Value, why: str) -> Rule:
    return lambda scenario, key: None if scenario[key] in values else Verdict("refused", why)


def within(low: int, high: int, why: str) -> Rule:
    return lambda s, key: None if low <= s.number(key) <= high else Verdict("refused", why)


def power_of_two(high: int) -> Rule:
    powers = [1 << shift for shift in range(high.bit_length())]
    return only(*powers, why=f"io_uring takes a power of two up to {high}")


def unless(key: str, *values: Value) -> Rule:
    reason = f"it matters only where {key} is {' or '.join(map(spell, values))}"
    return unused(reason, lambda scenario: scenario[key] not in values)


def uses_gen_pool(scenario: Scenario) -> bool:
    return scenario["app.api"] == "devmem" and scenario["kernel.version"] != "7.3"


def has_whole_page_buffers(scenario: Scenario) -> bool:
    strides = scenario["driver.packing"] == "stride"
    return scenario.integer("nic.rx_buf_len") >= geometry.PAGE and not strides


def can_bind_buffers(scenario: Scenario) -> bool:
    is_small = scenario.integer("nic.rx_buf_len") <= geometry.PAGE
    return is_small or scenario["app.api"] == "copy" or scenario["kernel.version"] == "7.3"


def fits_net_dim(scenario: Scenario, key: str) -> Verdict | None:
    profiles = scenario[key]
    if isinstance(profiles, list) and (
        len(profiles) not in (1, DIM_PROFILES) or max(profiles) > 4095
    ):
        return Verdict(
            "refused", f"net_dim has {DIM_PROFILES} profiles, and the bench's end at 4095"
        )
    return None


def tso_fits_an_skb(scenario: Scenario) -> bool:
    room = (scenario.integer("kernel.max_skb_frags") - 1) * geometry.PAGE
    return geometry.mss(scenario) * 2 <= geometry.gso_max_size(scenario) <= room


def aggregate_fits_ip(scenario: Scenario) -> bool:
    size, mss = scenario.integer("nic.hw_gro_max_size"), geometry.mss(scenario)
    return size - size % mss <= IP_PAYLOAD_MAX


def placement_fits(scenario: Scenario) -> bool:
    if is_paid(scenario):
        return geometry.has_a_core_for_each_task(scenario)
    return scenario["app.placement"] == "same"


ONLY_COSTS = unused("it changes only CPU costs that the bench does not pay")
ONLY_WARNS = unused("it only sets off a warning")
ONLY_COMMANDS = unused("it only shapes the commands that a plan prints")
UNPAID = unused("the CPU is unlimited", lambda scenario: not is_paid(scenario))
NO_HEADER_POOL = unused("headers are copied")
HW_GRO = unless("nic.gro", "hw")
ADAPTIVE = unless("nic.rx_usecs", "adaptive")
ZERO_COPY = unless("app.api", "devmem", "zcrx")
DEVMEM = unless("app.api", "devmem")
ZCRX = unless("app.api", "zcrx")
NO_GEN_POOL = unused("there is no gen_pool", lambda scenario: not uses_gen_pool(scenario))
AUTO_SEGMENT = unless("memory.segment_size", "auto")
ONLY_DEFAULTS = unused("it only sets the defaults of other keys")
AFTER_POLL = unless("driver.refill", "after-poll")
NO_HOLD = unused("nothing is held", lambda scenario: not scenario.number("app.hold"))
NO_SMT = unused("there are no hyperthreads")
NO_DEEP_IDLE = unused("the bench's CPU has no deep idle state")
ONE_NODE = unused("there is one NUMA node")
MESSAGES = unless("traffic.pattern", "paced", "poisson", "collective")
REQUESTS = unless("traffic.pattern", "requests")
FIXED_SIZE = only("fixed", why="the bench's sizes are fixed")
NO_SERVICE = unused("a request takes no time")
NO_PORT = unused("DMA keeps up with the link")
NO_BUSY_POLL = "the bench's readers do not busy poll"
NO_DEFERRAL = within(0, 0, "the bench's driver does not defer interrupts")

RULES: dict[str, list[Rule]] = {
    "host.clock": [UNPAID],
    "host.cores": [ONLY_WARNS],
    "host.smt": [only(False, why="the bench has no hyperthreads")],
    "host.smt_offset": [NO_SMT],
    "host.smt_slowdown": [NO_SMT],
    "host.costs_from": [ONLY_WARNS],
    "host.wakeup_delay": [within(0, 0, "the bench's CPU wakes at once")],
    "host.tick": [within(0, 0, "the bench's tick takes no time")],
    "host.deep_idle_after": [NO_DEEP_IDLE],
    "host.deep_idle_exit": [NO_DEEP_IDLE],
    "host.numa_nodes": [only(1, why="the bench's kernel has no NUMA")],
    "host.node_distance": [ONE_NODE],
    "host.complex_cores": [ONLY_COSTS],
    "host.complex_distance": [ONLY_COSTS],
    "host.core_round_trip": [ONLY_COSTS],
    "host.costs_round_trip": [ONLY_COSTS],
    "host.l2_size": [ONLY_COSTS],
    "host.llc_size": [ONLY_COSTS],
    "host.ddio_size": [ONLY_COSTS],
    "host.memory_bandwidth": [only("unlimited", why=f"the bench moves no payload; {USE_CPU}")],
    "host.socket_bandwidth": [ONE_NODE],
    "host.other_memory_traffic": [ONLY_COSTS],
    "host.pcie_rate": [
        only("auto", why="the bench has no PCIe"),
        needs(lambda s: s.number("link.rate") <= PCIE_MAX, "no PCIe slot carries this link.rate"),
    ],
    "host.iommu": [NO_GEN_POOL, UNPAID, AUTO_SEGMENT],
    "host.iotlb_entries": [unused("a miss takes no time")],
    "host.iotlb_miss": [
        unless("host.iommu", "lazy", "strict"),
        within(0, 0, f"the bench has no IOTLB; {USE_CPU}"),
    ],
    "host.other_work_pct": [within(0, 0, f"the bench has no other work; {USE_CPU}")],
    "host.other_work_cores": [unused("there is no other work")],
    "host.softirq_delay": [unused("no softirq is delayed")],
    "host.softirq_delay_interval": [only("never", why="the bench delays no softirq")],
    "host.power_idle_w": [ONLY_COSTS],
    "host.power_core_w": [ONLY_COSTS],
    "host.power_gbps_w": [ONLY_COSTS],
    "link.rate": [],
    "link.mtu": [within(576, 16000, "the bench's NIC takes an MTU up to 16000")],
    "link.ip": [only("ipv4", why="the bench's NIC knows only IPv4")],
    "link.rtt": [],
    "link.jitter": [],
    "link.interleave": [
        unused("there is one flow", lambda scenario: scenario["traffic.flows"] == 1),
        only("auto", why="the bench's flows take turns by TSO packets"),
    ],
    "link.loss_pct": [],
    "link.pause_frames": [NO_PORT],
    "traffic.flows": [within(1, FLOWS_MAX, f"the bench has at most {FLOWS_MAX} flows")],
    "traffic.pattern": [],
    "traffic.offered": [unless("traffic.pattern", "paced", "poisson", "bursts")],
    "traffic.message_size": [MESSAGES],
    "traffic.message_distribution": [MESSAGES, FIXED_SIZE],
    "traffic.compute_time": [unless("traffic.pattern", "collective")],
    "traffic.burst_size": [unless("traffic.pattern", "bursts")],
    "traffic.requests_per_s": [REQUESTS],
    "traffic.depth": [REQUESTS],
    "traffic.think_time": [within(0, 0, "the bench's clients do not think")],
    "traffic.request_size": [REQUESTS],
    "traffic.request_distribution": [REQUESTS, FIXED_SIZE],
    "traffic.response_size": [REQUESTS],
    "traffic.response_distribution": [REQUESTS, FIXED_SIZE],
    "traffic.size_sigma": [unused("sizes are fixed")],
    "traffic.bulk_flows": [within(0, 0, "the bench's flows are all alike")],
    "sender.api": [ONLY_COSTS],
    "sender.write_size": [unused("only a veth pair tells writes apart")],
    "sender.congestion": [only("cubic", "reno", why="the bench's kernel has CUBIC and Reno")],
    "sender.send_buffer": [within(0, 2047 * MIB, "tcp_wmem takes less than 2 GiB")],
    "sender.gso_max_size": [
        needs(
            tso_fits_an_skb,
            "a TSO packet must hold two segments, and fit kernel.max_skb_frags less one pages",
        )
    ],
    "nic.driver": [ONLY_DEFAULTS],
    "nic.queues": [within(1, QUEUES_MAX, f"the bench has at most {QUEUES_MAX} queues")],
    "nic.steering": [unused("there is one queue", lambda scenario: scenario["nic.queues"] == 1)],
    "nic.irq_cores": [UNPAID],
    "nic.numa_node": [ONE_NODE],
    "nic.count": [only(1, why="the bench has one NIC")],
    "nic.cores": [UNPAID, only("auto", why="each queue and reader pays as if it had a core")],
    "nic.rx_ring": [
        needs(lambda s: geometry.ring(s).pages <= 1 << 18, "the bench's ring holds at most 1 GiB")
    ],
    "nic.rx_buf_len": [
        only(*(1024 << shift for shift in range(8)), why="the bench's buffers are 1 to 128 KiB"),
        needs(can_bind_buffers, "Linux 6.12 binds no buffers above 4 KiB; pass --kernel 7.3"),
    ],
    "nic.header_split": [only(True, why=f"the bench's NIC always splits headers; {USE_CPU}")],
    "nic.gro": [],
    "nic.hw_gro_max_size": [
        HW_GRO,
        needs(aggregate_fits_ip, f"an aggregate is an IP packet, with at most {IP_PAYLOAD_MAX} B"),
    ],
    "nic.hw_gro_timeout": [HW_GRO],
    "nic.hw_gro_max_flows": [HW_GRO],
    "nic.hw_gro_merge_frags": [HW_GRO, only(True, why="the bench's NIC always merges frags")],
    "nic.gro_max_size": [within(0, 8 * 65535, "it is above the kernel's GRO_MAX_SIZE")],
    "nic.header_buffers": [only("copy", why=f"the bench's driver copies headers; {USE_CPU}")],
    "nic.dummy_recycle": [NO_HEADER_POOL],
    "nic.rx_usecs": [],
    "nic.rx_frames": [unused("moderation is adaptive", lambda s: s["nic.rx_usecs"] == "adaptive")],
    "nic.dim_noise_pct": [ADAPTIVE],
    "nic.rx_copybreak": [
        unless("app.api", "copy"),
        within(0, 0, f"the bench's driver copies only headers; {USE_CPU}"),
    ],
    "nic.port_buffer": [NO_PORT],
    "driver.poll_symbol": [unused("it only names a function in profiles")],
    "driver.ring_entry": [],
    "driver.posted_per_entry": [],
    "driver.posted_min": [],
    "driver.spare_per_entry": [],
    "driver.pool_per_page": [unless("pool.size", "auto")],
    "driver.refill": [
        only("after-poll", "replace", why="the bench's driver has no such rule"),
        needs(
            lambda s: s["driver.refill"] != "replace" or has_whole_page_buffers(s),
            "the bench replaces only buffers of whole pages, without strides",
        ),
    ],
    "driver.refill_unit": [],
    "driver.refill_retry": [AFTER_POLL],
    "driver.refill_retry_below": [AFTER_POLL],
    "driver.tx_completion": [],
    "driver.needs_full_ring": [],
    "driver.budget_unit": [HW_GRO],
    "driver.header_slot": [NO_HEADER_POOL],
    "driver.header_size": [NO_HEADER_POOL],
    "driver.packing": [],
    "driver.stride": [
        unless("driver.packing", "stride"),
        only(64, why="the bench's strides are 64 B"),
    ],
    "driver.recycles_pages": [ONLY_DEFAULTS],
    "driver.no_copybreak_since": [ONLY_DEFAULTS],
    "driver.has_buffer_queues": [ONLY_COMMANDS],
    "driver.dim_usecs": [ADAPTIVE, fits_net_dim],
    "driver.dim_frames": [ADAPTIVE, fits_net_dim],
    "driver.dim_start": [ADAPTIVE],
    "driver.rx_frames_max": [ONLY_COMMANDS],
    "driver.completes_segments": [HW_GRO],
    "driver.posts_blocks": [],
    "driver.refill_share": [],
    "driver.waits_for_buffers": [only(False, why="the bench's NIC drops at a full ring")],
    "driver.pool_per_buffer": [unless("pool.size", "auto"), unless("driver.pool_per_page", "auto")],
    "driver.patched": [ONLY_WARNS],
    "driver.is_veth": [only(False, why="the bench has a NIC; `rxsim measure` runs a veth pair")],
    "driver.mtu_max": [ONLY_WARNS],
    "driver.ring_min": [ONLY_WARNS],
    "driver.ring_max": [ONLY_WARNS],
    "driver.ring_multiple": [],
    "driver.rounds_ring": [
        needs(
            lambda s: s["driver.rounds_ring"] or geometry.rounded_ring(s) == s["nic.rx_ring"],
            "the driver refuses this nic.rx_ring",
        )
    ],
    "driver.fits_buffers_to_mtu": [ONLY_DEFAULTS],
    "driver.shares_pool_with_headers": [NO_HEADER_POOL],
    "driver.header_copy_since": [ONLY_DEFAULTS],
    "driver.dma_segment_max": [NO_GEN_POOL, UNPAID, AUTO_SEGMENT],
    "driver.rx_buf_len_max": [ONLY_WARNS],
    "driver.hw_gro_size_max": [ONLY_WARNS],
    "driver.channels": [ONLY_COMMANDS],
    "driver.split_since": [ONLY_COMMANDS],
    "driver.split_rule": [ONLY_COMMANDS],
    "driver.has_hds_thresh": [ONLY_COMMANDS],
    "driver.takes_pause": [ONLY_COMMANDS],
    "driver.takes_copybreak": [ONLY_COMMANDS],
    "driver.rx_buf_len_since": [ONLY_COMMANDS],
    "driver.gro_hw_since": [ONLY_COMMANDS],
    "driver.ntuple_since": [ONLY_COMMANDS],
    "driver.zero_copy_since": [ONLY_COMMANDS],
    "pool.size": [],
    "pool.recycle": [
        only("per-page", "bulk", why="the bench's driver always recycles"),
        DEVMEM,
        only("per-page", why="bulk recycling is a patch that is not upstream"),
    ],
    "pool.lock": [ONLY_COSTS],
    "pool.cache_size": [only(128, why="the bench's kernel has a cache of 128 pages")],
    "nic.writes_payload": [ONLY_COSTS],
    "pool.starts_full": [only(False, why="the bench's pool starts empty")],
    "pool.start_order": [ONLY_COSTS],
    "pool.refill_batch": [only(64, why="the bench's kernel refills 64 pages")],
    "memory.kind": [ZERO_COPY, only("udmabuf", why="the bench has no GPU")],
    "memory.size": [
        ZERO_COPY,
        within(0, 2048 * MIB, "the bench allocates it all, so it takes at most 2 GiB"),
        needs(
            lambda s: s.integer("memory.size") >= s.integer("nic.queues") * geometry.PAGE,
            "it is less than a page for each queue",
        ),
    ],
    "memory.segment_size": [NO_GEN_POOL, UNPAID],
    "memory.numa_node": [ONE_NODE],
    "memory.pcie_rate": [unless("memory.kind", "gpu")],
    "app.api": [
        needs(
            lambda s: s["app.api"] != "zcrx" or s["kernel.version"] != "6.12",
            "Linux 6.12 has no zcrx; pass --kernel 7.3",
        )
    ],
    "app.placement": [
        needs(
            placement_fits,
            "without costs the bench has one core, and with them a core for each queue and each "
            f"reader; {USE_CPU}",
        )
    ],
    "app.workers": [only("per-flow", why="the bench has a reader for each flow")],
    "app.dispatch": [unused("there are no workers")],
    "app.busy_poll_usecs": [within(0, 0, NO_BUSY_POLL)],
    "app.busy_poll_budget": [unused(NO_BUSY_POLL)],
    "app.prefer_busy_poll": [only(False, why=NO_BUSY_POLL)],
    "app.service_time": [within(0, 0, "the bench's application does no work of its own")],
    "app.service_distribution": [NO_SERVICE],
    "app.service_sigma": [NO_SERVICE],
    "app.read_size": [unless("app.api", "copy", "devmem")],
    "app.copy_call": [ONLY_COSTS],
    "app.control_size": [DEVMEM, within(40, 16 * MIB, "the bench takes one cmsg to 16 MiB")],
    "app.release_batch": [ZERO_COPY],
    "app.release_max": [DEVMEM],
    "app.token_ranges": [DEVMEM],
    "app.hold": [ZERO_COPY],
    "app.hold_distribution": [ZERO_COPY, NO_HOLD, only("fixed", why="the bench's hold is fixed")],
    "app.hold_sigma": [unless("app.hold_distribution", "lognormal")],
    "app.work_per_byte": [within(0, 0, "the bench's application does no work of its own")],
    "app.pause": [],
    "app.pause_interval": [unused("there is no pause", lambda s: not s.number("app.pause"))],
    "app.cq_entries": [ZCRX, power_of_two(65536)],
    "app.refill_entries": [ZCRX, power_of_two(32768)],
    "app.rearm": [ZCRX],
    "kernel.version": [
        only(*SUITES, why="Debian has no source for it; pass --kernel 6.12 or --kernel 7.3")
    ],
    "kernel.tcp_rmem_max": [within(0, 2047 * MIB, "tcp_rmem takes less than 2 GiB")],
    "kernel.rcvbuf": [],
    "kernel.max_skb_frags": [within(17, 45, "the kernel builds with 17 to 45")],
    "kernel.skb_defer_max": [
        unused("nothing is deferred on one core", lambda s: s["app.placement"] == "same"),
        only(0, why=f"the bench's kernel has one CPU, so it defers no free; {USE_CPU}"),
    ],
    "kernel.token_store": [ONLY_COSTS],
    "kernel.prefetch_refs": [ONLY_COSTS],
    "kernel.devmem_allocator": [
        DEVMEM,
        needs(
            lambda s: (s["kernel.devmem_allocator"] == "gen_pool") == uses_gen_pool(s),
            "Linux 6.12 has gen_pool, and 7.3 the freelist",
        ),
    ],
    "kernel.napi_weight": [],
    "kernel.netdev_budget": [],
    "kernel.netdev_budget_usecs": [unused("no time passes inside the bench's softirq")],
    "kernel.napi_defer_hard_irqs": [NO_DEFERRAL],
    "kernel.gro_flush_timeout": [NO_DEFERRAL],
    "kernel.irq_suspend_timeout": [NO_DEFERRAL],
    "kernel.threaded_napi": [only(False, why="the bench's driver polls in softirq")],
    "kernel.tcp_congestion_control": [ONLY_DEFAULTS],
    "kernel.overhead": [ONLY_COSTS],
    "kernel.hz": [only(1000, why="the bench's kernel is built with HZ=1000")],
    "kernel.sched_slice": [unused("no task waits for a core")],
    "run.duration": [],
    "run.warmup": [],
    "run.extensions": [unused("the bench runs for the time that is given")],
    "run.steps": [only("auto", why="the bench runs for run.duration")],
    "run.jolt": [unused("it comes after what is measured")],
    "run.replications": [],
    "run.seed": [],
}


def judge_cost(scenario: Scenario, key: str) -> Verdict:
    if key not in PAYABLE:
        if scenario.number(key):
            return Verdict("refused", f"the bench cannot pay this cost; {USE_CPU}")
    elif any(
        scenario[other] != scenario[key] for other in PAYABLE if PAYABLE[other] == PAYABLE[key]
    ):
        return Verdict("refused", "the bench pays one price for all three walks of gen_pool")
    return Verdict("honoured")


def judge(
    scenario: Scenario, key: str, defaults: dict[str, Value], rules: dict[str, list[Rule]] = RULES
) -> Verdict:
    if key.startswith("costs."):
        return judge_cost(scenario, key)
    if key.startswith("extra.") and key not in rules:
        if key.endswith(".name") or not scenario[key]:
            return Verdict("irrelevant", "it adds no cost")
        return Verdict("refused", "the bench cannot pay this cost")
    if key in rules:
        verdicts = (rule(scenario, key) for rule in rules[key])
        return next(filter(None, verdicts), Verdict("honoured"))
    if key in defaults and scenario[key] == defaults[key]:
        return Verdict("irrelevant", "the bench does not know it, and it is at its default")
    return Verdict("refused", "the bench does not know this key")


Judge = Callable[[Scenario, str, dict[str, Value]], Verdict]


def classify(
    scenario: Scenario, defaults: dict[str, Value], by: Judge = judge
) -> dict[str, Verdict]:
    return {key: by(scenario, key, defaults) for key in scenario.values}


def check(scenario: Scenario, defaults: dict[str, Value], by: Judge = judge) -> None:
    """Raises an error that lists the refused keys, by reason."""
    refused: dict[str, list[str]] = {}
    for key, verdict in classify(scenario, defaults, by).items():
        if verdict.status == "refused":
            refused.setdefault(verdict.reason, []).append(f"{key}={spell(scenario[key])}")
    lines = [
        f"  {settings[0]}{f' and {len(settings) - 1} more' if settings[1:] else ''}: {reason}"
        for reason, settings in refused.items()
    ]
    if lines:
        raise BenchError("\n".join(["the bench cannot honour these settings:", *lines]))
