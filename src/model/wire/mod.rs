//! The senders and the link that they share.
//!
//! The senders' clock runs half a round trip ahead of the receiver's. An ACK therefore takes no time
//! and data takes the whole round trip, which is the same loop without an event for each ACK.

mod cubic;
mod link;
mod sender;
mod source;

pub use link::Link;
pub use sender::{Ack, Limit};

use crate::units::Time;

/// Consecutive segments of one flow. Sequence numbers count segments, since all are full.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Segments {
    pub seq: u64,
    pub count: u64,
    /// How many segments the flow had sent, retransmissions included, once the last of these was.
    pub sent: u64,
}

impl Segments {
    #[inline]
    pub fn end(&self) -> u64 {
        self.seq + self.count
    }

    /// Removes and returns the first `count`.
    #[inline]
    pub fn split_front(&mut self, count: u64) -> Self {
        let front = Self { seq: self.seq, count, sent: self.sent - (self.count - count) };
        self.seq += count;
        self.count -= count;
        front
    }

    /// Adds the segments that follow these.
    #[inline]
    pub fn append(&mut self, next: Self) {
        self.count += next.count;
        self.sent = self.sent.max(next.sent);
    }
}

/// A TSO packet on the wire, or a piece of one, back to back.
#[derive(Clone, Copy, Debug)]
pub struct Burst {
    pub flow: usize,
    pub segments: Segments,
    /// When the first segment has reached the NIC.
    pub arrival: Time,
    /// Whether it ends its TSO packet, whose last segment has PSH set.
    pub push: bool,
}
