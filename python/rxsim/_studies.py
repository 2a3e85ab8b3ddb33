"""The program's questions as functions.

Each takes a `Scenario`, or the name or path of one. `jobs` is the number of threads, which changes
no result. `progress` is a flag, or a function of the steps that are done and their total.
"""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

from . import _rxsim
from ._progress import Progress, call
from ._results import Comparison, Diagnosis, Explanation, Imported, Plan, Prediction, Result
from ._scenario import PathLike, Scenario, spell, spell_all

if TYPE_CHECKING:
    import pandas

Source: TypeAlias = Scenario | PathLike
# A range such as "512..4096:x2", or the values one by one.
Values: TypeAlias = str | Iterable[object]


def several(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def listed(values: Values) -> str:
    is_single = isinstance(values, str) or not isinstance(values, Iterable)
    return str(values) if is_single else ",".join(map(spell, values))


def axes(keys: Mapping[str, Values | None] | str | Iterable[str]) -> list[str]:
    """As `--vary` and `--minimize` take them."""
    if not isinstance(keys, Mapping):
        return several(keys)
    return [key if values is None else f"{key}={listed(values)}" for key, values in keys.items()]


def predict(
    scenario: Source, *, ranges: bool = True, jobs: int | None = None, progress: Progress = True
) -> Prediction:
    """Simulates one host, as `rxsim run` does. Without `ranges` it gives no likely range."""
    with call(jobs, progress) as how:
        return Prediction(_rxsim.predict(how, Scenario(scenario)._host, ranges))


def sweep(
    scenarios: Source | Sequence[Source],
    vary: Mapping[str, Values] | None = None,
    *,
    sample: str | None = None,
    checks: str | Iterable[str] = (),
    baseline: PathLike | None = None,
    tolerance: str | Iterable[str] = (),
    ranges: bool = True,
    out: PathLike | None = None,
    replace: bool = False,
    jobs: int | None = None,
    progress: Progress = True,
) -> "pandas.DataFrame":
    """Simulates every combination of the values in `vary` and in the scenario's `[sweep]`.

    Several scenarios are a fleet, with their names in the column `host`. The table has a row for
    each point and the columns of `results.csv`. Varied sizes are in bytes, times in microseconds,
    rates in Gbit/s and clocks in GHz, and `attrs["units"]` has each column's unit.
    `attrs["passed"]` says whether the `checks` and the `baseline` are met, and `attrs["checks"]`
    where they are not.

    With `out`, the results and the page stay in that folder, and a later call goes on from them.
    """
    import numpy
    import pandas

    sources = [scenarios] if isinstance(scenarios, Scenario | str | os.PathLike) else scenarios
    hosts = [Scenario(one)._host for one in sources]
    with call(jobs, progress) as how:
        question = {
            "vary": axes(vary or {}),
            "sample": sample,
            "checks": several(checks),
            "baseline": baseline,
            "tolerance": several(tolerance),
            "ranges": ranges,
            "out": out or None,
            "replace": replace,
        }
        text, packed = _rxsim.sweep(how, hosts, question)
    found = json.loads(text)
    columns = found["columns"]
    numbers = iter(numpy.frombuffer(packed).reshape(len(columns["status"]), -1).T)
    table = pandas.DataFrame({name: cells or next(numbers) for name, cells in columns.items()})
    table.attrs = {name: found[name] for name in ("units", "passed", "checks", "warnings")}
    return table


def plan(
    scenario: Source,
    targets: str | Iterable[str] = (),
    minimize: Mapping[str, Values | None] | str | Iterable[str] = (),
    *,
    headroom_pct: float = 0,
    ranges: bool = True,
    jobs: int | None = None,
    progress: Progress = True,
) -> Plan:
    """Finds the smallest values of the keys in `minimize` that meet every target.

    The first key matters most. In a mapping each has its candidates, or None for round values.
    What is not given comes from the scenario's `[plan]`.
    """
    if not headroom_pct >= 0:
        raise _rxsim.RxsimError(f"headroom_pct is {headroom_pct}; it takes 0 or more")
    host, question = Scenario(scenario)._host, (several(targets), axes(minimize))
    with call(jobs, progress) as how:
        return Plan(_rxsim.plan(how, host, question, headroom_pct, ranges))


def compare(
    base: Source,
    *others: Source,
    ranges: bool = True,
    jobs: int | None = None,
    progress: Progress = True,
) -> Comparison:
    """Sets scenarios beside a base, and tells a real change from noise."""
    hosts = [Scenario(one)._host for one in (base, *others)]
    with call(jobs, progress) as how:
        return Comparison(_rxsim.compare(how, hosts, ranges))


def explain(scenario: Source, *, jobs: int | None = None, progress: Progress = True) -> Explanation:
    """Simulates each plausible change to a host, and ranks them by their gain."""
    with call(jobs, progress) as how:
        return Explanation(_rxsim.explain(how, Scenario(scenario)._host))


def read(
    file: PathLike, *later: PathLike, interface: str | None = None, interval: str | None = None
) -> Imported:
    """Reads the output of ethtool, sysctl, perf and the like, as `rxsim import` does.

    `interval` is the time from the first snapshot of counters to the last, as in "10s".
    """
    return Imported(
        _rxsim.Read([os.fspath(one) for one in (file, *later)], "", interface, interval)
    )


def read_text(text: str, *, interface: str | None = None, interval: str | None = None) -> Imported:
    """The same for output that has been pasted."""
    return Imported(_rxsim.Read([], text, interface, interval))


def diagnose(
    output: Imported | PathLike,
    settings: Mapping[str, object] | None = None,
    *,
    jobs: int | None = None,
    progress: Progress = True,
) -> Diagnosis:
    """Says where a host loses packets, why, and what to try first.

    `output` is a file, or what `read` or `read_text` gave. `settings` say what it does not.
    """
    imported = output if isinstance(output, Imported) else read(output)
    with call(jobs, progress) as how:
        return Diagnosis(_rxsim.diagnose(how, imported._native, spell_all(settings or {})))


def reproduce(case: str, *, jobs: int | None = None, progress: Progress = True) -> Result:
    """Sets a published measurement, such as "hw-gro-dragon", beside the predictions."""
    with call(jobs, progress) as how:
        return Result(_rxsim.reproduce(how, case))
