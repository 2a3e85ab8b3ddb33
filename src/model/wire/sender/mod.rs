//! One TCP sender. `output.rs` decides what to send, and `recovery.rs` answers ACKs and timers.

mod bbr;
mod client;
mod congestion;
mod cubic;
mod hystart;
mod lengths;
mod output;
mod recovery;
mod scoreboard;
mod send_buffer;
mod source;
#[cfg(test)]
mod tests;

use super::Segments;
use crate::model::counters::{Counter, counters};
use crate::model::geometry::Geometry;
use crate::model::jiffies::Jiffies;
use crate::scenario::{Settings, choices};
use crate::units::{Bytes, Time};
use bbr::Bbr;
use client::Client;
use congestion::{Congestion, Sequence};
use lengths::Lengths;
use recovery::{Probe, State, Timer};
use scoreboard::{Packet, Scoreboard};
use send_buffer::SendBuffer;
pub use source::Source;

/// What the receiver tells the sender.
#[derive(Clone, Copy, Debug)]
pub struct Ack {
    pub rcv_nxt: u64,
    pub window_end: Bytes,
    /// The highest `Segments::sent` that TCP has seen, which stands for the SACK blocks.
    pub seen: u64,
}

/// Why a flow is not sending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// It is sending, or waits only for the link or its CPU.
    None,
    Rwnd,
    Cwnd,
    Sndbuf,
    NoData,
    Paced,
}

/// A reading counts the present wait up to its own time. A veth pair's sender may later end that wait
/// at an earlier time, so the next reading can be a little less.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wait(pub Time);

impl Counter for Wait {
    fn since(&self, before: &Self) -> Self {
        Self(self.0.saturating_sub(before.0))
    }
}

counters! {
    #[derive(Copy, Default)]
    SenderStats {
        retransmits: u64,
        timeouts: u64,
        /// Indexed by `Limit`.
        limited: [Wait; 6],
        cpu_busy: Time,
        /// Bytes that its application has had to send, unless it always has some.
        offered: f64,
    }
}

#[derive(Clone, Debug)]
pub struct Sender {
    at: Sequence,
    lengths: Lengths,
    window_end: Bytes,
    board: Scoreboard,
    congestion: Congestion,
    /// It overrules `congestion`.
    bbr: Option<Box<Bbr>>,
    buffer: SendBuffer,
    state: State,
    /// The retransmission timer, and when it was set.
    timer: (Timer, Time),
    backoff: u32,
    /// Whether a timeout has gone unanswered.
    timed_out: bool,
    /// Whether the first ACK after it is to be answered with new data.
    frto: bool,
    probe: Option<Probe>,
    /// Probes that left a loss waiting as long as a timeout does, as that of a lone segment must.
    late_probes: u64,
    min_rtt: Time,
    srtt: Time,
    last_send: Time,
    /// What stopped the last round of sending.
    blocked: Limit,
    /// What keeps the flow off the link, and since when.
    limit: (Limit, Time),
    stats: SenderStats,
    jiffies: Jiffies,
    rtt: Time,
    gso_segments: u64,
    /// `tcp_limit_output_bytes`, in segments.
    queued_max: u64,
}

impl Sender {
    /// `window_end` is the receive window of the handshake.
    pub fn new(
        settings: &Settings,
        geometry: &Geometry,
        window_end: Bytes,
        jiffies: Jiffies,
        source: Source,
    ) -> Self {
        let Geometry { mss, gso_segments, .. } = *geometry;
        Self {
            at: Sequence::default(),
            lengths: Lengths::new(mss),
            window_end,
            board: Scoreboard::default(),
            congestion: Congestion::new(&settings.sender.congestion, jiffies),
            bbr: (settings.sender.congestion == choices::Congestion::Bbr).then(|| {
                Box::new(Bbr::new(settings.link.rtt + settings.host.wakeup_delay * 2, gso_segments))
            }),
            buffer: SendBuffer::new(source, settings.sender.send_buffer, mss, gso_segments),
            state: State::Open,
            timer: (Timer::Probe, Time::ZERO),
            backoff: 0,
            timed_out: false,
            frto: false,
            probe: None,
            late_probes: 0,
            min_rtt: settings.link.rtt,
            srtt: settings.link.rtt,
            last_send: Time::ZERO,
            blocked: Limit::None,
            limit: (Limit::None, Time::ZERO),
            stats: SenderStats::default(),
            jiffies,
            rtt: settings.link.rtt,
            gso_segments,
            queued_max: settings.linux().tcp_limit_output_bytes.0 / mss.0,
        }
    }

    /// The handshake is the first round trip to be timed.
    pub fn after_handshake(self, min_rtt: Time) -> Self {
        Self { min_rtt, ..self }
    }

    #[inline]
    pub fn cwnd(&self) -> u64 {
        self.bbr.as_ref().map_or(self.congestion.cwnd(), |bbr| bbr.cwnd())
    }

    /// Segments sent, retransmissions included.
    #[inline]
    pub fn sent(&self) -> u64 {
        self.board.sent()
    }

    /// The next packet for the link, and whether it ends with PSH. If there is none, the flow waits.
    #[inline(always)]
    pub fn dequeue(&mut self, now: Time) -> Option<(Segments, bool)> {
        if matches!(self.blocked, Limit::None | Limit::NoData | Limit::Paced) {
            self.write_xmit(now);
        }
        let packet = self.board.dequeue();
        self.set_limit(if packet.is_some() { Limit::None } else { self.blocked }, now);
        let Packet { segments, push, .. } = packet?;
        Some(match self.lengths.next_short(segments.seq).filter(|(seq, _)| *seq < segments.end()) {
            Some((_, short)) => (Segments { short, ..segments }, true),
            None => (segments, push),
        })
    }

    pub fn is_stream(&self) -> bool {
        self.buffer.is_stream()
    }

    pub fn is_writable(&self) -> bool {
        self.buffer.is_writable(&self.lengths, self.at.packets_out())
    }

    /// A stream's writer offers `bytes`. Returns whether there was room.
    pub fn write(&mut self, bytes: Bytes, now: Time) -> bool {
        let is_writable = self.is_writable();
        if is_writable {
            self.buffer.write(bytes);
            self.write_xmit(now);
        }
        is_writable
    }

    /// A step's message, of which the writer hands over as much as there is room for.
    pub fn offer(&mut self, bytes: Bytes, now: Time) {
        self.buffer.offer(bytes, now);
    }

    /// How often a loss has waited for `TCP_RTO_MIN` or more.
    pub fn long_waits(&self) -> u64 {
        self.stats.timeouts + self.late_probes
    }

    /// When a flow that was waiting has reason to ask for the link again.
    #[inline]
    pub fn stops_waiting(&mut self, now: Time) -> Time {
        if self.limit.0 == Limit::None {
            Time::NEVER
        } else if self.board.queued() > 0 {
            now
        } else {
            self.set_limit(self.blocked, now);
            self.next_write()
        }
    }

    #[inline]
    pub fn client_mut(&mut self) -> Option<&mut Client> {
        self.buffer.client_mut()
    }

    /// When a flow that could not send may do so without an ACK.
    #[inline]
    pub fn next_write(&self) -> Time {
        match self.blocked {
            Limit::NoData => self.buffer.next_write(),
            _ => self.paced_until().unwrap_or(Time::NEVER),
        }
    }

    /// When the pacing timer that it waits for is due.
    #[inline]
    pub fn paced_until(&self) -> Option<Time> {
        self.bbr.as_ref().filter(|_| self.blocked == Limit::Paced).map(|bbr| bbr.next_send())
    }

    /// Books the time under the old limit, and starts the new one.
    #[inline]
    fn set_limit(&mut self, limit: Limit, now: Time) {
        if limit != self.limit.0 {
            self.stats = self.stats(now);
            self.limit = (limit, now.max(self.limit.1));
        }
    }

    #[inline]
    pub fn stats(&self, now: Time) -> SenderStats {
        let (mut stats, (limit, since)) = (self.stats, self.limit);
        stats.limited[limit as usize].0 += now.saturating_sub(since);
        stats
    }

    /// `None` unless it is a client.
    pub fn requests_owed(&self, now: Time) -> Option<u64> {
        self.buffer.requests_owed(now)
    }

    pub fn offered(&self, now: Time) -> f64 {
        self.buffer.offered(now)
    }

    /// Notes a drop, which the sender learns of only from a later ACK or a timer.
    pub fn on_drop(&mut self, segments: Segments) {
        self.board.on_drop(Segments { short: Bytes::ZERO, ..segments });
    }

    #[cfg(test)]
    pub fn pretend_sent(&mut self, count: u64) {
        self.buffer.pretend_written(self.lengths.mss * count);
        self.lengths.send(0, count, self.buffer.written());
        self.board.send(0, count, false, true, Time::ZERO);
        self.board.dequeue();
        self.at.snd_nxt = count;
    }

    /// The next new segment and byte, and the segments that have not left or must leave again.
    #[cfg(test)]
    pub fn audit(&self) -> ((u64, Bytes), impl Iterator<Item = Segments>) {
        ((self.at.snd_nxt, self.lengths.sent()), self.board.audit())
    }

    #[cfg(test)]
    pub fn has_data(&self) -> bool {
        self.blocked != Limit::NoData
    }
}
