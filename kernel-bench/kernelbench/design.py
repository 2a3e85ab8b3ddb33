"""Draws the points that are recorded, and sets a third aside. No result has a say in either."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from . import geometry
from .scenario import Scenario, Value, spell

T = TypeVar("T")

RANDOM_POINTS = 540
KNEE_SERIES = 12
PICTURE_RINGS = (512, 2048)
PICTURE_MIB = (4, 6, 8, 10, 12, 14, 16, 20, 24, 28, 32, 64)

# Each driver's own rule, and one that retries at once, as no real driver does.
DRIVERS: dict[str, dict[str, Value]] = {
    **{name: {"nic.driver": name} for name in ("idpf", "mlx5", "gve", "bnxt")},
    "retry": {
        "driver.posted_per_entry": 1,
        "driver.spare_per_entry": "0B",
        "driver.refill_retry": "20us",
    },
}
RINGS = {
    "idpf": [512, 1024, 2048, 4096],
    "mlx5": [256, 512, 1024, 2048],
    "gve": [512, 1024, 2048, 4096],
    "bnxt": [127, 255, 511, 1023],
    "retry": [256, 512, 1024, 2048, 4096],
}
# By MTU. The bench's real time follows the packets.
GBPS = {1500: [10, 25], 4148: [25, 50, 100, 100, 200], 9000: [25, 50, 100]}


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
    api = "devmem" if paid else dice.pick(apis)
    driver = dice.pick(["retry", "retry", "retry", "mlx5", "mlx5", "idpf", "gve", "bnxt"])
    mtu = 4148 if paid else dice.pick([1500, 4148, 4148, 4148, 9000])
    flows = 1 if paid else dice.pick([1, 1, 1, 1, 1, 1, 2, 4, 8, 16])
    values: dict[str, Value] = {
        "kernel.version": "7.3" if api == "zcrx" else dice.pick(["6.12", "6.12", "7.3"]),
        "app.api": api,
        **DRIVERS[driver],
        "nic.rx_ring": dice.pick(RINGS[driver]),
        "nic.gro": dice.pick(["sw", "sw", "hw"]),
        "nic.rx_usecs": dice.pick(["8us", "20us", "20us", "50us"]),
        "nic.queues": min(flows, dice.pick([1, 1, 2, 4])),
        "traffic.flows": flows,
        "link.mtu": mtu,
        "link.rate": f"{200 if paid else dice.pick(GBPS[mtu])}Gbps",
        "link.rtt": f"{dice.between(30, 300):.0f}us",
        "kernel.tcp_rmem_max": "64MiB",
    }
    if api != "copy":
        values["app.hold"] = f"{dice.between(200, 3000):.0f}us"
        values["app.release_batch"] = dice.pick([1, 1, 16, 128, 128, 1024 // flows])
    if paid:
        values["memory.segment_size"] = dice.pick(["64KiB", "64KiB", "2MiB"])
    return values


def draw_disturbances(dice: Dice, api: Value) -> dict[str, Value]:
    """Other senders, small windows, long paths, and an application that stops."""
    values: dict[str, Value] = {}
    if dice.chance(0.1):
        values["sender.congestion"] = "reno"
    if dice.chance(0.5 if api == "copy" else 0.12):
        values["link.rtt"] = f"{dice.between(200, 2000):.0f}us"
        values["sender.send_buffer"] = dice.pick(["4MiB", "16MiB", "64MiB"])
        values["kernel.tcp_rmem_max"] = dice.pick(["6MiB", "32MiB", "64MiB"])
    if dice.chance(0.3 if api == "copy" else 0.06):
        values["app.pause"] = f"{dice.between(500, 10_000):.0f}us"
        values["app.pause_interval"] = dice.pick(["10ms", "50ms"])
    if api != "copy" and dice.chance(0.08):
        values["app.hold"] = "0us"
    if api == "zcrx" and dice.chance(0.3):
        values["app.cq_entries"] = dice.pick([64, 256, 1024])
    return values


def draw(group: str, number: int) -> Design:
    name = f"{group}-{number:03}"
    dice = Dice(name)
    if group == "knee":
        paid = number % 4 == 0
        values = draw_host(dice, paid, ["devmem", "devmem", "zcrx"])
        values["run.duration"] = "500ms"
    else:
        paid = dice.chance(0.08)
        values = draw_host(dice, paid, ["devmem"] * 6 + ["zcrx"] * 2 + ["copy"])
        values |= draw_disturbances(dice, values["app.api"])
    split = "held-out" if number % 3 == 0 else "train"
    scenario = "bench/paid" if paid else "bench/unlimited"
    return Design(name, group, split, scenario, values, dice.between(0.25, 1.6))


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
        *(draw("random", number) for number in range(1, RANDOM_POINTS + 1)),
        *(draw("knee", number) for number in range(1, KNEE_SERIES + 1)),
        *map(picture, PICTURE_RINGS),
    ]


def memory_for(scenario: Scenario, gbps: float, share: float) -> int:
    """What the driver keeps for itself, and a share of what carrying `gbps` roughly takes."""
    ring, queues = geometry.ring(scenario), scenario.integer("nic.queues")
    keeps_ring = scenario["driver.refill"] == "replace"
    kept = queues * (ring.spare_pages + keeps_ring * ring.pages) * geometry.PAGE
    nanoseconds = scenario.number("app.hold") + 3 * scenario.number("nic.rx_usecs")
    waste = geometry.segment_space(scenario) / geometry.mss(scenario)
    batches = scenario.integer("traffic.flows") * scenario.integer("app.release_batch")
    used = gbps / 8 * nanoseconds * waste + batches * scenario.integer("nic.rx_buf_len")
    return geometry.round_up(round(kept + share * used), 16 * geometry.PAGE)
