"""Runs rxsim's scenarios on the real kernel: user-mode Linux in virtual time."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SCENARIOS = ROOT.parent / "scenarios"


class BenchError(Exception):
    """A failure that the user can act on. Its text names the cause."""
