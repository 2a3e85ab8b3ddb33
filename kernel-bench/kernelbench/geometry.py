"""What a scenario's keys make of segments, rings and cores."""

import random
from dataclasses import dataclass

from .scenario import Scenario

PAGE = 4096
# IPv4, and TCP with timestamps.
HEADERS = 52
# The Ethernet header, checksum, preamble and gap between frames.
FRAMING = 38


def round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit


def mss(scenario: Scenario) -> int:
    return scenario.integer("link.mtu") - HEADERS


def link_gbps(scenario: Scenario) -> float:
    """The link's payload rate, or what the senders offer if that is less."""
    frame = scenario.integer("link.mtu") + FRAMING
    rate = scenario.number("link.rate") * mss(scenario) / frame
    if scenario["traffic.pattern"] != "bulk":
        rate = min(rate, scenario.number("traffic.offered"))
    return rate / 1e9


def page(scenario: Scenario) -> int:
    """The size of the payload pool's pages."""
    return max(scenario.integer("nic.rx_buf_len"), PAGE)


def segment_space(scenario: Scenario) -> int:
    """The buffer space that one segment takes by itself."""
    strides = scenario["driver.packing"] == "stride"
    return round_up(mss(scenario), 64 if strides else scenario.integer("nic.rx_buf_len"))


def gso_max_size(scenario: Scenario) -> int:
    return scenario.integer_or("sender.gso_max_size", "auto", scenario.integer("nic.gro_max_size"))


@dataclass(frozen=True)
class Ring:
    pages: int
    unit_pages: int
    spare_pages: int
    pool_size: int


def rounded_ring(scenario: Scenario) -> int:
    asked = scenario.integer("nic.rx_ring")
    if scenario["driver.ring_multiple"] == "power-of-two":
        return 1 << (asked - 1).bit_length()
    return round_up(asked, scenario.integer("driver.ring_multiple"))


def dma_segment(scenario: Scenario) -> int:
    translates = scenario["host.iommu"] in ("lazy", "strict")
    merged = scenario.integer("driver.dma_segment_max") if translates else PAGE
    return scenario.integer_or("memory.segment_size", "auto", merged)


def shared_info(scenario: Scenario) -> int:
    """The size of skb_shared_info, in whole cache lines."""
    return round_up(48 + 16 * scenario.integer("kernel.max_skb_frags"), 64)


def entry_size(scenario: Scenario) -> int:
    if scenario["driver.ring_entry"] == "page":
        return min(scenario.integer("nic.rx_buf_len"), PAGE)
    if scenario["driver.ring_entry"] == "buffer":
        return scenario.integer("nic.rx_buf_len")
    # Ethernet's header and the headroom.
    overhead = 14 + 64 + shared_info(scenario)
    return 1 << (scenario.integer("link.mtu") + overhead - 1).bit_length()


def posted_entries(scenario: Scenario) -> int:
    posted = max(int(rounded_ring(scenario) * scenario.number("driver.posted_per_entry")), 1)
    return max(posted, scenario.integer("driver.posted_min") // entry_size(scenario))


def pool_slots(scenario: Scenario, pages: int) -> int:
    if scenario["driver.pool_per_page"] == "auto":
        buffers = page(scenario) // scenario.integer("nic.rx_buf_len")
        per_page = buffers * scenario.number("driver.pool_per_buffer")
    else:
        per_page = scenario.number("driver.pool_per_page")
    shrinks = page(scenario) // PAGE if scenario["driver.ring_entry"] == "page" else 1
    return scenario.integer_or("pool.size", "auto", max(int(pages * per_page) // shrinks, 1))


def ring(scenario: Scenario) -> Ring:
    size, buffer = page(scenario), scenario.integer("nic.rx_buf_len")
    posted = posted_entries(scenario) * entry_size(scenario)
    pages = max(posted // size, 2 * round_up(segment_space(scenario), size) // size)
    counted = PAGE if scenario["driver.packing"] == "stride" else buffer
    most = int(pages * scenario.number("driver.refill_share"))
    unit = max(min(scenario.integer("driver.refill_unit") * counted // size, most), 1)
    in_blocks = scenario["driver.posts_blocks"]
    if in_blocks:
        unit = max(unit, round_up(segment_space(scenario), size) // size)
    return Ring(
        pages=unit * (max(pages // unit, 4) - 1) if in_blocks else pages,
        unit_pages=unit,
        spare_pages=rounded_ring(scenario) * scenario.integer("driver.spare_per_entry") // size,
        pool_size=pool_slots(scenario, pages),
    )


def queue_of_each_flow(scenario: Scenario, seed: int) -> list[int]:
    flows, queues = scenario.integer("traffic.flows"), scenario.integer("nic.queues")
    if listed := scenario.repeated("nic.steering", flows):
        return listed
    if scenario["nic.steering"] == "rss":
        hashes = random.Random(seed)
        return [int(hashes.random() * queues) for _ in range(flows)]
    return [flow % queues for flow in range(flows)]


def irq_cores(scenario: Scenario) -> list[int]:
    queues = scenario.integer("nic.queues")
    return scenario.repeated("nic.irq_cores", queues) or list(range(queues))


def has_a_core_for_each_task(scenario: Scenario) -> bool:
    flows = scenario.integer("traffic.flows")
    cores = irq_cores(scenario)
    if listed := scenario.repeated("app.placement", flows):
        cores = cores + listed
    else:
        may_collide = flows > 1 and scenario["nic.steering"] == "rss"
        queues = queue_of_each_flow(scenario, seed=0)
        if scenario["app.placement"] != "separate" or may_collide or len(set(queues)) < flows:
            return False
    return len(set(cores)) == len(cores)
