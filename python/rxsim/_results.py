"""What the studies return. Each has the fields of its command's JSON."""

import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from . import _rxsim
from ._scenario import PathLike, Scenario

T = TypeVar("T")


class Field(Generic[T]):
    """A field of the JSON as a typed attribute."""

    def __init__(self, doc: str) -> None:
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, result: "Fields | None", owner: type) -> T:
        return cast(T, self if result is None else result.get(self._name))


class Fields(Mapping[str, Any]):
    """A mapping with the fields that the program prints with `--json`."""

    warnings = Field[list[str]]("Doubts about the input and the result.")

    def __init__(self, native: _rxsim.Found | _rxsim.Read) -> None:
        self._native = native

    @cached_property
    def _fields(self) -> dict[str, Any]:
        return cast(dict[str, Any], json.loads(self._native.json()))

    def __getitem__(self, name: str) -> Any:
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)


class Result(Fields):
    """An answer. It prints as the program's screen, and shows as tables in Jupyter."""

    _native: _rxsim.Found

    def save(self, folder: PathLike) -> Path:
        """Writes its page and plots, and returns the page's path. It replaces no file of yours."""
        return Path(self._native.save(folder))

    def __repr__(self) -> str:
        return self._native.screen()

    def _repr_html_(self) -> str:
        return self._native.html()


class Prediction(Result):
    """What a scenario does."""

    metrics = Field[dict[str, float | None]]("Each metric's mean, or None where there is none.")
    ci95 = Field[dict[str, float]]("The half-width of each mean's 95% interval.")
    range = Field[dict[str, list[float | None]] | None]("Each metric's likely range.")
    bottleneck = Field[str]("What limits throughput, as a fixed word such as `app_cpu`.")
    reason = Field[str]("The evidence for that, in a sentence.")
    nics = Field[list[dict[str, float]]]("Each NIC's share.")

    @property
    def throughput_gbps(self) -> float:
        """The payload that the application reads."""
        return float(self["metrics"]["throughput_gbps"])


class Plan(Result):
    """The smallest settings that meet the targets, or the nearest miss."""

    met = Field[bool]("Whether every target is met.")
    settings = Field[dict[str, Any]]("The value of each key that was minimized.")
    metrics = Field[dict[str, float | None]]("Each metric's mean with those values.")
    bill = Field[dict[str, Any] | None]("Cores, memory and margins, if the plan is met.")
    commands = Field[list[str]]("The shell commands that set the host up.")


class Comparison(Result):
    """Scenarios side by side. The first is the base."""

    sides = Field[list[dict[str, Any]]]("Each side's name and likely range.")
    differences = Field[dict[str, list[str | None]]]("The keys that differ, with their values.")

    def change_pct(self, metric: str = "throughput_gbps", side: int = 1) -> float | None:
        """By how many percent a side differs from the base, unless either has no such figure."""
        figure = self["points"][0]["metrics"].get(metric, {side: None})[side]
        return cast(float | None, figure and figure.get("change_pct"))


class Explanation(Result):
    """What to change first."""

    changes = Field[list[dict[str, Any]]]("Each change with its gain, the best first.")


class Diagnosis(Result):
    """Where a host loses packets, and why."""

    verdict = Field[str]("`lost`, `nothing_lost` or `cannot_tell`.")
    losses = Field[list[dict[str, Any]]]("The counters of lost packets that are above zero.")
    causes = Field[list[dict[str, Any]]]("The likeliest first, each with its `name`.")


class Imported(Fields):
    """What other tools' output says of a host."""

    _native: _rxsim.Read
    settings = Field[dict[str, Any]]("The scenario's keys that the output gives.")

    def to_toml(self) -> str:
        """A scenario file, whose comments say where each value came from and what is unknown."""
        return self._native.toml()

    def scenario(self) -> Scenario:
        """The built-in host with every setting that was found."""
        return Scenario.from_toml(self.to_toml())

    def __repr__(self) -> str:
        return self.to_toml()
