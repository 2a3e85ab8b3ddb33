//! One TCP sender: its windows, loss recovery and timers.
//!
//! The path never reorders, so SACK and RACK find a segment lost as soon as one sent after it is
//! acknowledged. The model tells the sender of each drop and lets it act only then. As a result it
//! never retransmits a segment that arrived.

use std::collections::VecDeque;

use super::Segments;
use super::cubic::Cubic;
use super::source::Source;
use crate::linux::{TCP_RTO_MIN, TCP_TIMEOUT_MIN, TCP_TSO_WIN_DIVISOR};
use crate::model::counters::counters;
use crate::units::Time;

const BACKOFF_MAX: u32 = 9;

/// What the receiver tells the sender.
#[derive(Clone, Copy, Debug)]
pub struct Ack {
    pub rcv_nxt: u64,
    pub window_end: u64,
    /// The highest `Segments::sent` that TCP has seen, which stands for the SACK blocks.
    pub seen: u64,
    /// When the newest segment reached the NIC.
    pub arrival: Time,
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
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    Open,
    /// Fast recovery with proportional rate reduction, until `until` is acknowledged.
    Recovery {
        until: u64,
        prior_cwnd: f64,
        delivered: u64,
        sent_before: u64,
    },
    /// After a timeout.
    Loss {
        until: u64,
    },
}

counters! {
    #[derive(Copy, Default)]
    SenderStats {
        retransmits: u64,
        timeouts: u64,
        /// Indexed by `Limit`.
        limited: [Time; 5],
        cpu_busy: Time,
    }
}

#[derive(Clone, Debug)]
pub struct Sender {
    snd_una: u64,
    snd_nxt: u64,
    window_end: u64,
    /// Segments sent, retransmissions included.
    sent: u64,
    /// How many of those are known to have left the network.
    seen: u64,
    send_buffer: u64,
    gso_segments: u64,
    /// Dropped without the sender knowing yet, in the order sent.
    dropped: VecDeque<Segments>,
    /// Known to be lost, in the order of sequence.
    lost: VecDeque<Segments>,
    cubic: Cubic,
    state: State,
    /// The most in flight lately, and whether the congestion window was what held it there.
    usage: (u64, bool),
    /// `usage` starts afresh once this is acknowledged.
    usage_until: u64,
    rtt: Time,
    srtt: Time,
    /// When the retransmission timer was last restarted.
    timer_start: Time,
    backoff: u32,
    /// Whether the flight has had its tail loss probe.
    probed: bool,
    /// Whether that probe waits for the link.
    probe_due: bool,
    source: Source,
    limit: Limit,
    limit_since: Time,
    stats: SenderStats,
}

impl Sender {
    pub fn new(
        source: Source,
        send_buffer: u64,
        gso_segments: u64,
        window_end: u64,
        rtt: Time,
    ) -> Self {
        Self {
            snd_una: 0,
            snd_nxt: 0,
            window_end,
            sent: 0,
            seen: 0,
            send_buffer,
            gso_segments,
            dropped: VecDeque::new(),
            lost: VecDeque::new(),
            cubic: Cubic::new(),
            state: State::Open,
            usage: (0, false),
            usage_until: 0,
            rtt,
            srtt: rtt,
            timer_start: Time::ZERO,
            backoff: 0,
            probed: false,
            probe_due: false,
            source,
            limit: Limit::None,
            limit_since: Time::ZERO,
            stats: SenderStats::default(),
        }
    }

    pub fn cwnd(&self) -> f64 {
        self.cubic.cwnd
    }

    #[inline]
    pub fn limit(&self) -> Limit {
        self.limit
    }

    /// When a flow that could not send may do so without an ACK.
    #[inline]
    pub fn next_write(&self) -> Time {
        if self.limit == Limit::NoData { self.source.next_write() } else { Time::NEVER }
    }

    pub fn stats(&self, now: Time) -> SenderStats {
        let mut stats = self.stats;
        stats.limited[self.limit as usize] += now.saturating_sub(self.limit_since);
        stats
    }

    #[inline]
    fn in_flight(&self) -> u64 {
        self.sent - self.seen
    }

    /// The next TSO packet, if the flow may send one now. Otherwise `limit` says why not.
    #[inline]
    pub fn transmit(&mut self, now: Time) -> Option<Segments> {
        let next = self.next_segments(now);
        self.set_limit(next.err().unwrap_or(Limit::None), now);
        if next == Err(Limit::Cwnd) {
            self.usage.1 = true;
        }
        let (seq, count) = next.ok()?;
        if self.in_flight() == 0 || self.state == State::Open && !self.probed {
            self.timer_start = now;
        }
        self.sent += count;
        self.usage.0 = self.usage.0.max(self.in_flight());
        Some(Segments { seq, count, sent: self.sent })
    }

    #[inline]
    fn next_segments(&mut self, now: Time) -> Result<(u64, u64), Limit> {
        let cwnd = self.cubic.cwnd as i64 as u64;
        let cwnd_room = cwnd.saturating_sub(self.in_flight());
        if let Some(lost) = self.lost.front_mut() {
            let count =
                lost.count.min(self.gso_segments).min(cwnd_room.max(u64::from(self.probe_due)));
            if count == 0 {
                return Err(Limit::Cwnd);
            }
            let seq = lost.split_front(count).seq;
            self.lost.pop_front_if(|lost| lost.count == 0);
            self.stats.retransmits += count;
            self.probe_due = false;
            return Ok((seq, count));
        }

        let wanted = (self.source.written(now, self.snd_nxt + self.gso_segments) - self.snd_nxt)
            .min(self.gso_segments);
        let unacked = self.snd_nxt - self.snd_una;
        let rwnd_room = self.window_end.saturating_sub(self.snd_nxt);
        let sndbuf_room = self.send_buffer - unacked;
        let count = wanted.min(cwnd_room).min(rwnd_room).min(sndbuf_room);
        // `tcp_tso_should_defer`: an ACK is on its way, so wait for room for a larger packet.
        let defer = count < wanted
            && self.state == State::Open
            && self.in_flight() > 1
            && count * TCP_TSO_WIN_DIVISOR < cwnd.min(unacked + rwnd_room).min(self.send_buffer);
        if count == 0 || defer {
            return Err(match count {
                _ if wanted == 0 => Limit::NoData,
                _ if count == rwnd_room => Limit::Rwnd,
                _ if count == sndbuf_room => Limit::Sndbuf,
                _ => Limit::Cwnd,
            });
        }
        self.snd_nxt += count;
        Ok((self.snd_nxt - count, count))
    }

    /// Books the time under the old limit, and starts the new one.
    #[inline]
    fn set_limit(&mut self, limit: Limit, now: Time) {
        self.stats.limited[self.limit as usize] += now.saturating_sub(self.limit_since);
        self.limit_since = now.max(self.limit_since);
        self.limit = limit;
    }

    /// Notes a drop, which the sender learns of only from a later ACK or a timer.
    pub fn on_drop(&mut self, segments: Segments) {
        match self.dropped.back_mut() {
            Some(last)
                if last.end() == segments.seq && last.sent + segments.count == segments.sent =>
            {
                last.append(segments)
            }
            _ => {
                let place = self.dropped.partition_point(|other| other.sent < segments.sent);
                self.dropped.insert(place, segments);
            }
        }
    }

    /// Moves the drops that are known by now to `lost`, and returns how many segments they are.
    #[inline]
    fn mark_lost(&mut self) -> u64 {
        let mut count = 0;
        while let Some(segments) = self.dropped.pop_front_if(|segments| segments.sent <= self.seen)
        {
            count += segments.count;
            self.lost.insert(self.lost.partition_point(|other| other.seq < segments.seq), segments);
        }
        count
    }

    #[inline]
    pub fn on_ack(&mut self, ack: Ack, now: Time) {
        self.window_end = ack.window_end;
        let left = ack.seen.saturating_sub(self.seen);
        if left == 0 && ack.rcv_nxt == self.snd_una {
            return;
        }
        self.seen += left;
        self.snd_una = ack.rcv_nxt;
        self.srtt = Time((self.srtt * 7 + (now + self.rtt - ack.arrival)).0 / 8);
        self.timer_start = now;
        self.backoff = 0;
        self.probed = false;

        let lost = self.mark_lost();
        let delivered = left.saturating_sub(lost);
        if let State::Recovery { until, .. } | State::Loss { until } = self.state
            && self.snd_una >= until
        {
            if matches!(self.state, State::Recovery { .. }) {
                self.cubic.cwnd = self.cubic.ssthresh;
            }
            self.state = State::Open;
        }
        if lost > 0 && self.state == State::Open {
            let prior_cwnd = self.cubic.cwnd;
            self.cubic.on_loss();
            self.state = State::Recovery {
                until: self.snd_nxt,
                prior_cwnd,
                delivered: 0,
                sent_before: self.sent,
            };
        }
        if matches!(self.state, State::Recovery { .. }) {
            self.reduce(delivered);
        } else if self.is_cwnd_limited() {
            self.cubic.grow(delivered, now, self.rtt);
        }
        if self.snd_una > self.usage_until {
            self.usage = (self.in_flight(), self.limit == Limit::Cwnd);
            self.usage_until = self.snd_nxt;
        }
    }

    /// `tcp_is_cwnd_limited`: a window that is not used does not grow.
    #[inline]
    fn is_cwnd_limited(&self) -> bool {
        let Cubic { cwnd, ssthresh, .. } = self.cubic;
        self.usage.1 || cwnd < ssthresh && cwnd < 2.0 * self.usage.0 as i64 as f64
    }

    /// `tcp_cwnd_reduction`.
    fn reduce(&mut self, newly: u64) {
        let in_flight = self.in_flight() as f64;
        let State::Recovery { prior_cwnd, delivered, sent_before, .. } = &mut self.state else {
            return;
        };
        *delivered += newly;
        let (delivered, out) = (*delivered as f64, (self.sent - *sent_before) as f64);
        let allowed = match self.cubic.ssthresh - in_flight {
            room if room < 0.0 => (self.cubic.ssthresh * delivered / *prior_cwnd).ceil() - out,
            room => room.min((delivered - out).max(newly as f64) + 1.0),
        };
        self.cubic.cwnd = (in_flight + allowed.max(if out == 0.0 { 1.0 } else { 0.0 })).max(1.0);
    }

    /// No timer that starts now is due sooner than this from now.
    pub fn timer_min(&self) -> Time {
        self.rtt * 2 + TCP_TIMEOUT_MIN
    }

    fn may_probe(&self) -> bool {
        self.state == State::Open && !self.probed && self.in_flight() > 1
    }

    /// When the tail loss probe or the retransmission timeout is due.
    pub fn deadline(&self) -> Time {
        let rto = (self.srtt + TCP_RTO_MIN) * (1 << self.backoff);
        match self.in_flight() {
            0 if self.dropped.is_empty() => Time::NEVER,
            _ if self.may_probe() => self.timer_start + rto.min(self.srtt * 2 + TCP_TIMEOUT_MIN),
            _ => self.timer_start + rto,
        }
    }

    /// Acts on a deadline that has passed. With nothing dropped it was spurious, and is undone.
    pub fn on_deadline(&mut self, now: Time) {
        self.timer_start = now;
        if self.may_probe() {
            self.probed = true;
            if let Some(mut tail) = self.dropped.pop_back() {
                let rest = tail.split_front(tail.count - 1);
                self.dropped.extend((rest.count > 0).then_some(rest));
                self.lost.push_back(tail);
                self.probe_due = true;
            }
        } else if !self.dropped.is_empty() {
            self.stats.timeouts += 1;
            self.backoff = (self.backoff + 1).min(BACKOFF_MAX);
            if self.state == State::Open {
                self.cubic.on_loss();
            }
            self.cubic.on_timeout();
            self.state = State::Loss { until: self.snd_nxt };
            self.seen = self.sent;
            self.mark_lost();
        }
    }

    #[cfg(test)]
    pub fn pretend_sent(&mut self, count: u64) {
        (self.snd_nxt, self.sent) = (count, count);
    }

    /// The next new segment, and those that were dropped and not yet sent again.
    #[cfg(test)]
    pub fn audit(&self) -> (u64, impl Iterator<Item = Segments>) {
        (self.snd_nxt, self.dropped.iter().chain(&self.lost).copied())
    }
}
