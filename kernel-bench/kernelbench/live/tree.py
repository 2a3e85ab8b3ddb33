"""Brings the live bench's source tree into the state that one kernel needs."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from .. import ROOT, BenchError, source
from ..build import Recipe
from ..process import call, require
from ..scenario import Scenario
from .edits import ADDED, EDITS

VERSIONS = ("6.14", "7.3")
# 6.14 is this version with the patches that bear its name, as Debian has no source for it.
SOURCE = "7.3"
PATCHES = ROOT / "patches"
# Copies of the files that any build has changed, as they were unpacked.
ORIGINALS = ".rxbench/originals"
# Empty files for those that a patch has created.
CREATED = ".rxbench/created"


def files_of(patch: Path) -> set[str]:
    """The files that a patch names, as `patch -p1` reads them."""
    if not patch.is_file():
        raise BenchError(f"--patch {patch} is not a file")
    text = patch.read_text(errors="replace")
    pairs = re.findall(r"^--- (\S+).*\n\+\+\+ (\S+).*\n@@ ", text, re.MULTILINE)
    paths = {PurePosixPath(name) for pair in pairs for name in pair if name != "/dev/null"}
    if not paths:
        raise BenchError(f"{patch} is not a unified diff, such as `git format-patch` writes")
    for path in paths:
        if path.is_absolute() or ".." in path.parts or len(path.parts) < 2:
            raise BenchError(f"{patch} names {path}, which is not like a/net/core/dev.c")
    return {"/".join(path.parts[1:]) for path in paths}


def remember(tree: Path, name: str) -> None:
    """Keeps a file's first state, whole or not at all."""
    original, created = tree / ORIGINALS / name, tree / CREATED / name
    if original.exists() or created.exists():
        return
    exists = (tree / name).is_file()
    record = original if exists else created
    record.parent.mkdir(parents=True, exist_ok=True)
    draft = tree / ".rxbench/draft"
    draft.write_bytes((tree / name).read_bytes() if exists else b"")
    draft.replace(record)


def apply(patch: Path, folder: Path) -> None:
    require(["patch"], "patching the kernel")
    try:
        call("patch", "-p1", "--batch", "--forward", "--fuzz=0", "-i", patch.resolve(), cwd=folder)
    except BenchError as error:
        raise BenchError(f"{patch} does not apply to Linux {SOURCE}; {error}") from None


def prepare(tree: Path, patches: Sequence[Path], edits: Sequence[source.Edit]) -> None:
    """Works on copies, and writes back only what differs, so that make rebuilds little."""
    for name in {name for name, _, _ in edits}.union(*map(files_of, patches)):
        remember(tree, name)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if (tree / ORIGINALS).exists():
            shutil.copytree(tree / ORIGINALS, scratch, dirs_exist_ok=True)
        for patch in patches:
            apply(patch, scratch)
        source.patch(scratch, edits)
        for records in (tree / ORIGINALS, tree / CREATED):
            for path in (record.relative_to(records) for record in source.files_in(records)):
                if (scratch / path).exists():
                    source.install(scratch / path, tree / path)
                else:
                    (tree / path).unlink(missing_ok=True)


def patches_for(scenario: Scenario) -> list[Path]:
    patches = sorted(PATCHES.glob(f"{scenario['kernel.version']}-*.patch"))
    if scenario["app.api"] == "devmem" and scenario["pool.recycle"] == "bulk":
        patches.append(PATCHES / "bulk-release.patch")
    if scenario["app.api"] == "devmem" and scenario["kernel.prefetch_refs"]:
        patches.append(PATCHES / "prefetch-refs.patch")
    return patches


def recipe(scenario: Scenario, measured: Sequence[Path] = ()) -> Recipe:
    patches = [*patches_for(scenario), *measured]
    inputs = [file.read_bytes() for file in (*patches, *(ROOT / name for name in ADDED))]

    def prepare_tree(tree: Path) -> None:
        prepare(tree, patches, EDITS)
        for name, place in ADDED.items():
            source.install(ROOT / name, tree / place)

    return Recipe(
        name=f"{scenario['kernel.version']}-live",
        version=SOURCE,
        max_skb_frags=scenario.integer("kernel.max_skb_frags"),
        config="live.config",
        edits=[],
        inputs=b"".join([repr(EDITS).encode(), *inputs]),
        prepare=prepare_tree,
    )
