//! Which of the segments under way are short, since sequence numbers count segments and not bytes.

use std::collections::VecDeque;

use crate::linux::{SK_BUFF_SIZE, SKB_SMALL_HEAD_SIZE};
use crate::units::Bytes;

#[derive(Clone, Debug)]
pub struct Lengths {
    pub mss: Bytes,
    /// The bytes before `snd_nxt`.
    sent: Bytes,
    /// Each short segment that has not been acknowledged, and what it lacks.
    shorts: VecDeque<(u64, Bytes)>,
    lacking: Bytes,
}

impl Lengths {
    pub fn new(mss: Bytes) -> Self {
        Self { mss, sent: Bytes::ZERO, shorts: VecDeque::new(), lacking: Bytes::ZERO }
    }

    #[inline]
    pub fn sent(&self) -> Bytes {
        self.sent
    }

    /// The bytes in the `packets_out` segments that have not been acknowledged.
    #[inline]
    pub fn outstanding(&self, packets_out: u64) -> Bytes {
        self.mss * packets_out - self.lacking
    }

    /// As how many full segments those count against the send buffer. A short one has its own skb.
    #[inline]
    pub fn charged(&self, packets_out: u64) -> u64 {
        if self.shorts.is_empty() {
            return packets_out;
        }
        let heads = Bytes(SK_BUFF_SIZE + SKB_SMALL_HEAD_SIZE) * self.shorts.len() as u64;
        packets_out - self.lacking.saturating_sub(heads).0 / self.mss.0
    }

    /// Sends `count` segments from `seq` on, of the bytes up to `written`.
    #[inline]
    pub fn send(&mut self, seq: u64, count: u64, written: Bytes) {
        let full = self.sent + self.mss * count;
        self.sent = full.min(written);
        if full > written {
            self.shorts.push_back((seq + count - 1, full - written));
            self.lacking += full - written;
        }
    }

    #[inline]
    pub fn on_ack(&mut self, snd_una: u64) {
        while let Some((_, short)) = self.shorts.pop_front_if(|(seq, _)| *seq < snd_una) {
            self.lacking -= short;
        }
    }

    /// The first short segment from `seq` on, and what it lacks.
    #[inline]
    pub fn next_short(&self, seq: u64) -> Option<(u64, Bytes)> {
        self.shorts.get(self.shorts.partition_point(|(other, _)| *other < seq)).copied()
    }
}
