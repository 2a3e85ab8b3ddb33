"""Fetches, unpacks and patches a kernel's source."""

import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from . import ROOT, BenchError
from .process import call, note, require

# The Debian suite that has each version.
SUITES = {"6.12": "trixie", "7.3": "trixie-backports"}
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")

# A file, a pattern, and what replaces each match.
Edit = tuple[str, str, str]
SHARED_EDITS: list[Edit] = [
    # CUBIC steps by jiffies, and distributions use 1000.
    ("arch/um/Kconfig", r"(config HZ\n\tint\n\tdefault) 100\n", r"\1 1000\n"),
    # At 200 Gbit/s a segment takes less than the clock's step of 256 ns.
    ("arch/um/include/linux/time-internal.h", r"(TIMER_MULTIPLIER +)256\b", r"\g<1>1"),
    ("arch/um/include/linux/time-internal.h", r"(TIMER_MIN_DELTA +)500\b", r"\g<1>2"),
    ("drivers/net/Kconfig", r"\Z", 'source "drivers/net/rxbench/Kconfig"\n'),
    ("drivers/net/Makefile", r"\Z", "obj-$(CONFIG_RXBENCH) += rxbench/\n"),
]
EDITS: list[Edit] = [
    *SHARED_EDITS,
    (
        "lib/genalloc.c",
        r"(list_for_each_entry_rcu\(chunk, .*\) \{)\n",
        r"\1 extern unsigned long rxbench_chunks_walked; rxbench_chunks_walked++;\n",
    ),
]


def debian_mirror(repositories: list[str]) -> str:
    """Picks Debian's main archive from the repositories that apt knows."""
    for uri in repositories:
        if urlsplit(uri).path.rstrip("/").endswith(("/debian", "/debian.list")):
            return uri
    raise BenchError("apt knows no Debian mirror; pass a kernel's tarball with --source")


def private_apt(suite: str, folder: Path) -> list[str | Path]:
    """An apt-get for one Debian suite, with a state of its own in `folder`, so it needs no root."""
    require(["apt-get", "dpkg-deb"], "fetching from Debian")
    if not KEYRING.exists():
        raise BenchError(f"{KEYRING} is missing; install debian-archive-keyring")
    targets = call("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)")
    mirror = debian_mirror(targets.split())
    for name in ("lists", "archives"):
        (folder / name / "partial").mkdir(parents=True)
    (folder / "status").touch()
    (folder / "sources.list").write_text(f"deb [signed-by={KEYRING}] {mirror} {suite} main\n")
    (folder / "apt.conf").write_text(
        f'Dir::Etc::SourceList "{folder}/sources.list"; Dir::Etc::SourceParts "/dev/null";\n'
        f'Dir::State::Lists "{folder}/lists"; Dir::State::status "{folder}/status";\n'
        f'Dir::Cache "{folder}"; Acquire::Languages "none";\n'
        # The system's hooks would work on the system's own state.
        "#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n"
    )
    apt: list[str | Path] = ["apt-get", "-c", folder / "apt.conf"]
    call(*apt, "update", "--error-on=any")
    return apt


def download(version: str, folder: Path) -> Path:
    """Gets Debian's tarball."""
    package = f"linux-source-{version}"
    note(f"Fetching {package} from Debian's {SUITES[version]}; --source takes a tarball instead")
    call(*private_apt(SUITES[version], folder), "download", package, cwd=folder)
    call("dpkg-deb", "--extract", next(folder.glob("*.deb")), folder / "package")
    return folder / "package/usr/src" / f"{package}.tar.xz"


def release_of(tree: Path) -> str:
    """The full version of a source tree, such as 6.12.117."""
    makefile = tree / "Makefile"
    text = makefile.read_text() if makefile.is_file() else ""
    found = re.search(
        r"^VERSION = (\d+)\nPATCHLEVEL = (\d+)\nSUBLEVEL = (\d+)$", text, re.MULTILINE
    )
    if not found:
        raise BenchError("the source has no Makefile of a Linux kernel in its top folder")
    return ".".join(found.groups())


def patch(tree: Path, edits: Sequence[Edit] = EDITS) -> None:
    for name, pattern, replacement in edits:
        text, count = re.subn(pattern, replacement, (tree / name).read_text())
        if not count:
            raise BenchError(f"cannot patch {name}: it has nothing like {pattern}")
        (tree / name).write_text(text)


def unpack(version: str, tree: Path, tarball: Path | None, edits: Sequence[Edit]) -> None:
    """Creates the patched tree, whole or not at all."""
    if tarball and not tarball.is_file():
        raise BenchError(f"--source {tarball} is not a file")
    with tempfile.TemporaryDirectory(dir=tree.parent) as scratch:
        tarball = tarball or download(version, Path(scratch))
        note(f"Unpacking {tarball.name} into {tree}")
        unpacked = Path(scratch, "tree")
        unpacked.mkdir()
        call("tar", "-xf", tarball, "--strip-components=1", "--no-same-owner", "-C", unpacked)
        release = release_of(unpacked)
        if not release.startswith(f"{version}."):
            raise BenchError(f"{tarball.name} holds Linux {release}, but the run needs {version}")
        patch(unpacked, edits)
        os.rename(unpacked, tree)


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def install(file: Path, copy: Path) -> None:
    """Leaves an unchanged file alone, so that make does too."""
    content = file.read_bytes()
    if not copy.exists() or copy.read_bytes() != content:
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)


def install_driver(tree: Path) -> None:
    for file in files_in(ROOT / "driver"):
        install(file, tree / "drivers/net/rxbench" / file.relative_to(ROOT / "driver"))
