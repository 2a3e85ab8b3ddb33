"""Builds user-mode Linux with the driver, and the workload, in a cache folder."""

import fcntl
import hashlib
import os
import platform
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import ROOT, BenchError, source
from .process import call, note, require

WORKLOAD_FLAGS = ["-O2", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", "-static", "-pthread"]


@dataclass(frozen=True)
class Image:
    kernel: Path
    workload: Path
    release: str


@dataclass(frozen=True)
class Recipe:
    """How to make one kernel. Those of one `name` share a source tree and its objects."""

    name: str
    version: str
    max_skb_frags: int
    # The file of driver/ that is added to kernel.config.
    config: str
    # Made once, when the source is unpacked.
    edits: list[source.Edit]
    # What `prepare` depends on. It is called with the tree before each build.
    inputs: bytes = b""
    prepare: Callable[[Path], None] = lambda _: None


def virtual_recipe(version: str, max_skb_frags: int) -> Recipe:
    return Recipe(version, version, max_skb_frags, "virtual.config", source.EDITS)


def default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rxsim-kernel-bench"


def digest_of(recipe: Recipe) -> str:
    digest = hashlib.sha256(recipe.inputs)
    for file in [*source.files_in(ROOT / "driver"), *source.files_in(ROOT / "workload")]:
        digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


def build_kernel(tree: Path, objects: Path, recipe: Recipe) -> None:
    objects.mkdir(exist_ok=True)
    wanted = objects / "wanted.config"
    options = "".join((ROOT / "driver" / n).read_text() for n in ("kernel.config", recipe.config))
    wanted.write_text(f"{options}CONFIG_MAX_SKB_FRAGS={recipe.max_skb_frags}\n")
    make = ["make", "-s", "-C", str(tree), "ARCH=um", f"O={objects}"]
    call(*make, f"KCONFIG_ALLCONFIG={wanted}", "allnoconfig")
    call(*make, f"-j{os.cpu_count() or 1}", "linux")


def build_workload(tree: Path, headers: Path, program: Path) -> None:
    # The system's headers may be older than devmem and zcrx.
    if not (headers / "done").exists():
        call("make", "-s", "-C", tree, "ARCH=x86", f"O={headers}", "headers")
        (headers / "done").touch()
    files = sorted((ROOT / "workload").glob("*.c"))
    call("gcc", *WORKLOAD_FLAGS, "-isystem", headers / "usr/include", *files, "-s", "-o", program)


def image_for(recipe: Recipe, cache: Path, tarball: Path | None) -> Image:
    """Builds what is missing. An image is never replaced, so a running bench keeps its own."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise BenchError("user-mode Linux needs an x86-64 Linux host")
    cache = cache.resolve()
    name, frags = recipe.name, recipe.max_skb_frags
    tree = cache / f"linux-{name}"
    folder = cache / "images" / f"{name}-{frags}-{digest_of(recipe)}"
    cache.mkdir(parents=True, exist_ok=True)
    with open(cache / f"lock-{name}", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if tarball and tree.exists():
            note(f"Using the source in {tree}; delete the cache folder to unpack {tarball.name}")
        if not (folder / "linux").exists():
            require(["gcc", "make", "flex", "bison", "bc", "tar", "xz"], "building the kernel")
        if not tree.exists():
            source.unpack(recipe.version, tree, tarball, recipe.edits)
        if not (folder / "linux").exists():
            recipe.prepare(tree)
            note(f"Building Linux {name} with {frags} frags; a first build takes minutes")
            objects = cache / f"build-{name}-{frags}"
            folder.mkdir(parents=True, exist_ok=True)
            source.install_driver(tree)
            build_kernel(tree, objects, recipe)
            build_workload(tree, cache / f"headers-{name}", folder / "init")
            shutil.copy(objects / "linux", folder / "linux.new")
            os.rename(folder / "linux.new", folder / "linux")
    return Image(folder / "linux", folder / "init", source.release_of(tree))
