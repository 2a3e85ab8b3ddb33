//! When an ACK may wait: quick-ACK mode, the delayed ACK and SACK compression.

use crate::linux::{TCP_COMP_SACK_DELAY, TCP_COMP_SACK_NR, TCP_DELACK_MIN, TCP_FASTRETRANS_THRESH};
use crate::linux::{TCP_MAX_QUICKACKS, TCP_RTO_MIN};
use crate::model::ids::{FlowId, Id};
use crate::scenario::Settings;
use crate::scenario::choices::Pattern;
use crate::units::Time;

#[derive(Clone, Debug)]
pub struct Acks {
    /// ACKs that are still to be sent at once.
    quick: u64,
    last_in_order: Option<Time>,
    /// Whether replies have come soon enough to carry the ACKs.
    pingpong: bool,
    /// Since the last ACK: 1 after PSH or a small segment, and 2 after a small one that followed either.
    pushed: u32,
    /// When the ACK that waits is due.
    due: Time,
    /// `rcv_nxt` at the last duplicate ACK, and how many there have been for it.
    duplicates: (u64, u64),
    /// Duplicate ACKs that were held back.
    compressed: u64,
    /// The round trip of the handshake.
    rtt: Time,
    comp_sack_rtt_percent: u64,
    comp_sack_slack: Time,
}

impl Acks {
    pub fn new(settings: &Settings, flow: FlowId) -> Self {
        let (linux, traffic) = (settings.linux(), &settings.traffic);
        Self {
            quick: 0,
            last_in_order: None,
            // A client's connection has been in use before the run.
            pingpong: traffic.pattern == Pattern::Requests && !settings.is_bulk_flow(flow.index()),
            pushed: 0,
            due: Time::NEVER,
            duplicates: (0, 0),
            compressed: 0,
            rtt: settings.link.rtt,
            comp_sack_rtt_percent: linux.tcp_comp_sack_rtt_percent,
            comp_sack_slack: linux.tcp_comp_sack_slack,
        }
    }

    /// At the start, and after a silence in which the sender must have timed out, ACKs are quick.
    #[inline]
    pub fn on_data_in_order(&mut self, window_segments: impl FnOnce() -> u64, now: Time) {
        if self.last_in_order.replace(now).is_none_or(|last| now - last > TCP_RTO_MIN) {
            self.quick = self.quick.max((window_segments() / 2).clamp(2, TCP_MAX_QUICKACKS));
        }
    }

    /// The sender hears at once of a window that has grown.
    #[inline]
    pub fn on_window_growth(&mut self) {
        self.quick |= 1;
    }

    #[inline]
    pub fn stop_quick(&mut self) {
        self.quick = 0;
    }

    #[inline]
    pub fn is_quick(&self) -> bool {
        self.quick > 0 && !self.pingpong
    }

    #[inline]
    pub fn on_segment(&mut self, is_small: bool, push: bool) {
        self.pushed = (self.pushed + u32::from(is_small)).clamp(push.into(), 2);
    }

    /// Whether a read that empties the socket sends the ACK, which else waits for more or for a reply.
    #[inline]
    pub fn is_pushed(&self) -> bool {
        self.pushed > u32::from(self.pingpong)
    }

    /// `tcp_event_data_sent`.
    #[inline]
    pub fn on_reply(&mut self, now: Time) {
        self.pingpong |= self.last_in_order.is_some_and(|last| now - last < TCP_DELACK_MIN);
    }

    #[inline]
    pub fn due(&self) -> Time {
        self.due
    }

    pub fn has_compressed(&self) -> bool {
        self.compressed > 0
    }

    /// Starts the delayed ACK. Returns whether that moves the time at which an ACK is due.
    #[inline]
    pub fn delay(&mut self, now: Time) -> bool {
        self.due_by(now + TCP_DELACK_MIN)
    }

    /// Whether an ACK with SACK blocks may wait. After three for one hole, they are compressed.
    pub fn compress(&mut self, rcv_nxt: u64, rcv_rtt: Time, now: Time) -> bool {
        if self.duplicates.0 != rcv_nxt {
            self.duplicates = (rcv_nxt, 0);
        }
        if self.compressed >= TCP_COMP_SACK_NR || self.duplicates.1 < TCP_FASTRETRANS_THRESH {
            self.duplicates.1 += 1;
            return false;
        }
        self.compressed += 1;
        let delay = Time(self.rtt.min(rcv_rtt).0 * self.comp_sack_rtt_percent / 100);
        // With no other timer to ride on, the timer uses all of its slack.
        self.due_by(now + delay.min(TCP_COMP_SACK_DELAY) + self.comp_sack_slack);
        true
    }

    #[inline]
    fn due_by(&mut self, time: Time) -> bool {
        let moves = time < self.due;
        self.due = self.due.min(time);
        moves
    }

    /// The ACK that waits is handed to an interrupt.
    pub fn clear_due(&mut self) {
        self.due = Time::NEVER;
        self.pingpong &= self.compressed > 0;
    }

    #[inline]
    pub fn on_ack_sent(&mut self) {
        (self.quick, self.due, self.compressed) = (self.quick.saturating_sub(1), Time::NEVER, 0);
        self.pushed = 0;
    }
}
