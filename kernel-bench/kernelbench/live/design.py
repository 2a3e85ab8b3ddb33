"""Draws the live bench's pairs of software and HW GRO, and sets a third aside by the seed alone."""

from dataclasses import dataclass

from ..design import Dice
from ..geometry import HEADERS, PAGE, round_up
from ..guest import MIB
from ..scenario import Value, spell

SEED = "live-1"
# Pairs where users work, and where the cores are likely to collide.
PAIRS = {"usual": 93, "hard": 63}
GROS = ("sw", "hw")
ROUNDS = 5
NAMED_ROUNDS = 9
# idpf posts a buffer for every second entry.
RINGS = (1024, 2048, 4096, 8128)
# More than any of these hosts carries, in bytes a microsecond.
FASTEST = 32_000

Values = dict[str, Value]


@dataclass(frozen=True)
class Pair:
    name: str
    group: str
    split: str
    # What differs from bench/live, but for nic.gro.
    values: Values

    @property
    def needs_distance(self) -> bool:
        return "host.core_distance" in self.values and self.values.get("app.placement") != "same"

    def settings(self, gro: str) -> list[str]:
        return [f"{key}={spell(value)}" for key, value in (self.values | {"nic.gro": gro}).items()]


def draw_kernel(dice: Dice, is_hard: bool, api: str) -> Values:
    version = dice.pick(["7.3", "7.3", "7.3", "6.14", "6.14"])
    values: Values = {"kernel.version": version}
    if version == "7.3" and dice.chance(0.1 if is_hard else 0.45):
        values["kernel.max_skb_frags"] = 17
    elif api == "devmem":
        cures: list[Values] = [{"kernel.prefetch_refs": True}, {"pool.recycle": "bulk"}]
        values |= dice.pick([*cures, *[Values()] * 5])
    if version == "6.14" and api == "devmem":
        values["memory.segment_size"] = dice.pick(["64KiB", "64KiB", "2MiB"])
    usual = 128 if version == "7.3" else 64
    values["kernel.skb_defer_max"] = dice.pick([usual] * 4 + ([0, 8] if is_hard else [0]))
    return values


def draw_driver(dice: Dice, is_hard: bool) -> Values:
    headers = dice.pick(["fragment", "fragment", "fragment", "copy", "copy", "page", "packed"])
    values: Values = {
        "nic.header_buffers": headers,
        "nic.rx_usecs": f"{dice.between(4, 128) if is_hard else dice.between(8, 64):.0f}us",
        "pool.start_order": dice.pick(["shuffled", "shuffled", "sorted"]),
    }
    if headers != "copy" and dice.chance(0.25):
        values["nic.dummy_recycle"] = "locked"
    elif headers != "copy" and dice.chance(0.2):
        values["driver.header_slot"] = "packet"
    if is_hard and dice.chance(0.12):
        values["pool.size"] = dice.pick([256, 1024, 8192])
    return values


def draw_app(dice: Dice, is_hard: bool, api: str, flows: int) -> Values:
    values: Values = {"app.api": api}
    if api == "copy":
        values["app.read_size"] = dice.pick(["64KiB", "128KiB", "256KiB", "1MiB"])
    else:
        values["app.release_batch"] = max(dice.pick([1, 16, 128, 512, 512, 1024, 2048]) // flows, 1)
        values["app.hold"] = f"{dice.between(50, 1000) if dice.chance(0.35) else 0:.0f}us"
    if api == "devmem":
        values["app.read_size"] = dice.pick(["64MiB", "64MiB", "64MiB", "2MiB", "512KiB", "128KiB"])
    if api != "copy" and dice.chance(0.7 if is_hard else 0.1):
        values[f"extra.{api}_frag.cycles"] = round(dice.between(20, 250))
    elif dice.chance(0.25):
        values["app.work_per_byte"] = round(dice.between(0.01, 0.2), 3)
    return values


def draw_path(dice: Dice, is_hard: bool, flows: int, app: Values) -> Values:
    """The ring holds all that is in flight, and memory all that is kept, so nothing would drop."""
    # At 1500 B a segment wastes most of its page, and now and then TCP drops one for that.
    mtu = 4148 if is_hard else dice.pick([4148, 4148, 4148, 9000])
    waste = round_up(mtu - HEADERS, PAGE) / (mtu - HEADERS)
    most = 0.9 * RINGS[-1] / 2 * PAGE / waste
    flight = min(max(dice.between(1.5 * MIB, 12 * MIB), flows * MIB / 4), most)
    fitting = [ring for ring in RINGS if 0.9 * ring / 2 * PAGE >= flight * waste] or [RINGS[-1]]
    ring = dice.pick(fitting[:2])
    rcvbuf = max(dice.pick([6, 16, 16, 32]) * MIB // flows, MIB)
    held = int(str(app.get("app.hold", "0us")).removesuffix("us")) * FASTEST
    batches = flows * int(str(app.get("app.release_batch", 0))) * PAGE
    values: Values = {
        "link.mtu": mtu,
        "link.rate": f"{dice.pick([200, 200, 400] if is_hard else [100, 200, 200, 400])}Gbps",
        "link.rtt": f"{dice.between(20, 120):.0f}us",
        "sender.send_buffer": f"{flight / flows / 1024:.0f}KiB",
        "nic.rx_ring": ring,
        "kernel.rcvbuf": f"{rcvbuf // 1024}KiB",
    }
    if app["app.api"] != "copy":
        needed = ring * PAGE + flight * waste + flows * rcvbuf + held + batches
        values["memory.size"] = f"{round_up(round(needed), 32 * MIB) // MIB}MiB"
    if mtu == 4148 and dice.chance(0.1):
        values["nic.hw_gro_max_size"] = "20KiB"
    elif mtu == 4148 and dice.chance(0.1):
        # BIG TCP, with two whole aggregates in a TSO packet.
        values |= {"nic.gro_max_size": "128KiB", "sender.gso_max_size": "121KiB"}
    return values


def draw(name: str, is_hard: bool) -> Values:
    dice = Dice(f"{SEED}/{name}")
    api = dice.pick(["devmem"] * 8 + ["zcrx"] * 2 if is_hard else ["devmem"] * 2 + ["zcrx", "copy"])
    flows = 1 if dice.chance(0.7 if is_hard else 0.4) else round(dice.between(1.5, 16.5))
    has_two_cores = dice.chance(0.9 if is_hard else 0.65)
    app = draw_app(dice, is_hard, api, flows)
    values: Values = {
        **draw_kernel(dice, is_hard, api),
        **draw_driver(dice, is_hard),
        **app,
        **draw_path(dice, is_hard, flows, app),
        "traffic.flows": flows,
        "app.placement": "separate" if has_two_cores else "same",
        "run.replications": ROUNDS,
    }
    if has_two_cores and is_hard:
        values["host.core_distance"] = "far"
    if has_two_cores and dice.chance(0.08):
        values["kernel.napi_never_idles"] = True
    return values


def random_pairs(group: str) -> list[Pair]:
    names = [f"{group}-{number:03}" for number in range(1, PAIRS[group] + 1)]
    lots = sorted(names, key=lambda name: Dice(f"{SEED}/split/{name}").between(1, 2))
    aside = lots[: len(names) // 3]
    return [
        Pair(name, group, "held-out" if name in aside else "train", draw(name, group == "hard"))
        for name in names
    ]


# With this work the reader limits both kinds of GRO, as on the talk's host.
WORK = "extra.devmem_frag.cycles"
DRAGON: Values = {WORK: 113}
# The deepest of six settings that were tried. More skbs are freed late after a longer round trip.
DEEP: Values = {"kernel.version": "6.14", WORK: 180, "link.rtt": "70us"}
LIGHT: Values = {WORK: 30}
NAMED: dict[str, Values] = {
    "one-core": {"app.placement": "same"},
    "two-cores": {},
    "one-core-work": DRAGON | {"app.placement": "same"},
    "dragon": DRAGON,
    "dragon-talk-headers": DRAGON | {"nic.header_buffers": "page", "nic.dummy_recycle": "locked"},
    "dragon-no-header-pool": DRAGON | {"nic.header_buffers": "copy"},
    "dragon-packed-headers": DRAGON | {"nic.header_buffers": "packed"},
    "dragon-no-defer": DRAGON | {"kernel.skb_defer_max": 0},
    "dragon-never-idles": DRAGON | {"kernel.napi_never_idles": True},
    "dragon-prefetch": DRAGON | {"kernel.prefetch_refs": True},
    "dragon-bulk": DRAGON | {"pool.recycle": "bulk"},
    "dragon-near": DRAGON | {"host.core_distance": "near"},
    "shuffled": LIGHT,
    # The order decays from the start, so this run is early and short.
    "sorted": LIGHT | {"pool.start_order": "sorted", "run.warmup": "3ms", "run.duration": "40ms"},
}
FURTHER_CURES: dict[str, Values] = {
    "dragon-short-defer": {"kernel.skb_defer_max": 8},
    "dragon-both-patches": {"kernel.prefetch_refs": True, "pool.recycle": "bulk"},
}
ON_6_14 = ("one-core", "one-core-work", "dragon-never-idles", "dragon-near")


def named_pairs() -> list[Pair]:
    usual: Values = {"host.core_distance": "far", "run.replications": NAMED_ROUNDS}
    sets = {f"7.3-{name}": {"kernel.version": "7.3"} | usual | own for name, own in NAMED.items()}
    sets |= {f"deep-{name}": usual | own | DEEP for name, own in NAMED.items() if "dragon" in name}
    sets |= {f"deep-{name}": usual | own | DEEP for name, own in FURTHER_CURES.items()}
    sets |= {f"6.14-{name}": {"kernel.version": "6.14"} | usual | NAMED[name] for name in ON_6_14}
    return [Pair(f"named-{name}", "named", "train", values) for name, values in sets.items()]


def pairs() -> list[Pair]:
    return [*named_pairs(), *(pair for group in PAIRS for pair in random_pairs(group))]
