"""Has rxsim plan the memory of random hosts, and holds each plan against the real kernel."""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from . import cpu, geometry
from .bench import Bench, add_options, exit_status, positive
from .design import Dice, draw_host, drivers_rules
from .scenario import spell

# The kernel's need is found in steps of this factor, down from the plan.
STEP = 1.04
STEPS_MAX = 12
EXCESS_MAX = 1.3


@dataclass(frozen=True)
class Question:
    name: str
    scenario: str
    settings: list[str]
    gbps: float
    planned: int


def draw(bench: Bench, name: str, is_paid: bool) -> Question | None:
    """None if rxsim finds that no memory is enough."""
    dice = Dice(name)
    scenario = "bench/paid" if is_paid else "bench/unlimited"
    values = draw_host(dice, is_paid, ["devmem", "devmem", "zcrx"]) | {"run.duration": "500ms"}
    settings = [f"{key}={spell(value)}" for key, value in values.items()]
    settings += drivers_rules(bench.rxsim, values["nic.driver"])
    full = cpu.full_rate_gbps(bench.rxsim.resolve(scenario, settings))
    gbps = round(full * dice.pick([0.8, 0.9, 0.95]), 1)
    planned = bench.rxsim.plan_memory(scenario, settings, gbps)
    return Question(name, scenario, settings, gbps, planned) if planned else None


def excess(bench: Bench, question: Question) -> float | None:
    """The plan over the least memory from which on the kernel meets the target, if it does."""
    enough = None
    for step in range(STEPS_MAX):
        size = geometry.round_up(round(question.planned / STEP**step), geometry.PAGE)
        settings = [*question.settings, f"memory.size={size}"]
        runs = bench.measure(bench.rxsim.resolve(question.scenario, settings)).gbps_runs
        if sum(runs) / len(runs) < question.gbps:
            break
        enough = size
    return question.planned / enough if enough else None


def run(options: argparse.Namespace) -> None:
    bench = Bench(options)
    questions: list[Question] = []
    number = 0
    while len(questions) < options.count:
        number += 1
        if question := draw(bench, f"plan-{options.seed}-{number}", number % 4 == 0):
            bench.image(bench.rxsim.resolve(question.scenario, question.settings))
            questions.append(question)
    ratios = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda question: excess(bench, question), questions)
        for question, ratio in zip(questions, results, strict=True):
            verdict = f"{ratio:.2f} times the kernel's need" if ratio else "MISSED on the kernel"
            print(
                f"{question.name}: {question.planned / 2**20:.1f} MiB for {question.gbps} Gbit/s,",
                f"{verdict} ({question.scenario} {' '.join(question.settings)})",
                flush=True,
            )
            ratios += [ratio] if ratio else []
    print(
        f"{len(ratios)} of {len(questions)} plans meet their target on the kernel.",
        f"They ask for up to {max(ratios, default=0):.2f} times the memory that it needs,",
        f"and {sum(ratio > EXCESS_MAX for ratio in ratios)} for more than {EXCESS_MAX}.",
        f"For {number - len(questions)} further hosts, rxsim found no size enough.",
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="kernel-bench/plans", description=__doc__)
    parser.add_argument("--count", type=positive, default=20, help="default: %(default)s")
    parser.add_argument("--seed", type=positive, default=1, help="default: %(default)s")
    add_options(parser)
    options = parser.parse_args()
    return exit_status(lambda: run(options))
