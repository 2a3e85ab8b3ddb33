"""Two network namespaces joined by a veth pair, and programs inside them."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

RECEIVER, SENDER = f"rxsim-{os.getpid()}-r", f"rxsim-{os.getpid()}-s"
ADDRESS = "192.0.2.1"


def run(*words: str) -> None:
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)


def inside(space: str, *words: str) -> list[str]:
    return ["ip", "netns", "exec", space, *words]


@contextmanager
def running(space: str, *words: str) -> Iterator[int]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        inside(space, *words), stdout=quiet, stderr=quiet, start_new_session=True
    ) as process:
        try:
            time.sleep(0.4)
            yield process.pid
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def connect(stack: ExitStack) -> None:
    for space in (RECEIVER, SENDER):
        run("ip", "netns", "add", space)
        stack.callback(run, "ip", "netns", "delete", space)
    run(*f"ip -n {RECEIVER} link add eth0 type veth peer name eth0 netns {SENDER}".split())
    for space, address in ((RECEIVER, ADDRESS), (SENDER, "192.0.2.2")):
        run(*f"ip -n {space} address add {address}/24 dev eth0".split())
        for device in ("lo", "eth0"):
            run(*f"ip -n {space} link set {device} up".split())
