"""Lays out the live bench's figures: set-ups side by side, a sweep, and a patch's cover letter."""

import textwrap
from collections.abc import Sequence

from .figures import CORES, by_function, figures
from .rounds import Quartiles, Series

# A label, and the figures that add up to it.
ROWS: list[tuple[str, list[str]]] = [
    ("cache line's round trip, ns", ["round_trip_ns"]),
    ("core 0 busy, %", ["busy_pct_0"]),
    ("core 1 busy, %", ["busy_pct_1"]),
    ("cycles a page on core 0", ["cycles_0"]),
    ("cycles a page on core 1", ["cycles_1"]),
    ("  of both: in softirq", ["cycles_softirq"]),
    ("  in reads", ["cycles_read"]),
    ("  in releases", ["cycles_release"]),
    ("pages in a read", ["pages_per_read"]),
    ("pages in a poll", ["pages_per_poll"]),
    ("skbs through the backlog, %", ["backlog_pct"]),
    ("skbs deferred, %", ["deferred_pct"]),
    ("  their wait, us", ["defer_wait_us"]),
    ("  freed during a release, %", ["flushed_in_release_pct"]),
    ("last reference: softirq, %", ["last_softirq_pct"]),
    ("  a read, %", ["last_read_pct"]),
    ("  a release, %", ["last_release_pct"]),
    ("  zcrx's refill, %", ["last_refill_pct"]),
    *(
        row
        for lock, name in [
            ("payload", "payload pool"),
            ("header", "header pool"),
            ("defer", "defer list"),
        ]
        for row in [
            (f"{name}'s lock contended, %", [f"{lock}_lock_contended_pct"]),
            ("  cycles a page waited", [f"{lock}_lock_wait_cycles_{core}" for core in CORES]),
        ]
    ),
    ("pages in order, %", ["in_order_pct"]),
]
FUNCTIONS_SHOWN = 8
# In cycles a page. The samples cannot tell less from chance.
CHANGE_SHOWN = 15
LETTER_WIDTH = 72


def grid(rows: Sequence[Sequence[str]]) -> str:
    """The first column is flush left, and the others flush right."""
    count = max(map(len, rows))
    widths = [max(len(row[n]) for row in rows if len(row) > max(n, 1)) for n in range(count)]
    return "\n".join(
        "  ".join(
            cell.rjust(widths[n]) if n else cell.ljust(widths[0]) for n, cell in enumerate(row)
        ).rstrip()
        for row in rows
    )


def spread(values: Quartiles | None, digits: int) -> str:
    if not values:
        return "-"
    return f"{values.median:.{digits}f} ({values.low:.{digits}f}-{values.high:.{digits}f})"


def side_by_side(labels: Sequence[str], every: Sequence[Series], predicted: Sequence[float]) -> str:
    columns = [figures(series) for series in every]
    rows = [["", *labels]] if any(labels) else []
    rows.append(["Gbit/s (quartiles)", *(spread(series.gbps, 1) for series in every)])
    if len(every) > 1:
        rows.append(
            ["  against the first", "", *(spread(s.ratio_to(every[0]), 3) for s in every[1:])]
        )
    rows.append(["  rxsim", *(f"{gbps:.1f}" for gbps in predicted)])
    rows.append(["runs that count", *(f"{len(s.runs)} of {s.rounds}" for s in every)])
    for label, names in ROWS:
        rows.append([label, *(f"{sum(column[n] for n in names):.1f}" for column in columns)])
    profiles = [by_function(series) for series in every]
    for core in CORES:
        places = {place for profile in profiles for place in profile if place[0] == core}
        most = {place: max(profile.get(place, 0) for profile in profiles) for place in places}
        shown = [place for place in sorted(places, key=lambda p: (-most[p], p)) if most[place] >= 1]
        rows += [[""], [f"cycles a page on core {core}"]] if shown else []
        for place in shown[:FUNCTIONS_SHOWN]:
            rows.append(
                [f"  {place[1]}", *(f"{profile.get(place, 0):.0f}" for profile in profiles)]
            )
    return grid(rows)


def sweep(labels: Sequence[str], every: Sequence[Series], predicted: Sequence[float]) -> str:
    rows = [["", "Gbit/s (quartiles)", "against the first", "rxsim", "core 0", "core 1"]]
    for label, series, gbps in zip(labels, every, predicted, strict=True):
        cycles = [f"{figures(series)[f'cycles_{core}']:.0f}" for core in CORES]
        ratio = spread(series.ratio_to(every[0]), 3)
        rows.append([label, spread(series.gbps, 1), ratio, f"{gbps:.1f}", *cycles])
    return grid(rows)


def change(ratio: Quartiles | None) -> list[str]:
    if not ratio:
        return ["-", "-"]
    return [f"{ratio.median - 1:+.1%}", f"{ratio.low - 1:+.1%} to {ratio.high - 1:+.1%}"]


def changed_functions(base: Series, patched: Series) -> list[list[str]]:
    before, after = by_function(base), by_function(patched)
    pairs = {place: (before.get(place, 0), after.get(place, 0)) for place in before | after}
    return [
        [f"  core {core}: {function}", f"{old:.0f}", f"{new:.0f}"]
        for (core, function), (old, new) in sorted(pairs.items())
        # Larger functions have more samples, and so more chance in cycles.
        if abs(new - old) >= max(CHANGE_SHOWN, 0.2 * old)
    ]


def cover_letter(
    setting: str, labels: Sequence[str], pairs: Sequence[tuple[Series, Series]]
) -> str:
    """`setting` is a sentence on the kernel, the machine and the scenario."""
    every = [figures(series) for pair in pairs for series in pair]
    trips = sorted(round(column["round_trip_ns"]) for column in every)
    method = (
        f"{setting} A cache line's round trip between the cores took {trips[0]} to {trips[-1]} ns. "
        f"Figures are medians of {pairs[0][0].rounds} alternating runs. Cycles are those of the "
        f"TSC at {every[0]['tsc_ghz']:.2f} GHz, for 4 KiB of payload. Core 0 takes the interrupts."
    )
    speeds = [["Gbit/s", "base", "patched", "change", "quartiles"]]
    cycles = [["Cycles a page", "base", "patched"]]
    for label, (base, patched) in zip(labels, pairs, strict=True):
        medians = [f"{series.gbps.median:.1f}" for series in (base, patched)]
        speeds.append([label or "all flows", *medians, *change(patched.ratio_to(base))])
        cycles += [[label]] if label else []
        for core in CORES:
            totals = [f"{figures(series)[f'cycles_{core}']:.0f}" for series in (base, patched)]
            cycles.append([f"  core {core}", *totals])
        cycles += changed_functions(base, patched)
    return "\n\n".join([textwrap.fill(method, LETTER_WIDTH), grid(speeds), grid(cycles)])
