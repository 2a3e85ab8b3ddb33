//! How much one read takes, and how it cuts skbs into pieces.

use crate::model::memory::ShareId;
use crate::model::stack::Skb;
use crate::model::topology::Route;
use crate::units::Bytes;

/// The read in progress.
#[derive(Clone, Copy, Debug, Default)]
pub struct Read {
    pub bytes: Bytes,
    pub bytes_max: Bytes,
    /// The most that one step takes.
    pub step_max: Bytes,
    /// Room for frags in the control buffer or the CQ.
    pub frags_left: u64,
    /// Skbs that this pass may still visit.
    pub skbs_left: u64,
}

impl Read {
    /// A read with no limit but its size.
    #[inline]
    pub fn of(size: Bytes) -> Self {
        let (frags_left, skbs_left) = (u64::MAX, u64::MAX);
        Self { bytes: Bytes::ZERO, bytes_max: size, step_max: size, frags_left, skbs_left }
    }

    #[inline]
    pub fn has_room(&self) -> bool {
        self.bytes < self.bytes_max && self.frags_left > 0 && self.skbs_left > 0
    }

    /// Takes the next piece of an skb of `length`, from `offset` on. Its frags are of equal size.
    #[inline]
    pub fn cut<'a>(
        &mut self,
        skb: &'a Skb,
        route: Route,
        length: Bytes,
        offset: Bytes,
        share: &'a mut Option<ShareId>,
    ) -> Piece<'a> {
        let bytes_max = self.step_max.min(self.bytes_max - self.bytes);
        let whole = offset == Bytes::ZERO && length <= bytes_max && skb.frags <= self.frags_left;
        let (bytes, frags, space) = if whole {
            (length, skb.frags, skb.space)
        } else if skb.frags == 0 {
            (bytes_max.min(length - offset), 0, Bytes::ZERO)
        } else {
            let finished_at = |position: Bytes| position.0 * skb.frags / length.0;
            let space_of = |frags: u64| Bytes(skb.space.0 * frags / skb.frags);
            let first = finished_at(offset);
            let last = (first + self.frags_left.min(skb.frags)).min(skb.frags);
            let end = (offset + bytes_max).min(Bytes((last * length.0).div_ceil(skb.frags)));
            let touched = (end.0 * skb.frags).div_ceil(length.0).min(last);
            (end - offset, touched - first, space_of(finished_at(end)) - space_of(first))
        };
        let is_first = self.bytes == Bytes::ZERO;
        self.bytes += bytes;
        self.frags_left -= frags;
        Piece { skb, route, share, bytes, frags, space, is_first, is_whole: true }
    }
}

/// The part of an skb that one step reads.
#[derive(Debug)]
pub struct Piece<'a> {
    pub skb: &'a Skb,
    pub route: Route,
    /// The skb's references, once some of it is lent.
    pub share: &'a mut Option<ShareId>,
    pub bytes: Bytes,
    /// A frag that is split between reads counts in both.
    pub frags: u64,
    /// The space of the frags that it finishes.
    pub space: Bytes,
    /// Whether it starts its read.
    pub is_first: bool,
    /// False while the message of a step still lacks bytes.
    pub is_whole: bool,
}
