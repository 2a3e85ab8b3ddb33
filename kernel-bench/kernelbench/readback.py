"""What a guest must show once it has been set up as a scenario says."""

import re
from dataclasses import dataclass

from .scenario import Scenario, spell

FIRST_PORT = 5201
VERSIONS = ["6.12", "6.14", "7.3", "never"]
SYSFS = "cat /sys/class/net/$DEV"


@dataclass(frozen=True)
class Reading:
    command: str
    # Must be found in what the command prints.
    pattern: str

    def holds(self, output: str) -> bool:
        return bool(re.search(self.pattern, output, re.MULTILINE | re.DOTALL))


def has(scenario: Scenario, feature: str) -> bool:
    since, version = scenario[f"driver.{feature}_since"], scenario["kernel.version"]
    return VERSIONS.index(spell(version)) >= VERSIONS.index(spell(since))


def switch(on: object) -> str:
    return "on" if on else "off"


def nic_parameters(s: Scenario) -> list[str]:
    """The limits of driver/settings.c, for the kernel's command line."""
    profiles = s["driver.dim_usecs"]
    same = "ring_min ring_max mtu_max has_buffer_queues has_hds_thresh takes_pause takes_copybreak"
    values = {name: s.integer(f"driver.{name}") for name in same.split()} | {
        "rx_frames_max": s.integer_or("driver.rx_frames_max", "none", 0),
        "rx_buf_len": 2048 if has(s, "rx_buf_len") else 0,
        "has_dim": isinstance(profiles, list) and len(profiles) > 1,
        "has_rx_channels": s["driver.channels"] == "rx",
        "has_split": has(s, "split"),
        "has_rx_buf_len": has(s, "rx_buf_len"),
        "has_gro_hw": has(s, "gro_hw"),
        "has_lro": not has(s, "gro_hw") and s["driver.gro_hw_since"] != "never",
        "has_ntuple": has(s, "ntuple"),
        "split_needs_hw_gro": s["driver.split_rule"] == "needs-hw-gro",
        "split_never_off": s["driver.split_rule"] in ("never-off", "always"),
    }
    return [f"settings.{name}={int(value)}" for name, value in values.items()]


def of_queues(s: Scenario, binds: bool) -> list[Reading]:
    kind = "RX" if s["driver.channels"] == "rx" else "Combined"
    queues, flows = s.integer("nic.queues"), s.integer("traffic.flows")
    readings = [Reading("ethtool -l $DEV", rf"Current.*^{kind}:\s+{queues + binds}$")]
    if binds:
        readings.append(Reading("ethtool -x $DEV", r"ring\(s\):\n(\s*\d+:( +0)+\n)+RSS"))
    if binds or queues > 1 and s["nic.steering"] != "rss" and has(s, "ntuple"):
        rule = r"Dest port: {} mask: 0x0\n[^:]*Action: Direct to queue {}$"
        readings += [
            Reading("ethtool -n $DEV", rule.format(FIRST_PORT + flow, binds + flow % queues))
            for flow in range(flows)
        ]
    return readings


def of_key(s: Scenario, key: str) -> list[Reading]:
    """Empty for a key that no command sets."""
    value, binds = s[key], s["app.api"] != "copy"

    def ring(name: str, wanted: object) -> Reading:
        return Reading("ethtool -g $DEV", rf"Current.*^{name}:\s+{wanted}$")

    def limit(name: str, wanted: object) -> Reading:
        return Reading("ethtool -c $DEV", rf"^{name}:\s+{wanted}\b")

    def sysctl(name: str, wanted: object) -> list[Reading]:
        return [Reading(f"sysctl net.{name}", rf"\s{wanted}$")]

    match key:
        case "link.mtu":
            return [Reading("ip link show $DEV", f"mtu {value} ")]
        case "nic.gro_max_size":
            return [Reading("ip -d link show $DEV", rf"gro_ipv4_max_size {value}\b")]
        case "nic.rx_ring":
            return [ring("RX", value)]
        case "nic.header_split" if has(s, "split"):
            whole = binds and s["driver.has_hds_thresh"]
            return [ring("TCP data split", switch(value))] + [ring("HDS thresh", 0)] * bool(whole)
        case "nic.rx_buf_len" if has(s, "rx_buf_len"):
            return [ring("RX Buf Len", value)]
        case "nic.gro":
            name = "rx-gro-hw" if has(s, "gro_hw") else "large-receive-offload"
            wanted = {"generic-receive-offload": value != "off", name: value == "hw"}
            return [Reading("ethtool -k $DEV", f"^{n}: {switch(on)}") for n, on in wanted.items()]
        case "nic.queues":
            return of_queues(s, binds)
        case "nic.rx_usecs" if value != "adaptive":
            readings = [
                limit("Adaptive RX", "(off|n/a)"),
                limit("rx-usecs", s.integer(key) // 1000),
            ]
            most = s.integer_or("driver.rx_frames_max", "none", 0)
            frames = s.integer_or("nic.rx_frames", "off", most)
            return readings + [limit("rx-frames", frames)] * bool(most)
        case "nic.rx_copybreak" if s["driver.takes_copybreak"]:
            return [Reading("ethtool --get-tunable $DEV rx-copybreak", f": {value}$")]
        case "link.pause_frames" if s["driver.takes_pause"]:
            return [Reading("ethtool -a $DEV", rf"^RX:\s+{switch(value)}\nTX:\s+{switch(value)}")]
        case "kernel.tcp_rmem_max":
            return sysctl("ipv4.tcp_rmem", value)
        case "kernel.netdev_budget" | "kernel.skb_defer_max":
            return sysctl(key.replace("kernel", "core"), value)
        case "kernel.napi_defer_hard_irqs" | "kernel.gro_flush_timeout":
            return [Reading(f"{SYSFS}/{key.removeprefix('kernel.')}", f"^{s.integer(key)}$")]
        case "memory.size" if s["app.api"] == "devmem" and s["kernel.version"] == "6.12":
            megabytes = max(64, -(-s.integer(key) >> 20))
            return [Reading("cat /sys/module/udmabuf/parameters/size_limit_mb", f"^{megabytes}$")]
    return []


def of_sender(s: Scenario, keys: list[str]) -> list[Reading]:
    patterns = {
        "link.mtu": Reading("ip link show $DEV", f"mtu {s['link.mtu']} "),
        "nic.gro_max_size": Reading(
            "ip -d link show $DEV", rf"gso_ipv4_max_size {s['nic.gro_max_size']}\b"
        ),
        "sender.send_buffer": Reading("sysctl net.ipv4.tcp_wmem", rf"\s{s['sender.send_buffer']}$"),
    }
    return [reading for key, reading in patterns.items() if key in keys]
