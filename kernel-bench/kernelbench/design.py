"""Draws the points that are recorded, and sets a third aside. No result has a say in either."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from . import geometry
from .cpu import own_cores
from .rxsim import Rxsim
from .scenario import Scenario, Value, spell

T = TypeVar("T")

POINTS = {"random": 330, "trap": 60, "moderation": 45, "knee": 36}
PICTURE_RINGS = (512, 2048)
PICTURE_MIB = (4, 6, 8, 10, 12, 14, 16, 20, 24, 28, 32, 64)

RINGS = {
    "idpf": [512, 1024, 2048, 4096],
    "mlx5": [256, 512, 1024, 2048],
    "gve": [512, 1024, 2048, 4096],
    "bnxt": [127, 255, 511, 1023],
}
LARGE_BUFFERS = {"mlx5": ["8KiB", "16KiB", "32KiB", "64KiB"], "bnxt": ["8KiB", "16KiB", "32KiB"]}
# By MTU. The bench's real time follows the packets.
GBPS = {1500: [10, 25], 4148: [25, 50, 100, 100, 200], 9000: [25, 50, 100]}
# The bench's scenarios turn these rules off, and the designs take them from the driver's file again.
DRIVERS_RULES = (
    *("nic.rx_frames", "nic.hw_gro_timeout"),
    *("driver.posted_min", "driver.posts_blocks", "driver.completes_segments"),
)


@dataclass(frozen=True)
class Design:
    """A point, or a series of them, but for `memory.size`."""

    name: str
    group: str
    split: str
    scenario: str
    values: dict[str, Value]
    # The `share` of `memory_for` that a random point gets.
    memory_share: float = 1.0

    @property
    def settings(self) -> list[str]:
        return [f"{key}={spell(value)}" for key, value in self.values.items()]


class Dice:
    """Python keeps only `random()` the same between its versions, so all draws come from it."""

    def __init__(self, name: str) -> None:
        self._random = random.Random(name).random

    def chance(self, probability: float) -> bool:
        return self._random() < probability

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self._random() * len(options))]

    def between(self, low: float, high: float) -> float:
        """Each doubling is as likely as the next."""
        return low * math.exp(self._random() * math.log(high / low))


def draw_host(dice: Dice, paid: bool, apis: Sequence[str]) -> dict[str, Value]:
    """A bulk transfer that its windows do not limit."""
    api = dice.pick(apis)
    version = "7.3" if api == "zcrx" else dice.pick(["6.12", "6.12", "7.3"])
    driver = dice.pick(["mlx5", "mlx5", "mlx5", "bnxt", "bnxt", "gve", "gve", "idpf"])
    mtu = dice.pick([4148, 4148, 9000] if paid else [1500, 4148, 4148, 9000])
    flows = dice.pick([1, 1, 2, 4] if paid else [1, 1, 1, 2, 4, 8, 16])
    queues = min(flows, dice.pick([1, 2, 4, 8]))
    values: dict[str, Value] = {
        "kernel.version": version,
        "app.api": api,
        "nic.driver": driver,
        "nic.rx_ring": dice.pick(RINGS[driver]),
        "nic.gro": dice.pick(["hw", "hw", "hw", "sw"] if driver == "mlx5" else ["sw", "hw"]),
        "nic.rx_usecs": dice.pick(
            ["8us", "20us", "50us", "20us" if driver == "gve" else "adaptive"]
        ),
        "nic.queues": queues,
        "traffic.flows": flows,
        "link.mtu": mtu,
        "link.rate": f"{dice.pick([100, 200] if paid else GBPS[mtu])}Gbps",
        "link.rtt": f"{dice.between(30, 300):.0f}us",
        "kernel.tcp_rmem_max": "64MiB",
    }
    if api != "copy":
        values["app.hold"] = f"{dice.between(200, 3000):.0f}us"
        values["app.release_batch"] = dice.pick([1, 1, 16, 128, 128, 1024 // flows])
    if paid:
        values["memory.segment_size"] = dice.pick(["64KiB", "64KiB", "2MiB"])
        values["app.placement"] = own_cores(flows, queues)
    elif version == "7.3" and driver in LARGE_BUFFERS and dice.chance(0.35):
        values["nic.rx_buf_len"] = dice.pick(LARGE_BUFFERS[driver])
        values["app.release_batch"] = dice.pick([1, 16])
    return values


def draw_long_path(dice: Dice, longest_us: int) -> dict[str, Value]:
    """At a rate whose window the socket buffers hold."""
    micros = round(dice.between(500, longest_us))
    return {
        "link.rtt": f"{micros}us",
        "link.rate": f"{10 if micros > 3000 else 25}Gbps",
        "sender.send_buffer": "64MiB",
        "run.warmup": f"{max(200, micros // 10)}ms",
    }


def draw_requests(dice: Dice) -> dict[str, Value]:
    return {
        "traffic.pattern": "requests",
        "traffic.request_size": f"{dice.between(16, 1024):.0f}KiB",
        "traffic.response_size": "256B",
        "traffic.depth": dice.pick([1, 4]),
        "app.release_batch": dice.pick([1, 16]),
    }


def draw_disturbances(dice: Dice, api: Value) -> dict[str, Value]:
    """Other senders and traffic, long paths, and an application that stops."""
    values: dict[str, Value] = {}
    if dice.chance(0.08):
        values["sender.congestion"] = "reno"
    if dice.chance(0.6 if api == "copy" else 0.2):
        values |= draw_long_path(dice, 10_000)
    elif api != "copy" and dice.chance(0.15):
        values |= draw_requests(dice)
    if dice.chance(0.3 if api == "copy" else 0.06):
        values["app.pause"] = f"{dice.between(500, 10_000):.0f}us"
        values["app.pause_interval"] = dice.pick(["10ms", "50ms"])
    if api == "zcrx" and dice.chance(0.2):
        values["app.cq_entries"] = dice.pick([64, 256, 1024])
    return values


def draw_trap(dice: Dice) -> dict[str, Value]:
    """A busy reader with gen_pool's small chunks behind it."""
    values = draw_host(dice, True, ["devmem"])
    flows = dice.pick([1, 1, 1, 2])
    return values | {
        "kernel.version": "6.12",
        "link.rate": "200Gbps",
        "link.mtu": 4148,
        "traffic.flows": flows,
        "nic.queues": 1,
        "app.placement": own_cores(flows, 1),
        "memory.segment_size": "64KiB",
        "app.hold": f"{dice.between(300, 2000):.0f}us",
        "run.duration": "500ms",
    }


def draw_moderation(dice: Dice) -> dict[str, Value]:
    """Adaptive moderation under a load that is limited by its rate, its window or the link."""
    mtu = dice.pick([1500, 4148, 9000])
    gbps = dice.pick(GBPS[mtu][:3])
    values: dict[str, Value] = {
        "kernel.version": dice.pick(["6.12", "7.3"]),
        "app.api": "copy",
        "nic.driver": dice.pick(["mlx5", "mlx5", "idpf", "bnxt", "ice", "ena"]),
        "nic.header_split": True,
        "nic.rx_usecs": "adaptive",
        "nic.dim_noise_pct": dice.pick([0, 10, 10]),
        "link.mtu": mtu,
        "link.rate": f"{gbps}Gbps",
        "link.rtt": f"{dice.between(30, 300):.0f}us",
        "traffic.flows": dice.pick([1, 4]),
        "traffic.pattern": dice.pick(["bulk", "paced", "poisson", "requests"]),
    }
    if values["nic.driver"] == "ena":
        values["pool.recycle"] = "per-page"
    size = round(dice.between(500, 64_000))
    if values["traffic.pattern"] == "requests":
        values["traffic.request_size"] = f"{size}B"
    elif values["traffic.pattern"] != "bulk":
        offered = min(8e-6 * size * dice.between(20_000, 200_000), 700 * gbps)
        values |= {"traffic.message_size": f"{size}B", "traffic.offered": f"{offered:.0f}Mbps"}
    return values


def draw(group: str, number: int) -> Design:
    name = f"{group}-{number:03}"
    dice = Dice(f"real drivers {name}")
    paid = group == "trap" or group != "moderation" and dice.chance(0.2)
    share = dice.between(1.1, 5) if group == "trap" else dice.between(0.35, 1.4)
    if group == "trap":
        values = draw_trap(dice)
    elif group == "moderation":
        values = draw_moderation(dice)
    elif group == "knee":
        values = draw_host(dice, paid, ["devmem", "devmem", "zcrx"]) | {"run.duration": "300ms"}
        values |= draw_long_path(dice, 2000) if not paid and dice.chance(0.2) else {}
    else:
        values = draw_host(dice, paid, ["devmem"] * 12 + ["zcrx"] * 6 + ["copy"])
        values |= draw_disturbances(dice, values["app.api"])
    split = "held-out" if number % 3 == 0 else "train"
    return Design(name, group, split, "bench/paid" if paid else "bench/unlimited", values, share)


def drivers_rules(rxsim: Rxsim, driver: Value) -> list[str]:
    own = rxsim.resolve("hosts/spr-idpf", [f"nic.driver={driver}"])
    return [f"{key}={spell(own[key])}" for key in DRIVERS_RULES]


def picture(ring: int) -> Design:
    values: dict[str, Value] = {
        "kernel.version": "7.3",
        "nic.driver": "mlx5",
        "nic.gro": "hw",
        "nic.rx_ring": ring,
        "link.rate": "200Gbps",
        "link.rtt": "50us",
        "app.hold": "1ms",
        "app.release_batch": 128,
    }
    return Design(f"picture-{ring}", "picture", "train", "bench/unlimited", values)


def designs() -> list[Design]:
    return [
        *(draw(group, n) for group, count in POINTS.items() for n in range(1, count + 1)),
        *map(picture, PICTURE_RINGS),
    ]


def memory_for(scenario: Scenario, gbps: float, share: float) -> int:
    """What the driver keeps for itself, and a share of what carrying `gbps` roughly takes."""
    ring, queues = geometry.ring(scenario), scenario.integer("nic.queues")
    page = geometry.page(scenario)
    keeps_ring = scenario["driver.refill"] == "replace"
    blocks = 2 * ring.unit_pages if scenario["driver.posts_blocks"] else 0
    kept = queues * (ring.spare_pages + keeps_ring * ring.pages + blocks) * page
    delay = scenario.integer_or("nic.rx_usecs", "adaptive", 50_000)
    waste = geometry.segment_space(scenario) / geometry.mss(scenario)
    if scenario["nic.gro"] == "hw" and scenario["driver.packing"] == "aggregate":
        waste = min(waste, 1.3)
    batches = scenario.integer("traffic.flows") * scenario.integer("app.release_batch")
    used = gbps / 8 * (scenario.number("app.hold") + 3 * delay) * waste
    size = kept + share * (used + batches * scenario.integer("nic.rx_buf_len"))
    # An interface that does not come up would be a stall that anybody can predict.
    rings = queues * (ring.pages + ring.spare_pages + ring.unit_pages) * page
    least = rings if scenario["driver.needs_full_ring"] else 0
    return geometry.round_up(max(round(size), least), 16 * geometry.PAGE)
