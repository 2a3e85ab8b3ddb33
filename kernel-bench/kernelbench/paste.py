"""Prints what a run measured as a host's own tools would, with only the counters that they have."""

import json
from dataclasses import dataclass, field

from .geometry import PAGE
from .scenario import Scenario

SECONDS = 10
# Counters do not start at zero, and old losses must not be taken for new ones.
START = 1_000
KERNEL_NAMES = {"mlx5": "mlx5_core", "bnxt": "bnxt_en"}
TOOLS = ("mpstat", "ss", "iperf3", "ynl")


@dataclass(frozen=True)
class Observed:
    """Rates are for each second, and sizes are means over the run."""

    gbps: float
    packets: float
    ring_drops: float
    retransmits: float
    socket_drops: float
    alloc_empty: float
    recycle_ring_full: float
    provided_pages: float
    unread_bytes: float
    rcvbuf: float
    # The part of `ring_drops` that a failed allocation caused, where that is known.
    starved_drops: float = 0
    port_drops: float = 0
    crc_errors: float = 0
    time_squeeze: float = 0
    # Each core's percentage in tasks and in softirq.
    cores: dict[int, tuple[float, float]] = field(default_factory=dict)


def nic_counters(driver: str, seen: Observed) -> dict[str, float]:
    size = seen.gbps * 1e9 / 8
    if driver == "mlx5":
        return {
            "rx_packets": seen.packets,
            "rx_bytes": size,
            "rx_out_of_buffer": seen.ring_drops,
            "rx_discards_phy": seen.port_drops,
            "rx_crc_errors_phy": seen.crc_errors,
        }
    if driver == "bnxt":
        return {
            "[0]: rx_ucast_packets": seen.packets,
            "[0]: rx_ucast_bytes": size,
            "[0]: rx_discards": seen.ring_drops - seen.starved_drops,
            "rx_total_oom_discards": seen.starved_drops,
            "rx_stat_discard": seen.port_drops,
            "rx_fcs_err_frames": seen.crc_errors,
        }
    if driver == "ice":
        return {
            "rx_unicast": seen.packets,
            "rx_bytes": size,
            "rx_dropped": seen.ring_drops,
            "rx_dropped.nic": seen.port_drops,
            "rx_crc_errors.nic": seen.crc_errors,
        }
    if driver == "gve":
        return {
            "rx_packets": seen.packets,
            "rx_bytes": size,
            "rx_no_buffers_posted[0]": seen.ring_drops,
        }
    return {"rx-unicast_pkts": seen.packets}


def configuration(scenario: Scenario, driver: str) -> list[str]:
    gro, pauses = scenario["nic.gro"], "on" if scenario["link.pause_frames"] else "off"
    return [
        f"$ ethtool -i eth0\ndriver: {KERNEL_NAMES.get(driver, driver)}",
        f"Ring parameters for eth0:\nPre-set maximums:\nRX: {scenario['driver.ring_max']}",
        f"Current hardware settings:\nRX: {scenario['nic.rx_ring']}",
        f"Channel parameters for eth0:\nCurrent hardware settings:\nCombined: {scenario['nic.queues']}",
        f"Features for eth0:\ngeneric-receive-offload: {'off' if gro == 'off' else 'on'}",
        f"rx-gro-hw: {'on' if gro == 'hw' else 'off'}",
        f"Pause parameters for eth0:\nAutonegotiate: off\nRX: {pauses}\nTX: {pauses}",
        f"Settings for eth0:\nSpeed: {scenario.number('link.rate') / 1e6:.0f}Mb/s",
        f"net.ipv4.tcp_rmem = 4096 131072 {scenario['kernel.tcp_rmem_max']}",
    ]


def snapshot(scenario: Scenario, driver: str, seen: Observed, seconds: int) -> dict[str, str]:
    """By tool."""

    def count(rate: float) -> int:
        return START + round(rate * seconds)

    flows, rtt = scenario.integer("traffic.flows"), scenario.number("link.rtt") / 1e6
    sockets = [
        f"ESTAB {seen.unread_bytes / flows:.0f} 0 192.0.2.2:5201 192.0.2.1:{40000 + flow}\n"
        f" skmem:(r0,rb{seen.rcvbuf:.0f},t0,tb87040,f0,w0,o0,bl0,d{count(seen.socket_drops / flows)})"
        f" cubic bytes_received:{(1 << 30) + count(seen.gbps * 1e9 / 8 / flows)} minrtt:{rtt:.3f}"
        for flow in range(flows)
    ]
    rows = [f"  {name}: {count(rate)}" for name, rate in nic_counters(driver, seen).items()]
    softnet = [count(seen.packets), 0, count(seen.time_squeeze), *[0] * 12]
    pool = {
        "info": {"id": 7, "ifindex": 2},
        "alloc-empty": count(seen.alloc_empty),
        "recycle-ring-full": count(seen.recycle_ring_full),
    }
    # Of these drivers, only idpf has nothing but this column.
    dropped = count(seen.ring_drops) if driver == "idpf" else START
    return {
        "date": str(1_800_000_000 + seconds),
        "ethtool": "\n".join(["$ ethtool -S eth0\nNIC statistics:", *rows]),
        "ip": f"2: eth0: <UP,LOWER_UP> mtu {scenario['link.mtu']}\nRX: bytes packets dropped\n"
        f"{count(seen.gbps * 1e9 / 8)} {count(seen.packets)} {dropped}",
        "softnet": " ".join(f"{value % 2**32:08x}" for value in softnet),
        "ynl": json.dumps([pool]),
        "ss": "\n".join(["State Recv-Q Send-Q Local Address:Port Peer Address:Port", *sockets]),
    }


def summaries(scenario: Scenario, seen: Observed) -> dict[str, str]:
    """By tool."""
    pages = round(seen.provided_pages)
    pool = {"id": 7, "ifindex": 2, "inflight": pages, "inflight-mem": pages * PAGE}
    provider = {"devmem": "dmabuf", "zcrx": "io-uring"}.get(str(scenario["app.api"]))
    cores = [
        f"Average: {core} 0.00 {tasks:.2f} 0.00 {soft:.2f} {max(0, 100 - tasks - soft):.2f}"
        for core, (tasks, soft) in seen.cores.items()
    ]
    rate, flows = (
        f"0.00-{SECONDS}.00 sec 1 GBytes {seen.gbps:.3f} Gbits/sec",
        scenario["traffic.flows"],
    )
    return {
        "ynl": json.dumps([pool | {provider: 1} if provider else pool]),
        "mpstat": "\n".join(["Average: CPU %usr %sys %iowait %soft %idle", *cores]),
        "iperf3": f"$ iperf3 -c 192.0.2.2 -P {flows}\n"
        f"[SUM] {rate} {seen.retransmits * SECONDS:.0f} sender\n[SUM] {rate} receiver",
    }


def paste(scenario: Scenario, driver: str, seen: Observed, without: list[str]) -> str:
    parts = [snapshot(scenario, driver, seen, seconds) for seconds in (0, SECONDS)]
    outputs = [
        text
        for part in [*parts, summaries(scenario, seen)]
        for tool, text in part.items()
        if tool not in without
    ]
    return "\n".join([*configuration(scenario, driver), *outputs, ""])
