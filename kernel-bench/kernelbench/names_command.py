"""Gives `rxsim diagnose` the name of every counter of every Ethernet driver in Linux's source."""

import argparse
import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import BenchError
from .bench import exit_status
from .rxsim import Rxsim

FOLDERS = ["ethernet", "usb", "vmxnet3", "hyperv"]
FILES = ["virtio_net.c", "xen-netfront.c", "veth.c"]
# A table of strings or of structures, whose name has `stat`, `counter` or `mib` in it.
TABLE = re.compile(
    r"\b(\w*(?:stat|counter|cntr|mib)\w*)\s*\[[^=;{}]*\]\s*=\s*\{(.*?)\n\};",
    re.DOTALL | re.IGNORECASE,
)
STRING = re.compile(r'"([^"\\\n]{3,48})"')
# Many drivers make a name of a structure's field.
FIELD = re.compile(r"_(?:STAT|STATS|COUNTER|ENTRY)\w*\((?:struct \w+, *)?([a-z]\w{2,})\s*[,)]")
# These plain words are the check, and rxsim's own rule is wider.
PLAIN = re.compile(
    r"drop|discard|miss(?!ion)|overrun|(?<![a-z])err|no.?buf|out.of.buf", re.IGNORECASE
)


def names_in(path: Path) -> Iterator[str]:
    for table, body in TABLE.findall(path.read_text(errors="replace")):
        if not re.search("state|status|static", table, re.IGNORECASE):
            for name in STRING.findall(body) or FIELD.findall(body):
                yield re.sub(r"%\w*[dui]", "0", name.replace("%s", "rx")).strip()


def drivers(source: Path) -> dict[str, set[str]]:
    net = source / "drivers/net"
    paths = [path for folder in FOLDERS for path in (net / folder).rglob("*.[ch]")]
    found: dict[str, set[str]] = {}
    for path in paths + [net / name for name in FILES]:
        names = {name for name in names_in(path) if re.search("[a-zA-Z]{2}", name)}
        found.setdefault(str(path.parent.relative_to(net)), set()).update(names)
    return {driver: names for driver, names in sorted(found.items()) if names}


def is_shown(program: str, name: str, folder: Path) -> bool:
    paste = folder / "paste.txt"
    paste.write_text(f"NIC statistics:\n     rx_packets: 900000\n     {name}: 4321\n")
    command = [program, "diagnose", str(paste), "--no-simulation", "--json"]
    answer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return any(one["count"] == 4321 for one in answer["losses"] + answer["failures"])


def check(options: argparse.Namespace) -> None:
    program, found = str(Rxsim(options.rxsim).program), drivers(options.source)
    names = sorted(set().union(*found.values()))
    if not names:
        raise BenchError(f"{options.source} has no Ethernet drivers")
    with tempfile.TemporaryDirectory() as folder:
        shown = {name for name in names if is_shown(program, name, Path(folder))}
    plain = {name for name in names if PLAIN.search(name)}
    for name in names if options.all else sorted(plain - shown):
        print("shown " if name in shown else "hidden", name)
    print(f"{len(names)} names of {len(found)} drivers; {len(shown)} are shown as a loss")
    print(f"{len(plain & shown)} of the {len(plain)} with a plain word of loss are shown")


def main() -> int:
    parser = argparse.ArgumentParser(prog="kernel-bench/names", description=__doc__)
    parser.add_argument("source", type=Path, help="an unpacked source tree of Linux")
    parser.add_argument("--all", action="store_true", help="list every name")
    parser.add_argument("--rxsim", metavar="PATH")
    options = parser.parse_args()
    return exit_status(lambda: check(options))
