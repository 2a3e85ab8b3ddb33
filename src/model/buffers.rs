//! How the NIC lays packets out in buffers.

use super::geometry::Footprint;
use crate::linux::ETH_HLEN;
use crate::scenario::Settings;
use crate::scenario::choices::{Gro, HeaderSlot, Packing};
use crate::units::Bytes;

#[derive(Clone, Debug)]
pub struct Buffers {
    pub mss: u64,
    pub headers: u64,
    /// What a buffer gives up to serve as an skb's head.
    pub overhead: u64,
    /// Whether an unsplit packet fits one buffer, which then is its skb's head.
    pub is_linear: bool,
    room: u64,
    length: u64,
    stride: u64,
    splits: bool,
    merges_frags: bool,
    packing: Packing,
    header_slot: HeaderSlot,
}

impl Buffers {
    pub fn new(settings @ Settings { nic, driver, .. }: &Settings) -> Self {
        let (mss, headers) = (settings.mss().0, settings.header_len() + ETH_HLEN);
        let (overhead, length) = (settings.head_overhead(), nic.rx_buf_len.0);
        let fits = mss + headers + overhead <= length;
        Self {
            mss,
            headers,
            overhead,
            is_linear: !nic.header_split && nic.gro != Gro::Hardware && fits,
            room: settings.packet_room(),
            length,
            stride: driver.stride.0,
            splits: nic.header_split,
            merges_frags: nic.hw_gro_merge_frags,
            packing: driver.packing.clone(),
            header_slot: driver.header_slot.clone(),
        }
    }

    /// Of `segments`, the last of which lacks `short` bytes. One with no payload still takes a buffer.
    pub fn footprint(&self, segments: u64, short: u64) -> Footprint {
        let length = self.length;
        let (inline, usable) = match self.splits {
            true => (0, length),
            false => (self.headers, length.saturating_sub(self.overhead).max(length / 2)),
        };
        let (full, last) = (self.mss + inline, (self.mss + inline - short).max(1));
        let bytes = (segments - 1) * self.mss + last;
        let (space, frags) = match self.packing {
            // The NIC cannot know that a packet is small, so each gets room for the MTU.
            _ if self.is_linear => (self.room, 1),
            Packing::Segment => {
                let buffers = (segments - 1) * full.div_ceil(usable) + last.div_ceil(usable);
                (buffers * length, buffers)
            }
            Packing::Aggregate => (bytes.div_ceil(usable) * length, bytes.div_ceil(usable)),
            Packing::Stride => match bytes.next_multiple_of(self.stride) {
                space if space.is_multiple_of(length) => (space, space / length),
                // It starts anywhere in a buffer, so this is the mean number that it touches, rounded.
                space => (space, 1 + (bytes + length / 2) / length),
            },
        };
        Footprint {
            space: Bytes(space),
            frags: match segments > 1 && !self.merges_frags {
                true => frags.max(segments * self.footprint(1, 0).frags),
                false => frags,
            },
            header_slots: match self.header_slot {
                HeaderSlot::Buffer => space.div_ceil(length),
                HeaderSlot::Packet => 1,
                HeaderSlot::Segment => segments,
            },
            larger_head: Bytes::ZERO,
        }
    }
}
