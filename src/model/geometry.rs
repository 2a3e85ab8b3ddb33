//! The sizes that follow from the settings: of segments, buffers, rings and pools.

use super::buffers::Buffers;
use crate::linux::{ETH_HLEN, SK_BUFF_SIZE, SKB_SMALL_HEAD_SIZE};
use crate::scenario::Settings;
use crate::scenario::choices::{Gro, HeaderBuffers, HeaderSlot, Packing};
use crate::units::{Bytes, PAGE_SIZE, Pages, Rate, Time};

/// The room that idpf gives a header.
const HEADER_ROOM: u64 = 256;
/// The talk's proposal gives a header 64 B.
const PACKED_HEADER: u64 = 64;
/// The smallest striding queue.
const BLOCKS_MIN: u64 = 4;

/// What one packet or aggregate takes from the ring.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// Payload buffer space, with what is wasted in the last buffer.
    pub space: Bytes,
    pub frags: u64,
    /// Header slots. All but the first are dummies.
    pub header_slots: u64,
    /// What the head of a copied packet adds to its truesize, beyond what any head does.
    pub larger_head: Bytes,
}

#[derive(Clone, Debug)]
pub struct Geometry {
    /// The payload of a full segment.
    pub mss: Bytes,
    /// A full segment with its headers, as a driver counts it.
    pub packet: Bytes,
    /// The time that a segment takes on the link or, if that is slower, on PCIe.
    pub spacing: Time,
    /// The time that it takes on each of the two.
    pub line_time: Time,
    pub pcie_time: Time,
    /// Segments in the sender's largest TSO packet.
    pub gso_segments: u64,
    /// Segments in the largest skb that software GRO builds.
    pub gro_segments: u64,
    /// Indexed by the segments in a packet, up to the largest hardware aggregate.
    pub footprints: Vec<Footprint>,
    pub page: PageSize,
    /// Payload space in a full ring.
    pub ring_space: Bytes,
    /// The NIC learns of this much new space at a time.
    pub refill_unit: Bytes,
    /// Pages that each queue posts and never uses.
    pub spare_pages: Pages,
    pub payload_pool_slots: u64,
    /// Header slots in a full ring.
    pub header_slots: u64,
    /// `None` without a header pool.
    pub headers_per_page: Option<u64>,
    pub header_pool_slots: u64,
    /// What an skb's head adds to its truesize.
    pub head_truesize: Bytes,
    /// Whether the driver copies headers into a fresh skb head.
    pub copies_headers: bool,
    pub is_veth: bool,
    /// A segment that lacks at least this much leaves its buffer in the ring, as any bare ACK does.
    copied_from: Bytes,
    buffers: Buffers,
}

impl Geometry {
    pub fn new(settings: &Settings) -> Self {
        let Settings { link, nic, driver, kernel, .. } = settings;
        let (headers, mss) = (settings.header_len(), settings.mss().0);
        // GRO and TSO both refuse a packet whose length would reach the limit.
        let segments_under = |limit: Bytes| ((limit.0 - headers - 1) / mss).max(1);
        let buffers = Buffers::new(settings);

        let aggregate_max = if nic.gro == Gro::Hardware { nic.hw_gro_max_size.0 / mss } else { 1 };
        let mut footprints = vec![Footprint::default(), buffers.footprint(1, 0)];
        footprints.extend(
            (2..=aggregate_max)
                .map(|segments| buffers.footprint(segments, 0))
                .take_while(|footprint| footprint.frags <= kernel.max_skb_frags),
        );

        let page = settings.pool_page().0;
        // Room for two packets, or a half-used ring could never be refilled.
        let ring_pages = settings.posted_pages().max(2 * footprints[1].space.0.div_ceil(page));
        // A striding queue posts blocks of a fixed size, which larger buffers fill with fewer pages.
        let unit = if driver.packing == Packing::Stride { PAGE_SIZE } else { nic.rx_buf_len };
        let unit_max = (ring_pages as f64 * driver.refill_share) as u64;
        let mut unit_pages = (driver.refill_unit * unit.0 / page).min(unit_max).max(1);
        let mut posted_pages = ring_pages;
        if settings.posts_blocks() {
            unit_pages = unit_pages.max(footprints[1].space.0.div_ceil(page));
            posted_pages = unit_pages * ((ring_pages / unit_pages).max(BLOCKS_MIN) - 1);
        }

        let header_size = match nic.header_buffers {
            HeaderBuffers::Page => Some(PAGE_SIZE.0),
            HeaderBuffers::Packed => Some(PACKED_HEADER),
            HeaderBuffers::Copy => None,
            HeaderBuffers::Fragment => Some(driver.header_size.map_or(
                (HEADER_ROOM + buffers.overhead).next_power_of_two().min(PAGE_SIZE.0),
                |size| size.0,
            )),
        }
        .filter(|_| nic.header_split);
        let copies_headers = header_size.is_none()
            && (nic.header_split || driver.packing == Packing::Stride && !buffers.is_linear);
        let header_slots = match driver.header_slot {
            HeaderSlot::Buffer => ring_pages * page / nic.rx_buf_len.0,
            HeaderSlot::Packet | HeaderSlot::Segment => settings.posted_entries(),
        };
        let time = |bytes: u64, rate: Rate| Time((bytes as f64 * 8e12 / rate.0).ceil() as u64);
        let on_link = time(settings.frame().0, link.rate);
        let on_pcie = time(mss, settings.pcie_rate());
        Self {
            mss: Bytes(mss),
            packet: Bytes(link.mtu + ETH_HLEN),
            spacing: on_link.max(on_pcie),
            line_time: on_link,
            pcie_time: on_pcie,
            gso_segments: segments_under(settings.sender.gso_max_size.unwrap_or(nic.gro_max_size)),
            gro_segments: if nic.gro == Gro::Off { 1 } else { segments_under(nic.gro_max_size) },
            footprints,
            page: PageSize { shift: page.ilog2() },
            ring_space: Bytes(posted_pages * page),
            refill_unit: Bytes(unit_pages * page),
            spare_pages: Pages(settings.spare_memory().0 / page),
            payload_pool_slots: settings.pool_ring(settings.payload_pool_slots(ring_pages)),
            header_slots,
            headers_per_page: header_size.map(|size| PAGE_SIZE.0 / size),
            header_pool_slots: settings
                .pool_ring(settings.pool.size.unwrap_or(header_slots.max(1))),
            head_truesize: Bytes(
                SK_BUFF_SIZE
                    + header_size.unwrap_or(if copies_headers { SKB_SMALL_HEAD_SIZE } else { 0 }),
            ),
            copies_headers,
            is_veth: driver.is_veth,
            copied_from: Bytes(link.mtu + ETH_HLEN)
                .saturating_sub(settings.copybreak())
                .min(Bytes(mss)),
            buffers,
        }
    }

    /// Of a packet of `segments` that lacks `short` bytes.
    #[inline]
    pub fn footprint(&self, segments: u64, short: Bytes) -> Footprint {
        match short {
            Bytes::ZERO => self.footprints[segments as usize],
            _ => self.buffers.footprint(segments, short.0),
        }
    }

    /// What the skb of a single segment keeps, if the driver copies it and leaves its buffer in the ring.
    #[inline]
    pub fn copybreak(&self, short: Bytes) -> Option<Footprint> {
        (short >= self.copied_from).then(|| {
            let length = self.buffers.mss + self.buffers.headers - short.0;
            let head = (length + self.buffers.overhead).next_power_of_two();
            let head = if length + self.buffers.overhead <= SKB_SMALL_HEAD_SIZE {
                SKB_SMALL_HEAD_SIZE
            } else {
                head
            };
            let larger_head = Bytes(SK_BUFF_SIZE + head).saturating_sub(self.head_truesize);
            Footprint { larger_head, header_slots: 1, ..Footprint::default() }
        })
    }

    /// Segments in the largest packet that the NIC hands over.
    pub fn aggregate_max(&self) -> u64 {
        self.footprints.len() as u64 - 1
    }
}

/// The size of a payload pool's page.
#[derive(Clone, Copy, Debug)]
pub struct PageSize {
    shift: u32,
}

impl PageSize {
    #[inline]
    pub fn space_of(self, pages: Pages) -> Bytes {
        Bytes(pages.0 << self.shift)
    }

    /// The whole pages in `space`.
    #[inline]
    pub fn pages_in(self, space: Bytes) -> Pages {
        Pages(space.0 >> self.shift)
    }
}
