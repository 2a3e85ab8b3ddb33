"""What the live bench makes of each key, where that differs from the bench in virtual time."""

from .. import geometry, keys
from ..keys import (
    AUTO_SEGMENT,
    DEVMEM,
    HW_GRO,
    MIB,
    NO_GEN_POOL,
    Rule,
    Verdict,
    needs,
    only,
    unless,
    unused,
    within,
)
from ..scenario import Scenario, Value
from . import config
from .knobs import KNOBS
from .tree import VERSIONS

THIS_MACHINE = unused("the bench runs on this machine as it is")
LOSSLESS = unused("a packet waits for a buffer, and is never lost")
HEADER_POOL = unless("nic.header_buffers", "page", "fragment", "packed")
TWO_CORES = unused("there is one core", lambda scenario: scenario["app.placement"] == "same")
SECOND = 10**9
WORK_MAX = 100_000


def window_holds_a_packet(scenario: Scenario) -> bool:
    return scenario.integer("sender.send_buffer") >= geometry.mss(scenario)


def header_fits(scenario: Scenario) -> bool:
    # The headroom, and a data segment's headers.
    return config.header_size(scenario) >= 64 + 128 + geometry.shared_info(scenario)


RULES: dict[str, list[Rule]] = {
    **keys.RULES,
    **{key: [THIS_MACHINE] for key in keys.RULES if key.startswith("host.")},
    "host.softirq_delay_interval": keys.RULES["host.softirq_delay_interval"],
    **{key: [] for key in KNOBS},
    "host.other_work_pct": [within(0, 0, "the bench has no other work")],
    "host.core_distance": [TWO_CORES],
    "host.iommu": [NO_GEN_POOL, AUTO_SEGMENT],
    "link.jitter": [unused("real time has a jitter of its own")],
    "link.loss_pct": [within(0, 0, "the live bench's sender cannot repair a loss")],
    "traffic.pattern": [only("bulk", why="the live bench's senders always have data")],
    "sender.congestion": [unused("nothing is lost, so no congestion window limits a flow")],
    "sender.send_buffer": [
        within(0, 1024 * MIB, "the live bench takes at most 1 GiB"),
        needs(window_holds_a_packet, "it is less than a segment"),
    ],
    "sender.gso_max_size": [],
    "nic.writes_payload": [unused("nothing writes the payload")],
    "nic.queues": [only(1, why="the live bench has one queue")],
    "nic.irq_cores": [unused("the first of the two cores takes the interrupts")],
    "nic.rx_buf_len": [only(4096, why="the live bench's buffers are whole pages of 4 KiB")],
    "nic.header_split": [only(True, why="the bench's NIC always splits headers")],
    "nic.hw_gro_max_flows": [unused("an aggregate ends with its TSO packet")],
    "nic.header_buffers": [],
    "nic.dummy_recycle": [HEADER_POOL, unless("driver.header_slot", "buffer")],
    "nic.rx_usecs": [needs(lambda s: s["nic.rx_usecs"] != "adaptive", "the bench has no DIM")],
    "nic.rx_frames": [only("off", why="the live bench counts no frames")],
    "driver.posts_blocks": [only(False, why="the live bench has no blocks")],
    "driver.completes_segments": [only(False, why="the live bench's aggregates come whole")],
    "nic.rx_copybreak": [
        unless("app.api", "copy"),
        needs(
            lambda s: s.number("nic.rx_copybreak") < geometry.mss(s),
            "the bench's driver copies only headers",
        ),
    ],
    "driver.refill": [],
    "driver.refill_retry": [LOSSLESS],
    "driver.refill_retry_below": [LOSSLESS],
    "driver.tx_completion": [LOSSLESS],
    "driver.needs_full_ring": [LOSSLESS],
    "driver.budget_unit": [HW_GRO],
    "driver.header_slot": [
        HEADER_POOL,
        only("buffer", "packet", why="the live bench has a slot for each buffer or packet"),
    ],
    "driver.header_size": [
        unless("nic.header_buffers", "fragment"),
        needs(header_fits, "an skb's head needs room for its headers and skb_shared_info"),
    ],
    "driver.packing": [only("segment", "aggregate", why="the live bench has no strides")],
    "driver.shares_pool_with_headers": [
        HEADER_POOL,
        only(False, why="the live bench's headers have a pool of their own"),
    ],
    "driver.dma_segment_max": [NO_GEN_POOL, AUTO_SEGMENT],
    "pool.recycle": [only("per-page", "bulk", why="the bench's driver always recycles"), DEVMEM],
    "pool.starts_full": [unused("the live bench's pool always starts full")],
    "pool.start_order": [],
    "pool.lock": [only("spin", why="the kernel's lock is real")],
    "memory.segment_size": [NO_GEN_POOL],
    "app.api": [],
    "app.placement": [only("same", "separate", why="the live bench has two cores")],
    "app.read_size": [
        unless("app.api", "copy", "devmem"),
        needs(
            lambda s: s["app.api"] != "copy" or s.integer("app.read_size") <= 64 * MIB,
            "the live bench copies into a buffer of at most 64 MiB",
        ),
    ],
    "app.copy_call": [unless("app.api", "copy"), only("recv", why="the bench calls recvmsg")],
    "app.work_per_byte": [],
    "kernel.version": [
        only(*VERSIONS, why="the live bench lacks it; pass --kernel 6.14 or --kernel 7.3")
    ],
    "kernel.skb_defer_max": [TWO_CORES],
    "kernel.token_store": [DEVMEM, only("xarray", why="measure such a change with --patch")],
    "kernel.devmem_allocator": [
        DEVMEM,
        needs(
            lambda s: (s["kernel.devmem_allocator"] == "gen_pool") == keys.uses_gen_pool(s),
            "Linux 6.14 has gen_pool, and 7.3 the freelist",
        ),
    ],
    "kernel.netdev_budget_usecs": [within(2 * 10**6, SECOND, "the kernel takes 2 ms to 1 s")],
    "kernel.sched_slice": [],
    "kernel.prefetch_refs": [DEVMEM],
    **{
        f"extra.{api}_frag.cycles": [
            unless("app.api", api),
            within(0, WORK_MAX, f"the live bench works for at most {WORK_MAX} cycles a frag"),
        ]
        for api in ("devmem", "zcrx")
    },
    "kernel.napi_never_idles": [
        needs(
            lambda s: not s["kernel.napi_never_idles"] or s["app.placement"] != "same",
            "it needs a core of its own",
        )
    ],
    "run.duration": [within(2 * config.SLICE_NS, 10 * SECOND, "a live run takes 10 ms to 10 s")],
    "run.warmup": [within(0, 100 * SECOND, "a live run warms up for at most 100 s")],
}


def judge(scenario: Scenario, key: str, defaults: dict[str, Value]) -> Verdict:
    if key.startswith("costs."):
        return Verdict("irrelevant", "the kernel pays what this machine takes")
    return keys.judge(scenario, key, defaults, RULES)
