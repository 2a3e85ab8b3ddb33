"""Draws the points with requests, small messages, steps and loss. Memory is never short in them."""

from .design import GBPS, Design, Dice
from .scenario import Value

POINTS = {"requests": 60, "messages": 30, "loss": 45, "steps": 60, "tails": 100}
COLLECTIVES = ("steps", "tails")
# The length of a run under loss was chosen with so many of the tails in view.
TAILS_SEEN = 60
MEMORY = 256 << 20
# A 99th percentile under random loss takes thousands of steps. A point gets as many as fit in so
# many segments, within these bounds.
LOSSY_SEGMENTS = 30e6
LOSSY_STEPS = (4000, 30_000)
TIMEOUT_US = 200_000


def draw_host(dice: Dice) -> dict[str, Value]:
    api, mtu = dice.pick(["copy", "devmem", "devmem", "zcrx"]), dice.pick([1500, 4148, 9000])
    values: dict[str, Value] = {
        "kernel.version": "7.3" if api == "zcrx" else dice.pick(["6.12", "7.3"]),
        "app.api": api,
        "nic.driver": dice.pick(["idpf", "mlx5", "gve", "bnxt"]),
        "nic.gro": dice.pick(["sw", "hw"]),
        "nic.rx_usecs": dice.pick(["8us", "20us", "50us"]),
        "link.mtu": mtu,
        "link.rate": f"{dice.pick(GBPS[mtu])}Gbps",
        "link.rtt": f"{dice.between(30, 500):.0f}us",
    }
    if api != "copy":
        values["app.hold"] = f"{dice.between(100, 2000):.0f}us"
    return values


def draw_flows(dice: Dice, counts: list[int]) -> dict[str, Value]:
    flows = dice.pick(counts)
    return {"traffic.flows": flows, "nic.queues": min(flows, dice.pick([1, 2, 4]))}


def draw_requests(dice: Dice) -> dict[str, Value]:
    values = draw_flows(dice, [1, 4, 16])
    values |= {
        "traffic.pattern": "requests",
        "traffic.request_size": f"{dice.between(32, 200_000):.0f}B",
        "traffic.response_size": f"{dice.between(32, 100_000):.0f}B",
        "traffic.depth": dice.pick([1, 1, 1, 4]),
    }
    if dice.chance(0.5):
        values["traffic.requests_per_s"] = round(dice.between(500, 5000))
    return values


def draw_messages(dice: Dice) -> dict[str, Value]:
    size, per_second = round(dice.between(64, 30_000)), dice.between(5000, 30_000)
    return draw_flows(dice, [1, 4]) | {
        "traffic.pattern": dice.pick(["paced", "poisson"]),
        "traffic.message_size": f"{size}B",
        "traffic.offered": f"{8 * size * per_second / 1e6:.3f}Mbps",
    }


def draw_loss(dice: Dice) -> dict[str, Value]:
    return draw_flows(dice, [1, 1, 4, 16]) | {
        "link.loss_pct": float(f"{dice.between(0.001, 2):.2g}"),
        "sender.congestion": dice.pick(["cubic", "cubic", "cubic", "reno"]),
        "run.warmup": "1s",
        "run.duration": "2s",
    }


def draw_steps(dice: Dice, host: dict[str, Value], always_loses: bool) -> dict[str, Value]:
    values = draw_flows(dice, [2, 4, 8, 16, 16])
    flows = int(str(values["traffic.flows"]))
    size, compute_us = round(dice.between(32, 4096)), round(dice.between(100, 10_000))
    gbps = float(str(host["link.rate"]).removesuffix("Gbps"))
    period_us, warmup, steps = compute_us + 200 + 8.2 * size * flows / gbps, 20, 150
    loss: dict[str, Value] = {}
    if always_loses or dice.chance(0.3):
        loss_pct = float(f"{dice.between(0.0005, 0.1):.2g}")
        loss = {"link.loss_pct": loss_pct}
        segments = 1024 * size * flows / int(str(host["link.mtu"]))
        # A lost last segment waits for the timer.
        period_us += TIMEOUT_US * flows * loss_pct / 100
        steps = min(max(round(LOSSY_SEGMENTS / segments), LOSSY_STEPS[0]), LOSSY_STEPS[1])
        # The windows take several losses to find their level.
        warmup = steps // 4
    values |= {
        "traffic.pattern": "collective",
        "traffic.message_size": f"{size}KiB",
        "traffic.compute_time": f"{compute_us}us",
        "run.warmup": f"{warmup * period_us:.0f}us",
        "run.duration": f"{steps * period_us:.0f}us",
    }
    return values | loss


def draw(group: str, number: int) -> Design:
    name = f"{group}-{number:03}"
    dice = Dice(name)
    host = draw_host(dice)
    if group in COLLECTIVES:
        traffic = draw_steps(dice, host, always_loses=group == "tails")
    else:
        draws = {"requests": draw_requests, "messages": draw_messages, "loss": draw_loss}
        traffic = draws[group](dice)
    is_held_out = number > TAILS_SEEN if group == "tails" else number % 3 == 0
    split = "held-out" if is_held_out else "train"
    return Design(name, group, split, "bench/unlimited", host | traffic)


def designs() -> list[Design]:
    return [draw(group, n) for group, count in POINTS.items() for n in range(1, count + 1)]
