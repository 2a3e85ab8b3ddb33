"""`kernel-bench/record --cpu live`: runs the designed pairs, and keeps all of their figures."""

import argparse
import csv
import math
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from .. import SCENARIOS, BenchError
from ..bench import Bench
from ..process import note
from ..scenario import Scenario
from . import design
from .bench import SCENARIO, LiveBench
from .design import GROS, Pair
from .figures import CONTEXTS, figures, profile
from .knobs import KNOBS
from .rounds import Series, alternate

Row = dict[str, str]

RECORDED = SCENARIOS / "kernel/live.csv"
FIRST_COLUMNS = ["id", "pair", "group", "split", "gro", "kernel", "settings", "knobs"]
LAST_COLUMN = f"profile_{CONTEXTS[-1]}"
# Functions with fewer cycles a page are listed together.
LEAST_CYCLES = 1
# A pair that the machine was too noisy for is tried again after the others.
TRIES = 12


def profile_cell(series: Series, context: str) -> str:
    cycles: dict[str, float] = {}
    for (core, where, function), spent in profile(series).items():
        if where == context:
            name = f"{core}:{function if spent >= LEAST_CYCLES else '[rest]'}"
            cycles[name] = cycles.get(name, 0) + spent
    return " ".join(f"{name}={spent:.1f}" for name, spent in cycles.items())


def rows_of(pair: Pair, release: str, every: Sequence[Series]) -> list[Row]:
    ratio = every[1].ratio_to(every[0])
    if not ratio:
        raise BenchError(f"nothing was read at {pair.name}")
    rows = []
    for gro, series in zip(GROS, every, strict=True):
        knobs = [setting for setting in pair.settings(gro) if setting.partition("=")[0] in KNOBS]
        keys = [setting for setting in pair.settings(gro) if setting not in knobs]
        first = [f"{pair.name}-{gro}", pair.name, pair.group, pair.split, gro, release]
        numbers = {
            "noisy": bool(series.noise()),
            "hw_ratio": ratio.median,
            "hw_ratio_q1": ratio.low,
            "hw_ratio_q3": ratio.high,
            **figures(series),
        }
        rows.append(
            dict(zip(FIRST_COLUMNS, [*first, " ".join(keys), " ".join(knobs)], strict=True))
            | {name: f"{value:.4g}" for name, value in numbers.items()}
            | {f"profile_{context}": profile_cell(series, context) for context in CONTEXTS}
        )
    return rows


def load(path: Path) -> list[Row]:
    """The rows of whole pairs. One that was cut short is run again."""
    if not path.exists():
        return []
    with open(path, newline="", encoding="utf-8-sig", errors="replace") as file:
        reader = csv.DictReader(file)
        if list(reader.fieldnames or [])[: len(FIRST_COLUMNS)] != FIRST_COLUMNS:
            raise BenchError(f"{path} is not a file of live points; pass another --out")
        rows = [row for row in reader if row.get(LAST_COLUMN) is not None]
    names = [row["pair"] for row in rows]
    return [row for row in rows if names.count(row["pair"]) == len(GROS)]


def save(path: Path, rows: Sequence[Row]) -> None:
    if any(row.keys() != rows[0].keys() for row in rows):
        raise BenchError(f"{path} has other columns than this bench; delete it, or pass --out")
    draft = path.with_name(path.name + ".new")
    with open(draft, "w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(sorted(rows, key=lambda row: (row["pair"], GROS.index(row["gro"]))))
    draft.replace(path)


def next_pair(left: Sequence[Pair], has_failed: bool) -> Pair:
    """Cores stay at one distance for a while. Pairs that need one go first while it lasts."""
    return next((pair for pair in left if pair.needs_distance != has_failed), left[0])


def measure(live: LiveBench, pair: Pair, scenarios: Sequence[Scenario]) -> list[Row]:
    contenders = [live.contender(scenario) for scenario in scenarios]
    every = alternate(contenders, scenarios[0].integer("run.replications"), may_wait=True)
    if short := [series for series in every if series.is_short]:
        raise BenchError(f"the machine is too noisy: {short[0].noise()}")
    return rows_of(pair, live.image(scenarios[0]).release, every)


def record(bench: Bench, options: argparse.Namespace) -> None:
    live, path = LiveBench(bench, options), options.out or RECORDED
    wanted = [pair for pair in design.pairs() if pair.name.startswith(options.only)]
    if not wanted:
        raise BenchError(f"no point's name starts with {options.only!r}")
    if not path.parent.is_dir():
        raise BenchError(f"{path.parent} is not a folder")
    rows = load(path)
    done = {row["pair"] for row in rows}
    left = [pair for pair in wanted if pair.name not in done]
    scenarios = {
        pair.name: [live.resolve(str(SCENARIO), pair.settings(gro)) for gro in GROS]
        for pair in left
    }
    for scenario in (scenario for both in scenarios.values() for scenario in both):
        live.check(scenario)
        live.image(scenario)

    deadline = time.monotonic() + (options.seconds or math.inf)
    failures: Counter[str] = Counter()
    given_up: list[Pair] = []
    has_failed = False
    while left and time.monotonic() < deadline:
        pair = next_pair(left, has_failed)
        left.remove(pair)
        try:
            recorded = measure(live, pair, scenarios[pair.name])
        except BenchError as error:
            note(f"{pair.name}: {error}")
            has_failed = True
            failures[pair.name] += 1
            (left if failures[pair.name] < TRIES else given_up).append(pair)
            continue
        has_failed = False
        rows += recorded
        save(path, rows)
        note(f"{len(rows)} points: {pair.name}")
    if given_up:
        raise BenchError(f"these failed {TRIES} times: {' '.join(pair.name for pair in given_up)}")
    if left:
        note(f"The time is up, with {len(left)} pairs left; run this again to go on.")
