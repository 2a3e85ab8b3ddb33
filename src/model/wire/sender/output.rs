//! What the windows, the send buffer and the host's queue let a sender send: `tcp_write_xmit`.

use super::recovery::{State, Timer};
use super::{Limit, Sender};
use crate::linux::{
    TCP_MIN_TSO_SEGS, TCP_PACING_CA_RATIO, TCP_PACING_SS_RATIO, TCP_TSO_RTT, TCP_TSO_WIN_DIVISOR,
};
use crate::units::Time;

const MILLI: Time = Time::from_millis(1);
/// `sk_pacing_shift`: TSO packets and the host's queue are sized for about a millisecond of data.
const PACING_SPAN: Time = Time(Time::from_secs(1).0 >> 10);

impl Sender {
    /// `sk_pacing_rate`, in segments a picosecond. Only BBR is paced, and yet it sets sizes for all.
    #[inline]
    pub(super) fn pacing_rate(&self) -> f64 {
        if let Some(bbr) = &self.bbr {
            return bbr.pacing_rate();
        }
        let (cwnd, ssthresh) = (self.congestion.cwnd(), self.congestion.ssthresh());
        let ratio = if cwnd < ssthresh / 2 { TCP_PACING_SS_RATIO } else { TCP_PACING_CA_RATIO };
        ratio * cwnd.max(self.at.packets_out()) as i64 as f64 / self.srtt.0 as i64 as f64
    }

    #[inline]
    fn paced_segments(&self) -> u64 {
        (self.pacing_rate() * PACING_SPAN.0 as f64) as i64 as u64
    }

    /// `tcp_tso_autosize`.
    #[inline]
    fn tso_segments(&self) -> u64 {
        if self.rtt < TCP_TSO_RTT {
            return self.gso_segments;
        }
        let for_short_paths = self.gso_segments >> (self.rtt.0 / TCP_TSO_RTT.0).min(63);
        (self.paced_segments() + for_short_paths).max(TCP_MIN_TSO_SEGS).min(self.gso_segments)
    }

    /// `tcp_small_queue_check`, for a packet of `count`. Retransmissions may queue twice as much.
    #[inline]
    fn is_throttled(&self, count: u64, factor: u64) -> bool {
        let queued = self.board.queued();
        queued > factor * self.queued_max
            || queued > factor * 2 * count && queued > factor * self.paced_segments()
    }

    /// `tcp_tso_should_defer`: an ACK is about to come, so wait for room for a larger packet.
    #[inline]
    fn should_defer(&self, room: u64, size_max: u64, now: Time) -> bool {
        let window = || {
            let acked = self.lengths.sent() - self.lengths.outstanding(self.at.packets_out());
            self.cwnd().min((self.window_end - acked).0 / self.lengths.mss.0)
        };
        let ack_is_near = |sent: Time| sent + self.srtt <= now + Time(self.srtt.0 / 2).min(MILLI);
        room < size_max
            && self.state == State::Open
            && now - self.last_send <= MILLI
            && room * TCP_TSO_WIN_DIVISOR < window()
            && self.board.oldest_time().is_some_and(ack_is_near)
    }

    /// Lets the writer write. Returns the new segments that wait, and those that the window allows.
    #[inline]
    pub(super) fn fill(&mut self, now: Time) -> (u64, u64) {
        let waiting = self.buffer.fill(&self.lengths, self.at.packets_out(), now);
        let full = self.window_end.saturating_sub(self.lengths.sent()).0 / self.lengths.mss.0;
        (waiting, if self.buffer.written() <= self.window_end { full.max(waiting) } else { full })
    }

    /// Hands the host's queue all that may be sent now: what is lost first, and then new data.
    #[inline]
    pub(super) fn write_xmit(&mut self, now: Time) {
        self.send(true, now);
    }

    #[inline]
    pub(super) fn send(&mut self, repairs: bool, now: Time) {
        let (new, allowed) = self.fill(now);
        if self.at.packets_out() == 0 && new > 0 && now - self.last_send > self.rto() {
            self.congestion.restart_after_idle((now - self.last_send).0 / self.rto().0, now);
        }
        let (before, size_max, cwnd) = (self.at.snd_nxt, self.tso_segments(), self.cwnd());
        let mut defers_for_cwnd = false;
        self.blocked = loop {
            let cwnd_room = cwnd.saturating_sub(self.board.in_flight());
            let is_paced = self.bbr.as_ref().is_some_and(|bbr| bbr.next_send() > now);
            if repairs && self.board.first_lost().is_some() {
                match cwnd_room.min(size_max) {
                    _ if is_paced => break Limit::Paced,
                    0 => break Limit::Cwnd,
                    count if self.is_throttled(count, 2) => break Limit::None,
                    count => self.retransmit(count, now),
                }
                continue;
            }
            let done = self.at.snd_nxt - before;
            let (waiting, rwnd_room) = (new - done, allowed - done);
            let tighter = if cwnd_room < rwnd_room { Limit::Cwnd } else { Limit::Rwnd };
            let (room, skb) = (cwnd_room.min(rwnd_room), waiting.min(self.gso_segments));
            let count = room.min(skb).min(size_max).min((cwnd / 2).max(1));
            if waiting == 0 {
                break if self.buffer.is_full() { Limit::Sndbuf } else { Limit::NoData };
            } else if is_paced {
                break Limit::Paced;
            } else if room == 0 {
                break tighter;
            } else if skb > 1 && self.should_defer(room, size_max, now) {
                defers_for_cwnd = tighter == Limit::Cwnd && cwnd_room <= skb;
                break tighter;
            } else if self.is_throttled(count, 1) {
                break Limit::None;
            }
            self.send_new(count, count > 1 || count == waiting, now);
        };

        if let (Some(bbr), Limit::NoData) = (&mut self.bbr, self.blocked) {
            bbr.on_no_data(self.board.in_flight());
        }
        let is_cwnd_limited = defers_for_cwnd || self.board.in_flight() >= cwnd;
        if is_cwnd_limited || self.at.snd_nxt > before {
            self.congestion.validate(is_cwnd_limited, self.at, now);
            if self.state == State::Open && !self.buffer.is_full() {
                self.congestion.decay_if_unused(self.rto(), now);
            }
        }
    }

    #[inline]
    pub(super) fn send_new(&mut self, count: u64, push: bool, now: Time) {
        if self.board.in_flight() == 0 {
            self.congestion.on_tx_start(self.last_send, now);
        }
        if self.at.packets_out() == 0 || self.may_probe() {
            self.restart_timer(now);
        }
        self.board.send(self.at.snd_nxt, count, false, push, now);
        self.lengths.send(self.at.snd_nxt, count, self.buffer.written());
        self.at.snd_nxt += count;
        self.note_send(count, now);
    }

    #[inline]
    fn note_send(&mut self, count: u64, now: Time) {
        self.last_send = now;
        if let Some(bbr) = &mut self.bbr {
            bbr.on_send(count, self.board.sent(), now);
        }
    }

    pub(super) fn retransmit(&mut self, count_max: u64, now: Time) {
        let Some(first) = self.board.first_lost() else { return };
        // A short segment ends its packet.
        let until_short =
            self.lengths.next_short(first).map_or(count_max, |(seq, _)| seq + 1 - first);
        let Some(run) = self.board.retransmit(count_max.min(until_short), now) else { return };
        self.stats.retransmits += run.count;
        self.note_send(run.count, now);
        if run.seq == self.at.snd_una {
            self.timer = (Timer::Retransmit, now);
        }
    }
}
