"""A scenario's resolved values, as rxsim's JSON gives them."""

import re
from dataclasses import dataclass

from . import BenchError

Value = str | int | float | bool | list[int]

# In nanoseconds, bits a second and hertz.
UNITS = {
    "ps": 1e-3,
    "ns": 1.0,
    "us": 1e3,
    "ms": 1e6,
    "s": 1e9,
    "bps": 1.0,
    "kbps": 1e3,
    "mbps": 1e6,
    "gbps": 1e9,
    "tbps": 1e12,
    "hz": 1.0,
    "khz": 1e3,
    "mhz": 1e6,
    "ghz": 1e9,
}


def spell(value: Value) -> str:
    """The value as `--set` takes it."""
    if isinstance(value, bool):
        return str(value).lower()
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


@dataclass(frozen=True)
class Scenario:
    values: dict[str, Value]

    def __getitem__(self, key: str) -> Value:
        if key not in self.values:
            raise BenchError(f"this rxsim has no key {key}; build the one in this checkout")
        return self.values[key]

    def number(self, key: str) -> float:
        """A plain number, or a time, rate or frequency in the units of UNITS."""
        value = self[key]
        if isinstance(value, int | float):
            return value
        found = re.fullmatch(r"(\d+(?:\.\d+)?)([a-z]+)", spell(value).lower())
        if not found or found[2] not in UNITS:
            raise BenchError(f"{key} is {spell(value)}, where the bench needs a quantity")
        return float(found[1]) * UNITS[found[2]]

    def integer(self, key: str) -> int:
        return round(self.number(key))

    def integer_or(self, key: str, word: str, meaning: int) -> int:
        """For a key that takes a word, such as `auto`, in place of a number."""
        return meaning if self[key] == word else self.integer(key)

    def repeated(self, key: str, count: int) -> list[int] | None:
        """A list that repeats to fill `count` places, or None if the key has a word."""
        value = self[key]
        if isinstance(value, list):
            return [value[index % len(value)] for index in range(count)]
        return [value] * count if isinstance(value, int) else None

    def costs(self) -> dict[str, float]:
        return {key: self.number(key) for key in self.values if key.startswith("costs.")}
