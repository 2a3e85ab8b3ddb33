#!/usr/bin/env python3
"""Plants faults between two network namespaces, pastes what real tools show, and asks `diagnose`.

It needs root, two CPUs, and iperf3, ethtool, net-tools, sysstat, procps, curl and node_exporter.
While the backlog's fault runs, net.core.netdev_max_backlog is small for the whole machine.
"""

import argparse
import json
import os
import random
import re
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from namespaces import ADDRESS, RECEIVER, SENDER, connect, inside, run, running

BACKLOG = Path("/proc/sys/net/core/netdev_max_backlog")
SCRAPE = "curl -s --noproxy '*' http://127.0.0.1:9100/metrics"

UDP_READER = """
import socket, time
s = socket.socket(type=socket.SOCK_DGRAM); s.bind(("", 9000))
while True: s.recv(2000); time.sleep({pause})"""
UDP_SENDER = f"""
import socket, time
s = socket.socket(type=socket.SOCK_DGRAM)
while True: [s.sendto(bytes(1000), ("{ADDRESS}", 9000)) for _ in range(20)]; time.sleep(0.001)"""
LISTENER = """
import socket, time
s = socket.create_server(("", 8080), backlog={backlog})
while True: s.accept()[0].close(); time.sleep({pause})"""
CLIENTS = f"""
import collections, socket, time
kept = collections.deque(maxlen=500)
while True:
    s = socket.socket(); s.setblocking(False); s.connect_ex(("{ADDRESS}", 8080)); kept.append(s)
    time.sleep(0.002)"""
TCP_READER = """
import socket
c = socket.create_server(("", 8081)).accept()[0]
while c.recv(65536): sum(range({work}))"""
TCP_SENDER = f"""
import socket
s = socket.create_connection(("{ADDRESS}", 8081))
while True: s.sendall(bytes(1 << 20))"""

# A command, and the patterns that people grep it for. Counters are often taken twice.
Tool = tuple[str, list[str]]
SOFTNET: list[Tool] = [
    ("cat /proc/net/softnet_stat", []),
    ("sar -n SOFT 1 2", []),
    (SCRAPE, ["softnet", "drop"]),
]
CORES: list[Tool] = [("mpstat -P ALL 1 2", []), ("top -b -n 2 -d 1 -1 | head -n 400", ["Cpu"])]
SOCKETS: list[Tool] = [("ss -tmip", []), ("ss -tmi", [])]
# One of each list shows the fault.
TELLING: dict[str, list[list[Tool]]] = {
    "backlog": [SOFTNET],
    "udp_buffer": [
        [
            ("nstat -asz", ["Udp", "-i err"]),
            ("netstat -su", ["-i error"]),
            ("netstat -s", ["-i 'receive'"]),
            ("cat /proc/net/snmp", ["Udp:"]),
            ("sar -n UDP 1 2", []),
            ("ss -uamn", []),
            (SCRAPE, ["Udp_"]),
        ]
    ],
    "listen_queue": [
        [
            ("nstat -as", ["-i listen", "Drop"]),
            ("netstat -s", ["-i listen", "-i -E 'drop|overflow'"]),
            ("cat /proc/net/netstat", ["TcpExt"]),
            ("ss -ltnm", []),
            (SCRAPE, ["Listen"]),
        ]
    ],
    "rival": [[("top -b -n 2 -d 1 -1 | awk 'NR < 12 || /^top/ { n = 12 } n-- > 0'", [])], SOCKETS],
    "slow_reader": [SOCKETS, CORES],
    "none": [[("ip -s link show eth0", [])], [("nstat -asz", [])]],
}
LOSES = ["backlog", "udp_buffer", "listen_queue"]
OTHERS: list[Tool] = [
    ("ifconfig eth0", ["-i drop", "RX"]),
    ("ip -s -s link show eth0", ["-A1 RX"]),
    ("cat /proc/net/dev", ["eth0"]),
    ("netstat -i", []),
    ("ethtool -S eth0", ["drop", "-v ': 0$'"]),
    ("ethtool -i eth0", []),
    ("ethtool -k eth0", ["offload"]),
    ("sar -n DEV,EDEV 1 2", []),
    ("netstat -s", ["-i drop", "-i retrans"]),
    ("nstat -as", ["Tcp"]),
    ("uptime", []),
    ("uname -r", []),
    ("free -m", []),
    *SOFTNET[:1],
    *CORES,
]


def plant(fault: str, dice: random.Random, stack: ExitStack) -> None:
    def start(space: str, *words: str) -> None:
        cpu = "1" if space == RECEIVER else "0"
        stack.enter_context(running(space, "taskset", "-c", cpu, *words))

    def pair(receiver: str, sender: str) -> None:
        start(RECEIVER, "python3", "-c", receiver)
        start(SENDER, "python3", "-c", sender)

    iperf3 = ["iperf3", "-c", ADDRESS, "-t", "600"]
    if fault == "udp_buffer":
        pair(UDP_READER.format(pause=dice.choice([0.0002, 0.002, 0.02])), UDP_SENDER)
    elif fault == "listen_queue":
        pair(LISTENER.format(backlog=dice.choice([4, 32]), pause=dice.choice([0.01, 0.1])), CLIENTS)
    elif fault == "slow_reader":
        pair(TCP_READER.format(work=dice.choice([10_000, 100_000])), TCP_SENDER)
    elif fault == "rival":
        start(RECEIVER, "nice", "-n", dice.choice(["0", "5", "10"]), "iperf3", "-s")
        start(RECEIVER, *dice.choice([["sha256sum", "/dev/zero"], ["yes"]]))
        start(SENDER, *iperf3, "-Z")
    elif fault == "backlog":
        stack.callback(BACKLOG.write_text, BACKLOG.read_text())
        BACKLOG.write_text(dice.choice(["4", "10", "30"]))
        run(*inside(SENDER, *["ethtool", "-K", "eth0", "tso", "off", "gso", "off"]))
        run(*inside(RECEIVER, "sh", "-c", "echo 2 > /sys/class/net/eth0/queues/rx-0/rps_cpus"))
        start(RECEIVER, "iperf3", "-s")
        start(SENDER, *iperf3, "-P", "4")
    else:
        start(RECEIVER, "iperf3", "-s")
        start(SENDER, *iperf3, "-b", "100M")
    time.sleep(2)


def command(tool: Tool, dice: random.Random, is_once: bool) -> str:
    line, patterns = tool
    if patterns and (line == SCRAPE or dice.random() < 0.5):
        line += f" | grep {dice.choice(patterns)}"
    if line.startswith(("sar", "mpstat", "top", "u", "free", "ethtool -i", "ethtool -k")):
        return line
    twice = [f"{line}; sleep 1; {line}", f"for i in 1 2 3; do {line}; sleep 1; done"]
    return dice.choice([line] * 2 * is_once + twice)


def capture(lines: list[str]) -> list[tuple[str, str]]:
    def output(line: str) -> str:
        words = inside(RECEIVER, "sh", "-c", line)
        return subprocess.run(words, capture_output=True, text=True, check=False).stdout

    return [(line, output(line)) for line in lines]


def pasted(outputs: list[tuple[str, str]], dice: random.Random) -> str:
    """With a prompt or a label, and then as a mail, a forum or a journal leaves it."""
    prompt = dice.choice(["$ ", "# ", "root@web1:~# ", "[root@db-2 ~]# ", None])
    label = dice.choice([""] * 5 + ["node7: ", "Jan 04 10:15:02 node7 check.sh[811]: "])
    text = ""
    for line, output in outputs:
        rows = [label + row for row in output.splitlines()]
        if len(rows) > 300 and dice.random() < 0.3:
            rows = [row for row in rows if not re.search(r" 0( +0\.0)?$", row)] + ["[...]"]
        text += "\n".join([prompt + line if prompt else "", *rows, ""])
    styles: list[Callable[[str], str]] = [
        lambda it: it,
        lambda it: f"Any ideas? It began on 3 of our hosts.\n\n```\n{it}```\nThanks\n",
        lambda it: "On Monday, you wrote:\n" + re.sub(r"(?m)^", "> ", it),
        lambda it: re.sub(r"[ \t]+", " ", re.sub(r"(?m)^[ \t]+", "", it)),
        lambda it: re.sub(r"(?m)^", "    ", it).replace("\n", "\r\n"),
    ]
    return dice.choice(styles)(text)


def record(folder: Path, seed: int, rounds: int) -> None:
    folder.mkdir(parents=True)
    for number, fault in enumerate(list(TELLING) * rounds):
        dice = random.Random(f"{seed} {number}")
        with ExitStack() as stack:
            connect(stack)
            exporter = ["prometheus-node-exporter", "--web.listen-address=127.0.0.1:9100"]
            stack.enter_context(running(RECEIVER, *exporter))
            plant(fault, dice, stack)
            plans = {}
            for paste in range(8):
                # Two in eight lack the tool that tells, and must only never say that all is well.
                is_blind = paste >= 6 and fault in LOSES
                tools = [] if is_blind else [dice.choice(one) for one in TELLING[fault]]
                tools += dice.sample(OTHERS, dice.randint(is_blind, 3))
                dice.shuffle(tools)
                # softnet_stat is the whole machine's, and has the drops of every earlier round.
                lines = [command(it, dice, fault == "backlog" or it not in SOFTNET) for it in tools]
                plans[f"{fault}.{'blind' if is_blind else 'told'}.{number}-{paste}.txt"] = lines
            with ThreadPoolExecutor(4) as pool:
                for name, outputs in zip(plans, pool.map(capture, plans.values()), strict=True):
                    (folder / name).write_text(pasted(outputs, dice), newline="")


def score(folder: Path, program: str) -> bool:
    counts: Counter[tuple[str, str]] = Counter()
    for paste in sorted(folder.iterdir()):
        fault, kind, _ = paste.name.split(".", 2)
        words = [program, "diagnose", str(paste), "--no-simulation", "--json"]
        answer = json.loads(subprocess.run(words, capture_output=True, check=False).stdout or "{}")
        first = next((cause["name"] for cause in answer.get("causes", [])), "none")
        is_denied = fault in LOSES and answer.get("verdict") == "nothing_lost"
        counts[fault, "denied"] += is_denied
        counts[fault, kind] += 1
        counts[fault, "right"] += kind == "told" and first == fault
        if is_denied or kind == "told" and first != fault:
            print(f"{paste}: {first}, {answer.get('verdict')}")
    for fault in TELLING:
        print(f"{fault:<13} {counts[fault, 'right']} of {counts[fault, 'told']}")
    right, told, denied = (
        sum(counts[it, x] for it in TELLING) for x in ("right", "told", "denied")
    )
    lossy = sum(counts[fault, kind] for fault in LOSES for kind in ("told", "blind"))
    print(f"The first cause is right in {right} of {told}. {denied} of {lossy} losses are denied.")
    return right >= 0.9 * told and not denied


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the pastes; one that exists is only scored")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3, help="times that each fault is planted")
    options = parser.parse_args()
    if not options.folder.exists():
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        record(options.folder, options.seed, options.rounds)
    return 0 if score(options.folder, os.environ.get("RXSIM", "target/release/rxsim")) else 1


if __name__ == "__main__":
    raise SystemExit(main())
