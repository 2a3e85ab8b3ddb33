"""Asks the rxsim program for settings and predictions, so that the bench parses no scenario."""

import json
import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from . import ROOT, BenchError
from .process import call
from .scenario import Scenario, Value, spell


@dataclass(frozen=True)
class Prediction:
    bottleneck: str
    metrics: dict[str, float | None]
    # Each core's percentage in tasks and in softirq.
    cores: dict[int, tuple[float, float]]


def find_program(given: str | None) -> str:
    if named := given or os.environ.get("RXSIM"):
        if not shutil.which(named):
            raise BenchError(f"{named} is not a program, but --rxsim or RXSIM names it")
        return named
    built = Path(os.environ.get("CARGO_TARGET_DIR") or ROOT.parent / "target", "release/rxsim")
    if found := shutil.which(built) or shutil.which("rxsim"):
        return found
    raise BenchError("found no rxsim; run `cargo build --release`, or pass --rxsim")


def options(flag: str, values: Sequence[str]) -> list[str]:
    return [f"{flag}={value}" for value in values]


class Rxsim:
    def __init__(self, program: str | None) -> None:
        self.program = find_program(program)

    def _ask(self, *arguments: str, accept: Sequence[int] = (0,)) -> Any:
        output = call(self.program, *arguments, "--json", accept=accept)
        try:
            return json.loads(output)
        except json.JSONDecodeError:
            raise BenchError(f"{self.program} {arguments[0]} printed no JSON") from None

    @cached_property
    def defaults(self) -> dict[str, Value]:
        return {key["name"]: key["default"] for key in self._ask("keys")["keys"]}

    def resolve(self, scenario: str, settings: Sequence[str]) -> Scenario:
        return Scenario(self._ask("show", scenario, *options("--set", settings))["scenario"])

    def sweep_points(
        self, scenario: str, settings: Sequence[str], axes: Sequence[str]
    ) -> list[list[str]]:
        """The KEY=VALUE of each point. Without a sweep, that is one empty list."""
        arguments = [scenario, *options("--set", settings)]
        if not axes and not self._ask("show", *arguments)["sweep"]:
            return [[]]
        # Only a sweep that has run lists its points, so this one is as short as rxsim allows.
        brief = ["run.warmup=0us", "run.duration=10us", "run.replications=1"]
        varied = ",".join(axis.partition("=")[0] for axis in axes).split(",")
        arguments += options("--set", [s for s in brief if s.partition("=")[0] not in varied])
        with tempfile.TemporaryDirectory() as folder:
            arguments += [
                *options("--vary", axes),
                "--quiet",
                "--no-range",
                f"--out={folder}/sweep",
            ]
            # Status 1 is a check that failed, as most will in so short a run.
            points = self._ask("sweep", *arguments, accept=(0, 1))["points"]
        return [
            [f"{key}={spell(value)}" for key, value in point["settings"].items()]
            for point in points
        ]

    def predict(self, scenario: str, settings: Sequence[str]) -> Prediction:
        """For exactly the time that the kernel runs."""
        changes = options("--set", [*settings, "run.extensions=off", "run.jolt=off"])
        result = self._ask("run", scenario, *changes, "--quiet", "--no-range")
        tasks = {core["core"]: core["context_pct"]["app"] for core in result["cores"]}
        busy = {core["core"]: core["busy_pct"] for core in result["cores"]}
        cores = {core: (share, busy[core] - share) for core, share in tasks.items()}
        return Prediction(result["bottleneck"], result["metrics"], cores)

    def first_cause(self, paste: str, settings: Sequence[str]) -> str:
        with tempfile.NamedTemporaryFile("w", suffix=".txt") as file:
            file.write(paste)
            file.flush()
            given = options("--set", settings)
            causes = self._ask("diagnose", file.name, *given, "--no-simulation")["causes"]
        return str(causes[0]["name"]) if causes else "nothing"

    def plan(self, scenario: str, settings: Sequence[str], *question: str) -> Any:
        arguments = [scenario, *options("--set", settings), *question, "--quiet"]
        return self._ask("plan", *arguments, accept=(0, 1))

    def plan_memory(self, scenario: str, settings: Sequence[str], gbps: float) -> int | None:
        """The bytes that `rxsim plan` asks for, or None if no size gives that throughput."""
        target = f"--target=throughput_gbps>={gbps}"
        plan = self.plan(scenario, settings, target, "--minimize=memory.size")
        return int(plan["settings"]["memory.size"]) if plan["met"] else None
