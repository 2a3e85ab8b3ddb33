//! A sender's answer to ACKs and to their absence: fast recovery, the tail loss probe and timeouts.
//!
//! Undo is left out, since the model never takes a segment for lost that arrived.

use super::scoreboard::Packet;
use super::{Ack, Sender};
use crate::linux::{TCP_FASTRETRANS_THRESH, TCP_RTO_MAX, TCP_RTO_MIN, TCP_TIMEOUT_MIN};
use crate::model::sched::time_of;
use crate::units::Time;

const MICRO: Time = Time::from_micros(1);
const MILLI: Time = Time::from_millis(1);
/// The RTO is at its maximum after this many doublings.
const BACKOFF_MAX: u32 = 10;

/// `icsk_ca_state`. The last two end once `high_seq` is acknowledged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum State {
    Open,
    Recovery { high_seq: u64, prior_cwnd: u64, delivered: u64, sent_before: u64 },
    Loss { high_seq: u64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Timer {
    Probe,
    /// RACK waits to see whether a missing segment is only late.
    Reorder,
    Retransmit,
}

/// A tail loss probe that has yet to be answered.
#[derive(Clone, Copy, Debug)]
pub(super) struct Probe {
    high_seq: u64,
    /// Whether it stood in for a lost segment.
    repairs: bool,
    /// Whether RACK has put its ACK down to the first transmission, and so learnt nothing from it.
    is_doubted: bool,
}

impl Sender {
    #[inline]
    pub fn on_ack(&mut self, ack: Ack, now: Time) {
        debug_assert!((self.at.snd_una..=self.at.snd_nxt).contains(&ack.rcv_nxt));
        let advances = ack.rcv_nxt > self.at.snd_una;
        (self.at.snd_una, self.window_end) = (ack.rcv_nxt, ack.window_end);
        self.lengths.on_ack(ack.rcv_nxt);
        self.timed_out &= !advances;
        let (delivered, newest) = self.board.on_ack(ack.seen);
        if let Some(packet) = newest {
            self.sample_rtt(&packet, advances, now);
            if let Some(probe) = &mut self.probe {
                // `tcp_rack_advance`: no ACK of a retransmission can be sooner than every other.
                let [delay, least] = [now - packet.time, self.min_rtt].map(|it| it.0 / MICRO.0);
                probe.is_doubted = probe.repairs && packet.is_retransmit && delay < least;
            }
        }
        if self.probe.is_some() {
            self.answer_probe();
        }
        let unmarked = self.board.in_flight();
        let is_dubious = self.state != State::Open || self.board.missing().is_some();
        let finds_losses = is_dubious && self.fastretrans_alert(newest, now);
        if advances && (self.timer.0 != Timer::Reorder || self.board.missing().is_none()) {
            self.restart_timer(now);
        }

        if let Some(bbr) = &mut self.bbr {
            let in_flight = self.board.in_flight();
            bbr.on_ack(delivered, ack.seen, in_flight, now);
            bbr.on_losses(
                self.state != State::Open,
                unmarked.saturating_sub(in_flight),
                in_flight + delivered,
            );
        } else if matches!(self.state, State::Recovery { .. }) {
            self.reduce(delivered, advances && !finds_losses);
        } else if advances {
            self.congestion.grow(delivered, now);
        }
        // BBR asks for room for three windows, and the others for two.
        self.buffer.expand(self.cwnd() + self.bbr.as_ref().map_or(0, |bbr| bbr.cwnd() / 2));
        // F-RTO answers the first ACK after a timeout with new data. Its round trip is then timed
        // exactly, where retransmissions count a millisecond, so HyStart ends the slow start early.
        if advances && std::mem::take(&mut self.frto) && matches!(self.state, State::Loss { .. }) {
            self.send(false, now);
        }
        self.write_xmit(now);
    }

    /// A retransmission can be timed only by timestamps, which count at least a millisecond.
    #[inline]
    fn sample_rtt(&mut self, packet: &Packet, advances: bool, now: Time) {
        let delay = match packet.is_retransmit {
            false => {
                self.min_rtt = self.min_rtt.min(now - packet.time);
                now - packet.time
            }
            true if advances => self.jiffies.by_timestamps(packet.time, now).max(MILLI),
            true => return,
        };
        // `hystart_ack_delay`: the time of four TSO packets.
        let (burst, rate) = (4 * self.gso_segments, self.pacing_rate());
        self.congestion.on_delay(delay, || time_of(burst as f64 / rate).min(MILLI), self.at, now);
        self.srtt = Time((self.srtt * 7 + delay).0 / 8).max(Time(1));
        self.backoff = 0;
    }

    /// `tcp_process_tlp_ack`: a probe that has repaired a loss costs what a recovery does.
    fn answer_probe(&mut self) {
        let snd_una = self.at.snd_una;
        let is_answered = |probe: &mut Probe| snd_una >= probe.high_seq + u64::from(probe.repairs);
        if self.probe.take_if(is_answered).is_some_and(|probe| probe.repairs) {
            self.congestion.cut_ssthresh();
            self.congestion.set_cwnd(self.congestion.ssthresh());
        }
    }

    /// Leaves and enters recovery. Returns whether it marked any segment as lost.
    fn fastretrans_alert(&mut self, newest: Option<Packet>, now: Time) -> bool {
        match self.state {
            State::Recovery { high_seq, .. } if self.at.snd_una >= high_seq => {
                self.congestion.set_cwnd(self.congestion.ssthresh());
                self.state = State::Open;
            }
            State::Loss { high_seq } if self.at.snd_una >= high_seq => self.state = State::Open,
            _ => {}
        }
        let lowest = if self.probe.is_some_and(|probe| probe.is_doubted) {
            None
        } else if self.may_be_reordered(newest) {
            if self.timer.0 != Timer::Reorder {
                self.timer = (Timer::Reorder, now);
            }
            None
        } else {
            self.board.mark_lost()
        };
        let recovers = match self.state {
            State::Open => self.board.has_losses(self.at.snd_una),
            // A retransmission was lost as well.
            State::Loss { high_seq } => lowest.is_some_and(|seq| seq < high_seq),
            State::Recovery { .. } => false,
        };
        if recovers {
            self.enter_recovery(now);
        }
        lowest.is_some()
    }

    /// `tcp_rack_reo_wnd`: until three segments are SACKed, a hole gets a quarter of a round trip.
    fn may_be_reordered(&self, newest: Option<Packet>) -> bool {
        let is_calm = self.state == State::Open && !self.board.has_losses(self.at.snd_una);
        self.board.missing().filter(|_| is_calm).is_some_and(|sent| {
            let sacked = self.at.packets_out().saturating_sub(self.board.in_flight());
            sacked < TCP_FASTRETRANS_THRESH
                && newest.is_none_or(|newest| newest.time < sent + Time(self.rtt.0 / 4))
        })
    }

    fn enter_recovery(&mut self, now: Time) {
        self.state = State::Recovery {
            high_seq: self.at.snd_nxt,
            prior_cwnd: self.congestion.cwnd(),
            delivered: 0,
            sent_before: self.board.sent(),
        };
        self.congestion.cut_ssthresh();
        self.probe = None;
        if self.timer.0 != Timer::Retransmit {
            self.timer = (Timer::Retransmit, now);
        }
    }

    /// `tcp_cwnd_reduction`. Only an ACK that is `safe` earns the extra segment of a slow start.
    fn reduce(&mut self, newly: u64, safe: bool) {
        let State::Recovery { prior_cwnd, delivered, sent_before, .. } = &mut self.state else {
            return;
        };
        if newly == 0 {
            return;
        }
        *delivered += newly;
        let (in_flight, ssthresh) = (self.board.in_flight(), self.congestion.ssthresh());
        let out = self.board.sent() - *sent_before;
        let allowed = match ssthresh.checked_sub(in_flight) {
            None => (ssthresh * *delivered).div_ceil(*prior_cwnd).saturating_sub(out),
            Some(room) => room.min(delivered.saturating_sub(out).max(newly) + u64::from(safe)),
        };
        self.congestion.set_cwnd(in_flight + allowed.max(u64::from(out == 0)));
    }

    #[inline]
    pub(super) fn may_probe(&self) -> bool {
        self.state == State::Open && self.board.missing().is_none()
    }

    /// `tcp_set_xmit_timer`. The timer runs only while something is outstanding.
    #[inline]
    pub(super) fn restart_timer(&mut self, now: Time) {
        self.timer = (if self.may_probe() { Timer::Probe } else { Timer::Retransmit }, now);
    }

    #[inline]
    pub(super) fn rto(&self) -> Time {
        self.srtt + TCP_RTO_MIN
    }

    /// No timer but RACK's that starts now is due sooner than this.
    #[inline]
    pub fn soonest_deadline(&self, now: Time) -> Time {
        match self.at.packets_out() {
            0 => Time::NEVER,
            1 => now + TCP_RTO_MIN,
            _ => now + (self.rtt * 2 + TCP_TIMEOUT_MIN).min(TCP_RTO_MIN),
        }
    }

    #[inline]
    pub fn waits_for_reordering(&self) -> bool {
        self.timer.0 == Timer::Reorder
    }

    pub fn deadline(&self) -> Time {
        let rto = (self.jiffies.span(self.jiffies.count(self.rto())) * (1 << self.backoff))
            .min(TCP_RTO_MAX);
        let delay = match self.timer.0 {
            _ if self.at.packets_out() == 0 => return Time::NEVER,
            // A single segment may be waiting for a delayed ACK.
            Timer::Probe if self.at.packets_out() > 1 => rto.min(self.srtt * 2 + TCP_TIMEOUT_MIN),
            Timer::Reorder => Time(self.rtt.0 / 4) + TCP_TIMEOUT_MIN,
            Timer::Probe | Timer::Retransmit => rto,
        };
        self.jiffies.expiry(self.timer.1, delay)
    }

    /// Acts on a deadline that has passed.
    pub fn on_deadline(&mut self, now: Time) {
        let (timer, start) = std::mem::replace(&mut self.timer, (Timer::Retransmit, now));
        match timer {
            Timer::Probe if self.probe.is_some() => self.timer.1 = start,
            Timer::Probe => {
                self.late_probes += u64::from(self.board.has_drops() && now - start >= TCP_RTO_MIN);
                self.send_loss_probe(now);
            }
            Timer::Reorder if self.board.mark_lost().is_some() => {
                self.enter_recovery(now);
                self.reduce(1, false);
                self.write_xmit(now);
            }
            // With nothing dropped the timeout is spurious, and the kernel would undo it.
            Timer::Retransmit if self.board.has_drops() => self.enter_loss(now),
            _ => {}
        }
    }

    /// A new segment if there is one to send, and else the last one again.
    fn send_loss_probe(&mut self, now: Time) {
        let snd_nxt = self.at.snd_nxt;
        let (waiting, allowed) = self.fill(now);
        let has_new = waiting.min(allowed) > 0;
        if self.board.queued() > 0 {
            return;
        } else if has_new {
            self.send_new(1, true, now);
        }
        let repairs = !has_new && self.board.retransmit_tail(snd_nxt, now);
        self.stats.retransmits += u64::from(repairs);
        self.probe = Some(Probe { high_seq: self.at.snd_nxt, repairs, is_doubted: false });
        self.timer = (Timer::Retransmit, now);
    }

    /// `tcp_enter_loss`. The threshold is cut once for each window, or each run of timeouts.
    fn enter_loss(&mut self, now: Time) {
        let is_new_loss = match self.state {
            State::Open => true,
            State::Recovery { .. } => false,
            State::Loss { .. } => !self.timed_out,
        };
        if is_new_loss {
            self.congestion.cut_ssthresh();
        }
        self.frto = self.state == State::Open || self.timed_out;
        self.congestion.on_timeout(self.at.snd_nxt, now);
        self.board.mark_all_lost();
        self.state = State::Loss { high_seq: self.at.snd_nxt };
        (self.timed_out, self.probe) = (true, None);
        self.backoff = (self.backoff + 1).min(BACKOFF_MAX);
        self.stats.timeouts += 1;
        self.write_xmit(now);
    }
}
