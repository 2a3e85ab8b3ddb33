"""Settings of the live bench that rxsim may have no key for. They are set and varied like keys."""

from collections.abc import Sequence
from dataclasses import dataclass

from .. import BenchError
from ..rxsim import Rxsim
from ..scenario import Scenario, Value, spell

CYCLES_MAX = 100_000


@dataclass(frozen=True)
class Knob:
    default: Value
    # Empty for a number of cycles.
    choices: tuple[Value, ...] = ()


KNOBS = {
    "host.core_distance": Knob("any", ("any", "near", "far")),
    "kernel.napi_never_idles": Knob(False, (False, True)),
    "kernel.prefetch_refs": Knob(False, (False, True)),
    "kernel.work_per_frag": Knob(0),
    "pool.start_order": Knob("shuffled", ("shuffled", "sorted")),
    "sender.steady_writer": Knob(False, (False, True)),
}


def parse(key: str, text: str) -> Value:
    choices = {spell(choice): choice for choice in KNOBS[key].choices}
    if text in choices:
        return choices[text]
    if not choices and text.isdecimal() and int(text) <= CYCLES_MAX:
        return int(text)
    accepted = " or ".join(choices) or f"a whole number of cycles up to {CYCLES_MAX}"
    raise BenchError(f"{key} is {text!r}, but it takes {accepted}")


def split(rxsim: Rxsim, settings: Sequence[str]) -> tuple[list[str], list[str]]:
    """Those that rxsim takes, and those that only the bench does."""
    own = KNOBS.keys() - rxsim.defaults.keys()
    ours = [setting for setting in settings if setting.partition("=")[0] in own]
    return [setting for setting in settings if setting not in ours], ours


def resolve(rxsim: Rxsim, scenario: str, settings: Sequence[str]) -> Scenario:
    theirs, ours = split(rxsim, settings)
    values = {key: knob.default for key, knob in KNOBS.items()}
    values |= rxsim.resolve(scenario, theirs).values
    for key, _, text in (setting.partition("=") for setting in ours):
        values[key] = parse(key, text)
    return Scenario(values)


def sweep_points(
    rxsim: Rxsim, scenario: str, settings: Sequence[str], axes: Sequence[str]
) -> list[list[str]]:
    """rxsim's own points, for each combination of the knobs' lists."""
    theirs, ours = split(rxsim, axes)
    points = rxsim.sweep_points(scenario, split(rxsim, settings)[0], theirs)
    for key, _, texts in (axis.partition("=") for axis in ours):
        points = [[f"{key}={text}", *point] for text in texts.split(",") for point in points]
    return points
