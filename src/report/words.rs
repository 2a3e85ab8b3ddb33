//! Plain words for the names of bottlenecks, keys and metrics.

use super::format::{number, size};
use crate::model::Bottleneck::{self, *};
use crate::model::Metric;
use crate::scenario::{Key, Value};

/// What follows "limited by".
pub fn limit(bottleneck: Bottleneck) -> &'static str {
    match bottleneck {
        Link => "the link",
        Pcie => "PCIe",
        Sender => "the sender's core",
        OfferedLoad => "the offered load",
        TcpWindow => "TCP's window",
        RxRing => "the RX ring",
        Memory => "zero-copy memory",
        CompletionQueue => "io_uring's completion queue",
        SoftirqCpu => "the softirq's core",
        AppCpu => "the application's core",
        SharedCpu => "a core that runs both softirq and the application",
        Stall => "a stall",
        MemoryBandwidth => "memory bandwidth",
        SocketLink => "the link between the sockets",
        Iommu => "the IOMMU",
        WireLoss => "loss on the path",
        PortBuffer => "the NIC's port buffer",
        Clients => "the pace of the clients",
    }
}

pub fn limits(both: impl IntoIterator<Item = Bottleneck>) -> String {
    Vec::from_iter(both.into_iter().map(limit)).join(" and ")
}

/// In a sentence, for a reader who has only its name.
pub fn meaning(bottleneck: Bottleneck) -> &'static str {
    match bottleneck {
        Link => "The link is full.",
        Pcie => "The NIC's PCIe slot is full, or PCIe into GPU memory.",
        Sender => "The sender's core is full.",
        OfferedLoad => "All that was offered was received.",
        TcpWindow => "The sender waits for a window or for its send buffer.",
        RxRing => "The ring runs empty, or its page pool is too small, although memory is free.",
        Memory => "Zero-copy memory runs out.",
        CompletionQueue => "io_uring's completion queue fills up.",
        SoftirqCpu => "A core that runs only softirq is full.",
        AppCpu => "A core that runs only the application is full.",
        SharedCpu => "A core that runs both softirq and the application is full.",
        Stall => "A flow stopped for good, in at least one run.",
        MemoryBandwidth => "DMA waits for the memory channels.",
        SocketLink => "Payload waits for the link between the sockets.",
        Iommu => "DMA waits for the IOMMU.",
        WireLoss => "Packets are lost on the way to the NIC, and TCP backs off.",
        PortBuffer => "The NIC's port buffer overflows.",
        Clients => "The clients wait for responses before they send more.",
    }
}

/// As in `nic.rx_ring=512 (ring entries)`.
pub fn setting(key: &Key, value: &Value) -> String {
    format!("{key}={value} ({})", key.gist())
}

/// A metric's value with its unit.
pub fn amount(metric: Metric, value: f64) -> String {
    match metric.unit() {
        "B" => size(value),
        _ => number(value) + &unit(metric),
    }
}

/// What follows a number, with any space before it.
pub fn unit(metric: Metric) -> String {
    match (metric, metric.unit()) {
        (Metric::CpuTotal, _) => "% of a core".to_owned(),
        (Metric::Requests, _) => " requests/s".to_owned(),
        (_, "" | "B") => String::new(),
        (_, "%") => "%".to_owned(),
        (_, "1/s") => "/s".to_owned(),
        (_, unit) => format!(" {unit}"),
    }
}
