"""Turns a scenario that has passed `keys.check` into the parameters of driver/abi.h."""

import math

from . import geometry
from .cpu import PAYABLE, is_paid
from .guest import Parameters
from .keys import DIM_PROFILES, uses_gen_pool
from .scenario import Scenario

# In the order of abi.h's enums.
APIS = ["copy", "devmem", "zcrx"]
GROS = ["off", "sw", "hw"]
PACKINGS = ["segment", "aggregate", "stride"]
# gen_pool's walks take real time, and change nothing when they are not paid for. One segment also
# keeps large buffers whole.
UNPAID_SEGMENT_SIZE = 2 << 30
ANY_COUNT = 1 << 32

COPIED = {
    "warmup_ns": "run.warmup",
    "duration_ns": "run.duration",
    "rate_bps": "link.rate",
    "mtu": "link.mtu",
    "rtt_ns": "link.rtt",
    "jitter_ns": "link.jitter",
    "flows": "traffic.flows",
    "depth": "traffic.depth",
    "compute_ns": "traffic.compute_time",
    "send_buffer": "sender.send_buffer",
    "queues": "nic.queues",
    "rx_buf_len": "nic.rx_buf_len",
    "dim_start": "driver.dim_start",
    "completes_segments": "driver.completes_segments",
    "posts_blocks": "driver.posts_blocks",
    "gro_max_size": "nic.gro_max_size",
    "hw_gro_max_size": "nic.hw_gro_max_size",
    "hw_gro_timeout_ns": "nic.hw_gro_timeout",
    "hw_gro_max_flows": "nic.hw_gro_max_flows",
    "napi_weight": "kernel.napi_weight",
    "netdev_budget": "kernel.netdev_budget",
    "tcp_rmem_max": "kernel.tcp_rmem_max",
    "read_size": "app.read_size",
    "control_size": "app.control_size",
    "hold_ns": "app.hold",
    "pause_ns": "app.pause",
    "pause_interval_ns": "app.pause_interval",
    "release_batch": "app.release_batch",
    "release_max": "app.release_max",
    "cq_entries": "app.cq_entries",
    "refill_entries": "app.refill_entries",
    "rearm": "app.rearm",
}


def writes(scenario: Scenario) -> Parameters:
    pattern = scenario["traffic.pattern"]
    keys = {"bursts": "traffic.burst_size", "requests": "traffic.request_size"}
    size = scenario.integer(keys.get(str(pattern), "traffic.message_size"))
    if pattern == "requests":
        rate: float = scenario.integer_or("traffic.requests_per_s", "closed", 0)
    elif pattern in ("bulk", "collective"):
        rate = 0
    else:
        rate = scenario.number("traffic.offered") / 8 / size
    interval = 1e9 * scenario.integer("traffic.flows") / rate if rate else 0
    return {
        "write_size": size,
        "write_interval_ns": math.ceil(interval),
        "collective": int(pattern == "collective"),
        "writes_together": int(pattern == "bursts"),
        "writes_at_random": int(pattern == "poisson"),
        "response_size": scenario.integer("traffic.response_size") if pattern == "requests" else 0,
    }


def memory(scenario: Scenario) -> Parameters:
    areas = scenario.integer("nic.queues") if scenario["app.api"] == "zcrx" else 1
    size = 0 if scenario["app.api"] == "copy" else scenario.integer("memory.size")
    pays = is_paid(scenario) and uses_gen_pool(scenario)
    return {
        "memory_size": size - size % (areas * geometry.page(scenario)),
        "segment_size": geometry.dma_segment(scenario) if pays else UNPAID_SEGMENT_SIZE,
    }


def moderation(scenario: Scenario) -> Parameters:
    def packed(key: str) -> int:
        profiles = scenario.repeated(key, DIM_PROFILES) or []
        return sum(value << 12 * index for index, value in enumerate(profiles))

    adaptive = scenario["nic.rx_usecs"] == "adaptive"
    return {
        "adaptive": int(adaptive),
        "rx_usecs_ns": scenario.integer_or("nic.rx_usecs", "adaptive", 0),
        "rx_frames": scenario.integer_or("nic.rx_frames", "off", 0),
        "dim_usecs": packed("driver.dim_usecs") if adaptive else 0,
        "dim_frames": packed("driver.dim_frames") if adaptive else 0,
        "dim_noise_ppm": round(scenario.number("nic.dim_noise_pct") * 1e4),
    }


def parameters(scenario: Scenario, seed: int) -> Parameters:
    ring = geometry.ring(scenario)
    queues = geometry.queue_of_each_flow(scenario, seed)
    cycle_ps = 1e12 / scenario.number("host.clock")
    return {
        **{name: scenario.integer(key) for name, key in COPIED.items()},
        **{name: round(scenario.number(key) * cycle_ps) for key, name in PAYABLE.items()},
        **writes(scenario),
        **memory(scenario),
        **moderation(scenario),
        "seed": seed,
        "live": 0,
        "plants_warning": 0,
        "loss_ppb": round(scenario.number("link.loss_pct") * 1e7),
        "gso_max_size": geometry.gso_max_size(scenario),
        "reno": int(scenario["sender.congestion"] == "reno"),
        "steering": sum(queue << 4 * flow for flow, queue in enumerate(queues)),
        "packing": PACKINGS.index(str(scenario["driver.packing"])),
        "gro": GROS.index(str(scenario["nic.gro"])),
        "ring_pages": ring.pages,
        "unit_pages": ring.unit_pages,
        "spare_pages": ring.spare_pages,
        "pool_size": ring.pool_size,
        "needs_full_ring": int(
            bool(scenario["driver.needs_full_ring"]) and scenario["driver.refill_retry"] == "never"
        ),
        "replace": int(scenario["driver.refill"] == "replace"),
        "refill_retry_ns": scenario.integer_or("driver.refill_retry", "never", 0),
        "refill_retry_below": scenario.integer_or("driver.refill_retry_below", "any", ANY_COUNT),
        # Zero means off to the driver.
        "tx_completion_ns": 0
        if scenario["driver.tx_completion"] == "off"
        else max(scenario.integer("driver.tx_completion"), 1),
        "budget_by_segment": int(scenario["driver.budget_unit"] == "segment"),
        "rcvbuf": scenario.integer_or("kernel.rcvbuf", "auto", 0),
        "api": APIS.index(str(scenario["app.api"])),
        "merge_tokens": int(scenario["app.token_ranges"] == "merged"),
    }
