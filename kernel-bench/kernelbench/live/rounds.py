"""Runs set-ups in turn, so that a machine's moods hit them alike, and judges the noise."""

import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .. import BenchError
from .run import Run

# Cores of one complex pass a line back and forth in about 100 ns, and others in 300 ns or more.
NEAR_NS = 200
# A round trip that changes by more than this factor means that a core has moved.
MOVED = 1.5
LEAST_UNDISTURBED = 0.5
TRIES = 4
# Quartiles of throughput that are further apart than this share of the median.
NOISY_SPREAD = 0.1


class Window(NamedTuple):
    """The round trips of a cache line that a run may have, in nanoseconds."""

    low: float = 0
    high: float = 10**9


WINDOWS = {"any": Window(), "near": Window(high=NEAR_NS), "far": Window(low=NEAR_NS)}


class Quartiles(NamedTuple):
    low: float
    median: float
    high: float


def quartiles(values: Sequence[float]) -> Quartiles:
    if len(values) == 1:
        return Quartiles(values[0], values[0], values[0])
    return Quartiles(*statistics.quantiles(values, n=4, method="inclusive"))


@dataclass(frozen=True)
class Contender:
    # Boots once, with the round's number and the window to wait for.
    boot: Callable[[int, Window], Run]
    # A key of WINDOWS, or None if only one core is in use.
    distance: str | None


@dataclass
class Series:
    """A contender's runs, by their round, and why others were thrown away."""

    rounds: int
    runs: dict[int, Run] = field(default_factory=dict)
    rejected: Counter[str] = field(default_factory=Counter)

    @property
    def gbps(self) -> Quartiles:
        return quartiles([run.gbps for run in self.runs.values()])

    @property
    def is_short(self) -> bool:
        """Whether over a third of its rounds have no run that counts."""
        return 3 * len(self.runs) < 2 * self.rounds

    def ratio_to(self, base: "Series") -> Quartiles | None:
        """Between runs of the same round."""
        ratios = [
            run.gbps / base.runs[number].gbps
            for number, run in self.runs.items()
            if number in base.runs and base.runs[number].gbps
        ]
        return quartiles(ratios) if ratios else None

    def noise(self) -> str | None:
        """Why these runs are not to be trusted, if they are not."""
        if self.is_short:
            reason = self.rejected.most_common(1)[0][0]
            return f"only {len(self.runs)} of {self.rounds} runs count, as {reason}"
        if self.gbps.high - self.gbps.low > NOISY_SPREAD * self.gbps.median:
            return f"the quartiles are {self.gbps.low:.1f} and {self.gbps.high:.1f} Gbit/s"
        return None


def flaw(run: Run, window: Window | None) -> str | None:
    if not run.results["placed"]:
        return "the cores were at another distance"
    if len(run.slices) < LEAST_UNDISTURBED * run.slices_run:
        return "something else ran on the cores"
    trips = run.round_trips_ns
    if window and (
        max(trips) > MOVED * min(trips) or min(trips) < window.low or max(trips) > window.high
    ):
        return "the cores moved"
    return None


def alternate(contenders: Sequence[Contender], rounds: int, may_wait: bool = False) -> list[Series]:
    """The first run that counts settles what distance `any` means for the rest.

    A caller that may wait for a better moment gets an error as soon as a first round fails.
    """
    windows = dict(WINDOWS)
    every = [Series(rounds) for _ in contenders]
    for number in range(rounds):
        turns = list(zip(contenders, every, strict=True))
        for contender, series in turns[::-1] if number % 2 else turns:
            for _ in range(TRIES):
                window = windows[contender.distance] if contender.distance else None
                run = contender.boot(number, window or Window())
                if reason := flaw(run, window):
                    series.rejected[reason] += 1
                    # The guest has already waited for its distance.
                    if may_wait and not series.runs and not run.results["placed"]:
                        break
                    continue
                series.runs[number] = run
                if window == Window():
                    trip = statistics.fmean(run.round_trips_ns)
                    windows["any"] = Window(trip / MOVED, trip * MOVED)
                break
            if may_wait and not series.runs:
                raise BenchError(f"the machine is too noisy: {series.noise()}")
    return every
