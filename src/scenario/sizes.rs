//! Sizes that follow from several keys: of segments, rings, pools and gen_pool's chunks.

use super::Settings;
use super::choices::{
    Api, Gro, HeaderBuffers, Ip, KernelVersion, MemoryKind, Pattern, Refill, RingEntry,
};
use crate::linux::*;
use crate::units::{Bytes, PAGE_SIZE, Rate, Time};

/// The Ethernet header, checksum, preamble and gap between frames.
const FRAMING: u64 = 38;

impl Settings {
    pub fn linux(&self) -> &'static Linux {
        match self.kernel.version {
            KernelVersion::V6_12 => &LINUX_6_12,
            KernelVersion::V6_14 => &LINUX_6_14,
            KernelVersion::V7_3 => &LINUX_7_3,
        }
    }

    /// The IP and TCP headers of a segment.
    pub fn header_len(&self) -> u64 {
        TCP_HEADER_LEN + if self.link.ip == Ip::V4 { IPV4_HEADER_LEN } else { IPV6_HEADER_LEN }
    }

    /// The payload of a full segment.
    pub fn mss(&self) -> Bytes {
        Bytes(self.link.mtu - self.header_len())
    }

    /// What a full segment takes on the link.
    pub fn frame(&self) -> Bytes {
        Bytes(self.link.mtu + FRAMING)
    }

    /// The payload that the links and PCIe carry, for all NICs together.
    pub fn payload_max_gbps(&self) -> f64 {
        let on_link = self.link.rate.gbps() * self.mss().0 as f64 / self.frame().0 as f64;
        on_link.min(self.pcie_rate().gbps()) * self.nic.count as f64
    }

    /// The least time from the start of a collective's step to that of the next.
    pub fn step_period(&self) -> Option<Time> {
        let bits = 8.0 * self.traffic.message_size.0 as f64 * self.flows() as f64;
        let on_link =
            Time((bits / self.payload_max_gbps() * 1e3) as u64).min(Time::from_secs(1000));
        (self.traffic.pattern == Pattern::Collective)
            .then(|| on_link + self.link.rtt + self.traffic.compute_time)
    }

    /// The payload that can arrive, on average.
    pub fn arrival_max_gbps(&self) -> f64 {
        if let Some(period) = self.step_period() {
            let waiting = (self.link.rtt + self.traffic.compute_time).secs() / period.secs();
            return self.payload_max_gbps() * (1.0 - waiting).max(1e-12);
        }
        let offered = self.offered().filter(|_| self.traffic.bulk_flows == 0);
        self.payload_max_gbps().min(offered.map_or(f64::INFINITY, Rate::gbps))
    }

    /// The payload that all NICs' senders write whether or not it is taken, bulk flows aside.
    pub fn offered(&self) -> Option<Rate> {
        let traffic = &self.traffic;
        let bits = |rate: f64| Rate(rate * 8.0 * traffic.request_size.0 as f64);
        let each = traffic.pattern.is_offered().then_some(traffic.offered);
        each.or(traffic.requests_per_s.map(bits)).map(|rate| Rate(rate.0 * self.nic.count as f64))
    }

    /// What a sender writes at a time, on average.
    pub fn write_size(&self) -> Bytes {
        match self.traffic.pattern {
            Pattern::Bursts => self.traffic.burst_size,
            Pattern::Requests => self.traffic.request_size,
            Pattern::Bulk | Pattern::Paced | Pattern::Poisson | Pattern::Collective => {
                self.traffic.message_size
            }
        }
    }

    /// The mean time between two writes of one sender, where a rate is offered.
    pub fn write_interval(&self) -> Option<Time> {
        let writers = self.nic.count * (self.traffic.flows - self.traffic.bulk_flows);
        let bits = (self.write_size().0 * 8 * writers) as f64;
        let interval = Time((bits / self.offered()?.0 * 1e12).round() as u64);
        // Far beyond any run, and short enough to add to the clock.
        Some(interval.clamp(Time(1), Time::from_secs(1_000_000)))
    }

    /// What a buffer gives up to serve as an skb's head: headroom and `skb_shared_info`.
    pub fn head_overhead(&self) -> u64 {
        NET_SKB_PAD + (48 + 16 * self.kernel.max_skb_frags).next_multiple_of(64)
    }

    /// The ring that the driver makes of `nic.rx_ring`.
    pub fn rx_ring(&self) -> u64 {
        if self.driver.rounds_ring { self.next_ring_size() } else { self.nic.rx_ring }
    }

    /// The smallest size that the driver can make, from `nic.rx_ring` on.
    pub fn next_ring_size(&self) -> u64 {
        let ring = self.nic.rx_ring;
        self.driver
            .ring_multiple
            .map_or(ring.next_power_of_two(), |step| ring.next_multiple_of(step))
    }

    /// The buffers, or packets' worth of them, in a full ring.
    pub fn posted_entries(&self) -> u64 {
        let least = self.driver.posted_min.0 / self.entry_size();
        ((self.rx_ring() as f64 * self.driver.posted_per_entry) as u64).max(least).max(1)
    }

    /// The largest packet that the driver copies. One whose header was split off is never copied whole.
    pub fn copybreak(&self) -> Bytes {
        let splits_all = self.nic.header_split && !self.driver.has_hds_thresh;
        if splits_all || self.app.api.is_zero_copy() { Bytes::ZERO } else { self.nic.rx_copybreak }
    }

    /// A driver that replaces each buffer as it takes it has no use for blocks.
    pub fn posts_blocks(&self) -> bool {
        self.driver.posts_blocks && self.driver.refill == Refill::AfterPoll
    }

    /// Whether a packet that finds no buffer waits for one. Zero copy leaves a queue to other traffic.
    pub fn waits_for_buffers(&self) -> bool {
        let has_one_queue = self.nic.queues == 1 && !self.app.api.is_zero_copy();
        self.driver.waits_for_buffers && (self.link.pause_frames || has_one_queue)
    }

    /// The size of the payload pool's pages.
    pub fn pool_page(&self) -> Bytes {
        self.nic.rx_buf_len.max(PAGE_SIZE)
    }

    fn entry_size(&self) -> u64 {
        match self.driver.ring_entry {
            RingEntry::Buffer => self.nic.rx_buf_len.0,
            RingEntry::Page => self.nic.rx_buf_len.min(PAGE_SIZE).0,
            RingEntry::Packet => self.packet_room(),
        }
    }

    /// What a packet of the MTU takes where it lies in one piece. veth's segments lie end to end.
    pub fn packet_room(&self) -> u64 {
        let frame = self.link.mtu + ETH_HLEN;
        if self.driver.is_veth { frame } else { (frame + self.head_overhead()).next_power_of_two() }
    }

    /// The payload pool's pages in a full ring.
    pub fn posted_pages(&self) -> u64 {
        self.posted_entries() * self.entry_size() / self.pool_page().0
    }

    /// What each queue posts and never uses.
    pub fn spare_memory(&self) -> Bytes {
        self.driver.spare_per_entry * self.rx_ring()
    }

    /// The memory in all rings of a NIC when they are full.
    pub fn rings_memory(&self) -> Bytes {
        (self.pool_page() * self.posted_pages() + self.spare_memory()) * self.nic.queues
    }

    /// The slots that the driver asks for in the ring of a payload pool that serves this many pages.
    pub fn payload_pool_slots(&self, posted_pages: u64) -> u64 {
        let Self { nic, driver, .. } = self;
        let buffers = (self.pool_page().0 / nic.rx_buf_len.0) as f64;
        let per_page = driver.pool_per_page.unwrap_or(driver.pool_per_buffer * buffers);
        let mut slots = (posted_pages as f64 * per_page) as u64;
        // bnxt scales its fill level down for large buffers, and then its pool once more.
        if driver.ring_entry == RingEntry::Page {
            slots /= self.pool_page().0 / PAGE_SIZE.0;
        }
        let has_header_pages =
            nic.gro == Gro::Hardware && nic.header_buffers != HeaderBuffers::Copy;
        if driver.shares_pool_with_headers && has_header_pages {
            slots += self.posted_entries() * driver.header_size.unwrap_or_default().0 / PAGE_SIZE.0;
        }
        self.pool.size.unwrap_or(slots.max(1))
    }

    /// The slots that `page_pool_init` gives a driver that asks for these.
    pub fn pool_ring(&self, slots: u64) -> u64 {
        slots.min(self.linux().pp_ring_clamp.unwrap_or(slots))
    }

    /// Whether udmabuf's `size_limit_mb` must be raised.
    pub fn exceeds_udmabuf_limit(&self) -> bool {
        self.uses_udmabuf() && self.linux().limits_udmabuf && self.memory.size > UDMABUF_SIZE_LIMIT
    }

    pub fn uses_udmabuf(&self) -> bool {
        self.app.api == Api::Devmem && self.memory.kind == MemoryKind::Udmabuf
    }

    /// A DMA segment of the dmabuf. udmabuf maps each page on its own, and only an IOMMU merges
    /// them. A GPU's exporter cuts contiguous memory at the NIC's limit.
    pub fn segment_size(&self) -> Bytes {
        let merges = self.host.iommu.translates() || self.memory.kind == MemoryKind::Gpu;
        self.memory.segment_size.unwrap_or(if merges {
            self.driver.dma_segment_max
        } else {
            PAGE_SIZE
        })
    }
}
