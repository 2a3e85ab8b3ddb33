"""Boots the kernel for one run, and reads its results."""

import contextlib
import os
import select
import signal
import stat
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from . import BenchError
from .build import Image
from .process import ERROR_LINES, tail

MIB = 1 << 20
WARNINGS_ARE_FATAL = ["con=null", "loglevel=5", "panic_on_warn=1"]
# The stderr console is unregistered during boot, so the kernel dumps its log when it ends. A
# terminal would do too, but it would move the moment at which a run starts, and so its results.
VIRTUAL_TIME = [
    *("time-travel=inf-cpu", "time-travel-start=0"),
    *("stderr=1", "console=stderr", "printk.always_kmsg_dump=1"),
]
Parameters = dict[str, int]
Counters = dict[str, int]


def cpio(entries: list[tuple[str, int, bytes]]) -> bytes:
    """An initramfs in the newc format, from names, modes and contents."""
    archive = bytearray()
    for inode, (name, mode, data) in enumerate([*entries, ("TRAILER!!!", 0, b"")], start=1):
        fields = [inode, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0]
        header = "070701" + "".join(f"{field:08x}" for field in fields) + name + "\0"
        for part in (header.encode(), data):
            archive += part
            archive += bytes(-len(archive) % 4)
    return bytes(archive)


def initramfs(image: Image, parameters: Parameters) -> bytes:
    config = "".join(f"{name} {value}\n" for name, value in parameters.items())
    return cpio(
        [
            ("dev", stat.S_IFDIR | 0o755, b""),
            ("proc", stat.S_IFDIR | 0o755, b""),
            ("config", stat.S_IFREG | 0o644, config.encode()),
            ("init", stat.S_IFREG | 0o755, image.workload.read_bytes()),
        ]
    )


def guest_memory(parameters: Parameters) -> int:
    """Payload, and the skbs that full socket buffers can hold. Untouched memory costs nothing."""
    pages = parameters["ring_pages"] + parameters["unit_pages"] + parameters["spare_pages"]
    rings = parameters["queues"] * pages * max(parameters["rx_buf_len"], 4096)
    receive_buffer = parameters["rcvbuf"] or parameters["tcp_rmem_max"]
    sockets = parameters["flows"] * min(receive_buffer, 4 * parameters["send_buffer"])
    return 256 * MIB + parameters["memory_size"] + rings + sockets


def parse_results(output: str, log: str, last: str = "stalled") -> Counters:
    """A run is whole once it has printed the result `last`."""
    counters = {
        words[1]: int(words[2])
        for words in map(str.split, output.splitlines())
        if len(words) == 3 and words[0] == "result"
    }
    # A warning means that the driver has misused the kernel. The stack trace follows it.
    if "WARNING:" in log:
        lines = log[log.index("WARNING:") :].splitlines()
        raise BenchError("\n".join(["the kernel warned:", *lines[:ERROR_LINES]]))
    if last not in counters:
        raise BenchError(f"the kernel did not finish its run cleanly:\n{tail(log or output)}")
    return counters


def boot(image: Image, parameters: Parameters, seconds: float, trace: Path | None) -> Counters:
    arguments = [*VIRTUAL_TIME, f"mem={guest_memory(parameters) // MIB}M"]
    output, log = run(image, parameters, arguments, seconds, trace)
    dump = [line for line in output.splitlines() if not line.startswith("result ")]
    return parse_results(output, "\n".join([log, *dump]))


def has_ended(pid: int, seconds: float) -> bool:
    """Sleeps through the wait. `Popen.wait` would wake up often, on a core that is measured."""
    process = os.pidfd_open(pid)
    try:
        return bool(select.select([process], [], [], seconds)[0])
    finally:
        os.close(process)


def run(
    image: Image,
    parameters: Parameters,
    arguments: Sequence[str],
    seconds: float,
    trace: Path | None = None,
    on_start: Callable[[int], None] = lambda _: None,
) -> tuple[str, str]:
    """Returns the guest's output and its log. `on_start` gets its process ID."""
    with contextlib.ExitStack() as stack:
        passed = [stack.enter_context(open(trace, "wb")).fileno()] if trace else []
        files = initramfs(image, parameters | {"trace_fd": passed[0] if passed else 0})
        arguments = [
            *arguments,
            f"devmem.segment_size={parameters['segment_size']}",
            f"udmabuf.size_limit_mb={parameters['memory_size'] // MIB + 1}",
        ]
        return start(image, files, arguments, seconds, passed, on_start)


def start(
    image: Image,
    files: bytes,
    arguments: Sequence[str],
    seconds: float,
    passed: Sequence[int] = (),
    on_start: Callable[[int], None] = lambda _: None,
) -> tuple[str, str]:
    """Boots with `files` as the initramfs, and with the descriptors `passed` left open."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rxbench-")))
        (folder / "initrd").write_bytes(files)
        guest = subprocess.Popen(
            [str(image.kernel), *arguments, *WARNINGS_ARE_FATAL, "initrd=initrd", "uml_dir=."],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=stack.enter_context(open(folder / "output", "w")),
            stderr=stack.enter_context(open(folder / "log", "w")),
            pass_fds=passed,
            start_new_session=True,
        )
        try:
            on_start(guest.pid)
            if not has_ended(guest.pid, seconds):
                raise BenchError(
                    f"a run took over {seconds:g} s of real time; shorten it, or raise --time-limit"
                )
        finally:
            # The guest's processes are host processes of its own group.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(guest.pid, signal.SIGKILL)
            guest.wait()
        output, log = ((folder / name).read_text(errors="replace") for name in ("output", "log"))
        return output, log
