"""Turns a scenario that has passed the live bench's rules into the parameters of driver/abi.h."""

from .. import config, geometry
from ..cpu import PAYABLE
from ..geometry import PAGE
from ..guest import Parameters
from ..keys import uses_gen_pool
from ..scenario import Scenario

SLICE_NS = 5_000_000
# A sample costs some microseconds. This is no round number, so that it keeps out of step with ticks.
SAMPLE_NS = 499_000
PACKED_HEADER = 64
# The headroom and idpf's header buffer.
HEADER_ROOM = 320


def header_size(scenario: Scenario) -> int:
    """Zero without a header pool."""
    fragment = 1 << (HEADER_ROOM + geometry.shared_info(scenario) - 1).bit_length()
    return {
        "page": PAGE,
        "fragment": scenario.integer_or("driver.header_size", "auto", fragment),
        "packed": PACKED_HEADER,
        "copy": 0,
    }[str(scenario["nic.header_buffers"])]


def tso_segments(scenario: Scenario) -> int:
    room = geometry.gso_max_size(scenario) - geometry.HEADERS - 1
    return max(room // geometry.mss(scenario), 1)


def aggregate_segments(scenario: Scenario) -> int:
    """The most that fit an aggregate's bytes, its frags and its timeout."""
    if scenario["nic.gro"] != "hw":
        return 1
    mss, frags = geometry.mss(scenario), scenario.integer("kernel.max_skb_frags")
    space = geometry.segment_space(scenario) if scenario["driver.packing"] == "segment" else mss
    bits = 8 * (scenario.integer("link.mtu") + geometry.FRAMING)
    in_time = scenario.number("nic.hw_gro_timeout") * scenario.number("link.rate") / 1e9 / bits
    by_size = scenario.integer("nic.hw_gro_max_size") // mss
    return max(min(by_size, frags * PAGE // space, int(in_time) + 1), 1)


def frag_work(scenario: Scenario) -> float:
    api = scenario["app.api"]
    return 0 if api == "copy" else scenario.number(f"extra.{api}_frag.cycles")


def flight_pages(scenario: Scenario) -> int:
    """The buffers that all senders can have on their way at once."""
    segments = scenario.integer("sender.send_buffer") // geometry.mss(scenario)
    return scenario.integer("traffic.flows") * segments * geometry.segment_space(scenario) // PAGE


def parameters(scenario: Scenario, seed: int) -> Parameters:
    """All but the host's cores and their distance."""
    ring = geometry.ring(scenario)
    per_buffer = scenario["driver.header_slot"] == "buffer"
    header_slots = ring.pages if per_buffer else geometry.posted_entries(scenario)
    shared = config.parameters(scenario, seed)
    return {
        **shared,
        **dict.fromkeys(PAYABLE.values(), 0),
        **({"segment_size": geometry.dma_segment(scenario)} if uses_gen_pool(scenario) else {}),
        "live": 1,
        "reader_cpu": int(scenario["app.placement"] == "separate"),
        "slice_ns": SLICE_NS,
        "sample_ns": SAMPLE_NS,
        "tso_segments": tso_segments(scenario),
        "aggregate_segments": aggregate_segments(scenario),
        "steady_writer": scenario.integer("sender.steady_writer"),
        "header_size": header_size(scenario),
        "header_pool_size": scenario.integer_or("pool.size", "auto", header_slots),
        "header_per_buffer": int(per_buffer),
        "dummy_takes_lock": int(scenario["nic.dummy_recycle"] == "locked"),
        "dealt_pages": ring.pages + ring.pool_size + min(flight_pages(scenario), ring.pages),
        "shuffled": int(scenario["pool.start_order"] == "shuffled"),
        "never_idles": scenario.integer("kernel.napi_never_idles"),
        "frag_work_cycles": round(frag_work(scenario)),
        "byte_work_millicycles": round(1000 * scenario.number("app.work_per_byte")),
        "skb_defer_max": scenario.integer("kernel.skb_defer_max"),
        "netdev_budget_usecs": scenario.integer("kernel.netdev_budget_usecs") // 1000,
        "sched_slice_ns": scenario.integer("kernel.sched_slice"),
    }
