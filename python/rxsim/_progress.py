"""Shows how far a call has got."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from ._rxsim import RxsimError

# It gets the steps that are done and their total, which is 0 where that is not known.
Report: TypeAlias = Callable[[int, int], object]
Progress: TypeAlias = bool | Report

SILENT_SECONDS = 1
JOBS_MAX = 1024


class Line:
    """One line on standard error, which a call that is soon done never shows."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._shown = ""

    def __call__(self, done: int, total: int) -> None:
        seconds = int(time.monotonic() - self._start)
        text = f"rxsim: {done} of {total}, {seconds} s" if total else f"rxsim: {seconds} s"
        if seconds >= SILENT_SECONDS and text != self._shown:
            self._write(text)

    def _write(self, text: str) -> None:
        print(f"\r{text:{len(self._shown)}}", end="" if text else "\r", file=sys.stderr, flush=True)
        self._shown = text

    def clear(self) -> None:
        if self._shown:
            self._write("")


@contextmanager
def call(jobs: int | None, progress: Progress) -> Iterator[tuple[int | None, Report]]:
    """What the native functions take as their first argument."""
    if jobs is not None and not 1 <= jobs <= JOBS_MAX:
        raise RxsimError(f"jobs is {jobs}; it takes 1 to {JOBS_MAX}")
    line = Line()
    try:
        yield jobs, progress if callable(progress) else line if progress else lambda *_: None
    finally:
        line.clear()
