"""What both commands share: their options, their errors, and measuring one point."""

import argparse
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from . import BenchError, build, config, guest, keys
from .figures import Measurement
from .process import note
from .rxsim import Rxsim
from .scenario import Scenario


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 10**9:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 999999999")
    return int(text)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rxsim", metavar="PATH", help="default: $RXSIM, the checkout's release build, or PATH"
    )
    parser.add_argument(
        "--cache",
        metavar="DIR",
        type=Path,
        default=build.default_cache(),
        help="where kernels are built (default: %(default)s)",
    )
    parser.add_argument(
        "--time-limit",
        metavar="SECONDS",
        type=positive,
        default=300,
        help="real time that one boot may take (default: %(default)s)",
    )
    parser.add_argument(
        "--plant-warning",
        action="store_true",
        help="have the kernel warn, to see that this fails the run",
    )


def given_settings(options: argparse.Namespace) -> list[str]:
    """The KEY=VALUE that the options of `run` stand for."""
    given = list(options.set)
    given += [f"kernel.version={options.kernel}"] if options.kernel else []
    given += [f"run.replications={options.seeds}"] if options.seeds else []
    return given


def exit_status(command: Callable[[], None]) -> int:
    # Unwinding stops the guest, which is in a session of its own and gets no signal itself.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        command()
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (BenchError, OSError) as error:
        note(f"error: {error}")
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


class Bench:
    def __init__(self, options: argparse.Namespace, tarball: Path | None = None) -> None:
        self.rxsim = Rxsim(options.rxsim)
        self._cache: Path = options.cache
        self.time_limit: int = options.time_limit
        # What the options add to the parameters of every run.
        self.extra = {"plants_warning": int(options.plant_warning)}
        self._tarball = tarball
        self._images: dict[tuple[str, int, bytes], build.Image] = {}

    def built(self, recipe: build.Recipe) -> build.Image:
        variant = (recipe.name, recipe.max_skb_frags, recipe.inputs)
        if variant not in self._images:
            self._images[variant] = build.image_for(recipe, self._cache, self._tarball)
        return self._images[variant]

    def image(self, scenario: Scenario) -> build.Image:
        version, frags = str(scenario["kernel.version"]), scenario.integer("kernel.max_skb_frags")
        return self.built(build.virtual_recipe(version, frags))

    def measure(self, scenario: Scenario, trace: Path | None = None) -> Measurement:
        """Boots once for each replication. Only the first is traced."""
        keys.check(scenario, self.rxsim.defaults)
        image = self.image(scenario)
        runs = [
            guest.boot(
                image,
                config.parameters(scenario, scenario.integer("run.seed") + index) | self.extra,
                self.time_limit,
                None if index else trace,
            )
            for index in range(scenario.integer("run.replications"))
        ]
        return Measurement(runs, scenario.number("run.duration") / 1e9)
