"""Runs other programs, and turns their failures into errors that name them."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from . import BenchError

ERROR_LINES = 20


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def tail(text: str) -> str:
    return "\n".join(text.strip().splitlines()[-ERROR_LINES:])


def require(programs: Sequence[str], purpose: str) -> None:
    if missing := [program for program in programs if not shutil.which(program)]:
        raise BenchError(f"{purpose} needs {', '.join(missing)}, which PATH does not have")


def call(*command: str | Path, cwd: Path | None = None, accept: Sequence[int] = (0,)) -> str:
    """Returns the command's standard output."""
    try:
        done = subprocess.run(
            command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
    except OSError as error:
        raise BenchError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode not in accept:
        raise BenchError(f"{Path(command[0]).name} failed:\n{tail(done.stderr or done.stdout)}")
    return done.stdout
