//! The sender's socket buffer, and the writer that sleeps on it.
//!
//! A writer that has filled the buffer is woken only once a third of it is free
//! (`sk_stream_min_wspace`). So a buffer that limits a flow carries well under its size a round trip.

use super::client::Client;
use super::lengths::Lengths;
use super::source::Source;
use crate::linux::{
    MAX_TCP_HEADER, SK_BUFF_SIZE, SKB_SHARED_INFO_SIZE, SKB_SMALL_HEAD_SIZE, TCP_INIT_CWND,
};
use crate::units::{Bytes, Time};

#[derive(Clone, Debug)]
pub struct SendBuffer {
    source: Source,
    /// What the writer has handed to TCP.
    written: Bytes,
    writer_sleeps: bool,
    /// `sk_sndbuf` and `tcp_wmem[2]`, in segments.
    size: u64,
    size_max: u64,
    /// What `tcp_sndbuf_expand` allows for each segment of the window, in 256ths of a segment.
    per_cwnd: u64,
    skb_segments: u64,
}

impl SendBuffer {
    pub fn new(source: Source, size_max: Bytes, mss: Bytes, skb_segments: u64) -> Self {
        let truesize = mss.0 + (SK_BUFF_SIZE + SKB_SMALL_HEAD_SIZE) / skb_segments;
        let allowance = (mss.0 + MAX_TCP_HEADER + SKB_SHARED_INFO_SIZE).next_power_of_two();
        let mut buffer = Self {
            source,
            written: Bytes::ZERO,
            writer_sleeps: false,
            size: 0,
            size_max: (size_max.0 / truesize).max(1),
            per_cwnd: 256 * 2 * (allowance + SK_BUFF_SIZE) / truesize,
            skb_segments,
        };
        buffer.expand(TCP_INIT_CWND);
        buffer
    }

    #[inline]
    pub fn expand(&mut self, cwnd: u64) {
        self.size = self.size.max(cwnd * self.per_cwnd / 256).min(self.size_max);
    }

    /// Lets the writer write, and returns the segments that wait to be sent.
    #[inline]
    pub fn fill(&mut self, lengths: &Lengths, packets_out: u64, now: Time) -> u64 {
        let (sent, mss, out) = (lengths.sent(), lengths.mss, lengths.charged(packets_out));
        let mut waiting = (self.written - sent).0.div_ceil(mss.0);
        let used = out + waiting;
        if !self.writer_sleeps || 3 * used <= 2 * self.size {
            // `size` is rounded down, so it leaves room for one more skb, which reaches beyond the limit.
            waiting += (self.size + 1).saturating_sub(used).next_multiple_of(self.skb_segments);
            let full = sent + mss * waiting;
            self.written = self.source.written(now, full);
            if self.written < full {
                waiting = (self.written - sent).0.div_ceil(mss.0);
            }
            self.writer_sleeps = out + waiting > self.size;
        }
        waiting
    }

    /// Whether `epoll` offers it to a stream's writer.
    pub fn is_writable(&self, lengths: &Lengths, packets_out: u64) -> bool {
        let Source::Stream(written) = self.source else { return false };
        let waiting = written.saturating_sub(lengths.sent()).0.div_ceil(lengths.mss.0);
        3 * (lengths.charged(packets_out) + waiting) <= 2 * self.size
    }

    pub fn is_stream(&self) -> bool {
        matches!(self.source, Source::Stream(_))
    }

    pub fn write(&mut self, bytes: Bytes) {
        if let Source::Stream(written) = &mut self.source {
            *written += bytes;
        }
    }

    pub fn offer(&mut self, bytes: Bytes, now: Time) {
        if let Source::Steps(written, due) = &mut self.source {
            (*written, *due) = (*written + bytes, now);
        }
    }

    #[inline]
    pub fn written(&self) -> Bytes {
        self.written
    }

    #[inline]
    pub fn client_mut(&mut self) -> Option<&mut Client> {
        match &mut self.source {
            Source::Requests(client) => Some(client),
            _ => None,
        }
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.writer_sleeps
    }

    #[inline]
    pub fn next_write(&self) -> Time {
        self.source.next_write()
    }

    pub fn requests_owed(&self, now: Time) -> Option<u64> {
        if let Source::Requests(client) = &self.source { Some(client.owed(now)) } else { None }
    }

    pub fn offered(&self, now: Time) -> f64 {
        self.source.offered(now)
    }

    #[cfg(test)]
    pub fn pretend_written(&mut self, bytes: Bytes) {
        self.written = bytes;
    }
}
