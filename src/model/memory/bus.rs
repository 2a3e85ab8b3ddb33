//! How fast a NIC's IOMMU, its node's memory channels and the link between the sockets let DMA go.
//!
//! Each needs a time for a segment, which follows from what the host has lately done. The slowest
//! holds the NIC's port back. NICs that share one carry the same traffic, so each gets an equal part.

use super::cache::Spill;
use crate::model::counters::counters;
use crate::model::geometry::Geometry;
use crate::model::sched::time_of;
use crate::scenario::Settings;
use crate::scenario::choices::Iommu;
use crate::units::{Bytes, PAGE_SIZE, Time};

/// Page-table levels above the last. The IOMMU caches them until an invalidation.
const UPPER_LEVELS: f64 = 3.0;
/// What one of those cached entries covers, and how many there are. Rubin et al. put that at 64 to 128.
const TABLE_REACH: Bytes = Bytes::mib(2);
const TABLES_CACHED: u64 = 64;
/// The pages of descriptors and of completions that a queue uses for each packet.
const RING_PAGES: f64 = 2.0;

counters! {
    #[derive(Copy, Default)]
    BusStats {
        iommu: Time,
        /// At the share of the channels that the receiver gets.
        channels: Time,
        sockets: Time,
        /// Read from memory and written to it.
        traffic: Bytes,
    }
}

/// What a full segment needs. The IOMMU needs as much for a short one.
#[derive(Clone, Copy, Debug, Default)]
pub struct DmaTime {
    pub iommu: Time,
    /// In the channels or between the sockets, whichever is slower.
    pub channels: Time,
}

/// What has happened since the last update.
#[derive(Clone, Copy, Debug, Default)]
struct Recent {
    segments: u64,
    /// What they lack of being full.
    short: Bytes,
    acks: u64,
    /// Times that pages were unmapped, however many at once.
    unmaps: u64,
}

#[derive(Clone, Debug)]
pub struct Bus {
    iommu: Iommu,
    iotlb_reach: Bytes,
    iotlb_miss: Time,
    /// In bytes a picosecond: what the channels sustain, what other work asks for, and the payload of the node's links.
    capacity: f64,
    other: f64,
    offered: f64,
    /// The NICs on its node.
    neighbours: f64,
    mss: Bytes,
    pages_per_segment: f64,
    /// The pages that it shares with the queue's segment before it, those of the rings included.
    pages_shared: f64,
    /// The segments of other queues that come between two of one queue, as a share of the IOTLB.
    crowding: f64,
    /// Whether payload goes to a GPU, past the memory channels.
    bypassed: bool,
    recent: Recent,
    per_segment: BusStats,
    stats: BusStats,
}

impl Bus {
    /// `crossings` is how often the sockets' link carries a byte for each that this NIC gets, or 0 if its own never cross.
    pub fn new(
        settings: &Settings,
        geometry: &Geometry,
        neighbours: usize,
        crossings: f64,
    ) -> Self {
        let between_sockets =
            settings.host.socket_bandwidth.map_or(f64::INFINITY, |it| it.0 / 8e12);
        let sockets = time_of(crossings * geometry.mss.0 as f64 / between_sockets);
        let (host, segments) = (&settings.host, geometry.aggregate_max());
        // A buffer's unused pages are never written.
        let pages = (geometry.mss * segments).0.next_multiple_of(PAGE_SIZE.0);
        let touched = pages.min(geometry.footprints[segments as usize].space.0);
        let pages_per_segment = touched as f64 / (PAGE_SIZE * segments).0 as f64;
        let queues = settings.nic.queues.min(settings.traffic.flows);
        Self {
            iommu: host.iommu.clone(),
            iotlb_reach: PAGE_SIZE * host.iotlb_entries,
            iotlb_miss: host.iotlb_miss,
            capacity: host.memory_bandwidth.map_or(f64::INFINITY, |rate| rate.0 / 8e12),
            other: host.other_memory_traffic.unwrap_or_default().0 / 8e12,
            offered: neighbours as f64 * geometry.mss.0 as f64 / geometry.spacing.0 as f64,
            neighbours: neighbours as f64,
            mss: geometry.mss,
            pages_per_segment,
            pages_shared: RING_PAGES + (1.0 - pages_per_segment).max(0.0),
            crowding: (queues - 1) as f64 / host.iotlb_entries as f64,
            bypassed: settings.receives_into_gpu(),
            recent: Recent::default(),
            per_segment: BusStats { sockets, ..BusStats::default() },
            stats: BusStats::default(),
        }
    }

    #[inline]
    pub fn count_segments(&mut self, segments: u64, short: Bytes) {
        self.recent.segments += segments;
        self.recent.short += short;
    }

    #[inline]
    pub fn count_ack(&mut self) {
        self.recent.acks += 1;
    }

    pub fn count_unmap(&mut self) {
        self.recent.unmaps += 1;
    }

    /// Returns the least time for a segment from now on.
    pub fn update(&mut self, working_set: Bytes, spill: Spill) -> DmaTime {
        self.stats = self.stats();
        let recent = std::mem::take(&mut self.recent);
        let passes = if self.bypassed { 0.0 } else { spill.written + spill.read };
        let (traffic, wanted) = (passes * self.mss.0 as f64, passes * self.offered);
        // Full channels serve each side in proportion to what it asks for.
        let share = (self.capacity - self.other)
            .max(self.capacity * wanted / (wanted + self.other))
            / self.neighbours;
        self.per_segment = BusStats {
            iommu: time_of(self.table_reads(working_set, recent) * self.iotlb_miss.0 as f64),
            channels: if traffic > 0.0 { time_of(traffic / share) } else { Time::ZERO },
            traffic: Bytes(traffic as u64),
            ..self.per_segment
        };
        let BusStats { iommu, channels, sockets, .. } = self.per_segment;
        DmaTime { iommu, channels: channels.max(sockets) }
    }

    /// For each segment. An ACK is mapped afresh, so it always misses, and is unmapped when it is sent.
    fn table_reads(&self, working_set: Bytes, recent: Recent) -> f64 {
        if !self.iommu.translates() {
            return 0.0;
        }
        let each = |count: u64| count as f64 / recent.segments.max(1) as f64;
        let hit = (self.iotlb_reach.0 as f64 / working_set.0 as f64).min(1.0);
        let fresh = self.pages_per_segment * (1.0 - hit) + each(recent.acks).min(1.0);
        // Each miss of another queue may evict a page that this one is still using.
        let more = |misses: f64| fresh - self.pages_shared * libm::expm1(-self.crowding * misses);
        let misses = (0..8).fold(fresh, |misses, _| more(misses));
        // Pages come back in any order, so the tables of all that circulate are in use.
        let table_hit = ((TABLE_REACH * TABLES_CACHED).0 as f64 / working_set.0 as f64).min(1.0);
        let invalidations =
            if self.iommu == Iommu::Strict { each(recent.acks + recent.unmaps) } else { 0.0 };
        let flushed = invalidations.min(misses);
        misses + UPPER_LEVELS * flushed + (misses - flushed) * (1.0 - table_hit)
    }

    pub fn stats(&self) -> BusStats {
        let (sum, each, count) = (self.stats, self.per_segment, self.recent.segments);
        let full = count - self.recent.short.0 / self.mss.0;
        BusStats {
            iommu: sum.iommu + each.iommu * count,
            channels: sum.channels + each.channels * full,
            sockets: sum.sockets + each.sockets * full,
            traffic: sum.traffic + each.traffic * full,
        }
    }
}
