"""Boots the kernel for one run, and reads its results."""

import contextlib
import os
import signal
import stat
import subprocess
import tempfile
from pathlib import Path

from . import BenchError
from .build import Image
from .process import tail

MIB = 1 << 20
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
    rings = parameters["queues"] * (parameters["ring_pages"] + parameters["spare_pages"]) * 4096
    receive_buffer = parameters["rcvbuf"] or parameters["tcp_rmem_max"]
    sockets = parameters["flows"] * min(receive_buffer, 4 * parameters["send_buffer"])
    return 256 * MIB + parameters["memory_size"] + rings + sockets


def parse_results(output: str, log: str) -> Counters:
    counters = {
        words[1]: int(words[2])
        for words in map(str.split, output.splitlines())
        if len(words) == 3 and words[0] == "result"
    }
    # `stalled` comes last. A warning means that the driver has misused the kernel.
    if "stalled" not in counters or "WARNING:" in log:
        raise BenchError(f"the kernel did not finish its run cleanly:\n{tail(log or output)}")
    return counters


def boot(image: Image, parameters: Parameters, seconds: float, trace: Path | None) -> Counters:
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rxbench-")))
        passed = [stack.enter_context(open(trace, "wb")).fileno()] if trace else []
        parameters = parameters | {"trace_fd": passed[0] if passed else 0}
        (folder / "initrd").write_bytes(initramfs(image, parameters))
        command = [
            str(image.kernel),
            "time-travel=inf-cpu",
            "time-travel-start=0",
            f"mem={guest_memory(parameters) // MIB}M",
            "initrd=initrd",
            "uml_dir=.",
            "con=null",
            "stderr=1",
            "console=stderr",
            "loglevel=5",
            f"udmabuf.size_limit_mb={parameters['memory_size'] // MIB + 1}",
        ]
        guest = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=stack.enter_context(open(folder / "output", "w")),
            stderr=stack.enter_context(open(folder / "log", "w")),
            pass_fds=passed,
            start_new_session=True,
        )
        try:
            guest.wait(seconds)
        except subprocess.TimeoutExpired:
            raise BenchError(
                f"a run took over {seconds:g} s of real time; shorten it, or raise --time-limit"
            ) from None
        finally:
            # The guest's processes are host processes of its own group.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(guest.pid, signal.SIGKILL)
            guest.wait()
        output, log = ((folder / name).read_text(errors="replace") for name in ("output", "log"))
        return parse_results(output, log)
