//! Socket buffers.

use crate::model::memory::Heads;
use crate::model::wire::Segments;
use crate::units::{Bytes, Time};

#[derive(Clone, Copy, Debug)]
pub struct Skb {
    pub segments: Segments,
    /// When the first and the last segment reached the NIC.
    pub arrived: (Time, Time),
    /// The payload buffer space that it pins.
    pub space: Bytes,
    /// With those of its `frag_list`.
    pub frags: u64,
    pub heads: Heads,
    pub push: bool,
    /// What the heads of copied packets add to its truesize.
    pub larger_heads: Bytes,
}

impl Skb {
    #[inline]
    pub fn members(&self) -> u64 {
        1 + self.heads.chained()
    }

    /// What it counts for against the receive buffer, given what one head does.
    #[inline]
    pub fn truesize(&self, head: Bytes) -> Bytes {
        self.space + self.larger_heads + head * self.members()
    }

    /// `skb_try_coalesce`: takes over `next`'s frags if they fit. The caller frees its head.
    #[inline]
    pub fn try_coalesce(&mut self, next: &Self, frags_max: u64) -> bool {
        let fits = self.segments.end() == next.segments.seq
            && self.heads.chained() + next.heads.chained() == 0
            && self.frags.min(next.frags) > 0
            && self.frags + next.frags <= frags_max;
        if fits {
            self.segments.append(next.segments);
            self.arrived = (self.arrived.0.min(next.arrived.0), self.arrived.1.max(next.arrived.1));
            self.space += next.space;
            self.larger_heads += next.larger_heads;
            self.frags += next.frags;
            self.push |= next.push;
        }
        fits
    }
}
