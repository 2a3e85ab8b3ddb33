"""Scenarios, and Python's values as the text that keys take."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from . import _rxsim

PathLike: TypeAlias = str | os.PathLike[str]


def spell(value: object) -> str:
    """A list goes in brackets, so that it stays one value among others."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return f"[{','.join(map(spell, value))}]"
    return str(value)


def spell_all(settings: Mapping[str, object]) -> list[tuple[str, str]]:
    return [(key, spell(value)) for key, value in settings.items()]


class Scenario:
    """A host, its traffic and its application. It never changes: `set` gives a new one."""

    def __init__(self, source: "PathLike | Scenario | _rxsim.Host") -> None:
        """Loads a built-in scenario by its name, or else the file at that path."""
        if isinstance(source, Scenario):
            source = source._host
        if not isinstance(source, _rxsim.Host):
            source = _rxsim.Host.load(os.fspath(source))
        self._host: _rxsim.Host = source

    @staticmethod
    def from_toml(text: str) -> "Scenario":
        """Reads the text of a scenario file. Its paths start at the working folder."""
        return Scenario(_rxsim.Host.from_toml(text))

    @property
    def name(self) -> str:
        """The file's `name`, or else the built-in name or the file's own."""
        return self._host.name()

    def set(self, settings: Mapping[str, object]) -> "Scenario":
        """A copy with these keys changed, as in `{"link.rate": "100Gbps", "nic.queues": 4}`."""
        return Scenario(self._host.set(spell_all(settings)))

    def uncertain(self, ranges: Mapping[str, str]) -> "Scenario":
        """A copy in which these keys are not known, as in `{"app.hold": "1ms..3ms"}`."""
        host = self._host
        for key, span in ranges.items():
            host = host.uncertain(key, span)
        return Scenario(host)

    def to_toml(self) -> str:
        """A scenario file that has every value, and depends on no other file."""
        return self._host.toml()

    def __getitem__(self, key: str) -> Any:
        """A key's value, in a form that `set` takes. A size is a number of bytes."""
        return json.loads(self._host.value(key))

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return Scenario.from_toml, (self.to_toml(),)

    def __repr__(self) -> str:
        return f"<Scenario {self.name}>"


def scenarios() -> list[str]:
    """The names of the built-in scenarios."""
    return _rxsim.scenarios()
