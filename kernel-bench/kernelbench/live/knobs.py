"""Settings of the live bench that rxsim has no key for. They are set and varied like keys."""

from collections.abc import Sequence

from .. import BenchError
from ..rxsim import Rxsim
from ..scenario import Scenario, Value, spell

# Each with its choices, of which the first is the default.
KNOBS: dict[str, tuple[Value, ...]] = {
    "host.core_distance": ("any", "near", "far"),
    "kernel.napi_never_idles": (False, True),
    "sender.steady_writer": (False, True),
}


def parse(key: str, text: str) -> Value:
    choices = {spell(choice): choice for choice in KNOBS[key]}
    if text not in choices:
        raise BenchError(f"{key} is {text!r}, but it takes {' or '.join(choices)}")
    return choices[text]


def split(settings: Sequence[str]) -> tuple[list[str], list[str]]:
    """Those that rxsim takes, and those that only the bench does."""
    ours = [setting for setting in settings if setting.partition("=")[0] in KNOBS]
    return [setting for setting in settings if setting not in ours], ours


def resolve(rxsim: Rxsim, scenario: str, settings: Sequence[str]) -> Scenario:
    theirs, ours = split(settings)
    values = {key: choices[0] for key, choices in KNOBS.items()}
    values |= rxsim.resolve(scenario, theirs).values
    for key, _, text in (setting.partition("=") for setting in ours):
        values[key] = parse(key, text)
    return Scenario(values)


def sweep_points(
    rxsim: Rxsim, scenario: str, settings: Sequence[str], axes: Sequence[str]
) -> list[list[str]]:
    """rxsim's own points, for each combination of the knobs' lists."""
    theirs, ours = split(axes)
    points = rxsim.sweep_points(scenario, split(settings)[0], theirs)
    for key, _, texts in (axis.partition("=") for axis in ours):
        points = [[f"{key}={text}", *point] for text in texts.split(",") for point in points]
    return points
