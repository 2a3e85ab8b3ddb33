"""Runs the commands of random plans with the real ethtool and ip, and reads the settings back."""

import argparse
import os
import shlex
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from . import BenchError, build, readback, tools
from .bench import Bench, add_options, exit_status, positive
from .design import Dice
from .readback import Reading
from .scenario import Scenario, Value, spell

DRIVERS = ["idpf", "mlx5", "bnxt", "gve", "ice", "fbnic", "ena"]
BRIEF = ["run.warmup=1ms", "run.duration=2ms", "run.extensions=off", "run.jolt=off"]
SENDERS_HEADING = "# Run these on the sender:"
# Each is set in half of the plans.
OPTIONAL: dict[str, list[Value]] = {
    "nic.gro_max_size": ["128KiB", "185000B"],
    "nic.rx_usecs": ["5us", "48us"],
    "nic.rx_copybreak": ["128B"],
    "link.pause_frames": [False],
    "kernel.tcp_rmem_max": ["2MiB", "48MiB"],
    "kernel.netdev_budget": [600],
    "kernel.skb_defer_max": [0, 256],
    "kernel.napi_defer_hard_irqs": [2],
    "kernel.gro_flush_timeout": ["20us"],
    "sender.send_buffer": ["1MiB", "32MiB"],
}


@dataclass(frozen=True)
class Case:
    settings: list[str]
    scenario: Scenario
    commands: list[str]

    def sides(self) -> dict[str, tuple[list[str], list[Reading]]]:
        """The commands for each end, and what it must show afterwards."""
        keys = ["nic.rx_ring", *(setting.partition("=")[0] for setting in self.settings)]
        at = [*self.commands, SENDERS_HEADING].index(SENDERS_HEADING)
        readings = [one for key in keys for one in readback.of_key(self.scenario, key)]
        senders = [line.removeprefix("#") for line in self.commands[at + 1 :]]
        return {
            "receiver": (self.commands[:at], readings),
            "sender": (senders, readback.of_sender(self.scenario, keys)),
        }


def draw(bench: Bench, name: str, driver: str) -> Case | None:
    """None if the host cannot exist, so that its plan has no commands."""
    dice = Dice(name)
    queues = dice.pick([2, 3, 8])
    values: dict[str, Value] = {
        "nic.driver": driver,
        "kernel.version": dice.pick(["6.12", "7.3", "7.3"]),
        "app.api": dice.pick(["copy", "devmem", "zcrx"]),
        "nic.header_split": dice.pick([True, True, False]),
        "nic.gro": dice.pick(["off", "sw", "hw"]),
        "nic.queues": queues,
        "nic.steering": dice.pick(["round-robin", "round-robin", "rss"]),
        "traffic.flows": queues * dice.pick([1, 3]),
        "link.mtu": dice.pick([1500, 4168, 9000]),
        "link.rate": "10Gbps",
        "memory.size": f"{queues * dice.pick([40, 64])}MiB",
    }
    values |= {key: dice.pick(some) for key, some in OPTIONAL.items() if dice.pick([True, False])}
    if "nic.rx_usecs" in values and dice.pick([True, False]):
        frames: list[Value] = ["off", 8, 60]
        values["nic.rx_frames"] = dice.pick(frames)
    settings = [f"{key}={spell(value)}" for key, value in values.items()]
    question = ["--target=throughput_gbps>=0", "--no-range"]
    question += [f"--minimize=nic.rx_ring={dice.pick([512, 1024])}"]
    plan = bench.rxsim.plan(
        "hosts/spr-idpf", [*settings, *BRIEF, "driver.patched=false"], *question
    )
    return Case(settings, Scenario(plan["scenario"]), plan["commands"]) if plan["met"] else None


def script(commands: list[str], readings: list[Reading]) -> str:
    lines = ["DEV=planned0 SENDER_DEV=planned0"]
    for command in commands:
        lines += [
            f"{{ :\n{command}\n}} >/out 2>&1 || echo FAILED {shlex.quote(command)} $(cat /out)"
        ]
    for command in dict.fromkeys(reading.command for reading in readings):
        lines += [f"echo READ {shlex.quote(command)}", command]
    return "\n".join(lines)


def faults_in(lines: list[str], readings: list[Reading]) -> list[str]:
    """The commands that failed, and the settings that the guest lacks."""
    _, *parts = "\n".join(["", *lines, ""]).split("\nREAD ")
    outputs = {command: f"{text}\n" for command, _, text in (p.partition("\n") for p in parts)}
    return [line for line in lines if line.startswith("FAILED")] + [
        f"`{reading.command}` does not show {reading.pattern}"
        for reading in readings
        if not reading.holds(outputs.get(reading.command, ""))
    ]


def run(options: argparse.Namespace) -> None:
    bench = Bench(options)
    cases: list[Case] = []
    number = 0
    while len(cases) < options.count:
        number += 1
        driver = DRIVERS[len(cases) % len(DRIVERS)]
        cases += filter(None, [draw(bench, f"commands-{options.seed}-{number}", driver)])
    versions = sorted({spell(case.scenario["kernel.version"]) for case in cases})
    images = {version: bench.built(build.virtual_recipe(version, 45)) for version in versions}
    programs = tools.fetch(options.cache)

    def check(case: Case) -> list[str]:
        image = images[spell(case.scenario["kernel.version"])]
        limits, faults = readback.nic_parameters(case.scenario), []
        for side, (commands, readings) in case.sides().items():
            lines = tools.run(image, programs, limits, script(commands, readings), bench.time_limit)
            faults += [f"{side}: {fault}" for fault in faults_in(lines, readings)]
        return faults

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(check, cases))
    for case, faults in zip(cases, results, strict=True):
        if faults:
            print(" ".join(case.settings), *faults, sep="\n  ")
    readings = sum(len(side[1]) for case in cases for side in case.sides().values())
    print(f"{results.count([])} of {len(cases)} plans give the guest their settings,", end=" ")
    print(f"in {readings} readings.")
    if any(results):
        raise BenchError("some commands do not give the planned settings")


def main() -> int:
    parser = argparse.ArgumentParser(prog="kernel-bench/commands", description=__doc__)
    parser.add_argument("--count", type=positive, default=70, help="default: %(default)s")
    parser.add_argument("--seed", type=positive, default=1, help="default: %(default)s")
    add_options(parser)
    options = parser.parse_args()
    return exit_status(lambda: run(options))
