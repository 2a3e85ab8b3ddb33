//! Twice as much of whatever limits a host.

use super::{Change, Kind, Values};
use crate::model::{Bottleneck, Metric, Metrics};
use crate::scenario::uncertain::Family;
use crate::scenario::{Key, Scenario, Value, cost_keys, keys};
use crate::units::Bytes;

/// The keys that give more of a resource.
pub(super) fn keys_of(resource: Bottleneck) -> &'static [&'static Key] {
    use Bottleneck::*;
    match resource {
        Link => &[keys::link::rate],
        Pcie => &[keys::host::pcie_rate, keys::memory::pcie_rate],
        TcpWindow => &[keys::sender::send_buffer, keys::kernel::tcp_rmem_max, keys::kernel::rcvbuf],
        RxRing => &[keys::nic::rx_ring],
        Memory => &[keys::memory::size],
        CompletionQueue => &[keys::app::cq_entries],
        SoftirqCpu | AppCpu | SharedCpu => &[keys::host::clock, keys::app::service_time],
        MemoryBandwidth => &[keys::host::memory_bandwidth],
        SocketLink => &[keys::host::socket_bandwidth],
        Iommu => &[keys::host::iotlb_miss],
        WireLoss => &[keys::link::loss_pct],
        PortBuffer => &[keys::nic::port_buffer],
        Clients => &[keys::traffic::depth],
        Sender | OfferedLoad | Stall => &[],
    }
}

/// Of these, less is the relief.
const HALVED: [&Key; 3] = [keys::app::service_time, keys::host::iotlb_miss, keys::link::loss_pct];

impl Bottleneck {
    /// Its relief, as the subject of a sentence.
    pub(crate) fn doubled(self) -> &'static str {
        match self {
            Self::Link => "twice the link's rate",
            Self::Pcie => "twice the PCIe rate",
            Self::Sender => "a sender twice as fast",
            Self::TcpWindow => "twice the socket buffers",
            Self::RxRing => "twice the ring",
            Self::Memory => "twice the memory",
            Self::CompletionQueue => "twice the completion queue",
            Self::MemoryBandwidth => "twice the memory bandwidth",
            Self::SocketLink => "twice the bandwidth between the sockets",
            Self::Iommu => "IOTLB misses half as long",
            Self::WireLoss => "half the loss",
            Self::PortBuffer => "twice the port buffer",
            Self::Clients => "twice the requests under way",
            _ => "twice the clock",
        }
    }
}

/// The receive buffer at which autotuning has come to rest, if the sender waits for it.
pub(super) fn stuck_rcvbuf(base: &Scenario, means: &Metrics) -> Option<Bytes> {
    let (kernel, size) = (&base.settings().kernel, means[Metric::Rcvbuf]);
    let is_stuck = kernel.rcvbuf.is_none() && size < 0.9 * kernel.tcp_rmem_max.0 as f64;
    let waits = means[Metric::SenderRwnd] > means[Metric::SenderSndbuf].max(1.0);
    (is_stuck && waits).then(|| Bytes::kib((size / 1024.0).round() as u64))
}

fn values(base: &Scenario, means: &Metrics, resource: Bottleneck) -> Values {
    let scaled = |key: &'static Key, factor: f64| {
        let now = match (key, stuck_rcvbuf(base, means)) {
            (keys::host::pcie_rate, _) => Value::Rate(base.settings().pcie_slot_rate()),
            // A higher limit would not move it.
            (keys::kernel::rcvbuf, Some(size)) => Value::Size(size),
            _ => base.value(key).clone(),
        };
        let (number, most) = (now.number().filter(|number| *number > 0.0)?, key.kind.bounds()?.1);
        Some((key, now.like((number * factor).min(most.number()?))))
    };
    let own = keys_of(resource)
        .iter()
        .filter_map(|key| scaled(key, if HALVED.contains(key) { 0.5 } else { 2.0 }));
    // The sender shares the receiver's clock, and stays as it was when that doubles.
    let factor = if resource.is_cpu() { 2.0 } else { 0.5 };
    let of_sender = cost_keys()
        .filter(|(cost, _)| {
            (resource.is_cpu() || resource == Bottleneck::Sender) && Family::Sender.has(cost, false)
        })
        .flat_map(|(_, keys)| keys.iter().filter_map(|key| scaled(key, factor)));
    own.chain(of_sender).collect()
}

impl Change {
    /// Twice as much of each resource, whether or not a real host could have it.
    pub fn doubling(base: &Scenario, means: &Metrics, resources: &[Bottleneck]) -> Option<Self> {
        let settings: Values = resources.iter().flat_map(|&one| values(base, means, one)).collect();
        let words = Vec::from_iter(resources.iter().map(|one| one.doubled())).join(" and ");
        Self::new(base, Kind::Host, settings, &words).filter(|change| !change.settings.is_empty())
    }
}
