//! How an engineer can replace an unknown with a measurement.

pub(super) fn how_to_measure(unknown: &str) -> &'static str {
    match (unknown, unknown.split('.').next().unwrap_or(unknown)) {
        ("costs.sender", _) => "`mpstat -P ALL` on the sender shows how busy its core is",
        ("kernel.overhead" | "host.deep_idle_exit" | "host.core_round_trip", _) | (_, "costs") => {
            "run `rxsim measure` on the host, and `rxsim calibrate` for its driver"
        }
        ("host.smt_slowdown", _) => {
            "run a benchmark on one hyperthread of a core, and then on both"
        }
        ("link.rtt", _) => "`ss -ti` on the sender shows a flow's `minrtt`",
        ("link.rate", _) => "`iperf3 -P 16` shows what the full link carries",
        ("link.loss_pct", _) => {
            "`ss -ti` on the sender shows retransmits that no drop counter explains"
        }
        ("nic.port_buffer", _) => "`dcb buffer show` gives it, where the driver tells",
        ("memory.size", _) => {
            "`kernel-bench/run` shows how a real kernel fares with this much memory"
        }
        ("host.clock", _) => "`turbostat` shows the busy cores' clock as `Bzy_MHz`",
        ("host.llc_size" | "host.l2_size", _) => {
            "`lscpu -C` gives the size, and resctrl's `llc_occupancy` what other work takes"
        }
        ("host.ddio_size", _) => "`rdmsr 0xc8b` on a Xeon has a bit for each way that DMA may use",
        ("host.memory_bandwidth" | "host.other_memory_traffic", _) => {
            "STREAM gives the bandwidth, and `pcm-memory` the traffic"
        }
        ("host.iotlb_miss" | "host.iotlb_entries", _) => {
            "compare the throughput with that after booting with `iommu=pt`"
        }
        ("host.pcie_rate" | "memory.pcie_rate", _) => {
            "`lspci -vv` gives the link's width and speed, and a DMA benchmark its payload rate"
        }
        ("host.other_work_pct", _) => "`mpstat -P ALL` shows the cores' load without the traffic",
        ("host.softirq_delay", _) => "`rtla timerlat` shows how late a core answers",
        ("nic.hw_gro_timeout", _) => {
            "`ethtool -S` counts hardware GRO's packets and aggregates, whose ratio it sets"
        }
        (_, "traffic") => "`sar -n DEV 1` and `ss -s` show the load and the flows",
        (_, "app") => "time it in the application",
        (_, "sender") => "`ss -tim` on the sender shows it",
        (_, "driver") => "the driver's source has it",
        _ => "read it on the host with `ethtool`, `ip link` or `sysctl`, as `rxsim import` does",
    }
}
