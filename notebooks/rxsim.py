"""Calls the rxsim program for the notebooks, which hold no model of their own."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
OUTPUT = ROOT / "output" / "notebooks"
BUILT = ROOT / "target" / "release" / "rxsim"
PROGRAM = os.environ.get("RXSIM") or (str(BUILT) if BUILT.exists() else "rxsim")


def text(*arguments: str | Path) -> str:
    """Run a command and return what it prints. A missed target is a result, not an error."""
    done = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        raise RuntimeError(done.stderr)
    return done.stdout


def data(*arguments: str | Path) -> dict[str, Any]:
    """Run a command with --json and return its object."""
    result: dict[str, Any] = json.loads(text(*arguments, "--json"))
    return result


def sets(settings: dict[str, object]) -> list[str]:
    """Turn scenario keys and their values into --set arguments."""
    return [f"--set={key}={value}" for key, value in settings.items()]


def sweep(name: str, *arguments: str | Path) -> Path:
    """Run a sweep in a folder of this name, and return the path of its results.csv."""
    shutil.rmtree(OUTPUT / name, ignore_errors=True)
    text("sweep", *arguments, "--out", OUTPUT / name)
    return OUTPUT / name / "results.csv"
