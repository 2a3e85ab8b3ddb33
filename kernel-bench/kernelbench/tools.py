"""Runs a shell script in the guest, with Debian's own ethtool, ip and busybox."""

import os
import stat
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import BenchError, guest, source
from .build import Image
from .process import call, note, tail

# The ethtool of trixie is older than hds-thresh.
SUITE = "forky"
PACKAGES = ["ethtool", "iproute2", "busybox-static"]
PROGRAMS = ["usr/sbin/ethtool", "usr/bin/ip", "usr/bin/busybox"]
LIBRARIES = "usr/lib/x86_64-linux-gnu"
# The kernel's log is the only way out of the guest, and this marks the script's lines in it.
MARK = "script: "
END = "the script has ended"
# The shell would prefer busybox's own ip to any in PATH.
INIT = f"""#!/usr/bin/busybox sh
/usr/bin/busybox --install -s /bin
export PATH=/usr/sbin:/usr/bin:/bin
mount -t devtmpfs dev /dev; mount -t proc proc /proc; mount -t sysfs sys /sys
mkdir -p /lib/modules/$(uname -r); cd /lib/modules/$(uname -r)
touch modules.dep; echo kernel/drivers/dma-buf/udmabuf.ko >modules.builtin
ip() {{ /usr/bin/ip "$@"; }}
(. /script; echo {END}) 2>&1 | while read -r line; do echo "<2>{MARK}$line" >/dev/kmsg; done
poweroff -f
"""

Entry = tuple[str, int, bytes]


def fetch(cache: Path) -> list[Entry]:
    """The programs and their libraries, as entries of an initramfs."""
    root = cache.resolve() / f"tools-{SUITE}"
    if not root.exists():
        note(f"Fetching {', '.join(PACKAGES)} from Debian's {SUITE}")
        with tempfile.TemporaryDirectory(dir=root.parent) as name:
            scratch = Path(name)
            apt = source.private_apt(SUITE, scratch)
            call(*apt, "install", "--yes", "--download-only", "--no-install-recommends", *PACKAGES)
            for package in (scratch / "archives").glob("*.deb"):
                call("dpkg-deb", "--extract", package, scratch / "root")
            os.rename(scratch / "root", root)
    folders = ["bin", "dev", "proc", "sys", "usr", "usr/bin", "usr/sbin", "usr/lib", LIBRARIES]
    entries = [(folder, stat.S_IFDIR | 0o755, b"") for folder in folders]
    entries += [("lib", stat.S_IFLNK | 0o777, b"usr/lib")]
    entries += [("lib64", stat.S_IFLNK | 0o777, LIBRARIES.encode())]
    for file in [*(root / name for name in PROGRAMS), *sorted((root / LIBRARIES).glob("*.so*"))]:
        link = file.is_symlink()
        content = os.readlink(file).encode() if link else file.read_bytes()
        kind = stat.S_IFLNK if link else stat.S_IFREG
        entries.append((str(file.relative_to(root)), kind | 0o755, content))
    return entries


def run(
    image: Image, tools: list[Entry], arguments: Sequence[str], script: str, seconds: float
) -> list[str]:
    """The lines that the script prints."""
    own = [("init", INIT), ("script", script)]
    files = guest.cpio(tools + [(name, stat.S_IFREG | 0o755, text.encode()) for name, text in own])
    arguments = [*guest.VIRTUAL_TIME, "mem=256M", "printk.devkmsg=on", "log_buf_len=1M", *arguments]
    output, log = guest.start(image, files, arguments, seconds)
    lines = [line.partition(MARK)[2] for line in output.splitlines() if MARK in line]
    if END not in lines:
        raise BenchError(f"the guest did not finish its script:\n{tail(output or log)}")
    return lines[: lines.index(END)]
