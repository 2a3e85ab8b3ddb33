//! What follows from the host's keys: where a core lies, and what PCIe carries.

use super::Settings;
use super::choices::{Iommu, MemoryKind};
use crate::units::{Rate, Time};

/// The payload rates of x16 slots from PCIe 3 to 6. Headers take about an eighth of the raw rate.
const PCIE_SLOTS: [Rate; 4] = [Rate(110e9), Rate(220e9), Rate(440e9), Rate(880e9)];
/// The part of a round trip that is no distance: two hits in the last-level cache, at Zen 3's 15 ns.
/// A page's metadata has left a core's own cache by its next turn, so it costs such a hit anyway.
const ROUND_TRIP_FLOOR: Time = Time::from_nanos(30);

impl Settings {
    /// Core numbers beyond the host's start again at its first node.
    pub fn node_of(&self, core: u64) -> u64 {
        self.first_thread(core) * self.host.numa_nodes / self.host.cores
    }

    fn smt_offset(&self) -> Option<u64> {
        let host = &self.host;
        host.smt.then(|| host.smt_offset.unwrap_or(host.cores / 2).max(1))
    }

    /// The other hyperthread of its core.
    pub fn sibling(&self, core: u64) -> Option<u64> {
        let offset = self.smt_offset()?;
        Some(if (core / offset).is_multiple_of(2) { core + offset } else { core - offset })
    }

    /// The number that its core's first hyperthread would have if siblings were neighbours.
    fn first_thread(&self, core: u64) -> u64 {
        let core = core % self.host.cores;
        self.smt_offset().map_or(core, |offset| 2 * (core / (2 * offset) * offset + core % offset))
    }

    /// The cores that do the sending.
    pub fn sender_cores(&self) -> u64 {
        if self.driver.is_veth { 1 } else { self.flows() }
    }

    /// A veth pair passes pages from one core to another, whatever the host would do with a NIC's DMA.
    pub(super) fn forget_dma(&mut self) {
        let host = &mut self.host;
        (host.iommu, host.ddio_size) = (Iommu::Off, host.llc_size);
        (host.memory_bandwidth, host.pcie_rate) = (None, Some(self.link.rate));
    }

    /// How many times a remote cost is paid when data moves between two cores.
    pub fn distance(&self, one: u64, other: u64) -> u64 {
        let host = &self.host;
        if host.core_round_trip.is_some() {
            return u64::from(one != other);
        }
        let nodes_differ = self.node_of(one) != self.node_of(other);
        let place = |core| if host.smt { self.first_thread(core) } else { core };
        let complexes_differ =
            host.complex_cores.is_some_and(|size| place(one) / size != place(other) / size);
        u64::from(one != other)
            .max(if nodes_differ { host.node_distance } else { 0 })
            .max(if complexes_differ { host.complex_distance } else { 0 })
    }

    /// The factor on every remote cost.
    pub fn remote_scale(&self) -> f64 {
        let way = |round_trip: Time| (round_trip - ROUND_TRIP_FLOOR).0 as f64;
        self.host.core_round_trip.map_or(1.0, |own| way(own) / way(self.host.costs_round_trip))
    }

    pub fn busy_polls(&self) -> bool {
        self.app.prefer_busy_poll || self.app.busy_poll_usecs > Time::ZERO
    }

    pub fn receives_into_gpu(&self) -> bool {
        self.memory.kind == MemoryKind::Gpu && self.app.api.is_zero_copy()
    }

    pub fn pcie_slot_rate(&self) -> Rate {
        let [.., fastest] = PCIE_SLOTS;
        let fitting = PCIE_SLOTS.into_iter().find(|slot| *slot > self.link.rate);
        self.host.pcie_rate.or(fitting).unwrap_or(fastest)
    }

    /// The slower of the NIC's slot and the way into a GPU.
    pub fn pcie_rate(&self) -> Rate {
        let slot = self.pcie_slot_rate();
        if self.receives_into_gpu() { Rate(slot.0.min(self.memory.pcie_rate.0)) } else { slot }
    }
}
